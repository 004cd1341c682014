"""What the changes between two studies say, and what the gate makes of them."""

from collections.abc import Iterator

import polars as pl

from judges.changes.systems import UNDECIDED, WINS, Change
from judges.common.errors import count, some
from judges.common.options import option
from judges.items.items import ONE_SYSTEM
from judges.output.results import DONE, GATE_FAILED, UNFINISHED
from judges.output.table import Row
from judges.spec.task import OVERALL
from judges.stats.arrays import MIN_GROUPS
from judges.study.votes import Votes


def _overall(changes: pl.DataFrame, *outcomes: str) -> list[Row]:
    """The rows of the overall score, or those with these outcomes. Each has a `name` to call its system by."""
    named = changes.filter(dimension=OVERALL).with_columns(name=pl.col("system").replace(ONE_SYSTEM, "the system"))
    return [row for row in named.to_dicts() if not outcomes or row["outcome"] in outcomes]


def _distinct(rows: list[Row], column: str = "name") -> list[str]:
    return list(dict.fromkeys(row[column] for row in rows))


def beyond(tolerance: float) -> str:
    return f" by more than {tolerance:g}" if tolerance else ""


def _moved(row: Row) -> str:
    interval = f"95% interval {row['ci_low']:+z.2f} to {row['ci_high']:+z.2f}"
    return f"from {row['old']:z.2f} to {row['new']:z.2f} ({row['change']:+z.2f}; {interval})"


def _sure(row: Row, verb: str) -> str:
    p_value = "below 0.001" if row["p_holm"] < 0.001 else f"{row['p_holm']:.3f}"
    return f"The {row['measure']} of {row['name']} surely {verb}, {_moved(row)}. The one-sided p is {p_value}."


def _lacking(row: Row) -> str:
    sentences = []
    if row["unscored"]:
        sentences.append(f"The later study has no score for {row['unscored']:,} of its items.")
    if row["lost"]:
        compared = f"{row['old_groups'] - row['lost']:,} of the earlier study's {count(row['old_groups'], 'group')}"
        sentences.append(f"Only {compared} have a score in both, with no items dropped.")
    return " ".join([*sentences, "Score the same items in both studies, with every judge."])


def change_sentences(changes: pl.DataFrame, tolerance: float) -> Iterator[str]:
    for row in _overall(changes, Change.FELL):
        yield _sure(row, f"fell{beyond(tolerance)}")
    for row in _overall(changes, Change.MAY_HAVE_FALLEN):
        others = "lack a score in either study" if row["left_out"] else "lack a score"
        yield (
            f"The {row['measure']} of {row['name']} may have fallen{beyond(tolerance)}. It went {_moved(row)}, and "
            f"the items that {others} decide it. {_lacking(row)}"
        )
    for row in _overall(changes, Change.INCOMPLETE):
        yield f"The change of {row['name']} cannot be told. {_lacking(row)}"
    if gone := _distinct(_overall(changes, Change.GONE)):
        yield f"The later study does not have {some(gone)}. Score every system in both studies, under one name."
    for row in _overall(changes, Change.ROSE):
        yield _sure(row, "rose")
    if unclear := _overall(changes.sort("ci_low", maintain_order=True), Change.UNCLEAR):
        within = f"chance and the tolerance of {tolerance:g}" if tolerance else "chance"
        tested = changes.filter(dimension=OVERALL)["p_holm"].count()
        among = f", allowing for {tested:,} systems being tested" if tested > 1 else ""
        yield f"For {some(_distinct(unclear))}, the change is within {within}{among}."
        if unclear[0]["ci_low"] < -tolerance:
            yield f"A fall of up to {-unclear[0]['ci_low']:.2f} is not ruled out for {unclear[0]['name']}."
    if same := _distinct(_overall(changes, Change.SAME_TEXTS)):
        yield f"The texts of {some(same)} are the same in both studies."
    if few := _overall(changes, Change.TOO_FEW_GROUPS):
        need = f"scores on {MIN_GROUPS} or more groups in each study."
        if few[0]["measure"] == WINS:
            need = (
                f"{MIN_GROUPS} or more groups in which it meets the same text of another system in both studies. Keep "
                f"one system as it was, or put both versions into one study and use {option('against')}."
            )
        yield f"Nothing can be said of {some(_distinct(few))}: a test needs {need}"


def change_warnings(old: Votes, new: Votes, changes: pl.DataFrame) -> Iterator[str]:
    yield from old.warnings + new.warnings
    compared = set(changes["system"])
    if added := [name for name in new.system_names if name not in compared]:
        yield f"Not compared, since only the later study has it: {some(added)}."
    for row in _overall(changes.filter(pl.col("system") != pl.col("old_system"))):
        yield f"Each study has one system, so {row['system']} is compared with {row['old_system']}."
    if unpaired := _distinct(_overall(changes.drop_nulls("p_holm").remove("paired"))):
        yield (
            f"The studies share fewer than {MIN_GROUPS} groups for {some(unpaired)}, so the change is not paired. "
            "It may come from harder prompts, unless both sets are random draws from one source."
        )
    fell = changes.filter(outcome=Change.FELL.value)
    hidden = fell.join(fell.filter(dimension=OVERALL), on="system", how="anti")
    if falls := [f"{row['system']} on {row['dimension']}" for row in hidden.to_dicts()]:
        yield f"The overall score shows no sure fall, but a dimension does: {some(falls)}."


def gate_ruling(changes: pl.DataFrame, tolerance: float, lacking: list[str]) -> tuple[int, str]:
    """The exit status, and why. `lacking` names the tasks, judges and items in which a fall could hide."""
    scope = ""
    if tested := _overall(changes.drop_nulls("p_holm")):
        fewest, most = min(row["n"] for row in tested), max(row["n"] for row in tested)
        groups = count(most, "group") if fewest == most else f"{fewest:,} to {most:,} groups"
        systems, tasks = some(_distinct(tested)), some(_distinct(tested, "task"))
        scope = f" It tested the overall score of {systems} in {tasks}, on {groups}."
    if fell := _distinct(_overall(changes, Change.FELL)):
        return GATE_FAILED, f"Gate failed: {some(fell)} fell{beyond(tolerance)}.{scope}"
    if undecided := _distinct(_overall(changes, *UNDECIDED)) + lacking:
        return UNFINISHED, f"Gate not decided, for {some(undecided)}.{scope}"
    return DONE, f"Gate passed: no overall score surely fell{beyond(tolerance)}.{scope}"
