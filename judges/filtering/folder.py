"""The folder of kept rows. Its hidden part has each shard's scores, and says what the other files were made from."""

import io
import shutil
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import polars as pl
from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from judges.common.errors import InputError, some
from judges.common.options import option
from judges.items.shards import Shard
from judges.study.disk import replace_file

_HIDDEN = ".filter"


class _Contents(BaseModel):
    source: str | None = None  # a digest of the folder that the shards lie in
    plan: str = ""  # a digest of all that decides which rows are kept
    names: list[str] = []  # of the files that are written, or about to be


class KeptFolder:
    def __init__(self, path: Path, source: str | None) -> None:
        self.path, self._source = path, source
        self._hidden = path / _HIDDEN
        self._drafts = self._hidden / "drafts"

    def _contents(self) -> _Contents:
        try:
            return _Contents.model_validate_json((self._hidden / "contents.json").read_bytes())
        except (OSError, ValidationError):
            return _Contents(source=self._source)

    def files(self) -> list[str]:
        """The names of all but its hidden files."""
        names = (file.relative_to(self.path).as_posix() for file in self.path.rglob("*") if file.is_file())
        return sorted(name for name in names if not name.startswith(".") and "/." not in name)

    def check(self, shards: Sequence[Shard], read_again: Path | None) -> None:
        """Refuse a folder in which anything could be lost. `read_again` is one whose every file counts as a shard."""
        given, resolved = option("out", str(self.path)), self.path.resolve()
        nearest = next(path for path in (self.path, *self.path.absolute().parents) if path.exists())
        if not nearest.is_dir():
            raise InputError(f"{given} cannot be used, since {nearest} is a file. Name a folder.")
        if held := [str(shard.path) for shard in shards if shard.path.resolve().is_relative_to(resolved)]:
            raise InputError(f"{given} holds the input ({some(held, 3)}). Name a folder apart from it.")
        if read_again and resolved.is_relative_to(read_again.resolve()):
            raise InputError(
                f"{given} lies in {read_again}, so its files would be read as shards. Name a folder outside."
            )
        contents = self._contents()
        own = set(contents.names) & {shard.name for shard in shards} if contents.source == self._source else ()
        if others := [name for name in self.files() if name not in own]:
            raise InputError(
                f"{given} has files that are not the kept rows of these shards ({some(others, 3)}). "
                "Name a new or empty folder."
            )

    @contextmanager
    def locked(self) -> Iterator[None]:
        self._hidden.mkdir(parents=True, exist_ok=True)
        try:
            with FileLock(self._hidden / "lock", blocking=False):
                shutil.rmtree(self._drafts, ignore_errors=True)  # of a command that was killed
                self._drafts.mkdir(exist_ok=True)
                yield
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
        contents = _Contents(source=self._source, plan=plan, names=list(keys))
        replace_file(self._hidden / "contents.json", contents.model_dump_json().encode())

    def has(self, shard: Shard) -> bool:
        return (self.path / shard.name).exists()

    def new_draft(self) -> Path:
        """Its name is this command's alone, since the workers of a killed one may still be writing."""
        return self._drafts.resolve() / uuid.uuid4().hex

    def put(self, shard: Shard, draft: Path) -> None:
        (self.path / shard.name).parent.mkdir(parents=True, exist_ok=True)
        draft.replace(self.path / shard.name)
