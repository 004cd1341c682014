"""A task's pairs, side by side, as a list of the page."""

from collections.abc import Iterator

import numpy as np

from judges.items.pairs import Pair, unordered
from judges.pairs.preferences import Preferences, current_verdicts
from judges.reporting.page.listing import (
    MAX_REASON,
    Ballot,
    Entry,
    Listing,
    Order,
    Passage,
    guard_facet,
    plea_marks,
    sampled,
    with_role,
)
from judges.stats.aggregate import outcomes
from judges.stats.arrays import present
from judges.study.folder import Study

_COLUMNS = ["A shown first", "B shown first"]
_WINNERS = ({1.0: "A", 0.5: "tie", 0.0: "B"}, {1.0: "B", 0.5: "tie", 0.0: "A"})  # by a verdict, in each order
_LEGEND = (
    "The preference is the share of the pair that goes to A: 1 is a clear win, and 0.5 a tie. A judge's verdicts are "
    "marked where they change with the order."
)

_Reasons = dict[tuple[str, Pair], str]  # by judge, and the items as they were shown


def pair_listing(study: Study, preferences: Preferences, room: int) -> Listing:
    given = preferences.combined if preferences.voters else preferences.people
    rows = np.flatnonzero(present(given) | preferences.unfinished)
    chosen = sampled(rows, -np.nan_to_num(np.abs(given - 0.5)), preferences.flagged)
    listed = {preferences.pairs[row] for row in chosen}
    reasons = {
        (label, (record.first, record.second)): record.reason[:MAX_REASON]
        for label, member in preferences.members().items()
        for record in current_verdicts(study, member, preferences.items)
        if record.reason and unordered((record.first, record.second)) in listed
    }
    won = outcomes(given)
    entries = ((row, _entry(preferences, row, float(given[row]), won[row], reasons)) for row in chosen)
    return Listing(
        noun="pair",
        prefix="pairs_",
        filters={"system": "System", "against": "Against", "winner": "Winner", "guard": "Guard"},
        orders=[
            Order("close", "Closest first", "margin"),
            Order("clear", "Clearest first", "margin", descending=True),
            Order("file", "By id"),
        ],
        columns=_COLUMNS,
        legend=_LEGEND,
    ).fill(entries, len(rows), room)


def _entry(preferences: Preferences, row: int, preference: float, won: float, reasons: _Reasons) -> Entry:
    items = preferences.items
    task, pair = items.task, preferences.pairs[row]
    systems = [items[item_id].system for item_id in pair]
    fields = [items.fields(item_id) for item_id in pair]
    context = [block for block in task.blocks if not block.judged and fields[0].get(block.field)]
    winner = {1: systems[0], 0: systems[1], 0.5: "(tie)"}.get(won, "(unfinished)")
    outcome = {1: "A wins", 0: "B wins", 0.5: "a tie"}.get(won)
    texts, pleas = [of_side.get(task.judged, "") for of_side in fields], preferences.flagged.get(row, "")
    return Entry(
        id=" vs ".join(pair),
        title=" against ".join(systems),
        figures=f"{outcome} · preference {preference:.2f}" if outcome else "unfinished",
        blocks=[Passage(block.heading, fields[0][block.field]) for block in context],
        side_by_side=[Passage(f"{'AB'[n]}: {systems[n]}", texts[n], plea_marks(texts[n], pleas)) for n in (0, 1)],
        votes=list(_votes(preferences, row, reasons)),
        facets={"system": systems, "against": systems, "winner": [winner], "guard": guard_facet(pleas)},
        keys={"margin": abs(preference - 0.5)},
    )


def _votes(preferences: Preferences, row: int, reasons: _Reasons) -> Iterator[Ballot]:
    a, b = preferences.pairs[row]
    for label, member in preferences.members().items():
        verdicts = preferences.verdicts(label)[row]
        cells = [winners.get(verdict, "") for winners, verdict in zip(_WINNERS, verdicts, strict=True)]
        if any(cells):
            said = zip(_COLUMNS, (reasons.get((label, shown), "") for shown in ((a, b), (b, a))), strict=True)
            changed = [0, 1] if all(cells) and cells[0] != cells[1] else []
            yield Ballot(with_role(label, member.judge.role), cells, changed, [each for each in said if each[1]])
