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
from judges.scores.voters import answers_in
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
    answers = answers_in(study, ratings, how)
    ratings = answers.ratings  # a member that lacks many items has no vote in these
    ranked = answers if ratings.entry.voters else answers.of_the_people() or answers
    frames = {"items": ranked.items_frame()}
    ranking = None
    dependence = None
    if task.scales and ranked.ratings.entry.voters:
        ranking = rank_systems(ranked)
        frames.update(ranking.frames)
        frames["slices"] = slices_frame(ranked, ratings.entry.by)
    if ranked.ratings.entry.voters:
        frames.update(share_frames(ranked))
    if ratings.entry.voters:
        frames["corrected_shares"] = corrected_shares_frame(answers)
    if task.with_spans:
        people = list(ratings.entry.members("human"))
        frames["spans"] = spans_frame(ratings, ratings.entry.voters or people)
        frames["error_types"] = error_types_frame(ratings, {PANEL: ratings.entry.voters, PEOPLE: people})
    frames.update(agreement_frames(answers))
    if task.scales:
        frames["scale_use"] = scale_use_frame(ratings)
        frames.update(people_frames(answers, ranking if ranked is answers else None))
        frames["measures"] = measures_frame(answers)
        frames["baselines"] = baselines_frame(answers)
    if task.scales and len(answers.comparable) > 1:
        frames["independence"] = independence_frame(answers)
        frames["leave_one_out"], dependence = leave_one_out(answers)
    frames["usage"] = usage_frame(study, ratings)
    frames.update(checked_labels(study, task, frames["items"]))
    frames.update(answer_accuracy(answers))
    comparison, of_pairs = None, []
    if ratings.entry.pairs and ratings.entry.pairs.judges:
        preferences = load_preferences(study, ratings.entry.pairs, ratings.items)
        comparison = compare_systems(preferences)
        frames["pair_slices"] = pair_slices_frame(comparison, ratings.entry.by)
        for name, frame in comparison.frames.items():  # `accuracy` and its like have rows of both kinds
            frames[name] = stacked([frames.get(name), frame])
        of_pairs = pair_findings(comparison.preferences, ratings.entry.system_families)
        frames["order_bias"] = order_bias_frame(of_pairs)
    selection = None
    if ratings.entry.selecting:
        selection = select_panel(answers, comparison.preferences if comparison else None, ratings.entry.selecting)
    if selection:
        frames.update(selection.frames)
    audited = audit_results(study, ratings, of_pairs)
    return Analysis(answers, frames, ranked, ranking, dependence, comparison, selection, audited)
