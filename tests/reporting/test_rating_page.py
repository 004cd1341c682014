"""The page to rate on, in real browsers, and the import of what it saves."""

import re
import shutil
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe

import judges
from judges.people.page.build import answer_keys
from tests.helpers import TASK, cli, notes, read_jsonl

HOSTILE = '</script><img src=x onerror="document.title=1"><b>=1+1</b> {{ 7*7 }} &amp;'
DIMENSIONS = {
    "grammar": TASK["dimensions"]["grammar"],
    "true": {"question": f"Is it true? {HOSTILE}", "yes_no": True},
    "tone": {"question": "Which tone?", "choices": {"warm": "Kind", "cold": HOSTILE}},
}
ERRORS = {"question": "Mark them.", "errors": {"categories": ["word", "order"], "severities": {"minor": 1, "major": 5}}}


def study(rows, dimensions=DIMENSIONS, **options):
    """The page for these rows, and what is on it. The study has one score, so that no judge is needed."""
    task = TASK | {"instructions": HOSTILE, "dimensions": dimensions}
    first = next(iter(dimensions))
    score = {"item_id": rows[0]["item_id"], first: 0 if first == "marks" else 1}
    judges.import_scores(task, [score], items=rows, name="m")
    result = judges.review("notes", format="html", **options)
    return Path(result["file"].item()).resolve().as_uri(), result["sheet"]


@pytest.fixture
def sit_down(browser):
    """Opens a page in a browser of one person's own. It must log nothing and load nothing."""
    contexts, noise = [], []

    def sit_down(address, name, context=None, **options):
        if context is None:
            contexts.append(context := browser.new_context(**options))
        page = context.new_page()
        page.on("console", lambda message: noise.append(message.text))
        page.on("pageerror", lambda error: noise.append(str(error)))
        page.on(
            "request", lambda request: request.url.startswith(("file:", "data:", "blob:")) or noise.append(request.url)
        )
        page.goto(address)
        page.keyboard.type(name)
        page.keyboard.press("Enter")
        return page

    yield sit_down
    for context in contexts:
        context.close()
    assert noise == []


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


@pytest.fixture
def saved(browser, downloads):
    """Presses the keys that save a file, and returns its name in the test's own folder."""

    def saved(page, name=None):
        if browser.browser_type.name == "chromium":
            with page.expect_download() as download:
                page.keyboard.press("Control+s")
            download.value.save_as(name := name or download.value.suggested_filename)
            return name
        page.keyboard.press("Control+s")  # a stock Firefox tells of no download, so its folder is watched
        while not (files := [file for file in downloads.glob("*.jsonl") if file.stat().st_size]):
            page.wait_for_timeout(20)
        return str(shutil.move(files[0], name or files[0].name))

    return saved


def answers(rater):
    """By item, what the study has of a person."""
    rows = judges.export("notes", "rows.jsonl")["rows"]
    found = {row["item_id"]: [each for each in row["verdicts"] if each["judge"] == rater] for row in rows.to_dicts()}
    return {item_id: [each["answer"] for each in own] for item_id, own in found.items() if own}


def test_twenty_items_are_rated_by_keyboard_with_a_reload_and_imported_with_no_option(sit_down, saved):
    rows = [row | {"note": f"{row['note']} {HOSTILE}"} for row in notes(10)]
    address, sheet = study(rows)
    page, given = sit_down(address, "Ann <i>"), {}
    for number, row in enumerate(sheet.to_dicts()):
        assert page.locator(".judged").inner_text() == row["note"]
        if number == 3:
            page.keyboard.press("/")
            page.keyboard.type("2 <b>odd</b>")
            page.keyboard.press("Escape")
        press(page, str((number + 1) % 10))
        if number == 10:
            page.reload()
        press(page, "yn"[number % 2], "12"[number % 3 > 0])
        given[row["item_id"]] = [str(number % 10 + 1), "10"[number % 2], ["warm", "cold"][number % 3 > 0]]
    assert "Every item is rated" in page.locator("#end").inner_text()
    assert (page.title(), page.locator("img, main b:not(legend b), i").count()) == ("Rating notes", 0)

    result = cli("import", "notes", file := saved(page))
    assert re.fullmatch(r"notes-Ann_i_-\w{4}\.jsonl", file)
    assert "Imported 20 records from Ann <i>, as human" in result.output
    assert answers("Ann <i>") == given
    verdicts = judges.export("notes", "rows.jsonl")["rows"].filter(item_id=sheet["item_id"][3])["verdicts"][0]
    assert "2 <b>odd</b>" in [each["reason"] for each in verdicts]


