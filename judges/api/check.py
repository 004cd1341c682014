"""`judges check`."""

from collections.abc import Mapping

from judges.api.blocking import blocking
from judges.api.inputs import Names, TaskLike, open_inputs, read_options
from judges.api.panels import Judges, PanelChoice, PanelLike
from judges.api.result import Result
from judges.items.frames import PathLike, Rows
from judges.scores.trial import try_judges


async def acheck(
    task: TaskLike = "tf1",
    items: Rows | None = None,
    *,
    study: PathLike | None = None,
    panel: PanelLike | None = None,
    judge: Judges = (),
    map: Mapping[str, str] | None = None,
    systems: Names = (),
    skip_invalid: bool = False,
    encoding: str = "utf-8",
    ray: str | None = None,
) -> Result:
    """Try each judge on the longest item, and return the frame `checks`. The study is left as it is.

    A second, short call tells whether the server enforces the schema. `status` is 1 if a judge cannot score,
    or two are one model.
    """
    inputs = open_inputs(task, items, study, read_options(map, systems, skip_invalid, encoding))
    chosen = PanelChoice(panel, judge).resolve(inputs.store, inputs.task.name)
    return Result.of(inputs.store.root, await try_judges(inputs, chosen, ray))


check = blocking(acheck)
