"""Items: read from a user's file once, checked, and then fetched one at a time so that texts stay on disk."""

import sys
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from operator import attrgetter
from pathlib import Path
from typing import IO, Any, Self

import orjson

from judges.spec.columns import ONE_SYSTEM, Reading, Table, item_fields, open_table
from judges.spec.errors import InputError, refuse_or_skip
from judges.spec.rows import Number, Row
from judges.spec.task import Task
from judges.spec.text import digest, fold, squeeze, trim, well_formed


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
        self._items: dict[str, Item] = {}

    @classmethod
    def stored(cls, task: Task, path: Path) -> Self:
        """The items of a study's own samples file."""
        items, offset = cls(task, path.open("rb")), 0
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
        self._items[fields["item_id"]] = self._spool(fields)

    def _spool(self, fields: Mapping[str, str]) -> Item:
        line = orjson.dumps(fields) + b"\n"
        item = _describe(self.task, fields, len(line), self._file.seek(0, 2))
        self._file.write(line)
        return item

    def fields(self, item_id: str) -> dict[str, str]:
        item = self._items[item_id]
        self._file.seek(item.offset)
        return _stored_fields(self._file.read(item.size)) | {"item_id": item_id}

    def lines(self) -> Iterator[bytes]:
        """The samples file: every key on every row."""
        keys = ["item_id", *(key for key in item_fields(self.task) if key != "item_id")]
        for item in self.values():
            fields = self.fields(item.id) | {self.task.system_field: item.system}
            yield orjson.dumps({"task": self.task.name} | {key: fields.get(key, "") for key in keys}) + b"\n"

    def same_as(self, other: "Items") -> bool:
        about = attrgetter("id", "system", "group", "digest")
        alike = item_fields(self.task).keys() == item_fields(other.task).keys() and len(self) == len(other)
        return alike and all(about(a) == about(b) for a, b in zip(self.values(), other.values(), strict=True))

    def groups(self) -> list[list[str]]:
        """The ids of each group, in order of first appearance."""
        groups: dict[tuple[str, str], list[str]] = {}
        for item in self.values():
            groups.setdefault((item.group, "" if item.group else item.id), []).append(item.id)
        return list(groups.values())

    def first(self, limit: int | None) -> list[str]:
        """Whole groups in file order, up to `limit` items."""
        chosen: list[str] = []
        for group in self.groups():
            if limit is not None and len(chosen) + len(group) > limit:
                if not chosen:
                    raise InputError(f"--limit {limit} is below one group of items. Use {len(group)} or more.")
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


def _text(name: str, value: Any, needed: bool, judged: bool) -> str:
    if value is not None and (not isinstance(value, str) or (judged and isinstance(value, Number))):
        raise ValueError(f"'{name}' is not text")
    if needed and not (value or "").strip():
        raise ValueError(f"'{name}' is empty")
    return well_formed(str(value or ""))


def _fields(task: Task, table: Table, row: Row, system: str, need_texts: bool) -> dict[str, str]:
    """One item of a row: its only one, or the one in the column of `system`."""
    if row.fault:
        raise ValueError(row.fault)
    fields = {}
    for block in task.blocks:
        wide = system and block.judged
        name, value = (system, row.cells.get(fold(system))) if wide else (block.field, table.cell(row, block.field))
        fields[block.field] = _text(name, value, need_texts and not block.optional, block.judged)
    for name in ("item_id", task.system_field, task.group_field or "item_id"):
        if name not in fields:
            fields[name] = system if system and name == task.system_field else table.label(row, name)
            if not fields[name] and name in table.columns:
                raise ValueError(f"'{name}' is empty")
    return fields


def read_items(task: Task, path: Path, reading: Reading, need_texts: bool = True, also: Iterable[str] = ()) -> Items:
    """Read and check a user's items. Scores made elsewhere need no texts, but then they need ids."""
    table = open_table(path, item_fields(task), reading, list(also))
    if need_texts:
        table.require(*(b.field for b in task.blocks if not b.optional and not (b.judged and reading.systems)))
    elif task.judged not in table.columns and not reading.systems:
        table.require("item_id")
    if task.group_field and need_texts:
        table.require(task.group_field)
    if not reading.systems:
        table.warn_of_one_system(task.system_field)
    items, problems = Items(task), []
    found: dict[tuple[str, str], tuple[Item, str]] = {}
    copies: Counter[str] = Counter()
    for row in table.rows:
        for system in [trim(name) for name in reading.systems] or [""]:
            try:
                item = items._spool(_fields(task, table, row, system, need_texts))
            except ValueError as error:
                problems.append(f"{row.place}: {error}")
                continue
            if not item.id:
                made = digest(item.digest, item.system)[:16]
                copies[made] += 1
                item = replace(item, id=made if copies[made] == 1 else f"{made}-{copies[made]}")
            first, place = found.setdefault((item.id, item.system), (item, row.place))
            if first is not item:
                what = "repeats" if first.digest == item.digest else "names another text on"
                problems.append(f"{row.place}: the id '{item.id}' {what} {place}; give each item its own id")
    refuse_or_skip(path, problems, "item", reading.skip_invalid, "leave those items out")
    if not found:
        raise InputError(f"{path} has no valid item.")
    shared = bool(reading.systems and "item_id" in table.columns) or len({key[0] for key in found}) < len(found)
    for item, place in found.values():
        item_id = f"{item.id}/{item.system}" if shared else item.id
        if item_id in items:
            raise InputError(f"{path}, {place}: the id '{item_id}' is made twice from id/system. Change one id.")
        items._items[item_id] = replace(item, id=item_id) if shared else item
    return items
