"""The result tables of choosing a panel. Once `select` has been run, later commands keep them up to date."""

from judges.output.common_columns import DIMENSION, DOLLARS, INTERVAL, JUDGE, N
from judges.output.table import Column, Table

PRESENT = "present"  # the plan of the study's own panel
CHOSEN_PANEL = "chosen panel"  # in place of a judge's name

SELECTION = Table(
    "selection",
    "Plans, on held-out groups (calls and dollars are for one item or pair)",
    "Five ways to use the judges, and the present panel, each with its agreement with people and its cost.",
    main="plan judges measure agreement ci_low calls dollars chosen",
    digits=3,
).with_columns(
    Column(
        "plan",
        str,
        "`best_single` is one judge, `all` is every judge, `weighted` gives each a weight, `subset` is a few with "
        "equal votes, and `cascade` asks more judges only in disputes. `present` is the study's panel as it is.",
        names_row=True,
    ),
    Column("judges", str, "The judges that the plan asks."),
    Column(
        "agreement",
        float,
        "The agreement by that measure, on groups that played no part in the choice. The chosen plan's figure is "
        "lowered for the luck of having been picked. The present panel is measured as it is, on all the labels.",
    ),
    INTERVAL.but("The 95% interval of that figure. Those of the five plans are widened so that all hold at once."),
    Column("calls", float, "The mean number of calls for one item or pair.", digits=2),
    DOLLARS.but("The mean cost of one item or pair.", blank="a price is unknown", digits=6),
    Column("chosen", bool, "Whether this is the cheapest plan that is nearly as good as the best."),
    N.but("The number of labelled items or pairs.", detail=True),
    Column("held_out", float, "The agreement before it was lowered for that luck.", detail=True),
    Column("measure", str, "`Pearson's r` of the overall scores or, for choices and pairs, `accuracy`."),
)
ALT_TEST = Table(
    "alt_test",
    "Can it stand in for one of the people?",
    "The alternative annotator test of the present panel, of each judge and of the chosen panel.",
).with_columns(
    JUDGE.but("A model, `panel` for the study's present panel, or `chosen panel`."),
    DIMENSION,
    Column("winning_rate", float, "The share of the people whom it can stand in for."),
    Column("advantage", float, "The chance that, on an item, it is at least as near to the other people as a person."),
    Column("passed", bool, "Whether the winning rate is a half or more."),
    Column("people", int, "The number of people that it was set against."),
    N,
)

TABLES = (SELECTION, ALT_TEST)
