"""Tokens, time and cost, summed over the records and priced for each model."""

import polars as pl

from judges.analysis.frames import as_frame
from judges.backends.choose import price_of
from judges.backends.prices import dollars, listed_price
from judges.study.folder import Study
from judges.study.ratings import Ratings
from judges.study.summary import open_failures, totals


def usage_frame(study: Study, ratings: Ratings) -> pl.DataFrame:
    rows = []
    for label, member in ratings.entry.members("primary", "arbiter", "baseline", "specialist").items():
        judge = member.judge
        tokens_in, tokens_out, seconds = totals(ratings, label)
        if not member.imported:
            price = price_of(judge)
        elif judge.role == "baseline":  # only a proprietary model's name says where it ran
            price = judge.price or listed_price(judge.model) or listed_price(f"openrouter/{judge.model}")
        else:
            price = judge.price
        cost = dollars(price, tokens_in, tokens_out)
        note = ""
        if cost is None:
            note = "token counts unknown" if None in (tokens_in, tokens_out) else "price unknown"
        rows.append(
            {
                "judge": label,
                "role": judge.role,
                "records": int(ratings.answered(label).sum()),
                "failed": int(open_failures(study, ratings, label).sum()),
                "input_tokens": tokens_in,
                "output_tokens": tokens_out,
                "seconds": seconds,
                "dollars": cost,
                "note": note,
            }
        )
    return as_frame(rows)
