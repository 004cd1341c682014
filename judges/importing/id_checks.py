"""A tool's own ids would put scores on the wrong items. The columns that are not read may give such ids away."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from judges.importing.scores import Scored, is_of_ids, text_key
from judges.items.items import Items
from judges.spec.errors import InputError
from judges.spec.options import option
from judges.spec.text import fold, squeeze

_SEARCHED_ROWS = 10  # at each end of a table, in whose cells every item's text is looked for
_TELLING_LENGTH = 12  # characters; a shorter text may be inside another by chance

Holders = Mapping[tuple[str, int], set[str]]  # the ids of the items that have each text, by its field and `text_key`


class _Unread(NamedTuple):
    """A text in a column that is not read, and the item that its row names."""

    place: str
    judge: str
    item_id: str
    key: int


class IdChecks:
    def __init__(
        self, found: Sequence[Scored], items: Items, named_id: Callable[[Scored], str], holders: Holders
    ) -> None:
        self._found = found
        self._items = items
        self._task = items.task
        self._named_id = named_id
        self._holders = holders

    def check(self, source: str) -> None:
        judged = self._task.judged
        named = [(scored, item_id) for scored in self._found if (item_id := self._named_id(scored)) in self._items]
        by_path: defaultdict[str, list[_Unread]] = defaultdict(list)
        for scored, item_id in named:
            for path, text in scored.unread.items():
                by_path[path].append(_Unread(scored.place, scored.judge, item_id, text_key(text)))
        for field in dict.fromkeys([judged, *(block.field for block in self._task.blocks)]):
            sorted_out = {path: self._own_and_others(field, texts) for path, texts in by_path.items()}
            if field == judged and any(own == len(named) for own, _ in sorted_out.values()):
                return  # a column has the judged texts, and bears out every id
            for path, (own, others) in sorted_out.items():
                if others and 2 * (own + len(others)) >= len(named):
                    by_texts = f"To match the rows by their texts, pass {option('map', {judged: path})}."
                    fix = by_texts if field == judged else "Give each row the `item_id` that its item has."
                    raise InputError(
                        f"{source}, {others[0].place}: '{path}' holds the '{field}' of another item than "
                        f"'{others[0].item_id}', so the ids may be another tool's. {fix} "
                        f"If the ids are right, remove '{path}'."
                    )
        if named and named[0][0].has_bare_id:
            for path in named[0][0].unread:
                self._check_other_ids(source, path)
            self._check_texts_within(source, named[:_SEARCHED_ROWS] + named[-_SEARCHED_ROWS:])

    def _check_other_ids(self, source: str, path: str) -> None:
        """A tool numbers its rows under `id`, and gives the items' ids back under another name."""
        if not is_of_ids(path):
            return
        both = {
            (self._named_id(scored), self._named_id(replace(scored, item_id=scored.unread.get(path, ""))))
            for scored in self._found
        }
        if len({own for own, _ in both}) < len(both) or not all(other in self._items for _, other in both):
            return
        is_one_each = len({other for _, other in both}) == len(both)
        if is_one_each and any(own != other for own, other in both) and not self._items_have_it(path):
            raise InputError(
                f"{source}: both 'id' and '{path}' hold ids of the items, and they differ. Say which names each row's "
                f"item, with {option('map', {'item_id': path})} or {option('map', {'item_id': 'id'})}."
            )

    def _items_have_it(self, column: str) -> bool:
        """Whether each row repeats what its item has in a column of this name."""
        for scored in self._found:
            item_id = self._named_id(scored)
            row = self._items.row(item_id) if item_id in self._items else {}
            if not any(fold(name) == column and str(cell) == scored.unread.get(column) for name, cell in row.items()):
                return False
        return True

    def _check_texts_within(self, source: str, named: list[tuple[Scored, str]]) -> None:
        """A tool may show a text inside HTML, or after its prompt. A column has then each row's own text in it."""
        own = {item_id: list(map(squeeze, self._items.fields(item_id).values())) for _, item_id in named}
        cells = [
            (path, item_id, squeeze(text))
            for scored, item_id in named
            for path, text in scored.unread.items()
            if len(text) >= _TELLING_LENGTH
        ]
        borne_out = set()
        astray: defaultdict[str, dict[str, str]] = defaultdict(dict)  # by column and named item: the item that is there
        for other in self._items if cells else ():
            text = squeeze(self._items.fields(other).get(self._task.judged, ""))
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
                    f"{source}: '{path}' holds the texts of other items than the rows' ids name, so the ids may be "
                    "another tool's. Give each row the `item_id` that its item has. If the ids are right, pass "
                    f"{option('map', {'item_id': 'id'})}."
                )

    def _own_and_others(self, field: str, texts: list[_Unread]) -> tuple[int, list[_Unread]]:
        """How many of a column's texts are this field of the item that their row names, and which are another's."""
        ids_with = Counter((judge, key) for judge, key, _ in {(each.judge, each.key, each.item_id) for each in texts})
        own, others = 0, []
        for text in texts:
            holders = self._holders.get((field, text.key), ())
            if not 0 < len(holders) <= self._most_alike:
                continue  # a text that many items have, such as `yes`, shows nothing
            if text.item_id in holders:
                own += 1
                continue
            # A group's reference answer is on each of its rows, and one system may happen to give just that.
            is_a_reference = ids_with[text.judge, text.key] > len(holders) and self._shares_group(text.item_id, holders)
            if not is_a_reference:
                others.append(text)
        return own, others

    @cached_property
    def _most_alike(self) -> int:
        """How many items may have a text that still tells them from the rest: a group, or a tenth of all."""
        return max(len(self._items) // 10, *map(len, self._items.groups()))

    def _shares_group(self, item_id: str, among: Iterable[str]) -> bool:
        group = self._items[item_id].group
        return bool(group) and any(self._items[other].group == group for other in among)
