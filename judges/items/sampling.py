"""Drawing a sample of items."""

import random
from collections.abc import Sequence
from itertools import zip_longest

from judges.items.items import Items


def spread_sample(items: Items, ids: Sequence[str], size: int, seed: int) -> list[str]:
    """A seeded sample that takes from each system in turn. A larger sample holds the smaller one."""
    by_system: dict[str, list[str]] = {}
    for item_id in random.Random(seed).sample(sorted(ids), len(ids)):
        by_system.setdefault(items[item_id].system, []).append(item_id)
    in_turn = [item_id for turn in zip_longest(*by_system.values()) for item_id in turn if item_id is not None]
    return in_turn[:size]
