"""One call of `Panel.score`: rows become items, items get verdicts, and verdicts become columns."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from itertools import compress
from typing import Any

from judges.api.background import Background
from judges.api.calling import plain_calls
from judges.api.conclude import conclude
from judges.api.inputs import Inputs, TaskLike, as_task, open_study, open_task
from judges.api.stages import ask_in_stages
from judges.engine.engine import Engine
from judges.engine.outcome import Collected, Job, Tally
from judges.items.columns import Reading
from judges.items.frames import PathLike, Rows
from judges.items.row_items import RowItems
from judges.scores.asking.calls import Showing, scoring_calls
from judges.scores.rows import JudgeAnswers, added_columns, disputed_rows, result_columns
from judges.spec.causes import Cause
from judges.spec.errors import InputError, log, some
from judges.spec.panel import PanelSpec, panel_for
from judges.spec.verdict import Verdict
from judges.study.accounts import failure_warnings, server_warnings
from judges.study.ratings import current_records
from judges.study.recording import recording
from judges.study.trust import note_named


class RowScoring:
    def __init__(self, panel: PanelSpec, task: TaskLike, rows: Rows, study: PathLike | None, how: Reading) -> None:
        """Read and check everything. Nothing is called or written yet."""
        self._study = study
        if study is None:
            self._task, self._is_studys_task = as_task(task), False
        else:
            found, self._task = open_task(task, study)
            self._is_studys_task = any(entry.task is self._task for entry in found.manifest.tasks.values())
        self._panel = panel_for(panel, self._task.name)
        if not self._panel.voters:
            raise InputError("No judge of this panel votes: they are all baselines or specialists.")
        self._panel.check_aggregate()
        if self._panel.dispute_gap is not None:
            self._panel.check_cascade()
        self._rows = RowItems(self._task, rows, how, for_study=study is not None)
        if taken := [repr(name) for name in added_columns(self._task) if name in self._rows.columns]:
            raise InputError(f"The rows already have {some(taken)}, which the result adds. Rename or drop that column.")
        self._of_row: list[str | Cause] = []
        self._tallies = {label: Tally() for label in self._panel.judges}

    async def ask(self, background: Background) -> dict[str, JudgeAnswers]:
        background.engine.add(self._panel.judges)
        if self._study is None or not self._rows.has_items:
            return await self._ask_in_memory(background.engine)
        async with background.turn_at(self._study):
            return await self._ask_through_study(background.engine)

    async def _ask_in_stages(
        self,
        ask: Callable[[list[str], Sequence[str]], Awaitable[None]],
        answers: Callable[[], dict[str, JudgeAnswers]],
    ) -> dict[str, JudgeAnswers]:
        def disputed(ids: Sequence[str]) -> list[str]:
            return list(compress(ids, disputed_rows(self._task, self._panel, ids, answers())))

        is_cascade = self._panel.dispute_gap is not None
        await ask_in_stages(self._panel.judges, list(self._items), ask, disputed if is_cascade else None)
        return answers()

    async def _ask_in_memory(self, engine: Engine) -> dict[str, JudgeAnswers]:
        self._items, self._of_row = self._rows.named(None)
        showing = Showing.plain(self._items)
        calls = {label: scoring_calls(showing, label, judge) for label, judge in self._panel.judges.items()}
        sinks = {label: Collected[Verdict]() for label in calls}

        async def ask(labels: list[str], ids: Sequence[str]) -> None:
            await engine.run([Job(calls[label], ids, sinks[label]) for label in labels], self._tallies)

        def answers() -> dict[str, JudgeAnswers]:
            return {
                label: JudgeAnswers(sink.values, sink.faults, self._tallies[label].stopped)
                for label, sink in sinks.items()
            }

        return await self._ask_in_stages(ask, answers)

    async def _ask_through_study(self, engine: Engine) -> dict[str, JudgeAnswers]:
        study = open_study(self._study)
        if self._is_studys_task and study.entry(self._task.name).task.model_dump() != self._task.model_dump():
            # Going on would put the earlier rubric back.
            raise InputError(f"Another call has just changed the task '{self._task.name}'. Make this call again.")
        earlier = study.items(self._task)
        self._items, self._of_row = self._rows.named(earlier)
        inputs = Inputs(study, self._task, self._items, earlier)
        inputs.add_stored()
        stored = plain_calls(inputs, self._panel.judges)

        async def ask(labels: list[str], ids: Sequence[str]) -> None:
            await started.ask([(stored[label], ids) for label in labels])

        def answers() -> dict[str, JudgeAnswers]:
            found = {}
            for label, calls in stored.items():
                records = current_records(study, study.member_for(calls), self._items)
                verdicts = {record.item_id: record.verdict(self._task) for record in records}
                found[label] = JudgeAnswers(verdicts, calls.failed, self._tallies[label].stopped)
            return found

        async with recording(study, engine, stored) as started:
            note_named(study, self._panel.judges.values())
            with study.updating_task(self._task) as update:
                update.set_items(inputs.items, inputs.stored)
                update.set_panel(self._panel, stored.values(), dispute_gap=self._panel.dispute_gap)
            self._tallies = started.tallies
            found = await self._ask_in_stages(ask, answers)
            conclude(study, self._task.name, inputs.items, {label: t.reused for label, t in self._tallies.items()})
        return found

    def table(self, answers: Mapping[str, JudgeAnswers], warned: set[str]) -> Any:
        """The rows with their answers. `warned` holds what was already said of the servers, and is added to."""
        for label, tally in self._tallies.items():
            new = [said for said in server_warnings(label, self._panel.judges[label], tally) if said not in warned]
            warned.update(new)
            for warning in failure_warnings(label, tally) + new:
                log.warning("%s", warning)
        return self._rows.with_columns(result_columns(self._task, self._panel, self._of_row, answers))
