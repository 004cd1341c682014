"""The public data sets that have labels, each cut into a part to tune and learn on, and a part to report on."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl

import judges
from judges.items.read_options import ReadOptions
from judges.items.reading import read_items
from judges.stats.arrays import codes

SAMPLE = 200  # items, where a model must read each one in full
_CRITERIA = {
    "faithfulness": "Does the article support everything that the summary says?",
    "relevance": "Does it give the important points, with nothing repeated and nothing minor?",
    "coherence": "Do its sentences build on each other, in a good order?",
    "fluency": "Is each sentence whole, grammatical and easy to read?",
}
SUMMEVAL = judges.Task(  # the built-in `summary` has only two of its four criteria
    name="summeval",
    instructions="You judge a summary of a news article. Go by the article alone.",
    blocks=[{"field": "document", "heading": "Article"}, {"field": "summary", "heading": "Summary", "judged": True}],
    dimensions={name: {"question": question, "scale": [1, 5]} for name, question in _CRITERIA.items()},
)


@dataclass
class Labelled:
    task: judges.Task
    rows: list[dict]  # each has its `item_id`, and whether it is `reported`
    labels: pl.DataFrame  # a row for each item, with its mean labels
    criteria: list[str]  # the figure is the mean of theirs
    scale: str | None = None

    def part(self, reported):
        return [row for row in self.rows if row["reported"] == reported]

    def sample(self, reported=True, size=SAMPLE):
        """Whole groups of one part, drawn at random until there are enough rows."""
        groups = {}
        for row in self.part(reported):
            groups.setdefault(self.items[row["item_id"]].group, []).append(row)
        groups, rows = list(groups.values()), []
        for place in np.random.default_rng(0).permutation(len(groups)):
            if len(rows) < size:
                rows += groups[place]
        return rows

    def groups(self, rows):
        return codes(self.items[row["item_id"]].group for row in rows)

    def lengths(self, rows):
        return np.array([len(fields[self.task.judged]) for fields in self.fields(rows)])

    @cached_property
    def items(self):
        return read_items(self.task, self.rows, ReadOptions())

    def fields(self, rows):
        return [self.items.fields(row["item_id"]) for row in rows]

    def labels_of(self, rows):
        ids = pl.DataFrame({"item_id": [row["item_id"] for row in rows]})
        return ids.join(self.labels, on="item_id", maintain_order="left")

    def truth(self, rows, criterion):
        labels = self.labels_of(rows).drop("item_id")
        if criterion not in labels:
            return labels.mean_horizontal().to_numpy()
        return labels[criterion].to_numpy()

    def systems(self, rows):
        return np.unique([self.items[row["item_id"]].system for row in rows], return_inverse=True)[1]


def lines(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def _means(path, **columns):
    return pl.read_csv(path).group_by("item_id").agg(**{name: pl.mean(of) for name, of in columns.items()})


def _in_thirds(rows, context):
    """Group by group. Every third group, in the file's order, is for tuning."""
    groups = {}
    for row in rows:
        groups.setdefault(json.dumps(row[context]), []).append(row)
    return [row | {"reported": number % 3 > 0} for number, group in enumerate(groups.values()) for row in group]


def _romanian(data, split, most=None):
    rows = [row for row in lines(data / "mlqe-pe-roen-train/items.jsonl") if row["split"] == split][:most]
    test = pl.read_csv(data / "mlqe-pe-roen/test20.csv").with_columns(item_id=pl.col("index").cast(pl.String))
    labels = _means(data / "mlqe-pe-roen-train/people.csv", overall="z").vstack(
        test.select("item_id", overall="z_mean")
    )
    reported = test.select("item_id", "source", "translation", reported=True).to_dicts()
    rows = [row | {"reported": False} for row in rows] + reported
    return Labelled(judges.Task.load("translation"), rows, labels, ["overall"], "z")


def load(data, name):
    data, task = Path(data), judges.Task.load
    if name == "roen":  # six people rated each of these, as they did the test set's
        return _romanian(data, "dev", 400)
    if name == "roen-train":
        return _romanian(data, "train")
    if name in ("ruen", "ende"):
        rows = [row for row in lines(data / "mlqe-pe-more/items.jsonl") if row["pair"].replace("-", "") == name]
        labels = _means(data / "mlqe-pe-more/people.csv", overall="z")
        return Labelled(task("translation"), _in_thirds(rows, "item_id"), labels, ["overall"], "z")
    if name == "fables":
        scores = pl.read_ndjson(data / "tinyfabulist/tf1_generation_o3-mini.jsonl").unnest("scores")
        rows = _in_thirds(lines(data / "tinyfabulist/tf1_samples.jsonl"), "prompt")
        return Labelled(task("tf1"), rows, scores.select("item_id", *task("tf1").scales), ["overall"])
    if name == "hanna":
        hanna = task(data / "hanna/task.yaml")
        labels = _means(data / "hanna/human_scores.csv", **{name: name for name in hanna.scales})
        return Labelled(hanna, _in_thirds(lines(data / "hanna/stories.jsonl"), "prompt"), labels, hanna.scales)
    if name in ("summeval", "summary"):
        rows = _in_thirds(lines(data / "summeval/items.jsonl"), "document")
        labels = _means(data / "summeval/people.csv", **{name: name for name in SUMMEVAL.scales})
        if name == "summary":
            return Labelled(task("summary"), rows, labels, ["overall"])
        return Labelled(SUMMEVAL, rows, labels, SUMMEVAL.scales)
    if name == "ragtruth":
        labels = pl.read_csv(data / "ragtruth-qa/people.csv")
        labels = labels.select("item_id", supported=(pl.col("supported") == "yes").cast(pl.Float64))
        rows = _in_thirds(lines(data / "ragtruth-qa/items.jsonl"), "question")
        return Labelled(task("grounded"), rows, labels, ["supported"])
    rows = _in_thirds(lines(data / "mtrag/items.jsonl"), "question")
    if name == "chat":  # MTRAG without its passages, and so without the rating of faithfulness to them
        criteria = ["completeness", "appropriateness", "naturalness"]
        labels = _means(data / "mtrag/people.csv", **{name: name for name in criteria})
        rows = [row | {"messages": row["question"], "reply": row["answer"]} for row in rows]
        return Labelled(task("chat"), rows, labels, ["overall"], "1-4")
    criteria = ["faithfulness", "completeness"]
    labels = _means(data / "mtrag/people.csv", **{name: name for name in criteria})
    return Labelled(task("grounded"), rows, labels, criteria, "1-4")
