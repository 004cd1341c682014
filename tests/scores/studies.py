"""Studies made from arrays of scores, through the public API."""

import numpy as np

import judges
from tests.helpers import task, write_jsonl


def imported(systems, prompts, scores, role="primary", names="xyz", **options):
    """Import a row of `scores` per judge. An item has a system and a prompt, and NaN is no score."""
    ids = [f"item{n}" for n in range(len(systems))]
    items = [
        {"item_id": item_id, "system": str(system), "topic": f"Topic {prompt}", "note": f"Text of {item_id}."}
        for item_id, system, prompt in zip(ids, systems, prompts, strict=True)
    ]
    rows = [
        {"item_id": item_id, "judge_model": name, "grammar": float(score)}
        for name, row in zip(names, np.atleast_2d(scores), strict=False)
        for item_id, score in zip(ids, row, strict=True)
        if not np.isnan(score)
    ]
    files = {"items": write_jsonl("items.jsonl", items), "file": write_jsonl("scores.jsonl", rows)}
    return judges.import_scores(task(), role=role, **files, **options)


def crossed(systems, prompts):
    """Every system on every prompt."""
    return np.repeat(list(systems), prompts), np.tile(np.arange(prompts), len(systems))


def judged(quality, rng, noise=0.5, raters=3):
    return np.clip(np.round(quality + rng.normal(0, noise, (raters, len(quality)))), 1, 10)


def said(result):
    return " ".join(result.summary + result.warnings)


def by_system(frame, column):
    return dict(frame.select("system", column).rows())
