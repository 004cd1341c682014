"""The biases that verdicts on pairs show, as rows of a scorecard."""

from collections.abc import Iterable

import polars as pl

from judges.auditing.advice import NOTHING_TO_DO
from judges.auditing.outcomes import Outcome
from judges.auditing.pair_biases import TOLERANCE, Bias, PairAudit
from judges.auditing.scorecard import SCHEMA
from judges.items.pairs import PREFERENCE
from judges.scores.references import PEOPLE

_PICKS = {
    PairAudit.POSITION: "the text shown first",
    PairAudit.LENGTH: "the longer text",
    PairAudit.FAMILY: "its own family's text",
}
_IF_FOUND = {
    PairAudit.POSITION: "Asking in both orders turns those verdicts into ties, so it decides less than it seems to.",
    PairAudit.LENGTH: "Go by `length_controlled`, or replace this judge.",
    PairAudit.FAMILY: "Do not let this judge compare systems of its own family.",
}
_NEEDS = {
    PairAudit.POSITION: "pairs that it judged in both orders",
    PairAudit.LENGTH: "the texts, and pairs of different lengths",
    PairAudit.FAMILY: "systems in and outside its family, and people or a judge of another family on the same pairs",
}


def pair_findings(biases: Iterable[Bias]) -> pl.DataFrame:
    about = {"dimension": PREFERENCE, "tolerance": TOLERANCE}
    rows = [
        about
        | bias.effect.columns("effect", -1, 1)
        | {"judge": bias.judge, "audit": bias.audit.value, "outcome": bias.outcome.value, "advice": _advice(bias)}
        | {"failed_calls": bias.failed}
        for bias in biases
    ]
    return pl.DataFrame(rows, SCHEMA)


def _advice(bias: Bias) -> str:
    if bias.outcome is Outcome.NOT_TESTABLE:
        return f"Not tested: it needs {_NEEDS[bias.audit]}."
    if bias.outcome is Outcome.UNINFORMATIVE:
        return "Its two orders name the same winner no more often than chance would. Do not rely on it here."
    seen = f"picks {_PICKS[bias.audit]} {bias.share:.0%} of the time"
    if bias.reference and bias.share is not None and bias.effect.value is not None:
        seen += f", and the {bias.reference} {bias.share - bias.effect.value:z.0%}"
    if bias.consistent is not None:
        seen += f", and gives {bias.consistent:.0%} of the pairs the same outcome in both orders"
    if bias.outcome is Outcome.PASS:
        return f"{NOTHING_TO_DO}: it {seen}."
    if bias.outcome is Outcome.FAIL:
        return f"It {seen}. {_IF_FOUND[bias.audit]}"
    if bias.audit is PairAudit.LENGTH and bias.reference != PEOPLE:
        return f"It {seen}. People's verdicts would show whether the longer texts are better."
    more = "systems" if bias.audit is PairAudit.FAMILY else "groups"
    return (
        f"It {seen}. A bias of {TOLERANCE:.0%} of the pairs is neither shown nor ruled out; more {more} may settle it."
    )
