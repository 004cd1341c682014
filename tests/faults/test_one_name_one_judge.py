"""A judge is held to the model that first answered for it, and results say which that was."""

import json
import shutil
import subprocess
import threading
from pathlib import Path

import pytest

import judges
from tests.helpers import JUDGES, cli, grammar, items, notes, one_row, panel, read_jsonl, records, task, write_jsonl
from tests.scripted import HANG, completion, error, fill

QUESTIONS = [{"question": "Two and two?", "choices": ["3", "4"], "answer": 1}]
MANIFEST = Path("outputs/manifest.json")
BOTH_NAMES = ["m-2024-01-01", "m-2024-02-01"]


def answering_as(name, score):
    def script(asked):
        return completion(json.dumps(fill(asked.schema, score)) if asked.schema else "B", model=name)

    return script


def by_name(server, which, score):
    server.script = answering_as(f"m-2024-0{which}-01", score)


def by_ollamas_digest(server, which, score):
    server.script = lambda asked: score if asked.schema else "B"
    tags = [{"name": "m:8b", "digest": "f" * 64}, {"name": "m:latest", "digest": str(which) * 64}]
    server.pages |= {"/api/version": {"version": "0.24.0"}, "/api/tags": {"models": tags}}


def by_llama_servers_file(server, which, score):
    server.script = answering_as("m", score)
    listed = {"id": "m", "owned_by": "llamacpp", "meta": {"n_params": 100, "size": 200}}
    server.pages |= {"/v1/models": {"data": [listed]}, "/props": {"model_path": f"/tuned-{which}/model.gguf"}}


def by_vllms_root(server, which, score):
    server.script = answering_as("m", score)
    server.pages["/v1/models"] = {"data": [{"id": "m", "owned_by": "vllm", "root": f"org/model-{which}"}]}


every_way = pytest.mark.parametrize("load", [by_name, by_ollamas_digest, by_llama_servers_file, by_vllms_root])


def run(server, systems="ab", rubric=None, fresh=False, study=None, **settings):
    rows = [row for row in notes() if row["system"] in systems]
    return judges.run(task(**rubric or {}), rows, judge=server.entry(**settings), fresh=fresh, study=study)


def stopped(result):
    assert (result.status, result["calls"]["new"][0]) == (1, 0)
    return result["calls"]["stopped"][0]


@every_way
def test_a_judge_stops_when_another_model_answers_and_goes_on_with_the_first(server, load):
    load(server, 1, 2)
    run(server, "a")
    load(server, 2, 9)
    result = run(server)
    assert all(way in stopped(result) for way in ("first model again", "`revision`", "fresh=True"))
    assert grammar() == {"a0": 2, "a1": 2, "a2": 2}
    load(server, 1, 2)
    result = run(server)
    assert (result["calls"].select("reused", "new").row(0), result["ranking"]["score"].to_list()) == ((3, 3), [2, 2])


@every_way
def test_a_change_in_the_middle_of_a_run_stops_it(server, load):
    load(server, 1, 2)
    first = server.script

    def changing(asked):
        if asked.number == 3:
            load(server, 2, 9)
            return server.script(asked)
        return first(asked)

    server.script = changing
    assert run(server, concurrency=1).status == 1
    assert list(grammar().values()) == [2, 2, 2]


@every_way
def test_replicas_with_two_models_give_no_mixed_records(serve, load):
    one, other = serve(), serve()
    load(one, 1, 2)
    load(other, 2, 9)
    result = judges.run(task(), notes(10), judge={"model": "m", "base_url": [one.url, other.url]})
    assert (result.status, len(set(grammar().values()))) == (1, 1)
    assert "at every address" in result["calls"]["stopped"][0]


@every_way
@pytest.mark.parametrize("way_on", [{"fresh": True}, {"revision": "2"}])
def test_each_way_on_gives_the_ranking_of_the_new_model(server, load, way_on):
    load(server, 1, 2)
    before = run(server)["ranking"]["signature"][0]
    load(server, 2, 9)
    ranking = run(server, **way_on)["ranking"]
    assert ranking["score"].to_list() == [9, 9]
    assert ranking["signature"][0].replace("revision=2,", "") != before


def test_an_earlier_revision_comes_back_with_its_model(server):
    by_ollamas_digest(server, 1, 2)
    run(server, "a")
    by_ollamas_digest(server, 2, 9)
    run(server, revision="2")
    assert "111111111111" in stopped(run(server))
    assert set(grammar().values()) == {2}


