"""`judges import`."""

from collections.abc import Iterable, Iterator, Mapping, Sized
from dataclasses import replace
from itertools import chain, islice
from typing import Any

import polars as pl

from judges.api.conclude import conclude
from judges.api.inputs import Names, TaskLike, open_task, reading
from judges.api.panels import PanelLike, as_panel, known_judges
from judges.api.result import Result
from judges.importing.matching import place_scores, place_spans
from judges.importing.preferences import PAIR_FIELDS, read_preferences
from judges.importing.raters import check_lookalikes
from judges.importing.score_table import LONG_FIELDS
from judges.importing.scores import read_scores
from judges.importing.sheets import check_scales
from judges.importing.wmt import WMT_COLUMNS, is_wmt_table, read_wmt
from judges.importing.writing import add_preferences, add_scores, withdraw_votes
from judges.items import identity
from judges.items.columns import Reading, item_fields
from judges.items.frames import PathLike, Rows, path_digest, source_name
from judges.items.nested import with_paths
from judges.items.pairs import pair_key, unordered
from judges.items.reading import read_items
from judges.items.rows import read_rows
from judges.pairs.preferences import current_verdicts
from judges.people.sampling import note_rated
from judges.spec.errors import InputError, count, one_of, some
from judges.spec.judge import ROLES, VOTING, Judge, Role
from judges.spec.options import command, option
from judges.spec.task import OVERALL, Task
from judges.spec.text import fold, trim
from judges.spec.verdict import Verdict
from judges.study.folder import Study
from judges.study.manifest import Member, TaskEntry
from judges.study.published import answers_to, identify
from judges.study.ratings import current_records

