"""CSV and TSV."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

from indexer.readers.decoding import Text
from indexer.readers.headers import TOP_ROWS, Cells, known_header, table_of
from indexer.readers.names import Vocabulary, key_of
from indexer.readers.options import ReadOptions
from indexer.readers.tables import Table
from indexer.readers.wording import asks, text_of
from mappings import limits
from mappings.errors import InputError

FORMULA = re.compile(r"'*\s*[-=+@＝＋－＠]")
"""A cell that a spreadsheet would run. `indexer.writers` puts one more `'` before it."""

_ONE_COLUMN = "\x1f"
_FORMS = {
    "\t": "TSV",
    ",": "CSV",
    ";": "CSV with semicolons",
    "|": "CSV with bars",
    "，": "CSV with full-width commas",
    _ONE_COLUMN: "CSV of one column",
}
_TITLES = ("faq", "常见问题", "常見問題")
_ANSWERED = re.compile(r"[?？]\"?[,;\t]")
_NOT_A_ROW = re.compile(r"(```\w*|\"?sep=.\"?|\x1a)\s*")


@dataclass(frozen=True, slots=True)
class Split:
    """How the first rows fall apart at one delimiter."""

    delimiter: str
    known_names: int
    """In the header; 0 if there is none."""
    width: int
    regular: float
    """The share of rows that have that width, if it is over one."""
    after_question: bool
    """The delimiter mostly follows a question mark, as it never does in a sentence."""
    spaced: bool
    """A space mostly follows the delimiter, as it does in a sentence."""

    @classmethod
    def best(cls, text: Text, vocabulary: Vocabulary) -> Self:
        """The delimiter that shows a known header, or else the most regular rows.

        `csv.Sniffer` counts characters, and is misled by titles and by the commas in answers.
        """
        head = text.head()
        return max(
            (cls._at(delimiter, head, text, vocabulary) for delimiter in _FORMS),
            key=lambda split: (split.known_names, split.regular, split.after_question),
        )

    @classmethod
    def _at(cls, delimiter: str, head: str, text: Text, vocabulary: Vocabulary) -> Self:
        top: list[Cells] = []
        with suppress(InputError):  # The head may end inside a cell, or the delimiter be wrong.
            for row in _rows(text, io.StringIO(head), delimiter):
                top.append(row)
                if len(top) == TOP_ROWS:
                    break
        widths = Counter(len(row.texts) for row in top if len(row.texts) > 1)
        width, count = widths.most_common(1)[0] if widths else (1, 0)
        known_names, position = known_header(top, vocabulary) or (0, 0)
        if known_names and len(top[position].texts) == 1:
            # A lone known word may be a title, over questions and their answers.
            is_title = key_of(top[position].texts[0]) in _TITLES or _ANSWERED.search(head)
            known_names = 0 if is_title or delimiter != _ONE_COLUMN else known_names
        if delimiter == "，" and known_names < 2:  # Nearly every Chinese sentence has one.
            return cls(delimiter, 0, 1, 0.0, after_question=False, spaced=False)
        return cls(
            delimiter,
            known_names,
            len(top[position].texts) if known_names else width,
            count / max(len(top), 1),
            after_question=2 * sum(any(map(asks, row.texts[:-1])) for row in top) > len(top),
            spaced=2 * head.count(f"{delimiter} ") > head.count(delimiter),
        )


def read_delimited(text: Text, options: ReadOptions, vocabulary: Vocabulary) -> Table:
    delimiter = _delimiter(text, options, vocabulary)
    form = text.described(_FORMS.get(delimiter, f"CSV with {delimiter!r}"))
    rows = _rows(text, text.lines(), delimiter)
    return table_of(text.name, form, rows, vocabulary, options.has_header, untyped=True)


def _delimiter(text: Text, options: ReadOptions, vocabulary: Vocabulary) -> str:
    if options.delimiter is not None:
        delimiter = "\t" if options.delimiter.lower() in ("tab", r"\t") else options.delimiter
        if len(delimiter) != 1 or delimiter in '"\r\n':
            raise InputError(f"--delimiter {options.delimiter!r}: give one character, or 'tab'")
        return delimiter
    if options.format == "tsv":
        return "\t"
    split = Split.best(text, vocabulary)
    if split.known_names or split.after_question:
        return split.delimiter
    if split.regular <= 0.5:
        return _ONE_COLUMN
    if split.spaced and split.delimiter != "\t":
        raise InputError(
            f"{text.name}: does {split.delimiter!r} part columns or clauses? "
            f"Give --delimiter '{split.delimiter}', or --format text for one question a line"
        )
    return split.delimiter


def _rows(text: Text, lines: Iterable[str], delimiter: str) -> Iterator[Cells]:
    for number, cells in _records(text, lines, delimiter):
        texts = [_unguarded(text_of(cell)) for cell in cells]
        if any(texts):
            yield Cells(text.place(number), texts)


def _records(text: Text, lines: Iterable[str], delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each record with its first line. A quote left open never swallows the rows after it."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.CELL_CHARACTERS))
    held: list[str] = []

    def holding() -> Iterator[str]:
        for line in lines:
            held.append(line)
            yield line

    number = 1
    try:
        for cells in csv.reader(holding(), delimiter=delimiter, skipinitialspace=True):
            record = "".join(held)
            if _NOT_A_ROW.fullmatch(record):
                pass
            elif '"' not in record or _is_well_quoted(record, delimiter):
                yield number, cells
            elif delimiter in ("\t", _ONE_COLUMN):  # These are often written with no quoting.
                yield from enumerate((line.split(delimiter) for line in held), number)
            elif len(held) == 1 and not cells[-1].endswith("\n"):
                literal = record.split(delimiter)  # "Save" is greyed out,Sign in first.
                yield number, literal if len(literal) == len(cells) else cells
            else:
                raise InputError(
                    f"{text.place(number)}: a quote is not closed; "
                    'inside a quoted cell, write " as ""'
                )
            number += len(held)
            held.clear()
    except csv.Error as error:
        raise InputError(
            f"{text.place(number)}: a quote is not closed, "
            f"or a cell is past the limit of {limits.CELL_CHARACTERS:,} characters"
        ) from error


def _is_well_quoted(record: str, delimiter: str) -> bool:
    tight = re.sub(f'" +(?={re.escape(delimiter)}|$)', '"', record) if '" ' in record else record
    try:
        next(csv.reader([tight], delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        return False
    return True


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell
