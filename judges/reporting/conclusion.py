"""The last step of every command that adds records: analyse them, and write the results."""

from collections.abc import Mapping

from judges.engine.outcome import Tally
from judges.items.items import Items
from judges.output.results import Frames
from judges.reporting.analysis import analyse
from judges.reporting.results import describe, result_files
from judges.study.ratings import load_ratings
from judges.study.store import Store
from judges.study.summary import summary_files


def conclude(store: Store, task: str, items: Items | None = None, tallies: Mapping[str, Tally] | None = None) -> Frames:
    """Analyse a task's records, and write `results/` and the judges' totals.

    `items` saves reading the store's items again. `tallies` tell how many records a run found already made. A published
    study keeps the totals that it came with.
    """
    ratings = load_ratings(store, task, items)
    described = describe(analyse(store, ratings, ratings.aggregate))
    files = result_files(ratings.task, described)
    if not ratings.entry.published:
        files |= summary_files(store, ratings, {label: tally.reused for label, tally in (tallies or {}).items()})
    store.write_files(files)
    return Frames(described.frames, described.summary.values(), described.warnings, headline=described.headline)
