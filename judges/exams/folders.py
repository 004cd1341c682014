"""Which files of a benchmark's folder hold its questions, and the split and subject of each."""

import re
from dataclasses import dataclass
from pathlib import Path

from judges.reading.problems import pass_over
from judges.spec.errors import log, some
from judges.spec.text import unpacked_name

TEST = "test"
_SUFFIXES = {".csv", ".tsv", ".jsonl", ".ndjson", ".json", ".parquet", ".arrow", ".xlsx"}
_SPLITS = ("dev", "validation", "val", TEST, "auxiliary_train", "train")
_SPLIT = re.compile(rf"(?:^|[_./-])({'|'.join(_SPLITS)})(?=$|[_./-])")
_SHARD = re.compile(r"-\d+-of-\d+")
_NO_DATA = re.compile(r"(^|/)([.~]|__MACOSX/|cache-\w+\.arrow$|(dataset_(info|infos|dict)|state)\.json$)")


@dataclass(frozen=True)
class QuestionFile:
    path: Path
    split: str
    subject: str  # of the questions that name none


def data_files(source: Path) -> list[Path]:
    """A file itself, or the tables in a folder, without hidden files and Hugging Face's own."""
    if not source.is_dir():
        return [source]
    tables = [path for path in sorted(source.rglob("*")) if unpacked_name(path).suffix.lower() in _SUFFIXES]
    return [path for path in tables if path.is_file() and not _NO_DATA.search(path.relative_to(source).as_posix())]


def question_files(source: Path) -> list[QuestionFile]:
    """The files of the test split, and those of the split that gives the worked examples."""
    if not source.is_dir():
        files = [QuestionFile(source, TEST, _subject(source, alone=True))]
        beside = source.parent.parent / "dev" / source.name.replace("_test.", "_dev.")
        if source.parent.name == TEST and beside.is_file():
            files.append(QuestionFile(beside, "dev", _subject(beside, alone=True)))
        return files

    # The hub's MMLU has every question twice: by subject, and under all/.
    root = source / "all" if (source / "all").is_dir() else source
    splits = _splits(root)
    if source.name == TEST and (source.parent / "dev").is_dir():
        splits.update(dict.fromkeys(data_files(source.parent / "dev"), "dev"))
    examples = "dev" if "dev" in splits.values() else "validation"
    if unused := sorted(set(splits.values()) - {TEST, examples}):
        log.info("%s: an exam does not use the files of the split %s.", source, some(unused, separator=" or "))
    return [
        QuestionFile(path, split, _subject(path, alone=len(splits) == 1 and path.parent == source))
        for path, split in splits.items()
        if split in (TEST, examples)
    ]


def _splits(root: Path) -> dict[Path, str]:
    """The split that each file's path names. A file that names none is the test split, if nothing else is."""
    named = {path: _named_split(path.relative_to(root)) for path in data_files(root)}
    sharded = {(path.parent, split or TEST) for path, split in named.items() if _SHARD.search(path.stem)}
    # Hugging Face loads the shards, so a copy beside them, such as MMLU-Redux's test.csv, may be out of date.
    stale = [path for path, split in named.items() if (path.parent, split) in sharded and not _SHARD.search(path.stem)]
    for path in stale:
        del named[path]

    splits, unclear = {}, []
    has_test = TEST in named.values()
    for path, split in named.items():
        if split:
            splits[path] = split
        elif _SHARD.search(path.stem) or not (has_test or (path.parent, TEST) in sharded):
            splits[path] = TEST
        else:
            unclear.append(path)
    pass_over(root, [path.relative_to(root).as_posix() for path in stale], "file", "beside the data set's own shards")
    pass_over(root, [path.relative_to(root).as_posix() for path in unclear], "file", "with no `test` in the name")
    return splits


def _named_split(relative: Path) -> str | None:
    found: list[str] = _SPLIT.findall(relative.as_posix())
    return found[-1] if found else None


def _subject(path: Path, alone: bool) -> str:
    """The file's name, as in `virology_test.csv`; or its folder's, where the name is only a split or a shard."""
    stem = unpacked_name(path).stem
    is_generic = stem in (*_SPLITS, "data") or (stem.isdigit() and path.parent.name in _SPLITS)
    if _SHARD.search(stem) or (is_generic and not alone):
        folders = [folder.name for folder in path.absolute().parents]
        return next(name for name in folders if name not in _SPLITS)
    return re.sub(r"^mmlu_|_(dev|val|test)$", "", stem)
