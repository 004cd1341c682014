"""Items, whose texts stay on disk and are fetched one at a time."""

import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping, ValuesView
from contextlib import suppress
from functools import lru_cache
from itertools import zip_longest
from operator import attrgetter
from pathlib import Path
from typing import IO, Any, NamedTuple, Self

import orjson

from judges.spec.errors import InputError
from judges.spec.options import command, option
from judges.spec.task import Task
from judges.spec.text import digest, squeeze, trim

ONE_SYSTEM = "all"
COPY = "_copy"  # the field that makes a later segment with the same context a group of its own
EMPTY_TEXT = " "  # a judged text that is known to be empty; "" is one that the study does not have


class Item(NamedTuple):
    """What is kept in memory of an item. `Items.fields` has its texts."""

    id: str
    system: str
    group: str  # empty for an item that is its own group
    digest: str  # of the texts that a judge sees
    size: int  # bytes on disk, which bounds the length of the texts
    offset: int
    whole: bool  # False where an import brought an id with no text
    empty: bool  # its judged text is empty, so no judge is asked about it
    row_at: int  # where the rest of its row lies, or -1


def stored_keys(task: Task) -> list[str]:
    """The fields of an item."""
    names = ["item_id", task.system_field, *(block.field for block in task.blocks), task.group_field]
    return list(dict.fromkeys(name for name in names if name))


def texts_digest(task: Task, fields: Mapping[str, str]) -> str:
    return digest(*(fields.get(block.field, "") for block in task.blocks))


@lru_cache(maxsize=256)
def _group(*context: str) -> str:
    return sys.intern(digest(*map(squeeze, context))) if any(text.strip() for text in context) else ""


def _describe(task: Task, fields: Mapping[str, str], size: int, offset: int, row_at: int) -> Item:
    context = [task.group_field] if task.group_field else [block.field for block in task.blocks if not block.judged]
    if fields.get(COPY):
        context.append(COPY)
    return Item(
        id=fields["item_id"],
        system=sys.intern(trim(fields.get(task.system_field, "")) or ONE_SYSTEM),
        group=_group(*(fields.get(name, "") for name in context)),
        digest=texts_digest(task, fields),
        size=size,
        offset=offset,
        whole=all(fields.get(block.field) for block in task.blocks if not block.optional),
        empty=fields.get(task.judged) == EMPTY_TEXT,
        row_at=row_at,
    )


