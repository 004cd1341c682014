"""Scores made elsewhere: read as records or as a wide table, checked against the task, and matched to items."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from judges.reading.columns import Reading, Table, item_fields, open_table
from judges.reading.rows import Row
from judges.spec.answers import Answer
from judges.spec.errors import InputError, refuse_or_skip, some, suggest
from judges.spec.items import Items
from judges.spec.task import Task, full_name
from judges.spec.text import fold, trim, well_formed
from judges.spec.verdict import Verdict, reasons_in, unnest

SCORE_FIELDS = {"judge_model": ["judge_model", "rater", "judge", "annotator"], "dimension": ["dimension", "criterion"]}
_GAPS = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-"}
_USAGE = {"input_tokens": int, "output_tokens": int, "latency_ms": float}


@dataclass(frozen=True)
class Scored:
    """One judge's scores for one item, under the names that the file gives them."""

    place: str
    judge: str
    item_id: str
    system: str
    verdict: Verdict
    usage: dict[str, float | None]
    texts: dict[str, str]


def _cells(task: Task, table: Table, row: Row, systems: Sequence[str]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each system that a row scores, with its values by dimension."""
    if not systems:
        nested = row.cells.get("scores")
        inner = {fold(key): value for key, value in nested.items()} if isinstance(nested, dict) else row.cells
        values = {name: inner.get(table.columns.get(name, fold(name))) for name in task.dimensions}
        yield table.label(row, task.system_field), values | {"explanation": inner.get("explanation")}
        return
    named = table.label(row, "dimension") if "dimension" in table.columns else next(iter(task.dimensions))
    dimension = next((name for name in task.dimensions if fold(name) == fold(named)), None)
    if dimension is None:
        raise ValueError(f"'{named}' is not a dimension. {suggest(named, task.dimensions)}")
    yield from ((trim(system), {dimension: row.cells.get(fold(system))}) for system in systems)


def _measure(value: Any, kind: Callable[[float], float]) -> float | None:
    try:
        return kind(float(value)) if 0 <= float(value) < 1e15 else None
    except (TypeError, ValueError):
        return None


def _expected(task: Task, given: Any) -> dict[str, float] | None:
    if not isinstance(given, dict):
        return None
    return {name: float(task.dimensions[name].check(given.get(name), whole=False)) for name in task.scales}


def _open(task: Task, path: Path, reading: Reading, with_items: bool) -> Table:
    of_items = item_fields(task)
    fields = {**of_items, **{name: [name] for name in (*task.dimensions, "scores")}, **SCORE_FIELDS}
    table = open_table(path, fields, reading, also=list(of_items) if with_items else ())
    table.require("item_id")
    if reading.systems and len(task.dimensions) > 1:
        table.require("dimension")
    elif not reading.systems and "scores" not in table.columns:
        table.require(*(task.scales or task.dimensions))
    return table


def read_scores(task: Task, path: Path, reading: Reading, name: str | None, with_items: bool) -> list[Scored]:
    """Read and check a file of scores. Rows with no score at all, such as error records, are passed over.

    `with_items` says that a file of items comes too, which --map may mean.
    """
    table = _open(task, path, reading, with_items)
    found, bad_rows, bad_cells = [], [], []
    for row in table.rows:
        try:
            if row.fault:
                raise ValueError(row.fault)
            if row.cells.get("error"):
                continue
            if "scores" in row.cells and full_name(str(row.cells.get("task") or task.name)) != task.name:
                raise ValueError(f"it is a record of the task '{row.cells['task']}'")
            for system, values in _cells(task, table, row, reading.systems):
                answers: dict[str, Answer | None] = {}
                for dimension, spec in task.dimensions.items():
                    try:
                        value = unnest(values.get(dimension))
                        gap = value is None or (str(value).strip().lower() in _GAPS and str(value) not in spec.allowed)
                        answers[dimension] = None if gap else spec.check(value, whole=False)
                    except ValueError as error:
                        answers[dimension] = None
                        bad_cells.append(f"{row.place}, {dimension}: {error}")
                if all(answer is None for answer in answers.values()):
                    continue
                judge, item_id = table.label(row, "judge_model"), table.label(row, "item_id")
                if not item_id:
                    raise ValueError("'item_id' is empty")
                reasons = {key: well_formed(str(text)) for key, text in reasons_in(task, values).items()}
                verdict = Verdict(answers, reasons, _expected(task, row.cells.get("expected_scores")))
                usage = {key: _measure(row.cells.get(key), kind) for key, kind in _USAGE.items()}
                others = (*(block.field for block in task.blocks), task.group_field)
                texts = {key: well_formed(str(text)) for key in others if key and (text := table.cell(row, key))}
                found.append(Scored(row.place, judge, item_id, system, verdict, usage, texts))
        except ValueError as error:
            bad_rows.append(f"{row.place}: {error}")
    refuse_or_skip(path, bad_rows, "row", reading.skip_invalid, "leave those rows out")
    refuse_or_skip(path, bad_cells, "score", reading.skip_invalid, "leave those cells empty")
    if not found:
        raise InputError(f"{path} holds no score. Expected values for {some(list(task.dimensions), 10)}.")
    return _named(path, found, name)


def _named(path: Path, found: list[Scored], name: str | None) -> list[Scored]:
    """Give each row its judge: --name, else its own column, else the file's name."""
    judges = sorted({scored.judge for scored in found} - {""})
    if len(judges) > 1 and name:
        raise InputError(f"{path} has several judges ({some(judges)}), so --name cannot name them. Leave it out.")
    if len(judges) > 1 and (nameless := next((s for s in found if not s.judge), None)):
        raise InputError(f"{path}, {nameless.place}: the judge's name is empty. Fill it in.")
    only = trim(name or "") or (judges[0] if judges else path.stem)
    return found if len(judges) > 1 else [replace(scored, judge=only) for scored in found]


def place_scores(
    path: Path, found: list[Scored], items: Items, codes: Mapping[str, str], skip: bool, may_add: bool
) -> dict[str, dict[str, Scored]]:
    """Match scores to items, by judge and id. If `may_add`, a new id with its system makes a new item."""
    task, needs_system = items.task, bool(items) or any(scored.system for scored in found)
    pairs = {(scored.item_id, scored.system) for scored in found}
    shared = len({item_id for item_id, _ in pairs}) < len(pairs)
    placed: dict[str, dict[str, Scored]] = {}
    problems = []
    for scored in found:
        plain, joined = codes.get(scored.item_id, scored.item_id), f"{scored.item_id}/{scored.system}"
        item_id = joined if joined in items or (shared and scored.system and plain not in items) else plain
        if item_id not in items and may_add and (scored.system or not needs_system):
            items.add({"item_id": item_id, task.system_field: scored.system, **scored.texts})
        if item_id not in items:
            problems.append(f"{scored.place}: no item has the id '{item_id}'; name its file with --items")
        elif scored.system and scored.system != items[item_id].system:
            problems.append(f"{scored.place}: '{item_id}' is by {items[item_id].system}, not by {scored.system}")
        elif earlier := placed.setdefault(scored.judge, {}).get(item_id):
            given = {key: value for key, value in scored.verdict.answers.items() if value is not None}
            if any(earlier.verdict.answers[key] is not None for key in given):
                problems.append(
                    f"{scored.place}: {scored.judge} already scored '{item_id}' on {earlier.place}; "
                    "tell raters apart with a `rater` column"
                )
            else:
                verdict = replace(earlier.verdict, answers={**earlier.verdict.answers, **given})
                placed[scored.judge][item_id] = replace(earlier, verdict=verdict)
        else:
            placed[scored.judge][item_id] = scored
    refuse_or_skip(path, problems, "row", skip, "leave those rows out")
    if not placed:
        raise InputError(f"No row of {path} matches an item.")
    return placed
