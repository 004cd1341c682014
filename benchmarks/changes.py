"""The gate of `judges diff`, and the coverage of pass rates:  python -m benchmarks.changes [RUNS]"""

import sys
from dataclasses import replace

import numpy as np

from benchmarks.coverage import answers_of
from benchmarks.scenarios import SCENARIOS, simulate
from judges.changes.systems import UNDECIDED, Change, change_rows
from judges.items.items import Items
from judges.spec.task import OVERALL
from judges.stats.ranking import ItemScores, Standings

PROMPTS = 200


def _week(study, chosen, systems):
    """Some of a study's items as a study of their own, whose systems are numbered from 0."""
    part = replace(
        study,
        systems=study.systems[chosen] % systems,
        groups=study.groups[chosen],
        scores=study.scores[:, chosen],
        levels=study.levels[:systems],
    )
    answers = answers_of(part)
    answers.items = Items(answers.task.model_copy(update={"group_field": "prompt"}))
    for item_id, group in zip(answers.ids, part.groups, strict=True):
        answers.items.add({"item_id": item_id, "text": "-", "prompt": str(group)})
    return answers


def gate(scenario, runs, systems=1, fall=0.0):
    """How often the gate fails, and how often it is undecided. Every system falls by `fall`, in latent quality.

    The later study has the same prompts and new texts. Whatever flatters a system flatters the earlier study.
    """
    failed, undecided = [], []
    for seed in range(runs):
        study = simulate(scenario, seed, systems=2 * systems, groups=PROMPTS, gap=0)
        is_new = study.systems < systems
        study = replace(study, leniency=np.tile(study.leniency[:, :systems], 2))  # a judge's taste does not change
        study = replace(study, scores=np.array([study.rerun(judge, -fall * is_new) for judge in range(3)]))
        rows = change_rows(_week(study, ~is_new, systems), _week(study, is_new, systems), 0)
        outcomes = {row["outcome"] for row in rows if row["dimension"] == OVERALL}
        failed.append(Change.FELL.value in outcomes)
        undecided.append(not failed[-1] and not outcomes.isdisjoint(UNDECIDED))
    return np.mean(failed), np.mean(undecided)


def rate_coverage(rate, groups, samples=1, runs=2000):
    """A prompt's samples pass or fail together half of the time."""
    rng = np.random.default_rng(0)
    group = np.repeat(np.arange(groups), samples)
    covered = []
    for _ in range(runs):
        draws = np.where(rng.random(groups)[group] < 0.5, rng.random(groups)[group], rng.random(len(group)))
        passed = (draws < rate) * 1.0
        standings = Standings(ItemScores(passed, passed, passed), np.zeros_like(group), group, [], (0, 1), True)
        low, high = standings.interval(0)
        covered.append(low <= rate <= high)
    return np.mean(covered)


if __name__ == "__main__":
    runs = int(sys.argv[1]) if len(sys.argv) > 1 else 400
    for name in SCENARIOS:
        print(name, "no change: fails {:.1%}, undecided {:.1%}".format(*gate(name, runs)), flush=True)
    print("ordinary, five systems, no change: fails {:.1%}".format(gate("ordinary", runs, 5)[0]))
    for item_sd in (1.0, 0.7):
        scenario = replace(SCENARIOS["ordinary"], item_sd=item_sd)
        for systems, fall in ((1, 0.3), (1, 0.4), (5, 0.3)):
            found, _ = gate(scenario, runs, systems, fall)
            print(f"texts vary by {item_sd}, {systems} fall by {fall}: found {found:.1%}", flush=True)
    for groups, samples in ((20, 1), (100, 1), (400, 1), (50, 5)):
        rates = (0.002, 0.01, 0.03, 0.1, 0.5, 0.9, 0.97, 0.99)
        print(f"{groups} groups of {samples}:", *(f"{r}: {rate_coverage(r, groups, samples):.1%}" for r in rates))
