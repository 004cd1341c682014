"""A tool's own ids would put scores on the wrong items. The columns that are not read may give such ids away."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from judges.common.errors import InputError
from judges.common.options import option
from judges.common.text import fold, squeeze
from judges.importing.scores import Scored, is_of_ids, text_key
from judges.importing.spool import Spool
from judges.items.items import Items

_SEARCHED_ROWS = 10  # at each end of a table, in whose cells every item's text is looked for
_TELLING_LENGTH = 12  # characters; a shorter text may be inside another by chance

Holders = Mapping[str, Mapping[int, set[str]]]  # the ids of the items that have each text, by its field and `text_key`


class _Unread(NamedTuple):
    """A text in a column that is not read, and the item that its row names."""

    place: str
    rater: str
    item_id: str
    key: int


@dataclass
class IdChecks:
    source: str
    scores: Spool[Scored]
    items: Items
    named_id: Callable[[Scored], str]
    holders: Holders

    def _named(self) -> Iterator[tuple[Scored, str]]:
        """Each row that names an item, with that item's id."""
        return ((scored, item_id) for scored in self.scores if (item_id := self.named_id(scored)) in self.items)

    def check(self, has_bare_id: bool) -> None:
        judged = self.items.task.judged
        named = 0
        by_path: defaultdict[str, list[_Unread]] = defaultdict(list)  # only the texts that some item has
        for scored, item_id in self._named():
            named += 1
            for path, text in scored.unread.items():
                key = text_key(text)
                if any(key in texts for texts in self.holders.values()):
                    by_path[path].append(_Unread(scored.place, scored.rater, item_id, key))
        for field in dict.fromkeys([judged, *self.holders]):
            sorted_out = {path: self._own_and_others(field, texts) for path, texts in by_path.items()}
            if field == judged and any(own == named for own, _ in sorted_out.values()):
                return  # a column has the judged texts, and bears out every id
            for path, (own, others) in sorted_out.items():
                if others and 2 * (own + len(others)) >= named:
                    by_texts = f"To match the rows by their texts, pass {option('map', {judged: path})}."
                    fix = by_texts if field == judged else "Give each row the `item_id` that its item has."
                    raise InputError(
                        f"{self.source}, {others[0].place}: '{path}' holds the '{field}' of another item than "
                        f"'{others[0].item_id}', so the ids may be another tool's. {fix} "
                        f"If the ids are right, remove '{path}'."
                    )
        if named and has_bare_id:
            ends = [*islice(self._named(), _SEARCHED_ROWS), *deque(self._named(), _SEARCHED_ROWS)]
            for path in filter(is_of_ids, ends[0][0].unread):
                self._check_other_ids(path)
            self._check_texts_within(ends)

    def _check_other_ids(self, path: str) -> None:
        """A tool numbers its rows under `id`, and gives the items' ids back under another name."""
        both = {
            (self.named_id(scored), self.named_id(scored._replace(item_id=scored.unread.get(path, ""))))
            for scored in self.scores
        }
        is_one_to_one = len({own for own, _ in both}) == len({other for _, other in both}) == len(both)
        if not is_one_to_one or not all(other in self.items for _, other in both):
            return
        if any(own != other for own, other in both) and not self._items_have_it(path):
            raise InputError(
                f"{self.source}: both 'id' and '{path}' hold ids of the items, and they differ. Say which names each "
                f"row's item, with {option('map', {'item_id': path})} or {option('map', {'item_id': 'id'})}."
            )

    def _items_have_it(self, column: str) -> bool:
        """Whether each row repeats what its item has in a column of this name."""
        for scored in self.scores:
            item_id = self.named_id(scored)
            row = self.items.row(item_id) if item_id in self.items else {}
            if not any(fold(name) == column and str(cell) == scored.unread.get(column) for name, cell in row.items()):
                return False
        return True

    def _check_texts_within(self, named: list[tuple[Scored, str]]) -> None:
        """A tool may show a text inside HTML, or after its prompt. A column has then each row's own text in it."""
        own = {item_id: list(map(squeeze, self.items.fields(item_id).values())) for _, item_id in named}
        cells = [
            (path, item_id, squeeze(text))
            for scored, item_id in named
            for path, text in scored.unread.items()
            if len(text) >= _TELLING_LENGTH
        ]
        borne_out = set()
        astray: defaultdict[str, dict[str, str]] = defaultdict(dict)  # by column and named item: the item that is there
        for other in self.items if cells else ():
            text = squeeze(self.items.fields(other).get(self.items.task.judged, ""))
            for path, item_id, cell in cells if len(text) >= _TELLING_LENGTH else ():
                if text not in cell:
                    continue
                if other == item_id:
                    borne_out.add(path)
                elif not any(text in shown for shown in own[item_id]):  # as an earlier turn is in a conversation
                    astray[path][item_id] = other
        for path, others in astray.items():
            are_references = all(self._shares_group(item_id, [other]) for item_id, other in others.items())
            if path not in borne_out and not are_references and 2 * len(set(others.values())) > len(own):
                raise InputError(
                    f"{self.source}: '{path}' holds the texts of other items than the rows' ids name, so the ids may "
                    "be another tool's. Give each row the `item_id` that its item has. If the ids are right, pass "
                    f"{option('map', {'item_id': 'id'})}."
                )

    def _own_and_others(self, field: str, texts: list[_Unread]) -> tuple[int, list[_Unread]]:
        """How many of a column's texts are this field of the item that their row names, and which are another's."""
        ids_with = Counter((rater, key) for rater, key, _ in {(each.rater, each.key, each.item_id) for each in texts})
        own, others = 0, []
        for text in texts:
            holders = self.holders[field].get(text.key, ())
            if not 0 < len(holders) <= self._most_alike:
                continue  # a text that many items have, such as `yes`, shows nothing
            if text.item_id in holders:
                own += 1
                continue
            # A group's reference answer is on each of its rows, and one system may happen to give just that.
            is_a_reference = ids_with[text.rater, text.key] > len(holders) and self._shares_group(text.item_id, holders)
            if not is_a_reference:
                others.append(text)
        return own, others

    @cached_property
    def _most_alike(self) -> int:
        """How many items may have a text that still tells them from the rest: a group, or a tenth of all."""
        return max(len(self.items) // 10, *map(len, self.items.groups()))

    def _shares_group(self, item_id: str, among: Iterable[str]) -> bool:
        group = self.items[item_id].group
        return bool(group) and any(self.items[other].group == group for other in among)
