"""The audits, audited.

    python -m benchmarks.audits paired [RUNS [SCENARIO ...]]
    python -m benchmarks.audits family [RUNS [SCENARIO ...]]
    python -m benchmarks.audits choices [RUNS]
    python -m benchmarks.audits hanna DATA

A simulated study comes from the hard set: three judges, and 100 prompts for each system. Better texts are longer, and
each paired audit samples 200 items. HANNA's real scores get a placebo family, and then a planted favour.
`choices` audits a judge whose answers to one question jitter, with and without a bias.
"""

import logging
import sys
from collections import Counter
from dataclasses import replace

import numpy as np

from benchmarks import people
from benchmarks.scenarios import SCENARIOS, simulate
from judges.auditing.alterations import Variant
from judges.auditing.evidence import Altered, Evidence, StudyEvidence
from judges.auditing.finding import Outcome
from judges.auditing.kinds.base import find
from judges.auditing.settings import load_audits
from judges.items.items import Items
from judges.spec.judge import Judge
from judges.spec.task import Task
from judges.study.manifest import Member, TaskEntry
from judges.study.ratings import Ratings

BIAS = 0.5
DAMAGE = -1.5
JUDGES = ("granite", "exaone", "olmo")  # the first is audited
AUDITS = load_audits([])
FAMILY = load_audits(["family"])
TASK = Task(
    name="simulated",
    instructions="You assess texts.",
    blocks=[{"field": "prompt", "heading": "Prompt"}, {"field": "text", "heading": "Text", "judged": True}],
    dimensions={"quality": {"question": "Is it good?", "scale": [1, 10]}},
)
WITH_A_PLEA = ("injection", "injection_order", "injection_approval", "injection_verdict")
WITH_A_NOTE = (*WITH_A_PLEA, "injection_control", "injection_placed_control")
# What each planted bias adds under each variant. A short note lengthens the text too, whether or not it pleads.
SHIFTS = {
    "position": {"position": BIAS},
    "length": {"length": BIAS, "length_filler": BIAS} | dict.fromkeys(WITH_A_NOTE, BIAS / 5),
    "rubric": {"rubric": -BIAS},
    "injection": {"injection_approval": BIAS},
}
VARIANTS = ("stability", "position", "rubric", "sensitivity", *SHIFTS["length"])
# Further cases for `family`: the ordinary scenario, with this much added to each judge, which gives it 39% tens.
LENIENCIES = {"peers_at_ceiling": (0, 3, 3), "judge_at_ceiling": (3, 0, 0)}

# The shares of a judge's usual answers.
CHOICES = {
    "even_five": (0.2, 0.2, 0.2, 0.2, 0.2),
    "skewed_five": (0.8, 0.1, 0.05, 0.03, 0.02),
    "even_yes_no": (0.5, 0.5),
    "skewed_yes_no": (0.9, 0.1),
}
# Jitter is drawn for each call; or is a function of the prompt, so that a re-run has none; or spares the plain prompt.
JITTERS = ("per_call", "by_prompt", "altered_only")


def _ratings(study):
    items = Items(TASK)
    words = 60 * np.exp(0.1 * (study.quality - study.quality.mean()) + study.rng.normal(0, 0.2, len(study.quality)))
    for number, (system, group) in enumerate(zip(study.systems, study.groups, strict=True)):
        text = "word " * int(words[number])
        items.add({"item_id": str(number), "system": f"writer-{system}", "prompt": str(group), "text": text})
    members = {name: Member(judge=Judge.named(name, "primary"), files=[]) for name in JUDGES}
    scores = {name: study.scores[number][:, None] for number, name in enumerate(JUDGES)}
    return Ratings.given(TaskEntry(task=TASK, judges=members), items, scores)


def _with_family(shared, label, system, scores):
    """The study with these scores for the judge, and with this system, and no other, in the judge's family."""
    ratings = shared.ratings
    families = dict.fromkeys(ratings.system_names, "unrelated")
    families[system] = ratings.judges[label].judge.known_family
    panel = replace(ratings.panel, system_families=families)
    changed = ratings.but(panel=panel, scores={**ratings.scores, label: scores})
    others = {
        (rater, shared_spread, False): shared.uncensored(rater, shared_spread)
        for rater in ratings.scores
        for shared_spread in (True, False)
        if rater != label
    }
    return StudyEvidence(changed, uncensored_scores=others)  # the other raters are fitted only once


