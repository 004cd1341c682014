"""Downloads from the Hugging Face hub."""

from pathlib import Path

from judges.backends.faults import Lasting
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

    try:
        files = snapshot_download(
            name, allow_patterns=_MODEL_FILES, ignore_patterns="*/*", dry_run=True, tqdm_class=_quiet()
        )
    except Exception as error:  # the hub's errors come from several HTTP libraries
        try:
            return Path(
                snapshot_download(name, allow_patterns=_MODEL_FILES, ignore_patterns="*/*", local_files_only=True)
            )
        except Exception:
            raise Lasting(
                "model",
                f"'{name}' is neither a folder nor a model that the hub serves ({_why(error)}). Check the name and the network.",
            ) from None
    size = sum(file.file_size or 0 for file in files if file.will_download)
    if size:
        log.warning("Downloading %s from the Hugging Face hub: %.2f GB, once.", name, size / 1e9)
    try:
        return Path(
            snapshot_download(
                name, allow_patterns=_MODEL_FILES, ignore_patterns="*/*", tqdm_class=None if size else _quiet()
            )
        )
    except Exception as error:
        raise Lasting("download", f"the download stopped ({_why(error)}). Run the same command to go on.") from None


def _quiet() -> type:
    from functools import partialmethod

    from tqdm import tqdm

    return type("Quiet", (tqdm,), {"__init__": partialmethod(tqdm.__init__, disable=True)})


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
