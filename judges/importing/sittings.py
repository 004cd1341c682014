"""Files that a rating page saved. Each is one person's work so far in one browser, which is called a sitting."""

from dataclasses import replace

from pydantic import ValidationError

from judges.common.errors import InputError
from judges.common.options import option
from judges.importing.source import Saved, Source
from judges.items.rows import plain, read_rows
from judges.study.manifest import TaskEntry

ORIGIN = "rating_page"  # the column that says which sitting a row is from


def as_saved(source: Source, entry: TaskEntry) -> Source:
    """The source with the options that its file implies. A sitting keeps the name that it was imported under."""
    saved = _origin(source)
    if saved.task != entry.task.name:
        raise InputError(
            f"{source} holds ratings for the task '{saved.task}', not '{entry.task.name}'. Name that task."
        )
    if source.role not in ("primary", "human"):
        raise InputError(f"{source} holds a person's ratings. Leave out {option('role')}.")
    source = replace(source, role="human", of_pairs=saved.pairs, saved=saved)
    owners = [label for label, member in source.members(entry).items() if saved.sitting in member.sittings]
    if owners and source.name not in (None, *owners):
        raise InputError(
            f"{source} is from the same browser and person as the ratings by {owners[0]}, who would then count twice. "
            f"Leave out {option('name')}."
        )
    return replace(source, name=owners[0]) if owners else source


def _origin(source: Source) -> Saved:
    origins = set()
    for row in read_rows(source.rows, [ORIGIN], encoding=source.reading.encoding):
        try:
            origins.update([Saved.model_validate(plain(row.cells[ORIGIN]))] if ORIGIN in row.cells else [])
        except ValidationError:
            raise InputError(
                f"{source}, {row.place}: '{ORIGIN}' is not as a rating page writes it. Import the file as it was "
                f"saved, or remove that column and pass {option('role', 'human')}."
            ) from None
    if len(origins) > 1:
        raise InputError(f"{source} joins several files that a rating page saved. Name those files themselves.")
    return origins.pop()


def is_outdated(source: Source, entry: TaskEntry) -> bool:
    """Whether the study has this very save, or a later one."""
    saved, members = source.saved, source.members(entry).values()
    return saved is not None and any(member.sittings.get(saved.sitting, -1) >= saved.changes for member in members)
