"""Which item is which: how ids are made, how given items find the study's, and what a clash of ids means.

Stored studies hold the ids that are made here, so the way of making them cannot change.
"""

from collections import Counter
from collections.abc import Iterable, Sequence

from judges.common.errors import InputError, count, log, some
from judges.common.options import command, option
from judges.common.text import digest, squeeze
from judges.items.items import ONE_SYSTEM, Item, Items, stored_keys
from judges.items.kept_rows import joined_rows, without_types
from judges.items.problems import warn_of_lookalikes
from judges.spec.task import Task

# Making ids


def joined_id(name: str, system: str) -> str:
    """The id of one system's text, where all the systems have one under this name, as for a segment of a test set."""
    return f"{name}/{system}"


def item_code(task: str, item_id: str) -> str:
    """What a rating sheet has in place of an id that could give the system away."""
    return f"item-{digest(task, item_id)[:10]}"


def segment_id(items: Items, segment: str, system: str) -> str:
    """For a translation that WMT's table adds. It never takes the id of an item that is there."""
    item_id = joined_id(segment, system)
    while item_id in items:
        item_id = f"wmt:{item_id}"
    return item_id


def shares_ids(given: Iterable[tuple[str, str]]) -> bool:
    """Whether any id comes with more than one system. `given` has each row's id and system."""
    ids = [item_id for item_id, _ in set(given) if item_id]
    return len(set(ids)) < len(ids)


def numbered(name: str, copies: Counter[str]) -> str:
    """`name` the first time, then `name-2`, `name-3` and so on."""
    copies[name] += 1
    return name if copies[name] == 1 else f"{name}-{copies[name]}"


def _made_id(item: Item) -> str:
    """For an item that has none. It is the same on every run."""
    return digest(item.digest, item.system)[:16]


def has_made_id(item: Item) -> bool:
    return item.id.startswith(_made_id(item))


def _own_id(item: Item, stored: Items | None, ids_are_shared: bool) -> str:
    """An item keeps the id that the study has for it, and never takes that of another system's item."""
    with_system = joined_id(item.id, item.system)
    if stored and item.id in stored:
        return item.id if stored[item.id].system == item.system else with_system
    return with_system if ids_are_shared or with_system in (stored or ()) else item.id


def name_items(items: Items, read: Sequence[Item], stored: Items | None, ids_are_shared: bool) -> Items:
    """Keep each item that was read under an id of its own. `stored` has the items that they are to join."""
    ids_are_shared = ids_are_shared or shares_ids((item.id, item.system) for item in read)
    copies: Counter[str] = Counter()
    for item in read:
        item_id = _own_id(item, stored, ids_are_shared) if item.id else _new_id(items, item, stored, copies)
        if item_id in items:
            raise InputError(f"{items.where(item)}the id '{item_id}' is made twice from id/system. Change one id.")
        items.keep(item, item_id)
    warn_of_lookalikes(items.source, items.systems(), "systems")
    return items


def _new_id(items: Items, item: Item, stored: Items | None, copies: Counter[str]) -> str:
    """A made id. One that the study has for a row with the same texts and other columns is passed over."""
    while True:
        item_id = numbered(_made_id(item), copies)
        theirs = stored.kept_row(stored[item_id]) if stored and item_id in stored else b""
        if not theirs or without_types(theirs) == without_types(items.kept_row(item)):
            return item_id


def name_rows(items: Items, read: Sequence[Item], stored: Items | None, ids_are_shared: bool) -> list[str]:
    """Like `name_items`, where no row may be refused. Returns the id of each.

    A row that repeats another's id and texts is the same item. One with no id, or a taken one, gets an id made.
    """
    copies: Counter[str] = Counter()
    ids, taken = [], []
    for item in read:
        item_id = item.id and _own_id(item, stored, ids_are_shared)
        if item_id in items and items[item_id].digest != item.digest:
            taken.append(repr(item_id))
            item_id = ""
        ids.append(item_id or _new_id(items, item, stored, copies))
        items.keep(item, ids[-1])
    if taken:
        log.warning("The id %s is on more than one text, so the study makes ids for the later ones.", some(taken, 3))
    return ids


def name_empty_rows(items: Items, read: Sequence[Item], stored: Items | None, ids_are_shared: bool) -> None:
    """Keep the items whose judged text is empty, but for those whose id is already an item's."""
    copies: Counter[str] = Counter()
    for item in read:
        item_id = _own_id(item, stored, ids_are_shared) if item.id else _new_id(items, item, stored, copies)
        if item_id not in items and item_id not in (stored or ()):
            items.keep(item, item_id)


