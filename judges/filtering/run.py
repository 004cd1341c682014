"""One filter, from its shards to its account."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import polars as pl

from judges.common.errors import InputError, count
from judges.common.options import command, option
from judges.filtering import sentences
from judges.filtering.account import Account
from judges.filtering.cut import Rule
from judges.filtering.folder import KeptFolder
from judges.filtering.judging import NO_ROWS, Judged, SampleCalls
from judges.filtering.passes import Passes
from judges.filtering.reading import Files, Reading
from judges.filtering.sample import Sample
from judges.filtering.scoring import LearnedJudge, Scoring
from judges.filtering.tables import TABLES
from judges.learning.tables import LEARNED, learned_frame
from judges.output.files import table_bytes
from judges.output.results import DONE, GATE_FAILED, UNFINISHED, Frames
from judges.scores.run import ScoreRun
from judges.scores.sentences.gaps import lacking_votes_sentence, whose_sentence
from judges.spec.causes import Cause
from judges.spec.judge import Judge
from judges.spec.learned import ACCURATE, FAST
from judges.spec.task import OVERALL
from judges.study.driver import CallOptions
from judges.study.folder import Study

_ROWS_TO_LOOK_AT = 300  # where no panel is asked
_MOST_UNFAMILIAR = 0.25  # of those, for a judge that was learnt on other rows


Ask = Callable[[ScoreRun], Frames]  # makes the calls, and gives the frame `calls`, or in a dry run `estimate`


class FilterRun:
    """Making one checks its arguments, and changes nothing."""

    def __init__(
        self, files: Files, reading: Reading, rule: Rule, out: Path, learned: Judge | None, seed: int, on_ray: bool
    ) -> None:
        self._files, self._reading, self._rule, self._seed, self._on_ray = files, reading, rule, seed, on_ray
        self._folder = KeptFolder(out, files)
        self._folder.check()
        self._judge = learned and self._as_learned(learned)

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

    def _draw(self, size: int) -> Sample:
        sample = Sample(self._files.source, self._files.shards, self._reading, size, self._seed)
        rows = sample.rows[:_ROWS_TO_LOOK_AT]
        unscored = int(np.isnan(self._judge.scores([row.fields for row in rows])).sum()) if self._judge else 0
        if unscored > _MOST_UNFAMILIAR * len(rows):
            raise InputError(
                f"The learned judge gives no score to {unscored:,} of {count(len(rows), 'row')} drawn from "
                f"{self._files.source}, which are unlike those that it learnt from. Leave it out, to learn another."
            )
        return sample

    def without_a_panel(self) -> Frames:
        assert self._judge
        return self._filter(self._draw(_ROWS_TO_LOOK_AT), self._judge, NO_ROWS)

    def with_a_panel(self, study: Study, calls: SampleCalls, options: CallOptions, reader: str, ask: Ask) -> Frames:
        """A few failed calls, or those that a cap spared, leave nothing to do. After any other stop, it must wait."""
        if study.root.resolve().is_relative_to(self._folder.path.resolve()):
            raise InputError(f"{option('out')} is for the kept rows alone. Give {option('study')} a folder outside it.")
        sample = self._draw(calls.most_rows)
        work, drawn = calls.work(sample, options)
        asked = ask(work)
        if options.dry_run:
            return asked
        said = f"Records: {asked['calls']['new'].sum():,} new, {asked['calls']['reused'].sum():,} reused."
        if any(tally.stopped and tally.stopped.cause != Cause.BUDGET for tally in work.tallies.values()):
            stopped = "No row is written, since a judge has stopped. The same command goes on from its records."
            return Frames(asked, [stopped, said], asked.warnings, UNFINISHED)
        judged = Judged.load(study, self._reading.task, drawn)
        found = self._learn_and_filter(sample, judged, reader)
        gaps = filter(None, [whose_sentence(judged.answers), lacking_votes_sentence(judged.answers)])
        warnings = [*asked.warnings, *gaps, *found.warnings]
        return Frames({**found, **asked}, [*found.summary, said], warnings, found.status, headline=found.headline)

    def _learn_and_filter(self, sample: Sample, judged: Judged, reader: str) -> Frames:
        frames: dict[str, pl.DataFrame] = {}
        warnings: list[str] = []
        if judge := self._judge:
            judged = judged.holding_out_the_unseen(judge)
        else:
            learnt, judge = judged.learn(reader)
            frames, warnings = {LEARNED.name: learned_frame({judged.judge_name: learnt.rows})}, learnt.warnings
        if judge is None:
            return Frames(frames, self._refusal("Nothing was learnt.", sample, judged, reader), warnings, GATE_FAILED)
        if why := judged.why_not_beyond_chance(judge):
            return Frames(frames, self._refusal(why, sample, judged, reader), warnings, GATE_FAILED)
        again = ""
        if not self._judge:
            judged.keep(judge)
            again = f"To filter other rows with the same judge, pass {option('judge', judge.name)}."
        found, task = self._filter(sample, judge, judged.frame()), self._reading.task.name
        judged.study.write_files({table.path(task): table_bytes(found.get(table.name)) for table in TABLES})
        summary, warnings = [*found.summary, again], [*warnings, *found.warnings]
        return Frames({**found, **frames}, summary, warnings, found.status, headline=found.headline)

    def _refusal(self, why: str, sample: Sample, judged: Judged, reader: str) -> Iterator[str]:
        other = f", or try {option('reader', ACCURATE)}" if reader == FAST and not self._judge else ""
        advice = f"Raise {option('calls')}{other}."
        if len(judged.rows) == sum(survey.rows for survey in sample.surveys.values()):
            keeping = command("export", "TASK", "FILE", where="CONDITION")
            advice = f"The panel has judged every row, so {keeping} can keep the best."
        yield f"No row is written, since the filter is not shown to beat chance. {why} {advice}"
        if self._folder.files():
            yield f"{self._folder.path} still has the rows of an earlier filter."

    def _filter(self, sample: Sample, judge: LearnedJudge, judged: pl.DataFrame) -> Frames:
        folder, account = self._folder, Account(self._reading, self._rule, sample.rows, judged)
        with folder.locked():
            folder.check()
            passes = Passes(Scoring(judge, self._reading), folder, sample, self._on_ray)
            passes.score()
            passes.write(self._rule, account.note)
        frames = account.frames(passes.unreadable)
        headline = list(sentences.headline(frames, self._rule, folder.path))
        summary, warnings = [*headline, *sentences.mix(frames, self._rule)], sentences.warnings(frames, self._rule)
        return Frames(frames, summary, warnings, UNFINISHED if passes.unreadable else DONE, headline=headline)
