"""Loading a model with 8-bit weights, one tensor at a time, so that the full-precision model is never in memory."""

import json
from functools import partial
from pathlib import Path
from typing import Any

import torch
import transformers
from accelerate import init_empty_weights
from safetensors import safe_open

from judges.backends.local import cores
from judges.backends.local.attention import ATTENTION
from judges.backends.local.linear import Int8Linear
from judges.backends.memory import release_freed_memory

# A test compares each of these with transformers. Others may load and run, and yet compute something else.
ARCHITECTURES = """
    apertus apertus1p5_text arcee bitnet cohere cohere2 cwm ernie4_5 exaone4 gemma gemma2 gemma3_text gemma4_text
    gemma4_unified_text glm glm4 granite helium hunyuan_v1_dense hyperclovax internlm3 iquestcoder jais2 lfm2 llama
    ministral ministral3 mistral modernbert-decoder moshi nanochat olmo olmo2 olmo3 persimmon phi phi3 qwen2 qwen3
    seed_oss smollm3 starcoder2 vaultgemma
""".split()  # noqa: SIM905 - a list would take a line for each
_ATTENTION_LAYERS = {"full_attention", "sliding_attention"}
_RELEASE_AFTER = 150_000_000  # weights; memory that is released is slow to get back, so it is not done for each layer


def _unsupported(why: str) -> ValueError:
    return ValueError(f"`precision: int8` is for plain transformers, and {why}. Remove it, or serve the model")


def _weight_files(folder: Path) -> list[Path]:
    """The files that transformers would read. A folder may also hold the shards of an earlier save."""
    whole, index = folder / "model.safetensors", folder / "model.safetensors.index.json"
    if whole.is_file():
        return [whole]
    if index.is_file():
        shards = json.loads(index.read_bytes()).get("weight_map", {})
        return [folder / name for name in sorted(set(shards.values()))]
    raise ValueError(f"its folder has neither {whole.name} nor {index.name}. Download or save the model again")


def _tensor(files: dict[str, Path], name: str) -> torch.Tensor:
    """It is mapped from its file, and only the parts that are used take memory, until it is let go."""
    if name not in files:
        raise ValueError(
            f"its files lack the weights {name}. Download or save the model again. If it is complete, "
            "its weights have names that `precision: int8` does not know, so remove that setting"
        )
    with safe_open(files[name], "pt") as opened:
        tensor: torch.Tensor = opened.get_tensor(name)
    return tensor


def _empty_model(folder: Path) -> Any:
    config = transformers.AutoConfig.from_pretrained(folder)
    if getattr(config, "quantization_config", None):
        raise _unsupported("its weights are quantized already")
    if config.model_type not in ARCHITECTURES:
        raise _unsupported(f"it is not known to compute the architecture {config.model_type} rightly")
    with init_empty_weights(include_buffers=False):
        model = transformers.AutoModelForCausalLM.from_config(config, dtype=torch.float32)
    has_other_layers = set(getattr(config, "layer_types", None) or ()) - _ATTENTION_LAYERS
    if has_other_layers or any(weights.dim() > 2 for weights in model.parameters()):
        raise _unsupported("it has experts, recurrent layers or convolutions")
    if not all(getattr(part, "is_causal", True) for part in (config, *model.modules())):
        raise _unsupported("its attention looks ahead")
    model.set_attn_implementation(ATTENTION)
    return model.eval()


def load(folder: Path, device: str, layers: int | None = None) -> Any:
    """With `layers`, the layers above them and the head are left out."""
    model = _empty_model(folder)
    if layers:
        del model.base_model.layers[layers:]
        model.set_output_embeddings(torch.nn.Identity())
    files: dict[str, Path] = {}  # by the names of the tensors that they hold
    for file in _weight_files(folder):
        with safe_open(file, "pt") as opened:
            files |= dict.fromkeys(opened.keys(), file)
    embedding, head = model.get_input_embeddings(), model.get_output_embeddings()
    names = {module: name for name, module in model.named_modules()}
    may_be_tied = getattr(model.config, "tie_word_embeddings", False)
    unreleased = 0
    for module, name in names.items():
        if type(module) is torch.nn.Linear:
            tied = module is head and may_be_tied and f"{name}.weight" not in files
            weights = _tensor(files, f"{names[embedding] if tied else name}.weight")
            bias = None if module.bias is None else _tensor(files, f"{name}.bias")
            model.set_submodule(name, Int8Linear(weights, bias, device))
            unreleased += weights.numel()
            if unreleased > _RELEASE_AFTER:
                release_freed_memory()
                unreleased = 0
    release_freed_memory()
    for name, _ in list(model.named_parameters()):
        module_name, _, attribute = name.rpartition(".")
        module = model.get_submodule(module_name)
        weights = _tensor(files, name) if module is embedding else _tensor(files, name).to(torch.float32, copy=True)
        setattr(module, attribute, torch.nn.Parameter(weights, requires_grad=False))
    saved = model.state_dict()
    for name, buffer in model.named_buffers():
        if name in saved:  # the others are worked out from the configuration
            buffer.copy_(_tensor(files, name))
    embedding.register_forward_hook(lambda _module, _tokens, vectors: vectors.float())
    for module in names:
        if type(module).__name__.endswith("MLP"):
            module.forward = partial(cores.by_tokens, module.forward)
    return model.to(device)
