"""Downloads from the Hugging Face hub."""

import hashlib
import shutil
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from judges.backends.faults import Permanent
from judges.backends.memory import check_memory
from judges.common.errors import InputError, log
from judges.common.text import squeeze
from judges.spec.causes import Cause
from judges.spec.judge import Judge

_MODEL_FILES = ["*.json", "*.safetensors", "*.txt", "*.jinja", "*.model"]
_SECOND_COPY = "consolidated*"  # Mistral publishes its weights twice, and transformers reads the other files
# The files of a folder that decide what its model answers. Others, such as a trainer's state, may come and go.
_DECISIVE = ("*.safetensors", "pytorch_model*.bin", "*config.json", "tokenizer*", "vocab.*", "merges.txt", "*.jinja")
_RESERVING = threading.Lock()
_reserved: list[int] = []  # the bytes of each download that is under way


def _why(error: Exception) -> str:
    return squeeze(str(error))[:200]


def _snapshot(name: str, show_progress: bool = False, **options: Any) -> Any:
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils.tqdm import tqdm

    class Hidden(tqdm):
        """The hub's own switch is global, so one judge's download would turn another's bar on."""

        def __init__(self, *given: Any, **settings: Any) -> None:
            super().__init__(*given, **settings | {"disable": True})  # type: ignore[no-untyped-call]

    options |= {"allow_patterns": _MODEL_FILES, "ignore_patterns": ["*/*", _SECOND_COPY]}
    return snapshot_download(name, tqdm_class=None if show_progress else Hidden, **options)


def weight_bytes(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.glob("*.safetensors") if not file.match(_SECOND_COPY))


def model_folder(judge: Judge, revision: str | None = None) -> Path:
    """Where a judge's model is, downloaded if need be. One that this machine cannot hold is refused before that."""
    name = judge.model.removeprefix("local/")
    folder = Path(name).expanduser()
    if not folder.is_dir():
        try:
            files = _snapshot(name, revision=revision, dry_run=True)
        except Exception as error:  # the hub's errors come from several HTTP libraries
            try:
                # A model that was downloaded works offline.
                folder = Path(_snapshot(name, revision=revision, local_files_only=True))
            except Exception:
                said = f"'{name}' is neither a folder nor a model that the hub serves ({_why(error)})."
                raise Permanent(Cause.MODEL, f"{said} Check the name and the network.") from None
        else:
            check_memory(judge, sum(file.file_size or 0 for file in files if file.filename.endswith(".safetensors")))
            return _download(name, sum(file.file_size or 0 for file in files if file.will_download), revision)
    check_memory(judge, weight_bytes(folder))
    return folder


def _download(name: str, missing_bytes: int, revision: str | None = None) -> Path:
    with _disk_space(name, missing_bytes):
        if missing_bytes:
            log.warning("Downloading %s from the Hugging Face hub: %.2f GB, once.", name, missing_bytes / 1e9)
        try:
            return Path(_snapshot(name, bool(missing_bytes) and sys.stderr.isatty(), revision=revision))
        except Exception as error:
            said = f"the download of {name} failed ({_why(error)}). Run the command again."
            raise Permanent(Cause.MODEL, said) from None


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
