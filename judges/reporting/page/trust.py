"""The judges' agreement, arranged for reading."""

from collections.abc import Mapping

import polars as pl

from judges.output.common_columns import DIMENSION
from judges.output.table import Column, Table, shown
from judges.scores.agreement import ALPHA
from judges.scores.tables import ALPHA_WITHIN, READING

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
