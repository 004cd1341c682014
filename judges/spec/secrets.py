"""Variables in panel files, and keeping keys out of everything that is stored or shown."""

import os
import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

from dotenv import load_dotenv

from judges.common.errors import InputError
from judges.common.text_files import open_text

VARIABLE = re.compile(r"\$\{(\w+)(?::-([^}]*))?\}")
NOT_KEPT = "KEY-NOT-KEPT"  # is stored in place of a key that was written out
KEY_PREFIX = re.compile(r"(?:sk|pk|hf|gsk|xai|ghp|nvapi|pplx)[-_]\S{6}|(?:Bearer|Basic|Token) \S+$|AIza|eyJ")

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_KEY_WORD = re.compile(
    r"\w*(?:key|token|secret|password)|keys|secrets|pass(?:wd|phrase)?|pwd|auth(?:orization)?|credentials?|cookie"
)
_KEY_SIGNS = re.compile(r"[\w-]+")
_END = 16  # characters
_OTHER_TOKENS = {"bos", "eos", "pad", "unk", "start", "end", "stop", "think", "cache"}  # as in `eos_token`
# How a server may write a sign that it echoes: escaped for JSON, for an address or for HTML.
_ESCAPED = r"(?:%(?:25)?[0-9A-Fa-f]{2}){1,4}|\\{1,4}u[0-9A-Fa-f]{4}|&#?\w{1,6};|\+"


def load_env(*folders: Path) -> None:
    for path in filter(Path.is_file, (folder / ".env" for folder in (*folders, Path.cwd()))):
        with open_text(path) as file:
            load_dotenv(stream=file)


def _value(variable: re.Match[str]) -> str:
    found = os.environ.get(variable[1], "").strip() or variable[2]
    if found is None:
        raise ValueError(f"the variable {variable[1]} is not set. Set it in the environment or in .env")
    return found


def expand(text: str) -> str:
    """Fill in `${NAME}` and `${NAME:-default}`."""
    return VARIABLE.sub(_value, text)


def with_defaults(text: str) -> str:
    """Fill in the defaults that apply, and leave each variable that is set as `${NAME}`."""
    if NOT_KEPT in text:
        raise ValueError(f"a key was left out where it says {NOT_KEPT}. Put it back, as ${{VARIABLE}}")
    return VARIABLE.sub(lambda each: f"${{{each[1]}}}" if os.environ.get(each[1], "").strip() else _value(each), text)


def values_in(text: str) -> dict[str, str]:
    """The variables that a text names, with what they hold."""
    return {name: os.environ.get(name, "").strip() for name, _ in VARIABLE.findall(text)}


def names_a_key(name: str) -> bool:
    """Whether a variable, a parameter or a field is called as those are that hold keys."""
    words = {word.lower() for word in _WORD.findall(name)}
    return any(map(_KEY_WORD.fullmatch, words)) and not words & _OTHER_TOKENS


def could_be_a_key(text: str) -> bool:
    """A short word or number is a placeholder such as `ollama`, or a port. Replies hold such words of their own."""
    return len(text) >= 8 or (len(text) >= 5 and not text.isalpha() and any(map(str.isalpha, text)))


def usable_key(key: str, model: str) -> str | None:
    key = key.strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"The key of {model} holds a line break or an odd character. Copy it again.")
    return key or None


def public_url(url: str) -> str:
    """The address without a login or a query. Its path may still hold a key."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def environment_secrets() -> list[str]:
    return [value for name, value in os.environ.items() if re.search("(KEY|TOKEN|SECRET|PASSWORD)$", name.upper())]


def redact(text: str, secrets: Iterable[str]) -> str:
    secrets = tuple(secrets)
    for unescaped_part, secret in _searches(secrets):
        if unescaped_part in text:
            text = re.sub(re.sub("[^A-Za-z0-9]", _any_spelling, secret), "[key]", text)
    if ends := [end for end in _ends(secrets) if end in text]:
        text = _KEY_SIGNS.sub(lambda run: "[key]" if any(end in run[0] for end in ends) else run[0], text)
    return text


@lru_cache(maxsize=64)
def _ends(secrets: tuple[str, ...]) -> list[str]:
    """The start and the end of each long key, by which it is known where a server has cut it short."""
    keys = [secret for secret in secrets if len(secret) > _END and _KEY_SIGNS.fullmatch(secret)]
    return [end for key in keys for end in (key[:_END], key[-_END:])]


@lru_cache(maxsize=64)
def _searches(secrets: tuple[str, ...]) -> list[tuple[str, str]]:
    """The longest first, since one may hold another. Each comes with a part that no escaping changes."""
    forms = {form for secret in secrets for form in (secret, unquote(secret), secret.lower()) if could_be_a_key(form)}
    longest_first = sorted(forms, key=lambda form: (-len(form), form))
    return [(max(re.findall("[A-Za-z0-9]*", form), key=len), form) for form in longest_first]


def _any_spelling(sign: re.Match[str]) -> str:
    return rf"(?:{_ESCAPED}|\\{{0,7}}{re.escape(sign[0])})"
