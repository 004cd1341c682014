"""Imported scores and verdicts reach the right rater, item and dimension, or the file is refused."""

import json
from pathlib import Path

import pytest

import judges
from judges import InputError
from tests.helpers import TASK, cli, notes, panel, read_jsonl, snapshot, write_jsonl, write_yaml

SCALE = {"question": "Is it good?", "scale": [1, 5]}
ONE = {
    "name": "t",
    "instructions": "You assess texts.",
    "blocks": [{"field": "prompt", "heading": "Prompt"}, {"field": "text", "heading": "Text", "judged": True}],
    "group_field": "prompt",
    "dimensions": {"quality": SCALE},
}
TWO = ONE | {"dimensions": {"quality": SCALE, "style": SCALE}}
TEXTS = ["Save it", "Opens file", "Quit", "Undo that"]
ITEMS = [{"id": n, "system": "ab"[n % 2], "prompt": f"p{n // 2}", "text": text} for n, text in enumerate(TEXTS)]
MANY = [{"id": n, "system": "ab"[n % 2], "prompt": f"p{n // 2}", "text": f"This is text {n}."} for n in range(40)]
VOTES = "prompt,first,second,verdict"


def saved(name, text, encoding="utf-8"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text, encoding=encoding)
    return name


def imported(file, task=ONE, **options):
    return judges.import_scores(task, file, **{"items": ITEMS} | options)


def column(result, name="quality"):
    return {item_id: value for item_id, value in result["items"].select("item_id", name).rows() if value is not None}


def answers(name, folder="t_human"):
    """A rater's stored answers and reasons, by item and dimension."""
    return {
        (record["item_id"], dimension): (said["score"], said["justification"])
        for record in read_jsonl(f"outputs/{folder}/t_{name}.jsonl")
        for dimension, said in record["scores"].items()
        if said["score"] is not None
    }


# Whose they are


@pytest.mark.parametrize("bobs", ["bob/sheet.csv", "ann/sheet.tsv", "bob/Sheet.csv"])
@pytest.mark.parametrize(
    ("options", "anns_rows", "bobs_rows"),
    [
        ({}, "id,quality\n0,5\n", "id,quality\n0,1\n"),
        ({}, "id,quality\n0,5\n", "id,quality\n1,1\n"),
        ({"pairs": True}, f"{VOTES}\np0,a,b,first\n", f"{VOTES}\np0,a,b,second\n"),
    ],
)
def test_a_second_file_of_the_same_name_is_refused(bobs, options, anns_rows, bobs_rows):
    imported(saved("ann/sheet.csv", anns_rows), role="human", **options)
    before = snapshot()
    with pytest.raises(InputError, match="name="):
        imported(saved(bobs, bobs_rows), role="human", **options)
    assert snapshot() == before
    assert imported(bobs, role="human", name="bob", **options)["imported"]["judge"].to_list() == ["bob"]


def test_the_same_file_or_a_named_one_corrects_a_rater():
    for score in (5, 4):
        assert column(imported(saved("ann/sheet.csv", f"id,quality\n0,{score}\n"), role="human")) == {"0": score}
    assert column(imported(saved("new/sheet.csv", "id,quality\n0,3\n"), role="human", name="sheet")) == {"0": 3}


@pytest.mark.parametrize("pairs", [False, True])
def test_another_person_s_file_saved_over_the_first_is_refused(pairs):
    def sheet(changed):
        if pairs:
            rows = [VOTES, *(f"p{n},a,b,{'tie' if n < changed else 'first'}" for n in range(20))]
        else:
            rows = ["id,quality", *(f"{n},{1 if n < changed else 5}" for n in range(20))]
        return saved("sheet.csv", "\n".join(rows))

    options = {"role": "human", "pairs": pairs, "items": MANY}
    imported(sheet(0), **options)
    imported(sheet(2), **options)
    before = snapshot()
    with pytest.raises(InputError, match="changes 10 of 20 answers"):
        imported(sheet(12), **options)
    assert snapshot() == before
    for name in ("bob", "sheet"):
        assert imported("sheet.csv", name=name, **options)["imported"]["judge"].to_list() == [name]


