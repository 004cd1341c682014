"""`judges import`."""

from collections.abc import Iterable, Iterator, Mapping, Sized

import polars as pl

from judges.api.conclude import conclude
from judges.api.inputs import Names, TaskLike, open_task, reading
from judges.api.panels import PanelLike, known_judges
from judges.api.result import Result
from judges.reading.frames import PathLike, Rows, source_name
from judges.reading.items import read_items
from judges.reading.matching import place_scores, place_spans
from judges.reading.preferences import PAIR_FIELDS, read_preferences
from judges.reading.problems import warn_of_lookalikes
from judges.reading.scores import SCORE_FIELDS, rates_whole_items, read_scores
from judges.reading.wmt import is_wmt_table, read_wmt
from judges.spec.errors import InputError, count, log, one_of, some
from judges.spec.items import Items
from judges.spec.judge import ROLES, VOTING, Judge, Role
from judges.spec.options import option
from judges.spec.pairs import unordered
from judges.spec.task import OVERALL, Task
from judges.study.folder import Study
from judges.study.manifest import Member, TaskEntry
from judges.study.published import identify

UNNAMED_SCALE = "own scale"


def import_scores(
    task: TaskLike,
    file: Rows,
    *,
    items: Rows | None = None,
    role: Role = "primary",
    name: str | None = None,
    study: PathLike | None = None,
    panel: PanelLike | None = None,
    map: Mapping[str, str] | None = None,
    systems: Names = (),
    skip_invalid: bool = False,
    encoding: str = "utf-8",
    scale: str | None = None,
    pairs: bool = False,
) -> Result:
    """Add scores made elsewhere, by models or by people. Returns the frame `imported`, and those of `run`.

    Scores may be fractional, and cells may be empty. `panel` gives the judges' aliases, families and prices.
    A judge's earlier scores for the same items move aside. `scale` names the scale that people rated on, such as
    "0-100" or "z", where that is not the task's. With `pairs`, the file has verdicts on pairs: the task's
    `group_field`, `first` and `second` (systems or item ids, as shown), `verdict`, and `judge` or `rater`.
    """
    one_of("role", role, ROLES)
    how = reading(map, systems, skip_invalid, encoding)
    folder, spec = open_task(task, study, new_items=role != "human" or items is not None)
    entry = _entry(folder, spec)
    spec = entry.task
    stored = folder.items(spec)
    given = None
    if items is not None:
        of_file = ["item_id", OVERALL, *spec.dimensions, *SCORE_FIELDS, *PAIR_FIELDS]
        given = read_items(spec, items, how, need_texts=False, also=of_file)
        if entry.pairs:
            given = given.filling_in(stored)
        folder.check_items(spec, given, stored)
    merged = Items.merged(spec, stored, given)
    if pairs:
        if scale:
            raise InputError(f"{option('scale')} is for scores, and does not go with {option('pairs', True)}.")
        verdicts = read_preferences(file, how, merged, entry.reviews.codes, name, by_people=role == "human")
        judges = _identified(verdicts, role, entry.pairs.judges if entry.pairs else {}, panel)
        with folder.updating_task(spec) as update:
            update.set_items(merged, stored)
            for label, judge in judges.items():
                update.withdraw_votes(judge.model, {unordered((each.first, each.second)) for each in verdicts[label]})
            for label, judge in judges.items():
                update.add_preferences(merged, judge, verdicts[label])
        return _result(folder, spec, judges, verdicts, [])
    file = list(file) if isinstance(file, Iterator) else file  # it is looked at before it is read
    whole_item = rates_whole_items(spec, file, how)
    scale = _other_scale(spec, role, scale, whole_item)
    if not scale and is_wmt_table(spec, file):
        placed = read_wmt(file, how, merged, name)
        if role != "human":
            log.warning(
                "WMT's raters are imported with the role %s. For people, pass %s.", role, option("role", "human")
            )
    else:
        found = read_scores(spec.as_rated(scale, whole_item), file, how, name, bool(given))
        placed = place_scores(file, found, merged, entry.reviews.codes, skip_invalid, not given)
        if spec.with_spans and not scale:
            place_spans(file, placed, merged, skip_invalid)
        if stored and not given and not any(item_id in stored for scores in placed.values() for item_id in scores):
            raise InputError(
                f"{source_name(file)} shares no id with the items in {folder.root}. "
                f"Give it a study of its own with {option('study', 'DIR')}."
            )
    judges = _identified(placed, role, entry.judges, panel)
    for judge in judges.values():
        earlier = entry.judges.get(judge.model)
        if earlier and (earlier.scale, earlier.whole_item) != (scale, whole_item):
            raise InputError(
                f"The study has ratings by {judge.model} on another scale, or of other dimensions. "
                f"Give these another {option('name')}, or the same {option('scale')}."
            )
    for new in {judge.model for judge in judges.values()} - entry.judges.keys():
        warn_of_lookalikes(folder.root, [*entry.judges, new], "judges")

    notes = []
    with folder.updating_task(spec) as update:
        update.set_items(merged, stored)
        for label, judge in judges.items():
            update.add_scores(merged, judge, placed[label], scale, whole_item)
        has_expected = all(scored.verdict.expected for scores in placed.values() for scored in scores.values())
        if entry.aggregate == "expected" and role in VOTING and not has_expected:
            update.set_aggregate("median")
            notes.append("These scores have no token probabilities, so the aggregate is now `median`, not `expected`.")
    return _result(folder, spec, judges, placed, notes)


