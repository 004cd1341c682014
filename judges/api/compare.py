"""`judges compare`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Literal

import polars as pl

from judges.analysis.preferences.biases import PairAudit
from judges.api.blocking import blocking
from judges.api.calling import Calling
from judges.api.comparing import InStudy
from judges.api.inputs import Names, TaskLike, open_inputs, reading
from judges.api.panels import Judges, PanelChoice, PanelLike
from judges.api.result import DONE, GATE_FAILED, Result
from judges.auditing.outcomes import GATED
from judges.comparing.schedule import Pairing
from judges.reading.frames import PathLike, Rows
from judges.reading.rows.lines import Files
from judges.reporting.scorecard import audit_summary
from judges.spec.errors import one_of


async def acompare(
    task: TaskLike,
    items: Rows | None = None,
    *,
    study: PathLike | None = None,
    panel: PanelLike | None = None,
    judge: Judges = (),
    against: str | None = None,
    all_pairs: bool = False,
    gate: bool = False,
    limit: int | None = None,
    seed: int = 0,
    fresh: bool = False,
    map: Mapping[str, str] | None = None,
    systems: Names = (),
    skip_invalid: bool = False,
    encoding: str = "utf-8",
    scores_only: bool = False,
    dry_run: bool = False,
    budget: float | None = None,
    ray: str | None = None,
    add: bool = False,
    empty: Literal["lowest"] | None = None,
    lines: Mapping[str, Files] | None = None,
    constant: Mapping[str, str] | None = None,
) -> Result:
    """Ask which of two texts of a group is better, in both orders. Returns `strengths`, `order_bias` and more.

    `against` names the one system that every other is compared with. Otherwise each meets each, or with more than
    eight systems, mostly those of like strength, unless `all_pairs` is set. With `gate`, `status` is 3 if a test of
    bias in the pairs is `fail`, `inconclusive` or `uninformative`. The other arguments are those of `run`.
    """
    pairing = Pairing(against, all_pairs, limit, seed)
    calling = Calling(fresh, dry_run, budget, ray)
    one_of("empty", empty, ("lowest",))
    how = replace(
        reading(map, systems, skip_invalid, encoding), keep_empty=empty is not None, constant=dict(constant or {})
    )
    inputs = open_inputs(task, items, study, how, add, lines)
    chosen = PanelChoice(panel, judge, scores_only, for_pairs=True).resolve(inputs.study, inputs.task.name)
    comparing = InStudy(inputs, chosen, pairing)
    if dry_run:
        return comparing.dry_run(fresh)
    async with calling.recording(inputs.study, chosen.judges) as recording:
        result = await comparing.run(recording, fresh)
    if gate:
        findings = result["findings"].filter(pl.col("audit").is_in([audit.value for audit in PairAudit]))
        result.summary += audit_summary(findings, gate, finished=result.status == DONE)
        if findings["outcome"].is_in(GATED).any():
            result.status = GATE_FAILED
    return result


compare = blocking(acompare)