def test_a_file_s_name_does_not_replace_rows_from_memory():
    imported([{"id": 0, "quality": 5}], name="ann", role="human")
    run = cli("import", "t", saved("ann.csv", "id,quality\n0,1\n"), "--role", "human")
    assert (run.exit_code, "--name" in run.stderr) == (2, True)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("id,rater,quality\n0,Ann Lee,5\n0,ann lee,5\n", "typed almost alike"),
        ("id,rater,quality\n0,ann,5\n1,,1\n", "line 3: the judge's name is empty"),
        ("id,_annotator_id,quality\n0,7,5\n1,8,1\n", "seems to name several judges"),
        ("id,completed_by,quality\n0,7,5\n1,8,1\n", "seems to name several judges"),
        ("id,annotator_id,quality\n0,7,5\n1,8,1\n", '"judge_model": "annotator_id"'),
    ],
)
def test_raters_are_neither_pooled_nor_split_by_a_guess(rows, message):
    with pytest.raises(InputError, match=message):
        imported(saved("f.csv", rows), role="human")


def test_a_person_does_not_become_a_member_of_the_panel_by_default():
    imported(saved("ann.csv", "id,quality\n0,5\n"), role="human")
    with pytest.raises(InputError, match='role="human"'):
        imported("ann.csv")


# Reasons


@pytest.mark.parametrize("heading", ["note", "Notes", "comment", "reason", "explanation", "Rationale"])
def test_a_remark_is_the_reason_of_the_first_answer(heading):
    imported(saved("ann.csv", f"id,quality,style,{heading}\n0,5,4,Clear.\n1,,2,Stiff.\n2,3,,\n"), TWO, role="human")
    assert answers("ann") == {
        ("0", "quality"): (5, "Clear."),
        ("0", "style"): (4, ""),
        ("1", "style"): (2, "Stiff."),
        ("2", "quality"): (3, ""),
    }
    assert "Stiff." in cli("show", "t", "1").stdout


def test_every_column_of_reasons_is_kept_and_no_text_of_the_item():
    row = {"id": 0, "quality": 5, "style": 2, "quality_reason": "Q.", "style_comment": "S.", "note": "N.", "why": "W."}
    imported([row | {"comment": "C."}], TWO, role="human", name="ann")
    assert answers("ann") == {("0", "quality"): (5, "Q.\nN.\nC."), ("0", "style"): (2, "S.")}
    imported([row], TWO, role="human", name="bob", map={"style_reason": "why"})
    assert answers("bob")["0", "style"] == (2, "W.")
    of_notes = ONE | {"aliases": {"text": ["note"]}}
    imported([{"id": 0, "note": TEXTS[0], "quality": 5}], of_notes, role="human", name="cy", study="other")
    assert TEXTS[0] not in Path("other/t_human/t_cy.jsonl").read_text(encoding="utf-8")


def test_a_remark_on_a_pair_is_its_reason():
    imported(saved("ann.csv", f"{VOTES},comment\np0,a,b,first,Shorter.\n"), role="human", pairs=True)
    assert read_jsonl("outputs/t_pairs/t_ann.jsonl")[0]["reason"] == "Shorter."


# Which item


@pytest.mark.parametrize(
    ("shape", "path"),
    [
        (lambda text: {"output": text}, "output"),
        (lambda text: {"comment": text}, "comment"),
        (lambda text: {"data": {"text": text}}, "data.text"),
        (lambda text: {"data": json.dumps({"fields": {"mt": text}})}, "data.fields.mt"),
        (lambda text: {"turns": [{"content": "Hello"}, {"content": text}]}, "turns.-1.content"),
    ],
)
@pytest.mark.parametrize("ids", [[3, 2, 1, 0], [1, 0, 2, 3]])
def test_a_tool_s_ids_are_noticed_wherever_its_texts_lie(shape, path, ids):
    rows = [{"id": ids[n], "quality": n + 1} | shape(text) for n, text in enumerate(TEXTS)]
    with pytest.raises(InputError, match=f'"text": "{path}"'):
        imported(rows, name="j")
    assert snapshot() == {}
    right = {str(n): n + 1 for n in range(4)}
    assert column(imported([row | {"id": n} for n, row in enumerate(rows)], name="j", study="own")) == right
    if ids[0] == 3:
        assert column(imported(rows, name="j", map={"text": path})) == right


def test_a_tool_s_ids_are_noticed_by_the_context_alone():
    rows = [{"id": 3 - n, "quality": 1, "data": {"asked": item["prompt"]}} for n, item in enumerate(ITEMS)]
    with pytest.raises(InputError, match=r"'data\.asked' holds the 'prompt' of another item"):
        imported(rows, name="j")


