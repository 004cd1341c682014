"""Two items side by side, and what can be said of them."""

from collections.abc import Sequence
from itertools import combinations, cycle, islice

import orjson

from judges.common.text import digest
from judges.items.items import Items
from judges.spec.answers.choice import Choice

Pair = tuple[str, str]  # two item ids

PREFERENCE = "preference"
VERDICT = Choice(
    question="Which of the two is better on the whole?",
    choices={"first": "The first is better", "second": "The second is better", "tie": "Neither is better"},
)
SHARE_OF_FIRST = {"first": 1.0, "tie": 0.5, "second": 0.0}


def pair_key(shown: Pair) -> str:
    """The `item_id` of a record about two items in this order."""
    return orjson.dumps(shown).decode()


def from_key(key: str) -> Pair:
    first, second = orjson.loads(key)
    return first, second


def in_both_orders(pairs: Sequence[Pair]) -> list[str]:
    """The keys of the calls. A pair's two are neighbours, so a run that stops leaves few pairs half done."""
    return [pair_key(shown) for a, b in pairs for shown in ((a, b), (b, a))]


def unordered(shown: Pair) -> Pair:
    """The one order in which a pair is held, whichever it was shown in."""
    return min(shown), max(shown)


def pair_digest(items: Items, shown: Pair) -> str:
    return digest(*(items[item_id].digest for item_id in shown))


def has_empty_text(items: Items, pair: Pair) -> bool:
    return any(items[item_id].empty for item_id in pair)


def sheet_code(items: Items, item_id: str) -> str:
    """What a sheet of pairs calls an item. It hides the system, and changes with the texts."""
    return f"text-{digest(items.task.name, item_id, items[item_id].digest)[:10]}"


def by_system(items: Items, group: Sequence[str]) -> dict[str, list[str]]:
    ids: dict[str, list[str]] = {}
    for item_id in sorted(group):  # so that the order of a file's rows does not matter
        ids.setdefault(items[item_id].system, []).append(item_id)
    return ids


def matched(ours: list[str], theirs: list[str]) -> list[Pair]:
    """Two systems' items in one group, the first with the first and so on. The shorter list starts again."""
    most = max(len(ours), len(theirs))
    return [unordered(pair) for pair in islice(zip(cycle(ours), cycle(theirs)), most)]


def pairs_in(items: Items, groups: Sequence[Sequence[str]], against: str | None = None) -> list[Pair]:
    """Each two systems in each group, or each with one. Where all the items have one system, each two of a group."""
    if len(items.systems()) == 1:
        return [unordered(pair) for group in groups for pair in combinations(group, 2)]
    pairs = []
    for group in groups:
        ids = by_system(items, group)
        for a, b in combinations(ids, 2):
            if against in (None, a, b):
                pairs += matched(ids[a], ids[b])
    return pairs
