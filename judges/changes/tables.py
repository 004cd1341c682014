"""The result table of `diff`."""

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
        "`fell`, `may have fallen`, `incomplete`, `gone`, `too few groups`, `no clear change` or `rose`.",
    ),
    Column("old_system", str, "The system's name in the earlier study. It may differ where each study has only one."),
    Column("left_out", int, "The groups that only one of the studies has."),
    Column("task", str, "The task's name."),
    UNSCORED.but("The later study's items that have no score."),
    Column("lost", int, "Those of `old_groups` that lack a score in either study, or whose items were dropped."),
    Column("old_groups", int, "The system's groups in the earlier study."),
)
