"""What the user asked to import."""

from dataclasses import dataclass, field

from judges.items.frames import Rows, source_name
from judges.items.read_options import ReadOptions
from judges.spec.judge import Role


@dataclass(frozen=True)
class Source:
    """A file or table of answers, with the options of `judges.import_scores` that say what it holds."""

    rows: Rows
    reading: ReadOptions = field(default_factory=ReadOptions)
    role: Role = "primary"
    name: str | None = None  # of the one judge or person whose answers these are
    items: Rows | None = None  # a table of the items, which `reading.map` may mean too
    scale: str | None = None
    of_pairs: bool = False

    def __str__(self) -> str:
        return source_name(self.rows)
