"""WMT's table of MQM ratings: a row for each error, with its span marked `<v>…</v>` in the target."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from judges.reading.columns import Reading, Table, open_table
from judges.reading.frames import Rows
from judges.reading.item_texts import kept_row
from judges.reading.problems import Invalid, Problems, pass_over
from judges.reading.rows import read_rows
from judges.reading.scores import Scored
from judges.spec.answers.base import Marked
from judges.spec.answers.errors import Errors
from judges.spec.errors import InputError, count, log
from judges.spec.items import COPY, EMPTY_TEXT, Items
from judges.spec.spans import carried_over
from judges.spec.task import Task
from judges.spec.text import fold, squeeze, well_formed
from judges.spec.verdict import Verdict

_COLUMNS = {
    **{name: [name] for name in ("system", "rater", "source", "target", "category", "severity", "doc")},
    "segment": ["seg_id", "globalSegId"],
}
_MARK = re.compile("</?v>")
_NO_ERROR = ("no_error", "neutral")  # severities
_NOT_THE_SYSTEM_S = re.compile("^source_(error|issue)|reinterpretation")  # categories that WMT gives no weight
_RATER_CHECK = "hotw_test"  # an error that was planted to test the rater, in a text that was changed for it
SAME_SYSTEM_SHARE = 0.9


@dataclass
class _Translation:
    place: str
    system: str
    doc: str
    segment: str
    source: str
    text: str
    errors: dict[str, list[Marked]] = field(default_factory=dict)  # by rater


def is_wmt_table(task: Task, source: Rows) -> bool:
    if not task.with_spans:
        return False
    first = next(read_rows(source, _COLUMNS), None)
    return first is not None and {"category", "severity"} <= first.cells.keys()


def read_wmt(source: Rows, reading: Reading, items: Items, name: str | None) -> dict[str, dict[str, Scored]]:
    """The ratings by rater and item. The translations that `items` lacks are added to it."""
    task = items.task
    table = open_table(source, _COLUMNS, reading)
    table.require("system", "segment", "source", "target", "category", "severity", *([] if name else ["rater"]))
    translations = _translations(task, table, name, reading.skip_invalid)
    placed: defaultdict[str, dict[str, Scored]] = defaultdict(dict)
    for translation, item_id in _with_ids(table.source, translations, items):
        text = items.fields(item_id)[task.judged]
        for rater, errors in translation.errors.items():
            moved = [_on_the_item_s_text(error, translation.text, text) for error in errors]
            verdict = Verdict(dict.fromkeys(task.dimensions) | {task.with_spans[0]: moved})
            placed[rater][item_id] = Scored(translation.place, rater, item_id, translation.system, verdict, {}, {}, {})
    return dict(sorted(placed.items()))


def _translations(task: Task, table: Table, name: str | None, skip: bool) -> list[_Translation]:
    found: dict[tuple[str, str, str], _Translation] = {}
    problems = Problems(table.source, "row", "leave those translations unrated")
    spoiled = set()
    checks, weightless, raters = [], [], set()
    total = 0
    for row in table.rows:
        total += 1
        key: tuple[str, ...] = ()
        try:
            system, doc, segment, rater = key = tuple(
                table.label(row, n) for n in ("system", "doc", "segment", "rater")
            )
            row.check()
            severity, category = table.label(row, "severity"), table.label(row, "category")
            if fold(severity) == _RATER_CHECK:
                checks.append(row.place)
                continue
            if not (system and segment and severity and (rater or name)):
                raise Invalid("its system, segment, rater or severity is empty", row.cause)
            source, target = (well_formed(str(table.cell(row, n) or "")) for n in ("source", "target"))
            new = _Translation(row.place, system, doc, segment, _MARK.sub("", source), _MARK.sub("", target))
            translation = found.setdefault((system, doc, segment), new)
            if _bare(translation.text) != _bare(new.text):
                raise Invalid(f"its target is not that of the same system and segment on {translation.place}")
            errors = translation.errors.setdefault(rater, [])
            raters.add(rater)
            if fold(severity) in _NO_ERROR or _NOT_THE_SYSTEM_S.search(fold(category)):
                weightless += [] if fold(severity) == "no_error" else [row.place]
                continue
            errors.append(_on_the_item_s_text(_error(task, target, category, severity), new.text, translation.text))
        except ValueError as error:
            problems.add(row.place, error)
            spoiled.add(key)
    problems.settle(total, skip)
    pass_over(table.source, checks, "row", "with a check of the rater")
    pass_over(table.source, weightless, "row", "with a neutral remark, a fault of the source or a reinterpretation")
    if name and len(raters) > 1:
        raise InputError(
            f"{table.source} has {count(len(raters), 'rater')}, so one name cannot name them. Leave it out."
        )
    for translation in found.values():  # a score that lacks one of its errors would be too good
        where = (translation.system, translation.doc, translation.segment)
        whole = {rater: errors for rater, errors in translation.errors.items() if (*where, rater) not in spoiled}
        translation.errors = {name or rater: errors for rater, errors in whole.items()}
    if not any(translation.errors for translation in found.values()):
        raise InputError(f"{table.source} holds no rating.")
    return list(found.values())


def _bare(text: str) -> str:
    return squeeze(text).replace(" ", "")


def _error(task: Task, target: str, category: str, severity: str) -> Marked:
    """An omission is marked in the source, so it has no span here."""
    dimension = task.dimensions[task.with_spans[0]]
    assert isinstance(dimension, Errors)
    marks = _MARK.findall(target)
    if marks not in ([], ["<v>"], ["<v>", "</v>"]):
        raise Invalid("its target has more than one span, or a span with no start")
    before, span, *_ = [*_MARK.split(target), ""]
    if fold(severity) == "critical" and "critical" not in map(fold, dimension.errors.severities):
        severity = "major"  # which is what it weighs in WMT's own scoring
    try:
        errors = dimension.check([{"span": span, "category": category, "severity": severity}], whole=False)
    except ValueError as fault:
        cause = "The file has a severity that the task lacks. Add it to `severities`, in a copy of the task's file."
        raise Invalid(str(fault), cause) from None
    assert isinstance(errors, list)
    return errors[0] | {"start": len(before) if span else None, "end": len(before) + len(span) if span else None}


def _on_the_item_s_text(error: Marked, text: str, item_text: str) -> Marked:
    if error["start"] is None:
        return error
    start, end = carried_over((error["start"], error["end"]), text, item_text)
    return error | {"span": item_text[start:end], "start": start, "end": end}


def _with_ids(called: str, translations: list[_Translation], items: Items) -> Iterator[tuple[_Translation, str]]:
    """A translation is the study's item with the same system, source and text. Failing that, it is a new item."""
    task = items.task
    source_field = next((block.field for block in task.blocks if not block.judged and not block.optional), "")
    held: defaultdict[tuple[str, str, str], list[str]] = defaultdict(list)
    for item in items.values():
        fields = items.fields(item.id)
        held[item.system, _bare(fields.get(source_field, "")), _bare(fields.get(task.judged, ""))].append(item.id)
    had = len(items)
    names = _study_s_names(called, translations, list(held))
    segments = dict.fromkeys((each.doc, each.segment) for each in translations)
    docs_share_numbers = len({segment for _, segment in segments}) < len(segments)
    copies = _copies(translations)
    matched = 0
    for each in translations:
        system = names.get(each.system, each.system)
        item_id = f"{each.doc}:{each.segment}/{system}" if docs_share_numbers else f"{each.segment}/{system}"
        if same := held[system, _bare(each.source), _bare(each.text)]:
            matched += 1
            yield each, same.pop(same.index(item_id) if item_id in same else 0)
            continue
        while item_id in items:
            item_id = f"wmt:{item_id}"
        fields = {
            "item_id": item_id,
            task.system_field: system,
            task.judged: each.text if each.text.strip() else EMPTY_TEXT,
        }
        fields |= {source_field: each.source} if source_field else {}
        fields |= {COPY: str(copy)} if (copy := copies[each.doc, each.segment]) else {}
        row = {
            "item_id": item_id,
            "system": system,
            "doc": each.doc,
            "seg_id": each.segment,
            "source": each.source,
            "target": each.text,
        }
        items.add(fields, kept_row(row, fields, {source_field: "source", task.judged: "target"}))
        yield each, item_id
    if had and not matched:
        raise InputError(
            f"No translation in {called} is one of the study's {count(had, 'item')}, by its system, source and text. "
            "Check that this is the right file, or give it a study of its own."
        )
    if had and matched < len(translations):
        added = len(translations) - matched
        log.warning(
            "%s: %s are the study's items, and %s more were added.", called, count(matched, "translation"), f"{added:,}"
        )


