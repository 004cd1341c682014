"""`judges report`."""

from judges.api.inputs import Names, as_names, downloaded, open_study
from judges.api.panels import PanelLike, known_judges
from judges.api.result import Result
from judges.common.errors import InputError, one_of
from judges.common.options import command, option
from judges.items.frames import PathLike
from judges.reporting.report import write_report
from judges.spec.panel import AGGREGATES, Aggregate
from judges.study import layout
from judges.study.page import is_users_own
from judges.study.ratings import load_ratings


def report(
    *, study: PathLike | None = None, aggregate: Aggregate | None = None, panel: PanelLike | None = None, by: Names = ()
) -> Result:
    """Write `results/` and `report.html` from the records. No model is called.

    Returns the frames of `run` and `exam`, with the rows of every task and a last column `task`. `panel` is a
    panel file that gives aliases, families and prices for scores made elsewhere. `by` names columns of the items to
    rank the systems by, in place of those that `run` was given.
    """
    one_of("aggregate", aggregate, AGGREGATES)
    folder = open_study(downloaded(study), panel=panel)
    if not folder.manifest.tasks and not folder.manifest.exams:
        raise InputError(
            f"{folder.root} holds no records. Name a study with {option('study')}, or start one with "
            f"{command('run', 'tf1')}."
        )
    if is_users_own(page := folder.root / layout.PAGE):
        raise InputError(f"{page} is not a page that this program wrote. Move it away, so that it is not overwritten.")
    folder.index.may_write = True
    tasks = [load_ratings(folder, name).under(aggregate) for name in folder.manifest.tasks]
    if panel:
        tasks = [ratings.knowing(known_judges(panel)) for ratings in tasks]
    return Result.of(folder.root, write_report(folder, tasks, as_names(by)))
