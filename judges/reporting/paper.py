"""The paper's tables as files, and a line for each way that the published ones mislead."""

from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath

import polars as pl

from judges.analysis.answers import Answers
from judges.analysis.frames import Row, as_frame
from judges.analysis.paper import faults, own_audits
from judges.analysis.paper.own_tables import Scored, agreement_summary
from judges.analysis.paper.records import TaskRecords
from judges.analysis.paper.summaries import ALTERED_SCORES
from judges.analysis.paper.tables import RANKINGS, TABLES, TF1, Tasks
from judges.reporting.files import table_bytes
from judges.reporting.gaps import lacking_votes_sentence, limit_sentence, unasked_sentence, whose_sentence
from judges.spec.errors import some
from judges.spec.options import command
from judges.study import layout
from judges.study.folder import Study
from judges.study.summary import json_bytes

FOLDER = layout.PAPER_TABLES
Frames = Mapping[str, pl.DataFrame]


def paper_files(study: Study, tasks: Scored, frames: Frames, format: str) -> dict[PurePosixPath, bytes | None]:
    """The tables, and the summaries. A summary also goes to its place in the layout, unless one is published there."""
    files = {FOLDER / f"{name}.{format}": table_bytes(frames.get(name), f".{format}", digits=4) for name in TABLES}
    for answers in tasks.values():
        for home, content in _summary_files(study, answers).items():
            files[FOLDER / home.name] = content
            if not (answers.ratings.entry.published and (study.root / home).exists()):
                files[home] = content
    return files


def _summary_files(study: Study, answers: Answers) -> dict[PurePosixPath, bytes | None]:
    name = answers.ratings.task.name
    agreement = agreement_summary(answers)
    files = {
        layout.role_folder(name, "primary") / f"{name}_agreement.json": json_bytes(agreement) if agreement else None
    }
    audits = {audit: own_audits.changes(study, answers.ratings, audit) for audit in ALTERED_SCORES}
    if name == TF1:
        audits |= {"length": own_audits.length(answers), "family": own_audits.family(answers)}
    for audit, rows in audits.items():
        files[layout.audit_folder(name, audit) / f"{name}_{audit}_summary.csv"] = table_bytes(as_frame(rows))
    return files


def skipped_sentences(frames: Frames) -> list[str]:
    needs = {
        "table1_panel_agreement": f"{command('run', 'tf1')} (or tf2, tf3) with two or more panel members",
        "table2_panel_vs_proprietary": f"{command('run')} with a panel and `baselines`, on 5 or more items",
        RANKINGS: command("run", "tf1"),
        "table4_bias_audit": command("audit", "tf1", only="position,stability"),
        "table5_cost": f"{command('run', 'tf2')} or {command('run', 'tf3')}",
        "table6_selene_comparison": f"{command('run')} with `specialists`, on 5 or more items",
    }
    return [f"{name} is skipped: it needs the records of {needs[name]}." for name in TABLES if name not in frames]


def headline_sentence(row: Row) -> str:
    return (
        f"The panel's ranking against that of {row['baseline']}: rho = {row['rho']:.3f} (p = {row['p_value']:.2g}), "
        f"tau = {row['tau']:.3f}, over {row['systems']} systems, from {row['source']}."
    )


def own_warnings(tasks: Scored) -> Iterator[str]:
    if any(not member.imported for each in tasks.values() for member in each.ratings.entry.judges.values()):
        yield (
            "Made with this project's rubric wording or audits, these tables are not comparable with the paper's "
            "figures."
        )
    for name, answers in tasks.items():
        gaps = [whose_sentence(answers), lacking_votes_sentence(answers), limit_sentence(answers)]
        for warning in (*answers.ratings.warnings, *gaps, unasked_sentence(answers)):
            if warning:
                yield f"{name}: {warning}"


def cautions(tasks: Tasks, frames: Frames) -> Iterator[str]:
    """Where the published tables mislead."""
    for found in tasks.values():
        yield from _record_cautions(found)
    if TF1 in tasks:
        yield from _fable_cautions(tasks[TF1])
    if RANKINGS in frames:
        yield from _ranking_cautions(frames[RANKINGS]["system"].to_list())
    if "table5_cost" in frames:
        yield from _cost_cautions(frames["table5_cost"].to_dicts())
    if frames:
        yield (
            f"No figure here has an interval, and alpha and rho are pooled over systems. Without the check, "
            f"{command('tables')} writes the tables with intervals, and with these faults mended."
        )


def _record_cautions(found: TaskRecords) -> Iterator[str]:
    name = found.task.name
    if repeated := faults.repeated_ids(found):
        yield (
            f"{name}: {len(repeated)} ids repeat, and the tables pool or overwrite their records. "
            f"{command('report')} leaves such ids out."
        )
    for judge in found.panel:
        if constant := faults.constant_dimensions(found, judge):
            yield (
                f"{name}: {judge.name} is all but constant on {some(constant)}. That lowers table 1, and is no "
                "stability in table 4."
            )
    if faults.members_lack_items(found):
        yield f"{name}: members lack some items, and the tables take the median of whoever answered, with no quorum."
    if family := faults.majority_family(found):
        yield f"The {family} family holds most of the votes, so this panel is not family-diverse."


def _fable_cautions(found: TaskRecords) -> Iterator[str]:
    if effect := faults.most_confounded_length_effect(found):
        yield (
            f"Table 4's length correlation mixes length with generator: {effect.judge} on {effect.dimension} is "
            f"{effect.pooled:.2f} pooled and {effect.within:.2f} within generators."
        )
    if any("fingerprint" not in file.records[0] for file in found.audit_files("position")):
        yield "Table 4's position audit swapped the texts but not the headings, so the fable was shown as the prompt."
    if found.panel and not faults.has_texts_of_a_judges_family(found):
        yield "No text is from a judge's family, so family bias is not testable here. It is not zero."
    misnamed = [
        f"{judges[0].name} as {column}"
        for column, judges in (("o4-mini", found.baselines), ("selene", found.specialists))
        if judges and column not in judges[0].name.lower()
    ]
    if misnamed:
        yield f"Table 3's column names are fixed: it shows {' and '.join(misnamed)}."


def _ranking_cautions(systems: list[str]) -> Iterator[str]:
    if "unknown" in systems:
        yield (
            "Table 3 ranks records with no generator as one system, `unknown`. "
            f"{command('report')} joins them to the samples."
        )
    if untrimmed := [repr(system) for system in systems if system != system.strip()]:
        yield f"Table 3 keeps the stray space in {some(untrimmed)}."


def _cost_cautions(costs: list[Row]) -> Iterator[str]:
    mispriced = {row["judge"] for row in costs if row["role"] == "proprietary" and "o4-mini" not in row["judge"]}
    if mispriced:
        yield f"Table 5 bills {some(sorted(mispriced))} at o4-mini's price. {command('report')} prices each model."
    if any(row["role"] == "panel" and row["input_tokens"] == 0 for row in costs):
        yield "Table 5 has panel rows with 0 tokens, since a published summary covers only the last run."
