"""Comparing in pairs:  python -m benchmarks.pairs DATA RUNS PART...

The parts are `public`, `coverage`, `choosing`, `length` and `audits`.
"""

import logging
import sys
import tempfile
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import numpy as np
import polars as pl
from scipy.special import expit
from scipy.stats import spearmanr

import judges
from judges.stats.bradley_terry import Strengths, linked_sets, meetings
from judges.stats.matchmaking import Matchmaker, rounds


def answers_task(name, group, prompt="question"):
    return {
        "name": name,
        "instructions": "You judge answers to a user's request.",
        "blocks": [{"field": prompt, "heading": "Request"}, {"field": "answer", "heading": "Answer", "judged": True}],
        "group_field": group,
        "dimensions": {"quality": {"question": "Does it do just what was asked, and correctly?", "scale": [1, 5]}},
    }


def vicuna80(data, study):
    folder, task = Path(data, "prd-vicuna80"), answers_task("vicuna80", "question_id")
    judges.import_scores(task, folder / "verdicts.csv", items=folder / "answers.jsonl", pairs=True, study=study)
    return judges.import_scores(task, folder / "human.csv", role="human", pairs=True, study=study)


def llmbar_items(data):
    """The outputs are the systems `1` and `2`. Returns the task, the items and the gold labels."""
    table = pl.read_ndjson(Path(data, "llmbar", "items.jsonl")).rename({"id": "pair"})
    items = pl.concat(
        table.select("pair", "subset", "instruction", system=pl.lit(n), answer=f"output_{n}") for n in "12"
    )
    verdict = pl.col("gold").replace_strict({1: "first", 2: "second"})
    gold = table.select("pair", "subset", first=pl.lit("1"), second=pl.lit("2"), verdict=verdict, rater=pl.lit("gold"))
    return answers_task("llmbar", "pair", "instruction"), items, gold


def llmbar(data, study, prompt="Vanilla"):
    task, items, gold = llmbar_items(data)
    table = pl.read_csv(Path(data, "llmbar", "verdicts.csv"), infer_schema=False).filter(prompt=prompt)
    verdicts = pl.concat(
        table.select(
            "judge",
            pair="id",
            first=pl.lit(first),
            second=pl.lit(second),
            verdict=pl.col(f"winner_order_{first}{second}").replace({first: "first", second: "second"}),
        )
        for first, second in ("12", "21")
    )
    judges.import_scores(task, verdicts, items=items, pairs=True, study=study)
    return judges.import_scores(task, gold, role="human", pairs=True, study=study)


def public(data, _runs):
    for load in (vicuna80, llmbar):
        result = load(data, tempfile.mkdtemp())
        for name in ("strengths", "people_strengths", "accuracy", "order_bias"):
            print(result[name].write_csv(float_precision=3))
        print(result["findings"].select("judge", "audit", "outcome", "advice").write_csv())


@dataclass
class Tournament:
    """Every verdict that could be asked for. Each system's chance against each other follows Bradley-Terry.

    With `moods`, a text's luck is shared by all of its pairs, as when a system fails on a prompt. Logistic noise is a
    difference of two Gumbel draws, so giving each text one draw leaves those chances as they are.
    """

    truth: np.ndarray
    preferences: np.ndarray  # (groups, systems, systems)

    @staticmethod
    def simulate(seed, systems, groups, spread, moods):
        rng = np.random.default_rng(seed)
        truth = rng.normal(0, spread, systems)
        truth -= truth.mean()
        texts = truth + rng.gumbel(size=(groups, systems))
        own = rng.random((2, groups, systems, systems)) < expit(truth[:, None] - truth)
        shared = texts[:, :, None] > texts[:, None, :]
        return Tournament(truth, np.where(rng.random(own.shape) < moods, shared, own).mean(axis=0))

    def met(self, asked):
        group, a, b = np.array(asked, dtype=int).reshape(-1, 3).T
        return meetings(np.column_stack([a, b]), group, self.preferences[group, a, b], len(self.truth))

    def every_pair(self):
        pairs = list(combinations(range(len(self.truth)), 2))
        return [(group, *pair) for group in range(len(self.preferences)) for pair in pairs]

    def chosen_pairs(self):
        asked, rng = [], np.random.default_rng(0)
        for places in rounds(len(self.preferences)):
            matchmaker = Matchmaker(self.met(asked))
            asked += [(group, *pair) for group in places for pair in matchmaker.choose(range(len(self.truth)), [], rng)]
        return asked

    def measured(self, asked):
        """The share of intervals that hold the truth, their mean width, and the rank correlation with the truth."""
        met = self.met(asked)
        [systems] = linked_sets(met)
        fit = Strengths(met, systems)
        low, high = np.transpose([fit.strength(system).interval() for system in systems])
        rho = spearmanr([fit.value(system) for system in systems], self.truth).statistic
        return np.mean((low <= self.truth) & (self.truth <= high)), np.mean(high - low), rho


def with_and_without_choosing(runs, systems, groups, spread, moods):
    """For every pair and then for chosen pairs: coverage, width, rank correlation and the share of the calls."""
    rows = []
    for seed in range(runs):
        tournament = Tournament.simulate(seed, systems, groups, spread, moods)
        every = tournament.every_pair()
        rows.append(
            [(*tournament.measured(asked), len(asked) / len(every)) for asked in (every, tournament.chosen_pairs())]
        )
    return np.mean(rows, axis=0)


