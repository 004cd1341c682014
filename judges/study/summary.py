"""`<task>_summary.json`: each judge's totals over the whole study."""

from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Any

import numpy as np
import orjson

from judges.stats.arrays import Floats
from judges.study import layout
from judges.study.ratings import Ratings


def totals(usage: Floats) -> tuple[int | None, int | None, float | None]:
    """Input tokens, output tokens and seconds. A total is unknown if any record's part of it is."""
    tokens_in, tokens_out, milliseconds = usage.sum(axis=0)
    return (
        None if np.isnan(tokens_in) else int(tokens_in),
        None if np.isnan(tokens_out) else int(tokens_out),
        None if np.isnan(milliseconds) else round(float(milliseconds) / 1000, 1),
    )


def summary_files(ratings: Ratings, reused: Mapping[str, int]) -> dict[PurePosixPath, bytes]:
    name = ratings.task.name
    folders: dict[PurePosixPath, list[dict[str, Any]]] = {}
    for label, member in ratings.members().items():
        tokens_in, tokens_out, seconds = totals(ratings.usage[label])
        folders.setdefault(layout.role_folder(name, member.judge.role), []).append(
            {
                "judge": label,
                "task": name,
                "total": len(ratings.ids),
                "skipped": reused.get(label, 0),
                "evaluated": int(ratings.answered(label).sum()),
                "errors": len(ratings.failures[label]),
                "total_input_tokens": tokens_in,
                "total_output_tokens": tokens_out,
                "elapsed_seconds": seconds,
            }
        )
    return {folder / f"{name}_summary.json": json_bytes(rows) for folder, rows in folders.items()}


def json_bytes(value: object) -> bytes:
    return orjson.dumps(value, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)
