"""Each judge's scorecard, with the examples that show its findings."""

from dataclasses import dataclass
from os.path import commonprefix
from typing import Any

import polars as pl

from judges.auditing.scorecard import notes, scorecard_rows
from judges.output.table import Row

KEPT_START = 200  # characters of the start that two texts share
MAX_CHANGE = 2000


@dataclass(frozen=True)
class Scorecard:
    judge: str
    effects: pl.DataFrame
    notes: list[dict[str, Any]]  # each audit's worst finding, with its `examples` and their `ids`


def scorecards(findings: pl.DataFrame, examples: pl.DataFrame) -> list[Scorecard]:
    found = []
    for (judge,), own in findings.group_by("judge", maintain_order=True):
        worst = list(notes(own))
        for note in worst:
            shown = examples.filter(judge=judge, audit=note["audit"], dimension=note["dimension"])
            note["examples"] = list(map(_split_at_the_change, shown.to_dicts()))
            note["ids"] = shown["item_id"].to_list() or (note["moved_most"].split("; ") if note["moved_most"] else [])
        found.append(Scorecard(judge, scorecard_rows(own), worst))
    return found


def _split_at_the_change(example: Row) -> Row:
    """`same` is the end of the start that both texts share, and each text is cut down to what follows it."""
    texts = {side: example[side] or "" for side in ("text_before", "text_after")}
    same = commonprefix(list(texts.values()))  # noqa: RUF071 - these are texts, not paths
    rests = {side: text[len(same) :] for side, text in texts.items()}
    return (
        example
        | {side: rest if len(rest) <= MAX_CHANGE else f"{rest[:MAX_CHANGE]}…" for side, rest in rests.items()}
        | {"same": same if len(same) <= KEPT_START else f"…{same[-KEPT_START:]}"}
    )
