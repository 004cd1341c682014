"""Everything that one task's records show."""

from dataclasses import dataclass

import polars as pl

from judges.auditing.pairs import order_bias_frame, pair_findings
from judges.auditing.standing import Audited, audit_results
from judges.exams.suspects import checked_labels
from judges.output.frames import stacked
from judges.pairs.comparison import Comparison, compare_systems
from judges.pairs.preferences import load_preferences
from judges.pairs.slices import pair_slices_frame
from judges.people.accuracy import answer_accuracy
from judges.people.agreement import people_frames
from judges.people.measures import measures_frame
from judges.scores.agreement import agreement_frames, scale_use_frame
from judges.scores.answers import Answers
from judges.scores.members import PANEL, Dependence, baselines_frame, independence_frame, leave_one_out
from judges.scores.ranking import Ranking, rank_systems
from judges.scores.references import PEOPLE
from judges.scores.shares import corrected_shares_frame, share_frames
from judges.scores.slices import slices_frame
from judges.scores.spans import error_types_frame, spans_frame
from judges.scores.usage import usage_frame
from judges.selection.choosing import Selection, select_panel
from judges.spec.panel import Aggregate
from judges.study.folder import Study
from judges.study.ratings import Ratings


@dataclass(frozen=True)
class Analysis:
    answers: Answers
    frames: dict[str, pl.DataFrame]
    ranked: Answers  # whose answers the ranking is of: the panel's or, in a study with no panel, the people's
    ranking: Ranking | None  # None for a task with no scale, or with neither
    dependence: Dependence | None  # None also for a panel of one
    comparison: Comparison | None  # None for a task with no verdicts on pairs
    selection: Selection | None  # None where it was not asked for, or nothing is labelled
    audited: Audited


def analyse(study: Study, ratings: Ratings, how: Aggregate) -> Analysis:
    task = ratings.task
    answers = Answers.counting(ratings.under(how))
    ranked = answers if answers.voters else answers.of_the_people() or answers
    frames = {"items": ranked.items_frame()}
    ranking = None
    dependence = None
    if task.scales and ranked.voters:
        ranking = rank_systems(ranked)
        frames.update(ranking.frames)
        frames["slices"] = slices_frame(ranked, answers.entry.by)
    if ranked.voters:
        frames.update(share_frames(ranked))
    if answers.voters:
        frames["corrected_shares"] = corrected_shares_frame(answers)
    if task.with_spans:
        people = list(answers.members("human"))
        frames["spans"] = spans_frame(answers, answers.voters or people)
        frames["error_types"] = error_types_frame(answers, {PANEL: answers.voters, PEOPLE: people})
    frames.update(agreement_frames(answers))
    if task.scales:
        frames["scale_use"] = scale_use_frame(answers)
        frames.update(people_frames(answers, ranking if ranked is answers else None))
        frames["measures"] = measures_frame(answers)
        frames["baselines"] = baselines_frame(answers)
    if task.scales and len(answers.comparable) > 1:
        frames["independence"] = independence_frame(answers)
        frames["leave_one_out"], dependence = leave_one_out(answers)
    frames["usage"] = usage_frame(answers)
    frames.update(checked_labels(study, task, frames["items"]))
    frames.update(answer_accuracy(answers))
    comparison, of_pairs = None, []
    if answers.entry.pairs and answers.entry.pairs.judges:
        preferences = load_preferences(study, answers.entry.pairs, answers.items)
        comparison = compare_systems(preferences)
        frames["pair_slices"] = pair_slices_frame(comparison, answers.entry.by)
        for name, frame in comparison.frames.items():  # `accuracy` and its like have rows of both kinds
            frames[name] = stacked([frames.get(name), frame])
        of_pairs = pair_findings(comparison.preferences, answers.entry.system_families)
        frames["order_bias"] = order_bias_frame(of_pairs)
    selection = None
    if answers.entry.selecting:
        selection = select_panel(answers, comparison.preferences if comparison else None, answers.entry.selecting)
    if selection:
        frames.update(selection.frames)
    audited = audit_results(study, answers, of_pairs)
    return Analysis(answers, frames, ranked, ranking, dependence, comparison, selection, audited)
