"""What is stored is the judge's answer, or the call fails."""

import pytest

import judges
from judges import Panel
from tests.helpers import TASK, notes, task
from tests.scripted import completion

FIVE = TASK | {"dimensions": {"grammar": {"question": "Is it correct?", "scale": [1, 5]}}}
LAST, FIRST, GREEDY = r"(\d+)\s*$", r"^(\d+)", r"Score.*(\d)"


@pytest.mark.parametrize(
    ("pattern", "outcomes"),
    [
        (LAST, dict.fromkeys(["2 out of 5", "2/5", "2 / 5", "2 of 5", "2 sur 5", "Two out of 5", "2 stars out of 5"])),
        (LAST, dict.fromkeys(["2 on a scale of 1 to 5", "2, where the best is 5", "Score: 2\nMaximum: 5", "3 or 4"])),
        (LAST, {"Score (1-5): 5": 5, "From 1 to 5, I give it 5": 5, "It has 2 errors, so 3": 3, "2 slips. So 5": 5}),
        (LAST, dict.fromkeys(["Score: 2. The best is 5", "Score: 2\nConfidence: 4", "two of 5", "2分\uff0c满分5"])),
        (LAST, {"Fluency score: 3\nAccuracy score: 5\n4": 4, "Score: 4. So I say 4": 4}),
        (FIRST, {"2 out of 5": 2, "2 (out of 10)": None, "2 or 3": None, "2½": None, "2 because of 3 slips": 2}),
        (GREEDY, {"Score: 2 out of 5": None, "Score: 2 von 5": None, "Score of the 2nd text: 5": 5}),
    ],
)
def test_a_pattern_never_takes_the_top_of_the_scale_for_the_answer(serve, pattern, outcomes):
    replies = list(outcomes)
    server = serve(lambda asked: replies[int(asked.body["messages"][0]["content"])])
    rows = [{"topic": "Topic", "note": str(n)} for n in range(len(replies))]
    scored = Panel([server.entry(template="$note", pattern=pattern)]).score(FIVE, rows)
    assert dict(zip(replies, scored["grammar"], strict=True)) == outcomes


def with_chances(before, written, after, chances):
    likeliest = [{"token": token, "logprob": logprob} for token, logprob in chances.items()]
    tokens = [{"token": before}, {"token": written, "top_logprobs": likeliest}, {"token": after}]
    return completion(before + written + after, logprobs=tokens)


@pytest.mark.parametrize(
    ("chances", "expected"),
    [({" ": 0, "1": -33}, None), ({" ": 0, "1": -33, "8": -40}, None), ({"8": 0, "1": -33}, 8)],
)
@pytest.mark.parametrize("settings", [{}, {"template": "$note", "pattern": r": (\d+)"}])
def test_a_stray_alternative_is_not_the_expected_score(serve, settings, chances, expected):
    server = serve(lambda _: with_chances('{"grammar": ', "8", "}", chances))
    scored = Panel([server.entry(probabilities=True, **settings)], aggregate="expected").score(TASK, notes(1, "a"))
    assert (scored["overall"][0], scored["failure"][0]) == (expected, None if expected else "probabilities")


def test_a_stray_alternative_is_not_the_preference(serve):
    server = serve(lambda _: with_chances('{"preference": "', "first", '"}', {" ": 0, "second": -33}))
    result = judges.compare(task(), notes(1), judge=server.entry(probabilities=True))
    assert result["calls"].select("new", "failed").row(0) == (0, 2)
