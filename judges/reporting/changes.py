"""What the changes between two studies say."""

from collections.abc import Iterator

import polars as pl

from judges.analysis.answers import Answers
from judges.analysis.changes import UNDECIDED, Change
from judges.analysis.frames import Row
from judges.spec.errors import some
from judges.spec.task import OVERALL
from judges.stats.arrays import MIN_GROUPS


def _beyond(tolerance: float) -> str:
    return f" by more than {tolerance:g}" if tolerance else ""


def _moved(row: Row) -> str:
    return (
        f"from {row['old']:.2f} to {row['new']:.2f} "
        f"({row['change']:+z.2f}; 95% interval {row['ci_low']:+z.2f} to {row['ci_high']:+z.2f})"
    )


def change_sentences(changes: pl.DataFrame, tolerance: float) -> Iterator[str]:
    overall = changes.filter(dimension=OVERALL)
    for row in overall.filter(outcome=Change.FELL.value).to_dicts():
        yield f"{row['system']} surely fell{_beyond(tolerance)}: {_moved(row)}."
    for row in overall.filter(outcome=Change.MAY_HAVE_FALLEN.value).to_dicts():
        yield (
            f"{row['system']} may have fallen{_beyond(tolerance)}: it went {_moved(row)}, and the items with no score "
            "decide it. Score those, or find out why the judges fail on them."
        )
    for row in overall.filter(outcome=Change.ROSE.value).to_dicts():
        yield f"{row['system']} surely rose: {_moved(row)}."
    unclear = overall.filter(outcome=Change.UNCLEAR.value).sort("ci_low")
    if len(unclear):
        widest = unclear.row(0, named=True)
        sentence = f"No fall{_beyond(tolerance)} and no rise is beyond chance for {some(unclear['system'].to_list())}."
        if widest["ci_low"] < -tolerance:
            sentence += f" A fall of up to {-widest['ci_low']:.2f} is not ruled out for {widest['system']}."
        yield sentence
    if few := overall.filter(outcome=Change.TOO_FEW_GROUPS.value)["system"].to_list():
        yield f"Nothing can be said of {some(few)}: a test needs scores on {MIN_GROUPS} or more groups in each study."


def change_warnings(old: Answers, new: Answers, changes: pl.DataFrame) -> Iterator[str]:
    overall = changes.filter(dimension=OVERALL)
    for answers, column, which in ((old, "old_system", "earlier"), (new, "system", "later")):
        yield from answers.ratings.warnings
        if alone := [name for name in answers.ratings.system_names if name not in overall[column]]:
            yield f"Not compared, since only the {which} study has it: {some(alone)}."
    for row in overall.filter(pl.col("system") != pl.col("old_system")).to_dicts():
        yield f"Each study has one system, so {row['system']} is compared with {row['old_system']}."
    unpaired = overall.filter(~pl.col("paired"), pl.col("outcome") != Change.TOO_FEW_GROUPS.value)["system"].to_list()
    if unpaired:
        yield (
            f"The studies share fewer than {MIN_GROUPS} groups for {some(unpaired)}, so the change is not paired. "
            "It may come from harder or easier prompts, unless both sets are random draws from one source."
        )
    if most := max(overall["left_out"]):
        yield f"Only the groups that both studies have are compared; up to {most:,} others are left out."
    by_dimension = changes.filter(pl.col("dimension") != OVERALL, outcome=Change.FELL.value)
    hidden = by_dimension.join(overall.filter(outcome=Change.FELL.value), on="system", how="anti")
    if len(hidden):
        falls = some([f"{system} on {dimension}" for system, dimension in hidden.select("system", "dimension").rows()])
        yield f"The overall score shows no sure fall, but a dimension does: {falls}."


def gate_sentence(changes: pl.DataFrame, tolerance: float) -> str:
    overall = changes.filter(dimension=OVERALL)
    if fell := overall.filter(outcome=Change.FELL.value)["system"].unique(maintain_order=True).to_list():
        return f"Gate failed: {some(fell)} fell{_beyond(tolerance)}."
    if undecided := overall.filter(pl.col("outcome").is_in(UNDECIDED))["system"].unique(maintain_order=True).to_list():
        return f"Gate not decided, for {some(undecided)}."
    return f"Gate passed: no overall score surely fell{_beyond(tolerance)}."