def _copies(translations: list[_Translation]) -> dict[tuple[str, str], int]:
    """How many earlier segments have the same source as each."""
    seen: Counter[str] = Counter()
    copies = {}
    for segment, source in {(each.doc, each.segment): squeeze(each.source) for each in translations}.items():
        copies[segment] = seen[source]
        seen[source] += 1
    return copies


def _study_s_names(called: str, translations: list[_Translation], held: list[tuple[str, str, str]]) -> dict[str, str]:
    """The study's name for a system of the file, where that is another and their texts show them to be one."""
    theirs: defaultdict[str, set[tuple[str, str]]] = defaultdict(set)
    for each in translations:
        theirs[each.system].add((_bare(each.source), _bare(each.text)))
    ours: defaultdict[str, set[tuple[str, str]]] = defaultdict(set)
    for system, source, text in held:
        ours[system].add((source, text))
    sources = {source for texts in theirs.values() for source, _ in texts}
    names = {}
    for system in [system for system in ours if system not in theirs]:
        rated = {pair for pair in ours[system] if pair[0] in sources}
        alike = Counter(
            {other: len(rated & theirs[other]) for other in theirs if other not in ours and other not in names}
        )
        (best, most), (_, next_most) = [*alike.most_common(2), ("", 0), ("", 0)][:2]
        if most > next_most and most >= SAME_SYSTEM_SHARE * len(rated):
            log.warning("%s: its system %s has the texts of the study's %s, and is taken for it.", called, best, system)
            names[best] = system
    return names
