"""Whose answers the rows of an imported table are."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from judges.items.columns import Table
from judges.items.frames import Rows, is_path, source_name
from judges.items.problems import skeleton
from judges.spec.errors import InputError, some
from judges.spec.options import option
from judges.spec.text import trim, unpacked_name

JUDGE_COLUMNS = ["judge_model", "rater", "judge", "annotator"]
_RATERS = {"rater", "judge", "annotator", "reviewer", "grader", "evaluator", "labeler", "labeller", "worker", "coder"}
_DONE_BY = {"completed_by", "rated_by", "annotated_by", "reviewed_by", "graded_by"}
_OF_A_NAME = {"id", "name", "email", "model", "initials"}

CheckName = Callable[[str], None]  # refuses a file's name as its judge's, if the study has that for another


@dataclass(frozen=True)
class Judged:
    """Something that a judge said, and its place in a file."""

    place: str
    judge: str


AnyJudged = TypeVar("AnyJudged", bound=Judged)


def check_unread_judges(table: Table, name: str | None) -> None:
    """Several judges in a column such as `annotator_id` would count as one."""
    if name or "judge_model" in (*table.columns, *table.declined):
        return
    for column in table.unused():
        words = [word.removesuffix("s") for word in column.split("_") if word and word not in _OF_A_NAME]
        if column in _DONE_BY or (len(words) == 1 and words[0].removesuffix("id") in _RATERS):
            judges = sorted({str(row.cells[column]) for row in table.first if row.cells.get(column)})
            if len(judges) > 1:
                raise InputError(
                    f"{table.source}: the column '{column}' seems to name several judges ({some(judges, 3)}). Pass "
                    f"{option('map', {'judge_model': column})}, or {option('name', 'NAME')} to count them as one."
                )


def check_lookalikes(source: str, new: Iterable[str], held: Iterable[str] = ()) -> None:
    """One judge under two spellings would vote twice, and agree with itself."""
    held = set(held)
    spelt = {skeleton(name): name for name in sorted(held)}
    for name in new:
        if name not in held and (other := spelt.setdefault(skeleton(name), name)) != name:
            raise InputError(
                f"{source}: the judges '{other}' and '{name}' are typed almost alike. If they are one, spell them "
                f"alike. If not, give one another name, in the table or with {option('name')}."
            )


def with_judges(source: Rows, found: list[AnyJudged], name: str | None, check: CheckName | None) -> list[AnyJudged]:
    """Give each row its judge: the `name` option, else its own column, else the file's name."""
    called = source_name(source)
    judges = sorted({each.judge for each in found} - {""})
    nameless = [each.place for each in found if not each.judge]
    if name and len(judges) > 1:
        raise InputError(
            f"{called} has several judges ({some(judges)}), so {option('name')} cannot name them. Leave it out."
        )
    if judges and not name:
        if nameless:
            or_else = f", or pass {option('name', judges[0])} if every row is theirs" if len(judges) == 1 else ""
            raise InputError(f"{called}, {nameless[0]}: the judge's name is empty. Fill it in{or_else}.")
        return found
    judge = name or _named_after(source, check)
    return [replace(each, judge=judge) for each in found]


def _named_after(source: Rows, check: CheckName | None) -> str:
    if not is_path(source):
        raise InputError(f"Say whose scores these are: pass {option('name', 'NAME')}, or add a column `rater`.")
    name = trim(unpacked_name(Path(source)).stem)
    if check:
        check(name)
    return name
