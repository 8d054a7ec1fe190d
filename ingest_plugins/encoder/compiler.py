"""Turns a sentence-transformers model into a folder that loads quickly and needs nothing else."""

import shutil
from pathlib import Path
from typing import Any

import numpy as np
import orjson
from safetensors.numpy import load_file

from ingest_plugins.encoder.bert_graph import bert_graph
from ingest_plugins.encoder.pins import Pin, fetch
from ingest_plugins.resources import Resources
from mappings.errors import InputError

_POOLINGS = {
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_mean_sqrt_len_tokens": "mean",  # It differs in length only.
    "pooling_mode_cls_token": "cls",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_lasttoken": "lasttoken",
}
_MODULES = {"Transformer", "Pooling", "Normalize"}


def compile_encoder(pin: Pin, resources: Resources, into: Path) -> None:
    source = fetch(pin, ["*.json"], resources)
    config = _read(source / "config.json")
    if not config or not (source / "tokenizer.json").exists():
        raise InputError(f"{pin.name} is not an encoder: it lacks config.json or tokenizer.json")
    (into / "recipe.json").write_bytes(orjson.dumps(_recipe(pin, source, config)))
    shutil.copyfile(source / "tokenizer.json", into / "tokenizer.json")

    if _is_plain_bert(config):
        weights = fetch(pin, ["model.safetensors"], resources) / "model.safetensors"
        if weights.exists():
            return _compile_bert(config, weights, into)
    source = fetch(pin, ["model.onnx*", "onnx/model.onnx*"], resources)
    if not (files := [*source.glob("model.onnx*")] or [*source.glob("onnx/model.onnx*")]):
        raise InputError(f"{pin.name} is not BERT with safetensors weights, and has no model.onnx")
    for file in files:
        shutil.copyfile(file, into / file.name)
    return None


def _is_plain_bert(config: dict[str, Any]) -> bool:
    return (
        config.get("model_type") == "bert"
        and config.get("hidden_act") == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
    )


def _compile_bert(config: dict[str, Any], file: Path, into: Path) -> None:
    weights = {
        name.removeprefix("bert."): values.astype(np.float32, copy=False)
        for name, values in load_file(file).items()
    }
    # The vocabulary stays out of the graph: mapped from disk, only the rows in use are read.
    np.save(into / "pieces.npy", weights["embeddings.word_embeddings.weight"].astype(np.float16))
    first_segment = weights["embeddings.token_type_embeddings.weight"][0]
    np.save(
        into / "positions.npy", weights["embeddings.position_embeddings.weight"] + first_segment
    )
    (into / "model.onnx").write_bytes(bert_graph(config, weights))


def _recipe(pin: Pin, source: Path, config: dict[str, Any]) -> dict[str, Any]:
    """How sentence-transformers would use this model."""
    modules = {
        module["type"].rpartition(".")[2]: module["path"]
        for module in _read(source / "modules.json")
    }
    if unknown := set(modules) - _MODULES:
        raise InputError(f"{pin.name} has a {min(unknown)} module, which askalike cannot run")
    pooling = _read(source / modules["Pooling"] / "config.json") if "Pooling" in modules else {}
    named = [key for key, value in pooling.items() if key.startswith("pooling_mode_") and value]
    modes = [_POOLINGS.get(key, key) for key in named] or [pooling.get("pooling_mode", "mean")]
    if len(modes) > 1 or modes[0] not in _POOLINGS.values():
        raise InputError(f"{pin.name} pools by {modes}, which askalike cannot do")

    options = _read(source / "config_sentence_transformers.json")
    prompts = options.get("prompts") or {}
    default_prompt = prompts.get(options.get("default_prompt_name"), "")
    transformer = _read(source / "sentence_bert_config.json")
    window = transformer.get("max_seq_length") or min(
        _read(source / "tokenizer_config.json").get("model_max_length", 512),
        config.get("max_position_embeddings", 512),
    )
    return {
        "dimensions": config.get("hidden_size") or config["dim"],
        "window": int(window),
        "lower_case": transformer.get("do_lower_case", False),
        "pooling": modes[0],
        "pool_prompt": pooling.get("include_prompt", True),
        "question_prompt": prompts.get("query") or default_prompt,
        "passage_prompt": prompts.get("document") or prompts.get("passage") or default_prompt,
    }


def _read(path: Path) -> Any:
    return orjson.loads(path.read_bytes()) if path.exists() else {}
