"""`Panel`: rows in, rows out."""

from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any, Literal, Protocol, Self, TypedDict, TypeVar, Unpack, overload

import polars as pl

from judges.api.background import SharedBackground
from judges.api.inputs import TaskLike, read_options
from judges.api.panel_calls import CompareCall, ScoreCall
from judges.api.panels import Judges, as_judges, load_panel
from judges.common.errors import InputError
from judges.items.frames import Frame, PathLike, Rows
from judges.output.results import Frames
from judges.pairs.schedule import PairOptions
from judges.spec.panel import Aggregate, Arbiter, label_judges
from judges.spec.panel_spec import PanelSpec


class _PandasFrame(Frame, Protocol):
    @property
    def iloc(self) -> Any: ...


Pandas = TypeVar("Pandas", bound=_PandasFrame)  # such a frame is `Rows` too, so the overloads of `score` overlap


class _Options(TypedDict, total=False):
    study: PathLike | None
    map: Mapping[str, str] | None
    encoding: str


def _settings(panel: PanelSpec) -> dict[str, Any]:
    return {field.name: getattr(panel, field.name) for field in fields(PanelSpec)}


class Panel(PanelSpec):
    """Judges, and how their votes are combined.

        panel = Panel(["ollama/granite3.3:8b", "olmo@http://gpu-box:8000/v1"], aggregate="mean")
        scored = panel.score("translation", rows)

    A judge is a string as the command line takes it, a dictionary with the keys of a panel file's entry, or a `Judge`.
    With `arbiter="disputes"`, its arbiters are asked only where the primaries are more than `dispute_gap` apart.
    Inside `with` or `async with`, the panel keeps its connections, limits and loaded models from one call to the next.
    Any number of threads and event loops may use it at once.
    """

    def __init__(
        self,
        judges: Judges,
        *,
        aggregate: Aggregate = "median",
        system_families: Mapping[str, str] | None = None,
        arbiter: Arbiter = "always",
        dispute_gap: float | None = None,
    ) -> None:
        super().__init__(as_judges(judges), aggregate, dict(system_families or {}), arbiter, dispute_gap)
        if not self.judges:
            raise InputError("A panel needs one or more judges.")
        self._background = SharedBackground()

    @classmethod
    def load(cls, name_or_path: str | Path) -> Self:
        """A panel file, or the preset `paper` or `embedded`."""
        return cls(**_settings(load_panel(name_or_path)))

    @overload
    def score(self, task: TaskLike, rows: Pandas, **options: Unpack[_Options]) -> Pandas: ...  # type: ignore[overload-overlap]
    @overload
    def score(self, task: TaskLike, rows: Rows, **options: Unpack[_Options]) -> pl.DataFrame: ...
    def score(
        self,
        task: TaskLike,
        rows: Rows,
        *,
        study: PathLike | None = None,
        map: Mapping[str, str] | None = None,
        encoding: str = "utf-8",
    ) -> Any:
        """Score each row. Returns the rows in their order: a pandas frame for a pandas frame, and else a polars one.

        `task` is a built-in name, a path, a dictionary or a `Task`. `rows` are a list of dictionaries, a frame, a
        Hugging Face `Dataset` or a path. `map` names the column of a field, where it has another name.
        `encoding` is that of a text file.

        After the rows' own columns come one for each dimension, `overall`, `votes`, `failure` and `verdicts`. A row
        that cannot be scored, such as one with an empty text, has null answers and its cause in `failure`. Only a
        wrong task or argument, or an id that the study has for another text, raises `InputError`, before any call.

        No file is written unless `study` names a folder. The rows are then added to that study, and the records that
        it has are reused.
        """
        call = ScoreCall(self, task, rows, study, read_options(map, encoding=encoding))
        return call.rows.with_columns(self._background.run(call.answer))

    @overload
    async def ascore(self, task: TaskLike, rows: Pandas, **options: Unpack[_Options]) -> Pandas: ...  # type: ignore[overload-overlap]
    @overload
    async def ascore(self, task: TaskLike, rows: Rows, **options: Unpack[_Options]) -> pl.DataFrame: ...
    async def ascore(
        self,
        task: TaskLike,
        rows: Rows,
        *,
        study: PathLike | None = None,
        map: Mapping[str, str] | None = None,
        encoding: str = "utf-8",
    ) -> Any:
        """`score`, to be awaited. Calls at the same time share each judge's limits, and each can be cancelled alone."""
        call = ScoreCall(self, task, rows, study, read_options(map, encoding=encoding))
        return call.rows.with_columns(await self._background.arun(call.answer))

    def compare(
        self,
        task: TaskLike,
        rows: Rows,
        *,
        against: str | None = None,
        all_pairs: bool = False,
        study: PathLike | None = None,
        map: Mapping[str, str] | None = None,
        empty: Literal["lowest"] | None = None,
        encoding: str = "utf-8",
        skip_invalid: bool = False,
    ) -> Frames:
        """Ask which of two rows of a group is better, in both orders, and rank the systems.

        Returns polars frames by name: `strengths` has a row per system, `preferences` per pair, `verdicts` per answered
        call, and `order_bias` per judge. `rows` has the rows, each with its `item_id`. Failed calls do not raise: a
        pair then has a null preference, and `status` is 1.
        A row that cannot be read raises `InputError`, before any call.

        No file is written unless `study` names a folder. The rows are then added to that study, its records are
        reused, and the frames describe all of its items.
        """
        how = read_options(map, skip_invalid=skip_invalid, encoding=encoding, empty=empty)
        call = CompareCall(self, task, rows, study, how, PairOptions(against, all_pairs))
        return self._background.run(call.answer)

    async def acompare(
        self,
        task: TaskLike,
        rows: Rows,
        *,
        against: str | None = None,
        all_pairs: bool = False,
        study: PathLike | None = None,
        map: Mapping[str, str] | None = None,
        empty: Literal["lowest"] | None = None,
        encoding: str = "utf-8",
        skip_invalid: bool = False,
    ) -> Frames:
        """`compare`, to be awaited."""
        how = read_options(map, skip_invalid=skip_invalid, encoding=encoding, empty=empty)
        call = CompareCall(self, task, rows, study, how, PairOptions(against, all_pairs))
        return await self._background.arun(call.answer)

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
        return _settings(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        Panel.__init__(self, **state)

    def __repr__(self) -> str:
        return f"Panel({list(label_judges(self.judges))}, aggregate={self.aggregate!r})"