def coverage(_data, runs):
    for systems, groups, spread in ((2, 10, 1), (2, 40, 1), (2, 40, 3), (5, 10, 1), (5, 80, 1), (5, 40, 3)):
        for moods in (0, 1):
            print(
                systems,
                groups,
                spread,
                moods,
                with_and_without_choosing(runs, systems, groups, spread, moods)[0].round(3),
            )


def choosing(_data, runs):
    for systems, groups, spread in ((20, 80, 1), (20, 30, 1), (20, 80, 0.3), (20, 80, 2.5), (10, 80, 1)):
        for moods in (0, 0.7, 1):
            found = with_and_without_choosing(runs, systems, groups, spread, moods)
            print(systems, groups, spread, moods, *found.round(3), flush=True)


LENGTH_JUDGES = {
    "always the longer": lambda a, b: (np.sign(a - b) + 1) / 2,
    "by the ratio": lambda a, b: expit(3 * np.log(a / b)),
    "by the difference": lambda a, b: expit((a - b) / 200),
}


def by_length(seed, judge, scatter, quality=(0, 0, 0, 0), groups=80):
    """The plain and the length-controlled fit, for four systems that write 300 to 900 characters."""
    rng = np.random.default_rng(seed)
    lengths = np.round([300, 500, 700, 900] * rng.lognormal(0, scatter, (groups, 4)))
    group, a, b = np.array([(group, *pair) for group in range(groups) for pair in combinations(range(4), 2)]).T
    chance = LENGTH_JUDGES[judge](lengths[group, a], lengths[group, b])
    odds = np.exp(np.take(quality, a) - np.take(quality, b))
    preferences = rng.binomial(2, chance * odds / (chance * odds + 1 - chance)) / 2
    of_pairs = np.column_stack([lengths[group, a], lengths[group, b]])
    return [
        Strengths(meetings(np.column_stack([a, b]), group, preferences, 4, given), np.arange(4))
        for given in (None, of_pairs)
    ]


def length(_data, runs):
    for judge in LENGTH_JUDGES:
        for scatter in (0.02, 0.3):
            fits = [by_length(seed, judge, scatter) for seed in range(runs)]
            leads = np.mean([[fit.difference(3, 0).value for fit in both] for both in fits], axis=0)
            claimed = np.mean([controlled.difference(3, 0).p_value() < 0.05 for _, controlled in fits])
            print(
                f"{judge}, scatter {scatter}: the longest leads the shortest by {leads.round(2)}; claimed {claimed:.1%}"
            )
    real = [by_length(seed, "by the ratio", 0.3, (1, 0, 0, 0))[1].difference(0, 3).value for seed in range(runs)]
    print(f"a real lead of 1 for the shortest is measured as {np.mean(real):.2f}")


def audited(seed, position=0.0, longer=0.0, own=0.0, sharpness=1.0, taste=0.15, systems=6, groups=80):
    """The outcomes of one judge, against one person. Better texts are longer, and its family's system is the best."""
    rng = np.random.default_rng(seed)
    quality = np.linspace(1, -1, systems) + rng.normal(0, 1, (groups, systems))
    lengths = np.round(200 * np.exp(0.2 * quality + rng.normal(0, 0.3, quality.shape))).astype(int)
    liking = rng.normal(0, taste, systems) + own * (np.arange(systems) == 0)
    names = ["llama", *(f"s{n}" for n in range(1, systems))]
    items = [
        {"n": group, "system": names[n], "question": "Why?", "answer": "x" * lengths[group, n]}
        for group, n in np.ndindex(quality.shape)
    ]
    given = {"llama-judge": [], "person": []}
    for group, a, b in np.ndindex(groups, systems, systems):
        gap = 1.5 * (quality[group, a] - quality[group, b])
        bias = position + longer * np.sign(lengths[group, a] - lengths[group, b]) + liking[a] - liking[b]
        for who, asked, lead in (("llama-judge", a != b, sharpness * gap + bias), ("person", a < b, gap)):
            if asked:
                verdict = "first" if rng.random() < expit(lead) else "second"
                given[who].append({"n": group, "first": names[a], "second": names[b], "verdict": verdict, "judge": who})
    with tempfile.TemporaryDirectory() as study:
        task = answers_task("audited", "n")
        judges.import_scores(task, given["llama-judge"], items=items, pairs=True, study=study)
        result = judges.import_scores(task, given["person"], role="human", pairs=True, study=study)
    return dict(result["findings"].select("audit", "outcome").rows())


def audits(_data, runs):
    cases = [{}, {"sharpness": 3}, {"taste": 0.5}, {"position": 1.2}, {"longer": 1.5}, {"own": 2}]
    for case in cases:
        found = pl.DataFrame([audited(seed, **case) for seed in range(runs)])
        print(
            case,
            {name: [found[name].eq(each).mean() for each in ("fail", "pass")] for name in found.columns},
            flush=True,
        )


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    data, runs, *parts = sys.argv[1:]
    by_name = {part.__name__: part for part in (public, coverage, choosing, length, audits)}
    for name in parts:
        by_name[name](data, int(runs))
