"""`judges review`."""

from collections.abc import Iterable
from itertools import count
from pathlib import Path, PurePosixPath
from typing import Literal

import polars as pl

from judges.api.inputs import TaskLike, open_task
from judges.api.result import Result
from judges.items.frames import PathLike
from judges.items.pairs import from_key, pair_key, sheet_code
from judges.pairs.preferences import load_preferences
from judges.people.sampling import Draw, disputed_items, disputed_pairs, half_reversed, random_items, random_pairs
from judges.people.sheet import as_csv, as_workbook, blind_names, pair_sheet, sheet_frame
from judges.spec.errors import InputError, at_least, one_of, some
from judges.spec.options import option
from judges.stats.arrays import MIN_GROUPS
from judges.study.folder import Study
from judges.study.ratings import Ratings, load_ratings

_SECOND_RATER = "For a further rater of the same items, copy the earlier sheet."


def review(
    task: TaskLike,
    *,
    study: PathLike | None = None,
    sample: int = 100,
    disputed: bool = False,
    seed: int = 0,
    format: Literal["xlsx", "csv"] = "xlsx",
    pairs: bool = False,
) -> Result:
    """Write a blind rating sheet under `review/`, and return it as the frame `sheet`, with its path in `file`.

    The sample is random and spread over systems. With `disputed`, it is the items that split the panel most, or
    set it against a baseline. It has no item that a person has rated, and none of the rubric's examples.
    An earlier sheet is never overwritten, since it may hold ratings. With `pairs`, or where the task's only verdicts
    are on pairs, each row has two texts and asks which is better.
    """
    at_least("sample", sample, 1)
    one_of("format", format, ("xlsx", "csv"))
    folder, spec = open_task(task, study)
    ratings = load_ratings(folder, spec.name)
    if pairs or (ratings.entry.pairs and not ratings.judges):
        return _review_pairs(folder, ratings, sample, disputed, seed, format)
    ids, waiting = Draw(disputed_items(ratings, sample, seed), {}) if disputed else random_items(ratings, sample, seed)
    if not ids and disputed:
        raise InputError(
            f"No item is disputed that is not rated or on a random sheet already. Leave out {option('disputed', True)}."
        )
    if not ids:
        raise InputError(f"Every item is rated already, or is an example in the rubric. {_SECOND_RATER}")
    names = blind_names(ratings, ids)
    bare = [item_id for item_id in ids if not ratings.items[item_id].whole]
    if hidden := [item_id for item_id in bare if names[item_id] != item_id]:
        raise InputError(
            f"The study has no text for {some(hidden, 3)}, and a blind sheet cannot show such ids, so nobody could "
            f"rate them. Import the scores again with {option('items', 'FILE')}."
        )
    frame = sheet_frame(ratings, names)
    content = as_csv(ratings.task, frame) if format == "csv" else as_workbook(ratings.task, frame)

    reviews = ratings.entry.reviews.model_copy(deep=True)
    reviews.codes.update({name: item_id for item_id, name in names.items() if name != item_id})
    if disputed:
        reviews.disputed = sorted({*reviews.disputed, *ids})
    else:
        reviews.random = sorted({*reviews.random, *ids})
        reviews.waiting = _without(reviews.waiting, ids) | waiting
    file = _unused_name(folder.root, f"{spec.name}_{'disputed' if disputed else 'random'}", format)
    with folder.updating_task(ratings.task) as update:
        update.entry.reviews = reviews
        update.write(file, content)

    warnings = []
    if bare:
        warnings.append("Some items have no text in this study, so raters must look them up by id.")
    if not disputed and len(reviews.random) < MIN_GROUPS * len(ratings.system_names):
        warnings.append(f"Corrected estimates need {MIN_GROUPS} or more ratings a system, and the sheets have fewer.")
    path = folder.root / file
    frames = {"sheet": frame, "file": pl.DataFrame({"path": [str(path)]})}
    return Result(folder.root, frames, [f"Wrote {len(ids)} items to {path}."], warnings)


def _review_pairs(study: Study, ratings: Ratings, sample: int, disputed: bool, seed: int, suffix: str) -> Result:
    entry, items = ratings.entry, ratings.items
    preferences = load_preferences(study, entry.pairs, items) if entry.pairs else None
    waiting: dict[str, list[str]] = {}
    if not disputed:
        keys, waiting = random_pairs(ratings, preferences, sample, seed)
        pairs = [from_key(key) for key in keys]
    else:
        pairs = disputed_pairs(ratings, preferences, sample, seed) if preferences else []
    if not pairs:
        which = "two texts in one group that no person has compared"
        if disputed:
            which = "disputed pair that is not judged or on a random sheet"
        raise InputError(f"{study.root} has no {which}, so there is no sheet of pairs to write.")
    names = {item_id: sheet_code(items, item_id) for pair in pairs for item_id in pair}
    if bare := [item_id for item_id in names if not items[item_id].whole]:
        raise InputError(f"The study has no text for {some(bare, 3)}, so nobody could compare them.")
    task, frame = pair_sheet(items, half_reversed(pairs, seed), names)
    content = as_csv(task, frame) if suffix == "csv" else as_workbook(task, frame)
    reviews = entry.reviews.model_copy(deep=True)
    reviews.codes.update({name: item_id for item_id, name in names.items()})
    reviews.waiting = _without(reviews.waiting, map(pair_key, pairs)) | waiting
    file = _unused_name(study.root, f"{entry.task.name}_pairs_{'disputed' if disputed else 'random'}", suffix)
    with study.updating_task(entry.task) as update:
        update.entry.reviews = reviews
        if disputed:
            update.pairs.disputed = sorted({*update.pairs.disputed, *pairs})
        else:
            update.pairs.random = sorted({*update.pairs.random, *pairs})
        update.write(file, content)
    frames = {"sheet": frame, "file": pl.DataFrame({"path": [str(study.root / file)]})}
    return Result(study.root, frames, [f"Wrote {len(pairs)} pairs to {study.root / file}."])


def _without(waiting: dict[str, list[str]], keys: Iterable[str]) -> dict[str, list[str]]:
    """What was drawn for an earlier sheet that nobody filled in no longer waits on what is drawn again."""
    again = set(keys)
    return {key: passed for key, passed in waiting.items() if key not in again}


def _unused_name(root: Path, stem: str, suffix: str) -> PurePosixPath:
    file = PurePosixPath("review", f"{stem}.{suffix}")
    numbers = count(2)
    while (root / file).exists():
        file = file.with_stem(f"{stem}_{next(numbers)}")
    return file
