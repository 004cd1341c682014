"""The rating page: a sheet's texts and questions as data, with the scripts that show them."""

from collections.abc import Sequence
from pathlib import Path
from string import ascii_lowercase
from typing import Any

from judges.common.text import digest
from judges.items.identity import item_code
from judges.output.html import for_script, page_assets, templates
from judges.pairs.asking import SIDES
from judges.people.sheet import Sheet
from judges.spec.answers import Dimension
from judges.spec.answers.errors import Errors

_HERE = Path(__file__).parent
_SCRIPTS = ("sitting", "questions", "errors", "rating")
_MOST_BUTTONS = 21  # a longer scale takes a typed number
_USUAL_KEYS = {"10": "0", "yes": "y", "no": "n"}


def rating_page(sheet: Sheet, task: str, disputed: bool) -> bytes:
    rows = [{name: cell for name, cell in row.items() if cell} for row in sheet.frame.iter_rows(named=True)]
    if not sheet.of_pairs and not sheet.codes:  # nobody needs to read an id here, and any might hint at a system
        rows = [row | {"item_id": item_code(task, row["item_id"])} for row in rows]
    content = {
        "task": task,
        "pairs": sheet.of_pairs,
        "disputed": disputed,
        "rubric": "\n\n".join(sheet.rubric),
        "blocks": [
            {"field": block.field, "heading": block.heading, "judged": block.judged, "side": _side(sheet, block.field)}
            for block in sheet.task.blocks
        ],
        "questions": [_question(name, dimension) for name, dimension in sheet.task.dimensions.items()],
        "rows": rows,
    }
    page = templates(_HERE).get_template("rating.html")
    return page.render(
        page_assets(_HERE / "rating.css", [_HERE / f"{name}.js" for name in _SCRIPTS]),
        task=task,
        noun="pair" if sheet.of_pairs else "item",
        size=len(rows),
        instructions=sheet.task.instructions,
        data=for_script(content | {"id": digest(for_script(content))}),
    ).encode()


def _side(sheet: Sheet, field: str) -> str | None:
    """Which text of a pair a block belongs to, unless the two share it."""
    return next((side for side in SIDES if sheet.of_pairs and field.endswith(f" ({side})")), None)


def _question(name: str, dimension: Dimension) -> dict[str, Any]:
    question: dict[str, Any] = {"name": name, "question": dimension.question}
    if isinstance(dimension, Errors):
        typology = dimension.errors
        severities = dict.fromkeys(typology.severities, "") | dimension.levels
        kinds = {"categories": list(typology.categories.items()), "severities": list(severities.items())}
        return question | {"kind": "errors"} | kinds
    answers = [dimension.as_written(answer) for answer in dimension.allowed]
    question |= {"meanings": list(dimension.meanings.items())}
    if dimension.numeric and len(answers) > _MOST_BUTTONS:
        return question | {"kind": "number", "bounds": dimension.bounds}
    keys = answer_keys(list(map(str, answers)), dimension.numeric)
    return question | {"kind": "options", "options": list(zip(answers, keys, strict=True))}


def answer_keys(answers: Sequence[str], are_numbers: bool) -> list[str]:
    """One key for each answer, while there are keys left. On a scale, a digit never stands for another number."""
    keys = {answer: answer.lower() for answer in answers if len(answer) == 1 and answer.isascii() and answer.isalnum()}
    spare = ascii_lowercase if are_numbers else f"123456789{ascii_lowercase}"
    for answer in answers:
        free = (key for key in _USUAL_KEYS.get(answer, "") + spare if key not in keys.values())
        keys.setdefault(answer, next(free, ""))
    return [keys[answer] for answer in answers]
