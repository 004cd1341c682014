"""Whatever is done to a study, no record or rating is lost, and its results are those of a new study."""

import asyncio
import random
import shutil
from pathlib import Path

import pytest
from polars.testing import assert_frame_equal

import judges
from tests.helpers import TASK, notes, read_jsonl
from tests.scripted import fill, honest, true_score

GRAMMAR = TASK["dimensions"]["grammar"]
STYLE = {"question": "Is it well put?", "scale": [1, 5]}
TASKS = [
    TASK,
    TASK | {"instructions": "You weigh notes."},
    TASK | {"dimensions": {"grammar": GRAMMAR, "style": STYLE}},
    TASK | {"dimensions": {"grammar": STYLE}, "score_format": "flat"},
]
FILES = [
    notes(6),
    notes(4),
    [row | {"note": f"{row['note']} It is edited."} if n % 3 == 0 else row for n, row in enumerate(notes(6))],
]
PANELS = [["x"], ["x", "y"]]
# These tell what was spent and when, which is the study's history.
HISTORY = {"usage", "pair_usage", "calls"}


class Life:
    """A study, and what has been done to it."""

    def __init__(self, serve, seed):
        self.random = random.Random(seed)
        self.server = serve(self.answer)
        self.task, self.rows, self.panel = TASKS[0], FILES[0], PANELS[1]
        self.ratings = {}  # by rater, item, text, dimension and scale
        self.records = set()
        self.calls_to_live = None

    def answer(self, asked):
        if self.calls_to_live is not None:
            self.calls_to_live -= 1
            if self.calls_to_live == 0:
                asyncio.run_coroutine_threadsafe(self.copy_as_it_lies(), self.loop).result()
        if "preference" in asked.schema["properties"]:
            first, second = (true_score(asked.model, text) for text in list(asked.blocks.values())[-2:])
            schema = asked.schema["properties"]["preference"]
            verdict = "first" if first > second else "second" if second > first else "tie"
            nested = schema["type"] == "object"
            return fill(asked.schema, 0) | {
                "preference": {"score": verdict, "justification": ""} if nested else verdict
            }
        return honest(asked)

    async def copy_as_it_lies(self):
        """This runs between two steps of the command, so the copy is what `kill -9` would leave."""
        shutil.copytree("study", "killed")

    def call(self, command, may_die=False, study="study", **options):
        async def work():
            self.loop = asyncio.get_running_loop()
            members = [self.server.entry(name, concurrency=1) for name in self.panel]
            return await command(self.task, judge=members, study=study, **options)

        self.calls_to_live = self.random.randint(2, 12) if may_die and self.random.random() < 0.4 else None
        result = asyncio.run(work())
        self.calls_to_live = None
        if Path("killed").exists():
            shutil.rmtree("study")
            Path("killed").rename("study")
        return result

    def run(self):
        self.task, self.rows, self.panel = map(self.random.choice, (TASKS, FILES, PANELS))
        self.call(judges.arun, may_die=True, items=self.rows)

    def compare(self):
        self.task = self.random.choice(TASKS)
        self.call(judges.acompare, may_die=True)

    def audit(self):
        self.call(judges.aaudit, may_die=True, only="position")

    def rate(self):
        rater, name = self.random.choice(["ann", "bo"]), self.random.choice(list(self.task["dimensions"]))
        given = [(row, self.random.randint(1, 5)) for row in self.random.sample(self.rows, 6)]
        sheet = [{"item_id": row["item_id"], name: score} for row, score in given]
        judges.import_scores("notes", sheet, name=rater, role="human", study="study")
        self.ratings |= {self.key(rater, row, name): score for row, score in given}

    def key(self, rater, row, name):
        return rater, row["item_id"], row["note"], name, tuple(self.task["dimensions"][name]["scale"])

    def current_ratings(self, rater, row):
        keys = {name: self.key(rater, row, name) for name in self.task["dimensions"]}
        return {name: self.ratings[key] for name, key in keys.items() if key in self.ratings}

    def check_nothing_is_lost(self):
        for row in self.rows:
            shown = judges.show("notes", row["item_id"], study="study")["scores"]
            for rater in ("ann", "bo"):
                stored = shown.filter(judge=rater).select("dimension", "score").rows()
                assert {name: float(score) for name, score in stored} == self.current_ratings(rater, row)
        files = [
            path for path in Path("study").rglob("*_[xy].jsonl") if path.parent.name not in ("replies", "failures")
        ]
        records = {(line.get("fingerprint"), line.get("timestamp")) for path in files for line in read_jsonl(path)}
        assert records >= self.records
        self.records = records

    def finish(self, study):
        """Ask for whatever the study lacks, and give its results."""
        self.call(judges.arun, study=study, items=self.rows)
        self.call(judges.acompare, study=study)
        self.call(judges.aaudit, study=study, only="position")
        return judges.report(study=study)

    def rate_anew(self, study):
        for rater in dict.fromkeys(key[0] for key in self.ratings):
            sheet = [{"item_id": row["item_id"], **self.current_ratings(rater, row)} for row in self.rows]
            if any(len(row) > 1 for row in sheet):
                blank = dict.fromkeys(self.task["dimensions"])
                judges.import_scores("notes", [blank | row for row in sheet], name=rater, role="human", study=study)


@pytest.mark.parametrize("seed", range(8))
def test_no_sequence_of_commands_loses_a_record_or_changes_a_result(serve, seed):
    life = Life(serve, seed)
    life.call(judges.arun, items=life.rows)
    for _ in range(10):
        life.random.choice([life.run, life.run, life.compare, life.audit, life.rate, life.rate])()
        life.check_nothing_is_lost()
    life.panel = PANELS[1]
    lived = life.finish("study")
    life.check_nothing_is_lost()

    life.call(judges.arun, study="new", items=life.rows)
    life.rate_anew("new")
    new = life.finish("new")
    assert set(lived) == set(new)
    for name in set(new) - HISTORY:
        assert_frame_equal(lived[name], new[name], check_row_order=False)
