"""A damaged or unusual model folder never gives a score that is not the model's."""

import json
import shutil

import pytest
import transformers

import judges
from judges.backends.faults import Fault, Permanent
from judges.backends.hub import weight_bytes
from tests.backends.test_eight_bit import NOTES, logprobs, random_model, request
from tests.backends.test_embedded import load
from tests.helpers import notes, task

each_precision = pytest.mark.parametrize("precision", ["full", "int8"])


def change_config(folder, **settings):
    config = folder / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | settings))


@each_precision
@pytest.mark.parametrize(
    ("settings", "missing"), [({"tie_word_embeddings": False}, "lm_head"), ({"num_hidden_layers": 5}, "model.layers.4")]
)
def test_missing_weights_are_not_made_up(tmp_path, precision, settings, missing):
    change_config(random_model(tmp_path, "llama", tie_word_embeddings=True), **settings)
    with pytest.raises(Permanent, match=f"lack the weights {missing}"):
        load(tmp_path, precision)


def test_an_output_layer_under_another_name_is_not_taken_for_the_embedding(tmp_path):
    random_model(tmp_path, "gpt_neox")
    assert logprobs(load(tmp_path, "full").complete(request(NOTES[0])))
    with pytest.raises(Permanent, match="not known to compute the architecture gpt_neox"):
        load(tmp_path, "int8")


def test_shards_of_an_earlier_save_are_not_read(tmp_path):
    folder, earlier = random_model(tmp_path / "now", "llama"), random_model(tmp_path / "earlier", "qwen2")
    whole = logprobs(load(folder, "int8").complete(request(NOTES[0])))
    sharded = shutil.copytree(folder, tmp_path / "sharded", ignore=shutil.ignore_patterns("*.safetensors"))
    transformers.AutoModelForCausalLM.from_pretrained(folder).save_pretrained(sharded, max_shard_size="5MB")
    shutil.copy(earlier / "model.safetensors", sharded / "model-00009-of-00009.safetensors")
    assert (sharded / "model.safetensors.index.json").is_file()
    assert logprobs(load(sharded, "int8").complete(request(NOTES[0]))) == whole


@each_precision
@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("tokenizer.json", None, "no vocabulary"),
        ("model.safetensors", None, "model.safetensors"),
        ("generation_config.json", "{", "generation_config.json"),
    ],
)
def test_a_missing_or_damaged_file_is_a_failure_of_the_model(tmp_path, caplog, precision, name, content, said):
    folder = random_model(tmp_path / "m", "llama")
    (folder / name).unlink()
    if content:
        (folder / name).write_text(content)
    scored = judges.Panel([{"model": f"local/{folder}", "precision": precision}]).score(task(), notes(1, "a"))
    assert (scored["failure"].to_list(), said in caplog.text) == (["model"], True)


def test_a_missing_chat_template_is_pointed_out(tmp_path, caplog):
    load(random_model(tmp_path, "llama"), "int8")
    assert "chat template" not in caplog.text
    (tmp_path / "chat_template.jinja").unlink()
    load(tmp_path, "int8")
    assert "has no chat template" in caplog.text


@each_precision
def test_context_size_cannot_pass_the_model_s_own_limit(tmp_path, precision):
    model = load(random_model(tmp_path, "llama", max_position_embeddings=128), precision, context_size=100_000)
    with pytest.raises(Fault, match="context of 128 tokens"):
        model.complete(request(NOTES[3]))


def test_a_second_copy_of_the_weights_is_not_counted(tmp_path):
    for name in ("model.safetensors", "consolidated.safetensors"):
        (tmp_path / name).write_bytes(bytes(100))
    assert weight_bytes(tmp_path) == 100
