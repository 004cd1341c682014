"""The ranking as a table to put in a paper or a README."""

import re
from collections.abc import Sequence
from string import ascii_lowercase

import polars as pl

from judges.output.files import markdown_text, to_markdown
from judges.output.latex import escaped, heading, number, tabular
from judges.output.table import shown
from judges.scores.tables import RANKING
from judges.spec.task import OVERALL


def ranking_markdown(ranking: pl.DataFrame, dimensions: Sequence[str], signature: str) -> str:
    telling = RANKING.with_dimensions(dict.fromkeys(dimensions, "")).without_idle_columns(ranking)
    return f"{to_markdown(telling, 3)}\nSignature: {markdown_text(signature)}\n"


def ranking_latex(ranking: pl.DataFrame, pairs: pl.DataFrame, dimensions: Sequence[str], signature: str) -> str:
    """A lone dimension is the score itself, and gets no column."""
    dimensions = dimensions if len(dimensions) > 1 else []
    marks = letters(ranking.drop_nulls("rank")["system"].to_list(), pairs)
    headings = ["Rank", "System", "Score", r"95\% interval", *map(heading, dimensions), "$n$"]
    rows = []
    for row in ranking.to_dicts():
        interval = "" if row["ci_low"] is None else f"{{[}}{shown(row['ci_low'], 2)}, {shown(row['ci_high'], 2)}]"
        mark = rf"\textsuperscript{{{marks[row['system']]}}}" if row["system"] in marks else ""
        figures = [shown(row["score"], 2), interval, *(shown(row[name], 2) for name in dimensions), shown(row["n"])]
        rows.append([shown(row["rank"]), escaped(shown(row["system"])) + mark, *map(number, figures)])
    notes = [r"\texttt{" + re.sub(r"(\\textbar\{\}|[+,/(])", r"\1\\allowbreak{}", escaped(signature)) + "}"]
    if marks:
        notes.insert(0, r"Systems that share a letter cannot be told apart (5\% level, with Holm's correction).\\")
    table = tabular("rl" + "r" * (len(headings) - 2), headings, rows)
    return table + "\\par\\smallskip\n{\\footnotesize " + "\n".join(notes) + "\\par}\n"


def letters(systems: list[str], pairs: pl.DataFrame) -> dict[str, str]:
    """Two systems share a letter just where they cannot be told apart (Piepho's insert-and-absorb algorithm).

    It is empty unless every pair was tested, and 26 letters will do.
    """
    tested = pairs.filter(pl.col("system_a").is_in(systems), pl.col("system_b").is_in(systems), dimension=OVERALL)
    if len(systems) < 2 or len(tested) < len(systems) * (len(systems) - 1) // 2:
        return {}
    if tested["p_holm"].has_nulls():
        return {}
    sets = {frozenset(systems)}
    for a, b in tested.filter(pl.col("reason").is_null()).select("system_a", "system_b").rows():
        whole = {each for each in sets if not {a, b} <= each}
        split = {each - {system} for each in sets - whole for system in (a, b)}
        sets = whole | {each for each in split if not any(each < other for other in whole | split)}
        if len(sets) > 10 * len(ascii_lowercase):
            return {}
    ordered = sorted(sets, key=lambda each: sorted(map(systems.index, each)))
    if len(ordered) > len(ascii_lowercase):
        return {}
    named = dict(zip(ascii_lowercase, ordered, strict=False))
    return {system: "".join(letter for letter, each in named.items() if system in each) for system in systems}
