"""A loaded encoder: texts in, unit vectors out."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import orjson
from numpy.typing import NDArray
from tokenizers import Tokenizer

from ingest_plugins.encoder.pins import Pin
from ingest_plugins.resources import Resources
from ingest_plugins.runtime import batches_of_one_length, in_parallel, open_session
from ingest_plugins.writing import HAN
from mappings.entries import digest_of
from mappings.fields import Floats, unit

_COMPILER_VERSION = 3
_BATCH_TOKENS = 256  # Larger batches fall out of the CPU's cache.
_CHARACTERS_A_TOKEN = 12  # More than any real text has; what lies beyond is never tokenised.
_EVERYDAY_CHINESE = "怎么修改密码退款账户"

_loading = threading.Lock()
_loaded: dict[str, "Encoder"] = {}


@dataclass(frozen=True, slots=True)
class _Recipe:
    dimensions: int
    window: int
    lower_case: bool
    pooling: str
    pool_prompt: bool
    question_prompt: str
    passage_prompt: str


class Encoder:
    """Safe to share between threads. A text's vector does not depend on its batch."""

    def __init__(self, pin: Pin, folder: Path) -> None:
        self.pin = pin
        self._recipe = _Recipe(**orjson.loads((folder / "recipe.json").read_bytes()))
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(self._recipe.window)
        self._session = open_session(folder / "model.onnx")
        self._inputs = [argument.name for argument in self._session.get_inputs()]
        if "embeddings" in self._inputs:
            self._pieces = np.asarray(np.load(folder / "pieces.npy", mmap_mode="r"))
            self._positions = np.load(folder / "positions.npy")
        self._knows = cache(self._has_token_for)
        # An English vocabulary has a few hundred Chinese characters, and no sense of them.
        self._reads_chinese = all(map(self._knows, _EVERYDAY_CHINESE))

    @property
    def dimensions(self) -> int:
        return self._recipe.dimensions

    def encode(self, texts: Sequence[str]) -> Floats:
        """Questions as [texts, dimensions]."""
        return self._encode(texts, self._recipe.question_prompt, self._recipe.window)

    def encode_passages(self, texts: Sequence[str], window: int) -> Floats:
        """The first `window` tokens of answers or bodies."""
        return self._encode(texts, self._recipe.passage_prompt, min(window, self._recipe.window))

    def unread(self, text: str) -> str:
        """The letters of a text that mean nothing to this encoder."""
        if text.isascii():
            return ""
        return "".join(
            letter
            for letter in text
            if letter.isalpha()
            and not (self._knows(letter) and (self._reads_chinese or not HAN.match(letter)))
        )

    def _has_token_for(self, letter: str) -> bool:
        tokens = self._tokenizer.encode(letter, add_special_tokens=False)
        names = [self._tokenizer.id_to_token(number).lower() for number in tokens.ids]
        return len(names) <= 3 and not any(name in ("[unk]", "<unk>") for name in names)

    def _encode(self, texts: Sequence[str], prompt: str, window: int) -> Floats:
        prepared = [prompt + text[: window * _CHARACTERS_A_TOKEN] for text in texts]
        if self._recipe.lower_case:
            prepared = [text.lower() for text in prepared]
        if len(prepared) == 1:  # Waking the tokenizer's threads would take longer than the work.
            encodings = [self._tokenizer.encode(prepared[0])]
        else:
            encodings = self._tokenizer.encode_batch_fast(prepared)
        rows = [encoding.ids for encoding in encodings]
        rows = [row if len(row) <= window else [*row[: window - 1], row[-1]] for row in rows]
        skipped = 0
        if prompt and not self._recipe.pool_prompt:
            skipped = len(self._tokenizer.encode(prompt).ids) - 1

        vectors = np.empty((len(rows), self.dimensions), np.float32)

        def run(batch: list[int]) -> None:
            states = self._states(np.array([rows[index] for index in batch], np.int64))
            vectors[batch] = self._pool(states, skipped)

        in_parallel(run, list(batches_of_one_length([len(row) for row in rows], _BATCH_TOKENS)))
        return unit(vectors)

    def _states(self, ids: NDArray[np.int64]) -> Floats:
        if "embeddings" in self._inputs:
            feed = {"embeddings": self._pieces[ids] + self._positions[: ids.shape[1]]}
        else:
            known = {
                "input_ids": ids,
                "attention_mask": np.ones_like(ids),
                "token_type_ids": np.zeros_like(ids),
                "position_ids": np.indices(ids.shape)[1],
            }
            feed = {name: known[name] for name in self._inputs}
        states: Floats = self._session.run(None, feed)[0]
        return states

    def _pool(self, states: Floats, skipped: int) -> Floats:
        if self._recipe.pooling in ("cls", "lasttoken"):
            return states[:, 0 if self._recipe.pooling == "cls" else -1]
        kept = states[:, skipped:]
        pooled: Floats = kept.max(axis=1) if self._recipe.pooling == "max" else kept.mean(axis=1)
        return pooled


def load_encoder(pin: Pin, resources: Resources) -> Encoder:
    """The one copy of this encoder in the process, downloaded and compiled on first use."""

    def compile_into(folder: Path) -> None:
        from ingest_plugins.encoder.compiler import compile_encoder

        compile_encoder(pin, resources, folder)

    name = f"encoder-{digest_of(pin.revision, _COMPILER_VERSION)}"
    key = str(resources.cache / name)
    if key not in _loaded:
        folder = resources.compiled(name, compile_into)
        with _loading:
            if key not in _loaded:
                _loaded[key] = Encoder(pin, folder)
    return _loaded[key]
