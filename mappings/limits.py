"""Stated limits, set well above real use so that only a mistake meets them."""

from mappings.errors import LimitError

ID_BYTES = 400  # The engines allow 512, and a document's id adds a revision and a position.
QUESTION_CHARACTERS = 10_000
TEXT_CHARACTERS = 200_000  # An answer or a body.
PHRASINGS = 2_000
METADATA_BYTES = 100_000
METADATA_DEPTH = 16
FILTER_VALUES = 1_000
HITS = 1_000


def check_limit(what: str, size: int, limit: int, unit: str) -> None:
    if size > limit:
        raise LimitError(f"{what} has {size:,} {unit}; the limit is {limit:,}")
