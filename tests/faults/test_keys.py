"""A key reaches its server, and no file or message, wherever it is written and however it is echoed."""

import base64
import html
import json
from pathlib import Path
from urllib.parse import quote, quote_plus

import pytest

import judges
from tests.helpers import TASK, cli, items, notes, panel, snapshot, task
from tests.scripted import Scripted, error

KEY = "sk-Zq81x7Lm04RtYw93"
PLACES = {
    "path": lambda url, key: {"base_url": url.replace("/v1", f"/{key}/v1")},
    "user": lambda url, key: {"base_url": url.replace("//", f"//{key}@")},
    "password": lambda url, key: {"base_url": url.replace("//", f"//:{key}@")},
    "query": lambda url, key: {"base_url": f"{url}?code={key}"},
    "body": lambda url, key: {"base_url": url, "extra_body": {"gateway": {"accessToken": key}, "top_k": 20}},
    "header": lambda url, key: {"base_url": url, "extra_body": {"headers": [f"Bearer {key}"]}},
    "api_key": lambda url, key: {"base_url": url, "api_key": key},
}


@pytest.fixture(autouse=True)
def queries(monkeypatch):
    """The scripted servers note each request's query among its headers."""
    answer = Scripted._answer

    async def noting(server, request):
        return await answer(server, request.clone(headers={**request.headers, "Query": request.query_string}))

    monkeypatch.setattr(Scripted, "_answer", noting)


def received(asked):
    login = asked.headers.get("Authorization", "")
    decoded = base64.b64decode(login[6:]).decode() if login.startswith("Basic") else ""
    rest = {name: value for name, value in asked.body.items() if name not in ("messages", "response_format")}
    return f"{asked.path}?{asked.headers['Query']} {login} {decoded} {rest}"


def echoing(key):
    """One item's request is echoed in an error, and the others' in the reason."""

    def script(asked):
        said = f"{received(asked)} {key} {quote(key, safe='')} {quote_plus(key).lower()} {html.escape(key)}"
        return error(400, said) if "Note 0 is by writer 0" in asked.text else {"grammar": {"score": 7, "why": said}}

    return script


def everything_written(*printed):
    judges.report()
    return " ".join([*(each.output for each in printed), *(text.decode("latin-1") for text in snapshot().values())])


@pytest.mark.parametrize("written", [KEY, "${GATEWAY_KEY}", f"${{UNSET:-{KEY}}}"])
@pytest.mark.parametrize("place", PLACES)
def test_a_key_goes_to_its_server_and_nowhere_else(serve, monkeypatch, caplog, place, written):
    monkeypatch.setenv("GATEWAY_KEY", KEY)
    server = serve(echoing(KEY))
    entry = {"model": "m", **PLACES[place](server.url, written)}
    printed = cli("run", task(), items(), "--panel", panel(entry))
    assert "5 new" in printed.output
    assert KEY in received(server.asked[0])
    seen = everything_written(printed) + caplog.text + repr(judges.Panel([entry])) + repr(judges.Judge(**entry))
    for form in (KEY, *(base64.b64encode(login.encode()).decode()[:20] for login in (f"{KEY}:", f":{KEY}"))):
        assert form.lower() not in seen.lower()


@pytest.mark.parametrize("place", ["user", "password", "body", "header", "api_key"])
def test_any_variable_is_hidden_whatever_signs_it_holds(serve, monkeypatch, place):
    key = "Qx7w/Rk2z+Vb9n&Jd4m="
    monkeypatch.setenv("ANYTHING", key)
    server = serve(echoing(key))
    printed = cli("run", task(), items(), "--panel", panel({"model": "m", **PLACES[place](server.url, "${ANYTHING}")}))
    assert key in received(server.asked[0])
    seen = everything_written(printed)
    assert "${ANYTHING}" in seen
    assert not [part for part in ("qx7w", "rk2z", "vb9n", "jd4m") if part in seen.lower()]


@pytest.mark.parametrize("spec", ["m@${WHERE}", "m@http://127.0.0.1:${PORT}/${TENANT}/v1"])
def test_a_server_that_is_not_there_is_named_by_its_variables(server, monkeypatch, spec):
    server.stop()
    monkeypatch.setenv("PORT", str(server.port))
    monkeypatch.setenv("TENANT", "sevenswans")
    monkeypatch.setenv("WHERE", f"http://127.0.0.1:{server.port}/sevenswans/v1")
    printed = cli("run", task(), items(), "--judge", spec)
    assert f"cannot reach {spec[2:]}" in " ".join(printed.output.split())
    assert "sevenswans" not in printed.output + str(snapshot())


@pytest.mark.parametrize("place", PLACES)
def test_a_study_goes_on_with_a_new_key_and_keeps_its_records(server, monkeypatch, place):
    monkeypatch.setenv("GATEWAY_KEY", KEY)
    judges.run(TASK, notes(), judge={"model": "m", **PLACES[place](server.url, "${GATEWAY_KEY}")}, limit=2)
    monkeypatch.setenv("GATEWAY_KEY", "sk-the-next-0ne-4-you")
    assert judges.run("notes")["calls"].select("reused", "new").row(0) == (2, 4)
    assert "sk-the-next-0ne-4-you" in received(server.asked[-1])