def _result(
    folder: Study, task: Task, judges: Mapping[str, Judge], records: Mapping[str, Sized], notes: list[str]
) -> Result:
    conclusion = conclude(folder, task.name)
    names = [judge.model for judge in judges.values()]
    role = next(iter(judges.values())).role
    sizes = [len(own) for own in records.values()]
    frames = {"imported": pl.DataFrame({"judge": names, "role": role, "records": sizes})} | conclusion.frames
    done = f"Imported {count(sum(sizes), 'record')} from {some(list(dict.fromkeys(names)))}, as {role}."
    return Result(
        folder.root, frames, [*conclusion.sentences, done], notes + conclusion.warnings, headline=conclusion.headline
    )


def _other_scale(task: Task, role: Role, scale: str | None, whole_item: bool) -> str | None:
    """A rating of the whole item is taken to be on a scale of its own."""
    scale = str(scale or "").strip() or (UNNAMED_SCALE if whole_item else None)
    if scale and role != "human":
        raise InputError(
            f"Only people's ratings may be on another scale, or of the whole item. Pass {option('role', 'human')}."
        )
    if scale and not task.scales:
        raise InputError(f"The task {task.name} has only choices, so it has no score to set such ratings against.")
    return scale


def _entry(study: Study, task: Task) -> TaskEntry:
    """The task as the study has it, or an empty entry. An import never rewords a task."""
    entry = study.manifest.tasks.get(task.name, TaskEntry(task=task))
    if entry.task.shape != task.shape:
        raise InputError(
            f"{study.root} holds '{task.name}' with other dimensions or scales. Use another {option('study')}."
        )
    return entry


def _identified(
    names: Iterable[str], role: Role, members: Mapping[str, Member], panel: PanelLike | None
) -> dict[str, Judge]:
    """The judge behind each name in the file. A named panel outranks what the study knows."""
    held = [member.judge for member in members.values()]
    known = known_judges(panel) + held if panel else held + known_judges(None)
    judges = {name: identify(name, role, known) for name in names}
    called = [judge.model for judge in judges.values() if judge.model in members and not members[judge.model].imported]
    if called:
        raise InputError(
            f"This study called {some(called)} itself, so scores cannot be mixed in. Use another {option('name')}."
        )
    return judges
