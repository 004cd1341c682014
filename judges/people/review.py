"""Writing a rating sheet, of items or of pairs, and noting in the study what is on it."""

from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path, PurePosixPath

from judges.common.errors import InputError
from judges.common.options import option
from judges.items.pairs import from_key
from judges.pairs.preferences import load_preferences
from judges.people.page.build import rating_page
from judges.people.sampling import disputed_items, disputed_pairs, random_items, random_pairs
from judges.people.sheet import Sheet, item_sheet, pair_sheet
from judges.spec.record import now
from judges.stats.arrays import MIN_GROUPS
from judges.study.manifest import LastSheet, PairsEntry
from judges.study.ratings import Ratings
from judges.study.store import Store

_TOO_FEW = f"Corrected estimates need {MIN_GROUPS} or more ratings a system, and the sheets have fewer."
_NO_PAIR = "no two texts in one group that no person has compared, so there is no sheet of pairs to write."
_NO_ITEM = (
    "Every item is rated already, or is an example in the rubric. "
    "For a further rater of the same items, copy the earlier sheet."
)


def write_sheet(
    store: Store, ratings: Ratings, of_pairs: bool, size: int, disputed: bool, seed: int, suffix: str
) -> tuple[Sheet, Path]:
    if of_pairs:
        preferences = load_preferences(store, ratings.entry.pairs or PairsEntry(), ratings.items)
        keys, waiting = (disputed_pairs if disputed else random_pairs)(ratings, preferences, size, seed)
    else:
        keys, waiting = (disputed_items if disputed else random_items)(ratings, size, seed)
    if not keys and disputed:
        which = f"No {'pair' if of_pairs else 'item'} is disputed that is not rated or on a random sheet already."
        raise InputError(f"{which} Leave out {option('disputed', True)}.")
    if not keys:
        raise InputError(f"{store.root} has {_NO_PAIR}" if of_pairs else _NO_ITEM)
    if of_pairs:
        sheet = pair_sheet(ratings.items, list(map(from_key, keys)), seed)
    else:
        sheet = item_sheet(ratings.items, keys, needs_texts=suffix == "html")
    task = ratings.task.name
    forms: dict[str, Callable[[], bytes]] = {
        "xlsx": sheet.as_workbook,
        "csv": sheet.as_csv,
        "html": partial(rating_page, sheet, task, disputed),
    }
    content = forms[suffix]()

    stem = f"{task}{'_pairs' if of_pairs else ''}_{'disputed' if disputed else 'random'}"
    names = (PurePosixPath("review", f"{stem}{f'_{n}' if n > 1 else ''}.{suffix}") for n in count(1))
    file = next(name for name in names if not (store.root / name).exists())
    with store.updating_task(ratings.task) as update:
        update.write(file, content)
        update.entry.note_on_sheet(keys, disputed, of_pairs)
        reviews = update.entry.reviews
        reviews.codes |= sheet.codes
        if not disputed:
            is_rated = ratings.vote_counts(ratings.members("human")) > 0  # on another scale, or on other dimensions
            fresh = keys if of_pairs else [key for key in keys if not is_rated[ratings.row[key]]]
            reviews.last["pairs" if of_pairs else "items"] = LastSheet(fresh=fresh, drawn=now())
        for key in keys:  # it may have been on an earlier sheet that nobody filled in
            reviews.waiting.pop(key, None)
        reviews.waiting |= waiting
    if not of_pairs and not disputed and len(reviews.random) < MIN_GROUPS * len(ratings.system_names):
        sheet.warnings.append(_TOO_FEW)
    return sheet, store.root / file
