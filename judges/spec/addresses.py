"""A server's address: as it is written, as it is called, and as it may be stored or shown."""

import re
from urllib.parse import quote, urlsplit

from judges.spec.secrets import KEY_PREFIX, NOT_KEPT, VARIABLE, could_be_a_key, expand, names_a_key

UNKNOWN = "ADDRESS-NOT-KNOWN"  # is written for a judge whose scores were made elsewhere

# Unlike urlsplit, this takes an address apart while it still holds variables.
_PARTS = re.compile(r"(?P<scheme>\w+://)?(?:(?P<login>[^/?#]*)@)?(?P<host>[^/?#]*)(?P<path>[^?#]*)\??(?P<query>[^#]*)")
_RANDOM = re.compile(r"(?=.*\d)(?:.{16}|.*[^\W_]{12})|.*[^\W_]{20}|(?:.*?[a-z][A-Z]){3}")
_SERVICES = ("https://openrouter.ai/api/v1", "https://api.openai.com/v1", "https://ollama.com")  # they tell the price


def _parts(url: str) -> dict[str, str]:
    match = _PARTS.match(url)
    return match.groupdict("") if match else {}


def called_address(written: str) -> str:
    """With its variables filled in. One in the login may hold signs that would otherwise end the login."""
    if written == UNKNOWN:
        raise ValueError(
            "this judge's scores were imported, so its address is not known. Give it here, or remove this key and "
            "write the model as ollama/NAME, local/HUB_ID or PROVIDER/NAME"
        )
    if login := _parts(written)["login"]:
        written = written.replace(login, quote(expand(login), safe="%:"), 1)
    url = expand(written)
    try:
        parts = urlsplit(url if "://" in url else f"http://{url}")
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and " " not in url
    except ValueError:
        usable = False
    if not usable:
        raise ValueError("expected an address such as http://localhost:8000/v1")
    return parts._replace(path=parts.path.rstrip("/").removesuffix("/chat/completions")).geturl()


def _looks_like_a_key(text: str) -> bool:
    return could_be_a_key(text) and bool(KEY_PREFIX.match(text) or _RANDOM.match(text) or names_a_key(text))


def keys_in(url: str, model: str = "") -> list[str]:
    """The parts of an address that may be keys. A part of the model's name, as Azure's paths have, is none."""
    return [piece for piece, is_key in _pieces(url, model) if is_key and piece]


def stored_address(written: str, model: str = "") -> str:
    """With its variables as they are written, and with no key that was written out."""
    return "".join(NOT_KEPT if is_key and piece else piece for piece, is_key in _pieces(written, model))


def as_it_is_stored(written: str, called: str, model: str) -> str:
    return stored_address(written if VARIABLE.search(written) and called not in _SERVICES else called, model)


def _pieces(url: str, model: str) -> list[tuple[str, bool]]:
    """An address in order, each piece with whether it is a key that was written out."""
    parts = _parts(url)
    pieces = [(parts["scheme"], False)]
    if parts["login"]:
        user, colon, password = parts["login"].partition(":")
        user_is_key = _looks_like_a_key(_written_out(user)) if VARIABLE.search(parts["login"]) else True
        pieces += [(user, user_is_key), (colon, False), (password, bool(_written_out(password))), ("@", False)]
    pieces.append((parts["host"], False))
    for segment in re.split("(/)", parts["path"]):
        pieces.append((segment, _looks_like_a_key(_written_out(segment)) and segment not in model))
    for number, parameter in enumerate(filter(None, parts["query"].split("&"))):
        name, equals, value = parameter.partition("=") if "=" in parameter else ("", "", parameter)
        literal = _written_out(value)
        is_key = bool(literal) and "version" not in name and (names_a_key(name) or could_be_a_key(literal))
        pieces += [(("&" if number else "?") + name + equals, False), (value, is_key)]
    return pieces


def _written_out(text: str) -> str:
    return VARIABLE.sub("", text)
