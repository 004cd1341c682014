"""Tokens, time and cost, summed over the records and priced for each model."""

import polars as pl

from judges.backends.base import Price
from judges.backends.choose import price_of
from judges.backends.prices import dollars, listed_price
from judges.output.frames import Row, as_frame
from judges.pairs.preferences import Preferences
from judges.stats.arrays import Floats
from judges.study.folder import Study
from judges.study.manifest import Member
from judges.study.ratings import Ratings
from judges.study.summary import open_failures, totals

_MODELS = ("primary", "arbiter", "baseline", "specialist")


def member_price(member: Member) -> Price | None:
    judge = member.judge
    if not member.imported:
        return price_of(judge)
    if judge.role == "baseline":  # only a proprietary model's name says where it ran
        return judge.price or listed_price(judge.model) or listed_price(f"openrouter/{judge.model}")
    return judge.price


def _row(label: str, member: Member, usage: Floats, failed: int) -> Row:
    tokens_in, tokens_out, seconds = totals(usage)
    cost = dollars(member_price(member), tokens_in, tokens_out)
    note = ""
    if cost is None:
        note = "token counts unknown" if None in (tokens_in, tokens_out) else "price unknown"
    return {
        "judge": label,
        "role": member.judge.role,
        "records": len(usage),
        "failed": failed,
        "input_tokens": tokens_in,
        "output_tokens": tokens_out,
        "seconds": seconds,
        "dollars": cost,
        "note": note,
    }


def usage_frame(study: Study, ratings: Ratings) -> pl.DataFrame:
    return as_frame(
        _row(label, member, ratings.usage_of(label), int(open_failures(study, ratings, label).sum()))
        for label, member in ratings.entry.members(*_MODELS).items()
    )


def pair_usage_frame(preferences: Preferences) -> pl.DataFrame:
    return as_frame(
        _row(label, member, preferences.usage(label), int(preferences.failed[label].sum()))
        for label, member in preferences.entry.members(*_MODELS).items()
    )
