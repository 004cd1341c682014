"""`Panel`: rows in, rows out."""

import asyncio
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Protocol, Self, TypeVar, overload

import polars as pl

from judges.api.background import SharedBackground
from judges.api.inputs import TaskLike
from judges.api.panels import Judges, as_judges
from judges.api.row_scoring import RowScoring
from judges.reading.frames import Frame, PathLike, Rows
from judges.spec.errors import InputError, one_of
from judges.spec.panel import AGGREGATES, Aggregate, PanelSpec, label_judges, load_panel


class _PandasFrame(Frame, Protocol):
    @property
    def iloc(self) -> Any: ...


Pandas = TypeVar("Pandas", bound=_PandasFrame)


class Panel(PanelSpec):
    """Judges, and how their votes are combined.

        panel = Panel(["ollama/granite3.3:8b", "olmo@http://gpu-box:8000/v1"], aggregate="mean")
        scored = panel.score("translation", rows)

    A judge is a string as the command line takes it, a dictionary with the keys of a panel file's entry, or a `Judge`.
    Inside `with` or `async with`, the panel keeps its connections, limits and loaded models from one call to the next.
    Any number of threads and event loops may use it at once.
    """

    def __init__(
        self, judges: Judges, *, aggregate: Aggregate = "median", system_families: Mapping[str, str] | None = None
    ) -> None:
        one_of("aggregate", aggregate, AGGREGATES)
        super().__init__(as_judges(judges), aggregate, dict(system_families or {}))
        if not self.judges:
            raise InputError("A panel needs one or more judges.")
        self._background = SharedBackground()
        self._warned: set[str] = set()

    @classmethod
    def load(cls, name_or_path: str | Path) -> Self:
        """A panel file, or the preset `paper` or `embedded`."""
        loaded = load_panel(name_or_path)
        return cls(loaded.judges, aggregate=loaded.aggregate, system_families=loaded.system_families)

    @overload
    def score(  # type: ignore[overload-overlap]  # a pandas frame is `Rows` too
        self, task: TaskLike, rows: Pandas, *, study: PathLike | None = None, map: Mapping[str, str] | None = None
    ) -> Pandas: ...

    @overload
    def score(
        self, task: TaskLike, rows: Rows, *, study: PathLike | None = None, map: Mapping[str, str] | None = None
    ) -> pl.DataFrame: ...

    def score(
        self, task: TaskLike, rows: Rows, *, study: PathLike | None = None, map: Mapping[str, str] | None = None
    ) -> Any:
        """Score each row. Returns the rows in their order: a pandas frame for a pandas frame, and else a polars one.

        `task` is a built-in name, a path, a dictionary or a `Task`. `rows` are a list of dictionaries, a frame, a
        Hugging Face `Dataset` or a path. `map` names the column of a field, where it has another name.

        After the rows' own columns come one for each dimension, `overall`, `votes`, `failure` and `verdicts`. A row
        that cannot be scored, such as one with an empty text, has null answers and its cause in `failure`. Only a
        wrong task or argument raises `InputError`, before any call.

        No file is written unless `study` names a folder. The rows are then added to that study, and the records that
        it has are reused.
        """
        scoring = RowScoring(self, task, rows, study, map)
        future = None
        background = self._background.hold()
        try:
            future = background.submit(scoring.ask)
            answers = future.result()
        finally:
            if future:
                future.cancel()  # after Ctrl-C
            self._background.release()
        return scoring.table(answers, self._warned)

    @overload
    async def ascore(  # type: ignore[overload-overlap]  # a pandas frame is `Rows` too
        self, task: TaskLike, rows: Pandas, *, study: PathLike | None = None, map: Mapping[str, str] | None = None
    ) -> Pandas: ...

    @overload
    async def ascore(
        self, task: TaskLike, rows: Rows, *, study: PathLike | None = None, map: Mapping[str, str] | None = None
    ) -> pl.DataFrame: ...

    async def ascore(
        self, task: TaskLike, rows: Rows, *, study: PathLike | None = None, map: Mapping[str, str] | None = None
    ) -> Any:
        """`score`, to be awaited. Calls at the same time share each judge's limits, and each can be cancelled alone."""
        scoring = RowScoring(self, task, rows, study, map)
        background = self._background.hold()
        try:
            answers = await asyncio.wrap_future(background.submit(scoring.ask))
        finally:
            await self._background.arelease()
        return scoring.table(answers, self._warned)

    def __enter__(self) -> Self:
        self._background.hold().engine.keep_models = True
        return self

    def __exit__(self, *_: object) -> None:
        self._background.release()

    async def __aenter__(self) -> Self:
        return self.__enter__()

    async def __aexit__(self, *_: object) -> None:
        await self._background.arelease()

    def __getstate__(self) -> dict[str, Any]:
        """A copy in another process, as `Dataset.map` makes, has connections and limits of its own."""
        return {"judges": self.judges, "aggregate": self.aggregate, "system_families": self.system_families}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Panel.__init__(self, **state)

    def __repr__(self) -> str:
        return f"Panel({list(label_judges(self.judges))}, aggregate={self.aggregate!r})"
