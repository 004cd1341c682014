"""A study's `report.html`. A file of that name that the user wrote is neither removed nor replaced."""

from pathlib import Path

from judges.study import layout
from judges.study.transaction import Transaction

_TITLE_END = " · judge-panel report</title>".encode()
_HEAD_BYTES = 4096


def is_users_own(path: Path) -> bool:
    if not path.exists():
        return False
    with path.open("rb") as file:
        return _TITLE_END not in file.read(_HEAD_BYTES)


def remove_page(files: Transaction) -> None:
    if not is_users_own(files.current(layout.PAGE)):
        files.remove(layout.PAGE)