def test_skipping_going_back_and_a_closed_tab(sit_down, saved):
    address, sheet = study(notes(2), TASK["dimensions"])
    page = sit_down(address, "ann")
    press(page, "5", "ArrowRight", "7", "Backspace", "8", "9")
    assert "1 of 4 is unfinished" in page.locator("#end").inner_text()
    context = page.context
    page.close()
    assert sit_down(address, "bo", context).locator("#rated").inner_text() == "0 of 4 rated"
    page = sit_down(address, "ANN", context)
    page.locator("#resume").click()
    assert page.locator("#place").inner_text() == "Item 2 of 4"
    page.keyboard.down("1")
    page.keyboard.down("1")  # held down
    judges.import_scores("notes", saved(page))
    assert answers("ann") == dict(zip(sheet["item_id"], ([5], [1], [8], [9]), strict=True))


def test_no_raters_file_replaces_anothers(sit_down, saved):
    address, sheet = study(notes(2), TASK["dimensions"])
    first, namesake, other = (sit_down(address, name) for name in ("ann", "ann", "bo"))
    for page, key in ((first, "1"), (namesake, "1"), (other, "3")):
        press(page, key)
    early = saved(first, "early.jsonl")
    press(first, "ArrowLeft", "4", "4")
    files = [saved(first, "late.jsonl"), early, saved(other)]
    assert "early.jsonl is passed over" in cli("import", "notes", *files).output
    with pytest.raises(judges.InputError, match="someone called ann has rated the same page in another browser"):
        judges.import_scores("notes", saved(namesake))
    judges.import_scores("notes", saved(namesake), name="ann b")
    press(namesake, "2")
    assert judges.import_scores("notes", [*files, saved(namesake)])["imported"].rows() == [("ann b", "human", 1)]
    assert [[answers(name).get(item_id) for item_id in sheet["item_id"][:2]] for name in ("ann", "ann b", "bo")] == [
        [[4], [4]],
        [[1], [2]],
        [[3], None],
    ]


def test_a_later_save_brings_only_what_has_changed_and_a_lone_note_is_told(sit_down, saved):
    address, sheet = study(notes(2), TASK["dimensions"])
    page, elsewhere = sit_down(address, "ann"), sit_down(address, "ann")
    press(page, "1")
    judges.import_scores("notes", saved(page))
    press(elsewhere, "5")
    judges.import_scores("notes", saved(elsewhere), name="ann")
    press(page, "/", *"broken", "Escape", "ArrowRight", "3")
    assert (
        "notes with no answer, which the study does not keep. line 2: broken"
        in cli("import", "notes", saved(page)).output
    )
    assert answers("ann") == {sheet["item_id"][0]: [5], sheet["item_id"][2]: [3]}


def test_a_file_is_checked_against_the_texts_and_the_rubric_of_any_study(sit_down, saved, server):
    blocks = [{"field": "rater", "heading": "By"}, {"field": "rubric", "heading": "Rubric"}, TASK["blocks"][1]]
    task = TASK | {"blocks": blocks}
    rows = [{"item_id": f"n{n}", "rater": f"Q{n}", "rubric": "Be exact.", "note": "It is -1.5."} for n in range(2)]
    judges.run(task, rows, judge=[server.judge("m"), server.judge("other")])
    page = sit_down(Path(judges.review("notes", format="html", disputed=True)["file"].item()).resolve().as_uri(), "ann")
    press(page, "4", "4")
    file = saved(page)
    assert {row["item_id"] for row in read_jsonl(file)}.isdisjoint({"n0", "n1"})

    reversed_ = task | {"dimensions": {"grammar": {"question": "Is it wrong?", "scale": [1, 10]}}}
    judges.run(reversed_, rows, judge=server.judge(), study="reworded")
    said = cli("import", "notes", file, "--study", "reworded").output
    assert "Imported 2 records from ann" in said
    assert "another wording of grammar" in said
    assert judges.report(study="reworded")["people"]["sample"].unique().to_list() == ["disputed"]
    judges.run(task, [row | {"note": "It is 15."} for row in rows])
    with pytest.raises(judges.InputError, match="its 'note' is not that of the item"):
        judges.import_scores("notes", file)


