"""Each system's share of every choice, and its pass rate on every yes/no question."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from judges.output.frames import Row
from judges.scores.answers import Answers
from judges.scores.design import best_first, design_of
from judges.scores.leads import PAIRS, pair_rows
from judges.stats.arrays import Floats, row_means
from judges.stats.ppi import corrected_mean
from judges.stats.ranking import ItemScores, Standings
from judges.stats.system_scores import samples

TIE = "(tie)"  # stands for the answer where no choice had the most votes

_SHARES: dict[str, type] = {
    "dimension": str,
    "answer": str,
    "system": str,
    "share": float,
    "ci_low": float,
    "ci_high": float,
    "n": int,
}
_CORRECTED = _SHARES | dict.fromkeys(("panel_share", "people_share", "worth"), float)
_SHARE_PAIRS = {"dimension": str, "answer": str} | {name: kind for name, kind in PAIRS.items() if name != "win_rate"}


def share_frames(answers: Answers) -> dict[str, pl.DataFrame]:
    names = answers.system_names
    shares: list[Row] = []
    pairs: list[Row] = []
    for dimension, answer, scores in _indicators(answers):
        design = design_of(samples(scores.values, answers.systems, answers.groups), answers.has_prompts)
        standings = Standings(scores, answers.systems, answers.groups, design.linked, (0, 1), is_share=True)
        scored = best_first(standings, design.ranked + design.unlinked, names)
        # A share is of the system's own items. Allowing for the prompts that it lacks would invent answers.
        own = Standings(scores, answers.systems, answers.groups, [], (0, 1), is_share=True)
        for system in best_first(own, scored, names):
            low, high = own.interval(system)
            share = own.scores[system]
            row = {"system": names[system], "share": share.value, "ci_low": low, "ci_high": high, "n": share.n}
            shares.append({"dimension": dimension, "answer": answer, **row})
        pairs += [row | {"answer": answer} for row in pair_rows(names, dimension, standings, scored, design.comparable)]
    return {
        "shares": pl.DataFrame(shares, _SHARES) if shares else pl.DataFrame(),
        "share_pairs": pl.DataFrame(pairs, _SHARE_PAIRS) if pairs else pl.DataFrame(),
    }


def corrected_shares_frame(answers: Answers) -> pl.DataFrame:
    """The shares that people would give, from their labels on a random few items and the panel's on the rest."""
    if answers.people_at_random is None or answers.rated_by_choice:
        return pl.DataFrame()
    rows = []
    for name, answer, scores in _indicators(answers):
        if answer == TIE:
            continue
        labels = _peoples_labels(answers, answers.people_at_random, name, answer)
        of_panel = samples(scores.values, answers.systems, answers.groups)
        for system, system_name in enumerate(answers.system_names):
            own = answers.rows_of_system[system]
            found = corrected_mean(labels[own], scores.values[own], answers.groups[own], (0, 1), is_share=True)
            if found.alone.n:
                about = {"dimension": name, "answer": answer, "system": system_name}
                others = {"panel_share": of_panel[system].mean().value, "people_share": found.alone.value}
                rows.append(about | found.estimate.columns("share", 0, 1) | others | {"worth": found.effective_ratings})
    if not rows:
        return pl.DataFrame()
    return _summing_to_one(pl.DataFrame(rows, _CORRECTED), answers.task.scales)


def _peoples_labels(answers: Answers, people: Floats, name: str, answer: str) -> Floats:
    """Where people split on an item, each choice has its part of their votes."""
    dimension = answers.task.dimensions[name]
    column = list(answers.task.dimensions).index(name)
    if dimension.numeric:
        return people[:, column]
    votes = np.array([answers.scores[label][:, column] for label in answers.on_own_scale])
    return row_means(np.where(~np.isnan(votes) & answers.fair, votes == dimension.to_number(answer), np.nan))


def _summing_to_one(shares: pl.DataFrame, yes_no: list[str]) -> pl.DataFrame:
    """Each choice is corrected on its own, and then a question's are scaled. An interval holds both figures."""
    total = pl.col("share").sum().over("dimension", "system")
    scaled = pl.when(pl.col("dimension").is_in(yes_no)).then("share").otherwise(pl.col("share") / total)
    return shares.with_columns(
        share=scaled, ci_low=pl.col("ci_low").clip(upper_bound=scaled), ci_high=pl.col("ci_high").clip(scaled)
    )


def _indicators(answers: Answers) -> Iterator[tuple[str, str, ItemScores]]:
    """For each answer, 1 where the panel gave it and 0 where it gave another."""
    for column, (name, dimension) in enumerate(answers.task.dimensions.items()):
        if dimension.numeric:
            if dimension.nominal:
                yield name, "yes", answers.item_scores[name]
            continue
        answered = answers.has_quorum[:, column]
        unknown = answers.due & ~answered & ~answers.lowest
        panel = answers.combined[:, column]
        chosen = {str(answer): panel == dimension.to_number(answer) for answer in dimension.allowed}
        if (answered & np.isnan(panel)).any():
            chosen[TIE] = np.isnan(panel)
        for answer, is_it in chosen.items():
            values = np.where(answered, is_it, np.nan)
            yield name, answer, ItemScores(values, np.where(unknown, 0, values), np.where(unknown, 1, values))