def test_records_and_the_signature_say_what_answered(server):
    by_ollamas_digest(server, 1, 2)
    assert "m(temperature=0,weights=111111111111)" in run(server)["ranking"]["signature"][0]
    assert {(record["served_model"], record["served_weights"]) for record in records()} == {("m", "ollama:" + "1" * 64)}


def test_the_signature_says_where_another_model_compared_the_pairs(server):
    by_name(server, 1, 2)
    run(server)
    assert "pairs_of" not in judges.compare("notes")["ranking"]["signature"][0]
    by_name(server, 2, 9)
    assert run(server, fresh=True)["ranking"]["signature"][0].endswith("|pairs_of_m:served=m-2024-01-01")


def test_a_server_that_is_restarted_with_a_slash_after_its_folder_has_the_same_model(server):
    for root, systems in (("/models/m", "a"), ("/models/m/", "ab")):
        server.pages["/v1/models"] = {"data": [{"id": "m", "owned_by": "vllm", "root": root}]}
        assert run(server, systems).status == 0


def test_the_signature_has_no_folder_of_a_served_file(server):
    server.script = answering_as("/home/ann/m.gguf", 2)
    assert "m(temperature=0,served=m.gguf)" in run(server)["ranking"]["signature"][0]


@pytest.mark.parametrize(
    "command",
    [
        lambda server: run(server, rubric={"instructions": "Be kind."}),
        lambda server: run(server, rubric={"name": "other"}),
        lambda server: run(server, temperature=1),
        lambda server: judges.compare("notes"),
        lambda server: judges.audit("notes", only="length"),
        lambda server: judges.audit("notes", only="length", fresh=True),
        lambda server: judges.exam("mmlu", QUESTIONS, judge=server.entry()),
    ],
    ids=["rubric", "task", "setting", "pairs", "audit", "fresh audit", "exam"],
)
@pytest.mark.parametrize("load", [by_name, by_ollamas_digest])
def test_the_whole_study_holds_a_judge(server, load, command):
    load(server, 1, 2)
    run(server)
    load(server, 2, 9)
    assert "first answered by" in stopped(command(server))


def test_check_says_that_a_judge_would_stop(server):
    by_name(server, 1, 2)
    run(server)
    by_name(server, 2, 9)
    result = judges.check("notes")
    assert (result.status, "first answered by m-2024-01-01" in result["checks"]["advice"][0]) == (1, True)


def test_the_records_of_an_audit_do_not_come_back_under_another_model(server):
    by_name(server, 1, 2)
    run(server)
    judges.audit("notes", only="length")
    run(server, temperature=1)
    by_name(server, 2, 9)
    run(server, fresh=True)
    assert judges.audit("notes", only="length")["findings"]["effect"][0] == 0


def test_a_server_that_stops_naming_its_weights_is_not_trusted(server):
    by_ollamas_digest(server, 1, 2)
    run(server, "a")
    server.pages["/api/tags"] = 500
    assert "does not name" in stopped(run(server))


def test_a_server_whose_list_of_models_is_broken_is_used(server):
    server.pages["/v1/models"] = 500
    assert run(server).status == 0


def test_aliases_vouch_for_both_names_and_not_for_one(server):
    by_name(server, 1, 2)
    run(server, "a")
    by_name(server, 2, 2)
    assert "list m-2024-01-01 and m-2024-02-01" in stopped(run(server, aliases=BOTH_NAMES[1:]))
    assert run(server, aliases=BOTH_NAMES).status == 0


def test_a_killed_run_has_held_its_judge(server):
    hanging = threading.Event()

    def script(asked):
        if asked.number < 2:
            return answering_as("m-2024-01-01", 2)(asked)
        hanging.set()
        return HANG

    server.script = script
    with subprocess.Popen([*JUDGES, "run", task(), items(), "--panel", panel(server.entry(concurrency=1))]) as process:
        assert hanging.wait(60)
        process.kill()
    by_name(server, 2, 9)
    assert "first answered by" in stopped(judges.compare("notes"))
    assert "first answered by" in stopped(judges.run("notes"))


@pytest.mark.parametrize("load", [by_name, by_ollamas_digest])
@pytest.mark.parametrize("study", [None, "outputs"])
def test_a_panel_holds_its_judges_from_call_to_call(server, load, study):
    load(server, 1, 2)
    judging = judges.Panel([server.judge()])
    assert judging.score(task(), one_row(1), study=study)["overall"][0] == 2
    load(server, 2, 9)
    assert judging.score(task(), one_row(2), study=study).select("overall", "failure").row(0) == (None, "model_changed")
    assert judges.Panel([server.judge()]).score(task(), one_row(2))["overall"][0] == 9


# Studies of earlier releases


