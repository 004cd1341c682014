"""Variants: the altered ways in which an audit asks a judge again."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from judges.items.items import Items
from judges.scores.asking.own_format import OwnFormat
from judges.spec.judge import Judge
from judges.spec.prompt import Prompt
from judges.spec.task import Task


@dataclass(frozen=True)
class Variant:
    """One way of asking again. It holds only the items that it changes."""

    name: str  # names its records, so a variant whose requests change must leave the others' names alone
    shown: Task  # the task as the judge sees it
    ids: list[str]
    fields: Callable[[str], dict[str, str]]  # an item's texts as the judge sees them
    key: str = "altered_scores"  # what its records call their scores
    repeat: int = 0  # above zero for a plain re-run, which must not be answered from a cache
    kinds: Mapping[str, str] = field(default_factory=dict)  # what was done to each item, where that differs


def with_text(name: str, items: Items, sample: list[str], change: Callable[[str], str]) -> Variant:
    """A variant in which `change` rewrites the judged text."""
    judged = items.task.judged

    def fields(item_id: str) -> dict[str, str]:
        texts = items.fields(item_id)
        return texts | {judged: change(texts[judged])}

    return Variant(name, items.task, sample, fields)


def with_task(name: str, items: Items, sample: list[str], shown: Task, key: str = "altered_scores") -> Variant:
    """A variant in which the judge is shown another form of the task."""
    plain, altered = Prompt(items.task, reasons=False), Prompt(shown, reasons=False)
    texts = zip(sample, map(items.fields, sample), strict=True)
    changed = [item_id for item_id, fields in texts if plain.messages(fields) != altered.messages(fields)]
    return Variant(name, shown, changed, items.fields, key)


def as_seen_by(judge: Judge, variant: Variant, task: Task) -> Variant:
    """A judge's own template may not show what was altered in the task. The variant then holds no item for it.

    A learned judge always reads under the task as it learnt it.
    """
    if variant.shown is task or not (judge.template or judge.is_learned):
        return variant
    if judge.is_learned:
        return replace(variant, ids=[])
    is_unchanged = set(OwnFormat(task, judge).prompts({})) == set(OwnFormat(variant.shown, judge).prompts({}))
    return replace(variant, ids=[]) if is_unchanged else variant
