"""`judges import`."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import polars as pl

from judges.api.conclude import conclude
from judges.api.inputs import Names, PathLike, known_judges, one_of, open_task, reading
from judges.api.result import Result
from judges.reading.items import read_items
from judges.reading.matching import place_scores
from judges.reading.scores import SCORE_FIELDS, read_scores
from judges.spec.errors import InputError, count, some
from judges.spec.items import Items
from judges.spec.judge import ROLES, VOTING, Judge, Role
from judges.study.importing import store_scores
from judges.study.manifest import Member
from judges.study.published import identify


def import_scores(
    task: PathLike,
    file: PathLike,
    *,
    items: PathLike | None = None,
    role: Role = "primary",
    name: str | None = None,
    study: PathLike | None = None,
    panel: PathLike | None = None,
    map: Mapping[str, str] | None = None,
    systems: Names = (),
    skip_invalid: bool = False,
) -> Result:
    """Add scores made elsewhere, by models or by people. Returns the frame `imported`, and those of `run`.

    Scores may be fractional, and cells may be empty. `panel` is a panel file that gives the judges' aliases,
    families and prices. A judge's earlier scores for the same items move aside.
    """
    one_of("--role", role, ROLES)
    how = reading(map, systems, skip_invalid)
    folder, spec = open_task(task, study, new_items=role != "human" or items is not None)
    entry = folder.manifest.tasks.get(spec.name)
    if entry and entry.task.shape != spec.shape:
        raise InputError(f"{folder.root} holds '{spec.name}' with other dimensions or scales. Use another --study.")
    spec = entry.task if entry else spec
    stored, given = folder.items(spec), None
    if items:
        given = read_items(spec, Path(items), how, need_texts=False, also=["item_id", *spec.dimensions, *SCORE_FIELDS])
        folder.check_items(spec, given, stored)
    merged, found = Items.merged(spec, stored, given), read_scores(spec, Path(file), how, name, bool(given))
    placed = place_scores(Path(file), found, merged, entry.reviews.codes if entry else {}, skip_invalid, not given)
    if stored and not given and not any(item_id in stored for scores in placed.values() for item_id in scores):
        raise InputError(f"{file} shares no id with the items in {folder.root}. Give it its own study, with --study.")
    judges = _identified(placed, role, entry.judges if entry else {}, panel)
    with folder.writing():
        entry, notes = folder.set_items(spec, merged, stored), []
        for label, judge in judges.items():
            store_scores(folder, merged, judge.model, judge, placed[label])
        if entry.aggregate == "expected" and role in VOTING and not all(scored.verdict.expected for scored in found):
            entry.aggregate = "median"
            notes.append("These scores have no token probabilities, so the aggregate is now `median`, not `expected`.")
        folder.save()
        analysis = conclude(folder, spec.name)
    names, sizes = [judge.model for judge in judges.values()], [len(scores) for scores in placed.values()]
    frames = {"imported": pl.DataFrame({"judge": names, "role": role, "records": sizes})} | analysis.frames
    done = f"Imported {count(sum(sizes), 'record')} from {some(list(dict.fromkeys(names)))}, as {role}."
    return Result(folder.root, frames, [*analysis.sentences, done], notes + analysis.warnings)


def _identified(
    names: Iterable[str], role: Role, seats: Mapping[str, Member], panel: PathLike | None
) -> dict[str, Judge]:
    """The judge behind each name in the file. A named panel file outranks what the study knows."""
    held, listed = [seat.judge for seat in seats.values()], known_judges(panel)
    judges = {name: identify(name, role, listed + held if panel else held + listed) for name in names}
    if called := [j.model for j in judges.values() if j.model in seats and not seats[j.model].imported]:
        raise InputError(f"This study called {some(called)} itself, so scores cannot be mixed in. Use another --name.")
    return judges
