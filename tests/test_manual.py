"""The manual's examples, taken from its pages and run in a copy of docs/examples against a scripted server.

A block with `title="NAME"` is saved under that name. Other `sh` and `python` blocks are run, unless marked `no-run`.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import zlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import openpyxl
import polars as pl
import pytest
from markdown_it import MarkdownIt

import judges
from tests.helpers import JUDGES, ROOT, cli, need, write_jsonl
from tests.scripted import completion

DOCS = ROOT / "docs"
PAGES = sorted(path.relative_to(DOCS).as_posix() for path in DOCS.rglob("*.md"))
GUIDE = [page for page in PAGES if page.startswith("guide/")]
INSPECT_AI = Path(sys.prefix, "inspect-ai")  # start.py installs it there


@dataclass
class Block:
    language: str
    options: str
    code: str

    @property
    def file(self):
        title = re.search(r'title="([^"]+)"', self.options)
        return title and title[1]

    @property
    def runs(self):
        return self.language in ("sh", "python") and not self.file and "no-run" not in self.options


@cache
def parse(path):
    return MarkdownIt().enable("table").parse(path.read_text(encoding="utf-8"))


def blocks(page):
    fences = [token for token in parse(DOCS / page) if token.type == "fence"]
    return [Block(*token.info.partition(" ")[::2], token.content) for token in fences]


def stand_in(asked):
    """Longer texts score higher, and each model has a little noise of its own. An exam's answer is always B."""
    if not asked.schema or not asked.blocks:
        return "B"
    if "preference" in asked.schema["properties"]:
        *_, first, second = asked.blocks.values()
        return {"preference": "first" if len(first) > len(second) else "second"}
    if "errors" in asked.schema["properties"]:
        return {"errors": [{"span": asked.text, "category": "other", "severity": "minor"}] * (len(asked.text) % 2)}
    noise = zlib.crc32(f"{asked.model} {asked.text}".encode()) % 3 - 1
    return max(1, min(5, round(1 + len(asked.text) / 35 + 0.6 * noise)))


def rate_the_sheets():
    for path in Path("outputs/review").glob("*.xlsx"):
        book = openpyxl.load_workbook(path)
        header, *rows = book["Ratings"].rows
        for number, row in enumerate(rows):
            for name, cell in zip(header, row, strict=True):
                if cell.value is None and name.value not in ("rater", "best_age_group"):
                    cell.value = number % 5 + 1
        book.save(path)


def rate_the_pages():
    """As a browser would save them: beside the example, and for the guide's studies with names in `ratings`."""
    for path in Path().glob("*/review/*.html"):
        sheet = json.loads(re.search(r'type="application/json">(.*?)</script>', path.read_text(encoding="utf-8"))[1])
        origin = {name: sheet[name] for name in ("task", "pairs", "disputed")}
        origin |= {"rater": "ann", "sitting": f"{sheet['id']}-1", "change": 1}
        rows = [
            {each["name"]: each["options"][number % len(each["options"])][0] for each in sheet["questions"]}
            | {"rater": "ann", "rating_page": origin, **row}
            for number, row in enumerate(sheet["rows"])
        ]
        folder = Path("." if path.parts[0] == "outputs" else "ratings")
        folder.mkdir(exist_ok=True)
        write_jsonl(folder / f"{sheet['task']}-ann-{sheet['id']}.jsonl", rows)


class Reader:
    """Follows a page from the top, as a user would."""

    def __init__(self, server):
        self.server = server
        self.names = {"__name__": "example"}

    def follow(self, block):
        code = re.sub(r"http://[\w.-]+:\d+/v1", self.server.url, block.code)
        if block.file or block.runs:
            assert not re.search(r"://|hf:", code.replace(self.server.url, "")), "it would leave this machine"
        if block.file:
            Path(block.file).write_text(code, encoding="utf-8")
        elif block.runs and block.language == "python":
            exec(code, self.names)
        elif block.runs:
            for line in code.splitlines():
                if words := shlex.split(line, comments=True):
                    self.command(*words)

    def command(self, program, *arguments):
        if program == "judges":
            result = cli(
                *(word for each in arguments for word in ("*" in each and sorted(Path().glob(each))) or [each])
            )
            gate_failed = "--gate" in arguments and result.exit_code == 3
            assert result.exit_code == 0 or gate_failed, result.output
            if arguments[0] == "review" and "html" in arguments:
                rate_the_pages()
            elif arguments[0] == "review" and "--pairs" not in arguments:
                rate_the_sheets()
            return
        starts = {"python": [], "pytest": ["-m", "pytest"], "inspect": ["-m", "inspect_ai"]}
        paths = [ROOT]
        if program == "inspect":
            need(INSPECT_AI.is_dir(), "inspect-ai is not installed: run `python start.py test`")
            paths.append(INSPECT_AI)
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, paths))}
        subprocess.run([sys.executable, *starts[program], *arguments], env=environment, check=True)


@pytest.fixture
def reader(serve, monkeypatch):
    server = serve(stand_in, ollama=True)
    monkeypatch.setenv("OLLAMA_HOST", f"127.0.0.1:{server.port}")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("XDG_DATA_HOME", str(Path("data").resolve()))  # where inspect-ai keeps its traces
    shutil.copytree(DOCS / "examples", ".", dirs_exist_ok=True)
    return Reader(server)


def test_the_guide_can_be_followed_from_front_to_back(reader):
    for page in GUIDE:
        for block in blocks(page):
            reader.follow(block)
    assert judges.report()["ranking"].filter(task="support")["system"].to_list() == ["careful", "brief", "curt"]


