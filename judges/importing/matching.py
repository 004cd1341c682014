"""Which item each imported score is about. Ids say so, unless the texts beside them show that they do not."""

import unicodedata
from collections.abc import Mapping
from functools import cached_property

from judges.common.errors import InputError, log
from judges.common.options import option
from judges.common.text import fold
from judges.importing.id_checks import Holders, IdChecks
from judges.importing.score_table import ScoreTable
from judges.importing.scores import Scored, read_scores, text_key
from judges.importing.spool import Spool
from judges.importing.writing import FoundScores
from judges.items.columns import warn_of_one_system
from judges.items.identity import named_id, shares_ids
from judges.items.items import Items
from judges.items.problems import Invalid, Problems, warn_of_lookalikes

_SUMMARY_ROWS = {"total", "totals", "sum", "mean", "average", "avg", "median", "grand_total"}


def match_scores(table: ScoreTable, items: Items, codes: Mapping[str, str], is_sheet: bool = False) -> FoundScores:
    """Read a table, and find each score's item. With no table of items, a new id with its system makes a new item.

    `codes` has the item behind each blind id of a rating sheet. A sheet shows every text of its items in full.
    """
    source, task = table.source, table.task
    scores, blank = read_scores(table)
    first, total = scores[0], len(scores)
    known_items, known_systems = len(items), items.systems()
    if not items and not first.item_id:
        raise InputError(f"{source} has no column 'item_id'. Add it, or name the items with {option('items')}.")
    matcher = _Matcher(scores, items, codes, is_sheet)
    by_text = matcher.ids_are_foreign()
    if by_text and first.item_id:
        log.warning("%s: its ids are not those of the items, so its rows are matched by their texts.", source)
    if not by_text and not matcher.has_texts and any(scored.unread for scored in scores):
        IdChecks(str(source), scores, items, matcher.named_id, matcher.holders).check(table.has_bare_id)

    found = FoundScores(task, items, scores)
    problems = Problems(source, "row", table.skipping)
    for number, scored in enumerate(scores):
        try:
            if by_text:
                item_id = matcher.by_text(scored)
            else:
                item_id = matcher.by_id(scored, may_add=source.items is None, is_last=number == total - 1)
            whole = _with_spans(items, item_id, scored) if task.with_spans else scored
            own = found.by_rater[scored.rater]
            if item_id in own:
                whole = _combined(item_id, scores[own[item_id]], whole)
            own[item_id] = number if whole is scored else scores.append(whole)
        except ValueError as error:
            problems.add(scored.place, error)
    problems.settle(total, source.reading.skip_invalid)
    if not found.by_rater:
        raise InputError(f"No row of {source} matches an item.")
    if len(items) > known_items:  # the table is the list of items too, and those that went unscored must be on it
        for scored in blank:
            matcher.add_unscored(scored)
    if items.systems() != known_systems:
        warn_of_lookalikes(source, items.systems(), "systems")
    if not known_systems and not first.system:
        unread = dict.fromkeys(path.split(".")[0] for path in first.unread)
        warn_of_one_system(str(source), task.system_field, list(unread))
    return found


def _with_spans(items: Items, item_id: str, scored: Scored) -> Scored:
    """Find each marked error in its item's text. One that is not there is a ValueError."""
    task = items.task
    text = items.fields(item_id).get(task.judged, "")
    answers = {name: each and task.dimensions[name].placed(each, text) for name, each in scored.answers.items()}
    return scored._replace(answers=answers)


def _combined(item_id: str, earlier: Scored, later: Scored) -> Scored:
    """One rater's answers for an item may come on several rows, if no dimension comes twice."""
    if not set(earlier.answered).isdisjoint(later.answered):
        raise Invalid(
            f"{later.rater} already scored '{item_id}' on {earlier.place}; tell raters apart with a `rater` column",
            "Many items are scored more than once, so the column that tells those rows apart is not being read. "
            f"If it names raters, pass {option('map', {'judge_model': 'COLUMN'})}; if systems, map it likewise.",
        )
    answers = {**earlier.answers, **{name: later.answers[name] for name in later.answered}}
    return earlier._replace(answers=answers, reasons={**later.reasons, **earlier.reasons}, texts={}, unread={})


