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
SYNONYMS = 5_000
CLUSTERS = 1_000

FILE_BYTES = 4_000_000_000  # A file that is read line by line, once decompressed.
DOCUMENT_BYTES = 200_000_000  # A file that is read whole: JSON, YAML, Markdown or a workbook.
DOCUMENT_DEPTH = 64
WORKBOOK_BYTES = 1_000_000_000  # Once decompressed.
SHEET_CELLS = 50_000_000
EXPANSION_RATIO = 200  # Text compresses about fivefold.
EXPANSION_FREE_BYTES = 20_000_000  # Up to this size an archive may expand at any ratio.
LINE_CHARACTERS = 25_000_000  # Room for an entry at every other limit.
CELL_CHARACTERS = 1_000_000
COLUMNS = 1_000


def check_limit(what: str, size: int, limit: int, unit: str) -> None:
    if size > limit:
        raise LimitError(f"{what} has {size:,} {unit}; the limit is {limit:,}")
