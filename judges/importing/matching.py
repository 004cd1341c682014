"""Which item each imported score is about. Ids say so, unless the texts beside them show that they do not."""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from judges.importing.id_checks import IdChecks
from judges.importing.scores import Scored, text_key
from judges.items.columns import warn_of_one_system
from judges.items.frames import Rows, source_name
from judges.items.items import Items
from judges.items.problems import Invalid, Problems, warn_of_lookalikes
from judges.spec.errors import InputError, log
from judges.spec.options import option
from judges.spec.text import fold
from judges.spec.verdict import Verdict

_SUMMARY_ROWS = {"total", "totals", "sum", "mean", "average", "avg", "median", "grand_total"}


def place_scores(
    source: Rows,
    found: list[Scored],
    items: Items,
    codes: Mapping[str, str],
    skip: bool,
    may_add: bool,
    is_sheet: bool = False,
) -> dict[str, dict[str, Scored]]:
    """Match scores to items, by judge and id. If `may_add`, a new id with its system makes a new item.

    `codes` has the item behind each blind id of a rating sheet. A sheet shows every text of its items in full.
    """
    called = source_name(source)
    blank = [scored for scored in found if scored.is_blank]
    found = [scored for scored in found if not scored.is_blank]
    known_items = len(items)
    if not items and not found[0].item_id:
        raise InputError(f"{called} has no column 'item_id'. Add it, or name the items with {option('items')}.")
    known_systems = items.systems()
    matcher = _Matcher(found, items, codes, is_sheet)
    by_text = matcher.ids_are_foreign()
    if by_text and found[0].item_id:
        log.warning("%s: its ids are not those of the items, so its rows are matched by their texts.", called)
    if not by_text:
        matcher.check_ids(called)

    placed: dict[str, dict[str, Scored]] = {}
    problems = Problems(called, "row", "leave those rows out")
    for scored in found:
        try:
            item_id = matcher.by_text(scored) if by_text else matcher.by_id(scored, may_add)
            own = placed.setdefault(scored.judge, {})
            own[item_id] = _combined(item_id, own[item_id], scored) if item_id in own else scored
        except Invalid as error:
            problems.add(scored.place, error)
    problems.settle(len(found), skip)
    if not placed:
        raise InputError(f"No row of {called} matches an item.")
    if len(items) > known_items:  # the table is the list of items too, and those that went unscored must be on it
        for scored in blank:
            matcher.add_unscored(scored)
    if items.systems() != known_systems:
        warn_of_lookalikes(called, items.systems(), "systems")
    if not known_systems and not found[0].system:
        unread = dict.fromkeys(path.split(".")[0] for path in found[0].unread)
        warn_of_one_system(called, items.task.system_field, list(unread))
    return placed


def place_spans(source: Rows, placed: dict[str, dict[str, Scored]], items: Items, skip: bool) -> None:
    """Find each imported error in its item's text. A row with an error that is not there is refused, or left out."""
    task = items.task
    problems = Problems(source_name(source), "row", "leave those rows out")
    total = sum(map(len, placed.values()))
    for scores in placed.values():
        for item_id, scored in list(scores.items()):
            text = items.fields(item_id).get(task.judged, "")
            given = scored.verdict.answers
            try:
                answers = {name: each and task.dimensions[name].placed(each, text) for name, each in given.items()}
                scores[item_id] = replace(scored, verdict=replace(scored.verdict, answers=answers))
            except ValueError as error:
                problems.add(scored.place, error)
                del scores[item_id]
    problems.settle(total, skip)


def _combined(item_id: str, earlier: Scored, later: Scored) -> Scored:
    """One judge's answers for an item may come on several rows, if no dimension comes twice."""
    answers = dict(earlier.verdict.answers)
    for name, answer in later.verdict.answers.items():
        if answer is None:
            continue
        if answers[name] is not None:
            raise Invalid(
                f"{later.judge} already scored '{item_id}' on {earlier.place}; tell raters apart with a `rater` column",
                "Many items are scored more than once, so the column that tells those rows apart is not being read. "
                f"If it names raters, pass {option('map', {'judge_model': 'COLUMN'})}; if systems, map it likewise.",
            )
        answers[name] = answer
    reasons = {**later.verdict.reasons, **earlier.verdict.reasons}
    return replace(earlier, verdict=Verdict(answers, reasons, earlier.verdict.expected))


