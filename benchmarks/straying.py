"""False alarms and power of the table `straying`:  python -m benchmarks.straying DATA RUNS

The placebos are made of real scores. In each, no system or slice is treated otherwise than the rest, so naming any is
a false alarm. `plain gap` and `one regression` are two simpler rules, with the same errors and Holm's correction.
"""

import sys
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl

from judges.stats.arrays import codes, rows_by
from judges.stats.means import holm
from judges.stats.straying import Gaps, contrast

LABELS = 100


@dataclass(frozen=True)
class Scores:
    panel: np.ndarray
    people: np.ndarray
    parts: np.ndarray  # each item's system or slice
    groups: np.ndarray
    same_scale: bool = True

    def only(self, rows):
        return Scores(self.panel[rows], self.people[rows], codes(self.parts[rows]), self.groups[rows], self.same_scale)


@dataclass(frozen=True)
class Rated:
    ratings: np.ndarray  # (items, three people)
    systems: np.ndarray
    groups: np.ndarray
    panel: np.ndarray | None = None


def _by_item(table, score):
    return np.array(table.group_by("item_id").agg(score).sort("item_id")[:, 1].to_list())


def hanna(data):
    items = pl.read_csv(Path(data, "hanna/items.csv")).sort("item_id")
    people, models = (pl.read_csv(Path(data, f"hanna/{who}_scores.csv")) for who in ("human", "llm"))
    overall = pl.mean_horizontal("relevance", "coherence", "empathy", "surprise", "engagement", "complexity")
    panel = _by_item(models, overall.clip(1, 5).median())
    return Rated(_by_item(people, overall), codes(items["model"]), codes(items["prompt"]), panel)


def summeval(data, *criteria):
    people = pl.read_csv(Path(data, "summeval/people.csv"))
    articles, systems = zip(*(each.split("-") for each in people["item_id"].unique().sort()), strict=True)
    return Rated(_by_item(people, pl.mean_horizontal(criteria)), codes(systems), codes(articles))


def one_as_the_panel(rated, rng):
    """For each item, one of its people is drawn to be the panel. The systems keep their real qualities."""
    ratings = rng.permuted(rated.ratings, axis=1)
    return Scores(ratings[:, 0], ratings[:, 1:].mean(axis=1), rated.systems, rated.groups)


def real(rated, rng):
    if rated.panel is None:
        return one_as_the_panel(rated, rng)
    return Scores(rated.panel, rated.ratings.mean(axis=1), rated.systems, rated.groups)


def shuffled(rated, rng):
    """The systems' names are shuffled within each prompt."""
    parts = rated.systems.copy()
    for rows in rows_by(rated.groups):
        parts[rows] = rng.permutation(parts[rows])
    return replace(real(rated, rng), parts=parts)


def uneven_slices(rated, rng):
    """Whole prompts fall into six slices of unlike sizes, and a few prompts keep far more items than the rest."""
    prompts = rated.groups.max() + 1
    slices = rng.choice(6, prompts, p=[0.06, 0.08, 0.1, 0.16, 0.25, 0.35])
    scores = replace(real(rated, rng), parts=slices[rated.groups])
    kept = np.where(rng.random(prompts) < 0.2, 1, 0.15)[rated.groups]
    return scores.only(rng.random(len(kept)) < kept)


def lenient(rated, rng):
    """The panel adds a point, up to the top of the scale."""
    scores = one_as_the_panel(rated, rng)
    return replace(scores, panel=np.minimum(scores.panel + 1, 5))


def narrow(rated, rng):
    """The panel uses half of the scale."""
    scores = one_as_the_panel(rated, rng)
    return replace(scores, panel=1.5 + scores.panel / 2)


def z_scores(rated, rng):
    """A lenient panel, and people on another scale."""
    scores = lenient(rated, rng)
    return replace(scores, people=(scores.people - scores.people.mean()) / scores.people.std(), same_scale=False)


def sampled(scores, rng, labels):
    return scores.only(np.sort(rng.permutation(len(scores.panel))[:labels])) if labels else scores