class Items(Mapping[str, Item]):
    """Items by id, in file order."""

    def __init__(self, task: Task, file: IO[bytes] | None = None) -> None:
        self.task = task
        self.repeated: set[str] = set()  # ids that a published file has more than once; they are left out
        self.skipped: int | None = None  # the invalid rows of the file that these were read from
        self._file = file or tempfile.TemporaryFile()  # noqa: SIM115 - closed with this object
        self._rows = self._file  # a study keeps the rest of each row in a file of its own
        self._has_copies = False
        self._end = 0  # of what has been spooled
        self._items: dict[str, Item] = {}

    @classmethod
    def stored(cls, task: Task, path: Path, rows: Path, listing: Mapping[str, Any] | None = None) -> Self:
        """The items of a study's own samples file, and of the file with their other columns if there is one.

        With the `listing` of these same files, they are not read through.
        """
        items = cls(task, path.open("rb"))
        if rows.exists():
            items._rows = rows.open("rb")
        if listing:
            items.repeated, items._has_copies = set(listing["repeated"]), listing["has_copies"]
            items._items = dict(zip(listing["id"], map(Item, *(listing[name] for name in Item._fields)), strict=True))
            return items
        rows_at = _offsets(items._rows, rows) if rows.exists() else {}
        offset = 0
        for number, line in enumerate(items._file, 1):
            if line.strip():
                try:
                    fields = _stored_fields(line)
                    items._has_copies |= COPY in fields
                    item = _describe(task, fields, len(line), offset, rows_at.get(fields["item_id"], -1))
                except (ValueError, KeyError, AttributeError):
                    raise InputError(f"{path}, line {number}: not an item. Restore the file.") from None
                if item.id in items:
                    items.repeated.add(item.id)
                items._items[item.id] = item
            offset += len(line)
        for item_id in items.repeated:
            del items._items[item_id]
        return items

    def listing(self) -> dict[str, Any]:
        """What is kept in memory, as columns."""
        columns = {name: list(map(attrgetter(name), self.values())) for name in Item._fields}
        return columns | {"repeated": list(self.repeated), "has_copies": self._has_copies}

    @classmethod
    def merged(cls, task: Task, *sources: "Items | None") -> Self:
        """All the items of the sources. A later one may add to an earlier one of its id, and replaces no text."""
        items = cls(task)
        for source in filter(None, sources):
            items.skipped = source.skipped
            for item in source.values():
                fields = source.fields(item.id)
                earlier = items.fields(item.id) if item.id in items else {}
                if earlier.get(task.judged):
                    is_whole = items[item.id].whole
                    fields = _joined(task, earlier, fields, both_whole=is_whole and item.whole)
                    if is_whole and not item.whole:
                        continue
                row = source.kept_row(item.id)
                items.add(fields, _joined_rows(items.kept_row(item.id), row) if earlier else row)
        return items

    def under_ids_of(self, stored: "Items") -> "Items":
        """These items, each under the id of any stored one with the same system, group and judged text."""

        def about(items: Items, item: Item) -> tuple[str, str, str]:
            return item.system, item.group, digest(squeeze(items.fields(item.id).get(self.task.judged, "")))

        known = {about(stored, item): item.id for item in stored.values() if item.group}
        ids = {item.id: known.pop(about(self, item), None) for item in self.values()}
        taken = set(ids.values())
        renamed = Items(self.task)
        renamed.skipped = self.skipped
        for item_id, known_id in ids.items():
            own_id = f"line {item_id}" if item_id in taken else item_id
            renamed.add(self.fields(item_id) | {"item_id": known_id or own_id}, self.kept_row(item_id))
        return renamed

    def filling_in(self, stored: "Items | None") -> "Items":
        """These items, each under the id GROUP/SYSTEM where imported pairs have given the study such an item."""
        field = self.task.group_field
        if not stored or not field:
            return self
        # Such an item keeps its made id once it has a text, so the same file finds it again.
        bare = {
            (item.group, item.system): item.id
            for item in stored.values()
            if item.id.endswith(f"/{item.system}") and item.id == f"{stored.fields(item.id).get(field)}/{item.system}"
        }
        if not bare:
            return self
        texts = Counter((item.group, item.system) for item in self.values())
        renamed = Items(self.task)
        renamed.skipped = self.skipped
        for item in self.values():
            is_the_one = item.id not in stored and texts[item.group, item.system] == 1
            item_id = bare.get((item.group, item.system), item.id) if is_the_one else item.id
            renamed.add(self.fields(item.id) | {"item_id": item_id}, self.kept_row(item.id))
        return renamed

    def add(self, fields: Mapping[str, str], row: bytes = b"") -> None:
        self.keep(self.spool(fields, row))

    def keep(self, item: Item) -> None:
        self._items[item.id] = item

    def spool(self, fields: Mapping[str, str], row: bytes = b"") -> Item:
        """Write down an item's texts. It is one of the items only once it is kept, which may be under another id."""
        line = orjson.dumps(fields) + b"\n"
        self._has_copies |= bool(fields.get(COPY))
        if self._file.tell() != self._end:  # a seek would flush the buffer, so it is done only after a read
            self._file.seek(self._end)
        item = _describe(self.task, fields, len(line), self._end, self._end + len(line) if row else -1)
        self._end += self._file.write(line + row + b"\n")
        return item

    def fields(self, item_id: str) -> dict[str, str]:
        item = self._items[item_id]
        self._file.seek(item.offset)
        return _stored_fields(self._file.read(item.size)) | {"item_id": item_id}

    @property
    def has_rows(self) -> bool:
        """Whether any item's other columns were kept."""
        return any(item.row_at >= 0 for item in self.values())

    def kept_row(self, item_id: str) -> bytes:
        """The JSON object of an item's `columns` and `fields`. It is empty for an item that came with no row."""
        item = self._items[item_id]
        if item.row_at < 0:
            return b""
        self._rows.seek(item.row_at)
        line = self._rows.readline().rstrip()
        return line if self._rows is self._file else b"{" + line[line.index(b'"columns":') :]

    def row(self, item_id: str) -> dict[str, Any]:
        """An item's row as it was given, with all its columns. Where that was not kept, it is the item's fields."""
        fields = self.fields(item_id)
        kept = self.kept_row(item_id)
        if not kept:
            fields[self.task.system_field] = self._items[item_id].system
            return {key: fields.get(key) for key in stored_keys(self.task)}
        row = orjson.loads(kept)
        return dict(row["columns"]) | {column: fields.get(field) for column, field in row["fields"].items()}

    def row_lines(self) -> Iterator[bytes]:
        """The file with the items' other columns."""
        for item in self.values():
            if kept := self.kept_row(item.id):
                yield b'{"item_id":%b,%b\n' % (orjson.dumps(item.id), kept[1:])

    def has_same_rows(self, other: "Items") -> bool:
        return all(ours == theirs for ours, theirs in zip_longest(self.row_lines(), other.row_lines()))

    def with_other_cells(self, old: "Items") -> set[str]:
        """The ids of the items whose earlier row had a cell that is gone, or has another value now."""
        ids = set()
        for item_id in old:
            if item_id in self and old.kept_row(item_id) not in (b"", self.kept_row(item_id)):
                row = self.row(item_id)
                if any(row.get(name) != value for name, value in old.row(item_id).items()):
                    ids.add(item_id)
        return ids

    def lines(self) -> Iterator[bytes]:
        """The samples file: every key on every row."""
        keys = stored_keys(self.task) + ([COPY] if self._has_copies else [])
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
        with suppress(OSError):  # on a full disk, what was not yet spooled is no longer needed
            self._file.close()
        self._rows.close()

    __del__ = close

    def __getitem__(self, item_id: str) -> Item:
        return self._items[item_id]

    def values(self) -> ValuesView[Item]:
        return self._items.values()

    def __contains__(self, item_id: object) -> bool:
        return item_id in self._items

    def __iter__(self) -> Iterator[str]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)


