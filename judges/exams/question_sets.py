"""A benchmark's questions and worked examples: which files hold them, with the split and subject of each."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from judges.backends.hub import dataset_folder
from judges.common.errors import InputError, log, some
from judges.common.text_files import unpacked_name
from judges.exams.question_rows import read_table
from judges.exams.questions import Question, QuestionSet
from judges.items.frames import Rows, is_path, source_name
from judges.items.identity import numbered
from judges.items.problems import pass_over, warn_of_lookalikes
from judges.items.read_options import ReadOptions

TEST = "test"
NO_SUBJECT = "general_knowledge"  # for questions that have no file or folder to be named after
_COMBINED = "all"  # the folder in which the hub's MMLU has every subject's questions again
_SUFFIXES = {".csv", ".tsv", ".jsonl", ".ndjson", ".json", ".parquet", ".arrow", ".xlsx"}
_SPLITS = (  # by the word for it in a path
    {"dev": "dev", TEST: TEST}
    | dict.fromkeys(("validation", "valid", "val"), "validation")
    | dict.fromkeys(("auxiliary_train", "training", "train"), "train")
)
_SPLIT_WORD = re.compile(rf"(?:^|[_. -])({'|'.join(_SPLITS)})(?=$|[_. -])", re.IGNORECASE)
_SHARD = re.compile(r"-\d+-of-\d+")
_NO_DATA = re.compile(
    r"(^|/)([.~]|__MACOSX/|cache-\w+\.arrow$|(dataset_(info|infos|dict)|state)\.json$|(README|LICEN[CS]E)(\.txt)?$)"
    r"|\.(md|py)$"
)


@dataclass(frozen=True)
class QuestionSource:
    """One table of questions: a file, or rows in memory."""

    rows: Rows
    split: str
    subject: str = NO_SUBJECT  # of the questions that name none
    beside_combined: bool = False  # its questions may be in the folder `all` too


def read_questions(source: Rows, reading: ReadOptions) -> QuestionSet:
    """`source` is a file, a folder, `hf:OWNER/NAME`, rows in memory, or a dictionary of such rows by split."""
    called = source_name(source)
    questions = []
    examples: dict[str, list[Question]] = {}
    copies: Counter[str] = Counter()
    seen: set[tuple[str, str]] = set()
    subjects_of_examples = {}  # by file
    for table, part in _distinct(source, reading):
        if table.split != TEST:
            subjects_of_examples[source_name(table.rows)] = {question.subject for question in part}
            for question in part:
                examples.setdefault(question.subject, []).append(question)
            continue
        contents = [(question.subject, question.content) for question in part]
        if 2 * sum(content in seen for content in contents) > len(part):
            raise InputError(
                f"Most questions in {source_name(table.rows)} repeat those of another file in {called}, "
                "and would count twice. Remove one of the two, or name the file to use."
            )
        seen.update(contents)
        # Benchmarks do repeat questions, and published figures count each copy.
        questions += [replace(question, id=numbered(question.id, copies)) for question in part]
    if not questions:
        raise InputError(f"{called} holds no question. Name a benchmark's file or folder, or hf:OWNER/NAME.")
    subjects = dict.fromkeys(question.subject for question in questions)
    unused = [name for name, own in subjects_of_examples.items() if own.isdisjoint(subjects)]
    pass_over(called, unused, "file", "of worked examples for a subject with no question", len(unused))
    warn_of_lookalikes(called, subjects, "subjects")
    return QuestionSet(questions, examples)


def _distinct(source: Rows, reading: ReadOptions) -> Iterator[tuple[QuestionSource, list[Question]]]:
    """Each table with its questions, less those that were read from the folder `all`."""
    combined: set[tuple[str, str]] = set()
    copied = []
    for table in _tables(source):
        questions = read_table(table.rows, table.subject, reading)
        if table.beside_combined:
            own = [question for question in questions if (table.split, question.content) not in combined]
            if len(own) < len(questions):
                copied.append(source_name(table.rows))
            questions = own
        else:
            combined.update((table.split, question.content) for question in questions)
        if questions:
            yield table, questions
    if copied:
        log.warning("Questions in %s are in the folder `all` too, and are read only from there.", some(copied, 3))


def _tables(source: Any) -> list[QuestionSource]:
    if is_path(source):
        if str(source).startswith("hf:"):
            source = dataset_folder(str(source), skip=["*auxiliary_train*", "*.tar", "*.py"])
        return question_files(Path(source))
    if isinstance(source, Mapping) and TEST in source:
        used = _used_splits(source)
        unused = [str(split) for split in source if split not in used]
        pass_over(source_name(source), unused, "split", "that the exam does not use")
        return [QuestionSource(source[split], split) for split in used if split in source]
    return [QuestionSource(source, TEST)]


def _used_splits(splits: Collection[str]) -> tuple[str, str]:
    """The split with the questions, and the one with the worked examples."""
    return TEST, "dev" if "dev" in splits else "validation"


def data_files(source: Path) -> list[Path]:
    """A file itself, or the tables in a folder, without hidden files, documentation and Hugging Face's own."""
    if not source.is_dir():
        return [source]
    tables, others = [], []
    for path in sorted(source.rglob("*")):
        if _NO_DATA.search(path.relative_to(source).as_posix()):
            continue
        if path.is_file() and unpacked_name(path).suffix.lower() in _SUFFIXES:
            tables.append(path)
        elif path.is_symlink() or not path.is_dir():
            others.append(path)
    pass_over(source, _names(source, others), "file", "of a kind that is not read from a folder", len(others))
    return tables