UNNAMED_SCALE = "own scale"
_FEW_CHANGES = 3
_FIRST_ROWS = 100  # whose columns tell what kind of table a file is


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
    A judge's earlier scores for the same items move aside, but never for another file that only has the same name.
    `scale` names the scale that people rated on, such as "0-100" or "z", where that is not the task's. With `pairs`,
    the file has verdicts on pairs: the task's `group_field`, `first` and `second` (systems or item ids, as shown),
    `verdict`, and `judge` or `rater`.
    """
    one_of("role", role, ROLES)
    if pairs and scale:
        raise InputError(f"{option('scale')} is for scores, and does not go with {option('pairs', True)}.")
    if name is not None and not (name := trim(name)):
        raise InputError(f"{option('name')} is empty. Give the judge's name, or leave it out.")
    how = reading(map, systems, skip_invalid, encoding)
    folder, spec = open_task(task, study, new_items=role != "human" or items is not None)
    entry = _entry(folder, spec)
    spec = entry.task
    file = list(file) if isinstance(file, Iterator) else file  # it is looked at before it is read
    columns = _columns(spec, file, how)
    is_wmt = not pairs and not scale and is_wmt_table(spec, file, columns | {fold(field) for field in how.map})
    is_sheet = _is_a_sheet(entry, columns)
    if role == "primary" and is_sheet:
        raise InputError(f"{source_name(file)} is a rating sheet for people. Pass {option('role', 'human')}.")
    if is_sheet and not scale:
        check_scales(spec, file, encoding)
    stored = folder.items(spec)
    given = None
    if items is not None:
        read = [spec.group_field or ""] if pairs else WMT_COLUMNS if is_wmt else item_fields(spec)
        given = read_items(spec, items, how, need_texts=False, also=_of_file(spec, how, columns, read))
        if entry.pairs:
            identity.fill_in(given, stored)
        identity.check_overlap(given, stored)
    merged = identity.merged(spec, stored, given)
    if how.systems and (pairs or is_wmt):
        if not given:
            raise InputError(f"{option('systems')} has no use here, since each row names its system. Leave it out.")
        how = replace(how, systems=())
    whose = _Whose(file, role, (entry.pairs.judges if entry.pairs else {}) if pairs else entry.judges, panel)
    codes = entry.reviews.codes

    if pairs:
        verdicts = read_preferences(file, how, merged, codes, name, role == "human", bool(given), whose.check_name)
        judges = whose.identified(verdicts)
        if person := whose.unnamed_person:
            earlier_votes = {each.item_id: each.verdict for each in current_verdicts(folder, person, merged, [])}
            whose.check_is_a_correction(earlier_votes, {each.item_id: each.verdict for each in verdicts[whose.stem]})
        judged = {label: {unordered((each.first, each.second)) for each in verdicts[label]} for label in judges}
        with folder.updating_task(spec) as update:
            update.set_items(merged, stored)
            for label, judge in judges.items():
                withdraw_votes(update, merged, judge.model, judged[label])
            for label, judge in judges.items():
                add_preferences(update, merged, judge, verdicts[label])
                update.pairs.judges[judge.model].source = whose.source
            update.entry.system_families |= whose.system_families
            if role == "human":
                note_rated(update, entry.reviews, [pair_key(pair) for pair in chain(*judged.values())], pairs=True)
        return _result(folder, spec, judges, verdicts, whose.notes(verdicts))

    whole_item = not is_wmt and _rates_whole_items(spec, how, columns)
    scale = _other_scale(spec, role, scale, whole_item)
    if is_wmt:
        placed = read_wmt(file, how, merged, name, role == "primary", bool(given))
    else:
        found = read_scores(spec.as_rated(scale, whole_item), file, how, name, bool(given), whose.check_name)
        placed = place_scores(file, found, merged, codes, skip_invalid, not given, is_sheet)
        if spec.with_spans and not scale:
            place_spans(file, placed, merged, skip_invalid)
        if stored and not given and not any(item_id in stored for scores in placed.values() for item_id in scores):
            raise InputError(
                f"{source_name(file)} shares no id with the items in {folder.root}. "
                f"Give it a study of its own with {option('study', 'DIR')}."
            )
    judges = whose.identified(placed)
    for judge in judges.values():
        earlier = entry.judges.get(judge.model)
        if earlier and (earlier.scale, earlier.whole_item) != (scale, whole_item):
            raise InputError(
                f"The study has ratings by {judge.model} on another scale, or of other dimensions. "
                f"Give these another {option('name')}, or the same {option('scale')}."
            )
    if person := whose.unnamed_person:
        rated = spec.as_rated(scale, whole_item)
        held = _answers((each.item_id, each.verdict(rated)) for each in current_records(folder, person, merged))
        whose.check_is_a_correction(held, _answers((key, each.verdict) for key, each in placed[whose.stem].items()))

    notes = whose.notes(placed)
    with folder.updating_task(spec) as update:
        update.set_items(merged, stored)
        for label, judge in judges.items():
            add_scores(update, merged, judge, placed[label], scale, whole_item)
            update.entry.judges[judge.model].source = whose.source
        update.entry.system_families |= whose.system_families
        if role == "human":
            note_rated(update, entry.reviews, chain(*placed.values()), pairs=False)
        has_expected = all(scored.verdict.expected for scores in placed.values() for scored in scores.values())
        if entry.aggregate == "expected" and role in VOTING and not has_expected:
            update.entry.aggregate = "median"
            notes.append("These scores have no token probabilities, so the aggregate is now `median`, not `expected`.")
    return _result(folder, spec, judges, placed, notes)


def _answers(verdicts: Iterable[tuple[str, Verdict]]) -> dict[tuple[str, str], object]:
    """By item and dimension."""
    return {
        (item_id, name): answer
        for item_id, verdict in verdicts
        for name, answer in verdict.answers.items()
        if answer is not None
    }


def _columns(task: Task, file: Rows, how: Reading) -> set[str]:
    """A table's columns, with the mapped paths that lead to a value."""
    known = chain(*item_fields(task).values(), *PAIR_FIELDS.values(), *WMT_COLUMNS.values(), *LONG_FIELDS.values())
    expected = [*known, *task.dimensions, OVERALL, "scores", *how.map.values(), *how.systems]
    rows = islice(read_rows(file, expected, encoding=how.encoding), _FIRST_ROWS)
    return {column for row in rows for column in with_paths(row, list(how.map.values())).cells}


def _of_file(task: Task, how: Reading, columns: set[str], read: Iterable[str]) -> list[str]:
    """The mapped fields that the table of items need not have. `read` names the fields of the imported file."""
    of_items, of_file = set(map(fold, item_fields(task))), set(map(fold, read))
    return [
        field
        for field, column in how.map.items()
        if fold(field) not in of_items or (fold(field) in of_file and fold(column) in columns)
    ]


