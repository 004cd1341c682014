"""One call of `Panel.score` or `Panel.compare`. The rows are read when it is made, and `answer` asks the judges."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import polars as pl

from judges.api.background import Background
from judges.api.forks import check_not_forked
from judges.api.inputs import TaskLike, as_task, open_study, open_task
from judges.common.errors import InputError, log, some
from judges.items.frames import PathLike, Rows
from judges.items.identity import fill_in
from judges.items.read_options import ReadOptions
from judges.items.reading import read_unnamed
from judges.items.row_items import RowItems
from judges.output.results import Frames
from judges.pairs.run import PairRun
from judges.pairs.schedule import PairOptions
from judges.reporting.conclusion import conclude
from judges.scores.rows import added_columns, columns_of_rows
from judges.scores.run import Extent, ScoreRun
from judges.spec.panel_spec import PanelSpec, panel_for
from judges.study.accounts import failure_warnings, server_warnings
from judges.study.driver import CallOptions, answered, drive
from judges.study.inputs import Inputs
from judges.study.store import MemoryStore, Store


class _PanelCall:
    """What both calls share: finding the task, and opening the store."""

    def __init__(self, panel: PanelSpec, task: TaskLike, study: PathLike | None) -> None:
        self._study = study
        if study is None:
            self._task, self._is_studys_task = as_task(task), False
        else:
            found, self._task = open_task(task, study)
            # True where the task was named, and not given, so that its rubric came from the study.
            self._is_studys_task = any(entry.task is self._task for entry in found.manifest.tasks.values())
        self._panel = panel_for(panel, self._task.name)

    @asynccontextmanager
    async def _store(self, background: Background) -> AsyncIterator[Store]:
        """The study, once it is this call's turn. With no study, the records are kept in memory."""
        if self._study is None:
            yield MemoryStore(background.held)
            return
        async with background.turn_at(self._study):
            study = open_study(self._study)
            if self._is_studys_task and study.entry(self._task.name).task.model_dump() != self._task.model_dump():
                # Going on would put the earlier rubric back.
                raise InputError(f"Another call has just changed the task '{self._task.name}'. Make this call again.")
            yield study


class ScoreCall(_PanelCall):
    def __init__(self, panel: PanelSpec, task: TaskLike, rows: Rows, study: PathLike | None, how: ReadOptions) -> None:
        super().__init__(panel, task, study)
        self._panel.check_voters()
        self._panel.check_for_scores()
        self.rows = RowItems(self._task, rows, how, for_study=study is not None)
        added = added_columns(self._task, self._panel.judges.values())
        if taken := [repr(name) for name in added if name in self.rows.columns]:
            raise InputError(f"The rows already have {some(taken)}, which the result adds. Rename or drop that column.")
        if not self.rows.has_items:
            self._study = None  # there is nothing to add to it

    async def answer(self, background: Background) -> list[pl.Series]:
        """The columns that the rows gain."""
        async with self._store(background) as store:
            stored = store.items(self._task)
            given, of_row = self.rows.named(stored)
            inputs = Inputs(store, self._task, given, stored).with_stored()
            run = ScoreRun(inputs, self._panel, CallOptions(), Extent(only=inputs.with_text(given)))
            async with answered(run, background.engine):
                if store.is_lasting:
                    conclude(store, self._task.name, inputs.items, run.tallies)
                columns = columns_of_rows(store, inputs.items, list(self._panel.judges), of_row)
        for label, tally in run.tallies.items():
            of_server = server_warnings(label, run.judges[label], tally)
            for warning in failure_warnings(label, tally) + [new for new in of_server if new not in background.warned]:
                log.warning("%s", warning)
            background.warned.update(of_server)
        return columns


class CompareCall(_PanelCall):
    def __init__(
        self,
        panel: PanelSpec,
        task: TaskLike,
        rows: Rows,
        study: PathLike | None,
        how: ReadOptions,
        pairing: PairOptions,
    ) -> None:
        check_not_forked()
        super().__init__(panel, task, study)
        self._named_items = read_unnamed(self._task, rows, how)
        self._pairing = pairing

    async def answer(self, background: Background) -> Frames:
        async with self._store(background) as store:
            stored = store.items(self._task)
            inputs = Inputs(store, self._task, self._named_items(stored), stored)
            if inputs.entry.pairs:
                fill_in(inputs.items, stored)
            inputs = inputs.with_stored()
            run = PairRun(inputs, self._panel, CallOptions(), self._pairing)
            found = await drive(
                run, lambda: conclude(store, self._task.name, inputs.items).adding(run.details()), background.engine
            )
        found.log_warnings()
        return found
