"""The result tables of `filter`."""

from judges.output.common_columns import INTERVAL, SYSTEM, N
from judges.output.table import NO_FIGURE, Column, Table


def _interval(of: str) -> Column:
    meaning = f"The 95% interval of `{of}`."
    return Column(f"{of}_low", float, meaning, high=f"{of}_high", heading="95% interval")


_FIGURES = (
    Column("rows", int, "The number of valid rows."),
    Column("kept", int, "How many of them are kept."),
    Column("precision", float, "The share of the kept rows that the panel's own cut would keep too."),
    INTERVAL.but("The 95% interval of `precision`.", blank=NO_FIGURE),
    Column("recall", float, "The share of the rows that the panel's own cut would keep that are kept."),
    Column("mean_kept", float, "The panel's mean overall score for the kept rows."),
    Column("mean_all", float, "Its mean for all the rows."),
    N.but("The held-out rows that the panel scored. Each figure of quality needs five of its kind among them."),
    Column("share_kept", float, "`kept` as a share of `rows`."),
    _interval("mean_kept"),
    _interval("recall"),
    Column("gain_within", float, "How far the kept rows score above the means of their own systems."),
    _interval("gain_within"),
    _interval("mean_all"),
    Column("failed", int, "The held-out rows that the panel failed on. The intervals let them lie anywhere."),
)
FILTER = Table(
    "filter",
    "What is kept",
    "What a filter keeps of all the rows, under the system `all`, and of each system's.",
    main="system rows kept share_kept mean_all mean_kept precision n",
).with_columns(SYSTEM, *_FIGURES)
FILTER_SLICES = Table(
    "filter_slices",
    "What is kept of each slice",
    "The same for each third of the texts by length, and for each value of the columns of `--by`.",
    main="by value rows kept share_kept mean_all mean_kept n",
).with_columns(
    Column("by", str, "`length`, or a column of `--by`.", names_row=True),
    Column("value", str, "A range of lengths in characters, or a value of that column.", names_row=True),
    *_FIGURES,
)
FILTER_SHARDS = Table("filter_shards", "Shards", "What became of each shard.").with_columns(
    Column("shard", str, "Its name, which is also that of the file with its kept rows.", names_row=True),
    Column("rows", int, "The number of its rows, the invalid ones included.", "it cannot be read"),
    Column("kept", int, "How many are kept.", "it cannot be read"),
    Column("invalid", int, "The rows that cannot be read as items.", "it cannot be read"),
    Column("unscored", int, "The valid rows that the learned judge gives no score, and so drops.", "it cannot be read"),
    Column("problem", str, "Why it cannot be read, or else its first five invalid rows with their faults.", blank=""),
)

TABLES = (FILTER, FILTER_SLICES, FILTER_SHARDS)
