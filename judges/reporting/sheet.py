"""A blind rating sheet for people: no system, no judge's score, and the items in random order."""

import io
import random
from pathlib import Path

import numpy as np
import polars as pl

from judges.auditing.alterations import spread_sample
from judges.reporting.files import to_csv
from judges.spec.errors import InputError, log
from judges.spec.task import Task
from judges.spec.text import digest
from judges.stats.aggregate import spread
from judges.stats.arrays import Floats
from judges.study.disk import replace_file
from judges.study.ratings import Ratings

_EXCEL_CELL = 32_767


def disagreement(ratings: Ratings) -> Floats:
    """Per item, the widest gap within the panel, or between it and a baseline. Another choice counts as 1."""
    voters, baselines = ratings.entry.voters, ratings.entry.members("baseline")
    if not voters:
        return np.zeros(len(ratings.ids))
    panel = ratings.panel("median")
    gaps = [
        spread(np.array([ratings.scores[label] for label in voters])),
        *(np.abs(panel - ratings.scores[b]) for b in baselines),
    ]
    widest = np.nan_to_num(np.array(gaps)).max(axis=0)
    choices = [dimension.nominal for dimension in ratings.task.dimensions.values()]
    return np.asarray(np.where(choices, np.sign(widest), widest).max(axis=1))


def choose(ratings: Ratings, size: int, seed: int, disputed: bool) -> list[str]:
    """Pick the items, and note in the manifest how they were picked."""
    reviews, rng = ratings.entry.reviews, random.Random(seed)
    if disputed:
        rated = [ratings.answered(label) for label in ratings.entry.members("human")]
        taken = {*reviews.random, *(ratings.ids[n] for mask in rated for n in np.flatnonzero(mask))}
        gaps = disagreement(ratings)
        split = [n for n in rng.sample(range(len(gaps)), len(gaps)) if gaps[n] > 0 and ratings.ids[n] not in taken]
        ids = [ratings.ids[n] for n in sorted(split, key=lambda n: -gaps[n])[:size]]
        if not ids:
            raise InputError(
                "No item is disputed that is not rated or on a random sheet already. Leave out --disputed."
            )
        reviews.disputed = sorted({*reviews.disputed, *ids})
    else:
        ids = spread_sample(ratings.items, ratings.ids, size, seed)
        reviews.random = sorted({*reviews.random, *ids})
    return rng.sample(ids, len(ids))


def sheet_frame(ratings: Ratings, ids: list[str]) -> pl.DataFrame:
    task, items = ratings.task, ratings.items
    names = dict(zip(ids, ids, strict=True))
    if len(ratings.system_names) > 1 and any(
        items[i].system.lower() in i.lower() for i in ids if len(items[i].system) > 2 or "/" in i
    ):
        names = {item_id: f"item-{digest(task.name, item_id)[:10]}" for item_id in ids}
        ratings.entry.reviews.codes |= {code: item_id for item_id, code in names.items()}
    if not all(items[item_id].whole for item_id in ids):
        log.warning("Some items have no text in this study, so raters must look them up by id.")
    rows = [
        {"item_id": names[i]} | {block.field: items.fields(i).get(block.field) for block in task.blocks} for i in ids
    ]
    return pl.DataFrame(
        rows, dict.fromkeys(["item_id", *(block.field for block in task.blocks), *task.dimensions, "rater"], str)
    )


def _rubric(task: Task) -> list[str]:
    return [task.instructions, *(f"{name} {dimension.describe()}" for name, dimension in task.dimensions.items())]


def write_sheet(path: Path, task: Task, frame: pl.DataFrame) -> None:
    if path.suffix == ".csv":  # the rubric goes in a last column, where import ignores it
        rubric = pl.Series("rubric", ["\n\n".join(_rubric(task)), *[None] * (len(frame) - 1)])
        replace_file(path, to_csv(frame.with_columns(rubric)).encode("utf-8-sig"))
        return
    import xlsxwriter

    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        sheet, guide = book.add_worksheet("Ratings"), book.add_worksheet("Rubric")
        text = book.add_format({"text_wrap": True, "valign": "top"})
        heading = book.add_format({"bold": True, "bottom": 1, "bg_color": "#E8EEF6"})
        widths = {block.field: 90 if block.judged else 50 for block in task.blocks}
        for column, name in enumerate(frame.columns):
            sheet.set_column(column, column, widths.get(name, max(12, len(name) + 2)), text)
            sheet.write_string(0, column, name, heading)
            for row, cell in enumerate(frame[name], 1):
                if cell and len(cell) > _EXCEL_CELL:
                    raise InputError(
                        f"A text is longer than the {_EXCEL_CELL:,} characters of an Excel cell. Use --format csv."
                    )
                if cell:
                    sheet.write_string(row, column, cell, text)
            if dimension := task.dimensions.get(name):
                low, high = task.scale
                allowed = {"validate": "integer", "criteria": "between", "minimum": low, "maximum": high}
                rule = allowed if dimension.numeric else {"validate": "list", "source": list(dimension.allowed)}
                sheet.data_validation(
                    1, column, len(frame), column, rule | {"input_message": dimension.describe()[:255]}
                )
        sheet.freeze_panes(1, 0)
        guide.set_column(0, 0, 110, text)
        for row, paragraph in enumerate(_rubric(task)):
            guide.write_string(row, 0, paragraph, text)
    replace_file(path, content.getvalue())
