"""The choice of a panel, as one paragraph and as a panel file."""

from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl
import yaml

from judges.analysis.members import PANEL
from judges.analysis.selection import Selection
from judges.reporting.ranking import listed
from judges.spec.errors import count, some
from judges.spec.judge import Judge
from judges.spec.options import command
from judges.stats.selection import MIN_GROUPS_TO_CHOOSE, MIN_ITEMS, Kind

FILE_HEADING = "# Written by `judges select`."


def _unit(selection: Selection) -> str:
    return "pair" if selection.candidates.of_pairs else "item"


def _an_agreement(selection: Selection, kind: Kind) -> str:
    measure = selection.candidates.measure.name
    return f"{'an' if measure == 'accuracy' else 'a'} {measure} of {selection.tried[kind].agreement.value:z.3f}"


def selection_paragraph(selection: Selection) -> str:
    candidates = selection.candidates
    labelled = count(len(candidates.groups), _unit(selection))
    if Kind.BEST_SINGLE not in selection.tried:
        sentences = [
            f"There are too few labels to choose among the judges: {labelled} in "
            f"{count(len(set(candidates.groups)), 'group')}, where it takes {MIN_ITEMS} in {MIN_GROUPS_TO_CHOOSE}. "
            f"Keep them all. {command('review', 'TASK')} writes a sheet for more labels."
        ]
    else:
        best = candidates.labels[selection.tried[Kind.BEST_SINGLE].plan.primaries[0]]
        which = "best single" if len(candidates.labels) > 1 else "only"
        sentences = [
            f"Against {candidates.reference} on {labelled}, the {which} judge is {best}, with "
            f"{_an_agreement(selection, Kind.BEST_SINGLE)} on held-out groups."
        ]
        if len(candidates.labels) > 1:
            sentences += [_what_all_add(selection), _what_to_use(selection)]
    return " ".join([*sentences, _what_to_expect(selection), *_stand_ins(selection.frames["alt_test"])])


def _what_all_add(selection: Selection) -> str:
    everyone = selection.tried[Kind.ALL]
    gain = everyone.gain.value or 0
    low, high = everyone.gain.interval()
    is_clear = low is not None and high is not None and (low > 0 or high < 0)
    return (
        f"All {len(selection.candidates.labels)} judges together reach {everyone.agreement.value:z.3f}, which is "
        f"{abs(gain):.3f} {'less' if gain < 0 else 'more'}, a gap {'beyond' if is_clear else 'within'} chance."
    )


def _what_to_use(selection: Selection) -> str:
    plan = selection.tried[selection.chosen].plan
    primaries, arbiters = ([selection.candidates.labels[n] for n in each] for each in (plan.primaries, plan.arbiters))
    if arbiters:
        when = "they disagree" if len(primaries) > 1 else "it names no winner"
        if plan.gap:
            when = f"they are more than {plan.gap:g} apart on a dimension"
        return f"Use {listed(primaries)}, and ask {listed(arbiters)} only where {when}."
    if len(primaries) == 1:
        return f"Use {primaries[0]} alone."
    return f"Use {listed(primaries)}, {'each with its weight' if plan.weights else 'with equal votes'}."


def _what_to_expect(selection: Selection) -> str:
    row = selection.frames["selection"].row(by_predicate=pl.col("chosen"), named=True)
    unit = _unit(selection)
    calls = f"{row['calls']:.3g} {'call' if row['calls'] == 1 else 'calls'} for each {unit}"
    if row["dollars"]:
        calls += f", or about ${1000 * row['dollars']:,.2f} for 1,000"
    if row["ci_low"] is None:
        return f"That takes {calls}."
    return (
        f"On new {unit}s like these, expect {_an_agreement(selection, selection.chosen)} "
        f"(95% interval {row['ci_low']:z.3f} to {row['ci_high']:z.3f}). That takes {calls}."
    )


def _stand_ins(tests: pl.DataFrame) -> Iterator[str]:
    if tests.is_empty():
        return
    dimension = tests["dimension"][0]
    passed = tests.filter(dimension=dimension, passed=True)["judge"]
    names = ["the study's panel" if label == PANEL else label for label in passed]
    if names:
        yield f"By the alternative annotator test on {dimension}, these can stand in for a person: {some(names, 8)}."
    else:
        yield f"By the alternative annotator test on {dimension}, no judge is shown to match a person."


def selection_warnings(selection: Selection) -> Iterator[str]:
    candidates = selection.candidates
    if candidates.left_out:
        names = some(candidates.left_out)
        yield f"Not among the candidates, for answering too few of the labelled {_unit(selection)}s: {names}."
    if 0 < len(selection.unpriced) < len(candidates.labels):
        yield (
            f"The price of {some(selection.unpriced)} is unknown, so plans are costed in calls. "
            "Give each judge `price: [input, output]`."
        )
    low, _ = selection.tried[selection.chosen].interval
    if low is not None and low <= candidates.measure.chance:
        yield (
            f"The chosen plan is not shown to agree with {candidates.reference} better than a guess would "
            f"({candidates.measure.chance:.2f}). Try other judges, or get more labels."
        )


def chosen_labels(selection: Selection) -> list[str]:
    plan = selection.tried[selection.chosen].plan
    return [selection.candidates.labels[judge] for judge in (*plan.primaries, *plan.arbiters)]


def panel_file(selection: Selection, judges: Mapping[str, Judge], system_families: Mapping[str, str]) -> bytes:
    """`judges` has the settings of the chosen ones. A key is written only as the name of its variable."""
    plan = selection.tried[selection.chosen].plan
    entries = []
    for place, label in enumerate(chosen_labels(selection)):
        role = "primary" if place < len(plan.primaries) else "arbiter"
        weight = plan.weights[place] if plan.weights else 1.0
        judge = judges[label].public().model_copy(update={"role": role, "weight": weight})
        entries.append(judge.model_dump(mode="json", exclude_defaults=True))
    content: dict[str, Any] = {"aggregate": selection.candidates.aggregate}
    if plan.arbiters:
        content |= {"arbiter": "disputes", "dispute_gap": float(plan.gap)}
    if system_families:
        content["system_families"] = dict(system_families)
    comment = f"{FILE_HEADING} Its plan is {selection.chosen}.\n# {_what_to_expect(selection)}\n"
    return (comment + yaml.safe_dump(content | {"panel": entries}, sort_keys=False, allow_unicode=True)).encode()
