"""Parallel files: a text on each line, and a file for each field or system."""

import glob
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from judges.common.errors import InputError, count, some, suggest
from judges.common.options import option
from judges.common.text import fold, squeeze, trim
from judges.common.text_files import open_text, unpacked_name
from judges.items.frames import MadeRows
from judges.items.identity import joined_id
from judges.items.items import Items
from judges.items.read_options import ReadOptions
from judges.items.rows.row import InputRow, Number, keyed_row, text_lines
from judges.spec.task import Task


def parallel_rows(task: Task, reading: ReadOptions, stored: Items | None) -> MadeRows:
    """A table with a row for each line of each system's file. The systems of the `stored` items keep their names."""
    patterns: dict[str, list[str | Path]] = {}
    for name, its in reading.lines.items():
        patterns.setdefault(_field(task, name), []).extend([its] if isinstance(its, str | Path) else its)
    files = {field: _matching(its) for field, its in patterns.items() if its}
    for block in task.blocks:
        if not block.optional and block.field not in files and block.field not in reading.constant:
            raise InputError(f"The task needs '{block.field}' too. Add {option('lines', {block.field: 'FILE'})}.")
    judged = files.pop(task.judged)
    if several := [field for field, paths in files.items() if len(paths) > 1]:
        raise InputError(
            f"{option('lines')}: '{several[0]}' has {len(files[several[0]])} files, and takes one. Only "
            f"'{task.judged}' has a file for each system."
        )
    context = {field: paths[0] for field, paths in files.items()}
    # A pattern such as *.txt takes in the source's file too. One that is named outright is meant.
    unmeant = {path.resolve() for path in context.values()} - {Path(name).resolve() for name in patterns[task.judged]}
    judged = [path for path in judged if path.resolve() not in unmeant] or judged
    return MadeRows(f"The table from {option('lines')}", _rows(task, context, judged, stored, reading.encoding))


def _rows(
    task: Task, context_files: dict[str, Path], judged_files: list[Path], stored: Items | None, encoding: str
) -> Iterator[InputRow]:
    paths = list(dict.fromkeys([*context_files.values(), *judged_files]))
    _check_lengths(paths, encoding)
    systems = _name_systems(judged_files, stored, encoding)
    # A test set may have one sentence twice. Those are two segments, and each weighs as much as any other.
    groups_are_segments = task.group_field in (None, *(block.field for block in task.blocks))
    seen: Counter[tuple[str, ...]] = Counter()
    for number, lines in enumerate(zip(*(_lines(path, encoding) for path in paths), strict=True), 1):
        texts = dict(zip(paths, lines, strict=True))
        context = {field: texts[path] for field, path in context_files.items()}
        group = tuple(map(squeeze, [context.get(task.group_field, "")] if task.group_field else context.values()))
        copy = seen[group] if groups_are_segments and any(group) else 0
        seen[group] += 1
        for system, path in systems.items():
            about = {"item_id": joined_id(str(number), system), task.system_field: system, "line": Number(number)}
            row = keyed_row(f"line {number} of {path}", about | context | {task.judged: texts[path]})
            yield replace(row, copy=copy)


def _check_lengths(paths: list[Path], encoding: str) -> None:
    lengths = {path: sum(1 for _ in _lines(path, encoding)) for path in paths}
    for path in paths:
        if lengths[path] != lengths[paths[0]]:
            raise InputError(
                f"{path} has {count(lengths[path], 'line')}, and {paths[0]} has {lengths[paths[0]]:,}. Parallel files "
                "need one line for each segment, with no line break inside a text. An empty last line counts as a "
                "segment, and a carriage return alone ends no line."
            )


def _field(task: Task, name: str) -> str:
    fields = [block.field for block in task.blocks] + ([task.group_field] if task.group_field else [])
    for field in fields:
        if fold(name) in map(fold, (field, *task.aliases.get(field, ()))):
            return field
    raise InputError(f"{option('lines')}: the task has no field '{name}'. {suggest(name, dict.fromkeys(fields))}")


def _matching(patterns: Sequence[str | Path]) -> list[Path]:
    paths = []
    for pattern in patterns:
        path = Path(pattern).expanduser()
        names = [str(path)] if path.is_file() else sorted(glob.glob(str(path)))  # noqa: PTH207 - it may be absolute
        found = [Path(name) for name in names if Path(name).is_file()]
        if not found:
            hint = f" For the files in a folder, write {path / '*'}." if path.is_dir() else ""
            raise InputError(f"{option('lines')}: no file is named {pattern}.{hint}")
        paths += found
    return list({path.resolve(): path for path in paths}.values())


def _lines(path: Path, encoding: str) -> Iterator[str]:
    """Only a line feed ends a line. Python's own rule also takes a lone carriage return, which would shift the rest."""
    with open_text(path, encoding, newline="\n") as file:
        for line in text_lines(path, file):
            yield line.removesuffix("\n").removesuffix("\r")


def _name_systems(paths: list[Path], stored: Items | None, encoding: str) -> dict[str, Path]:
    """A system that the study has keeps its name, whatever files now stand beside its own."""
    known = stored.systems() if stored else []
    kept = {path: name for path, name in _new_names(paths, {}).items() if name in known}
    for system in known:
        files = [path for path in paths if path not in kept and system in _spellings(path)]
        if not stored or not files or system in kept.values():
            continue
        ids = [item.id for item in stored.values() if item.system == system and item.whole]
        texts = {squeeze(stored.fields(item_id)[stored.task.judged]) for item_id in ids}
        same = next((path for path in files if texts <= set(map(squeeze, _lines(path, encoding)))), None)
        if same is None:
            raise InputError(
                f"The study has a system '{system}' with other texts, and it is unclear whether its file is "
                f"{some(list(map(str, files)), separator=' or ')}. Name each system's file after that system alone."
            )
        kept[same] = system
    names = _new_names(paths, kept)
    return {names[path]: path for path in paths}


def _spellings(path: Path) -> list[str]:
    return list(map(trim, (unpacked_name(path).stem, path.name, path.resolve().parent.name, path.as_posix())))


def _new_names(paths: list[Path], kept: Mapping[Path, str]) -> dict[Path, str]:
    """A file's stem names its system. Files with one stem take their whole names, their folders' or their paths."""
    by_stem = defaultdict(list)
    for path in paths:
        by_stem[_spellings(path)[0]].append(path)
    names = {alike[0]: stem for stem, alike in by_stem.items() if len(alike) == 1} | dict(kept)
    for alike in (alike for alike in by_stem.values() if len(alike) > 1):
        for naming in zip(*map(_spellings, alike), strict=True):
            new = {path: name for path, name in zip(alike, naming, strict=True) if path not in kept}
            if len(set(naming)) == len(alike) and set(new.values()).isdisjoint(names.values()):
                names |= new
                break
        else:
            raise InputError(f"{some(list(map(str, alike)))} would give systems one name. Name each after its system.")
    return names