def test_pairs_stand_side_by_side_and_take_one_key(sit_down, saved):
    address, sheet = study(notes(3, ["first-model", "other-model"]), pairs=True)
    assert "first-model" not in Path("outputs/review/notes_pairs_random.html").read_text(encoding="utf-8")
    page = sit_down(address, "ann")
    left, right = (side.bounding_box() for side in page.locator(".judged").all())
    assert (left["y"], left["x"] < right["x"]) == (right["y"], True)
    press(page, "1", "2", "3")
    judges.import_scores("notes", saved(page))
    pairs = judges.export("notes", "pairs.jsonl", pairs=True)["rows"]
    assert dict(pairs.select("topic", "chosen").rows()) == {
        sheet["topic"][0]: sheet["note (first)"][0],
        sheet["topic"][1]: sheet["note (second)"][1],
        sheet["topic"][2]: None,
    }


def test_errors_are_marked_by_typing_or_selecting_and_a_long_scale_takes_a_number(sit_down, saved):
    text = "🦊 the fox\r\nand the hen"
    dimensions = {"marks": ERRORS, "grade": {"question": "How good?", "scale": [0, 100]}}
    address, sheet = study([row | {"note": text} for row in notes(1)], dimensions)
    page = sit_down(address, "ann")
    press(page, "w", *"the", "Tab", "ArrowDown", "Tab", "Tab", "ArrowDown", "Enter")
    page.evaluate("""() => {
        const text = document.querySelector(".judged").firstChild;
        getSelection().setBaseAndExtent(text, 6, text, 15);
    }""")
    page.wait_for_function("() => document.querySelector('.marking input').value")
    press(page, "Enter")
    assert page.locator("mark").all_text_contents() == ["fox\r\nand", "the"]
    press(page, "n", *"101", "Enter", "Backspace", "ArrowDown", "Enter", "n", "ArrowDown", *"73", "Enter")
    judges.import_scores("notes", saved(page))
    stored = {record["item_id"]: record["scores"] for record in read_jsonl("outputs/notes_human/notes_ann.jsonl")}
    first, second = (stored[item_id] for item_id in sheet["item_id"])
    marks = [(each["start"], each["end"], each["severity"]) for each in first["marks"]["score"]]
    assert (marks, first["grade"]["score"]) == ([(15, 18, "major"), (6, 14, "major")], 10)
    assert (second["marks"]["score"], second["grade"]["score"]) == ([], 73)


def test_space_scrolls_the_text_and_not_the_questions(sit_down):
    address, _ = study([row | {"note": "A line.\n" * 100} for row in notes(1)])
    page = sit_down(address, "ann", viewport={"width": 1200, "height": 400})
    press(page, "Space")
    assert page.evaluate("[scrollY > 200, document.getElementById('answers').scrollTop]") == [True, 0]


@pytest.mark.parametrize("browser", ["chromium"], indirect=True)  # a stock Firefox takes no taps from a test
def test_a_phone_can_rate_by_touch(sit_down):
    address, _ = study([row | {"note": "x" * 300} for row in notes(1)])
    page = sit_down(address, "ann", viewport={"width": 360, "height": 640}, has_touch=True)
    for label in ("7", "yes", "cold"):
        page.get_by_role("button", name=re.compile(f"^{label}")).tap()
    assert page.locator("#rated").inner_text() == "1 of 2 rated, not yet in a file"
    assert page.evaluate("[document.documentElement.scrollWidth <= innerWidth, scrollY]") == [True, 0]


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_axe_finds_nothing_serious(sit_down, scheme):
    address, _ = study(notes(1), DIMENSIONS | {"marks": ERRORS, "grade": {"question": "How?", "scale": [0, 100]}})
    page = sit_down(address, "", color_scheme=scheme)
    found = []
    for keys in ([], [*"ann", "Enter", *"5y1w", *"No", "Enter"], ["ArrowRight"] * 2):
        press(page, *keys)
        found += Axe().run(page).response["violations"]
    assert page.locator("#end").is_visible()
    assert [(each["id"], each["nodes"][0]["html"]) for each in found if each["impact"] in ("serious", "critical")] == []


@pytest.mark.parametrize(
    ("answers", "are_numbers", "keys"),
    [
        (range(1, 11), True, "1234567890"),
        (range(11), True, "0123456789a"),
        (range(-2, 3), True, "ab012"),
        (["no", "yes"], True, "ny"),
        (["good", "1", "B", "/"], False, "21b3"),
    ],
)
def test_each_answer_has_a_key_of_its_own(answers, are_numbers, keys):
    assert answer_keys(list(map(str, answers)), are_numbers) == list(keys)
