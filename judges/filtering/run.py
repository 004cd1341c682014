"""One filter, from its shards to its account."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from judges.common.errors import InputError, JudgesError, count
from judges.common.options import option
from judges.filtering import sentences
from judges.filtering.account import Account
from judges.filtering.cut import Rule
from judges.filtering.folder import KeptFolder
from judges.filtering.judging import NO_ROWS, Judged, panels_work, rows_for, voters_of
from judges.filtering.passes import Passes
from judges.filtering.sample import Drawn, Sample
from judges.filtering.scoring import LearnedJudge, Scoring
from judges.filtering.shards import Files, Reading
from judges.filtering.tables import TABLES
from judges.learning.tables import LEARNED, learned_frame
from judges.output.files import table_bytes
from judges.output.results import DONE, GATE_FAILED, UNFINISHED, Frames
from judges.scores.run import ScoreRun
from judges.spec.causes import Cause
from judges.spec.judge import Judge
from judges.spec.learned import ACCURATE, FAST
from judges.spec.panel import TaskPanel
from judges.spec.task import OVERALL
from judges.study.driver import CallOptions
from judges.study.folder import Study

_ROWS_TO_LOOK_AT = 300  # where no panel is asked
_MOST_UNFAMILIAR = 0.25  # of those, for a judge that was learnt on other rows


class FilterRun:
    """Making one checks its arguments, and changes nothing."""

    def __init__(
        self, study: Study, files: Files, reading: Reading, rule: Rule, out: Path, learned: Judge | None, on_ray: bool
    ) -> None:
        self._study, self._files, self._reading, self._rule, self._on_ray = study, files, reading, rule, on_ray
        self._folder = KeptFolder(out, files.root)
        self._folder.check(files.shards, files.read_in_full)
        if study.root.resolve().is_relative_to(out.resolve()):
            raise InputError(f"{option('out')} is for the kept rows alone. Give {option('study')} a folder outside it.")
        self._judge = learned and self._as_learned(learned)
        self._drawn: dict[str, Drawn] = {}

    def _as_learned(self, judge: Judge) -> LearnedJudge:
        judge.card.check_task(self._reading.task, judge.folder)
        if OVERALL in judge.card.unlearnt:
            raise InputError(f"{judge.model} has learnt no overall score, so it cannot filter. Leave it out.")
        try:
            weights = judge.card.read_weights(judge.folder)
        except ValueError as error:
            raise InputError(f"{error}.") from None
        # The task may weigh its dimensions otherwise than it did then.
        task = self._reading.task.model_copy(update={"examples": ()})
        return LearnedJudge(judge.model, judge.card.model_copy(update={"task": task}), weights)

    def _draw(self, size: int, seed: int) -> None:
        self._sample = Sample(self._files.source, self._files.shards, self._reading, size, seed)
        if not self._judge:
            return
        rows = self._sample.rows[:_ROWS_TO_LOOK_AT]
        unscored = int(np.isnan(self._judge.scores([row.fields for row in rows])).sum())
        if unscored > _MOST_UNFAMILIAR * len(rows):
            raise InputError(
                f"{self._judge.name} gives no score to {unscored:,} of {count(len(rows), 'row')} drawn from "
                f"{self._files.source}, which are unlike those that it learnt from. Leave it out, to learn another."
            )

    def without_a_panel(self, seed: int) -> Frames:
        assert self._judge
        self._draw(_ROWS_TO_LOOK_AT, seed)
        return self._filter(self._judge, NO_ROWS)

    def panels_work(self, panel: TaskPanel, options: CallOptions, calls: int, seed: int) -> ScoreRun:
        panel = voters_of(panel)
        self._draw(rows_for(calls, panel), seed)
        work, self._drawn = panels_work(self._study, self._reading.task, self._sample, panel, options, calls)
        return work

    def after_the_panel(self, work: ScoreRun, asked: Frames, reader: str) -> Frames:
        """`asked` has the frame `calls`. A few failed calls, or those that a cap spared, leave nothing to do."""
        said = f"Records: {asked['calls']['new'].sum():,} new, {asked['calls']['reused'].sum():,} reused."
        if any(tally.stopped and tally.stopped.cause != Cause.BUDGET for tally in work.tallies.values()):
            stopped = "No row is written, since a judge has stopped. The same command goes on from its records."
            return Frames(asked, [stopped, said], asked.warnings, UNFINISHED)
        found = self._learn_and_filter(Judged.load(self._study, self._reading.task, self._drawn), reader)
        warnings = [*asked.warnings, *found.warnings]
        return Frames({**found, **asked}, [*found.summary, said], warnings, found.status, headline=found.headline)

    def _learn_and_filter(self, judged: Judged, reader: str) -> Frames:
        frames: dict[str, pl.DataFrame] = {}
        warnings: list[str] = []
        if judge := self._judge:
            judged = judged.holding_out_the_unseen(judge)
        else:
            learnt, judge = judged.learn(reader)
            frames, warnings = {LEARNED.name: learned_frame({judged.judge_name: learnt.rows})}, learnt.warnings
        why = judged.why_not_beyond_chance(judge) if judge else "Nothing was learnt from the panel's scores."
        if why or not judge:
            return Frames(frames, self._refusal(str(why), reader), warnings, GATE_FAILED)
        found, task = self._filter(judge, judged.frame()), self._reading.task.name
        self._study.write_files({table.path(task): table_bytes(found.get(table.name)) for table in TABLES})
        again = "" if self._judge else f"To filter other rows with the same judge, pass {option('judge', judge.name)}."
        summary, warnings = [*found.summary, again], [*warnings, *found.warnings]
        return Frames({**found, **frames}, summary, warnings, found.status, headline=found.headline)

    def _refusal(self, why: str, reader: str) -> Iterator[str]:
        other = f", or try {option('reader', ACCURATE)}" if reader == FAST and not self._judge else ""
        yield f"No row is written, since the filter is not shown to beat chance. {why} Raise {option('calls')}{other}."
        if self._folder.files():
            yield f"{self._folder.path} still has the rows of an earlier filter."

    def _filter(self, judge: LearnedJudge, judged: pl.DataFrame) -> Frames:
        sample, folder = self._sample, self._folder
        account = Account(self._reading, self._rule, sample.rows, judged)
        with folder.locked():
            folder.check(self._files.shards, self._files.read_in_full)
            passes = Passes(Scoring(judge, self._reading), folder, sample.sizes, sample.unreadable, self._on_ray)
            passes.score()
            if not passes.shards:
                raise JudgesError(f"No shard can be read. {next(iter(passes.unreadable.values()))}")
            passes.write(self._rule, account.note)
        frames = account.frames(passes.unreadable)
        headline = list(sentences.headline(frames, self._rule, folder.path))
        summary, warnings = [*headline, *sentences.mix(frames, self._rule)], sentences.warnings(frames, self._rule)
        return Frames(frames, summary, warnings, UNFINISHED if passes.unreadable else DONE, headline=headline)
