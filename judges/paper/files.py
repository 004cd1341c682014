"""The paper's tables as files, and the sentences that go with them."""

from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath

import polars as pl

from judges.output.files import table_bytes
from judges.output.frames import Row, as_frame
from judges.paper import own_audits
from judges.paper.own_tables import Scored, agreement_summary
from judges.paper.summaries import ALTERED_SCORES
from judges.paper.tables import RANKINGS, TABLES, TF1, Tasks
from judges.scores.answers import Answers
from judges.scores.sentences.gaps import lacking_votes_sentence, limit_sentence, unasked_sentence, whose_sentence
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


def cautions(tasks: Tasks) -> Iterator[str]:
    """What the published method hides about whose records the tables hold, and which they lack."""
    for name, found in tasks.items():
        if repeated := found.repeated_ids():
            yield f"{name}: {len(repeated)} ids repeat, and the tables pool or overwrite their records."
    if lacking := [name for name, found in tasks.items() if found.members_lack_items()]:
        yield f"{some(lacking)}: members lack some items, and the tables take the median of whoever answered."
    if TF1 in tasks:
        columns = {"o4-mini": tasks[TF1].baselines, "selene": tasks[TF1].specialists}
        misnamed = [
            f"{judges[0].name} as {column}"
            for column, judges in columns.items()
            if judges and column not in judges[0].name.lower()
        ]
        if misnamed:
            yield f"The published names are fixed, so they show {' and '.join(misnamed)}."
