"""What a batch would take, worked out without a call."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import islice
from statistics import fmean

from judges.backends.hosted import count_tokens
from judges.backends.prices import dollars, price_of
from judges.engine.call import Batch, Job
from judges.spec.judge import DEFAULT_MAX_TOKENS, Judge
from judges.study.disk import read_objects

SAMPLE = 200


@dataclass
class Forecast:
    judge: str
    calls: int = 0
    reused: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    dollars: float | None = None
    dollars_at_most: float | None = None  # if every reply ran to max_tokens
    seconds: float | None = None
    basis: str = "a general tokenizer"


def _earlier(jobs: list[Job]) -> tuple[float, float, float] | None:
    """From a judge's records: its input tokens per token of ours, and its output tokens and seconds per call."""
    rows = [
        (record["input_tokens"] / count_tokens(job.call(key).messages), record["output_tokens"], record["latency_ms"])
        for job in jobs
        for record in islice(read_objects(job.file.path), SAMPLE)
        if (key := record["item_id"]) in job.done and record.get("input_tokens") and record.get("output_tokens")
    ]
    if not rows:
        return None
    ratios, tokens, milliseconds = zip(*rows, strict=True)
    return fmean(ratios), fmean(tokens), fmean(milliseconds) / 1000


def forecast(judges: Mapping[str, Judge], batch: Batch) -> list[Forecast]:
    forecasts = []
    for label, judge in judges.items():
        own = [(job, keys) for job, keys in batch if job.judge == label]
        earlier, total, most = _earlier([job for job, _ in own]), Forecast(label), 0
        for job, keys in own:
            missing = job.missing(keys)
            total.reused += len(keys) - len(missing)
            if calls := [job.call(key) for key in missing[:: max(1, len(missing) // SAMPLE)]]:
                ratio, reply_tokens, _ = earlier or (1, job.reply_tokens, 0)
                total.calls += len(missing)
                total.input_tokens += round(len(missing) * ratio * fmean(count_tokens(c.messages) for c in calls))
                total.output_tokens += round(len(missing) * reply_tokens)
                most += len(missing) * (calls[0].max_tokens or judge.max_tokens or DEFAULT_MAX_TOKENS)
        total.dollars = dollars(price_of(judge), total.input_tokens, total.output_tokens)
        total.dollars_at_most = dollars(price_of(judge), total.input_tokens, most)
        if earlier:
            slots = judge.concurrency or {"embedded": 1, "ollama": 2}.get(judge.route, 8) * max(1, len(judge.base_url))
            total.seconds = round(
                max(total.calls * earlier[2] / slots, total.calls * 60 / judge.rpm if judge.rpm else 0), 1
            )
            total.basis = "earlier records"
        forecasts.append(total)
    return forecasts
