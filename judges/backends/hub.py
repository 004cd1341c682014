"""Downloads from the Hugging Face hub."""

import hashlib
import shutil
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from judges.backends.faults import Permanent
from judges.common.errors import InputError, log
from judges.common.text import squeeze
from judges.spec.causes import Cause

_MODEL_FILES = ["*.json", "*.safetensors", "*.txt", "*.jinja", "*.model"]
_SECOND_COPY = "consolidated*"  # Mistral publishes its weights twice, and transformers reads the other files
# The files of a folder that decide what its model answers. Others, such as a trainer's state, may come and go.
_DECISIVE = ("*.safetensors", "pytorch_model*.bin", "*config.json", "tokenizer*", "vocab.*", "merges.txt", "*.jinja")
_RESERVING = threading.Lock()
_reserved: list[int] = []  # the bytes of each download that is under way


def _why(error: Exception) -> str:
    return squeeze(str(error))[:200]


@dataclass(frozen=True)
class ModelFiles:
    """A model in a folder, or on the hub."""

    name: str
    weights: int  # bytes
    folder: Path | None = None  # None until it is downloaded
    missing: int = 0  # bytes

    def download(self) -> Path:
        """The size is said before it starts."""
        if self.folder:
            return self.folder
        with _disk_space(self.name, self.missing):
            if self.missing:
                log.warning("Downloading %s from the Hugging Face hub: %.2f GB, once.", self.name, self.missing / 1e9)
            try:
                return Path(_snapshot(self.name, show_progress=bool(self.missing) and sys.stderr.isatty()))
            except Exception as error:  # the hub's errors come from several HTTP libraries
                raise Permanent(
                    Cause.MODEL, f"the download of {self.name} failed ({_why(error)}). Run the command again."
                ) from None


def _snapshot(name: str, show_progress: bool = False, **options: Any) -> Any:
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils.tqdm import disable_progress_bars

    with nullcontext() if show_progress else disable_progress_bars():
        return snapshot_download(name, allow_patterns=_MODEL_FILES, ignore_patterns=["*/*", _SECOND_COPY], **options)


def _in_folder(name: str, folder: Path) -> ModelFiles:
    weights = [file for file in folder.glob("*.safetensors") if not file.match(_SECOND_COPY)]
    return ModelFiles(name, sum(file.stat().st_size for file in weights), folder)


def model_files(name: str) -> ModelFiles:
    """A folder, or what the hub has under that name. Nothing is downloaded yet."""
    if (folder := Path(name).expanduser()).is_dir():
        return _in_folder(name, folder)
    try:
        files = _snapshot(name, dry_run=True)
    except Exception as error:
        with suppress(Exception):  # a model that was downloaded works offline
            return _in_folder(name, Path(_snapshot(name, local_files_only=True)))
        raise Permanent(
            Cause.MODEL,
            f"'{name}' is neither a folder nor a model that the hub serves ({_why(error)}). "
            "Check the name and the network.",
        ) from None
    weights = sum(file.file_size or 0 for file in files if file.filename.endswith(".safetensors"))
    return ModelFiles(name, weights, missing=sum(file.file_size or 0 for file in files if file.will_download))


def weights_identity(name: str, folder: Path) -> str:
    """What the model in `folder` is: the commit that the hub served under `name`, or a digest of a user's own files."""
    if not Path(name).expanduser().is_dir():
        return folder.name  # the hub's cache names each snapshot after its commit
    whole = hashlib.sha256()
    for path in sorted({path for pattern in _DECISIVE for path in folder.glob(pattern)}, key=lambda path: path.name):
        if path.is_file() and not path.name.startswith("."):
            with path.open("rb") as file:
                whole.update(hashlib.file_digest(file, "sha256").digest())
    return whole.hexdigest()


@contextmanager
def _disk_space(name: str, size: int) -> Iterator[None]:
    """Set room aside for a download. A panel's models come at the same time, and all go to one disk."""
    from huggingface_hub.constants import HF_HUB_CACHE

    cache = Path(HF_HUB_CACHE)
    with _RESERVING:
        free = shutil.disk_usage(next(folder for folder in (cache, *cache.absolute().parents) if folder.exists())).free
        left = max(0, free - sum(_reserved))
        if size > left:
            raise Permanent(
                Cause.MODEL,
                f"{name} is a download of {size / 1e9:.1f} GB, and the disk of {cache} has "
                f"{left / 1e9:.1f} GB for it. Free some space, or set HF_HOME to a folder on another disk.",
            )
        _reserved.append(size)
    try:
        yield
    finally:
        _reserved.remove(size)


def dataset_folder(reference: str, into: Path | None = None, skip: list[str] | None = None) -> Path:
    """Download the data set `hf:OWNER/NAME`, to the hub's cache unless `into` names a folder."""
    from huggingface_hub import snapshot_download

    try:
        name = reference.removeprefix("hf:")
        return Path(snapshot_download(name, repo_type="dataset", local_dir=into, ignore_patterns=skip))
    except Exception as error:
        raise InputError(
            f"Cannot download {reference} ({_why(error)}). Check the name and the network, or give a local folder."
        ) from None
