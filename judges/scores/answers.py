"""The panel's answers to a task, and what is missing from them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np
import polars as pl

from judges.scores.references import PEOPLE, Reference, references
from judges.spec.judge import Judge
from judges.spec.panel import Aggregate
from judges.stats.aggregate import majority, with_gaps_at
from judges.stats.arrays import Floats, Mask, means_by, present, row_means
from judges.stats.leniency import as_if_complete
from judges.stats.ppi import is_no_random_sample
from judges.stats.ranking import ItemScores
from judges.study.manifest import Member
from judges.study.ratings import Ratings

UNEVEN_COVERAGE = 0.05  # between the shares of two systems' items that one judge scored


@dataclass(frozen=True)
class Failures:
    """The items on which one member's call failed, and the commonest cause."""

    items: Mask
    cause: str | None


@dataclass
class Answers:
    """A task's ratings under one way of combining votes. Arrays have a row per item and a column per dimension."""

    ratings: Ratings
    how: Aggregate
    failed: Mask  # the items on which a member's call failed
    raters: tuple[str, ...] = ()  # the people whose mean stands in for a panel, in a study that has none
    failures: Mapping[str, Failures] = field(default_factory=dict)  # of each member, whether it votes or waits

    @property
    def waiting(self) -> list[str]:
        """The members that lack too many items to vote."""
        return [label for label in self.failures if label not in self.ratings.entry.voters]

    @cached_property
    def panel(self) -> Floats:
        if not self.ratings.entry.voters:
            return np.full((len(self.ratings.ids), len(self.ratings.task.dimensions)), np.nan)
        return self.ratings.panel(self.how)

    @cached_property
    def votes_per_item(self) -> Floats:
        votes = np.zeros(len(self.ratings.ids))
        for label in self.ratings.entry.voters:
            votes += self.ratings.answered(label)
        return votes

    @cached_property
    def has_quorum(self) -> Mask:
        """Where enough members voted for an answer. A choice may still be tied there."""
        ratings = self.ratings

        def share_voting(labels: list[str]) -> Floats:
            return np.asarray(np.mean([~np.isnan(ratings.scores[label]) for label in labels], axis=0))

        return ratings.in_stages(ratings.entry.voters, share_voting) > 0.5

    def wanted_of(self, label: str) -> Mask:
        """The scored items that a member should have voted on."""
        ratings, entry = self.ratings, self.ratings.entry
        scored = np.asarray(self.has_quorum.any(axis=1) if entry.voters else np.zeros_like(self.failed))
        if entry.arbiter != "disputes" or entry.judges[label].judge.role != "arbiter":
            return scored
        if entry.dispute_gap is None:  # an earlier release did not store it
            return scored & ratings.answered(label)
        return scored & ratings.disputes(entry.first_stage(entry.voters), entry.dispute_gap)

    def never_asked(self, label: str) -> Mask:
        """Those of them for which it has no answer and no failure. Imported scores do not say what was asked."""
        if self.ratings.entry.judges[label].imported:
            return np.zeros_like(self.failed)
        return self.wanted_of(label) & ~self.ratings.answered(label) & ~self.failures[label].items

    @cached_property
    def partial_arbiters(self) -> list[str]:
        """Arbiters that saw only the disputed items. Their scores are no sample of anything."""
        ratings = self.ratings
        if ratings.entry.arbiter != "disputes":
            return []
        most = max(ratings.answered(label).sum() for label in ratings.entry.voters)
        arbiters = [label for label in ratings.entry.members("arbiter") if label not in self.waiting]
        return [label for label in arbiters if ratings.answered(label).sum() < most]

    @cached_property
    def comparable(self) -> list[str]:
        """The panel members whose scores can be set against another's."""
        return [
            label
            for label in self.ratings.entry.voters
            if label not in self.partial_arbiters and self.ratings.answered(label).any()
        ]

    @cached_property
    def against_people(self) -> list[str]:
        """The judges that can be set against people: every model but the partial arbiters."""
        members = self.ratings.entry.members().items()
        return [
            label for label, member in members if member.judge.role != "human" and label not in self.partial_arbiters
        ]

    @cached_property
    def on_own_scale(self) -> tuple[str, ...]:
        """The people who rated on the task's scale."""
        return tuple(label for label, member in self.ratings.entry.members("human").items() if not member.scale)

    @cached_property
    def people(self) -> Floats | None:
        """The mean of the people's ratings, and their commonest choice, if any rated on the task's scale."""
        if not self.on_own_scale:
            return None
        given = np.array([self.ratings.scores[label] for label in self.on_own_scale])
        values = row_means(given)
        for column, dimension in enumerate(self.ratings.task.dimensions.values()):
            if not dimension.numeric:
                values[:, column] = majority(given[:, :, column], quorum=False)
        return values

    @cached_property
    def references(self) -> list[Reference]:
        return references(self.ratings) if self.ratings.task.scales else []

    def of_the_people(self) -> "Answers | None":
        """The people's mean as a panel of one, if any rated on the task's scale."""
        if self.people is None:
            return None
        ratings = self.ratings
        raters = self.on_own_scale
        member = Member(judge=Judge.named(PEOPLE, "primary"), files=[])
        entry = ratings.entry.model_copy(update={"judges": {PEOPLE: member}, "lowest": [], "dropped": {}})
        at_random = np.where(ratings.disputed[:, None], np.nan, self.people)
        return Answers(replace(ratings, entry=entry, scores={PEOPLE: at_random}), "mean", self.failed, raters)

    def of_one(self, label: str) -> "Answers":
        """One model's answers, as if it were the whole panel."""
        member = self.ratings.entry.judges[label]
        voter = member.model_copy(update={"judge": member.judge.model_copy(update={"role": "primary"})})
        entry = self.ratings.entry.model_copy(update={"judges": {label: voter}})
        return Answers(replace(self.ratings, entry=entry), "median", np.zeros_like(self.failed))

    @cached_property
    def people_at_random(self) -> Floats | None:
        """The people's mean on the items that are a fair test of a judge."""
        return None if self.people is None else np.where(self.fair[:, None], self.people, np.nan)

    @cached_property
    def fair(self) -> Mask:
        """All items but those that were rated for being disputed, and those whose answers the rubric gives away."""
        return ~(self.ratings.disputed | self.ratings.examples)

    @cached_property
    def rated_off_sheet(self) -> bool:
        """Whether people rated only some items, and some of those came from no sheet."""
        if self.people_at_random is None:
            return False
        rated = np.asarray(~np.isnan(self.people_at_random).all(axis=1))
        on_sheets = set(self.ratings.entry.reviews.random)
        is_partial = not rated[self.fair].all()
        return is_partial and any(self.ratings.ids[row] not in on_sheets for row in np.flatnonzero(rated))

    @cached_property
    def rated_by_choice(self) -> bool:
        """Whether the panel's answers show that those items are no random sample, so that nothing can be corrected."""
        if self.people_at_random is None or not self.rated_off_sheet:
            return False
        ratings = self.ratings
        rated = np.asarray(~np.isnan(self.people_at_random).all(axis=1))
        measures = []
        for dimension, answers in zip(ratings.task.dimensions.values(), self.panel.T, strict=True):
            given = np.where(self.fair, answers, np.nan)
            choices = () if dimension.numeric else range(len(dimension.allowed))
            measures += [np.where(present(given), given == choice, np.nan) for choice in choices] or [given]
        return is_no_random_sample(rated, measures, ratings.systems, ratings.groups)

    @cached_property
    def due(self) -> Mask:
        """The items that should have a score: all but those that most of the panel was never asked about.

        A limit leaves out whole groups, and an early stop the rest of a system. Imported scores do not say what was
        tried, so an item that shares its group with no other system is taken to be due.
        """
        ratings = self.ratings
        first = ratings.entry.first_stage(ratings.entry.voters)
        asked = sum(ratings.answered(label) | ratings.entry.judges[label].imported for label in first)
        tried = (self.votes_per_item > 0) & (2 * asked > len(first))
        tried |= self.failed | ratings.lowest | (self.has_quorum.any(axis=1) if first else False)
        if self.raters:  # people are given a sample, and do not fail
            return np.asarray(tried)
        in_tried_group = np.isin(ratings.groups, ratings.groups[tried])
        stopped = np.array([name in ratings.entry.dropped for name in ratings.system_names])[ratings.systems]
        due = tried | (in_tried_group & ~stopped)
        imported = all(ratings.entry.judges[label].imported for label in ratings.entry.voters)
        if not imported:  # a system may have been added, with people's ratings, since the judges were asked
            due &= np.isin(ratings.systems, ratings.systems[tried])
        if imported and not ratings.entry.published:
            items = pl.DataFrame({"system": ratings.systems, "group": ratings.groups})
            systems_in_group = items.select(pl.col("system").n_unique().over("group")).to_series()
            due |= systems_in_group.to_numpy() == 1
        return np.asarray(due)

    @cached_property
    def uneven_judges(self) -> list[str]:
        """The members that missed more of some systems' scored items than of others'."""
        ratings = self.ratings
        scored = present(ratings.overall(self.panel)) & ~ratings.lowest
        if not scored.any():
            return []
        uneven = []
        for label in self.comparable:
            voted = np.mean(~np.isnan(ratings.scores[label][scored]), axis=1)
            shares = means_by(voted, ratings.systems[scored])
            if np.nanmax(shares) - np.nanmin(shares) > UNEVEN_COVERAGE:
                uneven.append(label)
        return uneven

    @cached_property
    def missing_votes(self) -> Floats:
        """How many votes each scored item lacks."""
        ratings = self.ratings
        gaps = [
            self.wanted_of(label) & ~present(ratings.overall(ratings.scores[label])) for label in ratings.entry.voters
        ]
        return np.asarray(np.sum(gaps, axis=0) * present(ratings.overall(self.panel)), dtype=float)

    def doubting(self, labels: list[str]) -> "Answers":
        """These answers, with the missing votes of more members taken to be anywhere on the scale."""
        if not labels:
            return self
        doubted = replace(self)
        doubted.uneven_judges = list(dict.fromkeys([*self.uneven_judges, *labels]))
        return doubted

    def for_ranking(self, how: Aggregate, voters: list[str]) -> Floats:
        """These members' numeric answers, allowing for the leniency of those who are absent from an item."""
        return self.ratings.in_stages(voters, partial(self._as_if_complete, how))

    def _as_if_complete(self, how: Aggregate, voters: list[str]) -> Floats:
        votes = self.ratings.votes(how, voters)
        weights = self.ratings.entry.weights(voters)
        votes[:, self.ratings.lowest] = np.nan  # they tell nothing of anyone's leniency
        expected = np.isin(voters, self.comparable)
        answers = np.full(votes.shape[1:], np.nan)
        for column, dimension in enumerate(self.ratings.task.dimensions.values()):
            if dimension.numeric:
                scale = float(np.nanmin(votes[:, :, column], initial=dimension.bounds[0])), dimension.bounds[1]
                answers[:, column] = as_if_complete(votes[:, :, column], expected, scale, how == "median", weights)
                answers[self.ratings.lowest, column] = dimension.bounds[0]
        return answers

    @cached_property
    def item_scores(self) -> dict[str, ItemScores]:
        """What the ranking is made from: `overall`, and then each dimension with a scale."""
        voters = self.ratings.entry.voters
        values = self.for_ranking(self.how, voters)
        lowest, highest = (
            self.ratings.by_dimension(self.ratings.in_stages(voters, partial(self._at_extreme, values, end)))
            for end in (0, 1)
        )
        return {
            name: ItemScores(scores, lowest[name], highest[name])
            for name, scores in self.ratings.by_dimension(values).items()
        }

    def _at_extreme(self, values: Floats, end: int, voters: list[str]) -> Floats:
        """The answers with each unscored item, and each missing vote of an uneven judge, at one end of the scale."""
        votes = self.ratings.votes(self.how, voters)
        uneven = np.isin(voters, self.uneven_judges)
        extreme = values.copy()
        for column, dimension in enumerate(self.ratings.task.dimensions.values()):
            if not dimension.numeric:
                continue
            bound = dimension.bounds[end]
            scored = present(values[:, column])
            absent = np.isnan(votes[:, :, column]) & uneven[:, None]
            open_items = scored & absent.any(axis=0)
            weights = self.ratings.entry.weights(voters)
            filled = with_gaps_at(bound, votes[:, open_items, column], uneven, self.how == "median", weights)
            extreme[open_items, column] = filled
            extreme[self.due & ~scored, column] = bound
        return extreme

    def items_frame(self) -> pl.DataFrame:
        ratings = self.ratings
        about = {
            "item_id": ratings.ids,
            "system": pl.Series(ratings.system_names).gather(ratings.systems),
            "votes": self.votes_per_item.astype(int),
        }
        return pl.DataFrame(about).hstack(ratings.frame(self.panel)).filter((self.votes_per_item > 0) | ratings.lowest)
