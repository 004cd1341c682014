"""The panel's part: it scores the sample, within the caps, and a judge is learnt from its scores."""

import math
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from judges.backends.choose import backend_class
from judges.common.errors import InputError, count, log, some
from judges.common.options import option
from judges.filtering.reading import NUMBER
from judges.filtering.sample import HELD_OUT, Drawn, Sample
from judges.filtering.scoring import LearnedJudge
from judges.learning.examples import FOLDS
from judges.learning.folder import write_judge
from judges.learning.labels import MIN_LABELS
from judges.learning.lesson import Learnt, Lesson
from judges.scores.answers import Answers
from judges.scores.run import Extent, ScoreRun
from judges.spec.learned import PREFIX, item_key
from judges.spec.panel import TaskPanel
from judges.spec.task import OVERALL, Task
from judges.stats.arrays import codes, present
from judges.stats.sieve import beyond_chance
from judges.study import layout
from judges.study.driver import CallOptions
from judges.study.folder import Study
from judges.study.inputs import Inputs
from judges.study.ratings import PANEL, load_ratings

MIN_ROWS = 50
CHANCE = 0.025  # that a filter which knows nothing passes for one that beats chance
_FOR_REPEATS = 0.02  # the share of the calls that is kept for those that fail, and for a guard's second ones
NO_ROWS = pl.DataFrame(schema={"shard": pl.String, NUMBER: pl.UInt32, "score": pl.Float64, "held_out": pl.Boolean})


def voters_of(panel: TaskPanel) -> TaskPanel:
    panel.check_voters()
    if others := [label for label in panel.judges if label not in panel.voters]:
        log.info("A filter asks only the judges that vote, and so not %s.", some(others))
    return panel.only(panel.voters)


def _calls_for(rows: int, panel: TaskPanel) -> int:
    return math.ceil(rows * len(panel.judges) / (1 - _FOR_REPEATS))


def _rows_for(calls: int, panel: TaskPanel) -> int:
    if calls < (least := _calls_for(MIN_ROWS, panel)):
        raise InputError(
            f"{option('calls', calls)} is too few for {count(len(panel.judges), 'judge')}: a filter needs {MIN_ROWS} "
            f"judged rows at the least, and about 1,000 to do well. Give {least} or more."
        )
    return int(calls * (1 - _FOR_REPEATS) / len(panel.judges))


class SampleCalls:
    """What the panel is asked. The study never loses a judged row, and all of its calls count against the cap."""

    def __init__(self, study: Study, task: Task, panel: TaskPanel, calls: int) -> None:
        self._study, self._task, self._calls = study, task, calls
        self._panel = voters_of(panel)
        self._stored = study.items(task)
        if self._stored and not study.entry(task.name).of_a_filter:
            raise InputError(
                f"{study.root} has items of '{task.name}' that no filter drew, whose results a filter would "
                f"change. Give it a study of its own, with {option('study', 'DIR')}."
            )
        self.most_rows = max(_rows_for(calls, self._panel), len(self._stored or ()))

    def _affordable(self, sample: Sample) -> int:
        """How many of the sample's first rows can be judged, beside those that the study has of earlier draws."""
        if not self._stored:
            return len(sample.rows)
        _, drawn = sample.as_items(len(sample.rows), self._stored)
        new = [row for item_id, row in drawn.items() if item_id not in self._stored]
        if len(new) <= (room := self.most_rows - len(self._stored)):
            return len(sample.rows)
        affordable = sample.rows.index(new[room])
        if 2 * affordable < len(sample.rows):
            enough = _calls_for(len(self._stored) + len(new), self._panel)
            raise InputError(
                f"The shards or the seed have changed since {self._study.root} drew its sample, so other rows must be "
                f"judged, and its calls are spent. Its verdicts will still be learnt from. Pass "
                f"{option('calls', enough)}, or give these shards a study of their own with {option('study', 'DIR')}."
            )
        return affordable

    def work(self, sample: Sample, options: CallOptions) -> tuple[ScoreRun, dict[str, Drawn]]:
        """The calls, and the row behind each item that they are about."""
        study, panel = self._study, self._panel
        items, drawn = sample.as_items(self._affordable(sample), self._stored)
        inputs = Inputs(study, self._task, items, self._stored, of_a_filter=True).with_stored()
        files = [file for member in inputs.entry.judges.values() if not member.imported for file in member.files]
        made = sum(1 for file in files for _ in study.file(file).replies())
        runs_here = any(backend_class(judge).in_process for judge in panel.judges.values())
        options = replace(options, calls_left=self._calls - made, ray=options.ray if runs_here else None)
        return ScoreRun(inputs, panel, options, Extent(only=list(drawn))), drawn


