"""Made-up notes whose words show their quality, with labels."""

import random

import judges
from tests.helpers import TASK

GOOD = ("clear", "careful", "vivid", "sound", "exact", "graceful", "lively", "honest")
BAD = ("muddled", "sloppy", "dull", "broken", "vague", "clumsy", "stale", "false")
THINGS = ("garden", "river", "letter", "window", "market", "journey", "teacher", "village", "engine", "harbour")
VERBS = ("describes", "shows", "explains", "follows", "recalls", "mentions")
DIMENSIONS = {
    "grammar": {"question": "Is it correct?", "scale": [1, 10]},
    "style": {"question": "Is it pleasant?", "scale": [1, 5]},
    "usable": {"question": "Can it be used?", "yes_no": True, "weight": 0},
    "tone": {"question": "What is its tone?", "choices": {"poor": "Poor", "fair": "Fair", "fine": "Fine"}},
}


def notes_task(**changes):
    return judges.Task(**TASK | {"dimensions": DIMENSIONS} | changes)


def corpus(groups=40, systems="abc", seed=0):
    """Each row has its true `quality`, from 0 to 1."""
    rng, rows = random.Random(seed), []
    for group in range(groups):
        topic = f"Write about the {rng.choice(THINGS)} and the {rng.choice(THINGS)}, number {seed}-{group}."
        for system in systems:
            quality = rng.random()
            sentences = [
                f"The {rng.choice(GOOD if rng.random() < quality else BAD)} {rng.choice(THINGS)} {rng.choice(VERBS)} "
                f"a {rng.choice(GOOD if rng.random() < quality else BAD)} {rng.choice(THINGS)}."
                for _ in range(rng.randint(4, 8))
            ]
            about = {"item_id": f"{system}{seed}-{group}", "system": system, "quality": quality}
            rows.append(about | {"topic": topic, "note": " ".join(sentences)})
    return rows


def labels_of(rows, names=tuple(DIMENSIONS)):
    labels = []
    for row in rows:
        quality = row["quality"]
        every = {"grammar": round(1 + 9 * quality), "style": round(1 + 4 * quality), "overall": round(100 * quality)}
        every |= {"usable": "yes" if quality > 0.2 else "no", "tone": ("poor", "fair", "fine")[int(3 * quality)]}
        labels.append({"item_id": row["item_id"]} | {name: every[name] for name in names})
    return labels


def rate(rows, labels=None, task=None, **options):
    labels = labels_of(rows) if labels is None else labels
    return judges.import_scores(task or notes_task(), labels, items=rows, **{"role": "human", "name": "ann"} | options)


def learn(rows, labels=None, out="judge", reader="fast", **options):
    rate(rows, labels, **options)
    return judges.learn("notes", out=out, reader=reader, study=options.get("study"))


def figures(result, dimension="overall"):
    return result["learned"].filter(dimension=dimension).row(0, named=True)
