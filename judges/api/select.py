"""`judges select`."""

from pathlib import Path

from judges.api.inputs import TaskLike, open_task
from judges.api.panels import PanelLike, load_panel
from judges.api.result import Result
from judges.common.errors import InputError, at_least, suggest
from judges.common.options import command, option
from judges.items.frames import PathLike
from judges.output.files import csv_files
from judges.pairs.preferences import load_preferences
from judges.scores.answers import Answers
from judges.selection.choosing import select_panel
from judges.selection.panel_file import reachable_panel, write_panel
from judges.selection.sentences import no_alt_test_sentence, selection_paragraph, selection_warnings
from judges.selection.tables import TABLES
from judges.spec.panel import label_judges
from judges.study.manifest import SelectOptions
from judges.study.page import remove_page
from judges.study.published import answers_to
from judges.study.ratings import load_ratings
from judges.study.trust import is_manifest_of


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
    entry = ratings.entry
    members = entry.judges | (entry.pairs.judges if entry.pairs else {})
    labels = [label for label, member in members.items() if member.judge.role != "human"]
    if against is not None and against not in labels:
        raise InputError(f"{option('against')}: the study has no model '{against}'. {suggest(against, labels)}")
    all_named = is_manifest_of(folder, panel)
    given = load_panel(panel).judges if panel and not all_named else ()
    named = {label: judge for label in labels for judge in reversed(given) if answers_to(judge, label)}
    named |= {label: judge for label, judge in label_judges(given).items() if label in labels}
    prices = {label: judge.price for label, judge in named.items() if judge.price}
    options = SelectOptions(within=within, epsilon=epsilon, against=against, pairs=pairs, prices=prices)
    answers = Answers.counting(ratings)
    preferences = load_preferences(folder, entry.pairs, ratings.items) if entry.pairs else None
    selection = select_panel(answers, preferences, options)
    if selection is None:
        raise InputError(
            f"{folder.root} has no {'pair' if pairs else 'item or pair'} that both a model and people have judged, or "
            "their ratings are all the same. "
            f"{command('review', 'TASK')} writes a sheet for people, and {option('against', 'JUDGE')} lets a model "
            "stand in for them."
        )
    chosen = None if out is None else reachable_panel(folder, selection, named, all_named)
    with folder.updating_task(ratings.task) as update:
        update.entry.selecting = options
        remove_page(update.files)
        for path, content in csv_files(TABLES, ratings.task.name, selection.frames).items():
            update.write(path, content)
    summary, warnings = [selection_paragraph(selection)], list(selection_warnings(selection))
    summary += no_alt_test_sentence(selection)
    if out is not None and chosen:
        done, of_file = write_panel(Path(out), chosen)
        summary, warnings = [*summary, done], warnings + of_file
    return Result(folder.root, selection.frames, summary, warnings)