class _Matcher:
    def __init__(self, scores: Spool[Scored], items: Items, codes: Mapping[str, str], is_sheet: bool) -> None:
        self._scores = scores
        self._items = items
        self._task = items.task
        self._codes = codes
        self._is_sheet = is_sheet
        self._had_items = bool(items)
        self.has_texts = False  # whether any row has a judged text
        names = set()
        for scored in scores:
            names.add((scored.item_id, scored.system))
            self.has_texts |= self._task.judged in scored.texts
        self._has_ids = any(item_id for item_id, _ in names)
        self._needs_system = bool(items) or any(system for _, system in names)
        self._systems_share_ids = shares_ids(names)

    @cached_property
    def holders(self) -> Holders:
        holders: dict[str, dict[int, set[str]]] = {block.field: {} for block in self._task.blocks}
        for item_id in self._items:
            for field, text in self._items.fields(item_id).items():
                if text and field in holders:
                    holders[field].setdefault(text_key(text), set()).add(item_id)
        return holders

    def _holding(self, field: str, text: str) -> set[str]:
        return self.holders.get(field, {}).get(text_key(text), set())

    def named_id(self, scored: Scored) -> str:
        name = self._codes.get(scored.item_id, scored.item_id)
        return named_id(self._items, name, scored.system, self._systems_share_ids)

    def _with_same_texts(self, scored: Scored) -> set[str]:
        """The items that have the row's judged text, and its context and system where it gives those."""
        judged = self._task.judged
        if judged not in scored.texts:
            return set()
        matches = self._holding(judged, scored.texts[judged])
        for field, text in scored.texts.items():
            matches = matches & (self._holding(field, text) or matches)
        return {item_id for item_id in matches if scored.system in ("", self._items[item_id].system)}

    def _has_texts_of(self, item_id: str, scored: Scored) -> bool:
        """Whether a row has exactly the texts of an item, as nearly every row does of the one that it names."""
        return not scored.texts or scored.texts.items() <= self._items.fields(item_id).items()

    def ids_are_foreign(self) -> bool:
        """Whether the file has no ids, or ids of its own, such as an annotation tool's."""
        if not self._has_ids or not self.has_texts or not self._items:
            return not self._has_ids
        named = misplaced = 0
        for scored in self._scores:
            if (item_id := self.named_id(scored)) in self._items:
                named += 1
                if not self._has_texts_of(item_id, scored) and (matches := self._with_same_texts(scored)):
                    misplaced += item_id not in matches
        return 2 * misplaced > named if named else any(map(self._with_same_texts, self._scores))

    def by_text(self, scored: Scored) -> str:
        matches = self._with_same_texts(scored)
        if len(matches) == 1:
            return matches.pop()
        cause = "The rows cannot be matched by their texts. Give each the `item_id` that its item has."
        if matches:
            raise Invalid(f"{len(matches)} items have this text", cause)
        raise Invalid("no item has this text", cause)

    def by_id(self, scored: Scored, may_add: bool, is_last: bool) -> str:
        item_id = self.named_id(scored)
        if item_id in self._items:
            self._check_is_same(item_id, scored)
            return item_id
        if not may_add or (self._needs_system and not scored.system):
            raise Invalid(
                f"no item has the id '{item_id}'; name its file with {option('items')}",
                "Many ids are no item's. Check that this is the right study, that a spreadsheet did not change the ids "
                "(007 to 7), and that the system's column is there if systems share ids.",
            )
        if is_last and fold(scored.item_id) in _SUMMARY_ROWS and not scored.texts:
            raise Invalid(f"'{scored.item_id}' seems to be a summary of the rows above it, and no item; remove it")
        self._items.add({"item_id": item_id, self._task.system_field: scored.system, **scored.texts})
        return item_id

    def add_unscored(self, blank: Scored) -> None:
        item_id = self.named_id(blank)
        if item_id not in self._items and (blank.system or not self._needs_system):
            self._items.add({"item_id": item_id, self._task.system_field: blank.system, **blank.texts})

    def _check_is_same(self, item_id: str, scored: Scored) -> None:
        """The system and the texts in a row must be those of the item that its id names."""
        cause = (
            "The file's ids do not name the items that its rows describe. If the ids are another tool's, give the "
            "items' own, or remove that column to match rows by their texts. For changed texts, use a new study."
        )
        if self._is_sheet:
            cause = "The sheet's texts are no longer the study's, so its ratings are of other texts. Restore the items."
        if not self._had_items:
            cause = "The ids do not tell the items apart. Add the column that names each item's system."
        system = self._items[item_id].system
        if scored.system and scored.system != system:
            raise Invalid(f"'{item_id}' is by {system}, not by {scored.system}", cause)
        if self._has_texts_of(item_id, scored):
            return
        fields = self._items.fields(item_id)
        for name, text in scored.texts.items():
            stored = fields.get(name)
            if not stored or text_key(stored) == text_key(text):
                continue
            is_another_items = bool(self._holding(name, text))
            # A context column may hold a mere name for the context, so only another item's counts against it.
            is_the_text = self._is_sheet or name == self._task.judged
            if is_another_items or (is_the_text and not _is_damaged_copy(text, stored)):
                raise Invalid(f"its '{name}' is not that of the item '{item_id}'", cause)


def _is_damaged_copy(text: str, original: str) -> bool:
    """Whether a text is the original after a spreadsheet cut it short, or lost its accents or punctuation."""
    letters = _letters(unicodedata.normalize("NFKD", text))
    original_letters = _letters(unicodedata.normalize("NFKD", original))
    if letters == original_letters:
        return True
    is_cut = text.rstrip().endswith(("...", "…")) or len(text) >= 255
    if is_cut and original_letters.startswith(letters):
        return True
    # In a wrong code page, only the ASCII letters survive. They must be most of the letters, to prove anything.
    surviving = _letters(text.encode("ascii", "ignore").decode())
    return 2 * len(surviving) >= len(letters) and surviving == _letters(original.encode("ascii", "ignore").decode())


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))
