"""What is said of a judge that has just been learnt."""

from collections.abc import Iterator

from judges.common.errors import listed
from judges.common.options import option
from judges.learning.lesson import Learnt
from judges.output.table import Row
from judges.scores.answers import Answers
from judges.spec.learned import ACCURATE, FAST
from judges.spec.task import OVERALL

_WORTH_IT = 0.01  # in rho
_MOSTLY_SYSTEMS = 0.5  # the figure within systems, as a share of the pooled one


def _figure(row: Row, name: str, prefix: str = "", form: str = "z.2f") -> str:
    low, high = row.get(f"{prefix}ci_low"), row.get(f"{prefix}ci_high")
    return f"{row[name]:{form}}" + ("" if low is None else f" ({low:{form}} to {high:{form}})")


def _main_row(learnt: Learnt) -> Row | None:
    """That of the overall score, or else of the first dimension that was learnt."""
    measured = [row for row in learnt.rows if row.get("rho") is not None]
    return next((row for row in measured if row["learnt"]), measured[0] if measured else None)


def _whose(learnt: Learnt) -> str:
    labels = learnt.labels
    source = {"panel": "the panel"}.get(labels.source, labels.source)
    scale = f" on the scale {labels.scale}" if labels.scale else ""
    return f"the labels of {source}{scale} for {labels.items:,} items"


def summary(learnt: Learnt, judge: str, answers: Answers) -> Iterator[str]:
    row, has_systems = _main_row(learnt), len(answers.system_names) > 1
    if learnt.card is None or row is None:
        measured = f" Held out, its rho on {row['dimension']} is {_figure(row, 'rho')}." if row else ""
        if row and (row["ci_low"] or 0) > 0:
            measured += " Held-out figures of mere noise vary more than such an interval shows, so that is not enough."
        yield f"No judge is written, since nothing beyond chance was learnt from {_whose(learnt)}.{measured}"
        return
    within = ""
    if has_systems and row["rho_within"] is not None:
        within = f", and {_figure(row, 'rho_within', 'within_')} within systems"
    yield (
        f"{judge} learnt from {_whose(learnt)}. On groups that it had not seen, its rho with them on "
        f"{row['dimension']} is {_figure(row, 'rho')}{within}."
    )
    if row.get("gain") is not None:
        panel = "the earlier judge of this name" if answers.voters == [judge] else "the panel"
        yield _beside_the_panel(row, panel, has_systems)
    if row["rho_doubled"] - row["rho"] >= _WORTH_IT:
        yield f"Twice as many labels would likely bring it to about {row['rho_doubled']:.2f}."
    else:
        yield f"Twice as many labels would likely add less than {_WORTH_IT}."
    if row["dimension"] == OVERALL and len(learnt.counted) < len(answers.task.weights):
        yield f"The overall label is made of {listed(learnt.counted, most=10)} alone."
    if learnt.labels.scale:
        low, high = learnt.card.task.scale
        yield f"It scores on the task's own scale, from {low} to {high}."


def _beside_the_panel(row: Row, panel: str, has_systems: bool) -> str:
    items = "the same items" if row["compared"] == row["labels"] else f"{row['compared']:,} of those items"
    within = (
        f", and {row['before_within']:z.2f} within systems" if has_systems and row["before_within"] is not None else ""
    )
    low, high = row["gain_ci_low"], row["gain_ci_high"]
    verdict = "which could be chance"
    if low is not None and not low <= 0 <= high:
        verdict = "so the learned judge is better" if low > 0 else f"so {panel} is better"
    gain = _figure(row, "gain", "gain_", "+z.2f")
    return f"On {items} {panel} has {row['before']:z.2f}{within}. The gain is {gain}, {verdict}."


def advice_without_a_judge(reader: str) -> str:
    other = f", or try {option('reader', ACCURATE)}" if reader == FAST else ""
    return f"Check that each label is its own item's, and that the raters agree. Then label more items{other}."


def warnings(learnt: Learnt, answers: Answers) -> Iterator[str]:
    yield from learnt.warnings
    row = _main_row(learnt)
    if learnt.card is None or row is None:
        return
    if by_chance := [each["dimension"] for each in learnt.rows if each["labels"] and not each["learnt"]]:
        yield f"Its agreement on {listed(by_chance, most=10)} could be chance, so it has not learnt that."
    if (
        len(answers.system_names) > 1
        and row["rho_within"] is not None
        and row["rho_within"] < _MOSTLY_SYSTEMS * row["rho"]
    ):
        yield (
            "Much of its agreement comes from telling the systems apart, perhaps by their style. It is less sure among "
            "one system's texts, and may misjudge a system that it has not seen."
        )
