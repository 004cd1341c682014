"""Where the panel strays from the people, in a sentence on all the items and one on the systems and slices."""

import polars as pl

from judges.common.errors import count, listed, some
from judges.output.table import Row
from judges.people.tables import BY_SYSTEM, HIGHER, LOWER
from judges.spec.task import OVERALL, Task
from judges.stats.arrays import MIN_GROUPS

FEW_RATINGS = 50  # of one system or slice


def straying_sentence(task: Task, straying: pl.DataFrame) -> str:
    if straying.is_empty():
        return ""
    of_all, of_parts = straying.filter(pl.col("by").is_null()), straying.drop_nulls("by")
    return " ".join(filter(None, [_direction(task, of_all), _where(task, of_parts)]))


def _size(task: Task, dimension: str, gap: float) -> str:
    return f"{abs(100 * gap):.0f} percentage points" if task.is_share(dimension) else f"{abs(gap):.2f} points"


def _direction(task: Task, of_all: pl.DataFrame) -> str:
    rows = of_all.drop_nulls("p_holm").to_dicts()
    if not rows:
        return ""
    dimensions = [row for row in rows if row["dimension"] != OVERALL and row["strays"]]
    dimensions.sort(key=lambda row: -abs(row["offset"]))
    gaps = [
        f"{_size(task, row['dimension'], row['offset'])} {row['strays']} on {row['dimension']}" for row in dimensions
    ]
    first = rows[0]
    if first["dimension"] != OVERALL:
        if gaps:
            return f"On average, the panel's scores against the people's are {some(gaps, 3)}."
        return "On no rated dimension is the panel shown to score higher or lower than the people."
    times, digits = (100, 0) if task.is_share(OVERALL) else (1, 2)
    low, high = (f"{times * first[end]:+z.{digits}f}" for end in ("ci_low", "ci_high"))
    if first["strays"]:
        said = f"scores {_size(task, OVERALL, first['offset'])} {first['strays']} than the people"
    else:
        said = "is not shown to score higher or lower than the people"
    sentence = f"On average, the panel {said} (95% interval {low} to {high})"
    if not gaps:
        return f"{sentence}."
    return f"{sentence}{', and' if first['strays'] else ', but it is'} {gaps[0]}."


def _where(task: Task, of_parts: pl.DataFrame) -> str:
    if of_parts.is_empty():
        return ""
    kinds = listed(list(dict.fromkeys("system" if by == BY_SYSTEM else "slice" for by in of_parts["by"])), "or")
    tested = of_parts.drop_nulls("p_holm")
    if tested.is_empty():
        return (
            f"To tell whether it strays on one {kinds}, each needs ratings that vary, on {MIN_GROUPS} or more prompts."
        )
    shift = (pl.col("panel_percentile") - pl.col("people_percentile")).abs()
    named = tested.sort(pl.coalesce(pl.col("excess").abs(), shift), descending=True, maintain_order=True)
    clauses = []
    for direction, verb in ((HIGHER, "overrates"), (LOWER, "underrates")):
        if names := [_part(task, row) for row in named.filter(strays=direction).to_dicts()]:
            clauses.append(f"{verb} {listed(names)}")
    if clauses:
        return f"Compared with how it treats the other items, the panel {', and '.join(clauses)}."
    if len(differing := named.drop_nulls("reason")):
        row = differing.row(0, named=True)
        most = "kindest" if row["excess"] > 0 else "harshest"
        return (
            f"The gap varies by {kinds}: next to the people, the panel is {most} to {_part(task, row)}, "
            "but noisy ratings or its use of the scale could explain that."
        )
    sentence = f"The ratings do not show that the panel overrates or underrates one {kinds} against the others"
    sizes = of_parts["n"].sort()
    if (usual := sizes[len(sizes) // 2]) < FEW_RATINGS:
        return f"{sentence}, but with about {count(usual, 'rated item')} each, even a large gap could be missed."
    return f"{sentence}."


def _part(task: Task, row: Row) -> str:
    name = row["value"] if row["by"] == BY_SYSTEM else f"items whose {row['by']} is {row['value']}"
    about = [] if row["excess"] is None else [f"by {_size(task, row['dimension'], row['excess'])}"]
    about += [] if row["dimension"] == OVERALL else [f"on {row['dimension']}"]
    return f"{name} ({' '.join(about)})" if about else str(name)
