"""The result tables of verdicts on pairs."""

from judges.output.common_columns import INTERVAL, ONE_JUDGE, OUTCOME, P_HOLM, RANK, SYSTEM, SYSTEM_A, SYSTEM_B, N
from judges.output.table import Column, Table
from judges.scores.tables import BY, DIFFERENCE, DOUBT, SLICE, USAGE

STRENGTH = Column(
    "strength",
    float,
    "The Bradley–Terry strength, in log odds. A system that is stronger by 1 is expected to win 73% of their pairs. "
    "The mean is 0.",
    blank="none of its pairs has a preference",
)
WIN_RATE = Column("win_rate", float, "The share of its pairs that it wins. A tie is half a win.")
N_PAIRS = N.but("The number of pairs.")

STRENGTHS = Table(
    "strengths",
    "Strengths in pairs",
    "Each system's strength by the panel's preferences, from the strongest.",
    main="rank system strength ci_low win_rate n length_controlled unfinished linked_set",
    also=("svg",),
    keep_empty=True,
).with_columns(
    SYSTEM,
    STRENGTH,
    INTERVAL,
    RANK,
    WIN_RATE,
    N_PAIRS,
    Column(
        "length_controlled",
        float,
        "The strength that is left if both texts of each pair are taken to be equally long.",
        blank="the texts are missing, or their lengths do not vary",
    ),
    INTERVAL.but(name="length_controlled_low", high="length_controlled_high", detail=True),
    Column("groups", int, "The number of prompts on which it met another system.", detail=True),
    Column(
        "unfinished",
        int,
        "The pairs on which the panel has no preference.",
        idle=lambda rows: rows["unfinished"].eq(0).all(),
    ),
    Column(
        "linked_set",
        int,
        "The number of its set of systems that meet, directly or through others. Strengths compare only within a set.",
        idle=lambda rows: rows["linked_set"].eq(1).all(),
    ),
)
PEOPLE_STRENGTHS = STRENGTHS.like(
    "people_strengths", "Strengths by the people's verdicts", "Each system's strength by people's preferences.", also=()
)
PAIR_SLICES = Table(
    "pair_slices",
    "Slices of the pairs",
    "The strengths for each value of the columns that `--by` names, on the pairs whose two texts both have that value.",
    main="by value rank system strength ci_low win_rate n",
).with_columns(BY, SLICE, SYSTEM, STRENGTH, INTERVAL, RANK, WIN_RATE, N_PAIRS)
LEADS = Table("leads", "Leads", "Each two systems' difference in strength.", keep_empty=True).with_columns(
    SYSTEM_A,
    SYSTEM_B,
    DIFFERENCE,
    INTERVAL,
    P_HOLM,
    WIN_RATE,
    N.but("The number of prompts on which the two met."),
    DOUBT,
)
PREFERENCES = Table("preferences", "Preferences", "The panel's preference in each pair.", keep_empty=True).with_columns(
    Column("item_a", str, "The id of one of the two items."),
    Column("item_b", str, "The id of the other."),
    SYSTEM_A.but("The system of `item_a`."),
    SYSTEM_B.but("The system of `item_b`."),
    Column("preference", float, "The share of the pair that goes to `item_a`. 0.5 is a tie.", "it is unfinished"),
    Column("winner", str, "The id of the item that wins.", "the pair is a tie, or unfinished"),
    Column("votes", int, "The number of members that have a preference."),
)
PAIR_ROWS = PREFERENCES.like(
    "rows", "Exported pairs", "With `--pairs`, the frame `rows` has a row for each pair.", folder=None
).with_columns(
    Column("<block>", str, "A context. If two items of some pair differ in it, it has a column for each, as below."),
    Column("<judged>_a", str, "The text of `item_a`."),
    Column("<judged>_b", str, "The text of `item_b`."),
    Column("chosen", str, "The text that wins.", "the pair is a tie, or unfinished"),
    Column("rejected", str, "The other text.", "the pair is a tie, or unfinished"),
    Column("people_preference", float, "The mean share that people gave `item_a`.", "nobody has judged the pair"),
    Column("verdicts", list, "Each verdict, as `judge`, `shown_first`, `winner` and `reason`. A tie has no winner."),
)
ORDER_BIAS = Table(
    "order_bias", "Each judge in both orders", "Each judge's liking for the text that is shown first.", digits=3
).with_columns(
    ONE_JUDGE,
    Column("consistent", float, "The share of pairs with the same outcome in both orders."),
    Column(
        "picks_first", float, "The share of its verdicts, ties aside, that go to the text shown first. Fair is 0.5."
    ),
    INTERVAL,
    N_PAIRS,
    OUTCOME,
)
PAIR_USAGE = USAGE.like("pair_usage", "Tokens, time and cost of the pairs", "What each model's verdicts on pairs took.")

TABLES = (STRENGTHS, PEOPLE_STRENGTHS, PAIR_SLICES, LEADS, PREFERENCES, ORDER_BIAS, PAIR_USAGE)

VERDICTS = Table(
    "verdicts",
    "Verdicts on pairs",
    "Each verdict on a pair that holds the item.",
    folder=None,
    keep_empty=True,
    printed_rows=1000,
).with_columns(
    ONE_JUDGE,
    Column("first", str, "The id of the item that was shown first."),
    Column("second", str, "The id of the other."),
    Column("verdict", str, "`first`, `second` or `tie`."),
    Column("reason", str, "The judge's reason.", blank=""),
)
