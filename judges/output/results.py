"""Result tables by name, with what is said of them."""

from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING

from judges.common.errors import log, one_line

if TYPE_CHECKING:
    import polars as pl

DONE, UNFINISHED, BAD_INPUT, GATE_FAILED = range(4)


class Frames(Mapping[str, "pl.DataFrame"]):
    """Polars frames by name, as in `result["ranking"]`. A frame that there is no data for is absent.

    `status` is the command's exit status (0 done, 1 unfinished, 3 a gate failed), `summary` the outcome in plain
    sentences, and `warnings` what could make it mislead. `headline` has those sentences of the summary that say which
    system is best, and how sure that is.
    """

    def __init__(
        self,
        frames: Mapping[str, "pl.DataFrame"],
        summary: Iterable[str] = (),
        warnings: Iterable[str] = (),
        status: int = DONE,
        *,
        headline: Iterable[str] = (),
    ) -> None:
        self._frames = {name: frame for name, frame in frames.items() if frame.width}
        self.status = status
        self.summary = [one_line(sentence) for sentence in summary if sentence]
        self.warnings = list(dict.fromkeys(map(one_line, warnings)))
        self.headline = list(map(one_line, headline))

    def adding(self, frames: Mapping[str, "pl.DataFrame"]) -> "Frames":
        return Frames({**self, **frames}, self.summary, self.warnings, self.status, headline=self.headline)

    def log_warnings(self) -> None:
        for warning in self.warnings:
            log.warning("%s", warning, extra={"final": True})

    def __getitem__(self, name: str) -> "pl.DataFrame":
        return self._frames[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._frames)

    def __len__(self) -> int:
        return len(self._frames)

    def __repr__(self) -> str:
        return "\n".join([f"Frames({list(self)}, status={self.status})", *self.summary])
