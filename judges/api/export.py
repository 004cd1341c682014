"""`judges export`."""

from pathlib import Path

from judges.analysis.export import exported_rows
from judges.analysis.task import answers_in
from judges.api.inputs import TaskLike, open_task
from judges.api.result import Result
from judges.reading.frames import PathLike
from judges.reading.rows import read_rows
from judges.reading.table import from_entries
from judges.reporting.export import check_format, export_bytes
from judges.reporting.where import matching
from judges.spec.errors import InputError, count, some
from judges.spec.options import argument, command
from judges.study.disk import replace_file
from judges.study.ratings import load_ratings


def export(task: TaskLike, file: PathLike, *, where: str | None = None, study: PathLike | None = None) -> Result:
    """Write a study's items with all their columns, answers and reasons, and return them as the frame `rows`.

    The file's suffix names its format. `where` is a condition in SQL, such as "overall >= 4 AND topic = 'billing'".
    An earlier export is replaced, and no other file is. No model is called.
    """
    path = Path(file)
    check_format(path)
    _check_replaceable(path)
    folder, spec = open_task(task, study)
    ratings = load_ratings(folder, spec.name)
    exported = exported_rows(folder, answers_in(folder, ratings, ratings.entry.aggregate))
    rows = exported.rows
    frame = from_entries(rows, exported.columns)
    if where is not None:
        chosen = matching(frame, where)
        rows, frame = [rows[number] for number in chosen], frame[chosen]
    replace_file(path, export_bytes(path, rows, frame))

    summary = [f"Wrote {len(rows):,} of {count(len(exported.rows), 'item')} to {path}."]
    warnings = list(ratings.warnings)
    if exported.renamed:
        names = some([f"'{name}' is '{new}'" for name, new in exported.renamed.items()])
        warnings.append(f"The items have columns of the same name, so the panel's {names}.")
    if ratings.entry.pairs:
        warnings.append(f"Verdicts on pairs are not exported. They are in results/{spec.name}_preferences.csv.")
    if exported.unanswered:
        warnings.append(f"The panel has no answer for {count(exported.unanswered, 'item')}; `failure` says why.")
    if not ratings.items.has_rows:
        warnings.append(
            f"The study has only its items' fields. For their other columns, give {argument('items')} to "
            f"{command('run')} again, which repeats no call."
        )
    return Result(folder.root, {"rows": frame}, summary, warnings)


def _check_replaceable(path: Path) -> None:
    """A slip must not overwrite the file that the items came from."""
    if not path.exists():
        return
    first = next(read_rows(path, ["verdicts"]), None)
    if first is not None and not {"verdicts", "votes", "failure"} <= {
        name.removeprefix("panel_") for name in first.cells
    }:
        raise InputError(f"{path} exists, and is no earlier export. Name another file, or remove that one.")
