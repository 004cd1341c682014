"""Downloads from the Hugging Face hub."""

import sys
from contextlib import nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import Any

from judges.backends.faults import Permanent
from judges.spec.causes import Cause
from judges.spec.errors import InputError, log
from judges.spec.text import squeeze

_MODEL_FILES = ["*.json", "*.safetensors", "*.txt", "*.jinja", "*.model"]


def _why(error: Exception) -> str:
    return squeeze(str(error))[:200]


def model_folder(name: str) -> Path:
    """A folder as it is, or a hub model's folder. The size of a download is said before it starts."""
    if (folder := Path(name).expanduser()).is_dir():
        return folder
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils.tqdm import disable_progress_bars

    fetch = partial(snapshot_download, name, allow_patterns=_MODEL_FILES, ignore_patterns="*/*")
    try:
        with disable_progress_bars():
            files: Any = fetch(dry_run=True)
        if size := sum(file.file_size or 0 for file in files if file.will_download):
            log.warning("Downloading %s from the Hugging Face hub: %.2f GB, once.", name, size / 1e9)
        with nullcontext() if size and sys.stderr.isatty() else disable_progress_bars():
            return Path(fetch())
    except Exception as error:  # the hub's errors come from several HTTP libraries
        with suppress(Exception):
            return Path(fetch(local_files_only=True))  # a model that was downloaded works offline
        raise Permanent(
            Cause.MODEL,
            f"'{name}' is neither a folder nor a model that the hub serves ({_why(error)}). "
            "Check the name and the network.",
        ) from None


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
