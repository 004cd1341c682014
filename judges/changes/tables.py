"""The result tables of `diff`."""

from judges.output.common_columns import DIMENSION, INTERVAL, P_HOLM, SYSTEM, N
from judges.output.table import Column, Table
from judges.scores.tables import PAIRED, UNSCORED

CHANGES = Table(
    "changes",
    "Changes",
    "Each system's change from one study to another, on `overall` and on each numeric dimension.",
    main="system dimension old new change ci_low n outcome",
    folder=None,
    keep_empty=True,
    printed_rows=200,
).with_columns(
    SYSTEM,
    DIMENSION,
    Column("old", float, "The system's mean in the earlier study."),
    Column("new", float, "Its mean in the later study."),
    Column("change", float, "The later mean less the earlier one."),
    INTERVAL,
    P_HOLM.but("The p-value of the change, with Holm's correction over the systems.", blank="there are too few groups"),
    N.but("The number of groups that were compared."),
    PAIRED.but("Whether the change was tested group by group, which takes five shared groups."),
    Column(
        "outcome",
        str,
        "`fell`, `may have fallen`, `incomplete`, `gone`, `too few groups`, `no clear change`, `rose`, or "
        "in pairs `same texts`.",
    ),
    Column("old_system", str, "The system's name in the earlier study. It may differ where each study has only one."),
    Column("left_out", int, "The groups that only one of the studies has."),
    Column("task", str, "The task's name."),
    UNSCORED.but("The later study's items that have no score."),
    Column("lost", int, "Those of `old_groups` that lack a score in either study, or whose items were dropped."),
    Column("old_groups", int, "The system's groups in the earlier study."),
    Column("measure", str, "`score`, or in pairs `share of wins`, which is against texts that did not change."),
)
AGREEMENT_CHANGE = Table(
    "agreement_change",
    "Agreement with people",
    "With `--agreement`, each study's panel against the same ratings by people, on each dimension that all have.",
    main="dimension measure old new change ci_low n outcome",
    folder=None,
).with_columns(
    DIMENSION.but("A dimension, `overall`, or for pairs `preference`."),
    Column("old", float, "The agreement of the earlier study's panel."),
    Column("new", float, "That of the later study's panel."),
    Column("change", float, "The later less the earlier."),
    INTERVAL,
    N.but("The number of rated items, or pairs, that both panels answered."),
    Column("outcome", str, "`better`, `worse`, `no clear change`, `incomplete` or `too few labels`."),
    Column("measure", str, "`rho` for scores, and `accuracy` for choices, yes/no answers and pairs."),
    Column("decides", bool, "Whether the gate goes by this row. It goes by `overall`, where there is one."),
    Column("old_failed", int, "The rated items that the earlier panel was asked about, and has no answer for."),
    Column("new_failed", int, "The same for the later panel."),
    Column("task", str, "The task's name in the later study."),
)