@pytest.mark.parametrize("path", ["external_id", "data.id"])
def test_a_tool_s_ids_are_noticed_beside_the_items_own(path):
    rows = [{"id": n + 1, "quality": n + 1} | ({"data": {"id": n}} if "." in path else {path: n}) for n in range(3)]
    with pytest.raises(InputError, match=f"both 'id' and '{path}'"):
        imported(rows, name="j")
    assert column(imported(rows, name="j", map={"item_id": path})) == {"0": 1, "1": 2, "2": 3}
    assert column(imported(rows, name="j", map={"item_id": "id"}, study="own")) == {"1": 1, "2": 2, "3": 3}


def test_ids_of_other_things_are_no_sign_of_a_tool_s():
    items = [item | {"doc_id": 3 - item["id"]} for item in ITEMS]
    rows = [{"id": n, "doc_id": 3 - n, "prompt_id": n // 2, "quality": 3} for n in range(4)]
    assert len(column(imported(rows, name="j", items=items))) == 4


def test_a_tool_s_ids_are_noticed_where_it_wraps_the_texts():
    rows = [{"id": n + 1, "quality": 3, "html": f"<p>{MANY[n]['text']}</p>"} for n in range(30)]
    with pytest.raises(InputError, match="'html' holds the texts of other items"):
        imported(rows, name="j", items=MANY)
    assert len(column(imported([row | {"id": n} for n, row in enumerate(rows)], name="j", items=MANY))) == 30


@pytest.mark.parametrize(
    ("name", "kept", "withdrawn"),
    [
        ("status", "submitted", "discarded"),
        ("AssignmentStatus", "Approved", "Rejected"),
        ("was_cancelled", False, True),
    ],
)
def test_a_rating_that_a_tool_marks_as_withdrawn(name, kept, withdrawn):
    rows = [{"id": 0, "quality": 5, name: kept}, {"id": 1, "quality": 1, name: withdrawn}]
    with pytest.raises(InputError, match="withdrawal"):
        imported(rows, name="j")
    assert column(imported(rows, name="j", skip_invalid=True)) == {"0": 5}


def test_verdicts_on_several_questions_are_not_votes_on_one():
    file = saved("f.csv", f"{VOTES},criterion\np0,a,b,first,quality\np0,b,a,first,style\n")
    with pytest.raises(InputError, match="line 3: this pair is judged for more than one 'criterion'"):
        imported(file, role="human", pairs=True)


def test_a_reference_or_a_label_that_a_system_also_wrote_is_no_sign_of_other_ids():
    rows = [{"id": n, "quality": 3, "expected": TEXTS[n // 2 * 2]} for n in range(4)]
    assert len(column(imported(rows, name="j"))) == 4
    items = [{"id": n, "prompt": f"p{n}", "text": ["yes", "no"][n % 2]} for n in range(12)]
    rows = [{"id": n, "quality": 3, "gold": ["yes", "no"][n % 3 % 2]} for n in range(12)]
    assert len(column(imported(rows, name="j", items=items, study="labels"))) == 12


# Which dimension

LONG = "traceId,name,value,comment\n0,quality,5,\n0,Style,2,Stiff.\n1,quality,3,\n"


@pytest.mark.parametrize("more", [{}, {"score": "value"}, {"quality": "value"}])
def test_a_table_with_a_row_for_each_score(more):
    mapping = {"item_id": "traceId", "dimension": "name"} | more
    imported(saved("ann.csv", LONG), TWO, role="human", map=mapping)
    assert answers("ann") == {("0", "quality"): (5, ""), ("0", "style"): (2, "Stiff."), ("1", "quality"): (3, "")}


def test_a_score_for_another_dimension_is_not_taken_for_the_task_s():
    file = saved("f.csv", "id,name,value\n0,quality,5\n1,thumbs_up,1\n")
    with pytest.raises(InputError, match='"dimension": "name"'):
        imported(file, map={"quality": "value"})
    mapping = {"quality": "value", "dimension": "name"}
    with pytest.raises(InputError, match="line 3: 'thumbs_up' is not a dimension"):
        imported(file, map=mapping)
    assert column(imported(file, map=mapping, skip_invalid=True)) == {"0": 5}


@pytest.mark.parametrize("cell", [[{"user_id": "u1", "value": 5}, {"user_id": "u2", "value": 3}], [5, 3], "[5, 3]"])
def test_lists_of_responses_are_named_as_the_cause(cell):
    with pytest.raises(InputError, match="several raters' responses") as refusal:
        imported([{"id": n, "quality": cell} for n in range(2)], name="j")
    assert "scale" not in str(refusal.value)


def test_a_misspelt_key_is_refused():
    rows = [{"id": 0, "scores": {"quality": 5, "style": 4}}, {"id": 1, "scores": {"quality": 5, "styles": 4}}]
    with pytest.raises(InputError, match="row 1, style: the row lacks this key, and has 'styles'"):
        imported(rows, TWO, name="j")


def test_ratings_of_a_new_dimension_join_the_earlier_ones():
    imported([{"id": 0, "quality": 5, "note": "Clear."}], role="human", name="ann")
    judges.import_scores(TWO, [{"id": 0, "style": 2}], role="human", name="ann")
    assert answers("ann") == {("0", "quality"): (5, "Clear."), ("0", "style"): (2, "")}


def test_ratings_of_a_new_dimension_follow_the_run_that_adds_it(server):
    judges.run(ONE, ITEMS, judge=server.judge())
    judges.import_scores("t", [{"id": 0, "quality": 5}], role="human", name="ann")
    with pytest.raises(InputError, match=r"judges\.run"):
        judges.import_scores(TWO, [{"id": 0, "style": 2}], role="human", name="ann")
    judges.run(TWO)
    judges.import_scores(TWO, [{"id": 0, "style": 2}], role="human", name="ann")
    assert answers("ann") == {("0", "quality"): (5, ""), ("0", "style"): (2, "")}


def test_items_that_come_with_scores_replace_no_stored_text():
    imported([{"id": 0, "quality": 5}], name="ann")
    before = snapshot()
    with pytest.raises(InputError, match="'0'"):
        imported([{"id": 0, "quality": 1}], name="bob", items=[ITEMS[0] | {"text": "Another"}, *ITEMS[1:]])
    assert snapshot() == before


# Failed calls


@pytest.mark.parametrize(("heading", "failed", "fine"), [("error", "timeout", ""), ("status", "ERROR", "ok")])
def test_a_score_beside_an_error_is_read_only_as_the_user_says(heading, failed, fine):
    file = saved("f.csv", f"id,quality,{heading}\n0,5,{fine}\n1,1,{failed}\n2,,{failed}\n")
    with pytest.raises(InputError, match=rf'\(line 3\).*skip_invalid=True.*"reason": "{heading}"'):
        imported(file)
    assert column(imported(file, skip_invalid=True, study="failed")) == {"0": 5}
    assert column(imported(file, map={"reason": heading}, study="remarks")) == {"0": 5, "1": 1}


def test_a_verdict_beside_an_error_is_refused_too():
    file = saved("f.csv", f"{VOTES},error\np0,a,b,first,\np1,a,b,tie,timeout\n")
    with pytest.raises(InputError, match="both a verdict and an error"):
        imported(file, pairs=True, role="human")
    assert imported(file, pairs=True, role="human", skip_invalid=True)["imported"]["records"].item() == 1


# Arena


def test_arena_votes_are_read():
    votes = ["x,y,model_a", "y,x,model_b", "x,y,model_b", "x,y,tie (bothbad)", "y,x,both_bad", "x,y,tie"]
    file = saved(
        "f.csv", "prompt,model_a,model_b,winner,judge\n" + "".join(f"{n},{v},p\n" for n, v in enumerate(votes))
    )
    with pytest.raises(InputError, match="pairs=True"):
        judges.import_scores(ONE, file, role="human")
    result = judges.import_scores(ONE, file, role="human", pairs=True)
    assert result["preferences"]["winner"].to_list() == ["0/x", "1/x", "2/y", None, None, None]


def test_a_winner_that_may_be_a_system_or_a_position_is_refused():
    rows = [{"prompt": "p", "first": "model_b", "second": "model_a", "winner": "model_a"}]
    with pytest.raises(InputError, match="is not first, second or tie"):
        judges.import_scores(ONE, rows, role="human", pairs=True, name="p")


# Options


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ("id,quality\n0,5\n", {"map": {"item_id": "key"}}, "no column 'key'"),
        ("id,quality,x\n0,5,1\n", {"map": {"verdict": "x"}}, "no field 'verdict'"),
        ("id,quality,x\n0,5,1\n", {"map": {"score": "x"}}, "has no use here"),
        ("id,quality\n0,5\n", {"name": " "}, "name= is empty"),
        ("id,a,b,x\n0,5,1,2\n", {"map": {"quality": "x"}, "systems": "a,b", "items": None}, "has no use here"),
        (f"{VOTES},x\np0,a,b,tie,1\n", {"map": {"quality": "x"}, "pairs": True}, "no field 'quality'"),
        (f"{VOTES},x\np0,a,b,tie,1\n", {"map": {"text": "x"}, "pairs": True, "items": None}, "no field 'text'"),
        (f"{VOTES},x\np0,a,b,tie,1\n", {"systems": "x", "pairs": True, "items": None}, "has no use here"),
    ],
)
def test_an_option_that_would_do_nothing_is_refused(rows, options, message):
    with pytest.raises(InputError, match=message):
        imported(saved("f.csv", rows), **options)


def test_a_mapped_column_comes_before_a_record_s_scores():
    rows = [{"id": 0, "scores": {"quality": 5}, "corrected": 2}]
    assert column(imported(rows, name="j", map={"quality": "corrected"})) == {"0": 2}


def test_a_panel_file_gives_the_systems_their_families():
    file = panel({"model": "j"}, system_families={"a": "llama"})
    imported([{"id": 0, "quality": 5}], name="j", panel=file)
    manifest = json.loads(Path("outputs/manifest.json").read_bytes())
    assert manifest["tasks"]["t"]["system_families"] == {"a": "llama"}


@pytest.mark.parametrize(
    ("rows", "more"), [("id,quality,rater\n0,5,Gül\n", []), (f"{VOTES},rater\np0,a,b,tie,Gül\n", ["--pairs"])]
)
def test_the_encoding_is_the_named_one(rows, more):
    files = [write_yaml("t.yaml", ONE), saved("f.csv", rows, "cp1254"), "--items", write_jsonl("i.jsonl", ITEMS)]
    assert "from Gül" in cli("import", *files, "--role", "human", "--encoding", "cp1254", *more).stdout


@pytest.mark.parametrize("mark", [{"success": False}, {"metadata": {"error": "timeout"}}, {"meta": {"ok": False}}])
def test_other_marks_of_a_failed_call_are_noticed_too(mark):
    sound = {"success": True, "metadata": {"error": None}, "meta": {"ok": True}}
    scores = [{"item_id": row["item_id"], "grammar": 1} | sound for row in notes()]
    scores[0] |= mark
    with pytest.raises(judges.InputError, match=f"1 row with both a score and an error .* '{next(iter(mark))}'"):
        judges.import_scores(TASK, scores, items=notes(), name="x")
    assert judges.import_scores(TASK, scores, items=notes(), name="x", skip_invalid=True)["imported"]["records"][0] == 5


def test_a_row_that_names_a_dimension_is_not_taken_for_the_header(caplog):
    Path("long.csv").write_text("trace,name,value\na0,grammar,5\n")
    with pytest.raises(judges.InputError, match="Its columns are: trace, name, value"):
        judges.import_scores(TASK, "long.csv", items=notes())
    assert "above the header" not in caplog.text


def test_a_record_of_a_failed_call_moves_aside_when_its_file_is_written_again():
    imported([{"id": 0, "quality": 3}], name="m")
    (file,) = Path("outputs").glob("t_*/t_m.jsonl")
    failed = {"item_id": "1", "judge_model": "m", "scores": None, "error": "timeout"}  # as a published study has
    write_jsonl(file, [*read_jsonl(file), failed])
    assert column(imported([{"id": 2, "quality": 4}], name="m")) == {"0": 3, "2": 4}
    assert read_jsonl(file.parent / "superseded" / f"superseded.{file.name}") == [failed]


def test_a_named_judge_has_one_verdict_on_a_pair_whether_or_not_its_rows_name_it():
    file = saved("votes.csv", f"{VOTES},judge\np0,a,b,first,m\np0,a,b,second,\n")
    with pytest.raises(InputError, match="line 3: it repeats the pair and the judge of line 2"):
        imported(file, pairs=True, name="m")


def test_a_damaged_imported_record_is_refused_and_never_left_out_in_silence():
    judges.import_scores(TASK, [row | {"grammar": 7} for row in notes()], name="w")
    path = Path("outputs/notes_panel/notes_w.jsonl")
    first, *rest = read_jsonl(path)
    write_jsonl(path, [first | {"scores": 7}, *rest])
    with pytest.raises(InputError, match=f"the record of {first['item_id']} is damaged"):
        judges.report()
