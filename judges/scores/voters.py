"""Whose votes the results are made of. A member that lacks many of the scored items waits until it has them."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from judges.scores.answers import Answers, Failures
from judges.spec.panel import Aggregate
from judges.stats.arrays import Mask
from judges.study.folder import Study
from judges.study.manifest import PanelEntry, TaskEntry
from judges.study.ratings import Ratings
from judges.study.summary import open_failures

MIN_ASKED = 0.9  # of the scored items; imported scores do not say what was asked
MIN_ANSWERED = 0.5  # as a share of what the fullest member answered
MIN_KEPT = 0.9  # a member keeps its vote if the others alone would answer less than this share of the scored items


class WithWaiting(PanelEntry):
    """An entry in which some members have no vote. It is never stored."""

    waiting: list[str]

    @property
    def voters(self) -> list[str]:
        return [label for label in super().voters if label not in self.waiting]


class _TaskWithWaiting(WithWaiting, TaskEntry):
    pass


def answers_in(study: Study, ratings: Ratings, how: Aggregate) -> Answers:
    """The answers of the members that vote. The answers' own `ratings` name those, so take the ratings from there."""
    failures = {label: _failures(study, ratings, label) for label in ratings.entry.voters}
    answers = _of_voters(ratings, how, failures)
    while smaller := _without_the_furthest_behind(answers):
        answers = smaller
    return answers


def without(answers: Answers, labels: list[str]) -> Answers:
    """The answers with these members waiting too."""
    if not labels:
        return answers
    entry = answers.ratings.entry
    fields = dict(entry)
    fields["waiting"] = [*answers.waiting, *labels]
    seated = _TaskWithWaiting.model_construct(**fields)
    first = seated.first_stage(seated.voters)
    if entry.dispute_gap is not None and (len(first) < 2 or first == seated.voters):  # what is left is no cascade
        seated.arbiter, seated.dispute_gap = "always", None
    return _of_voters(replace(answers.ratings, entry=seated), answers.how, answers.failures)


def _of_voters(ratings: Ratings, how: Aggregate, failures: Mapping[str, Failures]) -> Answers:
    failed = np.zeros(len(ratings.ids), dtype=bool)
    for label in ratings.entry.voters:
        failed |= failures[label].items
    return Answers(ratings, how, failed, failures=failures)


def _failures(study: Study, ratings: Ratings, label: str) -> Failures:
    items = open_failures(study, ratings, label)
    stored = (failure for path in ratings.entry.judges[label].files for failure in study.file(path).failures())
    latest = {failure["item_id"]: failure["cause"] for failure in stored} if items.any() else {}
    causes = Counter(latest[ratings.ids[row]] for row in np.flatnonzero(items) if ratings.ids[row] in latest)
    return Failures(items, causes.most_common(1)[0][0] if causes else None)


def _without_the_furthest_behind(answers: Answers) -> Answers | None:
    """It is None where every voter keeps its vote. Primaries come first, since their gaps pass for disputes."""
    entry = answers.ratings.entry
    first = entry.first_stage(entry.voters)
    behind = [label for label in entry.voters if _is_behind(answers, label, answers.wanted_of(label))]
    for label in sorted(behind, key=lambda label: (label not in first, answers.ratings.answered(label).sum())):
        smaller = without(answers, [label])
        if smaller.has_quorum.sum() >= MIN_KEPT * answers.has_quorum.sum():
            return smaller
    return None


def _is_behind(answers: Answers, label: str, wanted: Mask) -> bool:
    ratings = answers.ratings
    if answers.never_asked(label).sum() > (1 - MIN_ASKED) * wanted.sum() + 1e-9:
        return True
    votes = {each: (~np.isnan(ratings.scores[each][wanted])).sum(axis=0) for each in ratings.entry.voters}
    own, fullest = votes[label], np.max(list(votes.values()), axis=0)
    rated = (own > 0) | ~own.any()  # imported scores may lack a whole dimension
    return bool((own < MIN_ANSWERED * fullest)[rated].any())
