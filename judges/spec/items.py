"""Items, whose texts stay on disk and are fetched one at a time."""

import sys
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from operator import attrgetter
from pathlib import Path
from typing import IO, Self

import orjson

from judges.spec.errors import InputError
from judges.spec.options import option
from judges.spec.task import Task
from judges.spec.text import digest, squeeze, trim

ONE_SYSTEM = "all"


@dataclass(frozen=True, slots=True)
class Item:
    """What is kept in memory of an item. `Items.fields` has its texts."""

    id: str
    system: str
    group: str  # empty for an item that is its own group
    digest: str  # of the texts that a judge sees
    size: int  # bytes on disk, which bounds the length of the texts
    offset: int
    whole: bool  # False where an import brought an id with no text


def stored_keys(task: Task) -> list[str]:
    """The fields of an item."""
    names = ["item_id", task.system_field, *(block.field for block in task.blocks), task.group_field]
    return list(dict.fromkeys(name for name in names if name))


def texts_digest(task: Task, fields: Mapping[str, str]) -> str:
    return digest(*(fields.get(block.field, "") for block in task.blocks))


@lru_cache(maxsize=256)
def _group(*context: str) -> str:
    return sys.intern(digest(*map(squeeze, context))) if any(text.strip() for text in context) else ""


def _describe(task: Task, fields: Mapping[str, str], size: int, offset: int) -> Item:
    context = [task.group_field] if task.group_field else [block.field for block in task.blocks if not block.judged]
    return Item(
        id=fields["item_id"],
        system=sys.intern(trim(fields.get(task.system_field, "")) or ONE_SYSTEM),
        group=_group(*(fields.get(name, "") for name in context)),
        digest=texts_digest(task, fields),
        size=size,
        offset=offset,
        whole=all(fields.get(block.field) for block in task.blocks if not block.optional),
    )


class Items(Mapping[str, Item]):
    """Items by id, in file order."""

    def __init__(self, task: Task, file: IO[bytes] | None = None) -> None:
        self.task = task
        self.repeated: set[str] = set()  # ids that a published file has more than once; they are left out
        self._file = file or tempfile.TemporaryFile()  # noqa: SIM115 - closed with this object
        self._end = 0  # of what has been spooled
        self._items: dict[str, Item] = {}

    @classmethod
    def stored(cls, task: Task, path: Path) -> Self:
        """The items of a study's own samples file."""
        items = cls(task, path.open("rb"))
        offset = 0
        for number, line in enumerate(items._file, 1):
            if line.strip():
                try:
                    item = _describe(task, _stored_fields(line), len(line), offset)
                except (ValueError, KeyError, AttributeError):
                    raise InputError(f"{path}, line {number}: not an item. Restore the file.") from None
                if item.id in items:
                    items.repeated.add(item.id)
                items._items[item.id] = item
            offset += len(line)
        for item_id in items.repeated:
            del items._items[item_id]
        return items

    @classmethod
    def merged(cls, task: Task, *sources: "Items | None") -> Self:
        """All the items of the sources. A later one replaces an earlier, unless it would lose the texts."""
        items = cls(task)
        for source in filter(None, sources):
            for item in source.values():
                if item.whole or item.id not in items or not items[item.id].whole:
                    items.add(source.fields(item.id))
        return items

    def add(self, fields: Mapping[str, str]) -> None:
        self.keep(self.spool(fields))

    def keep(self, item: Item) -> None:
        self._items[item.id] = item

    def spool(self, fields: Mapping[str, str]) -> Item:
        """Write down an item's texts. It is one of the items only once it is kept, which may be under another id."""
        line = orjson.dumps(fields) + b"\n"
        if self._file.tell() != self._end:  # a seek would flush the buffer, so it is done only after a read
            self._file.seek(self._end)
        item = _describe(self.task, fields, len(line), self._end)
        self._end += len(line)
        self._file.write(line)
        return item

    def fields(self, item_id: str) -> dict[str, str]:
        item = self._items[item_id]
        self._file.seek(item.offset)
        return _stored_fields(self._file.read(item.size)) | {"item_id": item_id}

    def lines(self) -> Iterator[bytes]:
        """The samples file: every key on every row."""
        keys = stored_keys(self.task)
        for item in self.values():
            fields = self.fields(item.id) | {self.task.system_field: item.system}
            yield orjson.dumps({"task": self.task.name} | {key: fields.get(key, "") for key in keys}) + b"\n"

    def same_as(self, other: "Items") -> bool:
        about = attrgetter("id", "system", "group", "digest")
        alike = set(stored_keys(self.task)) == set(stored_keys(other.task)) and len(self) == len(other)
        return alike and all(about(a) == about(b) for a, b in zip(self.values(), other.values(), strict=True))

    def groups(self) -> list[list[str]]:
        """The ids of each group, in order of first appearance."""
        groups: dict[str | Item, list[str]] = {}
        for item in self.values():
            groups.setdefault(item.group or item, []).append(item.id)
        return list(groups.values())

    def first(self, limit: int | None, groups: list[list[str]] | None = None) -> list[str]:
        """Whole groups, up to `limit` items. They are taken in file order, unless `groups` gives another."""
        chosen: list[str] = []
        for group in groups or self.groups():
            if limit is not None and len(chosen) + len(group) > limit:
                if not chosen:
                    raise InputError(f"{option('limit', limit)} is below one group of items. Use {len(group)} or more.")
                break
            chosen += group
        return chosen

    def systems(self) -> list[str]:
        return list(dict.fromkeys(item.system for item in self.values()))

    def close(self) -> None:
        self._file.close()

    __del__ = close

    def __getitem__(self, item_id: str) -> Item:
        return self._items[item_id]

    def __contains__(self, item_id: object) -> bool:
        return item_id in self._items

    def __iter__(self) -> Iterator[str]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)


def _stored_fields(line: bytes) -> dict[str, str]:
    return {key: str(value) for key, value in orjson.loads(line).items() if value is not None}