# The examples of these pages need servers that answer in other ways, and have tests of their own below.
APART = ("reference/integrations.md", "reference/models.md")
WITH_EXAMPLES = [page for page in PAGES if page not in (*GUIDE, *APART) and any(each.runs for each in blocks(page))]


@pytest.mark.parametrize("page", WITH_EXAMPLES)
def test_the_examples_of_a_page_run(reader, page):
    for block in blocks(page):
        reader.follow(block)


def test_the_missing_answers_give_the_sentences_that_are_shown(reader, capsys):
    example, shown = blocks("methods/missing-answers.md")
    reader.follow(example)
    assert capsys.readouterr().out == shown.code


def test_the_assertion_passes_in_pytest(reader):
    for block in blocks("reference/integrations.md"):
        if "test_agent.py" in block.options + block.code:
            reader.follow(block)
    assert len(reader.server.asked) == 3


def test_the_scorer_s_scores_reach_the_log_of_an_inspect_ai_evaluation(reader, monkeypatch):
    """The model's first reply is scored 4, and the judges refuse its second."""

    def script(asked):
        if not asked.schema:
            return completion("An answer.", usage=None, model=asked.model)
        return 4 if "password" in asked.prompt else "I will not judge this."

    reader.server.script = script
    monkeypatch.setenv("INSPECT_LOG_FORMAT", "json")
    for block in blocks("reference/integrations.md"):
        if "support_eval.py" in block.options + block.code:
            reader.follow(block)
    [path] = Path("logs").glob("*support-replies*.json")
    log = json.loads(path.read_bytes())
    [score] = log["results"]["scores"]
    assert log["status"] == "success"
    assert (score["metrics"]["mean"]["value"], score["scored_samples"], score["unscored_samples"]) == (4, 1, 1)


def test_the_judges_with_formats_of_their_own_can_score(reader):
    reader.server.script = lambda asked: "Feedback: Close. [RESULT] 4" if asked.model == "prometheus" else "2"
    for block in blocks("reference/models.md"):
        reader.follow(block)
    assert set(judges.report(study="own")["items"]["accuracy"]) == {3}


@pytest.mark.parametrize("name", ["task.yaml", "panel.yaml"])
def test_the_guide_shows_an_example_file_as_it_is(name):
    shown = [block.code for page in GUIDE for block in blocks(page) if block.file == name]
    assert shown == [(DOCS / "examples" / name).read_text("utf-8")]


def test_the_recipe_for_a_column_adds_it_to_the_file_and_the_page(reader):
    shutil.copytree(ROOT / "judges", "copy/judges")
    for block in blocks("development.md"):
        if block.language == "diff":
            path = Path("copy", re.search(r'file="([^"]+)"', block.options)[1])
            lines = block.code.splitlines(keepends=True)
            before = "".join(line[1:] for line in lines if not line.startswith("+"))
            source = path.read_text(encoding="utf-8")
            assert source.count(before) == 1
            path.write_text(source.replace(before, "".join(line[1:] for line in lines)), encoding="utf-8")
    reader.server.script = lambda asked: 4
    judges.run("task.yaml", "replies.csv")
    subprocess.run([*JUDGES, "report"], env=os.environ | {"PYTHONPATH": "copy"}, check=True)
    assert set(pl.read_csv("outputs/results/support_scale_use.csv")["median"]) == {4}
    assert "median score." in Path("outputs/report.html").read_text(encoding="utf-8")


def anchors(path):
    tokens = parse(path)
    headings = [tokens[n + 1].content for n, token in enumerate(tokens) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(path):
    children = [child for token in parse(path) for child in token.children or ()]
    return [child.attrs[key] for child in children for key in ("href", "src") if key in child.attrs]


def test_the_contents_list_every_page():
    assert set(PAGES) - set(links(DOCS / "README.md")) == {"README.md"}


@pytest.mark.parametrize(
    "name", ["README.md", "CHANGELOG.md", "outputs/README.md", *(f"docs/{page}" for page in PAGES)]
)
def test_links_lead_somewhere(name):
    page = ROOT / name
    broken = []
    for link in links(page):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        if "://" not in link and not (target.exists() and (not anchor or anchor in anchors(target))):
            broken.append(link)
    assert broken == []


def test_the_reward_function_takes_what_trl_passes(reader):
    """GRPOTrainer calls it by keyword, with the data set's other columns, and takes None for no reward."""
    [block] = [block for block in blocks("reference/integrations.md") if block.file == "reward.py"]
    exec(block.code, reader.names)
    reader.server.script = lambda asked: {"Good.": 5, "Fair.": 3}.get(asked.text, "I will not judge this.")
    texts = ["Good.", "Fair.", "Unjudged.", " ", "Good."]
    others = {"completion_ids": [[1, 2]] * 5, "trainer_state": None, "log_metric": print, "topic": ["shoes"] * 5}
    plain = {"prompts": ["Why?"] * 5, "completions": texts}
    conversational = {
        "prompts": [[{"role": "system", "content": "Be kind."}, {"role": "user", "content": "Why?"}]] * 5,
        "completions": [[{"role": "assistant", "content": text}] for text in texts],
    }
    with reader.names["panel"]:
        for batch in (plain, conversational):
            assert reader.names["panel_reward"](**batch, **others) == [5.0, 3.0, None, 1.0, 5.0]
    assert {asked.blocks["Question"] for asked in reader.server.asked} == {"Why?"}
