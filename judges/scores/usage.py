"""Tokens, time and cost, summed over the records and priced for each model."""

import polars as pl

from judges.backends.base import Price
from judges.backends.choose import price_of
from judges.backends.prices import dollars, listed_price
from judges.output.table import Row
from judges.scores.tables import USAGE
from judges.spec.judge import MODELS
from judges.study.manifest import Member
from judges.study.summary import totals
from judges.study.votes import Votes


def member_price(member: Member) -> Price | None:
    judge = member.judge
    if not member.imported:
        return price_of(judge)
    if judge.role == "baseline":  # only a proprietary model's name says where it ran
        return judge.price or listed_price(judge.model) or listed_price(f"openrouter/{judge.model}")
    return judge.price


def usage_frame(votes: Votes) -> pl.DataFrame:
    return USAGE.frame(_row(votes, label, member) for label, member in votes.members(*MODELS).items())


def _row(votes: Votes, label: str, member: Member) -> Row:
    usage = votes.usage[label]
    tokens_in, tokens_out, seconds = totals(usage)
    cost = dollars(member_price(member), tokens_in, tokens_out)
    note = ""
    if cost is None:
        note = "token counts unknown" if None in (tokens_in, tokens_out) else "price unknown"
    return {
        "judge": label,
        "role": member.judge.role,
        "records": len(usage),
        "failed": len(votes.failures[label]),
        "input_tokens": tokens_in,
        "output_tokens": tokens_out,
        "seconds": seconds,
        "dollars": cost,
        "note": note,
    }
