"""JSON and JSON Lines."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

from indexer.readers.decoding import Text
from indexer.readers.names import Vocabulary
from indexer.readers.tables import Item, Table
from indexer.readers.trees import read_tree
from indexer.readers.wording import asks
from mappings import limits
from mappings.entries import Skipped
from mappings.errors import InputError, LimitError


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    values = dict(pairs)
    if len(values) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"the key {key!r} stands twice in one object")
    return values


# Not orjson, which keeps only the last of two equal keys, rounds long ids and refuses the NaN
# that pandas writes for an empty cell.
_DECODER = json.JSONDecoder(object_pairs_hook=_object, parse_constant=lambda _: None, strict=False)


def parse_json(text: str) -> Any:
    """Raises `ValueError` for what is not JSON."""
    try:
        return _DECODER.decode(text)
    except RecursionError as error:
        raise ValueError(f"it nests deeper than {limits.DOCUMENT_DEPTH} levels") from error


def is_json_lines(head: str) -> bool:
    """True if a whole value on the first line is followed by more."""
    first, _, rest = head.strip().partition("\n")
    try:
        return bool(rest) and isinstance(parse_json(first), dict | list)
    except ValueError:
        return False


def read_json(text: Text, vocabulary: Vocabulary) -> Table:
    content = text.unfenced()
    try:
        root = parse_json(content) if content.strip() else []
    except json.JSONDecodeError as error:
        near = content[max(0, error.pos - 20) : error.pos + 20]
        hint = "; for one object a line, give --format jsonl" if error.msg == "Extra data" else ""
        raise InputError(
            f"{text.place(error.lineno)}: not valid JSON near {near!r} ({error.msg}){hint}"
        ) from error
    except ValueError as error:
        kind = LimitError if isinstance(error.__cause__, RecursionError) else InputError
        raise kind(f"{text.name}: {error}") from error
    return read_tree(text.name, text.described("JSON"), root, vocabulary)


def read_json_lines(text: Text) -> Table:
    return Table.of(text.name, text.described("JSON Lines"), _items(text))


def _items(text: Text) -> Iterator[Item | Skipped]:
    for number, line in enumerate(text.lines(), 1):
        if not line.strip() or line.startswith(("```", "//", "#")):
            continue
        place = text.place(number)
        try:
            value = parse_json(line)
        except ValueError as error:
            yield Skipped(place, f"not valid JSON ({getattr(error, 'msg', error)})")
            continue
        match value:
            case dict() if len(value) == 1 and asks(question := next(iter(value))):
                yield Item(place, {"question": question, "answer": value[question]})
            case dict():
                yield Item(place, value)
            case str():
                yield Item(place, {"question": value})
            case [str(question), str(answer)]:
                yield Item(place, {"question": question, "answer": answer})
            case _:
                yield Skipped(place, "it is not a JSON object")
