"""Labelled queries and pairs, from files or from rows in memory."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import orjson

from askalike.features.searching import checked_question
from indexer.readers import Input, Pair, ReadOptions, inputs, read_pairs, read_queries
from mappings.entries import Entry
from mappings.errors import InputError
from mappings.progress import Progress

Labelled = str | os.PathLike[str] | Input | Iterable[Mapping[str, Any]]
"""A file, a folder of files, or rows with the keys that a file would have as columns."""


@dataclass(frozen=True, slots=True)
class Case:
    query: str
    expected: Sequence[Entry]
    """Any of these is right. With none, the query is out of scope."""


def files_of(labelled: Labelled) -> list[Input]:
    if isinstance(labelled, str | os.PathLike):
        return inputs([os.fspath(labelled)])
    if isinstance(labelled, Input):
        return [labelled]
    if not (rows := list(labelled)):
        raise InputError("there are no rows")
    if not all(isinstance(row, Mapping) for row in rows):
        raise InputError("give a file, or a list of dictionaries with the columns of one")
    try:
        lines = [orjson.dumps(dict(row), option=orjson.OPT_SERIALIZE_NUMPY) for row in rows]
    except TypeError as error:
        raise InputError(f"a row holds more than text, numbers and labels: {error}") from error
    return [Input.of_bytes("rows.jsonl", b"\n".join(lines))]


def labelled_pairs(files: Sequence[Input], options: ReadOptions, progress: Progress) -> list[Pair]:
    read = [pair for file in files for pair in read_pairs(file, options)]
    pairs = [
        Pair(checked_question(it.a), checked_question(it.b), it.label)
        for it in read
        if it.label is not None
    ]
    if not pairs:
        raise InputError(f"{_names(files)}: no pair has a label; add a column `label` of 1 or 0")
    if len(pairs) < len(read):
        progress.note(f"Left out for lack of a label: {len(read) - len(pairs):,} of the pairs.")
    return pairs


def labelled_cases(
    files: Sequence[Input], options: ReadOptions, entries: Iterable[Entry], progress: Progress
) -> list[Case]:
    """A label is an entry's id or, failing that, one of its phrasings."""
    queries = [query for file in files for query in read_queries(file, options)]
    labels = {it.expected: _plain(it.expected) for it in queries if it.expected}
    if not labels:
        raise InputError(
            f"{_names(files)}: no query has a label; "
            "add a column `expected` with the right entry's id or question"
        )
    wanted, by_id, by_question = set(labels.values()), {}, defaultdict(list)
    for entry in entries:
        if entry.id in labels:
            by_id[entry.id] = [entry]
        for question in wanted.intersection(map(_plain, entry.questions)):
            by_question[question].append(entry)
    named = {label: by_id.get(label) or by_question[plain] for label, plain in labels.items()}
    if unknown := [it.expected for it in queries if it.expected and not named[it.expected]]:
        example = f"such as {unknown[0][:80]!r}"
        if not any(named.values()):
            raise InputError(
                f"{_names(files)}: the labels, {example}, are no entry's id or question"
            )
        progress.note(
            f"Left out for a label that is no entry's id or question, {example}: "
            f"{len(unknown):,} of the queries. A blank label means out of scope."
        )
    return [
        Case(checked_question(it.text), named[it.expected] if it.expected else ())
        for it in queries
        if not it.expected or named[it.expected]
    ]


def _plain(question: str) -> str:
    return " ".join(question.casefold().split())


def _names(files: Sequence[Input]) -> str:
    return files[0].name + (f" and {len(files) - 1:,} more" if len(files) > 1 else "")
