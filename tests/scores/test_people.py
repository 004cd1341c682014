"""People against each other."""

import numpy as np
import pytest
from scipy import stats

import judges
from tests.helpers import notes, task


def test_the_other_people_may_have_shared_out_an_item_s_dimensions():
    two = task(dimensions={name: {"question": "?", "scale": [1, 10]} for name in ("grammar", "style")})
    given = notes(10)
    ids = [row["item_id"] for row in given]
    whole, grammar, style = np.random.default_rng(0).integers(1, 11, (3, len(ids))).tolist()
    blank = [None] * len(ids)
    judges.import_scores(two, {"item_id": ids, "grammar": whole, "style": whole}, items=given, name="x")
    for name, first, second in (("ann", whole, whole), ("bob", grammar, blank), ("cat", blank, style)):
        result = judges.import_scores(two, {"item_id": ids, "grammar": first, "style": second}, role="human", name=name)
    row = result["people"].filter(judge="ann", against="other people", dimension="overall")
    others = np.mean([grammar, style], axis=0)
    assert row.select("item_rho", "offset", "n").rows() == [
        pytest.approx((stats.spearmanr(whole, others).statistic, np.mean(whole - others), len(ids)))
    ]
