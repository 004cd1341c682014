"""What the findings of audits come to: for a gate, for the terminal and for the page, which all say the same."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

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
_OPENINGS = {  # by exit status, what is said with no gate and with one
    DONE: ("Audits passed", "Gate passed"),
    UNFINISHED: ("Audits not decided", "Gate not decided"),
    GATE_FAILED: ("Audits not passed", "Gate failed"),
}


@dataclass(frozen=True)
class Ruling:
    status: int  # the exit status of a command with a gate
    reasons: list[str]  # sentences, each of which reads on from the gate's outcome
    scope: str  # what was tested, and what could not be

    def sentences(self, gate: bool) -> list[str]:
        """Without `gate`, they do not speak of one."""
        opening = _OPENINGS[self.status][gate]
        return [*(f"{opening}: {reason}" for reason in self.reasons), *filter(None, [self.scope])]

    def enforce(self, result: Frames) -> None:
        """Make this the last word of a command, and its exit status."""
        result.summary += self.sentences(gate=True)
        result.status = self.status


DRY_RUN = Ruling(UNFINISHED, ["a dry run tests nothing."], "")


def audit_ruling(findings: pl.DataFrame, judges: Iterable[str], failed: int = 0, not_asked: int = 0) -> Ruling:
    """A bias that was found fails the gate, whatever calls are lacking. Nothing else does while some are not asked.

    Each of `judges` must have passed a test.
    """
    tests = findings.filter(pl.col("outcome").is_in(_DECIDING))
    passed = count(len(tests.filter(outcome=Outcome.PASS.value)), "test")
    worst = _audits_by(_blocking(findings), "judge", "outcome")
    blocked = [f"{judge} is '{outcome}' on {audits}." for judge, outcome, audits in worst]
    scope = _scope(findings)
    if Outcome.FAIL.value in tests["outcome"]:
        return Ruling(GATE_FAILED, blocked, scope)
    if not_asked or ((failed or tests["failed_calls"].sum()) and not (blocked and tests["effect"].count())):
        return Ruling(UNFINISHED, [f"some calls failed or were not made. {passed} passed on the rest."], scope)
    if blocked:
        return Ruling(GATE_FAILED, blocked, scope)
    if tests.is_empty():
        return Ruling(UNFINISHED, ["no test with a pass mark could be made."], scope)
    if untested := [label for label in dict.fromkeys(judges) if label not in tests["judge"]]:
        reason = f"no test with a pass mark was made of {some(untested)}. {passed} passed for the other judges."
        return Ruling(UNFINISHED, [reason], scope)
    return Ruling(DONE, [f"{passed} passed, and none failed."], scope)


def _blocking(findings: pl.DataFrame) -> pl.DataFrame:
    """The findings that stop a gate, and have the worst outcome of their judge's audit."""
    severity = pl.col("outcome").replace_strict({name: Outcome(name).severity for name in GATED})
    return findings.filter(pl.col("outcome").is_in(GATED)).filter(severity == severity.max().over("judge", "audit"))


def _audits_by(findings: pl.DataFrame, *keys: str) -> list[tuple[str, ...]]:
    audits = pl.col("audit").unique(maintain_order=True).str.join(", ")
    return findings.group_by(keys, maintain_order=True).agg(audits).rows()


def _by_judge(findings: pl.DataFrame, most: int = 5) -> str:
    return some([f"{judge} ({audits})" for judge, audits in _audits_by(findings, "judge")], most, "; ")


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
        return Ruling(GATE_FAILED, losses + (of_bias.reasons if of_bias.status == GATE_FAILED else []), scope)
    if doubts := [_doubt(duel, baseline) for duel in duels if duel.may_lose or not duel.tested]:
        return Ruling(UNFINISHED, doubts, scope)
    if duels and (waiting := duels[0].without):
        return Ruling(UNFINISHED, [f"{some(waiting)} had no vote, for want of verdicts."], scope)
    if of_bias.status != DONE:
        return replace(of_bias, scope=scope)
    return Ruling(DONE, [f"no system surely loses to {baseline}. Of the audits, {of_bias.reasons[0]}"], scope)


def _record(duel: Duel) -> str:
    return f"wins {duel.win_rate or 0:.0%} in {count(duel.groups, 'group')}"


def _doubt(duel: Duel, baseline: str) -> str:
    if not duel.tested:
        return f"{duel.system} has met {baseline} in {count(duel.groups, 'group')}, and a test needs {MIN_GROUPS}."
    lacking = count(duel.lacking, "group")
    return f"{duel.system} has no text or no verdict in {lacking} of {baseline}'s, which could hide a loss."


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
        sentences.append(passed if ruling.status == DONE else ruling.sentences(gate=False)[0])
    sentences += [f"Outside the panel, {sentence}" for sentence in _not_passed(findings.remove(of_voters))]
    return " ".join(sentences)


def _not_passed(findings: pl.DataFrame) -> Iterator[str]:
    blocking = _blocking(findings)
    for outcome in sorted(set(blocking["outcome"]), key=list(Outcome).index):
        how = "failed" if outcome == Outcome.FAIL else f"not passed, as {outcome}"
        yield f"audits {how}: {_by_judge(blocking.filter(outcome=outcome), 3)}."
