"""Finding one study's items in another, whose rubric may name its fields otherwise, or show more of them."""

from functools import cached_property
from typing import NamedTuple

from judges.common.text import digest, squeeze
from judges.items.items import Items


class _Texts(NamedTuple):
    judged: str
    context: frozenset[str]

    @classmethod
    def of(cls, items: Items, item_id: str) -> "_Texts":
        fields, blocks = items.fields(item_id), items.task.blocks
        context = (squeeze(fields.get(block.field, "")) for block in blocks if not block.judged)
        return cls(digest(squeeze(fields[items.task.judged])), frozenset(map(digest, filter(None, context))))

    def fits(self, other: "_Texts") -> bool:
        return self.judged == other.judged and (self.context <= other.context or other.context <= self.context)


class Counterparts:
    def __init__(self, own: Items, other: Items) -> None:
        self._own, self._other = own, other

    @cached_property
    def _by_judged_text(self) -> dict[str, dict[_Texts, str]]:
        found: dict[str, dict[_Texts, str]] = {}
        for item in self._own.values():
            if item.whole:
                texts = _Texts.of(self._own, item.id)
                found.setdefault(texts.judged, {}).setdefault(texts, item.id)
        return found

    def of(self, item_id: str) -> str | None:
        """The item with the other's id, if its texts fit or are unknown. Or else the only one whose texts fit."""
        theirs, ours = self._other[item_id], self._own.get(item_id)
        if ours and (ours.digest == theirs.digest or not (ours.whole and theirs.whole)):
            return item_id
        if not theirs.whole:
            return None
        texts = _Texts.of(self._other, item_id)
        if ours and texts.fits(_Texts.of(self._own, item_id)):
            return item_id
        fitting = [own_id for own, own_id in self._by_judged_text.get(texts.judged, {}).items() if own.fits(texts)]
        return fitting[0] if len(fitting) == 1 else None
