"""Replies that a limit on their length cut short. They say nothing of what a judge knows, so they are not marked."""

from judges.exams.answers import is_settled
from judges.study import layout
from judges.study.folder import Study

CutCalls = set[tuple[str, str]]  # a question's id, and the fingerprint of its request


def cut_calls(study: Study, benchmark: str, setup: str, label: str) -> CutCalls:
    """The calls whose last reply was cut before it had answered. A study may hold a record of such a reply."""
    was_cut = {}
    for attempt in study.file(layout.exam_records(benchmark, setup, study.stem(label))).replies():
        if attempt["item_id"] is not None and "reply" in attempt:
            call = attempt["item_id"], attempt["fingerprint"]
            was_cut[call] = attempt["finish"] == "length" and not is_settled(attempt["reply"])
    return {call for call, is_cut in was_cut.items() if is_cut}
