"""Which of a study's items each translation in WMT's table is."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from judges.common.errors import InputError, count, log
from judges.common.text import squeeze
from judges.importing.source import Source
from judges.items.identity import joined_id, segment_id
from judges.items.items import COPY, EMPTY_TEXT, Items
from judges.items.problems import Invalid, Problems
from judges.spec.answers.base import Marked

SAME_SYSTEM_SHARE = 0.9
_FEWEST_SAME_TEXTS = 5
_OTHER_TEXTS = (
    "The raters saw other texts than the study has for that system. Give the table's system another name, or the "
    "table a study of its own."
)

Segment = tuple[str, str]  # its document and its number
Texts = tuple[str, str]  # a source and a translation, both bare


@dataclass
class Translation:
    place: str
    system: str
    segment: Segment
    source: str
    text: str
    errors: dict[str, list[Marked]] = field(default_factory=dict)  # by rater
    notes: dict[str, str] = field(default_factory=dict)  # likewise


def bare(text: str) -> str:
    """A text without its spacing, which rating tools change."""
    return squeeze(text).replace(" ", "")


class WmtItems:
    """An item's row keeps the segment that it was taken for, since a test set may have one sentence twice."""

    def __init__(self, items: Items) -> None:
        self._items = items
        self._task = task = items.task
        self._source = next((block.field for block in task.blocks if not block.judged and not block.optional), "")
        self._held: defaultdict[tuple[str, Texts], list[str]] = defaultdict(list)
        self._segment_of: dict[str, Segment] = {}
        self._copies: defaultdict[str, dict[Segment, int]] = defaultdict(dict)  # by source
        for item in items.values():
            fields, row = items.fields(item.id), items.row(item.id)
            source = bare(fields.get(self._source, ""))
            self._held[item.system, (source, bare(fields.get(task.judged, "")))].append(item.id)
            if row.get("seg_id") is not None and "doc" in row:
                self._note(item.id, (str(row["doc"]), str(row["seg_id"])))

    def _note(self, item_id: str, segment: Segment) -> None:
        fields = self._items.fields(item_id)
        self._segment_of[item_id] = segment
        self._copies[bare(fields.get(self._source, ""))][segment] = int(fields.get(COPY) or 0)

    def place(self, table: Source, translations: list[Translation]) -> list[tuple[Translation, str]]:
        """Each translation's item: the study's with the same system, source and text, or else one that is added."""
        had, rated_before = len(self._items), bool(self._segment_of)
        names = self._names_in_study(table, translations)
        systems = [names.get(each.system, each.system) for each in translations]
        found = [self._match(each, system) for each, system in zip(translations, systems, strict=True)]
        if had and not any(found) and not rated_before:
            raise InputError(
                f"No translation in {table} is one of the study's {count(had, 'item')}, by its system, source and "
                "text. Check that this is the right file, or give it a study of its own."
            )
        problems = Problems(table, "translation", "leave those translations unrated")
        others = self._other_texts(set(found))
        kept = []
        for item_id, each, system in zip(found, translations, systems, strict=True):
            rivals = [] if item_id else others[system, bare(each.source)]
            if rival := next((one for one in rivals if self._segment_of.get(one, each.segment) == each.segment), None):
                problems.add(
                    each.place, Invalid(f"the study's '{rival}' is another text for this source", _OTHER_TEXTS)
                )
            else:
                kept.append((item_id, each, system))
        problems.settle(len(translations), table.reading.skip_invalid)
        if had and (lacking := sum(item_id is None for item_id, _, _ in kept)):
            log.warning("%s: the study lacked %s, which it now has.", table, count(lacking, "translation"))
        numbers = Counter(number for _, number in {each.segment for each in translations})
        by_document = max(numbers.values(), default=0) > 1
        return [(each, item_id or self._add(each, system, by_document)) for item_id, each, system in kept]

    def _other_texts(self, matched: set[str | None]) -> defaultdict[tuple[str, str], list[str]]:
        """The study's items that are no translation of the table, by their system and source."""
        ids: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
        for (system, (source, _)), same in self._held.items():
            ids[system, source] += [item_id for item_id in same if source and item_id not in matched]
        return ids

    def _match(self, translation: Translation, system: str) -> str | None:
        same = self._held[system, (bare(translation.source), bare(translation.text))]
        if known := [item_id for item_id in same if self._segment_of.get(item_id) == translation.segment]:
            return known[0]
        free = [item_id for item_id in same if item_id not in self._segment_of]
        if not free:
            return None
        numbered = joined_id(translation.segment[1], system)
        item_id = numbered if numbered in free else free[0]
        self._keep(self._items.fields(item_id), self._items.row(item_id), translation.segment)
        return item_id

    def _add(self, translation: Translation, system: str, by_document: bool) -> str:
        doc, number = translation.segment
        item_id = segment_id(self._items, f"{doc}:{number}" if by_document else number, system)
        text = translation.text if translation.text.strip() else EMPTY_TEXT
        fields = {"item_id": item_id, self._task.system_field: system}
        fields |= {self._source: translation.source} if self._source else {}
        fields[self._task.judged] = text
        copies = self._copies[bare(translation.source)]
        if copy := copies.get(translation.segment, max(copies.values(), default=-1) + 1):
            fields[COPY] = str(copy)
        self._keep(fields, {name: value for name, value in fields.items() if name != COPY}, translation.segment)
        return item_id

    def _keep(self, fields: dict[str, str], row: dict[str, object], segment: Segment) -> None:
        row = row | {"doc": segment[0], "seg_id": segment[1]}
        self._items.add(fields, row)
        self._note(fields["item_id"], segment)

    def _names_in_study(self, table: Source, translations: list[Translation]) -> dict[str, str]:
        """The study's name for a system of the file, where that is another and their texts show them to be one."""
        theirs: defaultdict[str, set[Texts]] = defaultdict(set)
        for each in translations:
            theirs[each.system].add((bare(each.source), bare(each.text)))
        ours: defaultdict[str, set[Texts]] = defaultdict(set)
        for system, texts in self._held:
            ours[system].add(texts)
        names: dict[str, str] = {}
        for system in [system for system in ours if system not in theirs]:
            others = [other for other in theirs if other not in ours and other not in names]
            alike = Counter({other: len(ours[system] & theirs[other]) for other in others})
            (best, most), (_, next_most) = [*alike.most_common(2), ("", 0), ("", 0)][:2]
            if most <= next_most:
                continue
            fewer, more = sorted((len(ours[system]), len(theirs[best])))
            is_alike = most >= SAME_SYSTEM_SHARE * fewer and most >= min(_FEWEST_SAME_TEXTS, more)
            if is_alike and not _differ_on_a_source(ours[system], theirs[best]):
                log.warning(
                    "%s: its system %s has the texts of the study's %s, and is taken for it.", table, best, system
                )
                names[best] = system
        return names


def _differ_on_a_source(ours: set[Texts], theirs: set[Texts]) -> bool:
    """Two checkpoints of one model may have most of their texts in common, and are still two systems."""
    return not {source for source, _ in ours - theirs}.isdisjoint(source for source, _ in theirs - ours)
