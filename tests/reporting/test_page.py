"""The report in a real Chromium."""

import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from playwright.sync_api import sync_playwright

import judges
from tests.comparing.test_compare import earlier_writer
from tests.helpers import need, notes, panel, task, write_jsonl

MARKUP = "</script><script>window.broken=1</script><img src=http://127.0.0.1:1/x onerror='window.broken=1'><!-- &amp;"
SYSTEMS = ["=1+1", "<b>$bold$</b> | #1f63b5"]
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture
def study(serve):
    rows = [row | {"item_id": f"item-{n}"} for n, row in enumerate(notes(15, SYSTEMS))]
    rows[7]["note"] = MARKUP

    def script(asked):
        score = 1 if asked.text == MARKUP and asked.model == "x" else 10 if "Note 9 is by writer 0" in asked.text else 6
        return {"grammar": {"score": score, "justification": f"Because of {asked.text}"}}

    server = serve(script)
    judged = panel(server.entry("x", family="acme"), server.entry("y"), system_families={"=1+1": "acme"})
    judges.run(task(), write_jsonl("f.jsonl", rows), panel=judged)
    judges.audit("notes", only="length")
    judges.report()


@pytest.fixture
def page(study):
    path = need(shutil.which("chromium") or shutil.which("google-chrome"), "Chromium is not on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=QUIET)
        page, noise = browser.new_page(), []
        page.on("console", lambda message: noise.append(message.text))
        page.on("pageerror", lambda error: noise.append(str(error)))
        page.on("request", lambda request: request.url.endswith("report.html") or noise.append(request.url))
        page.goto(Path("outputs/report.html").resolve().as_uri())
        yield page
        browser.close()
    assert noise == []


@pytest.fixture
def compared(serve):
    judges.compare(task(name="paired"), notes(12, SYSTEMS), judge=serve(earlier_writer).judge(), study="outputs")


def test_strengths_and_order_bias_are_on_the_page(compared, page):
    section = page.locator("section", has=page.get_by_role("heading", name="Strengths in pairs"))
    assert section.locator("table").first.locator("td:nth-child(2)").all_inner_texts() == SYSTEMS
    assert section.locator("figure svg").is_visible()
    assert section.get_by_role("columnheader", name="picks first").is_visible()
    assert "pair_position" in page.locator(".scorecard dt").all_inner_texts()


def shown(page):
    return page.locator(".item").evaluate_all("items => items.map(item => item.dataset.id)")


def test_search_filter_and_sort(page):
    assert (shown(page)[0], len(shown(page))) == ("item-7", 20)
    page.get_by_text("Show more").click()
    assert len(shown(page)) == 30
    page.get_by_label("Order").select_option("high")
    assert shown(page)[0] == "item-18"
    page.get_by_label("System", exact=False).last.select_option("=1+1")
    assert len(shown(page)) == 15
    page.get_by_label("Search").fill("NOTE 12")
    assert "item-24" in shown(page)
    assert len(shown(page)) <= 2


def test_users_text_stays_text(page):
    page.locator(".item summary").first.click()
    assert page.locator(".item .text").nth(1).inner_text() == MARKUP
    assert page.locator(".item .reason").first.inner_text() == f"grammar: Because of {MARKUP}"
    assert page.evaluate("[window.broken, document.images.length]") == [None, 0]
    assert set(SYSTEMS) <= set(page.locator("figure text").all_text_contents())


def test_the_first_screen_a_phone_and_the_dark(page):
    assert "=1+1 ranks first" in page.locator(".answers").inner_text()
    assert page.locator(".answers").bounding_box()["y"] < 200
    assert "judges review notes" in page.locator(".missing").all_inner_texts()[-1]
    assert page.locator(".warnings").inner_text().count("<code>") == 0
    assert page.locator(".warnings code").all_inner_texts() == ["judges audit TASK --only family"]
    page.set_viewport_size({"width": 360, "height": 700})
    page.locator("details").evaluate_all("all => all.forEach(details => details.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.emulate_media(color_scheme="dark")
    assert page.locator("figure text").last.evaluate("text => getComputedStyle(text).fill") == "rgb(155, 166, 181)"


def test_result_files_hold_text_and_charts_are_saved(study):
    assert "\n'=1+1," in Path("outputs/results/notes_ranking.csv").read_text()
    assert r"\<b\>\$bold\$\</b\> \| #1f63b5" in Path("outputs/results/notes_ranking.md").read_text()
    assert r"\$bold\$" in Path("outputs/results/notes_ranking.tex").read_text()
    assert SYSTEMS[1] in ElementTree.parse("outputs/results/notes_ranking.svg").getroot().itertext()


def test_a_large_study_keeps_to_its_room_and_says_what_it_holds(study, monkeypatch):
    monkeypatch.setattr("judges.reporting.page.build.ITEM_BYTES", 2500)
    judges.report()
    html = Path("outputs/report.html").read_text(encoding="utf-8")
    held = json.loads(html.split('<script type="application/json">')[1].split("</script>")[0])["items"]
    assert "item-7" in [item["id"] for item in held]
    assert f"This page holds {len(held)} of 30 scored items" in html
