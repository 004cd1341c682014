"""Wide tables with long names stay readable on a desktop, on a phone and on paper."""

import contextlib
from pathlib import Path

import pypdfium2
import pytest

import judges
from tests.helpers import notes, task
from tests.reporting.reading import section, shown, unfolded

DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 360, "height": 700}
SIX = ["relevance", "coherence", "empathy", "surprise", "engagement", "complexity"]
MANY = [f"{name}{n}" for n in "123" for name in SIX]
SYSTEMS = ["HuggingFaceTB/SmolLM2-1.7B-Instruct", "anthropic_claude_opus_20240229", "BertGeneration"]
LAST_SCORE = 4.37
BROKEN_WORDS = r"""cells => cells.flatMap((cell) => {
    const texts = document.createTreeWalker(cell, NodeFilter.SHOW_TEXT), broken = [];
    while (texts.nextNode()) for (const word of texts.currentNode.data.matchAll(/[\p{L}\d]+/gu)) {
        const range = new Range();
        range.setStart(texts.currentNode, word.index);
        range.setEnd(texts.currentNode, word.index + word[0].length);
        if (new Set([...range.getClientRects()].map((box) => Math.round(box.top))).size > 1) broken.push(word[0]);
    }
    return broken;
})"""
CUT_OFF = "boxes => boxes.filter((box) => box.scrollWidth > box.clientWidth + 1).map((box) => box.textContent)"


@pytest.fixture(scope="module")
def wide(tmp_path_factory):
    with contextlib.chdir(tmp_path_factory.mktemp("wide")):
        rows = [row | {"item_id": f"i{n}"} for n, row in enumerate(notes(6, SYSTEMS))]
        for name, dimensions in (("six", SIX), ("many", MANY)):
            file = task(name=name, dimensions={each: {"question": "Well?", "scale": [1, 5]} for each in dimensions})
            for rater, role in (("OrcaPlatypus", "primary"), ("Beluga-13B", "primary"), ("slot-1", "human")):
                scores = [
                    {"item_id": row["item_id"]}
                    | {each: 1.33 + (n + len(each) * len(rater)) % 4 for each in dimensions}
                    | {dimensions[-1]: LAST_SCORE}
                    for n, row in enumerate(rows)
                ]
                judges.import_scores(file, scores, items=rows, name=rater, role=role)
        return Path(judges.report().study).resolve()


def unfold_all(page, size):
    """Every table, and the first entry of each list."""
    page.set_viewport_size(size)
    page.evaluate("""() => {
        for (const list of document.querySelectorAll(".browser")) list.querySelector(".item summary").click();
        document.querySelectorAll("details").forEach((each) => { each.open ||= each.childElementCount > 1; });
        dispatchEvent(new Event("resize"));
    }""")


def printed(page):
    """The text that lies within the sheets of a PDF."""
    if page.context.browser.browser_type.name != "chromium":
        pytest.skip("Playwright prints only with Chromium")
    return "".join(sheet.get_textpage().get_text_bounded() for sheet in pypdfium2.PdfDocument(page.pdf(format="A4")))


@pytest.mark.parametrize("size", [DESKTOP, PHONE], ids=["desktop", "phone"])
@pytest.mark.parametrize(("name", "dimensions"), [("six", SIX), ("many", MANY)])
def test_a_printed_item_has_every_score(visit, wide, name, dimensions, size):
    page = visit(wide)
    page.set_viewport_size(size)
    items = section(page, f"{name}/items")
    page.evaluate("void (window.print = () => {})")
    unfolded(items, shown(items)[0]).get_by_text("Print this item").click()
    text = printed(page)
    assert [each for each in dimensions if each not in text] == []
    assert (text.count(str(LAST_SCORE)), "Ranking" in text) == (5, False)  # three raters, the panel and the people


def test_a_printed_report_has_the_last_column_of_a_wide_table(visit, wide):
    text = printed(visit(wide))
    means = text.split("Means per dimension")[2].partition("Neighbours")[0]
    assert (MANY[-1] in means, means.count(str(LAST_SCORE))) == (True, len(SYSTEMS))


def test_on_a_desktop_no_table_is_cut_off(visit, wide):
    page = visit(wide)
    unfold_all(page, DESKTOP)
    assert page.locator("[data-task=six] .scroll, .item .scroll").evaluate_all(CUT_OFF) == []
    text, table = (section(page, "six/items").locator(each).first.bounding_box() for each in (".text", ".votes"))
    assert text["x"] + text["width"] < table["x"]


def test_on_a_phone_no_word_is_broken_and_an_items_scores_are_in_view(visit, wide):
    page = visit(wide)
    unfold_all(page, PHONE)
    assert page.locator("td, th:not(.votes th), dt").evaluate_all(BROKEN_WORDS) == []
    assert section(page, "six/items").locator(".votes").is_visible()
    assert section(page, "six/items").locator(".scroll").evaluate_all(CUT_OFF) == []


@pytest.mark.parametrize("study", ["everything", "wide"])
def test_on_a_phone_every_rows_name_and_main_figure_stay_in_view(visit, everything, wide, study):
    page = visit({"everything": everything, "wide": wide}[study])
    unfold_all(page, PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    for scrolled in (0, 5000):
        lost = page.locator(".scroll").evaluate_all(
            """(boxes, scrolled) => boxes.filter((box) => {
                box.scrollLeft = scrolled;
                const [name, figure] = ["td.naming", "td.figure"].map((cell) => box.querySelector(cell));
                const [left, right] = [name, figure ?? name].map((cell) => cell.getBoundingClientRect());
                const isCovered = figure && !scrolled && left.right > right.left + 1;
                return left.left < 0 || right.right > innerWidth || isCovered;
            }).map((box) => box.firstChild.id)""",
            scrolled,
        )
        assert lost == []


def test_on_a_phone_a_row_that_has_two_names_keeps_both(visit, wide):
    page = visit(wide)
    unfold_all(page, PHONE)
    name, against = section(page, "six.differences").locator("tbody tr").first.locator("td").all()[:2]
    under_the_name = name.evaluate("cell => getComputedStyle(cell, '::after').display + cell.dataset.gathered")
    assert under_the_name.replace("\u200b", "") == f"blockagainst: {against.text_content()}"
    assert not against.is_visible()
