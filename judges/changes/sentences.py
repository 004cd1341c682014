"""What the changes between two studies say."""

from collections.abc import Iterator

import polars as pl

from judges.changes.systems import UNDECIDED, Change
from judges.common.errors import count, some
from judges.items.items import ONE_SYSTEM
from judges.output.table import Row
from judges.scores.answers import Answers
from judges.scores.sentences.gaps import lacking_votes_sentence, whose_sentence
from judges.spec.task import OVERALL
from judges.stats.arrays import MIN_GROUPS


def _beyond(tolerance: float) -> str:
    return f" by more than {tolerance:g}" if tolerance else ""


def _name(system: str) -> str:
    return "the system" if system == ONE_SYSTEM else system


def _moved(row: Row) -> str:
    interval = f"95% interval {row['ci_low']:+z.2f} to {row['ci_high']:+z.2f}"
    return f"from {row['old']:z.2f} to {row['new']:z.2f} ({row['change']:+z.2f}; {interval})"


def _sure(row: Row) -> str:
    p_value = "below 0.001" if row["p_holm"] < 0.001 else f"{row['p_holm']:.3f}"
    return f"{_moved(row)}. The one-sided p is {p_value}"


def _lacking(row: Row) -> str:
    sentences = []
    if row["unscored"]:
        sentences.append(f"The later study has no score for {row['unscored']:,} of its items.")
    if row["lost"]:
        compared = f"{row['old_groups'] - row['lost']:,} of the earlier study's {count(row['old_groups'], 'group')}"
        sentences.append(f"Only {compared} have a score in both, with no items dropped.")
    return " ".join([*sentences, "Score the same items in both studies, with every judge."])


def change_sentences(changes: pl.DataFrame, tolerance: float) -> Iterator[str]:
    overall = changes.filter(dimension=OVERALL)
    for row in overall.filter(outcome=Change.FELL.value).to_dicts():
        yield f"The score of {_name(row['system'])} surely fell{_beyond(tolerance)}, {_sure(row)}."
    for row in overall.filter(outcome=Change.MAY_HAVE_FALLEN.value).to_dicts():
        others = "lack a score in either study" if row["left_out"] else "lack a score"
        yield (
            f"The score of {_name(row['system'])} may have fallen{_beyond(tolerance)}. It went {_moved(row)}, and the "
            f"items that {others} decide it. {_lacking(row)}"
        )
    for row in overall.filter(outcome=Change.INCOMPLETE.value).to_dicts():
        yield f"The change of {_name(row['system'])} cannot be told. {_lacking(row)}"
    if gone := list(map(_name, overall.filter(outcome=Change.GONE.value)["system"])):
        yield f"The later study does not have {some(gone)}. Score every system in both studies, under one name."
    for row in overall.filter(outcome=Change.ROSE.value).to_dicts():
        yield f"The score of {_name(row['system'])} surely rose, {_sure(row)}."
    unclear = overall.filter(outcome=Change.UNCLEAR.value).sort("ci_low").to_dicts()
    if unclear:
        names = some([_name(row["system"]) for row in unclear])
        within = f"chance and the tolerance of {tolerance:g}" if tolerance else "chance"
        tested = overall["p_holm"].count()
        among = f", allowing for {tested:,} systems being tested" if tested > 1 else ""
        yield f"For {names}, the change is within {within}{among}."
    if unclear and unclear[0]["ci_low"] < -tolerance:
        yield f"A fall of up to {-unclear[0]['ci_low']:.2f} is not ruled out for {_name(unclear[0]['system'])}."
    if few := list(map(_name, overall.filter(outcome=Change.TOO_FEW_GROUPS.value)["system"])):
        yield f"Nothing can be said of {some(few)}: a test needs scores on {MIN_GROUPS} or more groups in each study."


def panel_sentences(old: Answers, new: Answers, compared: Answers) -> Iterator[str]:
    """`old` and `new` have each study's own voters, and `compared` those that vote in both."""
    yield from filter(None, [whose_sentence(compared)])
    for answers, which in ((old, "earlier"), (new, "later")):
        if lacking := lacking_votes_sentence(answers):
            yield f"In the {which} study, {lacking}"


def change_warnings(old: Answers, new: Answers, changes: pl.DataFrame) -> Iterator[str]:
    overall = changes.filter(dimension=OVERALL)
    yield from old.warnings + new.warnings
    compared = set(overall["system"])
    if added := [name for name in new.system_names if name not in compared]:
        yield f"Not compared, since only the later study has it: {some(added)}."
    for row in overall.filter(pl.col("system") != pl.col("old_system")).to_dicts():
        yield f"Each study has one system, so {row['system']} is compared with {row['old_system']}."
    if unpaired := overall.drop_nulls("p_holm").remove("paired")["system"].to_list():
        yield (
            f"The studies share fewer than {MIN_GROUPS} groups for {some(list(map(_name, unpaired)))}, so the change "
            "is not paired. It may come from harder prompts, unless both sets are random draws from one source."
        )
    by_dimension = changes.filter(pl.col("dimension") != OVERALL, outcome=Change.FELL.value)
    hidden = by_dimension.join(overall.filter(outcome=Change.FELL.value), on="system", how="anti")
    if len(hidden):
        falls = some([f"{system} on {dimension}" for system, dimension in hidden.select("system", "dimension").rows()])
        yield f"The overall score shows no sure fall, but a dimension does: {falls}."


def gate_sentence(changes: pl.DataFrame, tolerance: float, lacking: list[str]) -> str:
    """`lacking` names the tasks and the judges that the later study has too few scores of."""
    overall = changes.filter(dimension=OVERALL)
    if fell := overall.filter(outcome=Change.FELL.value)["system"].unique(maintain_order=True).to_list():
        return f"Gate failed: {some(list(map(_name, fell)))} fell{_beyond(tolerance)}. {_tested(overall)}"
    undecided = overall.filter(pl.col("outcome").is_in(UNDECIDED))["system"].unique(maintain_order=True)
    if names := [*map(_name, undecided), *lacking]:
        return f"Gate not decided, for {some(names)}. {_tested(overall)}".strip()
    return f"Gate passed: no overall score surely fell{_beyond(tolerance)}. {_tested(overall)}"


def _tested(overall: pl.DataFrame) -> str:
    tested = overall.drop_nulls("p_holm")
    if tested.is_empty():
        return ""
    systems, tasks = (tested[name].unique(maintain_order=True).to_list() for name in ("system", "task"))
    fewest, most = min(tested["n"]), max(tested["n"])
    groups = count(most, "group") if fewest == most else f"{fewest:,} to {most:,} groups"
    return f"It tested the overall score of {some(list(map(_name, systems)))} in {some(tasks)}, on {groups}."
