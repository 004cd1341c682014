"""`judges select`."""

from dataclasses import replace
from itertools import count
from pathlib import Path

from judges.api.inputs import TaskLike, open_task
from judges.api.panels import PanelLike, as_panel
from judges.api.result import Result
from judges.items.frames import PathLike
from judges.pairs.preferences import load_preferences
from judges.reporting.results import table_files
from judges.scores.answers import Answers
from judges.scores.references import PEOPLE
from judges.selection.choosing import Selection, select_panel
from judges.selection.panel_file import is_unedited, panel_file
from judges.selection.sentences import has_chosen, selection_paragraph, selection_warnings
from judges.spec.addresses import UNKNOWN
from judges.spec.errors import InputError, at_least, some, suggest
from judges.spec.judge import VOTING, Judge
from judges.spec.options import command, option
from judges.spec.panel import TaskPanel, label_judges
from judges.stats.alt_test import MIN_ITEMS, MIN_PEOPLE
from judges.study.disk import replace_file
from judges.study.folder import Study
from judges.study.manifest import Member, Selecting, TaskEntry
from judges.study.page import remove_page
from judges.study.published import answers_to
from judges.study.ratings import load_ratings
from judges.study.trust import is_manifest_of, unnamed_message, was_named


def select(
    task: TaskLike,
    *,
    study: PathLike | None = None,
    within: float = 0.02,
    epsilon: float = 0.15,
    out: PathLike | None = None,
    against: str | None = None,
    pairs: bool = False,
    panel: PanelLike | None = None,
) -> Result:
    """Find the cheapest panel that agrees with people `within` this of the best. No model is called.

    Returns the frames `selection` and `alt_test`, and writes the chosen panel to `out`. `against` names a judge that
    stands in for people; with no people, that is the first baseline. `pairs` goes by the verdicts on pairs, where
    scores have labels too. `panel` gives prices, and the addresses of judges whose records were imported.
    """
    at_least("within", within, 0)
    at_least("epsilon", epsilon, 0)
    if epsilon >= 1:
        raise InputError(f"{option('epsilon', epsilon)} would let any judge pass. Give a share, such as 0.15.")
    if out is not None and (Path(out).suffix.lower() not in (".yaml", ".yml") or Path(out).is_dir()):
        raise InputError(f"{option('out', str(out))} cannot be used. Name a file that ends in .yaml.")
    folder, spec = open_task(task, study)
    ratings = load_ratings(folder, spec.name)
    labels = _models(ratings.entry)
    if against is not None and against not in labels:
        raise InputError(f"{option('against')}: the study has no model '{against}'. {suggest(against, labels)}")
    all_named = is_manifest_of(folder, panel)
    given = as_panel(panel).judges if panel and not all_named else ()
    named = {label: judge for label in labels for judge in reversed(given) if answers_to(judge, label)}
    named |= {label: judge for label, judge in label_judges(given).items() if label in labels}
    prices = {label: judge.price for label, judge in named.items() if judge.price}
    options = Selecting(within=within, epsilon=epsilon, against=against, pairs=pairs, prices=prices)
    answers = Answers.counting(ratings)
    preferences = load_preferences(folder, ratings.entry.pairs, ratings.items) if ratings.entry.pairs else None
    selection = select_panel(answers, preferences, options)
    if selection is None:
        raise InputError(
            f"{folder.root} has no {'pair' if pairs else 'item or pair'} that both a model and people have judged, or "
            "their ratings are all the same. "
            f"{command('review', 'TASK')} writes a sheet for people, and {option('against', 'JUDGE')} lets a model "
            "stand in for them."
        )
    chosen = _chosen_panel(selection, ratings.entry.system_families)
    members = selection.candidates.entry.judges
    if out is not None:
        chosen = _reachable(folder, chosen, members, named, all_named)
    with folder.updating_task(ratings.task) as update:
        update.entry.selecting = options
        remove_page(update.files)
        for path, content in table_files(ratings.task.name, selection.frames).items():
            update.write(path, content)
    summary, warnings = [selection_paragraph(selection)], list(selection_warnings(selection))
    if selection.candidates.reference == PEOPLE and selection.frames["alt_test"].is_empty():
        summary.append(
            f"The alternative annotator test needs {MIN_PEOPLE} people with {MIN_ITEMS} shared ratings each."
        )
    if out is not None:
        summary.append(_write(Path(out), panel_file(chosen)))
        if unreachable := [label for label in chosen.judges if members[label].imported and label not in named]:
            warnings.append(
                f"The records of {some(unreachable)} were imported, so {out} does not say where they run. It cannot be "
                f"used until it does. Fill in each `base_url` there, or pass a panel file that has them with "
                f"{option('panel')}."
            )
    return Result(folder.root, selection.frames, summary, warnings)


def _models(entry: TaskEntry) -> list[str]:
    members = entry.judges | (entry.pairs.judges if entry.pairs else {})
    return [label for label, member in members.items() if member.judge.role != "human"]


def _chosen_panel(selection: Selection, families: dict[str, str]) -> TaskPanel:
    """With too few labels to choose by, it is the study's panel as it is."""
    candidates = selection.candidates
    entry = candidates.entry

    def judge(label: str, role: str, weight: float) -> Judge:
        return entry.judges[label].judge.model_copy(update={"role": role, "weight": weight})

    if not has_chosen(selection) and entry.voters:
        present = {label: entry.judges[label].judge for label in entry.members(*VOTING)}
        judges = {label: judge(label, each.role, each.weight) for label, each in present.items()}
        return TaskPanel(judges, entry.aggregate, families, dispute_gap=entry.dispute_gap)
    plan = selection.tried[selection.chosen].plan
    primaries, arbiters = ([candidates.labels[n] for n in each] for each in (plan.primaries, plan.arbiters))
    weights = plan.weights or [1.0] * len(primaries)
    judges = {label: judge(label, "primary", weight) for label, weight in zip(primaries, weights, strict=True)}
    judges |= {label: judge(label, "arbiter", 1.0) for label in arbiters}
    return TaskPanel(judges, candidates.aggregate, families, dispute_gap=plan.gap if arbiters else None)


def _reachable(
    study: Study, chosen: TaskPanel, members: dict[str, Member], named: dict[str, Judge], all_named: bool
) -> TaskPanel:
    """Using a panel file names its judges, so it gets only addresses and variables that the user has named before."""
    judges, unnamed = {}, []
    for label, stored in chosen.judges.items():
        imported = members[label].imported
        if not imported and (all_named or was_named(study, stored)):
            judge = stored
        elif label in named:
            judge = named[label]
        elif imported:
            judge = Judge.named(stored.model, stored.role)
            judge = judge.model_copy(
                update={"base_url": (UNKNOWN,), "family": stored.family, "aliases": stored.aliases}
            )
        else:
            unnamed.append(stored)
            continue
        price = named.get(label, stored).price or stored.price
        judges[label] = judge.model_copy(update={"role": stored.role, "weight": stored.weight, "price": price})
    if unnamed:
        raise InputError(unnamed_message(study, unnamed))
    return replace(chosen, judges=judges)


def _write(path: Path, content: bytes) -> str:
    """A file that someone wrote or edited is kept, since it may be the only list of the candidates."""
    done = f"Wrote the chosen panel to {path}."
    if path.exists() and not is_unedited(path.read_bytes()):
        copies = (path.with_stem(f"{path.stem}.before-select-{number}") for number in count(1))
        copy = next(each for each in copies if not each.exists())
        replace_file(copy, path.read_bytes())
        done += f" The file that was there is now {copy}."
    replace_file(path, content)
    return done
