"""A panel as a panel file."""

from typing import Any

import yaml

from judges.spec.panel import TaskPanel
from judges.spec.text import digest

_NO_KEY = "A key is copied here only as the name of its variable. Give `api_key: ${VARIABLE}` where one is missing."


def _first_line(rest: str) -> str:
    return f"# Written by `judges select` ({digest(rest)[:8]})."


def is_unedited(content: bytes) -> bool:
    """Whether a file is just as `panel_file` made it."""
    first, _, rest = content.decode(errors="replace").partition("\n")
    return first == _first_line(rest)


def panel_file(panel: TaskPanel) -> bytes:
    content: dict[str, Any] = {"aggregate": panel.aggregate}
    if panel.dispute_gap is not None:
        content |= {"arbiter": "disputes", "dispute_gap": float(panel.dispute_gap)}
    if panel.system_families:
        content["system_families"] = dict(panel.system_families)
    content["panel"] = []
    for label, judge in panel.judges.items():
        named = judge if label == judge.model else judge.model_copy(update={"name": label})
        content["panel"].append(
            named.public().model_dump(mode="json", exclude_defaults=True, exclude={"variables_digest"})
        )
    rest = f"# {_NO_KEY}\n" + yaml.safe_dump(content, sort_keys=False, allow_unicode=True)
    return f"{_first_line(rest)}\n{rest}".encode()
