"""The panel's part: it scores the sample, within the caps, and a judge is learnt from its scores."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from judges.backends.choose import backend_class
from judges.common.errors import InputError, count, log, some
from judges.common.options import option
from judges.filtering.sample import HELD_OUT, Drawn, Sample
from judges.filtering.scoring import LearnedJudge
from judges.filtering.shards import NUMBER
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


def rows_for(calls: int, panel: TaskPanel) -> int:
    """How many rows the panel can judge."""
    for_each = len(panel.judges) / (1 - _FOR_REPEATS)
    if calls < MIN_ROWS * for_each:
        raise InputError(
            f"{option('calls', calls)} is too few for {count(len(panel.judges), 'judge')}: a filter needs {MIN_ROWS} "
            f"judged rows at the least, and about 1,000 to do well. Give {int(np.ceil(MIN_ROWS * for_each))} or more."
        )
    return int(calls / for_each)


def panels_work(
    study: Study, task: Task, sample: Sample, panel: TaskPanel, options: CallOptions, calls: int
) -> tuple[ScoreRun, dict[str, Drawn]]:
    """The calls, and the row behind each item. The study's earlier calls for this task count against the cap."""
    items, stored = sample.as_items(), study.items(task)
    if stored and not any(item_id in stored for item_id in items):
        raise InputError(
            f"{study.root} holds {count(len(stored), 'other item')} of '{task.name}', and a filter's study holds just "
            f"its sample. Give the filter a study of its own, with {option('study', 'DIR')}."
        )
    inputs = Inputs(study, task, items, stored)
    files = [file for member in inputs.entry.judges.values() if not member.imported for file in member.files]
    made = sum(1 for file in files for _ in study.file(file).replies())
    runs_here = any(backend_class(judge).in_process for judge in panel.judges.values())
    options = replace(options, calls_left=calls - made, ray=options.ray if runs_here else None)
    return ScoreRun(inputs, panel, options, Extent(only=list(items))), sample.by_id(items)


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
        """From the rows that are not held out. A judge that has an overall score is written into the study."""
        taught = [item_id for item_id, row in self.rows.items() if not row.is_held_out]
        answers = self.answers.of_items(taught)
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
        write_judge(self._folder, learnt.card, learnt.weights)
        return learnt, LearnedJudge(self.judge_name, learnt.card, learnt.weights)

    def holding_out_the_unseen(self, judge: LearnedJudge) -> "Judged":
        """For a judge that was learnt before, every row is a test unless it learnt from that."""
        card = judge.card
        rows = {
            item_id: replace(row, is_held_out=item_key(card.task, row.fields) not in card.folds)
            for item_id, row in self.rows.items()
        }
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
