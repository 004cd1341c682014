"""A task's pairs, side by side, as a list of the page."""

from collections.abc import Iterator

import numpy as np

from judges.items.pairs import Pair, unordered
from judges.pairs.preferences import Preferences, current_verdicts
from judges.reporting.page.listing import (
    NOT_COMPARED,
    RATED,
    Ballot,
    Entry,
    Listing,
    Order,
    Passage,
    by_distance,
    guard_facet,
    sampled,
    shortened,
    with_role,
)
from judges.reporting.page.marks import plea_marks
from judges.scores.references import PEOPLE
from judges.stats.aggregate import outcomes
from judges.stats.arrays import Floats, present
from judges.study.folder import Study
from judges.study.ratings import PANEL

_ORDERS = ["A shown first", "B shown first"]
_WINNERS = ({1.0: "A", 0.5: "tie", 0.0: "B"}, {1.0: "B", 0.5: "tie", 0.0: "A"})  # by a verdict, in each order
_OUTCOMES = {1.0: "A wins", 0.5: "a tie", 0.0: "B wins"}
_AGAINST_PEOPLE = {0.0: "the same outcome", 0.5: "a tie against a win", 1.0: "opposite winners"}  # by outcomes' gap
_ANY_JUDGE = "(any judge)"
_LEGEND = (
    "The preference is the share of the pair that goes to A: 1 is a clear win, and 0.5 a tie. A judge's verdicts are "
    "marked where they change with the order."
)
_DISTANCE = " The distance from the people is that between the panel's preference and theirs."


def pair_listing(study: Study, preferences: Preferences, room: int) -> Listing:
    people = preferences.mean_of(preferences.members("human"))
    given = preferences.combined if preferences.voters else people
    distances = np.where(present(people), np.nan_to_num(abs(preferences.combined - people), nan=NOT_COMPARED), np.nan)
    rows = np.flatnonzero(present(given) | present(people) | preferences.unfinished)
    chosen = sampled(rows, -np.nan_to_num(np.abs(given - 0.5)), distances, preferences.flagged)
    entries = _Entries(study, preferences, given, people, distances, {preferences.pairs[row] for row in chosen})
    furthest = by_distance(distances, then="margin")
    return Listing(
        noun="pair",
        prefix="pairs_",
        filters={
            "system": "System",
            "against": "Against",
            "winner": "Winner",
            "people": "People",
            "changed": "Changed its mind",
            "guard": "Guard",
        },
        orders=[
            *furthest,
            Order("close", "Closest first", ("margin",)),
            Order("clear", "Clearest first", ("margin",), descending=True),
            Order("file", "By id"),
        ],
        columns=[*_ORDERS, "preference"],
        legend=_LEGEND + (_DISTANCE if furthest else ""),
    ).fill(((row, entries.of(row)) for row in chosen), len(rows), room)


class _Entries:
    """Makes the entries of these pairs. `given` are the panel's preferences or, with no panel, the people's."""

    def __init__(
        self, study: Study, preferences: Preferences, given: Floats, people: Floats, distances: Floats, pairs: set[Pair]
    ) -> None:
        self._preferences, self._given, self._people, self._distances = preferences, given, people, distances
        self._won, self._won_with_people = outcomes(given), outcomes(people)
        self._members = preferences.members()
        self._own = {label: preferences.of(label) for label in self._members}
        self._reasons = {
            (label, (record.first, record.second)): shortened(record.reason)
            for label, member in self._members.items()
            for record in current_verdicts(study, member, preferences.items)
            if record.reason and unordered((record.first, record.second)) in pairs
        }

    def of(self, row: int) -> Entry:
        items, pair = self._preferences.items, self._preferences.pairs[row]
        systems = [items[item_id].system for item_id in pair]
        fields = [items.fields(item_id) for item_id in pair]
        context = [block for block in items.task.blocks if not block.judged and fields[0].get(block.field)]
        texts = [of_side.get(items.task.judged, "") for of_side in fields]
        pleas = self._preferences.flagged.get(row, "")
        votes = list(self._votes(row))
        changed = [vote.judge for vote in votes if vote.marked]
        return Entry(
            id=" vs ".join(pair),
            title=" against ".join(systems),
            figures=" · ".join(self._figures(row)),
            blocks=[Passage(block.heading, fields[0][block.field]) for block in context],
            side_by_side=[Passage(f"{'AB'[n]}: {systems[n]}", texts[n], plea_marks(texts[n], pleas)) for n in (0, 1)],
            votes=votes,
            facets={
                "system": systems,
                "against": systems,
                "winner": [{1: systems[0], 0: systems[1], 0.5: "(tie)"}.get(self._won[row], "(unfinished)")],
                "people": list(self._against_people(row)),
                "changed": [_ANY_JUDGE, *changed] if changed else [],
                "guard": guard_facet(pleas),
            },
            keys={"margin": abs(float(self._given[row]) - 0.5), "distance": float(self._distances[row])},
        )

    def _figures(self, row: int) -> Iterator[str]:
        outcome = _OUTCOMES.get(self._won[row])
        yield f"{outcome} · preference {self._given[row]:.2f}" if outcome else "unfinished"
        if self._preferences.voters and (with_people := _OUTCOMES.get(self._won_with_people[row])):
            yield f"{PEOPLE} {self._people[row]:.2f} ({with_people})"

    def _against_people(self, row: int) -> Iterator[str]:
        if not np.isnan(self._people[row]):
            yield RATED
        if self._distances[row] >= 0:
            yield _AGAINST_PEOPLE[abs(self._won[row] - self._won_with_people[row])]

    def _votes(self, row: int) -> Iterator[Ballot]:
        a, b = self._preferences.pairs[row]
        for label, member in self._members.items():
            verdicts, role = self._preferences.verdicts(label)[row], member.judge.role
            cells = [winners.get(verdict, "") for winners, verdict in zip(_WINNERS, verdicts, strict=True)]
            if any(cells):
                reasons = (self._reasons.get((label, shown), "") for shown in ((a, b), (b, a)))
                said = [(order, reason) for order, reason in zip(_ORDERS, reasons, strict=True) if reason]
                changed = [0, 1] if role != "human" and all(cells) and cells[0] != cells[1] else []
                yield Ballot(with_role(label, role), [*cells, _share(self._own[label][row])], changed, said)
        if self._preferences.voters:
            yield Ballot(PANEL, [None, None, _share(self._given[row])], joint=True)
        if not np.isnan(self._people[row]):
            yield Ballot(f"{PEOPLE} (mean)", [None, None, _share(self._people[row])], joint=True)


def _share(preference: float) -> str:
    return "" if np.isnan(preference) else f"{preference:.2f}"
