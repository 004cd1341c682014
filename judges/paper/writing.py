"""Writing a study's own six tables, with the summaries behind them."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePosixPath

from judges.output.files import table_bytes
from judges.output.results import Frames
from judges.paper.outline import KEYS, TF1, Published, as_frame, headlines, summary
from judges.paper.own_tables import Summaries, own_tables
from judges.paper.tables import HEADLINE
from judges.scores.answers import Answers
from judges.scores.sentences.gaps import lacking_votes_sentence, limit_sentence, unasked_sentence, whose_sentence
from judges.study import layout
from judges.study.folder import Study
from judges.study.ratings import load_ratings
from judges.study.summary import json_bytes


def write_tables(study: Study, names: Sequence[str], published: Published, format: str) -> Frames:
    """`names` are the paper's tasks that the study holds."""
    tasks = {name: Answers.counting(load_ratings(study, name).under("median")) for name in names}
    summaries = {name: Summaries.of(study, answers) for name, answers in tasks.items()}
    computed = own_tables(study, tasks, summaries)
    baselines = tasks[TF1].members("baseline") if TF1 in tasks else ()
    frames = computed | {"headline": HEADLINE.frame(headlines(computed, published, baselines))}
    sentences = list(summary(frames))
    if computed:
        folder = layout.PAPER_TABLES
        files = {folder / f"{name}.{format}": table_bytes(computed.get(name), f".{format}", digits=4) for name in KEYS}
        for name, of_task in summaries.items():
            files.update(_summary_files(study, name, of_task))
        study.write_files(files)
        sentences.append(f"Wrote {len(computed)} tables to {study.root / folder}.")
    return Frames(frames, sentences, _warnings(tasks))


def _summary_files(study: Study, task: str, summaries: Summaries) -> Iterator[tuple[PurePosixPath, bytes | None]]:
    """Each goes beside the tables, and to its place in the published layout unless one is published there."""
    contents = {"agreement": json_bytes(summaries.agreement) if summaries.agreement else None}
    contents |= {audit: table_bytes(as_frame(rows)) for audit, rows in summaries.audits.items()}
    for name, content in contents.items():
        home = layout.paper_summary(task, name)
        yield layout.PAPER_TABLES / home.name, content
        if not (study.entry(task).published and (study.root / home).exists()):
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