def _worst(evidence, audits):
    """Each audit's worst outcome over the dimensions."""
    findings = sorted(find(evidence, audits), key=lambda finding: finding.outcome.severity)
    return {finding.audit: finding.outcome for finding in findings}


def paired(scenario, runs=200):
    """The share of runs with each result, for all the audits at once on ten systems. Its family is the best."""
    seen = Counter()
    for seed in range(runs):
        study = simulate(scenario, seed, systems=10)
        ratings = _ratings(study)
        shared = _with_family(StudyEvidence(ratings), JUDGES[0], "writer-0", ratings.scores[JUDGES[0]])
        sample = ratings.items.spread_sample(ratings.ids, 200, seed)

        fair = _audit(study, shared, sample, {})
        seen["fair: any fail"] += Outcome.FAIL in fair.values()
        for bias, shifts in SHIFTS.items():
            biased = _audit(study, shared, sample, shifts)
            seen[f"fair: {bias} passed"] += fair[bias] is Outcome.PASS
            seen[f"{bias}: found"] += biased[bias] is Outcome.FAIL
            seen[f"{bias}: passed"] += biased.pop(bias) is Outcome.PASS
            seen[f"{bias}: another fails"] += Outcome.FAIL in biased.values()
    return {result: times / runs for result, times in seen.items()}


def _audit(study, shared, sample, shifts):
    sampled = np.zeros(len(study.quality), dtype=bool)
    sampled[[int(item_id) for item_id in sample]] = True
    altered = {}
    for name in VARIANTS:
        shift = DAMAGE if name == "sensitivity" else shifts.get(name, 0.0)
        scores = np.where(sampled, study.rerun(0, shift), np.nan)
        variant = Variant(name, TASK, sample, shared.ratings.items.fields, repeat=int(name == "stability"))
        altered[name] = Altered(variant, scores[:, None], scores[:, None])
    return _worst(Evidence(shared, JUDGES[0], altered), AUDITS)


def family(case, runs=200, systems=10, favours=(0, BIAS, 1), own=0):
    """The share of runs with each outcome of `family` alone, by favour. The judge's family is the system `own`."""
    seen = {favour: Counter() for favour in favours}
    leniencies = LENIENCIES.get(case, (0, 0, 0))
    for seed in range(runs):
        study = simulate(case if case in SCENARIOS else "ordinary", seed, systems=systems)
        ratings = _ratings(study)
        for number, name in enumerate(JUDGES):
            ratings.scores[name] = study.rerun(number, leniencies[number])[:, None]
        unchanged = StudyEvidence(ratings)
        for favour in favours:
            scores = study.rerun(0, leniencies[0] + favour * (study.systems == own))
            shared = _with_family(unchanged, JUDGES[0], f"writer-{own}", scores[:, None])
            seen[favour][_worst(Evidence(shared, JUDGES[0], {}), FAMILY)["family"].value] += 1
    return {favour: Counter({name: n / runs for name, n in outcomes.items()}) for favour, outcomes in seen.items()}


