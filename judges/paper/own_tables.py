"""The paper's six tables for any study: under its own names and prices, from the figures that a report has."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, combinations, product
from pathlib import PurePosixPath

import numpy as np
import polars as pl

from judges.output.files import json_bytes, table_bytes
from judges.output.results import Frames
from judges.output.table import Row
from judges.paper import own_audits
from judges.paper.outline import (
    ALTERED_SCORES,
    KEYS,
    MIN_COMMON_ITEMS,
    PANEL_COLUMN,
    TF1,
    Published,
    as_frame,
    cost_row,
    linear_kappa,
    rho_and_p,
    six_tables,
    with_headline,
)
from judges.scores.agreement import ALPHA, agreement_frame
from judges.scores.answers import Answers
from judges.scores.members import as_reference
from judges.scores.ranking import Ranking
from judges.scores.sentences.gaps import lacking_votes_sentence, limit_sentence, unasked_sentence, whose_sentence
from judges.scores.usage import usage_frame
from judges.stats.arrays import Floats, present
from judges.stats.correlation import rho_within, spearman
from judges.study import layout
from judges.study.folder import Study
from judges.study.manifest import Member
from judges.study.ratings import PANEL, load_ratings

_ROLES = {"primary": "panel", "arbiter": "panel", "baseline": "proprietary", "specialist": "specialist"}


def write_tables(study: Study, names: Sequence[str], published: Published, format: str) -> Frames:
    """Write the tables that the study has records for, and the summaries behind them. `names` are the paper's tasks."""
    tasks = {name: Answers.counting(load_ratings(study, name).under("median")) for name in names}
    agreements = {name: list(_agreement(answers)) for name, answers in tasks.items()}
    audits = {name: own_audits.summaries(study, answers) for name, answers in tasks.items()}
    in_table_1 = ("dimension", ALPHA, "mean_weighted_kappa", "ci_low", "ci_high", "alpha_within")
    computed = six_tables(
        ({"task": name} | {column: row[column] for column in in_table_1} for name in tasks for row in agreements[name]),
        chain(*map(_against_baselines, tasks.values())),
        _rankings(tasks[TF1]) if TF1 in tasks else (),
        _bias(audits[TF1]) if TF1 in tasks else (),
        chain(*(_cost(answers) for name, answers in tasks.items() if name != TF1)),
        chain(*map(_specialists, tasks.values())),
    )
    frames, sentences = with_headline(computed, published, tasks[TF1].members("baseline") if TF1 in tasks else ())
    if computed:
        folder = layout.PAPER_TABLES
        files = {folder / f"{name}.{format}": table_bytes(computed.get(name), f".{format}", digits=4) for name in KEYS}
        for name, answers in tasks.items():
            files.update(_summary_files(study, answers, agreements[name], audits[name]))
        study.write_files(files)
        sentences.append(f"Wrote {len(computed)} tables to {study.root / folder}.")
    return Frames(frames, sentences, _warnings(tasks))


def _summary_files(
    study: Study, answers: Answers, agreement: list[Row], audits: Mapping[str, list[Row]]
) -> Iterator[tuple[PurePosixPath, bytes | None]]:
    """Each goes beside the tables, and to its place in the published layout unless one is published there."""
    task, labels = answers.task.name, answers.comparable
    summary = {"task": task, "n_judges": len(labels), "judges": labels, "agreement": agreement}
    contents = {"agreement": json_bytes(summary) if len(labels) > 1 else None}
    contents |= {audit: table_bytes(as_frame(rows)) for audit, rows in audits.items()}
    for name, content in contents.items():
        home = layout.paper_summary(task, name)
        yield layout.PAPER_TABLES / home.name, content
        if not (answers.entry.published and (study.root / home).exists()):
            yield home, content


def _warnings(tasks: Mapping[str, Answers]) -> Iterator[str]:
    if any(not member.imported for each in tasks.values() for member in each.judges.values()):
        yield (
            "Made with this project's rubric wording or audits, these tables are not comparable with the paper's "
            "figures."
        )
    for name, answers in tasks.items():
        gaps = [whose_sentence(answers), lacking_votes_sentence(answers), limit_sentence(answers)]
        for warning in (*answers.warnings, *gaps, unasked_sentence(answers)):
            if warning:
                yield f"{name}: {warning}"


def _agreement(answers: Answers) -> Iterator[Row]:
    if len(answers.comparable) < 2:
        return
    alphas = agreement_frame(answers, answers.comparable).filter(statistic=ALPHA)
    members = [as_reference(answers, label) for label in answers.comparable]
    for alpha in alphas.filter(pl.col("dimension").is_in(answers.task.scales)).to_dicts():
        name = alpha["dimension"]
        kappas = [k for a, b in combinations(members, 2) if (k := linear_kappa(a[name], b[name])) is not None]
        yield {
            "dimension": name,
            ALPHA: alpha["value"],
            "mean_weighted_kappa": float(np.mean(kappas)) if kappas else None,
            "min_weighted_kappa": min(kappas, default=None),
            "n_judge_pairs": len(kappas),
            **{column: alpha[column] for column in ("ci_low", "ci_high", "alpha_within")},
        }


def _bias(audits: Mapping[str, list[Row]]) -> Iterator[Row]:
    columns = ("judge", "dimension", "exact_match_rate", "mean_abs_delta", "length_rho", "n", "note")
    for audit in (*ALTERED_SCORES, "length"):
        for row in audits[audit]:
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


def _against_baselines(answers: Answers) -> Iterator[Row]:
    for label in answers.members("baseline"):
        for row in _correlations(answers, answers.by_dimension(answers.combined, PANEL), as_reference(answers, label)):
            yield {"task": answers.task.name, "proprietary": label, **row}


def _specialists(answers: Answers) -> Iterator[Row]:
    others = [("panel", answers.by_dimension(answers.combined, PANEL))]
    others += [(label, as_reference(answers, label)) for label in answers.members("baseline")]
    for label, (other, scores) in product(answers.members("specialist"), others):
        for row in _correlations(answers, as_reference(answers, label), scores):
            yield {"task": answers.task.name, "comparison": f"{label}_vs_{other}", **row}


def _rankings(answers: Answers) -> Iterator[Row]:
    """The panel's ranking as a report has it, and that of each baseline and specialist as if it were the panel."""
    sources = {PANEL_COLUMN: answers} if answers.voters else {}
    for role in ("baseline", "specialist"):
        sources |= {label: answers.of_one(label) for label in answers.members(role)}
    rankings = {
        label: Ranking(each).frames["ranking"].rows_by_key("system", named=True, unique=True)
        for label, each in sources.items()
        if each.has_quorum.any()
    }
    for system in sorted(answers.system_names) if rankings else ():
        row: Row = {"system": system}
        for columns in ({"composite": "score", "rank": "rank"}, {"ci_low": "ci_low", "ci_high": "ci_high"}):
            for label, ranking in rankings.items():
                row |= {f"{heading}_{label}": ranking[system][column] for heading, column in columns.items()}
        yield row


def _cost(answers: Answers) -> Iterator[Row]:
    for usage in usage_frame(answers).to_dicts():
        label = usage["judge"]
        used = [usage[column] for column in ("records", "input_tokens", "output_tokens", "seconds")]
        endpoint = _endpoint(answers.judges[label])
        yield cost_row(answers.task.name, label, _ROLES[usage["role"]], *used, endpoint, usage["dollars"])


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
