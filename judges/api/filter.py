"""`judges filter`."""

import tempfile
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from judges.api.blocking import blocking
from judges.api.inputs import Names, TaskLike, as_names, open_task, read_options
from judges.api.panels import Judges, PanelChoice, PanelLike, as_judges
from judges.api.result import Result
from judges.backends.learned.readers import check_reader_name
from judges.backends.ray_data import joined
from judges.common.errors import InputError
from judges.common.options import option
from judges.filtering.cut import Rule
from judges.filtering.judging import SampleCalls
from judges.filtering.reading import Reading, as_files
from judges.filtering.run import FilterRun
from judges.items.frames import PathLike, Rows
from judges.output.results import Frames
from judges.scores.run import ScoreRun
from judges.spec.learned import FAST
from judges.study.driver import CallOptions, drive


def filter(
    task: TaskLike,
    items: Rows,
    *,
    out: PathLike,
    keep: float | None = None,
    min_score: float | None = None,
    calls: int | None = None,
    budget: float | None = None,
    by: Names = (),
    reader: str = FAST,
    study: PathLike | None = None,
    panel: PanelLike | None = None,
    judge: Judges = (),
    scores_only: bool = False,
    seed: int = 0,
    dry_run: bool = False,
    ray: str | None = None,
    map: Mapping[str, str] | None = None,
    encoding: str = "utf-8",
) -> Result:
    """Have the panel judge a sample, learn from it, and write the best of all the rows to the folder `out`.

    `items` is a file, a folder, a pattern, or rows in memory. Give `keep`, a share of the rows, or else `min_score`.
    `calls` and `budget` are hard caps. With `by`, the same share is kept of each value of those columns. A learned
    judge under `judge` is used in place of a new one, and then `calls` is needed only to test it.

    Returns the frames `filter`, `filter_slices` and `filter_shards`. If the filter is not shown to beat chance, no
    row is written, and `status` is 3. It is 1 if a shard cannot be read, or if a judge stopped.
    """
    check_reader_name(reader)
    store, spec = open_task(task, study, new_items=True)
    rule, reading = Rule(keep, min_score), Reading(spec, read_options(map, encoding=encoding), as_names(by))
    rule.check(spec, reading.by)
    named = as_judges(judge)
    learned, others = [each for each in named if each.is_learned], [each for each in named if not each.is_learned]
    if len(learned) > 1 or (learned and reader != FAST):
        raise InputError(f"A filter has one learned judge. Name one, or leave it out and choose a {option('reader')}.")
    if calls is None and (not learned or panel or others or budget is not None or scores_only or dry_run):
        raise InputError(f"Say how many calls the panel may make, as in {option('calls', 5000)}.")

    with ExitStack() as stack:
        files = as_files(items, Path(stack.enter_context(tempfile.TemporaryDirectory())))
        run = FilterRun(files, reading, rule, Path(out).expanduser(), next(iter(learned), None), seed, on_ray=bool(ray))
        if ray and not dry_run:
            stack.enter_context(joined(ray))
        if calls is None:
            return Result.of(store.root, run.without_a_panel())
        chosen = PanelChoice(panel, others, scores_only, to_score=spec).resolve(store, spec.name)
        options = CallOptions(dry_run=dry_run, budget=budget, ray=ray)
        return Result.of(
            store.root, run.with_a_panel(store, SampleCalls(store, spec, chosen, calls), options, reader, _ask)
        )


def _ask(work: ScoreRun) -> Frames:
    """Only the calls run in an event loop, which would hold back Ctrl-C during the passes."""
    return blocking(drive)(work, lambda: Frames({}))
