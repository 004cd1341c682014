"""What every command returns."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Self

from judges.output.results import DONE, Frames

if TYPE_CHECKING:
    import polars as pl


class Result(Frames):
    """A command's polars frames by name, as in `result["ranking"]`.

    `study` is the folder, `status` the exit status, `summary` the outcome in sentences, and `warnings` what could make
    it mislead. `headline` has those sentences of the summary that say which system is best, and how sure that is.
    """

    def __init__(
        self,
        study: Path,
        frames: Mapping[str, "pl.DataFrame"],
        summary: Iterable[str] = (),
        warnings: Iterable[str] = (),
        status: int = DONE,
        *,
        headline: Iterable[str] = (),
    ) -> None:
        super().__init__(frames, summary, warnings, status, headline=headline)
        self.study = study
        self.log_warnings()

    @classmethod
    def of(cls, study: Path, found: Frames) -> Self:
        return cls(study, found, found.summary, found.warnings, found.status, headline=found.headline)

    def __repr__(self) -> str:
        return "\n".join(
            [f"Result(study={str(self.study)!r}, status={self.status}, frames={list(self)})", *self.summary]
        )
