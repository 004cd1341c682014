"""What the findings of audits come to: for a gate, for the terminal and for the page, which all say the same."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from enum import Enum

import polars as pl

from judges.auditing.finding import Outcome
from judges.auditing.pairs import PAIR_AUDITS
from judges.common.errors import count, some
from judges.common.options import option
from judges.output.results import DONE, GATE_FAILED, UNFINISHED, Frames
from judges.pairs.baseline import Duel
from judges.pairs.run import PairRun
from judges.stats.arrays import MIN_GROUPS
from judges.study.accounts import unfinished_calls

GATED = (Outcome.FAIL.value, Outcome.INCONCLUSIVE.value, Outcome.UNINFORMATIVE.value)
_DECIDING = [*GATED, Outcome.PASS.value]  # the outcomes of tests with a pass mark


class Decision(Enum):
    """Each has its exit status, what a gate says, and what is said with no gate."""

    PASSED = DONE, "Gate passed", "Audits passed"
    UNDECIDED = UNFINISHED, "Gate not decided", "Audits not decided"
    FAILED = GATE_FAILED, "Gate failed", "Audits not passed"

    def __init__(self, status: int, of_gate: str, of_audits: str) -> None:
        self.status, self.of_gate, self.of_audits = status, of_gate, of_audits


@dataclass(frozen=True)
class Ruling:
    decision: Decision
    reasons: list[str]  # sentences, each of which reads on from the gate's outcome
    scope: str  # what was tested, and what could not be

    def sentences(self, gate: bool) -> list[str]:
        """Without `gate`, they do not speak of one."""
        opening = self.decision.of_gate if gate else self.decision.of_audits
        return [*(f"{opening}: {reason}" for reason in self.reasons), *filter(None, [self.scope])]

    def enforce(self, result: Frames) -> None:
        """Make this the last word of a command, and its exit status."""
        result.summary += self.sentences(gate=True)
        result.status = self.decision.status


DRY_RUN = Ruling(Decision.UNDECIDED, ["a dry run tests nothing."], "")


def audit_ruling(findings: pl.DataFrame, judges: Iterable[str], failed: int = 0, not_asked: int = 0) -> Ruling:
    """A bias that was found fails the gate, whatever calls are lacking. Nothing else does while some are not asked.

    Each of `judges` must have passed a test.
    """
    tests = findings.filter(pl.col("outcome").is_in(_DECIDING))
    passed = count(len(tests.filter(outcome=Outcome.PASS.value)), "test")
    blocked = [f"{judge} is '{outcome}' on {', '.join(audits)}." for judge, outcome, audits in _blocked(findings)]
    scope = _scope(findings)
    if Outcome.FAIL.value in tests["outcome"]:
        return Ruling(Decision.FAILED, blocked, scope)
    if not_asked or ((failed or tests["failed_calls"].sum()) and not (blocked and tests["effect"].count())):
        return Ruling(Decision.UNDECIDED, [f"some calls failed or were not made. {passed} passed on the rest."], scope)
    if blocked:
        return Ruling(Decision.FAILED, blocked, scope)
    if tests.is_empty():
        return Ruling(Decision.UNDECIDED, ["no test with a pass mark could be made."], scope)
    if untested := [label for label in dict.fromkeys(judges) if label not in tests["judge"]]:
        reason = f"no test with a pass mark was made of {some(untested)}. {passed} passed for the other judges."
        return Ruling(Decision.UNDECIDED, [reason], scope)
    return Ruling(Decision.PASSED, [f"{passed} passed, and none failed."], scope)


def _blocked(findings: pl.DataFrame) -> list[tuple[str, str, list[str]]]:
    """Each judge and outcome that stops a gate, with the audits whose worst outcome that is."""
    blocked = findings.filter(pl.col("outcome").is_in(GATED))
    severity = pl.col("outcome").replace_strict({name: Outcome(name).severity for name in GATED})
    worst = blocked.filter(severity == severity.max().over("judge", "audit"))
    audits = pl.col("audit").unique(maintain_order=True)
    return worst.group_by("judge", "outcome", maintain_order=True).agg(audits).rows()


def _by_judge(findings: pl.DataFrame) -> str:
    audits = findings.group_by("judge", maintain_order=True).agg(pl.col("audit").unique(maintain_order=True))
    return some([f"{judge} ({', '.join(names)})" for judge, names in audits.rows()], 5, "; ")


def _scope(findings: pl.DataFrame) -> str:
    unanswered = pl.col("effect").is_null() & (pl.col("failed_calls").fill_null(0) > 0)
    tested = findings.filter(pl.col("outcome").is_in(_DECIDING), ~unanswered)
    untested = findings.join(tested, ["judge", "audit"], "anti", maintain_order="left")
    parts = {"Tested for bias": tested, "Not tested against a pass mark": untested}
    return " ".join(f"{what}: {_by_judge(rows)}." for what, rows in parts.items() if len(rows))


def pairs_ruling(findings: pl.DataFrame, work: PairRun, baseline: str | None) -> Ruling:
    """The gate of `compare`: its judges' audits and, with a baseline, that no system surely loses to that one."""
    findings = findings.filter(pl.col("audit").is_in(list(PAIR_AUDITS)))
    tested = [label for label in work.judges if label in findings["judge"]]  # a cascade's arbiter has no audit
    of_bias = audit_ruling(findings, tested, *unfinished_calls(work.tallies))
    if baseline is None:
        scope = f"Which system is better was not tested: {option('against')} names one that none may lose to."
        return replace(of_bias, scope=f"{of_bias.scope} {scope}".strip())
    duels = work.duels()
    rates = some([f"{duel.system} ({_record(duel)})" for duel in duels if duel.tested], 5, "; ")
    scope = f"Tested for a loss to {baseline}: {rates}. {of_bias.scope}" if rates else of_bias.scope
    losses = [f"{duel.system} surely loses to {baseline}: it {_record(duel)}." for duel in duels if duel.loses]
    if losses or Outcome.FAIL.value in findings["outcome"]:
        return Ruling(Decision.FAILED, losses + (of_bias.reasons if of_bias.decision is Decision.FAILED else []), scope)
    if doubts := [_doubt(duel, baseline) for duel in duels if duel.may_lose or not duel.tested]:
        return Ruling(Decision.UNDECIDED, doubts, scope)
    if duels and (waiting := duels[0].without):
        return Ruling(Decision.UNDECIDED, [f"{some(waiting)} had no vote, for want of verdicts."], scope)
    if of_bias.decision is not Decision.PASSED:
        return replace(of_bias, scope=scope)
    return Ruling(
        Decision.PASSED, [f"no system surely loses to {baseline}. Of the audits, {of_bias.reasons[0]}"], scope
    )