class _Matcher:
    def __init__(self, found: Sequence[Scored], items: Items, codes: Mapping[str, str], is_sheet: bool) -> None:
        self._found = found
        self._items = items
        self._task = items.task
        self._codes = codes
        self._is_sheet = is_sheet
        self._had_items = bool(items)
        self._needs_system = bool(items) or any(scored.system for scored in found)
        pairs = {(scored.item_id, scored.system) for scored in found}
        self._systems_share_ids = len({item_id for item_id, _ in pairs}) < len(pairs)

    @cached_property
    def _holders(self) -> dict[tuple[str, int], set[str]]:
        """The ids of the items that have each text, by its field and its `text_key`."""
        holders: dict[tuple[str, int], set[str]] = {}
        for item_id in self._items:
            fields = self._items.fields(item_id)
            for block in self._task.blocks:
                if text := fields.get(block.field):
                    holders.setdefault((block.field, text_key(text)), set()).add(item_id)
        return holders

    def _named_id(self, scored: Scored) -> str:
        """The id that a row's own id stands for, which may be no item's."""
        plain = self._codes.get(scored.item_id, scored.item_id)
        joined = f"{scored.item_id}/{scored.system}"
        if joined in self._items or (self._systems_share_ids and scored.system and plain not in self._items):
            return joined
        return plain

    def _with_same_texts(self, scored: Scored) -> set[str]:
        """The items that have the row's judged text, and its context and system where it gives those."""
        judged = self._task.judged
        if judged not in scored.texts:
            return set()
        matches = self._holders.get((judged, text_key(scored.texts[judged])), set())
        for name, text in scored.texts.items():
            matches = matches & self._holders.get((name, text_key(text)), matches)
        return {item_id for item_id in matches if scored.system in ("", self._items[item_id].system)}

    def _has_own_texts(self, scored: Scored) -> bool:
        """Whether a row has exactly the texts of the item that it names, as nearly every row does."""
        return not scored.texts or scored.texts.items() <= self._items.fields(self._named_id(scored)).items()

    def ids_are_foreign(self) -> bool:
        """Whether the file has no ids, or ids of its own, such as an annotation tool's."""
        if not any(scored.item_id for scored in self._found):
            return True
        named = [scored for scored in self._found if self._named_id(scored) in self._items]
        if not named:
            return any(self._with_same_texts(scored) for scored in self._found)
        misplaced = 0
        for scored in named:
            if self._has_own_texts(scored):
                continue
            matches = self._with_same_texts(scored)
            if matches and self._named_id(scored) not in matches:
                misplaced += 1
        return 2 * misplaced > len(named)

    def check_ids(self, source: str) -> None:
        has_texts = any(self._task.judged in scored.texts for scored in self._found)
        if not has_texts and any(scored.unread for scored in self._found):
            IdChecks(self._found, self._items, self._named_id, self._holders).check(source)

    def by_text(self, scored: Scored) -> str:
        matches = self._with_same_texts(scored)
        if len(matches) == 1:
            return matches.pop()
        cause = "The rows cannot be matched by their texts. Give each the `item_id` that its item has."
        if matches:
            raise Invalid(f"{len(matches)} items have this text", cause)
        raise Invalid("no item has this text", cause)

    def by_id(self, scored: Scored, may_add: bool) -> str:
        item_id = self._named_id(scored)
        if item_id in self._items:
            self._check_is_same(item_id, scored)
            return item_id
        if not may_add or (self._needs_system and not scored.system):
            raise Invalid(
                f"no item has the id '{item_id}'; name its file with {option('items')}",
                "Many ids are no item's. Check that this is the right study, that a spreadsheet did not change the ids "
                "(007 to 7), and that the system's column is there if systems share ids.",
            )
        if fold(scored.item_id) in _SUMMARY_ROWS and scored is self._found[-1] and not scored.texts:
            raise Invalid(f"'{scored.item_id}' seems to be a summary of the rows above it, and no item; remove it")
        self._items.add({"item_id": item_id, self._task.system_field: scored.system, **scored.texts})
        return item_id

    def add_unscored(self, blank: Scored) -> None:
        item_id = self._named_id(blank)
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
        if self._has_own_texts(scored):
            return
        fields = self._items.fields(item_id)
        for name, text in scored.texts.items():
            stored = fields.get(name)
            if not stored or text_key(stored) == text_key(text):
                continue
            is_another_items = (name, text_key(text)) in self._holders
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