@pytest.mark.parametrize("place", ["path", "body"])
def test_a_key_that_was_written_out_must_be_given_again_and_may_be_a_new_one(server, place):
    judges.run(TASK, notes(), judge={"model": "m", **PLACES[place](server.url, KEY)}, limit=2)
    with pytest.raises(judges.InputError, match=r"a key was left out.*name the judges again"):
        judges.run("notes")
    assert len(server.asked) == 2
    again = judges.run("notes", judge={"model": "m", **PLACES[place](server.url, KEY[::-1])})
    assert again["calls"].select("reused", "new").row(0) == (2, 4)


def test_a_variable_that_holds_a_setting_outdates_records_when_it_changes(server, monkeypatch):
    def run(adapter, **options):
        monkeypatch.setenv("ADAPTER", adapter)
        return judges.run(TASK, notes(), **options)["calls"].select("reused", "new").row(0)

    assert run("first-adapter", judge=server.entry(extra_body={"lora": "${ADAPTER}"})) == (0, 6)
    assert [run("first-adapter"), run("second-adapter"), run("first-adapter")] == [(6, 0), (0, 6), (6, 0)]
    assert server.asked[-1].body["lora"] == "second-adapter"


def test_ordinary_addresses_and_bodies_are_stored_as_they_are(server):
    url = server.url.replace("/v1", "/openai/deployments/gpt-4o-mini-2024-07-18") + "?api-version=2024-10-21"
    body = {"eos_token": "<|endoftext|>", "prompt_cache_key": "rubric-one", "stop": ["### Feedback"]}
    judges.run(TASK, notes(), judge={"model": "gpt-4o-mini-2024-07-18", "base_url": url, "extra_body": body}, limit=2)
    (member,) = json.loads(Path("outputs/manifest.json").read_bytes())["tasks"]["notes"]["judges"].values()
    assert (member["judge"]["base_url"], member["judge"]["extra_body"]) == ([url], body)
    assert judges.run("notes")["calls"]["new"][0] == 4


def test_a_key_is_refused_in_a_setting_that_results_show(monkeypatch):
    monkeypatch.setenv("GATEWAY_KEY", KEY)
    with pytest.raises(judges.InputError, match="`revision` is stored and shown") as refusal:
        judges.Judge(model="ollama/m", revision="${GATEWAY_KEY}")
    assert KEY not in str(refusal.value)


def test_a_written_panel_file_has_the_variables(server, monkeypatch):
    monkeypatch.setenv("GATEWAY_KEY", KEY)
    entries = [{"model": place, **PLACES[place](server.url, "${GATEWAY_KEY}")} for place in ("path", "body", "user")]
    judges.run(TASK, notes(5), judge=entries)
    judges.select("notes", against="user", out="chosen.yaml")
    assert KEY not in Path("chosen.yaml").read_text()
    assert judges.run("notes", panel="chosen.yaml")["calls"]["new"].sum() == 0


def test_a_variable_that_holds_a_word_of_the_rubric_spoils_no_verdict(serve, monkeypatch):
    monkeypatch.setenv("TEAM", "terminology")
    judging = judges.Panel([serve(lambda asked: 4).entry(extra_body={"user": "${TEAM}"})])
    assert judging.score("translation", [{"source": "Da.", "translation": "Yes."}])["overall"].to_list() == [4]


def test_a_study_goes_on_where_the_keys_variable_has_a_default_and_is_not_set(server):
    judges.run(TASK, notes(), judge=server.entry(api_key="${UNSET:-none}"), limit=2)
    assert judges.run("notes")["calls"].select("reused", "new").row(0) == (2, 4)


@pytest.mark.parametrize("judge", ["http://me:pass-word-42@127.0.0.1:{}/v1", {"model": "http://me:pass-word-42@x/v1"}])
def test_an_address_in_place_of_a_model_is_refused_without_being_repeated(server, judge):
    with pytest.raises(judges.InputError, match="MODEL@") as refusal:
        judges.Panel([judge.format(server.port) if isinstance(judge, str) else judge])
    assert "pass-word" not in str(refusal.value)


@pytest.mark.parametrize("part", [slice(None, -2), slice(3, None)])
def test_a_key_that_the_server_cuts_short_is_hidden(serve, monkeypatch, caplog, part):
    key = "sk-proj-Q7abcDEF1234567890xyzLMNOP0987654321qrst"
    monkeypatch.setenv("MY_API_KEY", key)
    server = serve(lambda asked: error(401, f"Wrong key: ...{key[part]}..."))
    judges.run(TASK, notes(), judge=server.entry(api_key="${MY_API_KEY}"))
    everything = caplog.text + b"".join(snapshot().values()).decode()
    assert ("Wrong key: ...[key]..." in everything, key[10:30] in everything) == (True, False)
