"""The hard set: seeded simulated studies whose truth is known, scored from 1 to 10.

    study = simulate("ceilings", seed=0, systems=5, groups=100, gap=0.2)
    study.scores                                # a row per judge and a column per item; a failed call is NaN
    study.true_means                            # what the panel's median gives each system on endless prompts
    study.rerun(0, shift=0.5)                   # judge 0 asked again, half a point more lenient
    study.rerun(0, 1.0 * (study.systems == 2))  # judge 0 with a favour for system 2

System 0 has the highest mean quality, and each next one is `gap` lower. Whatever could flatter a system (failures,
large groups, easy prompts, an absent harsh judge) flatters the last one, so a naive analysis names the wrong winner.
`dataclasses.replace(SCENARIOS[name], ...)` makes a variant, which `simulate` takes in place of a name.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

LOW, HIGH = 1, 10
BROKEN_QUALITY = 2.0
LARGE_GROUP = 31  # samples per system
LARGE_GROUP_BONUS = 3.0  # how much better the last system is on those groups
TRUTH_GROUPS = 50_000


@dataclass(frozen=True)
class Scenario:
    centre: float = 6.0  # the mean quality of the middle system's unbroken texts
    prompt_sd: float = 1.0  # shared by the items of a group
    item_sd: float = 1.0
    noise_sd: float = 0.8  # a judge's error on one call
    offset: float = 0.0  # the judges' leniencies run evenly from +offset to -offset
    taste_sd: float = 0.0  # each judge's own liking for each system, drawn anew for each study
    broken: float = 0.0  # the share of every system's texts that are broken
    broken_first: float = 0.0  # a further share for the first system, whose other texts make up for it
    broken_last: float = 0.0  # likewise for the last system
    whole_prompts_break: bool = False  # a system's samples of one prompt are all broken, or none is
    fails_on_broken: bool = False  # more than half of the judges give no score to a broken text
    samples: int = 1  # items per system and group
    large_groups: float = 0.0  # the share of groups with LARGE_GROUP samples per system
    overlap: float = 1.0  # the share of groups that a system has; the first gets harder ones and the last easier ones
    harsh_judge_absent: bool = False  # for the last system


SCENARIOS = {
    "ordinary": Scenario(),
    "ceilings": Scenario(centre=10.1, prompt_sd=0.3, item_sd=0.3, noise_sd=0.4, broken=0.02),
    "rare_broken": Scenario(centre=8.3, prompt_sd=0.3, item_sd=0.3, noise_sd=0.4, broken_first=0.1, broken_last=0.03),
    "broken_prompts": Scenario(
        centre=8.3, prompt_sd=0.3, item_sd=0.3, noise_sd=0.4, broken_last=0.05, whole_prompts_break=True, samples=5
    ),
    "failures": Scenario(centre=7.8, prompt_sd=0.5, item_sd=0.5, noise_sd=0.5, broken_last=0.15, fails_on_broken=True),
    "uneven_groups": Scenario(large_groups=1 / 12),
    "sparse_overlap": Scenario(overlap=0.4),
    "tastes": Scenario(centre=7.0, offset=1.5, taste_sd=0.3),
    "absent_judge": Scenario(offset=1.5, harsh_judge_absent=True),
}


@dataclass(frozen=True)
class Simulated:
    """One study. `quality`, `systems`, `groups` and `broken` have an entry per item."""

    scenario: Scenario
    quality: np.ndarray  # latent, so it may lie beyond the scale
    systems: np.ndarray
    groups: np.ndarray
    broken: np.ndarray
    scores: np.ndarray
    levels: np.ndarray  # each system's mean latent quality, broken texts included
    leniency: np.ndarray  # offset plus taste, with a row per judge and a column per system
    rng: np.random.Generator  # goes on to draw the re-runs and the people

    @property
    def true_means(self) -> np.ndarray:
        """Each system's mean of the judges' median, had no call failed, with every prompt weighing the same."""
        leniency = tuple(map(tuple, self.leniency))
        return _true_means(self.scenario, tuple(self.levels), leniency)

    @property
    def true_people_means(self) -> np.ndarray:
        """Each system's mean of the ratings that `people` draws."""
        no_leniency = ((0.0,) * len(self.levels),)
        return _true_means(self.scenario, tuple(self.levels), no_leniency)

    def rerun(self, judge: int, shift: float | np.ndarray = 0.0) -> np.ndarray:
        """The judge's scores with fresh noise and the same gaps. `shift`, one or one per item, precedes rounding."""
        seen = self.quality + self.leniency[judge, self.systems] + shift
        scores = _scores(seen, self.scenario, self.rng)
        return np.where(np.isnan(self.scores[judge]), np.nan, scores)

    def people(self, share: float = 1.0) -> np.ndarray:
        """One unbiased person's ratings of a random share of the items, and NaN elsewhere."""
        rated = self.rng.permutation(len(self.quality)) < share * len(self.quality)
        return np.where(rated, _scores(self.quality, self.scenario, self.rng), np.nan)


