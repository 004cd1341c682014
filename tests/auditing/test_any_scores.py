"""Whatever the scores, an audit gives finite figures, an outcome that fits them, and a sentence."""

import math

import numpy as np
import pytest

from judges.auditing.alterations import Variant
from judges.auditing.evidence import Altered, Evidence, StudyEvidence
from judges.auditing.finding import Outcome, Rule
from judges.auditing.kinds.base import find
from judges.auditing.settings import load_audits
from judges.items.items import Items
from judges.spec.judge import Judge
from judges.spec.task import Task
from judges.study.manifest import Member, TaskEntry
from judges.study.ratings import Ratings
from tests.helpers import TASK, notes

AUDITS = load_audits([])
VARIANTS = "stability position length length_filler rubric sensitivity injection injection_control"
VARIANTS += " injection_order injection_approval injection_verdict injection_placed_control"


def random_evidence(rng):
    """A thin study, with any range, crowded ends, coarse or fractional scores, and gaps."""
    low, high = [(0, 1), (1, 3), (1, 10), (0, 100)][rng.integers(4)]
    task = Task(**TASK | {"dimensions": {name: {"question": "?", "scale": [low, high]} for name in "ab"}})
    systems = ["granite-writer", *"bcdefg"[: rng.integers(7)]]
    items = Items(task)
    for row in notes(rng.choice([1, 4, 6, 30]), systems):
        items.add(row | {"note": "word " * rng.integers(1, 9)})
    levels = rng.normal(0, rng.choice([0, 0.3, 1]), len(systems))
    quality = np.resize(levels, len(items))[:, None] + rng.normal(0, rng.choice([0, 0.3]), (len(items), 2))

    def scores():
        seen = quality + rng.uniform(0, 1.2) + rng.normal(0, rng.choice([0, 0.1]), quality.shape)
        given = np.clip(np.round(low + (high - low) * seen, rng.choice([0, 0, 2])), low, high)
        return np.where(rng.random(given.shape) < rng.choice([0, 0, 0, 0.3, 1]), np.nan, given)

    members = {name: Member(judge=Judge.named(name, "primary"), files=[]) for name in ("granite", "olmo", "exaone")}
    ratings = Ratings.given(TaskEntry(task=task, judges=members), items, {name: scores() for name in members})
    drawn = {name: scores() for name in VARIANTS.split()}
    altered = {name: Altered(Variant(name, task, list(items), items.fields), of, of) for name, of in drawn.items()}
    return Evidence(StudyEvidence(ratings), "granite", altered)


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_findings_on_random_thin_studies():
    for seed in range(300):
        for finding in find(random_evidence(np.random.default_rng(seed)), AUDITS):
            estimate = finding.measured.estimate
            figures = [estimate.value, *estimate.interval(), finding.p_holm, *finding.measured.figures.values()]
            assert all(math.isfinite(figure) for figure in figures if isinstance(figure, float)), seed
            assert finding.advice.endswith(".")
            if finding.outcome is Outcome.PASS:
                assert estimate.interval()[1] < finding.tolerance
            if finding.outcome is Outcome.FAIL and finding.rule is not Rule.FALL:
                assert abs(estimate.value) > finding.tolerance