def question_files(source: Path) -> list[QuestionSource]:
    """The files of the test split, and those of the split that gives the worked examples. Those in `all` come first."""
    if not source.is_dir():
        subject = _subject(source, _last_split(unpacked_name(source).stem), alone=True)
        beside = [path for path in _examples_beside(source.parent) if _subject(path, "dev", alone=True) == subject]
        return [QuestionSource(source, TEST, subject), *(QuestionSource(path, "dev", subject) for path in beside)]

    splits = _splits(source)
    splits.update(dict.fromkeys(_examples_beside(source), "dev"))
    wanted = _used_splits(splits.values())
    for unused in sorted(set(splits.values()) - set(wanted)):
        paths = [path for path, split in splits.items() if split == unused]
        pass_over(source, _names(source, paths), "file", f"of the split `{unused}`, which the exam does not use")

    used = {path: split for path, split in splits.items() if split in wanted}
    inside = [path for path in used if path.is_relative_to(source)]
    combined = [path for path in inside if path.relative_to(source).parts[0].lower() == _COMBINED]
    files = []
    for path in sorted(used, key=lambda path: path not in combined):
        subject = _subject(path, used[path], alone=len(splits) == 1 and path.parent == source)
        if subject.lower() == _COMBINED and len(combined) < len(used):
            subject = NO_SUBJECT
        files.append(QuestionSource(path, used[path], subject, bool(combined) and path not in combined))
    return files


def _examples_beside(folder: Path) -> list[Path]:
    """The files of the folder `dev` beside a folder `test`."""
    if folder.name.lower() != TEST:
        return []
    return [path for beside in sorted(folder.parent.glob("[Dd][Ee][Vv]")) for path in data_files(beside)]


def _names(root: Path, paths: list[Path]) -> list[str]:
    return [path.relative_to(root).as_posix() for path in paths]


def _splits(root: Path) -> dict[Path, str]:
    """The split that each file's path names. A file that names none is the test split, if nothing else is."""
    named = _named_splits(root)
    shards = {path for path in named if _SHARD.search(path.stem)}
    sharded = {(path.parent, named[path] or TEST) for path in shards}
    # Hugging Face loads the shards, so a copy beside them, such as MMLU-Redux's test.csv, may be out of date.
    stale = [path for path in named if (path.parent, named[path]) in sharded and path not in shards]
    has_test = any(named[path] == TEST for path in named if path not in stale)
    unnamed = [path for path in named if not named[path] and path not in shards]
    unclear = [path for path in unnamed if has_test or (path.parent, TEST) in sharded]
    pass_over(root, _names(root, stale), "file", "beside the data set's own shards")
    pass_over(root, _names(root, unclear), "file", "with no `test` in the name", len(unclear))
    return {path: named[path] or TEST for path in named if path not in stale and path not in unclear}


def _named_splits(root: Path) -> dict[Path, str | None]:
    """A name that is only a split, as in `test/web_dev.csv`, outranks a word in a longer name.

    Where nothing is named `test`, such a word is part of the subject, unless another file has the rest of the name.
    """
    named: dict[Path, str | None] = {}
    by_word = []
    rests = {}  # each path without its splits
    for path in data_files(root):
        names = [*path.relative_to(root).parent.parts, _SHARD.sub("", unpacked_name(path).stem)]
        rests[path] = tuple(_SPLIT_WORD.sub("", name).strip("_. -").lower() for name in names)
        whole = [_SPLITS[name.lower()] for name in names if name.lower() in _SPLITS]
        named[path] = whole[0] if whole else _last_split(" ".join(names))
        if named[path] and not whole:
            by_word.append(path)
    if TEST in named.values():
        return named

    splits_of_rest = Counter(rest for rest, _ in {(rests[path], split) for path, split in named.items()})
    if subjects := [path for path in by_word if splits_of_rest[rests[path]] == 1]:
        doubt = "may name a split, but no other split of that subject is there, so the questions are examined"
        files = some(_names(root, subjects), len(subjects))
        log.warning("%s: %s %s. Put worked examples in a folder `dev`.", root, files, doubt)
    return named | dict.fromkeys(subjects)


def _last_split(name: str) -> str | None:
    words = _SPLIT_WORD.findall(name)
    return _SPLITS[words[-1].lower()] if words else None


def _subject(path: Path, split: str | None, alone: bool) -> str:
    """The file's name, as in `virology_test.csv`; or its folder's, where the name is only a split or a shard."""
    name = unpacked_name(path).stem
    is_generic = name.lower() in (*_SPLITS, "data") or (name.isdigit() and path.parent.name.lower() in _SPLITS)
    if _SHARD.search(name) or (is_generic and not alone):
        folders = [folder.name for folder in path.absolute().parents]
        name = next(folder for folder in folders if folder.lower() not in _SPLITS)
    else:
        name = name.removeprefix("mmlu_")
    # `bio` for `bio-test` or `test_bio`. A word for another split stays, as `dev` does in `test/web_dev.csv`.
    words = "|".join(word for word in _SPLITS if _SPLITS[word] == split)
    match = re.fullmatch(rf"(.+)[_. -](?:{words})|(?:{words})[_. -](.+)", name, re.IGNORECASE)
    return (match[1] or match[2]) if match and words else name
