"""Tokens, time and cost, summed over the records and priced for each model."""

from judges.backends.prices import dollars, listed_price, price_of
from judges.reporting.analysis import Analysis
from judges.study.folder import Study
from judges.study.summary import open_failures, totals


def add_usage(analysis: Analysis, study: Study) -> None:
    ratings = analysis.ratings
    rows: list[dict[str, object]] = []
    for label, seat in ratings.entry.members("primary", "arbiter", "baseline", "specialist").items():
        judge, (tokens_in, tokens_out, seconds) = seat.judge, totals(ratings, label)
        price = price_of(judge)
        if seat.imported:  # its name says where it ran only if it is a proprietary model
            listed = listed_price(judge.model) or listed_price(f"openrouter/{judge.model}")
            price = judge.price or (listed if judge.role == "baseline" else None)
        cost = dollars(price, tokens_in, tokens_out)
        rows.append(
            {
                "judge": label,
                "role": judge.role,
                "records": int(ratings.answered(label).sum()),
                "failed": open_failures(study, ratings, label),
            }
            | {"input_tokens": tokens_in, "output_tokens": tokens_out, "seconds": seconds, "dollars": cost}
            | {
                "note": (
                    ""
                    if cost is not None
                    else "token counts unknown"
                    if None in (tokens_in, tokens_out)
                    else "price unknown"
                )
            }
        )
    analysis.add("usage", rows)
