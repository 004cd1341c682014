"""Other wordings of the built-in rubrics, for the preset's voter:  python -m benchmarks.rubrics DATA WORK [SET...]

They are tried on the part of each set that is for tuning. One that gains there must then gain on the other part too.
"""

import logging
import sys
from pathlib import Path

import numpy as np
from scipy.stats import bootstrap

import judges
from benchmarks import labelled
from benchmarks.embedded import rho
from benchmarks.preset import alone

ITEMS = 100
# For each set: the dimension, and a question that names the faults to look for, in place of asking about the quality.
POINTED = {
    "ende": ("accuracy", "Go through it word by word. Is any word mistranslated, left untranslated, added or missing?"),
    "summary": ("faithfulness", "Is any name, number or event wrong, or given to the wrong person?"),
    "ragtruth": ("faithfulness", "Take each sentence in turn. Does any add a fact, step or advice that no source has?"),
    "chat": ("helpfulness", "Does it dodge the last message, leave a part of it open, or say that it does not know?"),
}
LEVELS = {1: "Yes, throughout", 2: "Yes, several times", 3: "Yes, once", 4: "Perhaps", 5: "No"}


def pointed(task, dimension, question):
    written = task.model_dump(exclude_defaults=True)
    written["dimensions"][dimension] |= {"question": question, "levels": LEVELS}
    return judges.Task(**written)


def trial(name, of, work):
    rows = of.sample(reported=False, size=ITEMS)
    truth, groups = of.truth(rows, "overall"), of.groups(rows)
    with alone(judges.Panel.load("embedded").judges[0]) as panel:
        old, new = (
            panel.score(task, rows, study=work / f"rubrics-{name}" / wording)["overall"].to_numpy()
            for wording, task in (("built-in", of.task), ("pointed", pointed(of.task, *POINTED[name])))
        )

    def gain(drawn):
        places = np.concatenate([np.flatnonzero(groups == group) for group in drawn])
        return rho(new[places], truth[places]) - rho(old[places], truth[places])

    low, high = bootstrap([np.unique(groups)], gain, vectorized=False, n_resamples=2000, rng=0).confidence_interval
    return f"{name}: {len(rows)} items, rho {rho(old, truth):.3f} to {rho(new, truth):.3f} ({low:+.2f} to {high:+.2f})"


if __name__ == "__main__":
    data, work, *names = sys.argv[1:]
    logging.getLogger("judges").setLevel(logging.ERROR)
    for name in names or POINTED:
        print(trial(name, labelled.load(data, name), Path(work)), flush=True)
