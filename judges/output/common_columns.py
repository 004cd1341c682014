"""The columns that the tables of several features have."""

from judges.output.table import Column

WITHIN_NEEDS = "it needs ten items beyond one a system, and scores that vary"

SYSTEM = Column("system", str, "Whatever wrote the texts, such as a model or a prompt.", names_row=True)
SYSTEM_A = Column("system_a", str, "The system that the row is about.", heading="system", names_row=True)
SYSTEM_B = Column("system_b", str, "The system that it is compared with.", heading="against")
JUDGE = Column("judge", str, "A model or a person. `panel` stands for the members' combined answer.", names_row=True)
ONE_JUDGE = JUDGE.but("The judge's name in the study.")
JUDGE_A = Column("judge_a", str, "One of the two judges.", names_row=True)
JUDGE_B = Column("judge_b", str, "The other judge.")
ROLE = Column("role", str, "Primaries and arbiters vote. Baselines, specialists and people are there for comparison.")
ITEM_ID = Column("item_id", str, "The item's id.", names_row=True)
DIMENSION = Column("dimension", str, "One question of the task. `overall` is the weighted mean of the numeric ones.")
N = Column("n", int, "The number of items that the figure rests on.")
REASON = Column("reason", str, "Why a figure is missing.", blank="")
OUTCOME = Column(
    "outcome",
    str,
    "`pass` rules out a bias that matters, `fail` shows one, and `inconclusive` does neither. `uninformative` is a "
    "judge whose answers tell nothing, `not_testable` a test that could not be made, and `reported` has no pass mark.",
)
INTERVAL = Column(
    "ci_low",
    float,
    "The range in which the true value of the figure before it probably lies (a 95% interval). It covers the luck of "
    "which prompts were drawn.",
    blank="it needs five or more prompts, with answers that vary",
    high="ci_high",
    heading="95% interval",
)
P_HOLM = Column(
    "p_holm",
    float,
    "The chance of a gap this large if there were none, allowing for the number of tests (Holm's correction). "
    "Under 0.05 is beyond chance.",
    blank="the two share too few prompts to be tested",
    heading="p (Holm)",
    digits=3,
    if_zero="<0.001",
)
RANK = Column(
    "rank",
    int,
    "The place, from the best. Equal figures share a place.",
    blank="it has no scores, or shares too few prompts with the others",
)
RHO_WITHIN = Column(
    "rho_within",
    float,
    "The rank correlation among the items of one system. It is not raised by systems that are far apart.",
    blank=WITHIN_NEEDS,
    heading="rho within a system",
)
DOLLARS = Column("dollars", float, "The cost of the tokens.", blank="the price or the tokens are unknown", digits=4)
SECONDS = Column("seconds", float, "The summed time of the calls, which may have run side by side.", digits=1)
