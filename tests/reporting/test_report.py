"""What `report` writes and says, as far as that needs no browser."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import polars as pl
import pytest

import judges
from judges.common.errors import some
from tests.helpers import DATA, cli, items, needs_data, notes, task
from tests.reporting.everything import SYSTEMS


def page_text():
    return Path("outputs/report.html").read_text(encoding="utf-8")


def imported(score_of, systems="abc", groups=40, **options):
    rows = notes(groups, systems)
    scores = [
        {"item_id": row["item_id"], "grammar": score_of(row["system"], n // len(systems))} for n, row in enumerate(rows)
    ]
    return judges.import_scores(task(), scores, items=rows, name="m", **options)


def test_result_files_hold_text_and_charts_are_saved(everything):
    results = everything / "results"
    assert "\n'=1+1," in (results / "notes_ranking.csv").read_text()
    assert r"\<b\>\$bold\$\</b\> \| #1f63b5" in (results / "notes_ranking.md").read_text()
    assert r"\$bold\$" in (results / "notes_ranking.tex").read_text()
    assert SYSTEMS[1] in ElementTree.parse(results / "notes_ranking.svg").getroot().itertext()


def test_a_large_study_keeps_to_its_room_and_holds_the_items_that_it_links_to(everything, monkeypatch):
    shutil.copytree(everything, "outputs")
    monkeypatch.setattr("judges.reporting.page.build.ITEM_BYTES", 40_000)
    judges.report()
    held = json.loads(page_text().split('<script type="application/json">')[1].split("</script>")[0])["items"]
    examples = pl.read_csv("outputs/bias_audit/notes_examples.csv")
    assert {"item-7", *examples["item_id"]} <= {item["id"] for item in held}
    assert f"This page holds {len(held)} of 60 items" in page_text()


def test_examples_move_the_way_of_the_effect_and_end_with_their_audit(serve):
    def script(asked):
        number = int(asked.blocks["Topic"].split()[1])
        is_reversed = next(iter(asked.blocks)) == "Note"
        return 6 + is_reversed * (4 if number == 0 else -2)

    judge = serve(script).judge()
    judges.run(task(), items(30), judge=judge)
    finding = judges.audit("notes", only="position")["findings"].row(0, named=True)
    assert finding["observed"].startswith("With the blocks in reverse order, its overall score fell by 1.80 points")
    judges.audit("notes", only="length")
    examples = pl.read_csv("outputs/bias_audit/notes_examples.csv").filter(audit="position")
    assert examples.select("answer_before", "answer_after").rows() == [(6, 4)] * 3
    assert examples["order_after"][0].startswith("Blocks: Note, Topic.")
    judges.report()
    assert "Examples, before and after" in page_text()
    judges.run(task(instructions="Another rubric."), judge=judge)
    judges.report()
    assert "Examples, before and after" not in page_text()


def test_a_tie_is_not_told_apart_from_itself():
    result = imported(lambda system, group: (3 if system == "c" else 7) + group % 2)
    assert result.headline[0].startswith("a and b tie for first of 3")
    assert result.headline[1] == "There is no lead among a and b. a is clearly ahead of c."


def test_a_tiny_p_value_is_not_zero():
    imported(lambda system, group: "cba".index(system) * 3 + 2 + group % 2)
    judges.report()
    assert ">&lt;0.001</td>" in page_text()
    assert ">0.000</td>" not in page_text()


def test_a_long_list_has_one_and():
    assert some(list("abc"), 2, " and ") == "a and b and 1 more"
    assert some(list("abc"), 2) == "a, b, and 1 more"


def test_records_that_are_left_out_count_as_failed():
    imported(lambda system, group: 5 + group % 3)
    path = Path("outputs/notes_panel/notes_m.jsonl")
    path.write_text(path.read_text().replace('"error":null', '"error":"timeout"', 10))
    result = judges.report()
    assert "Error records are left out: 10 of m." in result.warnings
    assert result["usage"].select("records", "failed").row(0) == (110, 10)


def test_the_terminal_leads_with_the_answer_and_the_ranking():
    imported(lambda system, group: "cba".index(system) * 2 + 3 + group % 2)
    lines = cli("report").stdout.splitlines()
    assert lines[0].startswith("a ranks first of 3")
    assert lines[1].startswith("Its lead over every other system is beyond chance")
    assert lines[2:4] == ["", "Ranking: notes"]
    assert sum("ranks first" in line for line in lines) == 1


@pytest.mark.parametrize(("options", "warned"), [({"limit": 20}, False), ({"limit": 20, "budget": 0.0005}, True)])
def test_a_limit_warns_only_of_items_that_something_else_left_out(server, options, warned):
    judge = server.entry("m", price=[1, 1], concurrency=1)
    for result in (judges.run(task(), items(30), judge=judge, **options), judges.report()):
        assert any("was not asked about" in warning for warning in result.warnings) == warned
        assert ("The run was limited, so these results cover 20 of the 60 items." in result.summary) != warned


def test_reports_in_two_threads_leave_matplotlibs_settings_alone():
    for study in "12":
        imported(lambda system, group: 5 + group % 3, systems="abcdefghij", groups=5, study=study)
    with matplotlib.rc_context({"font.size": 21, "backend": "agg"}), ThreadPoolExecutor(2) as threads:
        before = dict(matplotlib.rcParams)
        for _ in range(3):
            list(threads.map(lambda study: judges.report(study=study), "12"))
            assert dict(matplotlib.rcParams) == before
    assert Path("1/results/notes_ranking.svg").read_bytes() == Path("2/results/notes_ranking.svg").read_bytes()


def test_an_item_that_counts_as_unscored_is_listed_and_those_never_due_are_counted():
    rows = notes(10, "ab")
    scores = [{"item_id": row["item_id"], "grammar": 5} for row in rows[1:-2]]
    assert judges.import_scores(task(), scores, items=rows, name="m")["missing"]["unscored"].sum() == 1
    judges.report()
    assert f'"id":"{rows[0]["item_id"]}"' in page_text()
    assert "The list leaves out 2 items, which the panel has not judged." in page_text()


def overview():
    judges.import_scores(task(name="second"), [row | {"grammar": 5} for row in notes()], name="m")
    judges.report()
    return page_text().split('id="overview"')[1].split("</dd>")[0]


@pytest.mark.parametrize(("lead", "doubted"), [(0, True), (3, False)])
def test_the_overview_doubts_a_first_place_that_may_be_chance(lead, doubted):
    imported(lambda system, group: 2 + (group * (2 + "abc".index(system))) % 5 + (system == "b") * (lead + (group < 2)))
    assert ("b ranks first" in (first := overview()), "but its lead may be chance." in first) == (True, doubted)


@pytest.mark.parametrize(("wins", "doubted"), [(22, True), (36, False)])
def test_the_overview_doubts_a_first_place_in_pairs_too(wins, doubted):
    verdicts = [
        {
            "first": f"{first}{n}",
            "second": f"{second}{n}",
            "verdict": "first" if (n < wins) == (first == "a") else "second",
        }
        for n in range(40)
        for first, second in ("ab", "ba")
    ]
    judges.import_scores(task(), verdicts, items=notes(40), name="m", pairs=True)
    assert ("a ranks first" in (first := overview()), "but its lead may be chance." in first) == (True, doubted)
    votes = [each | {"verdict": "second" if n < 21 else "first"} for n, each in enumerate(verdicts[::2])]
    result = judges.import_scores("notes", votes, role="human", name="ann", pairs=True)
    assert "The people's verdicts put b first, but its lead may be chance." in result.headline[1]


@needs_data
def test_a_study_of_experts_alone_says_that_they_rated_and_that_the_lead_is_open():
    judges.import_scores("mqm", DATA / "wmt-mqm" / "mqm_ted_ende.slice.tsv", role="human")
    assert "but its lead may be chance." in overview()
    assert "People gave 1,414 ratings, and no model has scored these items yet" in page_text()


def test_the_page_says_what_is_lacking_and_denies_nothing_that_the_study_has():
    def page_after(rows, **options):
        judges.import_scores(task(), [row | {"grammar": 1 + n % 9} for n, row in enumerate(rows)], **options)
        judges.report()
        return page_text()

    rows = notes(10)
    assert "People gave 10 ratings, and no model" in page_after(rows[:10], items=rows, role="human", name="ann")
    page = page_after(rows[10:], role="baseline", name="base")
    assert "People gave 10 ratings, but none is of a score that a model gave too" in page
    assert "There is no panel to set against base yet" in page
    assert "No model has judged" not in page
    assert "Against people, base&#39;s rank correlation" in page_after(rows, role="baseline", name="base")


def test_people_are_a_second_opinion():
    assert "no second opinion" in " ".join(imported(lambda system, group: 5 + group % 3).summary)
    rated = judges.import_scores("notes", [{"item_id": "a0", "grammar": 5}], role="human", name="ann")
    assert "no second opinion" not in " ".join(rated.summary)