def _record(duel: Duel) -> str:
    return f"wins {duel.win_rate or 0:.0%} in {count(duel.groups, 'group')}"


def _doubt(duel: Duel, baseline: str) -> str:
    if not duel.tested:
        return f"{duel.system} has met {baseline} in {count(duel.groups, 'group')}, and a test needs {MIN_GROUPS}."
    return (
        f"{duel.system} has no text or no verdict in {count(duel.lacking, 'group')} of {baseline}'s, "
        "which could hide a loss."
    )


def audit_sentence(voters: list[str], findings: pl.DataFrame) -> str:
    """What the study's audits say of its panel, and of any other judge that would stop a gate."""
    of_voters = pl.col("judge").is_in(voters)
    tests = findings.filter(of_voters, pl.col("outcome").is_in(_DECIDING))
    sentences = [sentence[0].upper() + sentence[1:] for sentence in _not_passed(tests)]
    if tests.is_empty():
        sentences.append("No bias audit of the panel has a result yet.")
    elif not sentences:
        ruling = audit_ruling(tests, voters)
        audits = some(tests["audit"].unique(maintain_order=True).to_list(), 10)
        passed = f"Audits passed: {count(len(tests), 'test')}, of {audits}."
        sentences.append(passed if ruling.decision is Decision.PASSED else ruling.sentences(gate=False)[0])
    sentences += [f"Outside the panel, {sentence}" for sentence in _not_passed(findings.remove(of_voters))]
    return " ".join(sentences)


def _not_passed(findings: pl.DataFrame) -> Iterator[str]:
    openings = {
        Outcome.FAIL: "audits failed",
        Outcome.UNINFORMATIVE: "audits not passed, as uninformative",
        Outcome.INCONCLUSIVE: "audits not passed, as inconclusive",
    }
    blocked = _blocked(findings)
    for outcome, opening in openings.items():
        if whose := [f"{judge} ({', '.join(audits)})" for judge, worst, audits in blocked if worst == outcome]:
            yield f"{opening}: {some(whose, 3, '; ')}."
