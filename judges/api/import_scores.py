"""`judges import`."""

from collections.abc import Mapping
from pathlib import Path

import polars as pl

from judges.api.inputs import Names, PathLike, known_judges, one_of, open_task, reading
from judges.api.result import Result
from judges.reporting.results import analyse, write_results
from judges.spec.errors import InputError, count, some
from judges.spec.items import Items, read_items
from judges.spec.judge import ROLES, Role
from judges.study.importing import SCORE_FIELDS, place_scores, read_scores, store_scores
from judges.study.published import identify
from judges.study.ratings import load_ratings
from judges.study.summary import write_summaries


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
    stored = folder.items(spec)
    given = (
        read_items(spec, Path(items), how, need_texts=False, also=["item_id", *spec.dimensions, *SCORE_FIELDS])
        if items
        else None
    )
    if given:
        folder.check_items(spec, given, stored)
    merged = Items.merged(spec, stored, given)
    placed = place_scores(
        Path(file),
        read_scores(spec, Path(file), how, name, bool(items)),
        merged,
        entry.reviews.codes if entry else {},
        skip_invalid,
    )
    if stored and not given and not any(item_id in stored for scores in placed.values() for item_id in scores):
        raise InputError(
            f"{file} shares no id with the items in {folder.root}. Give it a study of its own with --study DIR."
        )
    seats = entry.judges if entry else {}
    known = [*(seat.judge for seat in seats.values()), *known_judges(panel)]
    judges = {label: identify(label, role, known_judges(panel) + known if panel else known) for label in placed}
    if called := [j.model for j in judges.values() if j.model in seats and not seats[j.model].imported]:
        raise InputError(
            f"This study called {some(called)} itself, and imported scores cannot be mixed in. Rename them with --name."
        )
    with folder.writing():
        entry = folder.set_items(spec, merged, stored)
        for label, judge in judges.items():
            store_scores(folder, merged, judge.model, judge, placed[label])
        if (
            entry.aggregate == "expected"
            and role in ("primary", "arbiter")
            and not all(s.verdict.expected for scores in placed.values() for s in scores.values())
        ):
            entry.aggregate = "median"
            notes = [
                "These scores have no token probabilities, so the study's aggregate is now the median, not `expected`."
            ]
        else:
            notes = []
        folder.save()
        ratings = load_ratings(folder, spec.name)
        if not entry.published:
            write_summaries(folder, ratings, {})
        analysis = analyse(folder, ratings, entry.aggregate)
        write_results(folder, analysis)
    imported = pl.DataFrame(
        {"judge": [j.model for j in judges.values()], "role": role, "records": [len(s) for s in placed.values()]}
    )
    done = (
        f"Imported {count(int(imported['records'].sum()), 'record')} from"
        f" {some(imported['judge'].unique(maintain_order=True).to_list())}, as {role}."
    )
    return Result(
        folder.root,
        {"imported": imported} | analysis.frames,
        [*analysis.summary.values(), done],
        notes + analysis.warnings,
    )
