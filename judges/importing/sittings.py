"""Files that a rating page saved. Each is one person's work so far in one browser, which is called a sitting."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from pydantic import ValidationError

from judges.common.errors import InputError, count, log, some
from judges.common.options import option
from judges.common.text import fold, squeeze
from judges.importing.source import ORIGIN, Saved, Source
from judges.items.frames import path_digest
from judges.items.identity import item_code
from judges.items.items import Items
from judges.items.pairs import sheet_code
from judges.items.rows import InputRow, plain, read_rows
from judges.study.manifest import Member, TaskEntry


def as_saved(source: Source, entry: TaskEntry) -> Source:
    """The source with the options that its file implies. A sitting keeps the name that it was imported under."""
    rows = list(read_rows(source.rows, [ORIGIN], encoding=source.reading.encoding))
    origins = [(row, _origin(source, row)) for row in rows if not row.fault]
    saved = origins[0][1]
    if any(each.sitting != saved.sitting for _, each in origins):
        raise InputError(f"{source} joins several files that a rating page saved. Name those files themselves.")
    if saved.task != entry.task.name:
        raise InputError(
            f"{source} holds ratings for the task '{saved.task}', not '{entry.task.name}'. Name that task."
        )
    if source.role not in ("primary", "human"):
        raise InputError(f"{source} holds a person's ratings. Leave out {option('role')}.")
    reading = replace(source.reading, map={**source.reading.map, "judge_model": ""})  # a text may be called `rater`
    source = replace(source, role="human", of_pairs=saved.pairs, reading=reading)

    for label, member in source.members(entry).items():
        if saved.sitting in member.sittings:
            if source.name not in (None, label):
                raise InputError(
                    f"{source} is from the same browser and person as the ratings by {label}, who would then count "
                    f"twice. Leave out {option('name')}."
                )
            source = replace(source, name=label, since=member.sittings[saved.sitting])
    questions = ["verdict"] if saved.pairs else list(map(fold, entry.task.dimensions))
    changes, unanswered = [], []
    for row, each in origins:
        if any(row.cells.get(name) is not None for name in questions):
            changes.append(each.change)
        elif each.change > source.since:
            unanswered.append(row)
    _tell_lone_notes(source, unanswered, questions[0])
    return replace(source, saved=saved.model_copy(update={"change": max(changes, default=0)}))


def _origin(source: Source, row: InputRow) -> Saved:
    try:
        return Saved.model_validate(plain(row.cells.get(ORIGIN)))
    except ValidationError:
        raise InputError(
            f"{source}, {row.place}: '{ORIGIN}' is not as a rating page writes it. Import the file as it was saved, or "
            f"remove that column and pass {option('role', 'human')}."
        ) from None


def _tell_lone_notes(source: Source, rows: list[InputRow], first_question: str) -> None:
    """A study keeps a note only beside an answer. One that stands alone often says that a text is broken."""
    notes = {row.place: row.cells.get(f"{first_question}_reason") or row.cells.get("reason") for row in rows}
    if said := [f"{place}: {squeeze(str(note))[:200]}" for place, note in notes.items() if note]:
        log.warning("%s has notes with no answer, which the study does not keep. %s", source, some(said, 10, "; "))


def page_codes(items: Items, of_pairs: bool) -> dict[str, str]:
    """The item behind each id that a page may have. The page may be from another study of these items."""
    return {sheet_code(items, each) if of_pairs else item_code(items.task.name, each): each for each in items}


def check_is_one_person(source: Source, label: str, members: Mapping[str, Member], changes: Iterable[bool]) -> None:
    """Two people may give one name. `changes` tells where the source differs from what the study has under it."""
    held, saved = members[label], source.saved
    if saved and saved.sitting in held.sittings:
        return
    unnamed_save = None if source.name else saved
    if unnamed_save and any(map(unnamed_save.shares_its_page, held.sittings)):
        raise _not_imported(source, label, f"someone called {label} has rated the same page in another browser")
    if unnamed_save or held.source in map(path_digest, source.after):
        changed = sum(changes)
        if changed:
            why = f"it would replace {count(changed, 'answer')} that another file gave under the name {label}"
            raise _not_imported(source, label, why)


def _not_imported(source: Source, label: str, why: str) -> InputError:
    return InputError(
        f"{source} is not imported, since {why}. Import it alone, with {option('name', 'NAME')} if it is another "
        f"person's, or with {option('name', label)} if it corrects or continues the other."
    )