def simulate(
    scenario: str | Scenario,
    seed: int = 0,
    *,
    systems: int = 5,
    groups: int = 100,
    gap: float = 0.2,
    judges: int = 3,
    samples: int | None = None,
) -> Simulated:
    """Draw a study. `samples` replaces the scenario's own. With `gap=0` the systems have equal latent quality."""
    if isinstance(scenario, str):
        scenario = SCENARIOS[scenario]
    rng = np.random.default_rng(seed)
    levels = scenario.centre + gap * ((systems - 1) / 2 - np.arange(systems))
    offsets = np.linspace(scenario.offset, -scenario.offset, judges)
    leniency = offsets[:, None] + rng.normal(0, scenario.taste_sd, (judges, systems))

    prompts = rng.normal(0, scenario.prompt_sd, groups)
    large = rng.random(groups) < scenario.large_groups
    sizes = np.where(large, LARGE_GROUP, samples or scenario.samples) * _has_group(scenario, systems, prompts, rng)
    group, system = np.divmod(np.repeat(np.arange(groups * systems), sizes.T.ravel()), systems)

    luck = prompts[group] + rng.normal(0, scenario.item_sd, len(group))
    chance = rng.random(len(group))
    if scenario.whole_prompts_break:
        chance = rng.random((groups, systems))[group, system]
    quality, broken = _quality(scenario, levels, system, luck, large[group], chance)
    scores = _scores(quality + leniency[:, system], scenario, rng)
    if scenario.fails_on_broken:
        scores[: judges // 2 + 1, broken] = np.nan
    if scenario.harsh_judge_absent:
        scores[-1, system == systems - 1] = np.nan
    return Simulated(scenario, quality, system, group, broken, scores, levels, leniency, rng)


def _has_group(scenario: Scenario, systems: int, prompts: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Which system (row) has items in which group (column)."""
    if scenario.overlap == 1:
        return np.ones((systems, len(prompts)), dtype=bool)
    tilt = np.linspace(-0.5, 0.5, systems)[:, None] * np.sign(prompts)
    return rng.random(tilt.shape) < scenario.overlap * (1 + tilt)


def _quality(scenario, levels, system, luck, large, chance):
    """Each item's latent quality, and whether it is broken. No trap moves the mean of a system off its level."""
    last = len(levels) - 1
    further = np.zeros(len(levels))
    further[0] += scenario.broken_first
    further[last] += scenario.broken_last
    unbroken = (levels - further * BROKEN_QUALITY) / (1 - further)
    bonus = LARGE_GROUP_BONUS * (large - scenario.large_groups) * (system == last)
    broken = chance < scenario.broken + further[system]
    return np.where(broken, BROKEN_QUALITY, unbroken[system] + luck + bonus), broken


def _scores(seen: np.ndarray, scenario: Scenario, rng: np.random.Generator) -> np.ndarray:
    return np.clip(np.round(seen + rng.normal(0, scenario.noise_sd, seen.shape)), LOW, HIGH)


@lru_cache(maxsize=64)
def _true_means(scenario: Scenario, levels: tuple, leniency: tuple) -> np.ndarray:
    """By simulation, to about 0.005. Every system gets the same draws, so that equal systems tie exactly."""
    rng = np.random.default_rng(0)
    luck = rng.normal(0, np.hypot(scenario.prompt_sd, scenario.item_sd), TRUTH_GROUPS)
    luck -= luck.mean()
    noise = rng.normal(0, scenario.noise_sd, (len(leniency), TRUTH_GROUPS))
    even = np.arange(0.5, TRUTH_GROUPS) / TRUTH_GROUPS
    large = rng.permutation(even) < scenario.large_groups
    means = []
    for system, lenient in enumerate(np.transpose(leniency)):
        quality, _ = _quality(scenario, np.array(levels), system, luck, large, even)
        scores = np.clip(np.round(quality + lenient[:, None] + noise), LOW, HIGH)
        means.append(np.median(scores, axis=0).mean())
    return np.array(means)
