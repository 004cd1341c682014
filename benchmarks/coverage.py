"""Wrong winners and the coverage of 95% intervals, on the hard set:  python -m benchmarks.coverage [RUNS] [PART ...]

The parts are `rankings`, `corrected`, `agreement` and `effective`. Rankings and corrected means come from the
analysis that `judges report` runs.
"""

import sys
from dataclasses import replace

import numpy as np

from benchmarks.scenarios import HIGH, LOW, SCENARIOS, Scenario, simulate
from judges.items.items import Items
from judges.people.agreement import corrected_frame
from judges.scores.answers import Answers
from judges.scores.ranking import Ranking
from judges.spec.judge import Judge
from judges.spec.task import OVERALL, Task
from judges.stats.agreement import agreement
from judges.stats.ppi import corrected_mean
from judges.study.manifest import Member, TaskEntry

TASK = Task.model_validate(
    {
        "name": "simulated",
        "instructions": "Assess the text.",
        "blocks": [{"field": "text", "heading": "Text", "judged": True}],
        "dimensions": {"quality": {"question": "How good is it?", "scale": [LOW, HIGH]}},
    }
)
TIE = 0.01  # true means closer than this are equal, so a lead of either is a wrong winner


def answers_of(study, people=None):
    """A simulated study as the analysis takes it, with no files. Systems are named by their numbers."""
    scores = {f"judge{n}": row for n, row in enumerate(study.scores)}
    members = {label: Member(judge=Judge.named(label, "primary"), files=[]) for label in scores}
    if people is not None:
        scores["person"] = people
        members["person"] = Member(judge=Judge.named("person", "human"), files=[])
    answers = Answers.given(
        TaskEntry(task=TASK, judges=members), Items(TASK), {label: row[:, None] for label, row in scores.items()}
    )
    answers.ids = [str(n) for n in range(len(study.systems))]
    answers.failures = {f"judge{n}": dict.fromkeys(np.flatnonzero(np.isnan(row))) for n, row in enumerate(study.scores)}
    answers.systems = study.systems
    answers.system_names = [str(n) for n in range(len(study.levels))]
    answers.groups = study.groups
    answers.has_prompts = True
    return answers


def _covers(row, truth):
    return row["ci_low"] <= truth <= row["ci_high"]


def rankings(scenario, runs, **size):
    """How often a winner is named beyond chance, rightly and wrongly, and how often scores and pairs are covered."""
    right, wrong, scores, pairs = [], [], [], []
    for seed in range(runs):
        study = simulate(scenario, seed, **size)
        truth = {str(system): value for system, value in enumerate(study.true_means)}
        frames = Ranking(answers_of(study)).frames
        compared = frames["pairs"].filter(dimension=OVERALL).drop_nulls("ci_low").to_dicts()
        scores += [_covers(row, truth[row["system"]]) for row in frames["ranking"].drop_nulls("ci_low").to_dicts()]
        pairs += [_covers(row, truth[row["system_a"]] - truth[row["system_b"]]) for row in compared]
        first = frames["ranking"]["system"][0]
        named = frames["pairs"].filter(dimension=OVERALL, system_a=first)["reason"].is_null().all()
        is_best = all(truth[first] > value + TIE for system, value in truth.items() if system != first)
        right.append(named and is_best)
        wrong.append(named and not is_best)
    return {"right": np.mean(right), "wrong": np.mean(wrong), "scores": np.mean(scores), "pairs": np.mean(pairs)}


def corrected(scenario, runs, rated=0.4, **size):
    """The coverage of the corrected means, where a person rates a random share of the items."""
    hits = []
    for seed in range(runs):
        study = simulate(scenario, seed, **size)
        answers = answers_of(study, study.people(rated))
        frame = corrected_frame(answers, answers.people, Ranking(answers))
        rows = frame.filter(dimension=OVERALL).drop_nulls("ci_low").to_dicts()
        hits += [_covers(row, study.true_people_means[int(row["system"])]) for row in rows]
    return np.mean(hits)


def of_agreement(scenario, runs, **size):
    """The coverage of each statistic of agreement. The truth is its value on 50,000 groups."""
    scenario = replace(SCENARIOS[scenario], taste_sd=0)  # tastes are drawn anew for each study, and move the truth

    def measured(study):
        return agreement(study.scores, study.groups, LOW, HIGH)

    truths = measured(simulate(scenario, runs, **{**size, "groups": 50_000}))
    studies = [measured(simulate(scenario, seed, **size)) for seed in range(runs)]
    coverage = {}
    for name, truth in truths.items():
        rows = [found[name].columns("value") for found in studies if found[name].se is not None]
        coverage[name] = np.mean([_covers(row, truth.value) for row in rows])
    return coverage


def effective(runs, ratings, noise_sd):
    """The mean gain that `worth` claims, and the true gain: how much less the corrected mean varies than the plain."""
    claimed, estimates, plain = [], [], []
    for seed in range(runs):
        study = simulate(Scenario(prompt_sd=0, noise_sd=noise_sd), seed, systems=1)
        found = corrected_mean(study.people(ratings / 100), np.median(study.scores, axis=0), study.groups, (LOW, HIGH))
        claimed.append(found.effective_ratings or ratings)
        estimates.append(found.estimate.value)
        plain.append(found.alone.value)
    return np.mean(claimed) / ratings - 1, np.var(plain) / np.var(estimates) - 1


def _print_rankings(runs):
    print("scenario, groups | wrong winner of 2 tied, 2 near, 5 near | right of 2 a point apart | scores, pairs")
    for scenario in SCENARIOS:
        for groups in (40, 100):
            tied = rankings(scenario, runs, groups=groups, systems=2, gap=0)
            near = rankings(scenario, runs, groups=groups, systems=2, gap=0.1)
            five = rankings(scenario, runs, groups=groups, systems=5, gap=0.1)
            apart = rankings(scenario, runs // 5, groups=groups, systems=2, gap=1)
            print(
                f"{scenario}, {groups} | {tied['wrong']:.1%} {near['wrong']:.1%} {five['wrong']:.1%} | "
                f"{apart['right']:.0%} | {five['scores']:.1%} {five['pairs']:.1%}"
            )


def _print_corrected(runs):
    for scenario in SCENARIOS:
        print(f"{scenario}: {corrected(scenario, runs, groups=40):.1%} of 40, {corrected(scenario, runs):.1%} of 100")
    print(f"ordinary, 30 groups of eight: {corrected('ordinary', runs, groups=30, samples=8):.1%}")


def _print_agreement(runs):
    for scenario in SCENARIOS:
        print(scenario, *(f"{name} {share:.1%}" for name, share in of_agreement(scenario, runs).items()))


def _print_effective(runs):
    for ratings in (10, 20, 40):
        for noise_sd in (0.5, 1, 2):
            claimed, true = effective(10 * runs, ratings, noise_sd)
            print(f"{ratings} ratings, noise {noise_sd}: claimed {claimed:+.0%}, true {true:+.0%}")


PARTS = {
    "rankings": _print_rankings,
    "corrected": _print_corrected,
    "agreement": _print_agreement,
    "effective": _print_effective,
}

if __name__ == "__main__":
    for part in sys.argv[2:] or PARTS:
        PARTS[part](int(sys.argv[1]) if len(sys.argv) > 1 else 1000)
