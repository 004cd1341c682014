"""What every command returns."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from judges.spec.errors import log
from judges.spec.printable import one_line

if TYPE_CHECKING:
    import polars as pl

DONE, UNFINISHED, BAD_INPUT, GATE_FAILED = range(4)


class Frames(Mapping[str, "pl.DataFrame"]):
    """Polars frames by name, as in `result["ranking"]`. A frame that there is no data for is absent.

    `status` is the command's exit status (0 done, 1 unfinished, 3 a gate failed), `summary` the outcome in plain
    sentences, and `warnings` what could make it mislead.
    """

    def __init__(
        self,
        frames: Mapping[str, "pl.DataFrame"],
        summary: Iterable[str] = (),
        warnings: Iterable[str] = (),
        status: int = DONE,
    ) -> None:
        self._frames = {name: frame for name, frame in frames.items() if frame.width}
        self.status = status
        self.summary = [one_line(sentence) for sentence in summary if sentence]
        self.warnings = list(dict.fromkeys(map(one_line, warnings)))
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


class Result(Frames):
    """A command's polars frames by name, with its `status`, `summary` and `warnings`. `study` is the folder.

    `headline` has those sentences of the summary that say which system is best, and how sure that is.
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
        super().__init__(frames, summary, warnings, status)
        self.headline = list(map(one_line, headline))
        self.study = study

    def __repr__(self) -> str:
        return "\n".join(
            [f"Result(study={str(self.study)!r}, status={self.status}, frames={list(self)})", *self.summary]
        )
