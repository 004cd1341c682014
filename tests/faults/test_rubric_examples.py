"""An item whose answer the rubric gives away is no test of a judge."""

import numpy as np
from polars.testing import assert_frame_equal

import judges
from tests.helpers import TASK, notes

DIMENSIONS = TASK["dimensions"] | {"tone": {"question": "Which tone?", "choices": {"warm": "Warm", "cold": "Cold"}}}
ROLES = {"x": "primary", "y": "primary", "big": "baseline", "ann": "human", "bob": "human", "cat": "human"}
ROWS = notes(70)
EXAMPLES = [
    {"topic": row["topic"], "note": row["note"], "answers": {"grammar": 10, "tone": "warm"}} for row in ROWS[:8]
]


def study(name, first):
    """Everyone copies the examples' answers. The study has the rows from `first` on."""
    task = TASK | {"dimensions": DIMENSIONS, "examples": EXAMPLES}
    rng = np.random.default_rng(0)
    for rater, role in ROLES.items():
        given = [{"grammar": int(rng.integers(3, 8)), "tone": str(rng.choice(["warm", "cold"]))} for _ in ROWS]
        given[:8] = [example["answers"] for example in EXAMPLES]
        scores = [{"item_id": row["item_id"], **answers} for row, answers in zip(ROWS, given, strict=True)]
        judges.import_scores(task, scores[first:], items=ROWS[first:], name=rater, role=role, study=name)
    return judges.report(study=name)


def test_every_comparison_is_that_of_a_study_without_the_examples():
    with_them, without = study("with", 0), study("without", 8)
    frames = "agreement people panel_or_person baselines accuracy baseline_accuracy confusion measures corrected"
    for name in [*frames.split(), "alt_test"]:
        assert_frame_equal(with_them[name], without[name])
    for name, columns in (("selection", ["n", "held_out"]), ("corrected_shares", ["share", "n"])):
        assert_frame_equal(with_them[name].select(columns), without[name].select(columns), check_row_order=False)
    assert with_them["ranking"]["n"].to_list() == [70, 70]
