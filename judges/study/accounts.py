"""What a command's calls came to, or would come to."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass

import polars as pl

from judges.engine.estimate import Forecast
from judges.engine.negotiation import refusal_note
from judges.engine.outcome import Tally
from judges.spec.errors import count, some
from judges.spec.judge import Judge
from judges.spec.options import option
from judges.study.served import other_model_warnings

_CALLS = {"judge": str, "reused": int, "new": int, "failed": int, "not_asked": int, "stopped": str}
_ESTIMATE = {
    "judge": str,
    "calls": int,
    "reused": int,
    "input_tokens": int,
    "output_tokens": int,
    "dollars": float,
    "dollars_at_most": float,
    "seconds": float,
    "basis": str,
}


@dataclass(frozen=True)
class Account:
    frame: pl.DataFrame
    sentence: str
    warnings: list[str]


def account(judges: Mapping[str, Judge], tallies: Mapping[str, Tally], fresh: bool = False) -> Account:
    rows = []
    warnings = []
    for label, tally in tallies.items():
        stopped = tally.stopped.message if tally.stopped else None
        rows.append((label, tally.reused, tally.answered, tally.failed, tally.not_asked, stopped))
        warnings += failure_warnings(label, tally) + server_warnings(label, judges[label], tally)
    frame = pl.DataFrame(rows, _CALLS, orient="row")
    reused, new, failed, left = (int(frame[name].sum()) for name in ("reused", "new", "failed", "not_asked"))
    sentence = f"Records: {new:,} new, {reused:,} reused." if tallies else ""
    if failed or left:
        again = f"The same command without {option('fresh', True)}" if fresh else "The same command"
        sentence += f" Unfinished: {failed:,} failed and {left:,} were not asked. {again} asks for just those."
    return Account(frame, sentence, warnings)


def failure_warnings(label: str, tally: Tally) -> list[str]:
    return [
        f"{label}: {count(n, 'call')} failed ({cause}): {tally.examples[cause]}"
        for cause, n in tally.failures.most_common()
    ]


def server_warnings(label: str, judge: Judge, tally: Tally) -> list[str]:
    """What a judge's server did that could make its scores mislead."""
    warnings = [f"{label}: {refusal_note(setting)}" for setting in sorted(tally.refused)]
    return warnings + other_model_warnings(label, judge, tally.served)


def saving_sentence(tallies: Mapping[str, Tally], items: int) -> str:
    """What asking in rounds has saved, against asking every judge about every item."""
    everything = items * len(tallies)
    saved = everything - sum(tally.planned + tally.reused for tally in tallies.values())
    return f"Not needed: {saved:,} of {everything:,} calls ({saved / everything:.0%})." if saved else ""


def leaving_sentence(leaving: Sequence[str]) -> str:
    return (
        f"{count(len(leaving), 'judge')} would leave the panel: {some(leaving, 20)}. To add a judge to the panel "
        f"instead, name the others too, each with {option('judge')} or in a file with {option('panel')}."
    )


def estimate_frame(forecasts: Sequence[Forecast]) -> pl.DataFrame:
    return pl.DataFrame(map(asdict, forecasts), _ESTIMATE)


def estimate_sentences(forecasts: Sequence[Forecast], in_rounds: bool) -> tuple[list[str], list[str]]:
    """The summary and the warnings of a dry run."""
    unpriced = [row.judge for row in forecasts if row.dollars is None]
    cost = f"about ${sum(row.dollars or 0 for row in forecasts):,.4f}"
    if unpriced:
        cost = "an unknown cost" if len(unpriced) == len(forecasts) else f"{cost} plus an unknown cost"
    calls = count(sum(row.calls for row in forecasts), "call")
    summary = [f"Dry run: {calls}, at {cost}. Nothing was called or changed."]
    if in_rounds:
        savers = f"{option('arbiter', 'disputes')} and {option('until_settled', 'best')}"
        summary.append(f"That is the most: {savers} make fewer calls.")
    warnings = []
    if unpriced:
        warnings.append(f"The price of {some(unpriced)} is unknown. Give the judge `price: [input, output]`.")
    if guessed := [row.judge for row in forecasts if row.calls and row.seconds is None]:
        warnings.append(
            f"With no records of {some(guessed)} to go by, the tokens are a guess: too low for a model that reasons, "
            f"or that handles the language badly. Run a few items with {option('limit', 20)}, then ask again."
        )
    return summary, warnings
