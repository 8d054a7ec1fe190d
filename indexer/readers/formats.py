"""Telling an input's format, and handing it to the module for that format."""

import re

from indexer.readers import plain
from indexer.readers.decoding import Text
from indexer.readers.delimited import Split, read_delimited
from indexer.readers.json_text import is_json_lines, read_json, read_json_lines
from indexer.readers.names import Vocabulary
from indexer.readers.options import FORMAT_OF_SUFFIX, FORMATS, ReadOptions
from indexer.readers.sources import Input
from indexer.readers.tables import Table
from mappings import limits
from mappings.errors import InputError

_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_OTHER_DOCUMENT = re.compile(
    rb"%PDF-|\{\\rtf|(\xef\xbb\xbf)?\s*<(\?xml|!doctype html|html)", re.IGNORECASE
)
_JSON = re.compile(r'\s*(\{\s*["}]|\[\s*([\[{"]|\]\s*$))')
_YAML = re.compile(r"^( *- +(question|q|id|intent|问题)|nlu|faqs?):( |$)", re.I | re.M)
_MARKDOWN = re.compile(r"^(#{1,6} +\S|\*\*.+[?？]\*\*)", re.MULTILINE)


def read_tables(
    input: Input, options: ReadOptions, vocabulary: Vocabulary, *, lines_first: bool = False
) -> list[Table]:
    """The input's tables: one, or one for each sheet.

    With `lines_first`, text that does not declare another format is a question a line.
    """
    input.check_size(limits.FILE_BYTES)
    vocabulary = vocabulary.led_by(options.question_column)
    format = _given_format(options)
    start = input.head(64)
    if format == "xlsx" or start.startswith(_WORKBOOK_STARTS):
        from indexer.readers.workbooks import read_workbook

        return read_workbook(input, options, vocabulary)
    if not (format or lines_first) and _OTHER_DOCUMENT.match(start):
        raise InputError(f"{input.name} is PDF, RTF, HTML or XML; save it as {_formats()}")
    text = Text.of(input, options.encoding)
    match format or _format_of(text, options, vocabulary, lines_first):
        case "csv" | "tsv":
            return [read_delimited(text, options, vocabulary)]
        case "jsonl":
            return [read_json_lines(text)]
        case "json":
            return [read_json(text, vocabulary)]
        case "yaml":
            from indexer.readers.yaml_text import read_yaml

            return [read_yaml(text, vocabulary)]
        case "markdown":
            from indexer.readers.markdown import read_markdown

            return [read_markdown(text, vocabulary)]
        case "passages":
            return [plain.read_passages(text)]
        case _:
            return [plain.read_lines(text)]


def _given_format(options: ReadOptions) -> str | None:
    if options.format is None:
        return None
    name = options.format.lower().lstrip(".")
    if (format := FORMAT_OF_SUFFIX.get(f".{name}", name)) not in FORMATS:
        raise InputError(f"--format {options.format}: give {_formats()}")
    return format


def _formats() -> str:
    return f"{', '.join(FORMATS[:-1])} or {FORMATS[-1]}"


def _format_of(text: Text, options: ReadOptions, vocabulary: Vocabulary, lines_first: bool) -> str:
    named, head = text.input.named_format, text.head()
    if named in ("csv", "tsv", "yaml", "markdown"):
        return named
    if named in ("json", "jsonl") or (_JSON.match(head) and not (lines_first and named == "text")):
        return _json_format(named, head)
    if options.delimiter or options.columns or options.header is not None:
        return "csv"
    split = Split.best(text, vocabulary)
    if lines_first:
        return "csv" if 1 < split.known_names == split.width else "text"
    lines = head.split("\n")
    if split.known_names > 1:
        return "csv"
    if _YAML.search(head) and named is None and not plain.has_markers(lines):
        return "yaml"
    if len(_MARKDOWN.findall(head)) > 1 and _MARKDOWN.search("\n".join(lines[:20])):
        return "markdown"
    if plain.has_markers(lines):
        return "passages"
    if split.after_question or (split.delimiter == "\t" and split.regular > 0.5):
        return "csv"
    if plain.has_answers(text.name, lines):
        return "passages"
    if split.known_names:
        return "csv"
    if named is None and split.regular == 1 and not split.spaced and "\n" in head.strip():
        raise InputError(
            f"{text.name}: every line has {split.delimiter!r} in it; "
            "give --format csv for a table, or --format text for a question a line"
        )
    return "text"


def _json_format(named: str | None, head: str) -> str:
    """Each of the two is often saved under the other's name."""
    if is_json_lines(head):
        return "jsonl"
    is_document = head.lstrip().startswith(("[", "{\n"))
    return "jsonl" if named == "jsonl" and not is_document else "json"
