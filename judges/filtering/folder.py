"""The folder of kept rows. A hidden one beside it has each shard's scores, and says what the files were made from.

Inside the folder, those would keep polars from reading it as one table.
"""

import io
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl
from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from judges.common.errors import InputError, some
from judges.common.options import option
from judges.filtering.reading import Files
from judges.items.shards import Shard
from judges.study.disk import replace_file

_DRAFT = ".filter-draft-"


class _Contents(BaseModel):
    origin: str  # of the shards
    plan: str = ""  # a digest of all that decides which rows are kept
    names: list[str] = []  # of the files that are written, or about to be


class KeptFolder:
    def __init__(self, path: Path, files: Files) -> None:
        self.path, self.origin, self._files = path, files.origin, files
        self._hidden = path.resolve().parent / f".{path.resolve().name}.filter"

    def _contents(self) -> _Contents:
        try:
            return _Contents.model_validate_json((self._hidden / "contents.json").read_bytes())
        except (OSError, ValidationError):
            return _Contents(origin=self.origin)

    def files(self) -> list[str]:
        """Their names. A hidden file, such as one that a file manager leaves, counts only under a shard's name."""
        of_shards = {*self._contents().names, *(shard.name for shard in self._files.shards)}
        names = (file.relative_to(self.path).as_posix() for file in self.path.rglob("*") if file.is_file())
        return sorted(name for name in names if name in of_shards or "/." not in f"/{name}")

    def check(self) -> None:
        """Refuse a folder in which anything could be lost."""
        given, resolved = option("out", str(self.path)), self.path.resolve()
        shards, searched = self._files.shards, self._files.searched
        nearest = next(path for path in (self.path, *self.path.absolute().parents) if path.exists())
        if not nearest.is_dir():
            raise InputError(f"{given} cannot be used, since {nearest} is a file. Name a folder.")
        if held := [str(shard.path) for shard in shards if shard.path.resolve().is_relative_to(resolved)]:
            raise InputError(f"{given} holds the input ({some(held, 3)}). Name a folder apart from it.")
        if searched and resolved.is_relative_to(searched.resolve()):
            raise InputError(
                f"{given} lies in {searched}, so its files would be read as shards. Name a folder outside."
            )
        contents = self._contents()
        own = set(contents.names) & {shard.name for shard in shards} if contents.origin == self.origin else ()
        if others := [name for name in self.files() if name not in own]:
            raise InputError(
                f"{given} has files that are not the kept rows of these shards ({some(others, 3)}). "
                "Move them, or name a new folder."
            )

    @contextmanager
    def locked(self) -> Iterator[None]:
        self._hidden.mkdir(parents=True, exist_ok=True)
        try:
            with FileLock(self._hidden / "lock", blocking=False):
                self.path.mkdir(exist_ok=True)
                try:
                    yield
                finally:
                    for draft in self.path.glob(f"{_DRAFT}*"):  # also those of a command that was killed
                        draft.unlink(missing_ok=True)
        except Timeout:
            raise InputError(f"Another judges command is writing {self.path}. Wait until it has ended.") from None

    def _scores_file(self, key: str) -> Path:
        return self._hidden / f"{key}.scores"

    def has_scores(self, key: str) -> bool:
        return self._scores_file(key).exists()

    def scores(self, key: str) -> pl.DataFrame:
        return pl.read_parquet(self._scores_file(key), glob=False)

    def keep_scores(self, key: str, scores: pl.DataFrame) -> None:
        scores.write_parquet(content := io.BytesIO())
        replace_file(self._scores_file(key), content.getvalue())

    def begin(self, plan: str, keys: dict[str, str]) -> None:
        """Remove what another plan wrote, so that the folder never mixes two. `keys` are of the scores, by shard."""
        contents = self._contents()
        if contents.plan != plan:
            for name in set(self.files()) & set(contents.names):
                (self.path / name).unlink()
        for stale in set(self._hidden.glob("*.scores")) - set(map(self._scores_file, keys.values())):
            stale.unlink()
        contents = _Contents(origin=self.origin, plan=plan, names=list(keys))
        replace_file(self._hidden / "contents.json", contents.model_dump_json().encode())

    def has(self, shard: Shard) -> bool:
        return (self.path / shard.name).exists()

    def new_draft(self) -> Path:
        """Its name is this command's alone, since the workers of a killed one may still be writing."""
        return self.path.resolve() / f"{_DRAFT}{uuid.uuid4().hex}"

    def put(self, shard: Shard, draft: Path) -> None:
        (self.path / shard.name).parent.mkdir(parents=True, exist_ok=True)
        draft.replace(self.path / shard.name)
