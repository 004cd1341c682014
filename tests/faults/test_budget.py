"""A budget counts the calls that were made before their judge had a price."""

import pytest

import judges
from tests.helpers import TASK, notes
from tests.scripted import RESET, completion

PRICED = {"price": [100, 400], "max_tokens": 10}
DOLLARS_A_CALL = (100 * 100 + 10 * 400) / 1e6


@pytest.mark.parametrize("earlier", ["run", "fresh", "another task", "audit", "another judge"])
def test_earlier_tokens_are_priced(server, earlier):
    unpriced = server.entry("gone" if earlier == "another judge" else "m", max_tokens=10)
    if earlier == "audit":
        judges.audit(TASK, notes(10), judge=unpriced, only="length")
    else:
        task = TASK | {"name": "other"} if earlier == "another task" else TASK
        judges.run(task, notes(100), judge=unpriced, limit=40)
    result = judges.run(TASK, notes(100), judge=server.entry(**PRICED), budget=1, fresh=earlier == "fresh")
    assert "budget" in result["calls"]["stopped"][0]
    assert 0.85 < len(server.asked) * DOLLARS_A_CALL <= 1


@pytest.mark.parametrize("first", [lambda: RESET, lambda: completion('{"grammar": 7}', usage=None)])
def test_an_earlier_call_with_no_counts_is_priced_at_its_most(serve, first):
    server = serve(lambda asked: first() if asked.number == 0 else 7)
    judges.run(TASK, notes(), judge=server.entry(max_tokens=1000), limit=2)
    result = judges.run("notes", judge=server.entry(max_tokens=1000, price=[0, 1000]), budget=1.5)
    assert result["calls"]["new"][0] == 0
