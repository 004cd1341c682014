"""Everything that can be said about one task from its records."""

from dataclasses import dataclass, field

import polars as pl

from judges.spec.panel import Aggregate
from judges.stats.arrays import Floats
from judges.study.ratings import Ratings


@dataclass
class Analysis:
    ratings: Ratings
    how: Aggregate
    panel: Floats  # the panel's answers
    frames: dict[str, pl.DataFrame] = field(default_factory=dict)
    summary: dict[str, str] = field(default_factory=dict)  # plain sentences, by topic
    warnings: list[str] = field(default_factory=list)

    def add(self, name: str, rows: list[dict[str, object]]) -> None:
        self.frames[name] = pl.DataFrame(rows, infer_schema_length=None, strict=False)

    @property
    def partial_arbiters(self) -> list[str]:
        """Arbiters that saw only the disputed items. Their scores are no sample of anything."""
        ratings = self.ratings
        if ratings.entry.arbiter != "disputes":
            return []
        most = max(ratings.answered(label).sum() for label in ratings.entry.voters)
        return [label for label in ratings.entry.members("arbiter") if ratings.answered(label).sum() < most]

    @property
    def comparable(self) -> list[str]:
        """The panel members whose scores can be set against another's."""
        partial = self.partial_arbiters
        return [
            label for label in self.ratings.entry.voters if label not in partial and self.ratings.answered(label).any()
        ]