def named(scores):
    """The sign of each part that is named, and 0 for the others."""
    gaps = Gaps(scores.panel, scores.people, scores.groups, scores.same_scale)
    found = gaps.strayings([(0, rows) for rows in rows_by(scores.parts)])
    return np.array([each.sign if each.p_value is not None and each.p_value < 0.05 else 0 for each in found])


def _names_any(values, held_equal, scores):
    tests = [contrast(values, held_equal, scores.parts == part, scores.groups) for part in np.unique(scores.parts)]
    return any(p_value is not None and p_value < 0.05 for p_value in holm([test.p_value() for test in tests]))


def false_alarms(rated, placebo, labels, runs):
    """The shares of studies in which any part is named: by the table, by the plain gap and by one regression."""
    rng, alarms = np.random.default_rng(0), []
    for _ in range(runs):
        scores = sampled(placebo(rated, rng), rng, labels)
        plain = _names_any(scores.panel - scores.people, [], scores)
        alarms.append((named(scores).any(), plain, _names_any(scores.panel, [scores.people], scores)))
    return np.mean(alarms, axis=0)


def power(rated, placebo, points, labels, runs, systems=None):
    """The panel takes points from one system. How often it is named, and how often another is."""
    rng, found = np.random.default_rng(0), []
    for _ in range(runs):
        scores = placebo(rated, rng)
        scores = scores.only(np.isin(scores.parts, rng.permutation(scores.parts.max() + 1)[:systems]))
        scores = sampled(scores, rng, labels)
        part = rng.integers(scores.parts.max() + 1)
        signs = named(replace(scores, panel=np.maximum(scores.panel - points * (scores.parts == part), 1)))
        found.append((signs[part] == -1, np.delete(signs, part).any()))
    return np.mean(found, axis=0)


def coverage(rated, placebo, labels, runs):
    """How often a part's interval of the offset holds the truth, when prompts are drawn anew."""
    rng, held = np.random.default_rng(0), []
    prompts = rows_by(rated.groups)
    for _ in range(runs):
        whole = placebo(rated, rng)
        drawn = [prompts[each] for each in rng.integers(len(prompts), size=len(prompts))]
        groups = np.repeat(np.arange(len(drawn)), list(map(len, drawn)))
        kept = rng.permutation(len(groups))[:labels]
        rows = np.concatenate(drawn)[kept]
        gaps = Gaps(whole.panel[rows], whole.people[rows], groups[kept], same_scale=True)
        for part in np.unique(whole.parts):
            low, high = gaps.offset(np.flatnonzero(whole.parts[rows] == part)).interval()
            if low is not None:
                held.append(low <= (whole.panel - whole.people)[whole.parts == part].mean() <= high)
    return np.mean(held)


if __name__ == "__main__":
    data, runs = sys.argv[1], int(sys.argv[2])
    sets = {
        "HANNA": hanna(data),
        "SummEval": summeval(data, "faithfulness", "relevance", "coherence", "fluency"),
        "SummEval, faithfulness": summeval(data, "faithfulness"),  # most ratings are the highest
    }
    for name, rated in sets.items():
        for labels in (LABELS, None):
            print(f"{name}, {labels or 'all'} labels")
            for placebo in (shuffled, uneven_slices, one_as_the_panel, lenient, narrow, z_scores):
                shares = false_alarms(rated, placebo, labels, runs)
                print("  {}: {:.1%} (plain gap {:.1%}, one regression {:.1%})".format(placebo.__name__, *shares))
            base = one_as_the_panel if rated.panel is None else shuffled
            for systems, points in product((3, None), (0.5, 1)):
                shares = power(rated, base, points, labels, runs, systems)
                planted = f"{points} points off one of {systems or 'all'} systems"
                print("  {}: found {:.1%}, another named {:.1%}".format(planted, *shares))
            print(f"  the offset's interval holds {coverage(rated, real, labels, runs):.1%}", flush=True)
