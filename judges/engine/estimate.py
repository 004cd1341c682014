"""What calls would take, worked out without making one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from judges.backends.choose import planned_slots, price_of
from judges.backends.prices import count_tokens, dollars
from judges.engine.call import ASKS, Calls, calls_in
from judges.spec.judge import Judge
from judges.spec.record import Record

SAMPLE = 200  # the prompts that are counted, and the earlier records that are read, for each kind of call


@dataclass(frozen=True)
class Pending:
    """Calls that a command would make, and some records of others of their kind."""

    calls: Calls[Any]
    keys: Sequence[str]
    reused: int
    earlier: Sequence[Record]


@dataclass
class Forecast:
    judge: str
    calls: int = 0
    reused: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    dollars: float | None = None
    dollars_at_most: float | None = None  # if every reply were cut, and asked for again as often as it can be
    seconds: float | None = None
    basis: str = "a general tokenizer"


def _prompt_tokens(calls: Calls[Any], key: str) -> int:
    return sum(count_tokens(call.messages) for call in calls_in(calls.make(key)))


def _forecast(label: str, judge: Judge, pending: Sequence[Pending]) -> Forecast:
    """One judge's part of the pending calls. Its earlier records, if it has any, correct the guesses."""
    own = [each for each in pending if each.calls.label == label]
    total = Forecast(label, reused=sum(each.reused for each in own))
    ratios, replies, latencies = [], [], []  # a ratio is the judge's tokens for each one of the general tokenizer
    for each in own:
        for record in each.earlier:
            if record.input_tokens and record.output_tokens:
                ratios.append(record.input_tokens / _prompt_tokens(each.calls, record.item_id))
                replies.append(record.output_tokens)
                latencies.append((record.latency_ms or 0) / 1000)
    requests = most_output = 0
    for each in own:
        if not each.keys:
            continue
        sample = each.keys[:: max(1, len(each.keys) // SAMPLE)]
        prompt_tokens = fmean(_prompt_tokens(each.calls, key) for key in sample) * fmean(ratios or [1])
        total.calls += len(each.keys)
        total.input_tokens += round(len(each.keys) * prompt_tokens)
        total.output_tokens += round(len(each.keys) * fmean(replies or [each.calls.reply_tokens]))
        its_requests = len(each.keys) * len(calls_in(each.calls.make(sample[0])))
        requests += its_requests
        room = each.calls.max_tokens
        for _ in range(ASKS):
            most_output += its_requests * room
            room = each.calls.room_after(room)
    total.dollars = dollars(price_of(judge), total.input_tokens, total.output_tokens)
    total.dollars_at_most = dollars(price_of(judge), ASKS * total.input_tokens, most_output)
    if latencies:
        at_its_rate = requests * 60 / judge.rpm if judge.rpm else 0.0
        total.seconds = round(max(total.calls * fmean(latencies) / planned_slots(judge), at_its_rate), 1)
        total.basis = "earlier records"
    return total


def forecast(judges: Mapping[str, Judge], pending: Sequence[Pending]) -> list[Forecast]:
    return [_forecast(label, judge, pending) for label, judge in judges.items()]
