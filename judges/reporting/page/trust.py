"""Whether the judges can be trusted, arranged for reading: their agreement, and each one's scorecard."""

from collections.abc import Mapping
from os.path import commonprefix

import polars as pl

from judges.auditing.scorecard import notes, scorecard_rows
from judges.output.common_columns import DIMENSION
from judges.output.table import Column, Row, Table, shown
from judges.scores.agreement import ALPHA
from judges.scores.tables import ALPHA_WITHIN, READING

KEPT_START = 200  # characters of the start that two texts share
MAX_CHANGE = 2000

OVERVIEW = Table("overview", "Agreement", "A column for each statistic, with its interval.", folder=None).with_columns(
    DIMENSION,
    Column(ALPHA, str, "Krippendorff's alpha. 1 is full agreement, and 0 is chance.", heading="alpha"),
    ALPHA_WITHIN.but(type=str),
    Column("weighted_kappa", str, "Cohen's kappa, with quadratic weights on a scale. 0 is chance.", heading="kappa"),
    Column("gwet_ac2", str, "Like kappa, but it stays high when judges keep to one part of the scale.", heading="AC2"),
    Column("exact_agreement", str, "The share of pairs of votes that are the same.", heading="exact"),
    Column(
        "within_one_agreement",
        str,
        "The share of pairs of votes that are at most one point apart.",
        blank="it applies only to scales",
        heading="within one",
    ),
)
READINGS = Table("readings", "Readings", "Each cause of disagreement once.", folder=None).with_columns(
    Column("dimensions", str, "The dimensions that the reading holds for."), READING
)


def arranged(frames: Mapping[str, pl.DataFrame]) -> dict[str, pl.DataFrame]:
    """The frames of `OVERVIEW` and `READINGS`."""
    overview: dict[str, dict[str, str]] = {}
    for row in frames["agreement"].filter(pl.col("n") > 0).to_dicts():
        form = ".0%" if row["statistic"].endswith("agreement") else "z.2f"
        cell = row["reason"] if row["value"] is None else f"{row['value']:{form}}"
        if row["ci_low"] is not None:
            cell += f" ({row['ci_low']:{form}} to {row['ci_high']:{form}})"
        cells = overview.setdefault(row["dimension"], {"dimension": row["dimension"]})
        cells[row["statistic"]] = cell
        if row["statistic"] == ALPHA:
            cells["alpha_within"] = shown(row["alpha_within"], 2)
    dimensions: dict[str, list[str]] = {}
    for row in frames.get("diagnosis", pl.DataFrame()).to_dicts():
        dimensions.setdefault(row["reading"], []).append(row["dimension"])
    return {
        "overview": OVERVIEW.frame(overview.values()),
        "readings": READINGS.frame((", ".join(names), reading) for reading, names in dimensions.items()),
    }


def scorecards(findings: pl.DataFrame, examples: pl.DataFrame) -> list[Row]:
    """Each judge's `effects`, and as `notes` each audit's worst finding with its `examples` and their `ids`."""
    found = []
    for (judge,), own in findings.group_by("judge", maintain_order=True):
        worst = list(notes(own))
        for note in worst:
            shown = examples.filter(judge=judge, audit=note["audit"], dimension=note["dimension"])
            note["examples"] = list(map(_split_at_the_change, shown.to_dicts()))
            note["ids"] = shown["item_id"].to_list() or (note["moved_most"].split("; ") if note["moved_most"] else [])
        found.append({"judge": judge, "effects": scorecard_rows(own), "notes": worst})
    return found


def _split_at_the_change(example: Row) -> Row:
    """`same` is the end of the start that both texts share, and each text is cut down to what follows it."""
    texts = {side: example[side] or "" for side in ("text_before", "text_after")}
    same = commonprefix(list(texts.values()))  # noqa: RUF071 - these are texts, not paths
    for side, text in texts.items():
        rest = text[len(same) :]
        example[side] = rest if len(rest) <= MAX_CHANGE else f"{rest[:MAX_CHANGE]}…"
    return example | {"same": same if len(same) <= KEPT_START else f"…{same[-KEPT_START:]}"}
