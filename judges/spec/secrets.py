"""Variables in panel files, and keeping keys out of everything that is stored or shown."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from dotenv import load_dotenv

from judges.spec.errors import InputError
from judges.spec.text import open_text

VARIABLE = re.compile(r"\$\{(\w+)(?::-([^}]*))?\}")
_SHORTEST_KEY = 8  # shorter "keys" are placeholders such as `ollama`, and ordinary words in a reply


def load_env(*folders: Path) -> None:
    for path in filter(Path.is_file, (folder / ".env" for folder in (*folders, Path.cwd()))):
        with open_text(path) as file:
            load_dotenv(stream=file)


def expand(text: str) -> str:
    """Fill in `${NAME}` and `${NAME:-default}`."""

    def value(match: re.Match[str]) -> str:
        found = os.environ.get(match[1]) or match[2]
        if found is None:
            raise ValueError(f"the variable {match[1]} is not set. Set it in the environment or in .env")
        return found

    return VARIABLE.sub(value, text)


def usable_key(key: str, model: str) -> str | None:
    key = key.strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"The key of {model} holds a line break or an odd character. Copy it again.")
    return key or None


def public_url(url: str) -> str:
    """The address without a password or a query, either of which may be a key."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def secrets_in(url: str) -> list[str]:
    parts = urlsplit(url)
    return [parts.password or "", *(value for name, value in parse_qsl(parts.query) if "version" not in name)]


def environment_secrets() -> list[str]:
    return [value for name, value in os.environ.items() if re.search("(KEY|TOKEN|SECRET|PASSWORD)$", name.upper())]


def redact(text: str, secrets: Iterable[str]) -> str:
    for secret in secrets:
        if len(secret) >= _SHORTEST_KEY:
            text = text.replace(secret, "[key]")
    return text
