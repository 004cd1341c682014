"""`judges review`."""

from typing import Literal

from judges.api.inputs import TaskLike, open_task
from judges.api.result import Result
from judges.common.errors import at_least, one_of
from judges.items.frames import PathLike
from judges.people.review import write_sheet
from judges.people.tables import FILE, SHEET
from judges.study.ratings import load_ratings


def review(
    task: TaskLike,
    *,
    study: PathLike | None = None,
    sample: int = 100,
    disputed: bool = False,
    seed: int = 0,
    format: Literal["xlsx", "csv", "html"] = "xlsx",
    pairs: bool = False,
) -> Result:
    """Write a blind rating sheet under `review/`, and return it as the frame `sheet`, with its path in `file`.

    The sample is random and spread over systems. With `disputed`, it is the items that split the panel most, or
    set it against a baseline. It has no item that a person has rated, and none of the rubric's examples.
    An earlier sheet is never overwritten, since it may hold ratings. With `pairs`, or where the task's only verdicts
    are on pairs, each row has two texts and asks which is better. The format `html` is a page to rate on in a browser.
    """
    at_least("sample", sample, 1)
    one_of("format", format, ("xlsx", "csv", "html"))
    folder, spec = open_task(task, study)
    ratings = load_ratings(folder, spec.name)
    of_pairs = pairs or ratings.entry.has_only_pairs
    sheet, path = write_sheet(folder, ratings, of_pairs, sample, disputed, seed, format)
    frames = {SHEET.name: sheet.frame, FILE.name: FILE.frame([(str(path),)])}
    done = f"Wrote {len(sheet.frame)} {'pairs' if of_pairs else 'items'} to {path}."
    return Result(folder.root, frames, [done], sheet.warnings)