def _joined(task: Task, stored: dict[str, str], given: dict[str, str], both_whole: bool) -> dict[str, str]:
    """The fields of a stored item that is given again. Raises InputError if it is another item under the same id."""
    texts = {block.field for block in task.blocks}
    for name in stored_keys(task):
        before, after = stored.get(name, ""), given.get(name, "")
        if name in texts and both_whole:
            differs = before != after
        else:
            unknown = ("", ONE_SYSTEM) if name == task.system_field else ("",)
            both = {squeeze(before), squeeze(after)}
            differs = len(both) > 1 and both.isdisjoint(unknown)
        if differs:
            what = f"text in '{name}'" if name in texts else f"'{name}'"
            raise InputError(
                f"The study has another {what} under the id '{stored['item_id']}', and adding items replaces nothing. "
                f"Give the new items other ids, or a study of their own with {option('study', 'DIR')}. To replace the "
                f"study's items, use {command('run', 'TASK', 'ITEMS')}."
            )
    return stored | {name: value for name, value in given.items() if value}


def _joined_rows(stored: bytes, given: bytes) -> bytes:
    """The row of a stored item that is given again. It keeps the columns that the new row lacks."""
    if not stored or not given or stored == given:
        return given or stored
    before, after = orjson.loads(stored), orjson.loads(given)
    row = {"columns": before["columns"] | after["columns"]}
    for part in ("fields", "types"):
        kept = {name: value for name, value in before.get(part, {}).items() if name not in after["columns"]}
        row[part] = kept | after.get(part, {})
    return orjson.dumps({part: of for part, of in row.items() if of or part != "types"})


def _offsets(file: IO[bytes], path: Path) -> dict[str, int]:
    """Where each item's line starts."""
    offsets = {}
    offset = 0
    for number, line in enumerate(file, 1):
        start, found, _ = line.partition(b',"columns":')
        try:
            offsets[orjson.loads(start + b"}")["item_id"]] = offset
        except (ValueError, KeyError):
            found = b""
        if not found:
            raise InputError(f"{path}, line {number}: not an item's row. Restore the file, or remove it.")
        offset += len(line)
    return offsets


def _stored_fields(line: bytes) -> dict[str, str]:
    return {key: str(value) for key, value in orjson.loads(line).items() if value is not None}