# Finding the study's items


def named_id(items: Items, name: str, system: str, ids_are_shared: bool) -> str:
    """The id that a row of scores means by its own id and system. It may be no item's."""
    with_system = joined_id(name, system)
    return with_system if with_system in items or (ids_are_shared and system and name not in items) else name


def match_by_texts(given: Items, stored: Items, adding: bool) -> None:
    """Give each item the id of any stored one with the same system, group and judged text.

    An item that is added keeps an id that the study has a text for, so that a changed text is refused as a clash.
    """

    def about(items: Items, item: Item) -> tuple[str, str, str]:
        return item.system, item.group, digest(squeeze(items.fields(item.id).get(items.task.judged, "")))

    fixed = {item_id for item_id in given if adding and item_id in stored and stored[item_id].whole}
    known = {about(stored, item): item.id for item in stored.values() if item.group and item.id not in fixed}
    free = [item for item in given.values() if item.id not in fixed]
    matched = {item.id: found for item in free if (found := known.pop(about(given, item), None))}
    displaced = {item_id: f"line {item_id}" for item_id in matched.values()}
    given.rename(displaced | matched)


def fill_in(given: Items, stored: Items | None) -> None:
    """Give each item the id GROUP/SYSTEM, where imported pairs have given the study such an item with no text."""
    field = given.task.group_field
    if not stored or not field:
        return
    # Such an item keeps its id once it has a text, so the same file finds it again.
    known = {
        (item.group, item.system): item.id
        for item in stored.values()
        if item.id.endswith(joined_id("", item.system))  # which saves reading the others
        and item.id == joined_id(stored.fields(item.id).get(field, ""), item.system)
    }
    texts = Counter((item.group, item.system) for item in given.values())
    new = [item for item in given.values() if item.id not in stored and texts[item.group, item.system] == 1]
    given.rename({item.id: known.get((item.group, item.system), item.id) for item in new})


def check_overlap(given: Items, stored: Items | None) -> None:
    """Refuse what would wreck a study by a slip: the items of another data set."""
    if stored and not any(item_id in stored for item_id in given):
        raise InputError(
            f"These items share no id with the {count(len(stored), 'item')} in {stored.source}. "
            f"Give them a study of their own with {option('study', 'DIR')}, or add them to this one: "
            f"{command('run', 'TASK', 'ITEMS', add=True)}."
        )


# Adding to them


def merged(task: Task, stored: Items | None, given: Items | None) -> Items:
    """The stored items, and then the new ones. An item that is given again may add to itself, and replaces no text."""
    items = Items(task)
    for source in filter(None, (stored, given)):
        items.skipped = source.skipped
        for item in items.spool_copies(source):
            if item.id in items:
                _join(items, item, source)
            else:
                items.keep(item)
    return items


def _join(items: Items, item: Item, given: Items) -> None:
    earlier = items[item.id]
    rows = items.kept_row(earlier), items.kept_row(item)
    if earlier.is_like(item) and rows[0] == rows[1]:
        return
    before, fields = items.fields(item.id), given.fields(item.id)
    if earlier.empty and item.whole:  # a text may take the place of an empty one
        before[items.task.judged] = fields[items.task.judged]
    if before.get(items.task.judged):
        if name := _clashing_field(items.task, before, fields, both_whole=earlier.whole and item.whole):
            is_a_text = any(block.field == name for block in items.task.blocks)
            what = f"text under the id '{item.id}', in '{name}'" if is_a_text else f"'{name}' under the id '{item.id}'"
            raise InputError(
                f"{given.where(item)}the study has another {what}, and adding items replaces nothing. Give the new "
                f"items other ids, another system's name, or a study of their own with {option('study', 'DIR')}. To "
                f"replace the study's items, use {command('run', 'TASK', 'ITEMS')}."
            )
        if earlier.whole and not item.whole:
            return
        fields = before | {name: value for name, value in fields.items() if value}
    items.keep(items.spool(fields, joined_rows(*rows)))


def _clashing_field(task: Task, stored: dict[str, str], given: dict[str, str], both_whole: bool) -> str | None:
    """The field that shows these to be two items. One that either lacks does not, unless both are whole."""
    texts = {block.field for block in task.blocks}
    for name in stored_keys(task):
        before, after = stored.get(name, ""), given.get(name, "")
        unknown = ("", ONE_SYSTEM) if name == task.system_field else ("",)
        both = {squeeze(before), squeeze(after)}
        if before != after and ((name in texts and both_whole) or (len(both) > 1 and both.isdisjoint(unknown))):
            return name
    return None
