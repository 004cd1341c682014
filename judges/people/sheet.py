"""A blind rating sheet for people: it shows no system and no judge's score."""

import io
from typing import Any

import polars as pl
import xlsxwriter

from judges.items.items import Items
from judges.items.pairs import VERDICT, Pair
from judges.output.files import EXCEL_CELL, to_csv
from judges.pairs.asking import pair_fields, pair_task
from judges.spec.answers import Dimension
from judges.spec.errors import InputError
from judges.spec.options import option
from judges.spec.task import Task
from judges.spec.text import digest
from judges.study.ratings import Ratings

_EXCEL_MESSAGE = 255


def blind_names(ratings: Ratings, ids: list[str]) -> dict[str, str]:
    """What the sheet calls each item: its id, or a code if any of the ids would give a system away."""

    def names_its_system(item_id: str) -> bool:
        system = ratings.items[item_id].system
        could_be_chance = len(system) <= 2 and "/" not in item_id
        return system.lower() in item_id.lower() and not could_be_chance

    if len(ratings.system_names) > 1 and any(map(names_its_system, ids)):
        return {item_id: f"item-{digest(ratings.task.name, item_id)[:10]}" for item_id in ids}
    return {item_id: item_id for item_id in ids}


def sheet_frame(ratings: Ratings, names: dict[str, str]) -> pl.DataFrame:
    """The items' texts, and empty columns for the answers and the rater."""
    shown = [block.field for block in ratings.task.blocks]
    rows = []
    for item_id, name in names.items():
        fields = ratings.items.fields(item_id)
        row = {field: fields.get(field) for field in shown}
        row["item_id"] = name
        rows.append(row)
    return pl.DataFrame(rows, dict.fromkeys(["item_id", *shown, *ratings.task.dimensions, "rater"], str))


def pair_sheet(items: Items, shown: list[Pair], names: dict[str, str]) -> tuple[Task, pl.DataFrame]:
    """The pairs' texts, with the question that the sheet asks of them."""
    asked = pair_task(items.task)
    rows = [{"first": names[a], "second": names[b], **pair_fields(items, (a, b))} for a, b in shown]
    fields = [block.field for block in asked.blocks if any(row.get(block.field) for row in rows)]
    task = Task.model_construct(instructions=asked.instructions, blocks=asked.blocks, dimensions={"verdict": VERDICT})
    return task, pl.DataFrame(rows, dict.fromkeys(["first", "second", *fields, "verdict", "rater"], str))


def _rubric(task: Task) -> list[str]:
    return [task.instructions, *(f"{name} {dimension.describe()}" for name, dimension in task.dimensions.items())]


def as_csv(task: Task, frame: pl.DataFrame) -> bytes:
    """The rubric goes in the first cell of a last column, where an import ignores it."""
    rubric = pl.Series("rubric", ["\n\n".join(_rubric(task))]).extend_constant(None, len(frame) - 1)
    return to_csv(frame.with_columns(rubric)).encode("utf-8-sig")


def as_workbook(task: Task, frame: pl.DataFrame) -> bytes:
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        text = book.add_format({"text_wrap": True, "valign": "top"})
        heading = book.add_format({"bold": True, "bottom": 1, "bg_color": "#E8EEF6"})
        widths = {block.field: 90 if block.judged else 50 for block in task.blocks}
        sheet = book.add_worksheet("Ratings")
        sheet.freeze_panes(1, 0)
        for column, name in enumerate(frame.columns):
            sheet.set_column(column, column, widths.get(name, max(12, len(name) + 2)), text)
            sheet.write_string(0, column, name, heading)
            for row, cell in enumerate(frame[name], 1):
                if cell:
                    sheet.write_string(row, column, _fitting(cell), text)
            if name in task.dimensions:
                sheet.data_validation(1, column, len(frame), column, _validation(task.dimensions[name]))
        guide = book.add_worksheet("Rubric")
        guide.set_column(0, 0, 110, text)
        for row, paragraph in enumerate(_rubric(task)):
            guide.write_string(row, 0, paragraph, text)
    return content.getvalue()


def _fitting(cell: str) -> str:
    if len(cell.encode("utf-16-le")) > 2 * EXCEL_CELL:  # Excel counts an emoji twice
        raise InputError(
            f"A text is longer than the {EXCEL_CELL:,} characters of an Excel cell. Use {option('format', 'csv')}."
        )
    return cell


def _validation(dimension: Dimension) -> dict[str, Any]:
    rule: dict[str, Any] = {"input_message": dimension.describe()[:_EXCEL_MESSAGE]}
    if dimension.has_spans:  # a cell cannot mark spans, so it takes the value
        message = "Minus the sum of the errors' weights, or 0 for no error."
        rule.update(validate="decimal", criteria="<=", value=0, input_message=message)
    elif not dimension.nominal:
        low, high = dimension.bounds
        rule.update(validate="integer", criteria="between", minimum=low, maximum=high)
    else:
        rule.update(validate="list", source=[dimension.as_written(answer) for answer in dimension.allowed])
    return rule
