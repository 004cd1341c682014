"""The frames that `tables` returns beside the paper's six, whose columns are the published ones."""

from judges.output.table import Column, Table

PUBLISHED = Column("table", str, "The published table's name.")

HEADLINE = Table("headline", "Headline", "The panel's ranking against each baseline's.", folder=None).with_columns(
    Column("rho", float, "Spearman's rank correlation of the two rankings in table 3."),
    Column("p_value", float, "Its p-value, which is never below the chance that so few systems fall in one order."),
    Column("tau", float, "Kendall's rank correlation of the two rankings."),
    Column("systems", int, "The number of systems that both rank."),
    Column("source", str, "Whether the ranks come from the records or from the published table."),
    Column("baseline", str, "The baseline's name."),
)
CHECK = Table("check", "Published tables", "Whether the records give each published table.", folder=None).with_columns(
    PUBLISHED,
    Column("confirmed", bool, "Whether every cell is as published.", detail=True),
    Column("cells", int, "The number of published cells."),
    Column("differences", int, "The number of cells or whole rows that differ."),
    Column("result", str, "`confirmed`, `differs`, or that its records are missing."),
)
DIFFERENCES = Table(
    "differences", "Differences", "Each cell that is not confirmed.", folder=None, keep_empty=True
).with_columns(
    PUBLISHED,
    Column("row", str, "The cells that identify the row."),
    Column("column", str, "The column's name, or `(whole row)`."),
    Column("published", str, "The published value."),
    Column("recomputed", str, "The value that the records give."),
)