def as_an_earlier_release_stored_it(served):
    """With the served names in the log of replies and in the manifest alone."""
    lines = [{key: value for key, value in line.items() if not key.startswith("served_")} for line in records()]
    write_jsonl("outputs/notes_panel/notes_m.jsonl", lines)
    manifest = json.loads(MANIFEST.read_bytes())
    manifest.pop("held", None)
    member = manifest["tasks"]["notes"]["judges"]["m"]
    member["served"], member["judge"]["aliases"] = served, []
    member.pop("weights", None)
    MANIFEST.write_text(json.dumps(manifest))


def test_records_that_do_not_say_are_taken_to_be_from_the_first_model(server):
    stored = shutil.copytree(Path(__file__).parents[1] / "study" / "format_1", "stored")
    server.script = answering_as("x-v2", 9)
    assert "first answered by x," in stopped(judges.compare("notes", study=stored, judge=server.judge("x")))


@pytest.mark.parametrize("noted", [BOTH_NAMES, BOTH_NAMES[1:], []])
def test_mixed_records_of_an_earlier_release_are_not_reused(server, noted):
    """A release that was killed did not note every name."""
    by_name(server, 2, 2)
    run(server, "a")
    by_name(server, 1, 9)
    run(server, aliases=BOTH_NAMES)
    as_an_earlier_release_stored_it(noted)
    if noted == BOTH_NAMES:
        with pytest.raises(judges.InputError, match="several models"):
            judges.report()
    for _ in range(2):
        assert "first answered by m-2024-02-01" in stopped(run(server))
        assert set(grammar().values()) == {2}
    assert len(read_jsonl("outputs/notes_panel/superseded/superseded.notes_m.jsonl")) >= 3
    by_name(server, 2, 2)
    assert run(server)["ranking"]["score"].to_list() == [2, 2]


@pytest.mark.parametrize("settings", [{}, {"provider": "ollama"}])
def test_records_that_ollama_made_with_penalties_are_asked_again_and_never_compared(server, settings):
    def run_on_ollama(systems="ab", **options):
        address = server.url.removesuffix("/v1")
        return judges.run(task(), notes(3, systems), judge=server.entry(**settings, base_url=address), **options)

    by_ollamas_digest(server, 1, 9)
    run_on_ollama("a")
    judges.audit("notes", only="length")
    as_an_earlier_release_stored_it(["m"])
    server.script = lambda asked: 2
    run_on_ollama(study="new")
    with pytest.raises(judges.InputError, match="penalties"):
        judges.diff("outputs", "new")
    assert judges.report()["ranking"]["score"].to_list() == [9]
    if settings:
        assert run_on_ollama(dry_run=True)["estimate"]["calls"][0] == 6
    result = run_on_ollama()
    assert (result["ranking"]["score"].to_list(), result["calls"]["new"][0]) == ([2, 2], 6)
    assert set(result["findings"]["effect"]) <= {0, None}
    (kept,) = Path("outputs/notes_panel/superseded").iterdir()
    assert (len(read_jsonl(kept)), run_on_ollama()["calls"]["new"][0]) == (3, 0)


# Two names for one model


def one_name(server):
    server.script = answering_as("the-one", 7)


def one_digest(server):
    tags = [{"name": f"{name}:latest", "digest": "1" * 64} for name in "xy"]
    server.pages |= {"/api/version": {"version": "0.24.0"}, "/api/tags": {"models": tags}}
    server.script = lambda asked: 7


@pytest.mark.parametrize("load", [one_name, one_digest])
def test_two_members_that_are_one_model_are_refused(server, load):
    load(server)
    both = [server.judge("x"), server.judge("y")]
    for command in (
        lambda: judges.run(task(), notes(), judge=both),
        lambda: judges.compare(task(), notes(), judge=both, study="pairs"),
        lambda: judges.Panel(both).score(task(), notes()),
        lambda: judges.Panel(both).compare(task(), notes()),
    ):
        with pytest.raises(judges.InputError, match="are one model"):
            command()
    assert not (records("x") and records("y"))
    assert not Path("outputs/results/notes_ranking.csv").exists()
    result = judges.check(task(), notes(), judge=both)
    assert (result.status, "x and y are one model" in result.summary[-1]) == (1, True)


def test_they_are_refused_where_each_has_its_records_already(server):
    one_name(server)
    for name in "xy":
        judges.run(task(), notes(), judge=server.judge(name))
    with pytest.raises(judges.InputError, match="x and y are one model"):
        judges.run("notes", judge=[server.judge("x"), server.judge("y")])
    with pytest.raises(judges.InputError, match="x and y are one model"):
        judges.report()
    assert judges.run("notes", judge=server.judge("x"))["calls"]["reused"][0] == 6


