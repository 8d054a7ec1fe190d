"""Markdown: questions as headings, bold lines, `<summary>` lines, "Q:" lines, a table or a list."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise, takewhile

from markdown_it import MarkdownIt
from markdown_it.token import Token

from indexer.readers.decoding import Text
from indexer.readers.headers import Cells, table_of
from indexer.readers.names import Vocabulary, stem_of
from indexer.readers.plain import ANSWER_MARKER, QUESTION_MARKER, Passage, after
from indexer.readers.tables import Table
from indexer.readers.wording import asks, listed, text_of
from mappings.errors import InputError

_BLOCKS = MarkdownIt("commonmark").enable("table").disable("inline")
_INLINE = MarkdownIt("commonmark")
_BELOW_HEADINGS = 7
_FRONT_MATTER = re.compile(r"\A---\n\w+:.*?\n---\n", re.DOTALL)
_UNSPACED_HEADING = re.compile(r"^(#{2,6}(?=[^#\s])|#{1,6}(?=[\xa0\u3000]))", re.MULTILINE)
_BOLD = re.compile(r"(?:[-*+] |\d+\. )?(\*\*|__)(?P<question>.+?[?？])\1[:：]?(?P<rest>.*)")
_SUMMARY = re.compile(
    r"(?:<details[^<>]*>\s*)?<summary[^<>]*>(?P<question>.+?)</summary>(?P<rest>.*)"
)
_DETAILS = re.compile(r"</?details[^<>]*>\s*$")
_ORNAMENT = re.compile(r"^\d{1,4}(\.\d+)*(?:[.)] +|[、．] *)| ?\{#[\w-]+\}$")
_STYLING_TAG = re.compile(r"</?(a|b|i|em|strong|span|code|h\d)\b")  # Not the <T> of List<T>.
_FAREWELL = re.compile(r"question|help|answer|问题|疑问|帮助", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class _Heading:
    """A heading, or a line that serves as one. `start` and `end` count lines from 0."""

    start: int
    end: int
    level: int
    title: str
    asks: bool
    rest: str = ""
    """The start of the answer, if it is on the same line."""


def read_markdown(text: Text, vocabulary: Vocabulary) -> Table:
    source = _FRONT_MATTER.sub(
        lambda found: "\n" * found[0].count("\n"), text.whole().rstrip() + "\n"
    )
    source = source.replace("\0", "")
    tokens, lines = _BLOCKS.parse(_UNSPACED_HEADING.sub(r"\1 ", source)), source.split("\n")
    _check_fences(text, tokens)
    headings = sorted(_headings(tokens, lines), key=lambda heading: heading.start)
    form = text.described("Markdown")
    if not any(heading.asks for heading in headings):
        rows = list(_table_rows(text, tokens))
        if rows and vocabulary.score(rows[0].texts) > 1:
            return table_of(text.name, f"{form}, a table", rows, vocabulary, header=True)
        headings = sorted([*headings, *_asking_lines(tokens)], key=lambda heading: heading.start)
    passages, left_out = _passages(headings, lines)
    if not passages and source.strip():
        raise InputError(
            f"{text.name} has no headings or 'Q:' lines; for a question a line, give --format text"
        )
    if left_out:
        form += f" (text left out at {listed(left_out)})"
    return Table.of(text.name, form, (passage.item(text) for passage in passages), fixed=True)


def _check_fences(text: Text, tokens: list[Token]) -> None:
    """A code fence that is left open would take in every question below it."""
    if tokens and (last := tokens[-1]).type == "fence" and last.map:
        is_open = last.content.count("\n") >= last.map[1] - last.map[0] - 1
        if is_open and re.search(r"^#{2,6} ", last.content, re.MULTILINE):
            raise InputError(f"{text.place(last.map[0] + 1)}: a code fence is not closed")


def _headings(tokens: list[Token], lines: list[str]) -> Iterator[_Heading]:
    for position, token in enumerate(tokens):
        if token.map is None:
            continue
        start, end = token.map
        # "Q: …", "A: …" and a rule under them parse as one heading, which they are not.
        underlined_text = token.markup in ("-", "=") and end - start > 2
        if token.type == "heading_open" and not underlined_text:
            title = _plain(tokens[position + 1].content)
            marker = QUESTION_MARKER.match(title)
            is_bare = stem_of(title) in ("question", "q", "问题", "問題")  # It is on the next line.
            title = "" if is_bare else after(marker) if marker else title
            if not ANSWER_MARKER.match(lines[start]):
                is_asking = is_bare or bool(marker) or asks(title)
                yield _Heading(start, end, int(token.tag[1]), title, is_asking)
        elif token.type in ("paragraph_open", "html_block", "heading_open"):
            for number in range(start, end):
                line = lines[number].strip()
                if marker := QUESTION_MARKER.match(line):
                    question, rest = after(marker), ""
                elif found := _SUMMARY.match(line) or (number == start and _BOLD.match(line)):
                    question, rest = found["question"], found["rest"]
                else:
                    continue
                yield _Heading(number, number + 1, _BELOW_HEADINGS, _plain(question), True, rest)


def _asking_lines(tokens: list[Token]) -> Iterator[_Heading]:
    """Paragraphs and list items that start with a question, if there are several."""
    found = [
        _Heading(token.map[0], token.map[0] + 1, _BELOW_HEADINGS, title, asks=True)
        for opening, token in pairwise(tokens)
        if opening.type == "paragraph_open" and token.map
        if asks(title := _plain(token.content.partition("\n")[0]))
    ]
    if len(found) > max(1, sum(token.type == "heading_open" for token in tokens) / 2):
        yield from found


def _passages(headings: list[_Heading], lines: list[str]) -> tuple[list[Passage], list[str]]:
    """The questions, and the titles of the other sections that have text of their own."""
    if not headings:
        return [], []
    question_level = _question_level(headings)
    starts = [heading.start for heading in headings] + [len(lines)]
    has_title = sum(heading.level <= headings[0].level for heading in headings) == 1
    passages: list[Passage] = []
    left_out = [line for line in lines[: starts[0]] if _has_words(line)][:1]
    sections: list[_Heading] = []
    position = 0
    while position < len(headings):
        heading = headings[position]
        inside = _inside(headings, position)
        sections = [section for section in sections if section.level < heading.level]
        if _is_question(heading, inside, question_level, position == len(headings) - 1):
            position += len(inside)
            below = [heading.rest, *lines[heading.end : starts[position + 1]]]
            below = [_DETAILS.sub("", line) if "details" in line else line for line in below]
            category = " / ".join(section.title for section in sections)
            passages.append(Passage(heading.start + 1, heading.title, below, category))
        else:
            own = lines[heading.end : starts[position + 1]]
            if any(map(_has_words, own)):
                left_out.append(heading.title)
            if position > 0 or not (has_title and heading.level == 1):
                sections.append(heading)
        position += 1
    return passages, left_out


def _question_level(headings: list[_Heading]) -> int:
    """The level at which most headings ask or, if none does, at which most stand."""
    levels = Counter(heading.level for heading in [one for one in headings if one.asks] or headings)
    if levels.total() - levels[_BELOW_HEADINGS] > max(1, levels[_BELOW_HEADINGS] / 3):
        del levels[_BELOW_HEADINGS]  # Those lines are parts of the headings' answers.
    return max(levels, key=lambda level: (levels[level], level))


def _has_words(line: str) -> bool:
    return bool(line.strip()) and not _DETAILS.match(line.strip())


def _inside(headings: list[_Heading], position: int) -> list[_Heading]:
    following = (headings[later] for later in range(position + 1, len(headings)))
    return list(takewhile(lambda later: later.level > headings[position].level, following))


def _is_question(heading: _Heading, inside: list[_Heading], level: int, is_last: bool) -> bool:
    holds_questions = any(inner.asks for inner in inside)
    if heading.level >= level:
        return heading.asks or not holds_questions
    # A closing "Need more help?" above the questions' level is put to the reader, not by them.
    is_farewell = is_last and bool(_FAREWELL.search(heading.title))
    return heading.asks and not holds_questions and not is_farewell


def _table_rows(text: Text, tokens: list[Token]) -> Iterator[Cells]:
    for position, token in enumerate(tokens):
        if token.type == "tr_open" and token.map:
            following = (tokens[later] for later in range(position, len(tokens)))
            row = takewhile(lambda inner: inner.type != "tr_close", following)
            texts = [text_of(inner.content) for inner in row if inner.type == "inline"]
            if any(texts):
                yield Cells(text.place(token.map[0] + 1), texts)


def _plain(markup: str) -> str:
    """A heading's words, without emphasis, links, numbering or anchors."""
    parts = _INLINE.parseInline(markup)[0].children or ()
    words = "".join(
        " " if part.type == "softbreak" else part.content
        for part in parts
        if not (part.type == "html_inline" and _STYLING_TAG.match(part.content))
    )
    return _ORNAMENT.sub("", words.strip())
