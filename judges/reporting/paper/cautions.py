"""One line for each way that the published method misleads on the data at hand."""

from collections import Counter
from collections.abc import Iterator, Mapping

import numpy as np
import polars as pl

from judges.reporting.paper import summaries
from judges.reporting.paper.records import TaskRecords
from judges.reporting.paper.tables import TF1, Tasks
from judges.spec.errors import some
from judges.spec.families import infer_family
from judges.stats.arrays import codes
from judges.stats.correlation import rho, rho_within
from judges.stats.diagnosis import is_constant


def _of_records(name: str, found: TaskRecords) -> Iterator[str]:
    counts = [Counter(record["item_id"] for record in judge.records) for judge in found.panel + found.baselines]
    if repeated := {item_id for seen in counts for item_id, n in seen.items() if n > 1}:
        yield (
            f"{name}: {len(repeated)} ids repeat, and the tables pool or overwrite their records. `judges report`"
            " leaves such ids out."
        )
    for judge in found.panel:
        if flat := [d for d in found.task.scales if is_constant(np.array([value for _, value in judge.every(d)]))]:
            yield (
                f"{name}: {judge.name} is all but constant on {some(flat)}. That lowers table 1, and is no stability in"
                " table 4."
            )
    if len({len(judge.last_scored(found.task.scales[0])) for judge in found.panel}) > 1:
        yield (
            f"{name}: some members lack some items, and the tables take the median of whoever answered, with no quorum."
        )


def _of_length(found: TaskRecords) -> Iterator[str]:
    words, gaps = found.words(), []
    for judge in found.panel:
        for dimension in found.task.scales:
            rows = judge.every(dimension)
            sizes, scores = (
                np.array([words.get(r["item_id"], np.nan) for r, _ in rows], float),
                np.array([v for _, v in rows]),
            )
            pooled, within = (
                rho(sizes, scores),
                rho_within(sizes, scores, codes(r.get("generator_model") for r, _ in rows)),
            )
            if pooled is not None and within is not None:
                gaps.append(
                    (
                        abs(pooled - within),
                        f"{judge.name} on {dimension} is {pooled:.2f} pooled and {within:.2f} within generators",
                    )
                )
    if gaps and max(gaps)[0] > 0.05:
        yield f"Table 4's length correlation mixes length with generator: {max(gaps)[1]}."


def cautions(tasks: Tasks, frames: Mapping[str, pl.DataFrame], ours: bool) -> Iterator[str]:
    """`ours` says that some records were made by this product."""
    if ours:
        yield (
            "Made with this project's rubric wording or audits, these tables are not comparable with the paper's"
            " figures."
        )
    for name, found in tasks.items():
        yield from _of_records(name, found)
    panels = {tuple(infer_family(judge.name) for judge in found.panel) for found in tasks.values()}
    for family in {f for panel in panels for f, n in Counter(panel).items() if f and n > 1 and 2 * n > len(panel)}:
        yield f"The {family} family holds most of the votes, so this panel is not family-diverse."
    if TF1 in tasks:
        found = tasks[TF1]
        yield from _of_length(found)
        if any("fingerprint" not in file.records[0] for file in found.audit_files("position")):
            yield (
                "Table 4's position audit swapped the texts and left their headings, so the fable was shown as the"
                " prompt."
            )
        if (related := [row["n_same"] for row in summaries.family(found)]) and not any(related):
            yield "No text is from a judge's family, so family bias is not testable here. It is not zero."
        shown = {"o4-mini": found.baselines, "selene": found.specialists}
        if other := [
            f"{j[0].name} as {column}" for column, j in shown.items() if j and column not in j[0].name.lower()
        ]:
            yield f"Table 3's column names are fixed: it shows {' and '.join(other)}."
    systems = frames["table3_system_rankings"]["system"].to_list() if "table3_system_rankings" in frames else []
    if "unknown" in systems:
        yield (
            "Table 3 ranks records with no generator as one system, `unknown`. `judges report` joins them to the"
            " samples."
        )
    if untrimmed := [repr(system) for system in systems if system != system.strip()]:
        yield f"Table 3 keeps the stray space in {some(untrimmed)}."
    costs = frames["table5_cost"].to_dicts() if "table5_cost" in frames else []
    if mispriced := sorted(
        {row["judge"] for row in costs if row["role"] == "proprietary" and "o4-mini" not in row["judge"]}
    ):
        yield f"Table 5 bills {some(mispriced)} at o4-mini's price. `judges report` prices each model."
    if any(row["role"] == "panel" and row["input_tokens"] == 0 for row in costs):
        yield "Table 5 has panel rows with 0 tokens, since a published summary covers only the last run."
    if ours and costs:
        yield "Table 5 calls every panel member local and free, wherever it ran."
    if frames:
        yield "No figure here has an interval. `judges report` gives them, over prompts."
