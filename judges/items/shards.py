"""A table that is split over several files, which a folder or a pattern names."""

import glob
import os
import re
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from judges.common.errors import InputError, some
from judges.common.text_files import unpacked_name
from judges.items.frames import PathLike

JSON = (".jsonl", ".ndjson", ".json")
DELIMITED = (".csv", ".tsv", ".tab", ".txt")
WORKBOOKS = (".xlsx", ".xlsm")
COLUMNAR = (".parquet", ".arrow")
_WILDCARD = re.compile(r"[*?[]")
_NO_DATA = (".", "_", "~$")  # how the names of hidden files start, and those of Spark's marks and Excel's locks


class Shard(NamedTuple):
    path: Path
    name: str  # its path below the folder, or below the part of the pattern that has no wildcard


def format_of(path: Path) -> str:
    return unpacked_name(path).suffix.lower()


def names_several(source: PathLike) -> bool:
    """Whether it is a folder or a pattern. A file whose own name has a wildcard in it is that file."""
    return Path(source).is_dir() or (not Path(source).exists() and bool(_WILDCARD.search(str(source))))


def root_of(source: PathLike) -> Path:
    """The folder that the shards' names start from."""
    path = Path(source)
    if not names_several(path):
        return path.parent
    return path if path.is_dir() else Path(*takewhile(lambda part: not _WILDCARD.search(part), path.parts))


def shards_of(source: PathLike) -> list[Shard]:
    """In the order of their names. A single file is one shard."""
    path, root = Path(source), root_of(source)
    if not names_several(path):
        return [Shard(path, path.name)]
    if path.is_dir():
        files = _data_files(path)
    else:
        files = _matching(os.fspath(path))
        if not files:
            raise InputError(f"{source}: no file matches this pattern. In a pattern, write a bracket as [[].")
    return sorted((Shard(file, file.relative_to(root).as_posix()) for file in files), key=lambda shard: shard.name)


def _matching(pattern: str) -> list[Path]:
    """A broken link is among them, so that it is reported. A file that several links lead to comes once."""
    names = sorted(glob.glob(pattern, recursive=True), key=lambda name: (-len(name), name))  # noqa: PTH207
    return list({os.path.realpath(name): Path(name) for name in names if not Path(name).is_dir()}.values())


def _data_files(folder: Path) -> list[Path]:
    """Those at any depth, also in a packing that is not read. Of several formats, some are likely to be no shards."""
    files = [
        file
        for file in _matching(f"{glob.escape(os.fspath(folder))}/**/*")
        if {suffix.lower() for suffix in file.suffixes[-2:]} & {*JSON, *DELIMITED, *WORKBOOKS, *COLUMNAR}
        and not any(part.startswith(_NO_DATA) for part in file.relative_to(folder).parts)
    ]
    if not files:
        raise InputError(f"{folder} is a folder with no table in it. Name a file, or a folder of such files.")
    if len(formats := sorted(set(map(format_of, files)))) > 1:
        largest = max(files, key=lambda file: file.lstat().st_size)
        pattern = (largest.parent / f"*{largest.suffix}").as_posix()
        raise InputError(
            f"{folder} is a folder with files of several formats ({some(formats)}). "
            f'Name one file, or the shards with a pattern in quotes, such as "{pattern}".'
        )
    return files
