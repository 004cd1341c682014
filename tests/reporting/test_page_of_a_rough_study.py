"""The page of a study with split votes, failed calls, pairs beside scores, and an audited judge outside its panel."""

import contextlib
from pathlib import Path

import pytest

import judges
from tests.helpers import notes, task
from tests.reporting.everything import DIMENSIONS
from tests.scripted import Scripted

FIRST, SECOND = "x`1", "y`2"
HEBREW = "\u05e9\u05b8\u05c1\u05dc\u05d5\u05b9\u05dd"  # with vowel points
UNPOINTED = "\u05e9\u05dc\u05d5\u05dd"


def _scores(asked):
    text = asked.blocks["Note"]
    if text == "Unanswerable":
        return "I would rather not."
    gain = 3 if asked.model == "outsider" and "10" in text.partition("\n\n")[2] else 0
    polite = "yes" if asked.model == "m" or text.startswith("Note 1") else "no"
    return {
        name: {"score": given, "justification": "So."} for name, given in (("grammar", 5 + gain), ("polite", polite))
    }


@pytest.fixture(scope="module")
def everything(tmp_path_factory):
    with contextlib.chdir(tmp_path_factory.mktemp("rough")):
        rows = [row | {"item_id": f"i{n}"} for n, row in enumerate(notes(30, [FIRST, SECOND]))]
        rows[1]["note"], rows[5]["note"] = "Unanswerable", HEBREW
        server = Scripted(_scores)
        judges.run(task(dimensions=DIMENSIONS), rows, judge=[server.judge("m"), server.judge("n")])
        judges.audit("notes", only=["injection"], judge=server.judge("outsider"))
        server.stop()
        verdicts = [{"first": f"i{n}", "second": f"i{n + 1}", "verdict": "first"} for n in range(0, 60, 2)]
        verdicts += [{"first": f"i{n + 1}", "second": f"i{n}", "verdict": "second"} for n in range(0, 60, 2)]
        judges.import_scores("notes", verdicts, name="z", pairs=True)
        judges.report()
        return Path("outputs").resolve()


@pytest.fixture
def items(page):
    return page.locator('[id="notes/items"]')


def test_a_pass_rate_leads_to_the_items_that_count_in_part_too(page, items):
    shares = page.locator('[id="notes/shares"]')
    assert "an even split is half a pass" in shares.inner_text()
    row = shares.locator("tr", has_text=FIRST).first
    assert row.locator(".figure").inner_text() == f"{(11 + 19 / 2) / 30:.2f}"
    row.get_by_role("link").click()
    assert items.locator(".found").inner_text().startswith("30 of")
    items.get_by_label("Answer").select_option("polite: split")
    assert items.locator(".found").inner_text().startswith("19 of")


def test_a_failed_item_has_its_cause_and_no_gap(items):
    items.get_by_label("Search").fill("unanswerable")
    assert items.locator(".figures").inner_text() == "no score"
    items.locator("summary").click()
    assert [reason[:17] for reason in items.locator(".reason").all_inner_texts()] == ["the call failed: "] * 2


def test_the_summary_tells_scores_from_pairs_and_names_an_outsiders_failed_audit(page):
    summary = page.locator(".answers").inner_text()
    assert f"{FIRST} and {SECOND}" in summary
    assert f"In pairs: The lead of {FIRST} over every other ranked system is beyond chance." in summary
    assert "Outside the panel, audits failed: outsider (injection)." in summary


def test_a_search_ignores_vowel_points(items):
    items.get_by_label("Search").fill(UNPOINTED)
    assert items.locator("summary mark").all_inner_texts() == [HEBREW]


def test_a_reload_keeps_a_longer_list_and_a_link_keeps_the_sorting(page, items):
    ranking = page.locator('[id="notes.ranking"]')
    ranking.get_by_role("button", name="system").click()
    ranking.get_by_role("link", name=FIRST).click()
    items.get_by_text("Show more").click()
    page.reload()
    assert items.locator(".item").count() == 30
    assert ranking.locator("[aria-sort]").get_attribute("data-column") == "system"
