"""What the pages share. Each is one file that loads nothing, and runs no script but its own."""

import base64
import hashlib
from collections.abc import Iterable
from pathlib import Path

import orjson
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

_HERE = Path(__file__).parent


def templates(folder: Path) -> Environment:
    """Those of a folder. A page extends page.html."""
    return Environment(
        loader=FileSystemLoader([folder, _HERE]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        extensions=["jinja2.ext.do"],
    )


def page_assets(style: Path, scripts: Iterable[Path]) -> dict[str, str]:
    """What page.html needs: the shared style and script, each followed by the page's own."""
    script = '"use strict";\n' + _joined([_HERE / "page.js", *scripts])
    return {
        "style": Markup(_joined([_HERE / "page.css", style])),
        "script": Markup(script),
        "script_hash": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    }


def _joined(files: Iterable[Path]) -> str:
    return "\n".join(file.read_text(encoding="utf-8") for file in files)


def for_script(value: object) -> Markup:
    """JSON that cannot end its <script> element."""
    return Markup(orjson.dumps(value).decode().replace("<", "\\u003c"))
