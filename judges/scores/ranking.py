"""The ranking of systems and the differences between them, all from one estimate."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl

from judges.output.table import Row
from judges.scores.answers import Answers
from judges.scores.leaderboard import Leaderboard
from judges.scores.leads import Doubt
from judges.scores.tables import MISSING, NEIGHBOURS, PAIRS, RANKING
from judges.spec.task import OVERALL
from judges.stats.arrays import means_by
from judges.stats.ranking import Standings

# Beyond these, `more_items` is no practical number, and mostly noise.
MAX_GROWTH = 20
MAX_MORE_ITEMS = 50_000


@dataclass(frozen=True)
class Ranking:
    frames: dict[str, pl.DataFrame]  # ranking, pairs, neighbours and missing
    unlinked: list[str]  # scored, but on too few of the others' prompts to be ranked
    unranked_sets: list[list[str]]  # those of them that can be compared among themselves
    prompts_differ: bool  # among the ranked systems
    shared_prompts: int  # those that two or more systems were scored on
    prompts: int
    prompts_first_lacks: int  # those that another ranked system has, and for which the first has no item
    groups: dict[str, int]  # how many each scored system has
    prompt_shifts: dict[str, list[float]]  # by dimension, what each system gains from allowing for its prompts


def rank_systems(answers: Answers) -> Ranking:
    task, names = answers.task, answers.system_names
    board = Leaderboard(answers, answers.item_scores[OVERALL])
    standings = {OVERALL: board.standings}
    for name in task.scales:
        standings[name] = board.standings_on(answers.item_scores[name], task.range_of(name), task.is_share(name))
    leads = [row | {"dimension": name} for name, each in standings.items() for row in board.leads(board.scored, each)]
    missing = _missing(answers, board)
    frames = {
        "ranking": _ranking(answers, board, standings, missing),
        "pairs": PAIRS.frame(leads),
        "neighbours": _neighbours(names, board, leads),
        "missing": missing,
    }
    groups = [sample.groups for sample in board.samples]
    prompts_differ = answers.has_prompts and len({groups[system].tobytes() for system in board.ranked}) > 1
    systems_per_group = np.bincount(np.concatenate(groups))
    return Ranking(
        frames,
        unlinked=[names[system] for system in board.unranked],
        unranked_sets=sorted(sorted(names[system] for system in systems) for systems in board.unranked_sets),
        prompts_differ=prompts_differ,
        shared_prompts=int((systems_per_group > 1).sum()),
        prompts=int((systems_per_group > 0).sum()),
        prompts_first_lacks=_prompts_first_lacks(answers, board) if prompts_differ else 0,
        groups={names[system]: len(groups[system]) for system in board.scored},
        prompt_shifts={dimension: _prompt_shifts(each) for dimension, each in standings.items()},
    )


def _prompts_first_lacks(answers: Answers, board: Leaderboard) -> int:
    scored_groups = np.concatenate([board.samples[system].groups for system in board.ranked])
    return len(np.setdiff1d(scored_groups, answers.groups[answers.systems == board.ranked[0]]))


def _prompt_shifts(standings: Standings) -> list[float]:
    own_means = [sample.mean() for sample in standings.fit.samples]
    return [(score.value or 0) - (own.value or 0) for score, own in zip(standings.scores, own_means, strict=True)]


def _missing(answers: Answers, board: Leaderboard) -> pl.DataFrame:
    standings = board.standings
    if answers.missing_votes.any():
        # Without its gap, it cannot be told which votes an arbiter of disputes should have given.
        voters = answers.voters if answers.panel.is_cascade else answers.comparable
        standings = board.standings_on(answers.doubting(voters).item_scores[OVERALL], answers.task.scale)
    rows = []
    for system, own in enumerate(answers.rows_of_system):
        scored, due = answers.scored[own], answers.due[own]
        lowest, highest = standings.extremes(system)
        rows.append(
            {
                "system": answers.system_names[system],
                "items": len(own),
                "scored": int(scored.sum()),
                "unscored": int((due & ~scored).sum()),
                "not_asked": int((~due).sum()),
                "missing_votes": int(answers.missing_votes[own].sum()),
                "lowest_score": lowest,
                "highest_score": highest,
            }
        )
    return MISSING.frame(rows)


def _ranking(
    answers: Answers, board: Leaderboard, standings: dict[str, Standings], missing: pl.DataFrame
) -> pl.DataFrame:
    task = answers.task
    raw_scores = means_by(answers.overall(answers.combined), answers.systems)
    unscored = sorted(set(range(len(answers.system_names))) - set(board.scored))
    rows = []
    for system in board.scored + unscored:
        row = board.row(system) | {"raw_score": float(raw_scores[system]), "unscored": missing["unscored"][system]}
        rows.append(row | {name: standings[name].scores[system].value for name in task.scales})
    table = RANKING.with_dimensions({name: task.dimensions[name].question for name in task.scales})
    return table.frame(rows)


def _neighbours(names: list[str], board: Leaderboard, leads: list[Row]) -> pl.DataFrame:
    by_names = {(row["system_a"], row["system_b"]): row for row in leads if row["dimension"] == OVERALL}
    rows = []
    for a, b in pairwise(board.ranked):
        lead = by_names[names[a], names[b]]
        more_items = None
        if lead["reason"] in (Doubt.CHANCE, Doubt.UNSEEN_OUTLIERS):
            more_items = _practical(board.standings.more_items(a, b, len(board.ranked)), board.standings.scores[a].n)
        rows.append(lead | {"separable": lead["reason"] is None, "more_items": more_items})
    return NEIGHBOURS.frame(rows)


def _practical(more_items: int | None, items_now: int) -> int | None:
    """The number to two significant digits, if it is one that someone might act on."""
    if more_items is None or more_items > min(MAX_GROWTH * items_now, MAX_MORE_ITEMS):
        return None
    return int(float(f"{more_items:.2g}"))
