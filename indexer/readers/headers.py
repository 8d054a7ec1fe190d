"""Rows of cells to a table: which row is the header, if any is."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from indexer.readers.names import ANSWER, Vocabulary, key_of
from indexer.readers.tables import Item, Table
from indexer.readers.wording import asks, is_code, is_sentence, listed
from mappings import limits
from mappings.entries import Skipped
from mappings.errors import InputError

TOP_ROWS = 30
"""The header is looked for in this many rows that are not empty."""

_LONGEST_NAME = 40


class Cells(NamedTuple):
    """A row that is not empty."""

    place: str
    texts: list[str]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.texts))


def known_header(top: Sequence[Cells], vocabulary: Vocabulary) -> tuple[int, int] | None:
    """The count of known names in the likeliest header, and that row's position."""
    best = None
    widest_above = 0
    for position, row in enumerate(top):
        score = vocabulary.score(row.texts)
        if score == 1:
            # One known word could as well be a title over the table, or a short question in it.
            others = (text for text in row.texts if key_of(text) not in vocabulary.leading)
            is_title = row.filled == 1 and _is_title(row, top)
            if is_title or row.filled <= widest_above or any(map(_is_prose, others)):
                score = 0
        if score and (best is None or score > best[0]):
            best = score, position
        if any(map(asks, row.texts)) and best:
            break
        widest_above = max(widest_above, row.filled)
    return best


def table_of(
    name: str,
    form: str,
    rows: Iterable[Cells],
    vocabulary: Vocabulary,
    header: bool | None,
    *,
    untyped: bool = False,
) -> Table:
    rest = iter(rows)
    top = list(islice(rest, TOP_ROWS))
    if not top:
        return Table.of(name, form, [])
    if header is not False and (known := known_header(top, vocabulary)):
        start, header = known[1], True
    else:
        start = next((at for at, row in enumerate(top) if not _is_title(row, top)), 0)
        if header is None:
            header = _is_header(top[start], vocabulary)
    # A title is no loss, but a question that stands above the header would be.
    lost = [row for row in top[:start] if row.filled > 1 and any(map(asks, row.texts))]
    if titles := [next(filter(None, row.texts)) for row in top[:start] if row not in lost]:
        form += f", below {listed(titles, 3)}"
    heading = top[start].texts if header else None
    columns = _column_names(heading or [""] * _usual_width(top[start:]))
    limits.check_limit(name, len(columns), limits.COLUMNS, "columns")
    items = chain(
        (Skipped(row.place, "it stands above the header") for row in lost),
        _items(chain(top[start + bool(header) :], rest), columns, heading),
    )
    form += "" if header else ", no header"
    return Table.of(name, form, items, columns, headless=not header, untyped=untyped)


def _usual_width(rows: Sequence[Cells]) -> int:
    widths = Counter(len(row.texts) for row in rows)
    usual = max(widths, key=lambda width: (widths[width], width > 1, -width))
    # Kendra's last column, the address of the source, may be left off.
    linked = (len(row.texts) for row in rows if row.texts[-1].startswith(("http://", "https://")))
    return max([usual, *linked])


def _is_title(row: Cells, top: Sequence[Cells]) -> bool:
    others = [other for other in top if other is not row]
    tabular = sum(other.filled > 1 for other in others)
    return row.filled == 1 and not any(map(asks, row.texts)) and 2 * tabular > len(others)


def _is_prose(text: str) -> bool:
    is_stated = text.endswith((".", "。", "!", "！")) or len(text) > _LONGEST_NAME
    return asks(text) or (is_stated and is_sentence(text))


def _is_header(row: Cells, vocabulary: Vocabulary) -> bool:
    """For a first row that names no question. Unknown, short words could be either."""
    texts = [text for text in row.texts if text]
    known = vocabulary.others.intersection(map(key_of, texts)) - {"a"}
    if known.intersection(ANSWER) or (known and not any(map(_is_prose, texts))):
        return True
    if any(is_sentence(text) or (is_code(text) and text[0].isdigit()) for text in texts):
        return False
    raise InputError(
        f"{row.place}: is {listed(texts)} a header? "
        "If so, give --header, --question-column and --answer-column; if not, --no-header"
    )


def _column_names(heading: Sequence[str]) -> list[str]:
    names: dict[str, None] = {}
    for number, text in enumerate(heading, 1):
        name = " ".join(text.split()) or f"column {number}"
        while name in names:
            name = f"{name} {number}"
        names[name] = None
    return list(names)


def _items(
    rows: Iterable[Cells], columns: list[str], heading: list[str] | None
) -> Iterator[Item | Skipped]:
    width = len(columns)
    for place, texts in rows:
        if any(texts[width:]):
            reason = f"it has {len(texts)} cells, not {width}; quote text that holds the delimiter"
            yield Skipped(place, reason)
        elif texts != heading or width == 1:  # Files that were joined repeat their header.
            texts += [""] * (width - len(texts))
            yield Item(place, dict(zip(columns, texts, strict=False)))
