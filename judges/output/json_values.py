"""Frames as JSON holds them."""

import base64
import math
from datetime import date, time
from typing import Any


def json_value(value: Any) -> Any:
    """What JSON has no type for becomes text, as dates and decimals do. NaN is a missing value."""
    if isinstance(value, dict):
        return {str(key): json_value(part) for key, part in value.items()}
    if isinstance(value, list):
        return [json_value(part) for part in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, bytes):
        try:
            return value.decode()
        except UnicodeError:
            return "data:;base64," + base64.b64encode(value).decode()
    return value if value is None or isinstance(value, str | int | float) else str(value)