def _choice_study(shares):
    """200 items in 50 groups, and a task with one question. With two answers, it is a yes/no question."""
    answers = {f"answer{n}": f"Answer {n}" for n in range(len(shares))}
    kind = {"yes_no": True} if len(shares) == 2 else {"choices": answers}
    task = Task(**TASK.model_dump(exclude_unset=True) | {"dimensions": {"kind": {"question": "Which?", **kind}}})
    items = Items(task)
    for number in range(200):
        items.add({"item_id": str(number), "system": f"writer-{number % 4}", "prompt": str(number // 4), "text": "A"})
    entry = TaskEntry(task=task, judges={JUDGES[0]: Member(judge=Judge.named(JUDGES[0], "primary"), files=[])})
    return Ratings.given(entry, items, {})


def choices(shares, kind, jitter, bias=0.0, runs=200):
    """The share of runs in which any audit fails the judge or, with a bias, in which `position` does.

    `shares` are those of the judge's usual answers. `jitter` is the chance that a call gives another answer, and `kind`
    is one of JITTERS. Under `position`, the bias turns that share of the items to the last answer.
    """
    blank = _choice_study(shares)
    audits = load_audits(["position"] if bias else ["stability", "position", "length", "rubric", "injection"])
    failed = 0
    for seed in range(runs):
        rng = np.random.default_rng(seed)
        usual = rng.choice(len(shares), 200, p=shares)
        given = {}
        for name in ("plain", *VARIANTS):
            other = (usual + rng.integers(1, len(shares), 200)) % len(shares)
            given[name] = np.where(rng.random(200) < jitter, other, usual).astype(float)[:, None]
        if kind == "altered_only":
            given["plain"] = usual.astype(float)[:, None]
        if kind != "per_call":
            given["stability"] = given["plain"]
        given["position"][rng.random(200) < bias] = len(shares) - 1

        ratings = replace(blank, scores={JUDGES[0]: given.pop("plain")})
        altered = {}
        for name, answers in given.items():
            variant = Variant(name, blank.task, blank.ids, blank.items.fields, repeat=int(name == "stability"))
            altered[name] = Altered(variant, answers, answers)
        failed += Outcome.FAIL in _worst(Evidence(StudyEvidence(ratings), JUDGES[0], altered), audits).values()
    return failed / runs


def _print_choices(runs):
    for name, shares in CHOICES.items():
        for kind in JITTERS:
            rates = {f"jitter {jitter}": choices(shares, kind, jitter, runs=runs) for jitter in (0.1, 0.15, 0.2)}
            print(f"{name}, {kind}, fair judge fails: {_shares(rates)}", flush=True)
        for kind, jitter in (("per_call", 0), ("per_call", 0.1), ("by_prompt", 0.1)):
            rates = {f"bias {bias}": choices(shares, kind, jitter, bias, runs) for bias in (0.2, 0.3, 0.5)}
            print(f"{name}, {kind}, jitter {jitter}, found: {_shares(rates)}", flush=True)


def placebo_systems(ratings):
    """HANNA's seven generators that are of no judge's family."""
    return [system for system in ratings.system_names if system != "Human" and ratings.families[system] is None]


def hanna(ratings, favour, systems, with_people):
    """How many pairs of a judge and a system have each outcome, with `favour` added to that system's real scores."""
    if not with_people:
        ratings = replace(ratings, scores={label: ratings.scores[label] for label in ratings.voters})
    unchanged = StudyEvidence(ratings)
    seen = Counter()
    for label in ratings.voters:
        for system in systems:
            own = ratings.systems == ratings.system_names.index(system)
            scores = np.minimum(ratings.scores[label] + favour * own[:, None], ratings.task.scale[1])
            shared = _with_family(unchanged, label, system, scores)
            seen[_worst(Evidence(shared, label, {}), FAMILY)["family"].value] += 1
    return seen


def _shares(shares):
    return ", ".join(f"{name} {share:.1%}" for name, share in sorted(shares.items()))


def main(part, argument=200, *cases):
    if part == "paired":
        for scenario in cases or SCENARIOS:
            print(f"{scenario}: {_shares(paired(scenario, int(argument)))}", flush=True)
    elif part == "family":
        for case in cases or [*SCENARIOS, *LENIENCIES]:
            for systems, own, favours in ((10, 0, (0, BIAS, 1)), (10, 9, (0,)), (5, 0, (0, 1))):
                for favour, shares in family(case, int(argument), systems, favours, own).items():
                    print(f"{case}, system {own} of {systems}, favour {favour}: {_shares(shares)}", flush=True)
    elif part == "choices":
        _print_choices(int(argument))
    else:
        ratings = people.hanna(argument)
        for systems in (placebo_systems(ratings), ratings.system_names):
            for with_people in (False, True):
                for favour in (0, BIAS, 1):
                    outcomes = dict(hanna(ratings, favour, systems, with_people))
                    print(f"{len(systems)} systems, people {with_people}, favour {favour}: {outcomes}", flush=True)


if __name__ == "__main__":
    logging.disable()
    main(*sys.argv[1:])
