"""The reply reader's time on hostile replies, then a spell of fuzzing:  python -m benchmarks.replies [SECONDS]

The fuzzing needs `pip install atheris`.
"""

import contextlib
import json
import sys
import time
import timeit

import atheris

with atheris.instrument_imports(include=["judges"]):
    from judges.backends.base import Reply
    from judges.engine.call import Unreadable
    from judges.exams.answers import read_letter
    from judges.scores.asking.verdict import VerdictReader
    from judges.spec.task import Task

BLOCKS, SCALE = [{"field": "t", "heading": "T", "judged": True}], {"question": "?", "scale": [1, 10]}
READER = VerdictReader(
    Task.model_validate({"name": "t", "instructions": "-", "blocks": BLOCKS, "dimensions": {"grammar": SCALE}})
)
UNITS = [
    "{",
    '{"',
    '{"a":',
    "{ ",
    '"\\',
    "'",
    ", ",
    " ",
    "a",
    "1",
    "a ",
    "</think>",
    '{"grammar":7}',
    "{a",
    "answer is ",
    "*",
    "1 ",
]
PIECES = [
    *"{}[]\"':,\\ \n/",
    '"grammar"',
    '"score"',
    "<think>",
    "</think>",
    "7",
    "14",
    "7.5",
    "true",
    "answer is ",
    "(B)",
]


def read(text, finish="stop"):
    read_letter(text, 4, reasons=False)
    with contextlib.suppress(Unreadable):
        return READER.read(Reply(text, finish=finish)).answers["grammar"]


def growth(start, unit, end):
    """How many times longer a reply of ten times the length takes."""
    small, large = (
        min(timeit.repeat(lambda n=n: read(start + unit * n + end), timer=time.process_time, number=1, repeat=3))
        for n in (5000, 50_000)
    )
    return large / small


def fuzz(data):
    source = atheris.FuzzedDataProvider(data)
    parts = [
        source.PickValueInList(PIECES) if source.ConsumeBool() else source.ConsumeUnicode(2)
        for _ in range(len(data) // 3)
    ]
    text = "".join(parts)
    for finish in ("stop", "length"):
        score = read(text, finish)
        assert score is None or (1 <= score <= 10 and (str(score) in text or "e" in text.lower() or "\\u" in text))
    assert read(json.dumps({"grammar": {"score": 3, "justification": text}})) == 3
    assert read(text + '{"grammar": 3}') in (3, None)


if __name__ == "__main__":
    frames = [("", ""), ('{"grammar": ', "}"), ('{"grammar": "', '",}'), ("The answer", "")]
    worst = max((growth(start, unit, end), start, unit) for unit in UNITS for start, end in frames)
    print("ten times the reply takes at most {:.1f} times as long, on {!r} + {!r} * n".format(*worst), flush=True)
    atheris.Setup(
        [
            sys.argv[0],
            f"-max_total_time={(sys.argv[1:] or [60])[0]}",
            "-max_len=200",
            "-verbosity=0",
            "-print_final_stats=1",
        ],
        fuzz,
    )
    atheris.Fuzz()
