"""A file is replaced only if it still holds the very bytes of an export, so that nothing of the user's is lost.

The exports' checksums lie in the user's own state folder, since several studies may be exported to one file.
"""

import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from judges.common.errors import InputError, log
from judges.study.disk import read_lines, replace_file, state_folder


def write_export(path: Path, parts: Iterable[bytes]) -> None:
    listing = state_folder() / "exports.txt"
    checksum = hashlib.sha256()

    def checked() -> Iterator[bytes]:
        """The new file is only a draft until this ends."""
        for part in parts:
            checksum.update(part)
            yield part
        if path.exists() and not _is_replaceable(path, checksum.hexdigest(), listing):
            raise InputError(
                f"{path} exists, and is no earlier export on this machine, or one that has changed since. "
                "Name another file, or remove that one."
            )

    replace_file(path, checked())
    try:
        listing.parent.mkdir(parents=True, exist_ok=True)
        with listing.open("a", encoding="utf-8") as file:
            file.write(f"{checksum.hexdigest()}\n")
    except OSError as error:
        log.info("A later export will not replace %s: cannot write to %s (%s).", path, listing, error.strerror)


def _is_replaceable(path: Path, new: str, listing: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        held = hashlib.file_digest(file, "sha256").hexdigest()
    return not path.stat().st_size or held == new or held.encode() in map(bytes.strip, read_lines(listing))
