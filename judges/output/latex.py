"""Tables in LaTeX, for the package booktabs. Users' text stays text."""

import re
from collections.abc import Sequence

from judges.common.errors import one_line
from judges.output.table import ShownColumn

_ESCAPES = str.maketrans(
    {
        **{character: f"\\{character}" for character in "&%$#_{}"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\texttt{\char34}",
        "`": r"\textasciigrave{}",
        "[": "{[}",
        "*": "{*}",
    }
)


def escaped(text: str) -> str:
    return re.sub("-(?=-)", "-{}", one_line(text).translate(_ESCAPES))


def number(text: str) -> str:
    return text.replace("-", "$-$")


def heading(column: str) -> str:
    words = column.replace("_", " ")
    return "$n$" if column == "n" else escaped(words[:1].upper() + words[1:])


def tabular(alignment: str, headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """The cells are LaTeX already."""
    header, *body = (" & ".join(cells) + r" \\" for cells in (headings, *rows))
    lines = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", header, r"\midrule", *body, r"\bottomrule"]
    return "\n".join([r"% This needs \usepackage{booktabs}.", *lines, r"\end{tabular}", ""])


def of_columns(columns: Sequence[ShownColumn]) -> str:
    cells = [[number(escaped(cell)) if each.numeric else escaped(cell) for cell in each.cells] for each in columns]
    alignment = "".join("r" if each.numeric else "l" for each in columns)
    return tabular(alignment, [heading(each.heading) for each in columns], list(zip(*cells, strict=True)))
