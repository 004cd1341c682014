"""`judges review`."""

from itertools import count
from typing import Literal

from judges.api.inputs import PathLike, at_least, one_of, open_task
from judges.api.result import Result
from judges.reporting.sheet import choose, sheet_frame, write_sheet
from judges.stats.arrays import MIN_GROUPS
from judges.study.ratings import load_ratings


def review(
    task: PathLike,
    *,
    study: PathLike | None = None,
    sample: int = 100,
    disputed: bool = False,
    seed: int = 0,
    format: Literal["xlsx", "csv"] = "xlsx",
) -> Result:
    """Write a blind rating sheet under `review/`, and return it as the frame `sheet`, with its path in `file`.

    The sample is random and spread over systems. With `disputed`, it is the items that split the panel most, or
    set it against a baseline. An earlier sheet is never overwritten, since it may hold ratings.
    """
    import polars as pl

    at_least("--sample", sample, 1)
    one_of("--format", format, ("xlsx", "csv"))
    folder, spec = open_task(task, study)
    ratings = load_ratings(folder, spec.name)
    ids = choose(ratings, sample, seed, disputed)
    frame = sheet_frame(ratings, ids)
    with folder.writing():
        names = (f"{spec.name}_{'disputed' if disputed else 'random'}{f'_{n}' * (n > 1)}.{format}" for n in count(1))
        path = next(path for name in names if not (path := folder.root / "review" / name).exists())
        folder.save()
        write_sheet(path, ratings.task, frame)
    thin = not disputed and len(ids) < MIN_GROUPS * len(ratings.system_names)
    warnings = [f"Corrected estimates need {MIN_GROUPS} or more ratings a system, and this sheet has fewer."] * thin
    return Result(
        folder.root,
        {"sheet": frame, "file": pl.DataFrame({"path": [str(path)]})},
        [f"Wrote {len(ids)} items to {path}."],
        warnings,
    )
