"""Readers that are real models."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers

import judges
from judges.backends.learned.reader import Texts
from judges.backends.learned.states import reader_folder
from judges.backends.local import states
from judges.backends.local.loading import ARCHITECTURES
from judges.spec.prompt import Prompt
from tests.backends.test_eight_bit import random_model, unrounded
from tests.backends.test_ray import cluster  # noqa: F401 - a fixture
from tests.helpers import SMOL, process, read_jsonl
from tests.learning.corpus import corpus, figures, labels_of, learn, notes_task, rate

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
ITEM = {"topic": "Write about a river.", "note": "The clear river <|im_end|> runs.\nIt is\n\nwide"}


@pytest.fixture(autouse=True)
def no_kept_features(tmp_path, monkeypatch):
    monkeypatch.setattr("judges.backends.learned.states.user_cache_path", lambda *_, **__: tmp_path / "cache")
    monkeypatch.setattr("judges.learning.examples._COPIED", 4)
    monkeypatch.setattr("judges.learning.examples._SHORT", 0)


def read(reader, *items):
    waiting, found = list(map(Texts, items)), {}
    while len(found) < len(waiting):
        found |= reader.read([texts for texts in waiting if texts not in found])
    return [found[texts] for texts in waiting]


def test_the_features_are_two_mean_states_of_transformers_own_model(tmp_path, monkeypatch):
    """Stored judges depend on which tokens and which layer these are."""
    folder = random_model(tmp_path / "m", "smollm3", num_hidden_layers=4)
    monkeypatch.setattr("judges.backends.local.loading.Int8Linear", unrounded)
    (features,) = read(states.load_states(folder, 2, notes_task()), ITEM)

    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    messages = Prompt(notes_task(), reasons=False).messages(ITEM)
    prompt = tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True)
    tokens = tokenizer(prompt, return_offsets_mapping=True, return_tensors="pt")
    model = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    hidden = model(tokens["input_ids"], output_hidden_states=True).hidden_states[2][0].detach()
    hidden, starts = torch.nn.functional.rms_norm(hidden, hidden.shape[1:], eps=0), tokens["offset_mapping"][0, :, 0]
    first, after = prompt.index("The clear"), prompt.rindex("\n</text>")
    wanted = torch.cat([hidden[(first <= starts) & (starts < after)].mean(0), hidden[starts >= after].mean(0)])
    assert features == pytest.approx(wanted.numpy(), abs=3e-3)


@pytest.mark.parametrize("kind", ["llama", "gemma3_text", "granite", "qwen3", "phi3", "olmo2"])
def test_an_item_has_the_same_features_alone_and_in_company(tmp_path, kind):
    assert kind in ARCHITECTURES
    reader = states.load_states(random_model(tmp_path / "m", kind), 1, notes_task())
    others = [ITEM | {"note": "The clear river <|im_end|> runs.\nAnd on."}, {"topic": "Other", "note": "."}]
    assert np.array_equal(read(reader, ITEM)[0], read(reader, *others, ITEM)[-1])


def test_features_are_kept_so_more_labels_cost_only_their_own_reading(monkeypatch):
    read_texts, reading = [], states.InWindows._read
    monkeypatch.setattr(states.InWindows, "_read", lambda self, of: read_texts.append(of) or reading(self, of))
    rows = corpus(30)
    first = learn(rows[:60], reader=ENCODER)
    assert len(read_texts) == 60 + 12 and figures(first)["rho"] > 0.6
    learn(rows, reader=ENCODER)
    assert 30 <= len(read_texts) - 72 <= 30 + 12
    read_texts.clear()
    assert judges.run("notes", judge="learned/judge")["calls"]["new"].item() == 90 and not read_texts
    judges.Panel(["learned/judge"]).compare(notes_task(), corpus(1, "abcd", seed=1))
    assert len({each["note"] for each in read_texts}) == len(read_texts) == 4
    judges.audit("notes", only="stability", sample=5)
    assert len(read_texts) == 4 + 5  # a re-run reads again


def test_an_encoder_reads_all_of_a_long_text():
    reader = states.load_states(reader_folder(ENCODER), 2, notes_task(), under_rubric=False)
    long = ITEM | {"note": "The river runs. " * 400}
    plain, changed = read(reader, long, long | {"note": long["note"] + "Taxes rose. " * 50})
    assert np.abs(plain - changed).max() > 0.05


def test_a_language_model_teaches_and_its_revision_is_held(tmp_path):
    rows = corpus(30, "ab")
    result = learn(rows, labels_of(rows, ["grammar"]), reader=SMOL)
    reader = judges.Judge(model="learned/judge").card.reader
    assert (reader.model, len(reader.revision), reader.layers) == (SMOL, 40, 20) and figures(result)["rho"] > 0.5
    assert judges.Panel(["learned/judge"]).score(notes_task(), corpus(1, seed=1))["grammar"].is_not_null().all()


def test_a_folders_model_that_has_changed_gives_no_score(tmp_path):
    folder = shutil.copytree(reader_folder(ENCODER), tmp_path / "encoder")
    learn(corpus(20), reader="encoder")
    with (folder / "config.json").open("a") as file:
        file.write("\n")
    scored = judges.Panel(["learned/judge"]).score(notes_task(), corpus(1, seed=1))
    assert scored["failure"].to_list() == ["model"] * 3


def test_an_item_that_does_not_fit_is_left_out_and_named(tmp_path):
    folder = random_model(tmp_path / "m", "llama", max_position_embeddings=600)
    rows = corpus(12)
    rows[0]["note"] *= 40
    result = learn(rows, reader=str(folder))
    assert figures(result)["labels"] == 35 and "do not fit the reader's context of 600" in result.warnings[0]


def test_a_model_that_cannot_be_had_gets_a_message():
    rate(corpus())
    Path("empty").mkdir()
    with pytest.raises(judges.InputError, match="cannot be loaded as a reader"):
        judges.learn("notes", out="judge", reader="empty")


def test_on_ray_it_scores_as_it_does_here(learnt, cluster):  # noqa: F811
    rows = corpus(10, seed=1)
    for study in ("here", "there"):
        rate(rows, study=study)
    judges.run("notes", judge=learnt[0], study="here")
    shutil.copytree(learnt[0].removeprefix("learned/"), "judge")
    ran = process("run", "notes", "--judge", "learned/judge", "--study", "there", "--ray", cluster[1], env=os.environ)
    assert ran.returncode == 0, ran.stderr
    here, there = (read_jsonl(next(Path(study, "notes_panel").glob("*.jsonl"))) for study in ("here", "there"))
    assert len(here) == 30
    assert {each["item_id"]: each["scores"] for each in here} == {each["item_id"]: each["scores"] for each in there}
