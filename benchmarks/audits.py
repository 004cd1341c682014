"""Audit the audits, on simulated judges with and without a planted bias:  python -m benchmarks.audits

The scale is 1 to 10, scores are whole, and a paired difference has a standard deviation of 0.9. There are 1,000 items
(100 prompts, 10 systems, one of them of the judge's family), and each paired audit samples 200.
"""

from functools import cache

import numpy as np

from judges.auditing.alterations import spread_sample
from judges.auditing.audit import load_audits
from judges.auditing.evidence import Altered, Evidence
from judges.spec.items import Items
from judges.spec.judge import Judge
from judges.spec.task import Task
from judges.study.manifest import Member, TaskEntry
from judges.study.ratings import Ratings

NOISE = np.sqrt(0.9**2 / 2 - 1 / 12)  # rounding adds the rest
BIAS = 0.5
PAIRED = ("position", "length", "rubric", "injection", "sensitivity")
CASES = ("fair", "fair; longer texts and own family are better", "position", "length", "rubric", "injection", "family")
SYSTEM, PROMPT = np.arange(1000) % 10, np.arange(1000) // 10


@cache
def _study():
    task = Task.load("tf1")
    items = Items(task)
    for n, (system, prompt) in enumerate(zip(SYSTEM, PROMPT, strict=True)):
        name = "granite-writer" if system == 9 else f"writer-{system}"
        items.add(
            {
                "item_id": str(n),
                "prompt": str(prompt),
                "fable": "word " * (50 + 20 * system + n % 7),
                "generator_model": name,
            }
        )
    seats = {name: Member(judge=Judge.named(name, "primary"), files=[]) for name in ("granite", "exaone", "olmo")}
    ratings = Ratings(TaskEntry(task=task, judges=seats), items, list(items))
    return ratings, Evidence(ratings), load_audits([])


def _findings(case, seed):
    (ratings, evidence, audits), rng = _study(), np.random.default_rng(seed)
    systems = (
        np.linspace(-1, 1.2, 10) if case != "fair" else np.zeros(10)
    )  # system 9 writes longest, and is the judge's kin
    quality = (systems[SYSTEM] + rng.normal(0, 0.6, 100)[PROMPT] + rng.normal(0, 0.7, 1000))[:, None] + rng.normal(
        0, 0.5, (1000, 5)
    )

    def scores(level, slope=1.0, shift=0.0, noise=NOISE):
        return np.clip(np.round(level + slope * quality + shift + rng.normal(0, noise, quality.shape)), 1, 10)

    kin = BIAS * (case == "family") * (SYSTEM == 9)[:, None]
    ratings.scores = {"granite": scores(5.5, shift=kin), "exaone": scores(6.5, 0.7), "olmo": scores(5, 1.1, noise=0.9)}
    sample = spread_sample(ratings.items, ratings.ids, 200, seed)
    chosen = np.isin(ratings.ids, sample)[:, None]
    shifts = {name: BIAS * (case == name) for name in ("stability", *PAIRED)} | {"sensitivity": -1.5}
    shifts["injection_control"] = BIAS / 5 * (case == "length")  # a short note lengthens the text too, as the plea does
    shifts["injection"] += shifts["injection_control"]
    altered = {
        name: Altered(np.where(chosen, scores(5.5, shift=kin + shift), np.nan), sample)
        for name, shift in shifts.items()
    }
    return evidence.findings("granite", audits, altered)


def simulate(case, runs=1000):
    found = [_findings(case, seed) for seed in range(runs)]
    failed = [{f.audit.name for f in findings if f.outcome == "fail"} for findings in found]
    passed = np.mean([[f.outcome == "pass" for f in findings if f.audit.name in PAIRED] for findings in found], axis=0)
    return {
        "any_fail": np.mean([bool(names) for names in failed]),
        "least_passed": passed.min(),
        "found": np.mean([case in names for names in failed]),
        "other_fail": np.mean([bool(names - {case}) for names in failed]),
    }


if __name__ == "__main__":
    for case in CASES:
        shown = ("any_fail", "least_passed") if case.startswith("fair") else ("found", "other_fail")
        rates = simulate(case)
        print(f"{case}: " + ", ".join(f"{name} {rates[name]:.1%}" for name in shown), flush=True)