def _is_a_sheet(entry: TaskEntry, columns: set[str]) -> bool:
    """Whether a table has the columns of a sheet that `review` wrote for this task."""
    task = entry.task
    of_scores = {"item_id", "rater", *(fold(name) for name in (*task.dimensions, task.judged))}
    has_sheets = entry.reviews.random or entry.reviews.disputed
    of_pairs = {"first", "second", "verdict", "rater", fold(f"{task.judged} (first)")}
    return of_pairs <= columns or bool(has_sheets and of_scores <= columns)


def _rates_whole_items(task: Task, how: Reading, columns: set[str]) -> bool:
    """Whether a table has one rating an item, in a column `overall`, and none for the task's dimensions."""
    mapped = set(map(fold, how.map))
    if OVERALL in mapped or how.systems:
        return OVERALL in mapped
    return OVERALL in columns and {fold(name) for name in (*task.dimensions, "scores")}.isdisjoint(columns | mapped)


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
    """The task as the study has it, or an empty entry. An import never rewords a task, but it may add dimensions."""
    entry = study.manifest.tasks.get(task.name, TaskEntry(task=task))
    if entry.task.shape == task.shape:
        return entry
    if any(task.shape.get(name) != allowed for name, allowed in entry.task.shape.items()):
        raise InputError(
            f"{study.root} holds '{task.name}' with other dimensions or scales. Use another {option('study')}."
        )
    if not all(member.imported for member in entry.judges.values()):
        raise InputError(
            f"The judges of {study.root} have not been asked about the new dimensions of '{task.name}'. "
            f"Ask them with {command('run', 'TASK')}, and then import."
        )
    return entry.model_copy(update={"task": task})


class _Whose:
    """The judges behind the names in one file. A named panel outranks what the study knows."""

    def __init__(self, file: Rows, role: Role, members: Mapping[str, Member], panel: PanelLike | None) -> None:
        self._file = file
        self._role = role
        self._members = members
        self._panel = as_panel(panel) if panel else None
        held = [member.judge for member in members.values()]
        self._known = known_judges(self._panel) + held if self._panel else held + known_judges(None)
        self.system_families = self._panel.system_families if self._panel else {}
        self.source = path_digest(file)
        self.stem = ""  # the file's name, if that is all the name that its judge has
        self.unnamed_person: Member | None = None  # whom the study has under that name

    def check_name(self, stem: str) -> None:
        """A file's name is its judge's, unless the study has answers under it that came from elsewhere."""
        self.stem = stem
        member = self._members.get(identify(stem, self._role, self._known).model)
        if member and member.source != self.source:
            raise self._unclear(f"the study has ratings by '{stem}' from another file")
        self.unnamed_person = member if self._role == "human" else None

    def check_is_a_correction(self, earlier: Mapping[Any, object], given: Mapping[Any, object]) -> None:
        """A correction changes a few answers. A file that changes many may be another person's, saved over theirs."""
        shared = earlier.keys() & given.keys()
        changed = sum(earlier[key] != given[key] for key in shared)
        if changed > max(_FEW_CHANGES, len(shared) / 10):
            raise self._unclear(f"it changes {changed:,} of {len(shared):,} answers that came from this file before")

    def _unclear(self, why: str) -> InputError:
        return InputError(
            f"{self._file} names no rater, and {why}. Say whose these are with {option('name', 'NAME')}. "
            f"If they correct or continue the earlier ones, pass {option('name', self.stem)}."
        )

    def identified(self, names: Iterable[str]) -> dict[str, Judge]:
        judges = {name: identify(name, self._role, self._known) for name in names}
        labels = [judge.model for judge in judges.values()]
        held = {label: self._members[label] for label in labels if label in self._members}
        if called := [label for label, member in held.items() if not member.imported]:
            raise InputError(
                f"This study called {some(called)} itself, so scores cannot be mixed in. Use another {option('name')}."
            )
        people = [label for label, member in held.items() if member.judge.role == "human"]
        if people and self._role == "primary":
            raise InputError(
                f"The study has ratings by {some(people)}, who would now vote on the panel. "
                f"Pass {option('role', 'human')}, or give these scores another name."
            )
        check_lookalikes(source_name(self._file), labels, self._members)
        return judges

    def notes(self, names: Iterable[str]) -> list[str]:
        if not self._panel or any(answers_to(judge, name) for name in names for judge in self._panel.judges):
            return []
        return [f"{option('panel')} names none of these judges, so it gives them no family and no price."]