def test_a_model_may_be_listed_twice_on_purpose(server):
    one_name(server)
    assert judges.run(task(), notes(), judge=[server.entry(), server.entry(temperature=1)]).status == 0


def test_a_model_that_is_listed_twice_alike_does_not_vote_twice(server):
    with pytest.raises(judges.InputError, match="are one model"):
        judges.run(task(), notes(), judge=[server.judge(), server.judge()])
    assert judges.Panel([server.entry(temperature=1)] * 2).score(task(), one_row(1))["failure"][0] is None


def test_a_model_is_known_behind_a_routers_prefix(serve):
    direct, router = serve(answering_as("m-2024", 7)), serve(answering_as("maker/M-2024", 7))
    with pytest.raises(judges.InputError, match="are one model"):
        judges.Panel([direct.judge("x"), router.judge("y")]).score(task(), notes())


def test_servers_that_only_share_a_name_can_be_vouched_for(serve):
    servers = {"x": serve(answering_as("/repository", 2)), "y": serve(answering_as("/repository", 8))}
    with pytest.raises(judges.InputError, match="list /repository under the `aliases` of both"):
        judges.run(task(), notes(), judge=[server.entry(name) for name, server in servers.items()])
    vouched = [server.entry(name, aliases="/repository") for name, server in servers.items()]
    assert judges.run(task(), notes(), judge=vouched)["ranking"]["score"].to_list() == [5, 5]


@pytest.mark.parametrize(
    ("other", "status"), [("maker/m-70b", 0), ("M-70B", 0), ("host/maker/M-70B", 0), ("x/M-70B", 1)]
)
def test_a_routers_providers_may_spell_one_name_in_their_own_ways(server, other, status):
    server.script = lambda asked: answering_as(other if asked.number % 2 else "maker/M-70B", 7)(asked)
    assert run(server, concurrency=1).status == status


def test_two_models_under_one_served_name_are_told_apart_by_their_weights(serve):
    one, other = serve(), serve()
    by_llama_servers_file(one, 1, 2)
    by_llama_servers_file(other, 2, 8)
    assert judges.Panel([one.judge("x"), other.judge("y")]).score(task(), one_row(1))["overall"][0] == 5


# Signatures and diff


@every_way
def test_diff_refuses_studies_that_different_models_answered(server, load):
    load(server, 1, 2)
    run(server, study="old")
    run(server, study="same")
    assert judges.diff("old", "same").status == 0
    load(server, 2, 9)
    run(server, study="new")
    with pytest.raises(judges.InputError, match="m was answered by"):
        judges.diff("old", "new")


def test_the_signature_says_that_the_temperature_was_refused_and_diff_refuses(server):
    run(server, study="taken")
    run(server, "a", study="partly")
    server.script = lambda asked: error(400, "temperature is not supported") if "temperature" in asked.body else 7
    assert "m(temperature=server)" in run(server, study="refused")["ranking"]["signature"][0]
    assert "m(temperature=mixed)" in run(server, study="partly")["ranking"]["signature"][0]
    for study in ("refused", "partly"):
        with pytest.raises(judges.InputError, match="temperature"):
            judges.diff("taken", study)


def test_the_signature_says_that_the_schema_was_refused(server):
    server.script = lambda asked: error(400, "json_schema is not supported") if asked.schema else {"grammar": 7}
    assert "m(temperature=0,without=json_schema)" in run(server)["ranking"]["signature"][0]


# What a new judge would do, and Ollama's penalties


@pytest.mark.parametrize("command", ["run", "compare"])
def test_a_dry_run_says_who_would_leave_the_panel(server, command):
    members = [word for name in ("ann", "bob") for word in ("--judge", server.judge(name))]
    cli(command, task(), items(), *members)
    said = " ".join(cli(command, "notes", "--judge", server.judge("new"), "--dry-run").output.split())
    assert "2 judges would leave the panel: ann, bob. To add a judge" in said
    assert "leave" not in cli(command, "notes", *members, "--judge", server.judge("new"), "--dry-run").output


def test_ollama_gets_neutral_penalties_unless_the_judge_sets_its_own(serve):
    server = serve(ollama=True)
    names = ("repeat_penalty", "presence_penalty", "frequency_penalty")
    run(server)
    assert [server.asked[-1].body["options"][name] for name in names] == [1, 0, 0]
    run(server, extra_body={"options": {"repeat_penalty": 1.05}})
    assert [server.asked[-1].body["options"][name] for name in names] == [1.05, 0, 0]
