"""Finding the questions in a JSON or YAML document, however they are nested."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from indexer.readers import names
from indexer.readers.headers import Cells, table_of
from indexer.readers.names import Vocabulary, key_of, named
from indexer.readers.tables import Item, Table
from indexer.readers.wording import asks, is_blank, is_sentence, listed, text_of
from mappings import limits
from mappings.entries import Skipped
from mappings.errors import LimitError

_WRAPPERS = frozenset(
    {
        *("faq", "faqs", "faqdocuments", "qa", "qas", "qna", "qnas", "qnalist", "qnadocuments"),
        *("questions", "entries", "items", "data", "records", "results", "rows", "list", "pairs"),
        *("categories", "sections", "topics", "children", "assets", "intents", "conversations"),
        *("问题", "常见问题", "问答", "数据", "分类", "列表"),
    }
)
_ABOUT = frozenset((*names.CATEGORY, "id", "version", "description", "language", "lang", "updated"))
_MAY_NAME_A_GROUP = frozenset((*names.TITLE, "text", "faq"))
_ONLY_IN_A_RECORD = frozenset(names.ANSWER + names.BODY)
_ABOUT_BLOCKS = frozenset(("meta", "metadata", "info", "settings", "config"))


def read_tree(name: str, form: str, root: Any, vocabulary: Vocabulary) -> Table:
    if (
        isinstance(root, list)
        and root
        and all(isinstance(row, list) and _flat(row) for row in root)
    ):
        rows = [
            Cells(f"{name}, item {number}", [text_of(cell) for cell in row])
            for number, row in enumerate(root, 1)
            if not all(map(is_blank, row))
        ]
        header = bool(rows) and vocabulary.score(rows[0].texts) > 1
        return table_of(name, form, rows, vocabulary, header)
    walk = _Walk(name, vocabulary)
    root = _by_rows(root, vocabulary)
    walk.has_records = walk.holds_records(root)
    items = list(walk.items(root, _Path()))
    if walk.left_out:
        form += f" (keys left out: {listed(list(walk.left_out))})"
    return Table.of(name, form, items)


@dataclass(frozen=True, slots=True)
class _Path:
    steps: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()
    key: str | None = None
    """The key that leads straight here, if a key does."""

    def to_item(self, number: int) -> "_Path":
        return _Path((*self.steps, f"item {number}"), self.settled().categories)

    def to_key(self, key: str) -> "_Path":
        return _Path((*self.steps, key), self.settled().categories, key)

    def settled(self, label: str = "") -> "_Path":
        """The path to what is inside a group, which is named by its own label or by its key."""
        if not label and self.key and key_of(self.key) not in _WRAPPERS:
            label = self.key
        return _Path(self.steps, (*self.categories, label) if label else self.categories)


@dataclass(slots=True)
class _Walk:
    name: str
    vocabulary: Vocabulary
    has_records: bool = False
    """Some object names its question. Loose keys are then about the file, and not questions."""
    left_out: dict[str, None] = field(default_factory=dict)
    _holding: dict[int, bool] = field(default_factory=dict)
    """Without this memo, each level of nesting would double the work."""

    def holds_records(self, node: Any, depth: int = 0) -> bool:
        if not _nested(node):
            return False
        self._check_depth(depth)
        if id(node) not in self._holding:
            is_dict = isinstance(node, dict)
            self._holding[id(node)] = (is_dict and self._is_record(node, depth)) or any(
                self.holds_records(one, depth + 1) for one in (node.values() if is_dict else node)
            )
        return self._holding[id(node)]

    def items(self, node: Any, path: _Path) -> Iterator[Item | Skipped]:
        self._check_depth(len(path.steps))
        if isinstance(node, dict):
            if self._is_record(node, len(path.steps)) or self._is_strange_record(node, path):
                yield self._record(node, path)
            else:
                yield from self._group(node, path)
        elif isinstance(node, list):
            for number, child in enumerate(node, 1):
                inner = path.to_item(number)
                if isinstance(child, list) and len(child) == 2 and _flat(child):
                    yield self._item({"question": child[0], "answer": child[1]}, inner)
                elif isinstance(child, list) and child and _flat(child):
                    yield Skipped(self._place(inner), "it is not a question and its answer")
                else:
                    yield from self.items(child, inner)
        elif not is_blank(node):
            yield self._item({"question": node}, path)

    def _is_record(self, node: dict[str, Any], depth: int) -> bool:
        keys = {key_of(key): value for key, value in node.items() if key_of(key) != "metadata"}
        leading = {key for key in keys.keys() & self.vocabulary.leading if _flat(keys[key])}
        texts = {key for key in leading if not _nested(keys[key])}
        if texts - _MAY_NAME_A_GROUP or (leading and keys.keys() & _ONLY_IN_A_RECORD):
            return True
        if any(self.holds_records(value, depth + 1) for value in keys.values()):
            return False
        if any(key in names.ANSWER and _flat(value) for key, value in keys.items()):
            return not any(map(asks, node))
        if any(key in _WRAPPERS and _nested(value) for key, value in keys.items()):
            # A bare list of questions is that many entries; with an id, it is one.
            return bool(leading and not texts and keys.keys() & set(names.ID))
        is_title = depth == 0 and len(node) > 1 and not keys.keys() & self.vocabulary.others - texts
        has_questions = any(_is_question_key(key, value) for key, value in node.items())
        return bool(leading) and not is_title and not has_questions

    def _is_strange_record(self, node: dict[str, Any], path: _Path) -> bool:
        """An object in a list whose keys are unknown names, rather than questions."""
        in_list = bool(path.steps) and path.key is None
        flat = all(map(_flat, node.values())) and not _WRAPPERS & set(map(key_of, node))
        several = len(node) > 1 or (len(node) == 1 and self.has_records)
        return in_list and flat and several and not any(map(is_sentence, node))

    def _record(self, node: dict[str, Any], path: _Path) -> Item:
        if path.key is None or key_of(path.key) in _WRAPPERS:
            return self._item(node, path)
        if not self.vocabulary.score(node):
            return self._item({"question": path.key} | node, path)
        if named(node, names.ID):
            return self._item(node, path)
        return self._item({"id": "/".join((*path.categories, path.key))} | node, path)

    def _group(self, node: dict[str, Any], path: _Path) -> Iterator[Item | Skipped]:
        has_children = any(map(_nested, node.values()))
        labels = [key for key in named(node, names.CATEGORY) if not _nested(node[key])]
        label = labels[0] if labels and has_children else None
        # The label at the very top is the document's title.
        inner = path.settled(text_of(node[label]) if label and path.steps else "")
        for key, value in node.items():
            if key == label:
                continue
            if _is_question_key(key, value):
                yield self._item({"question": key, "answer": value}, inner.to_key(key))
            elif self._is_about_the_file(key, value, has_children, len(path.steps)):
                self.left_out[key] = None
            elif _nested(value):
                yield from self.items(value, inner.to_key(key))
            else:
                yield self._item({"question": key, "answer": value}, inner.to_key(key))

    def _is_about_the_file(self, key: str, value: Any, has_children: bool, depth: int) -> bool:
        if self.has_records:
            return not self.holds_records(value, depth + 1) and not holds_questions(value, depth)
        if isinstance(value, dict):
            return key_of(key) in _ABOUT_BLOCKS and not holds_questions(value, depth)
        if isinstance(value, list):
            return key_of(key) in ("categories", "tags") and _flat(value)
        return (has_children or depth == 0) and key_of(key) in _ABOUT

    def _item(self, values: dict[str, Any], path: _Path) -> Item:
        if path.categories and not named(values, ("category",)):
            values = values | {"category": " / ".join(path.categories)}
        return Item(self._place(path), values)

    def _place(self, path: _Path) -> str:
        return ", ".join((self.name, *(" ".join(step[:40].split()) for step in path.steps)))

    def _check_depth(self, depth: int) -> None:
        if depth > limits.DOCUMENT_DEPTH:
            raise LimitError(f"{self.name} nests deeper than {limits.DOCUMENT_DEPTH} levels")


def _by_rows(root: Any, vocabulary: Vocabulary) -> Any:
    """Records from a document that keeps a table column by column, as data frames do."""
    if not isinstance(root, dict) or vocabulary.score(root) < 2:
        return root
    columns = [list(one.values()) if isinstance(one, dict) else one for one in root.values()]
    if not all(isinstance(column, list) and _flat(column) for column in columns):
        return root
    if len(set(map(len, columns))) > 1:
        return root
    return [dict(zip(root, row, strict=True)) for row in zip(*columns, strict=True)]


def holds_questions(node: Any, depth: int = 0) -> bool:
    """True if any key or text in it asks something."""
    if isinstance(node, dict):
        node = [*node, *node.values()]
    if isinstance(node, list):
        return depth < limits.DOCUMENT_DEPTH and any(holds_questions(x, depth + 1) for x in node)
    return isinstance(node, str) and asks(node)


def _is_question_key(key: str, value: Any) -> bool:
    return _flat(value) and (asks(key) if _nested(value) else is_sentence(key))


def _nested(value: Any) -> bool:
    return isinstance(value, dict | list)


def _flat(value: Any) -> bool:
    """True for a scalar, or a list of scalars."""
    return not any(map(_nested, value)) if isinstance(value, list) else not _nested(value)
