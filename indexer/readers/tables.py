"""The one shape that every format is read into: items of named values."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, Self

from indexer.readers.names import key_of
from indexer.readers.wording import listed, text_of
from mappings.entries import Skipped
from mappings.errors import InputError

SAMPLE_ROWS = 1_000


@dataclass(frozen=True, slots=True)
class Item:
    """A row, an object or a section, before it is known which value is what."""

    place: str
    values: Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class Table:
    name: str
    form: str
    """What it was read as: `CSV in GBK`."""
    columns: tuple[str, ...]
    sample: Sequence[Item | Skipped]
    """The first items, by which columns are chosen."""
    items: Iterator[Item | Skipped]
    """Every item, the sample included."""
    headless: bool = False
    """The columns have only numbers."""
    untyped: bool = False
    """The format cannot tell the number 7.0 from the text."""
    fixed: bool = False
    """The format itself says what is a question and what an answer."""

    @classmethod
    def of(
        cls,
        name: str,
        form: str,
        items: Iterable[Item | Skipped],
        columns: Iterable[str] = (),
        **traits: bool,
    ) -> Self:
        rest = iter(items)
        sample = list(islice(rest, SAMPLE_ROWS))
        keys = (key for item in sample if isinstance(item, Item) for key in item.values)
        names = tuple(dict.fromkeys(chain(columns, keys)))
        return cls(name, form, names, sample, chain(sample, rest), **traits)

    def sampled(self, column: str) -> list[str]:
        """The sample's values in a column, less the blank ones."""
        values = (item.values.get(column) for item in self.sample if isinstance(item, Item))
        return [text for text in map(text_of, values) if text]

    def column(self, role: str, given: str) -> str:
        """The column that a flag names or numbers."""
        if given in self.columns:
            return given
        for spelled in (str.casefold, key_of):
            for column in self.columns:
                if spelled(column) == spelled(given) != "":
                    return column
        if given.isdecimal() and 1 <= int(given) <= len(self.columns):
            return self.columns[int(given) - 1]
        raise InputError(
            f"--{role}-column {given}: {self.name} has no such column, "
            f"only {listed(list(self.columns))}"
        )

    def every_item(self) -> Iterator[Item]:
        """For callers that cannot report a skipped row, and so must stop at it."""
        for item in self.items:
            if isinstance(item, Skipped):
                raise InputError(str(item))
            yield item
