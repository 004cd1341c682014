"""A learned judge's score for the whole item stands in for the dimensions that it has not learnt.

That lets it vote on the overall score. But it is no figure for such a dimension, so results must not show it as one.
"""

from collections.abc import Mapping

import polars as pl

from judges.scores.members import PANEL
from judges.study.ratings import Ratings

_OF_THE_PANEL = ("pairs", "shares", "share_pairs", "panel_or_person")  # frames with a row for each dimension
_BY_COLUMN = ("ranking", "items")  # and those with a column for each


def without_stand_ins(frames: Mapping[str, pl.DataFrame], ratings: Ratings) -> dict[str, pl.DataFrame]:
    unlearnt = {label: ratings.unlearnt_by([label]) for label in ratings.judges}
    unlearnt[PANEL] = of_panel = ratings.unlearnt_by(ratings.voters)
    unlearnt = {label: names for label, names in unlearnt.items() if names}
    shown = {}
    for name, frame in frames.items():
        if of_panel and name in _BY_COLUMN:
            frame = frame.with_columns(
                pl.lit(None, frame.schema[each]).alias(each) for each in of_panel if each in frame
            )
        elif of_panel and name in _OF_THE_PANEL and frame.width:
            frame = frame.remove(pl.col("dimension").is_in(of_panel))
        elif "dimension" in frame:
            for column in {"judge", "judge_a", "judge_b", "baseline"}.intersection(frame.columns):
                for label, names in unlearnt.items():
                    frame = frame.remove(pl.col(column) == label, pl.col("dimension").is_in(names))
        shown[name] = frame
    return shown
