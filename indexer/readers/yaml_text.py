"""YAML."""

from collections.abc import Hashable
from typing import Any

import yaml

from indexer.readers.decoding import Text
from indexer.readers.names import Vocabulary
from indexer.readers.rasa import is_rasa, read_rasa
from indexer.readers.tables import Table
from indexer.readers.trees import read_tree
from indexer.readers.wording import listed
from mappings import limits
from mappings.errors import InputError, LimitError

_NULL, _MERGE = "tag:yaml.org,2002:null", "tag:yaml.org,2002:merge"


class _Loader(yaml.CSafeLoader):
    """Keeps scalars as they are written: `No` is an answer and `007` an id, not False and 7."""

    yaml_implicit_resolvers = {  # noqa: RUF012
        first: [(tag, pattern) for tag, pattern in resolvers if tag in (_NULL, _MERGE)]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if not isinstance(key, yaml.ScalarNode) or key.value in seen:
                problem = "a key stands twice, or is not text; is a '-' missing?"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            if key.tag != _MERGE:
                seen.add(key.value)
                key.tag = "tag:yaml.org,2002:str"
        return super().construct_mapping(node, deep)


def read_yaml(text: Text, vocabulary: Vocabulary) -> Table:
    root = _parse(text)
    if not is_rasa(root):
        return read_tree(text.name, text.described("YAML"), root, vocabulary)
    others = (
        _parse(Text.of(other, None if text.encoding == "utf-8" else text.encoding))
        for other in text.input.companions
        if other is not text.input and other.named_format == "yaml"
    )
    return read_rasa(text.name, text.described("Rasa YAML"), root, others)


def _parse(text: Text) -> Any:
    content = text.unfenced().replace(":\xa0", ": ")  # As pasted from a web page.
    try:
        _check_extent(text, content)
        documents = [one for one in yaml.load_all(content, _Loader) if one is not None]
    except yaml.MarkedYAMLError as error:
        number = error.problem_mark.line if error.problem_mark else 0
        line = "".join(content.split("\n")[number : number + 1])
        reason = "indent with spaces, not tabs" if line.startswith("\t") else error.problem
        raise InputError(
            f"{text.place(number + 1)}: not valid YAML at {listed([line])} ({reason})"
        ) from error
    except (yaml.YAMLError, ValueError, LookupError) as error:
        reason = str(error).partition("\n")[0]
        raise InputError(f"{text.name}: not valid YAML ({reason})") from error
    return documents[0] if len(documents) == 1 else documents


def _check_extent(text: Text, content: str) -> None:
    """Refuse deep nesting, and aliases that multiply, before anything is built from them."""
    anchored: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    size = 0
    for event in yaml.parse(content, _Loader):
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, size))
            size += 1
            if len(opened) > limits.DOCUMENT_DEPTH:
                raise LimitError(f"{text.name} nests deeper than {limits.DOCUMENT_DEPTH} levels")
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = opened.pop()
            anchored[anchor] = size - start
        elif isinstance(event, yaml.ScalarEvent):
            anchored[event.anchor] = len(event.value) + 1
            size += anchored[event.anchor]
        elif isinstance(event, yaml.AliasEvent):
            if any(anchor == event.anchor for anchor, _ in opened):
                raise InputError(f"{text.name}: the alias *{event.anchor} is inside itself")
            size += anchored.get(event.anchor, 0)
            text.input.check_expansion(size, limits.DOCUMENT_BYTES)
