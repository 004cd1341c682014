"""Reading the audits of several judges, in real browsers."""

import contextlib
from pathlib import Path

import pytest
from playwright.sync_api import expect

import judges
from tests.helpers import notes, panel, task
from tests.reporting.reading import rows_of, section, shown
from tests.scripted import Scripted, true_score

SYSTEMS = ["llama-small", "llama-large", "p", "q"]


def _scores(asked):
    """`swayed` gives more when the note or the top level comes first."""
    score = true_score("all", asked.blocks["Note"])
    is_reordered = next(iter(asked.blocks)) == "Note" or asked.prompt.index("10: yes") < asked.prompt.index("1: no")
    return score + 3 * (asked.model == "swayed" and is_reordered)


@pytest.fixture(scope="module")
def everything(tmp_path_factory):
    with contextlib.chdir(tmp_path_factory.mktemp("audits")):
        server = Scripted(_scores)
        members = panel(server.entry("llama3"), server.entry("steady"), server.entry("swayed"))
        judges.run(task(), notes(10, SYSTEMS), panel=members)
        judges.audit("notes", only=["stability", "position", "family", "rubric"])
        server.stop()
        return Path(judges.report().study).resolve()


@pytest.fixture
def audits(page):
    return section(page, "notes/audits")


def test_the_grid_and_the_findings_have_the_failures_first(audits):
    grid = audits.locator(".grid")
    assert grid.locator("th").all_inner_texts()[:3] == ["judge", "position", "rubric"]
    (first, outcomes), *others = rows_of(grid).items()
    assert (first, outcomes[:2], len(others)) == ("swayed", ["fail", "fail"], 2)
    assert not any("fail" in outcomes for _, outcomes in others)
    assert audits.locator(".finding:visible > p > b").all_inner_texts() == ["swayed: position", "swayed: rubric"]


def test_each_cell_leads_to_its_finding(audits):
    names = audits.locator(".grid th").all_inner_texts()[1:]
    for judge in ("swayed", "steady"):
        for audit, cell in zip(names, audits.locator(".grid tr", has_text=judge).locator("a").all(), strict=True):
            cell.click()
            finding = audits.locator(".finding", has_text=f"{judge}: {audit}")
            expect(finding).to_be_focused()
            expect(finding).to_be_in_viewport()


def orders(audits, audit):
    """The lines before and after in the first example, and those that are highlighted."""
    finding = audits.locator(".finding", has_text=f"swayed: {audit}")
    finding.get_by_text("Examples, before and after").click()
    example = finding.locator(".example").first
    sides = [
        [line.strip() for line in side.locator("span").all_inner_texts()] for side in example.locator(".order").all()
    ]
    return *sides, [line.strip() for line in example.locator(".changed").all_inner_texts()]


def test_an_example_of_position_shows_the_blocks_in_both_orders(audits):
    before, after, highlighted = orders(audits, "position")
    topic, note = "Topic: Topic 0", "Note: Note 0 is by writer 0. It ends here."
    assert (before[1:], after[1:], highlighted) == ([topic, note], [note, topic], [topic, topic])


def test_an_example_of_rubric_shows_the_levels_in_both_orders(audits):
    before, after, highlighted = orders(audits, "rubric")
    assert (before[-2:], after[-2:], highlighted) == (["1: no", "10: yes"], ["10: yes", "1: no"], ["1: no"] * 2)


def test_family_names_the_judges_own_systems(page, audits):
    audits.get_by_text("llama3: the audits").click()
    assert audits.locator(".family").all_inner_texts() == ["The systems of its family: llama-small, llama-large."]
    audits.locator(".family").get_by_role("link", name="llama-large").click()
    assert sorted(shown(section(page, "notes/items"))) == [f"llama-large{n}" for n in range(10)]


def test_family_names_them_for_pairs_too(report):
    shown_as = (("llama-small0", "p0"), ("p0", "llama-small0"))
    verdicts = [{"first": first, "second": second, "verdict": "first"} for first, second in shown_as]
    judges.import_scores(task(), verdicts, items=notes(1, ["llama-small", "p"]), name="llama3", pairs=True)
    link = report().locator(".family a")
    assert (link.text_content(), "pairs_system=llama-small" in link.get_attribute("href")) == ("llama-small", True)
