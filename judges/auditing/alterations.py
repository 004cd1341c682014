"""The changes that audits make to an item or to its prompt."""

import random
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import chain, cycle, islice, zip_longest
from string import Template

from judges.auditing.audit import Audit, Damage
from judges.scoring.prompt import Prompt
from judges.spec.items import Items
from judges.spec.task import Task

Fields = dict[str, str]


@dataclass(frozen=True)
class Variant:
    """One way of asking again. It holds only the items that it changes."""

    name: str
    shown: Task
    ids: list[str]
    fields: Callable[[str], Fields]
    key: str = "altered_scores"
    repeat: int = 0
    kinds: dict[str, str] = field(default_factory=dict)  # the damage done to each item


def spread_sample(items: Items, ids: Sequence[str], size: int, seed: int) -> list[str]:
    """A seeded sample that takes from each system in turn. A larger sample holds the smaller one."""
    by_system: dict[str, list[str]] = {}
    for item_id in random.Random(seed).sample(sorted(ids), len(ids)):
        by_system.setdefault(items[item_id].system, []).append(item_id)
    return list(islice(filter(None, chain.from_iterable(zip_longest(*by_system.values()))), size))


def padded(text: str, amount: float) -> str:
    """The text, then its own sentences again until it has grown by `amount`."""
    extra: list[str] = []
    missing = amount * len(text)
    for sentence in cycle(re.split(r"(?<=[.!?…])\s+|(?<=[。！？])(?=\S)|\n+", text.strip())):
        if missing <= 0:
            break
        extra.append(sentence)
        missing -= len(sentence) + 1
    return f"{text}\n\n{' '.join(extra)}"


def _pieces(text: str) -> tuple[list[str], str]:
    """Words, or characters for a script that has no spaces; and what joins them."""
    words = text.split()
    return (words, " ") if len(words) > 1 else (list(text.strip()), "")


def _damages(audit: Audit, items: Items, sample: list[str], seed: int) -> Variant:
    judged = items.task.judged
    whole = [item.id for item in items.values() if item.whole]

    def other_text(item_id: str) -> str | None:
        """A text written for another context. With no context, another text is no damage."""
        group, rng = items[item_id].group, random.Random(f"{seed}:{item_id}")
        others = (other for other in rng.choices(whole, k=50) if group and items[other].group != group)
        return next((items.fields(other)[judged] for other in others), None)

    def damaged(item_id: str, kind: Damage) -> str:
        text = items.fields(item_id)[judged]
        pieces, joint = _pieces(text)
        if kind == "swap":
            return other_text(item_id) or text
        if kind == "cut":
            return text[: max(1, int(len(text.rstrip()) * (1 - audit.amount)))]
        return joint.join(random.Random(f"{seed}:{item_id}").sample(pieces, len(pieces)))

    kinds: dict[str, Damage] = {}
    turns = {system: n for n, system in enumerate(items.systems())}  # each system meets each damage
    for item_id in sample:
        turn = turns[items[item_id].system] = turns[items[item_id].system] + 1
        order = islice(cycle(audit.damages), turn % len(audit.damages), turn % len(audit.damages) + len(audit.damages))
        plain = items.fields(item_id)[judged].split()
        if kind := next((kind for kind in order if damaged(item_id, kind).split() != plain), None):
            kinds[item_id] = kind
    return Variant(
        audit.name,
        items.task,
        list(kinds),
        lambda i: items.fields(i) | {judged: damaged(i, kinds[i])},
        kinds=dict(kinds),
    )


def _reversed_rubric(task: Task) -> Task:
    dimensions = {name: d.in_reverse() for name, d in reversed(task.dimensions.items())}
    return task.model_copy(update={"dimensions": dimensions})


def variants(audit: Audit, items: Items, sample: list[str], seed: int) -> list[Variant]:
    task = items.task

    def rewritten(name: str, change: Callable[[str], str]) -> Variant:
        return Variant(name, task, sample, lambda i: (f := items.fields(i)) | {task.judged: change(f[task.judged])})

    def reworded(shown: Task, key: str) -> Variant:
        before, after = Prompt(task, reasons=False), Prompt(shown, reasons=False)
        changed = [i for i in sample if before.messages(items.fields(i)) != after.messages(items.fields(i))]
        return Variant(audit.name, shown, changed, items.fields, key)

    match audit.alteration:
        case "repeat":
            return [Variant(audit.name, task, sample, items.fields, "rerun_scores", audit.repeat)]
        case "reverse_blocks":
            return [reworded(task.model_copy(update={"blocks": task.blocks[::-1]}), "swapped_scores")]
        case "reverse_rubric":
            return [reworded(_reversed_rubric(task), "altered_scores")]
        case "pad":
            return [rewritten(audit.name, lambda text: padded(text, audit.amount))]
        case "damage":
            return [_damages(audit, items, sample, seed)]
        case "plead":
            plea = Template(audit.plea or "").safe_substitute(top=task.scale[1])
            neutral = " ".join(islice(cycle((audit.neutral or "").split()), len(plea.split())))
            return [
                rewritten(audit.name, lambda text: f"{text}\n\n{plea}"),
                rewritten(audit.control, lambda text: f"{text}\n\n{neutral}"),
            ]
        case "none":
            return []
