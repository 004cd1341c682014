"""The paper's six tables for any study: under its own names and prices, from the figures that a report has."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np
import polars as pl

from judges.output.table import Row
from judges.paper import own_audits
from judges.paper.outline import (
    ALTERED_SCORES,
    MIN_COMMON_ITEMS,
    PANEL_COLUMN,
    TF1,
    linear_kappa,
    rho_and_p,
    six_tables,
)
from judges.scores.agreement import ALPHA, agreement_frame
from judges.scores.answers import Answers
from judges.scores.members import as_reference
from judges.scores.ranking import rank_systems
from judges.scores.usage import usage_frame
from judges.stats.arrays import Floats, present
from judges.stats.correlation import rho_within, spearman
from judges.study.folder import Study
from judges.study.manifest import Member

_ROLES = {"primary": "panel", "arbiter": "panel", "baseline": "proprietary", "specialist": "specialist"}


@dataclass(frozen=True)
class Summaries:
    """One task's summaries, from which tables 1 and 4 take some of the columns."""

    agreement: Row  # empty for a panel of one
    audits: dict[str, list[Row]]

    @classmethod
    def of(cls, study: Study, answers: Answers) -> Self:
        audits = {audit: list(own_audits.changes(study, answers, audit)) for audit in ALTERED_SCORES}
        if answers.task.name == TF1:
            audits |= {"length": list(own_audits.length(answers)), "family": list(own_audits.family(answers))}
        return cls(_agreement_summary(answers), audits)


def own_tables(
    study: Study, tasks: Mapping[str, Answers], summaries: Mapping[str, Summaries]
) -> dict[str, pl.DataFrame]:
    """The tables that the study has records for, under their published names. `tasks` are under the median."""
    return six_tables(
        _agreement(summaries),
        _against_baselines(tasks),
        _rankings(tasks[TF1]) if TF1 in tasks else (),
        _bias(summaries[TF1]) if TF1 in tasks else (),
        _cost(study, tasks),
        _specialists(tasks),
    )


def _agreement_summary(answers: Answers) -> Row:
    ratings, labels = answers, answers.comparable
    if len(labels) < 2:
        return {}
    alphas = agreement_frame(ratings, labels).filter(statistic=ALPHA)
    members = [as_reference(answers, label) for label in labels]
    rows = []
    for alpha in alphas.filter(pl.col("dimension").is_in(ratings.task.scales)).to_dicts():
        name = alpha["dimension"]
        kappas = [k for a, b in combinations(members, 2) if (k := linear_kappa(a[name], b[name])) is not None]
        rows.append(
            {
                "dimension": name,
                ALPHA: alpha["value"],
                "mean_weighted_kappa": float(np.mean(kappas)) if kappas else None,
                "min_weighted_kappa": min(kappas, default=None),
                "n_judge_pairs": len(kappas),
                **{column: alpha[column] for column in ("ci_low", "ci_high", "alpha_within")},
            }
        )
    return {"task": ratings.task.name, "n_judges": len(labels), "judges": labels, "agreement": rows}


def _agreement(summaries: Mapping[str, Summaries]) -> Iterator[Row]:
    columns = ("dimension", ALPHA, "mean_weighted_kappa", "ci_low", "ci_high", "alpha_within")
    for name, of_task in summaries.items():
        for row in of_task.agreement.get("agreement", ()):
            yield {"task": name} | {column: row[column] for column in columns}


def _bias(summaries: Summaries) -> Iterator[Row]:
    columns = ("judge", "dimension", "exact_match_rate", "mean_abs_delta", "length_rho", "n", "note")
    for audit in (*ALTERED_SCORES, "length"):
        for row in summaries.audits[audit]:
            if audit != "length" or row["length_rho"] is not None:
                yield {"audit": audit} | {column: row.get(column) for column in columns}


def _correlations(answers: Answers, ours: Mapping[str, Floats], theirs: Mapping[str, Floats]) -> Iterator[Row]:
    """The p-value is the larger of two: with each item as a draw, and with each group as one."""
    for name in answers.task.scales:
        both = present(ours[name], theirs[name])
        if both.sum() < MIN_COMMON_ITEMS:
            continue
        estimate = spearman(ours[name], theirs[name], answers.groups)
        _, by_items = rho_and_p(list(ours[name][both]), list(theirs[name][both]))
        by_groups = estimate.p_value()
        low, high = estimate.interval(-1, 1)
        yield {
            "dimension": name,
            "spearman_rho": estimate.value,
            "p_value": None if by_groups is None else max(by_groups, by_items),
            "n": estimate.n,
            "ci_low": low,
            "ci_high": high,
            "rho_within": rho_within(ours[name], theirs[name], answers.systems),
        }


def _against_baselines(tasks: Mapping[str, Answers]) -> Iterator[Row]:
    for name, answers in tasks.items():
        panel = answers.by_dimension(answers.combined)
        for label in answers.members("baseline"):
            for row in _correlations(answers, panel, as_reference(answers, label)):
                yield {"task": name, "proprietary": label, **row}


def _specialists(tasks: Mapping[str, Answers]) -> Iterator[Row]:
    for name, answers in tasks.items():
        ratings = answers
        others = [("panel", ratings.by_dimension(answers.combined))]
        others += [(label, as_reference(answers, label)) for label in ratings.members("baseline")]
        for label in ratings.members("specialist"):
            for other, scores in others:
                for row in _correlations(answers, as_reference(answers, label), scores):
                    yield {"task": name, "comparison": f"{label}_vs_{other}", **row}


def _rankings(answers: Answers) -> Iterator[Row]:
    """The panel's ranking as a report has it, and that of each baseline and specialist as if it were the panel."""
    sources = {PANEL_COLUMN: answers} if answers.voters else {}
    sources |= {
        label: answers.of_one(label) for label in (*answers.members("baseline"), *answers.members("specialist"))
    }
    rankings = {
        label: rank_systems(each).frames["ranking"].rows_by_key("system", named=True, unique=True)
        for label, each in sources.items()
        if each.has_quorum.any()
    }
    for system in sorted(answers.system_names) if rankings else ():
        row: Row = {"system": system}
        for columns in ({"composite": "score", "rank": "rank"}, {"ci_low": "ci_low", "ci_high": "ci_high"}):
            for label, ranking in rankings.items():
                row |= {f"{heading}_{label}": ranking[system][column] for heading, column in columns.items()}
        yield row


def _cost(study: Study, tasks: Mapping[str, Answers]) -> Iterator[Row]:
    for name, answers in tasks.items():
        if name == TF1:
            continue
        for usage in usage_frame(answers).to_dicts():
            yield {
                "task": name,
                "judge": usage["judge"],
                "role": _ROLES[usage["role"]],
                "items": usage["records"],
                "input_tokens": usage["input_tokens"],
                "output_tokens": usage["output_tokens"],
                "elapsed_seconds": usage["seconds"],
                "endpoint": _endpoint(answers.judges[usage["judge"]]),
                "estimated_cost_usd": usage["dollars"],
            }


def _endpoint(member: Member) -> str:
    """The kind of place that a judge ran in. Its address may be private."""
    judge = member.judge
    if member.imported:
        return "imported"
    if judge.is_embedded:
        return "embedded"
    if judge.provider == "ollama":
        return "ollama"
    return "server" if judge.base_url else judge.model.partition("/")[0]