@dataclass
class Judged:
    """The rows that the panel was asked about."""

    study: Study
    answers: Answers
    rows: dict[str, Drawn]  # by the id of its item

    @classmethod
    def load(cls, study: Study, task: Task, drawn: dict[str, Drawn]) -> "Judged":
        answers = Answers.counting(load_ratings(study, task.name))
        # A row that a cap has spared is no failure. Such rows lie at the end of a random order.
        asked = answers.scored | answers.failed(*answers.voters)
        return cls(study, answers, {item_id: row for item_id, row in drawn.items() if asked[answers.row[item_id]]})

    @property
    def _folder(self) -> Path:
        return self.study.root / layout.filter_judge(self.answers.task.name)

    @property
    def judge_name(self) -> str:
        return PREFIX + self._folder.as_posix()

    def learn(self, reader: str) -> tuple[Learnt, LearnedJudge | None]:
        """From all the study's items but the held-out ones. There is no judge unless it has an overall score."""
        held_out = {item_id for item_id, row in self.rows.items() if row.is_held_out}
        answers = self.answers.of_items([item_id for item_id in self.answers.ids if item_id not in held_out])
        if answers.scored.sum() < MIN_LABELS:
            raise InputError(
                f"The panel has scored {count(int(self.answers.scored.sum()), 'row')}, which is too few to learn from, "
                f"with {HELD_OUT:.0%} held out. Raise {option('calls')} or {option('budget')}. The study's earlier "
                "calls count against both."
            )
        # Where a few prompts have most of the rows, the rows to be filtered have those same prompts.
        has_few_prompts = np.bincount(answers.groups).max() > answers.size / FOLDS
        learnt = Lesson(answers, PANEL, np.arange(answers.size) if has_few_prompts else None).learn(reader)
        if learnt.card is None or OVERALL in learnt.card.unlearnt:
            return learnt, None
        return learnt, LearnedJudge(self.judge_name, learnt.card, learnt.weights)

    def keep(self, judge: LearnedJudge) -> None:
        write_judge(self._folder, judge.card, judge.weights)

    def holding_out_the_unseen(self, judge: LearnedJudge) -> "Judged":
        """For a judge that was learnt before, every row is a test but those that it learnt from.

        Only one row is left out for each of those. Without all the copies of a common text, the rest is no fair sample.
        """
        learnt, rows = set(judge.card.folds), {}
        for item_id, row in self.rows.items():
            key = item_key(judge.card.task, row.fields)
            rows[item_id] = replace(row, is_held_out=key not in learnt)
            learnt.discard(key)
        return replace(self, rows=rows)

    def frame(self) -> pl.DataFrame:
        scores = self.answers.overall(self.answers.combined)
        rows = [
            (row.shard, row.number, scores[self.answers.row[key]], row.is_held_out) for key, row in self.rows.items()
        ]
        return pl.DataFrame(rows, NO_ROWS.schema, orient="row")

    def why_not_beyond_chance(self, judge: LearnedJudge) -> str | None:
        """Within the slices of `by`, since the filter chooses only within those."""
        held_out = [row for row in self.rows.values() if row.is_held_out]
        scores = self.frame().filter("held_out")["score"].to_numpy()
        strata = codes(tuple(row.slices) for row in held_out)
        rho, p_value = beyond_chance(judge.scores([row.fields for row in held_out]), scores, strata)
        if p_value < CHANCE:
            return None
        tested = count(int(present(scores).sum()), "judged row")
        within = " within slices" if strata.max(initial=0) else ""
        if rho is None:
            return f"The {tested} that it never learnt from are too few, or too alike, to test it on."
        return f"On {tested} that it never learnt from, its rank correlation with the panel{within} is {rho:z.2f}."
