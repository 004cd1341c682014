"""The result table of `learn`."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from judges.output.common_columns import DIMENSION, INTERVAL, RHO_WITHIN
from judges.output.table import Column, Row, Table

if TYPE_CHECKING:
    import polars as pl

_NO_PANEL = "the panel has not scored these items, or the labels are from one of its members"

LEARNED = Table(
    "learned",
    "Learned judges",
    "Each learned judge against its labels. Each item is scored by a fit that saw no label of its group.",
    main="dimension rho ci_low rho_within before labels",
).with_columns(
    Column("judge", str, "The learned judge, as it is named for `--judge`.", names_row=True),
    DIMENSION,
    Column(
        "rho",
        float,
        "The rank correlation of its held-out answers with the labels. For a choice it is Matthews' correlation.",
        blank="there are no such labels, or its answers do not vary",
    ),
    INTERVAL,
    RHO_WITHIN.but(idle=lambda frame: bool(((frame["rho"] - frame["rho_within"]).abs() < 1e-9).all())),
    Column("before", float, "The rho of the study's panel on the same items.", blank=_NO_PANEL, heading="panel's rho"),
    Column("labels", int, "The number of labelled items that it learnt from."),
    Column("learnt", bool, "Whether it has a score of its own for this. It has none where its rho could be chance."),
    INTERVAL.but(name="within_ci_low", high="within_ci_high", meaning="The 95% interval of `rho_within`.", detail=True),
    Column("before_within", float, "The panel's rho within a system.", blank=_NO_PANEL, detail=True),
    Column("gain", float, "Its rho less the panel's, on the labelled items that the panel scored.", blank=_NO_PANEL),
    INTERVAL.but(name="gain_ci_low", high="gain_ci_high"),
    Column("compared", int, "The number of those items.", blank=_NO_PANEL, detail=True),
    Column("accuracy", float, "For a choice or a yes/no question, the share of its answers that match the labels."),
    Column(
        "rho_doubled",
        float,
        "The rho to expect from twice as many labels, going by fits to a half and to a quarter of them.",
        heading="rho with twice the labels",
    ),
    Column("source", str, "Whose labels these are: `people`, `panel`, or one judge's.", heading="labels of"),
)

TABLES = (LEARNED,)


def learned_frame(rows_by_judge: Mapping[str, Sequence[Row]]) -> "pl.DataFrame":
    return LEARNED.frame(row | {"judge": judge} for judge, rows in rows_by_judge.items() for row in rows)
