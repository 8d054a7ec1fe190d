"""The stacks that askalike is measured against: embed, search by vector, rerank the top 20.

Run as a module, it answers one query from a cold start. `app` serves a stack over HTTP.
"""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import orjson

from indexer.stores import open_store
from ingest_plugins.encoder import ENGLISH, load_encoder
from ingest_plugins.runtime import batches_of_one_length, in_parallel, open_session
from mappings.batches import batched
from mappings.fields import Document, Field, Floats, Kind, quantise
from mappings.store import Probe

RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
RERANKED = 20

_GENERATION, _FIELD = "peer", Field("embedding", Kind.VECTOR, 384)


class Models(Protocol):
    def encode(self, texts: Sequence[str]) -> Floats: ...

    def rerank(self, query: str, texts: Sequence[str]) -> Floats: ...


class Usual:
    """sentence-transformers on PyTorch, with a thread for each core."""

    def __init__(self, _: Any) -> None:
        from sentence_transformers import CrossEncoder, SentenceTransformer

        self.encoder = SentenceTransformer(ENGLISH.name, revision=ENGLISH.revision, device="cpu")
        self._reranker = CrossEncoder(RERANKER, device="cpu")

    def encode(self, texts: Sequence[str]) -> Floats:
        return self.encoder.encode(list(texts), batch_size=32)  # The fastest of 32, 64 and 128.

    def rerank(self, query: str, texts: Sequence[str]) -> Floats:
        return self._reranker.predict([(query, text) for text in texts])


class Tuned:
    """Both models in int8 ONNX, with askalike's own fused graphs, no padding, and every core."""

    def __init__(self, resources: Any) -> None:
        from huggingface_hub import snapshot_download
        from safetensors.numpy import load_file
        from tokenizers import Tokenizer

        from ingest_plugins.encoder.bert_graph import bert_graph

        self.encode = load_encoder(ENGLISH, resources).encode
        folder = Path(snapshot_download(RERANKER, allow_patterns=["*.json", "model.safetensors"]))
        loaded = load_file(folder / "model.safetensors")
        self._weights = {name.removeprefix("bert."): it for name, it in loaded.items()}
        config = orjson.loads((folder / "config.json").read_bytes())
        self._session = open_session(bert_graph(config, self._weights))
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()

    def rerank(self, query: str, texts: Sequence[str]) -> Floats:
        pairs, weights = [self._tokenizer.encode(query, text) for text in texts], self._weights
        scores = np.empty(len(pairs), np.float32)

        def run(batch: list[int]) -> None:
            ids, segments = [pairs[it].ids for it in batch], [pairs[it].type_ids for it in batch]
            embeddings = (
                weights["embeddings.word_embeddings.weight"][ids]
                + weights["embeddings.token_type_embeddings.weight"][segments]
                + weights["embeddings.position_embeddings.weight"][: len(ids[0])]
            )
            first = self._session.run(None, {"embeddings": embeddings})[0][:, 0]
            pooled = np.tanh(
                first @ weights["pooler.dense.weight"].T + weights["pooler.dense.bias"]
            )
            scores[batch] = pooled @ weights["classifier.weight"][0]

        in_parallel(run, list(batches_of_one_length([len(it.ids) for it in pairs], 256)))
        return scores


STACKS = {"usual": Usual, "tuned": Tuned}


class Peer:
    """Its vectors are in the same kind of store as askalike's, under a name of their own."""

    def __init__(self, stack: str, location: str, name: str, texts: Sequence[str]) -> None:
        from askalike import Settings

        settings = Settings.load(store=location)
        self.models: Models = STACKS[stack](settings.resources)
        self.store, self._texts = open_store(settings.connection, name), texts

    def load(self, vectors: Floats) -> None:
        documents = [
            Document(str(row), 1, 0, 1, "", (), {_FIELD.name: vector})
            for row, vector in enumerate(quantise(vectors))
        ]
        self.store.create_generation(_GENERATION, [_FIELD], documents[:6_000], len(documents))
        for batch in batched(documents, 5_000):
            self.store.write_documents(_GENERATION, batch)
        self.store.refresh()

    def nearest(self, query: str) -> list[int]:
        """The rows of the texts nearest by vector."""
        probe = Probe(_FIELD, quantise(self.models.encode([query]))[0])
        (found,) = self.store.retrieve(_GENERATION, [probe], (), RERANKED).rankings
        return [int(match.entry_id) for match in found]

    def search(self, query: str) -> int:
        """The row of the best text."""
        rows = self.nearest(query)
        return rows[self.models.rerank(query, [self._texts[row] for row in rows]).argmax()]


def from_environment() -> Peer:
    stack, location, name, file = orjson.loads(os.environ["PEER"])
    return Peer(stack, location, name, orjson.loads(Path(file).read_bytes()))


def app() -> Any:
    from fastapi import FastAPI

    peer, service = from_environment(), FastAPI()

    @service.post("/search")
    def search(body: dict[str, str]) -> int:
        return peer.search(body["query"])

    return service


if __name__ == "__main__":
    print(from_environment().search(sys.argv[1]))
