"""One call of `Panel.compare`."""

from dataclasses import replace
from typing import Literal

from judges.api.background import Background
from judges.api.comparing import InMemory, InStudy
from judges.api.forks import check_not_forked
from judges.api.inputs import TaskLike, as_task, open_inputs
from judges.api.result import Frames
from judges.items.columns import Reading
from judges.items.frames import PathLike, Rows
from judges.items.reading import read_items
from judges.pairs.schedule import Pairing
from judges.spec.panel import PanelSpec, panel_for
from judges.study.recording import recording
from judges.study.trust import note_named


async def compare_rows(
    panel: PanelSpec,
    task: TaskLike,
    rows: Rows,
    pairing: Pairing,
    study: PathLike | None,
    how: Reading,
    empty: Literal["lowest"] | None,
    background: Background,
) -> Frames:
    how = replace(how, empty=empty, add=True)
    if study is None:
        check_not_forked()
        spec = as_task(task)
        chosen = panel_for(panel, spec.name)
        in_memory = InMemory(read_items(spec, rows, how), chosen, pairing)
        background.engine.add(chosen.judges)
        return await in_memory.run(background.engine)
    async with background.turn_at(study):
        inputs = open_inputs(task, rows, study, how)
        chosen = panel_for(panel, inputs.task.name)
        in_study = InStudy(inputs, chosen, pairing)
        background.engine.add(chosen.judges)
        async with recording(inputs.study, background.engine, chosen.judges) as started:
            note_named(inputs.study, chosen.judges.values())
            result = await in_study.run(started)
            frames = Frames({**result, **in_study.details()}, result.summary, status=result.status)
            frames.warnings = result.warnings  # these have been logged
            return frames
