"""Public data sets as forums: one entry a question, indexed with default settings."""

import argparse
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from askalike import Collection
from indexer.stores import open_store
from ingest_plugins.embedding import CONTEXT_EMBEDDING, EMBEDDING
from mappings.fields import Floats, unit


def parser_for(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder of data sets")
    parser.add_argument("--store", help="keeps what is indexed, for the next run")
    return parser


@contextmanager
def indexed(
    name: str, rows: Sequence[Mapping[str, Any]], store: str | None
) -> Iterator[Collection]:
    """A row without an id gets `id_of` its number. A collection that is there already is used."""
    with tempfile.TemporaryDirectory() as folder, Collection(name, store=store or folder) as forum:
        if not forum.exists() or forum.status().entries < len(rows):
            file = Path(folder) / f"{name}.jsonl"
            lines = (orjson.dumps({"id": id_of(number), **row}) for number, row in enumerate(rows))
            file.write_bytes(b"\n".join(lines))
            forum.index(file)
        yield forum


def id_of(number: int) -> str:
    return f"{number:07}"


def stored_vectors(forum: Collection) -> Floats:
    """By row: the title's vector, plus the body's. A baseline gets the same encoder this way."""
    store, status = open_store(forum.settings.connection, forum.name), forum.status()
    documents = store.scan_documents(status.generation, [EMBEDDING, CONTEXT_EMBEDDING])
    sums = [sum(map(unit, it.values.values())) for it in documents]  # type: ignore[arg-type]
    store.close()
    return unit(np.array(np.broadcast_arrays(*sums)))
