"""Entries, queries and pairs from files as people keep them.

A `sources.Input` is decoded (`decoding`), and `formats` hands it to the module for its format.
Every format ends as a `tables.Table` of named values, from which `entries`, `queries` and `pairs`
take the columns that they need.

Each format's library is imported when a file of that format is read.
"""

from indexer.readers.entries import Reading, read_entries, rows_of
from indexer.readers.options import FORMATS, ReadOptions
from indexer.readers.pairs import Pair, holds_pairs, read_pairs
from indexer.readers.queries import Query, read_queries
from indexer.readers.sources import Input, inputs

__all__ = [
    "FORMATS",
    "Input",
    "Pair",
    "Query",
    "ReadOptions",
    "Reading",
    "holds_pairs",
    "inputs",
    "read_entries",
    "read_pairs",
    "read_queries",
    "rows_of",
]
