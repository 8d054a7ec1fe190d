"""Plain text: a question a line, or questions each followed by an answer."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import dropwhile, pairwise, takewhile

from indexer.readers.decoding import Text
from indexer.readers.tables import Item, Table
from indexer.readers.wording import asks, listed, question_of
from mappings.entries import Skipped
from mappings.errors import InputError

_LEAD = r"^[\s>]{0,8}(?:[-*+] |\d{1,4}[.)、] ?)?(?P<bold>\*\*|__)?"
_MARK = r" ?\d{0,4}(?:\*\*|__)? ?[:：](?:\*\*|__)?\s*"
QUESTION_MARKER = re.compile(_LEAD + rf"(?:(?:Q|Question|问题?|問題?){_MARK}|Q\d*[.、]\s*)", re.I)
ANSWER_MARKER = re.compile(
    _LEAD + rf"(?:(?:A|Answer|答案?|回答){_MARK}|A\d+[.、]\s*|#+ (?:Answer|答案|回答):?\s*$)", re.I
)
_ANSWER_IN_LINE = re.compile(r"(?<=[?？])\s*(?:A|Answer|答案?) ?[:：]")
_LETTERED_ANSWER = re.compile(r"^A[.、]\s*")
_PREAMBLE_LINES = 20
_RULE = re.compile(r"\n[-*_=]{3,}$")


@dataclass(slots=True)
class Passage:
    """A question and the lines under it."""

    line: int
    question: str
    below: list[str] = field(default_factory=list)
    category: str = ""

    def item(self, text: Text) -> Item:
        question, below = self._parted()
        answer = _RULE.sub("", "\n".join(map(_trimmed, below)).strip())
        if not re.search(r"^B[.、]", answer, re.MULTILINE):  # Else they are lettered steps.
            answer = _LETTERED_ANSWER.sub("", answer)
        values = {"question": question, "answer": answer}
        if self.category:
            values["category"] = self.category
        return Item(text.place(self.line), values)

    def _parted(self) -> tuple[str, list[str]]:
        """The question may end before its line does, start below it, or run on for a few lines."""
        question, below = self.question, self.below
        if not question:
            question, *below = list(dropwhile(lambda line: not line.strip(), below)) or [""]
            if marker := ANSWER_MARKER.match(question):
                return "", [after(marker), *below]
        if found := _ANSWER_IN_LINE.search(question):
            return question[: found.start()], [question[found.end() :], *below]
        more: list[str] = []
        for position, line in enumerate(below):
            if marker := ANSWER_MARKER.match(line):
                return " ".join((question, *more)), [after(marker), *below[position + 1 :]]
            if line := line.strip():
                more.append(line)
            is_answer = asks(question) and not asks(line) if line else bool(more)
            if is_answer:
                break
        return question, below


def _trimmed(line: str) -> str:
    return line if line.endswith("  ") else line.rstrip()  # Two spaces are Markdown's line break.


def after(marker: re.Match[str]) -> str:
    """The rest of a marked line, less the end of an emphasis that began before the marker."""
    rest, bold = marker.string[marker.end() :].rstrip(), marker["bold"]
    return rest.replace(bold, "", 1) if bold and marker[0].count(bold) == 1 else rest


def has_markers(lines: list[str]) -> bool:
    """True if "Q:" starts the questions, and not just a few lines in a list of them."""
    filled = [line.strip() for line in lines if line.strip()]
    marked = [at for at, line in enumerate(filled) if QUESTION_MARKER.match(line)]
    if not marked or marked[0] >= _PREAMBLE_LINES or sum(map(asks, filled)) > 3 * len(marked):
        return False
    answered = any(ANSWER_MARKER.match(line) or _LETTERED_ANSWER.match(line) for line in filled)
    return answered or len(filled) <= 2 or (len(marked) > 1 and marked[0] < 2)


def has_answers(name: str, lines: list[str]) -> bool:
    """True if questions take turns with answers, known by their full stops."""
    lines = [line.strip() for line in lines]
    filled = list(filter(None, lines))
    under = [below for line, below in pairwise([*filled, ""]) if asks(line)]
    stated = sum(line.endswith((".", "。", "!", "！", ":", "：")) for line in under)
    if len(under) < 2 or not any(map(asks, filled[:2])) or stated < 0.8 * len(under):
        return False
    around = zip(["", *lines], lines, [*lines[1:], ""], strict=False)
    blocks = sum(asks(line) and not above and bool(below) for above, line, below in around)
    if len(filled) <= 2 * len(under) + 1 or blocks >= len(under) - 1 > 1 or blocks == len(under):
        return True
    raise InputError(
        f"{name}: are the lines under each question its answer? If so, start each question "
        "with 'Q:'; if every line is a question, give --format text"
    )


def read_lines(text: Text) -> Table:
    items = (
        Item(text.place(number), {"question": question})
        for number, line in enumerate(text.lines(), 1)
        if (question := question_of(line))
    )
    return Table.of(text.name, f"{text.described('text')}, a question a line", items, fixed=True)


def read_passages(text: Text) -> Table:
    head = text.head().split("\n")
    marked = has_markers(head)
    form = text.described("text")
    form += ", Q: and A: lines" if marked else ", answers under their questions"
    above = takewhile(lambda line: _question_in(line, marked) is None, head)
    if titles := [line.strip() for line in above if line.strip()]:
        form += f", below {listed(titles, 3)}"
    return Table.of(text.name, form, _items(text, marked), fixed=True)


def _items(text: Text, marked: bool) -> Iterator[Item | Skipped]:
    passage = None
    for number, line in enumerate(text.lines(), 1):
        if (question := _question_in(line, marked)) is not None:
            if passage:
                yield passage.item(text)
            passage = Passage(number, question)
        elif passage:
            passage.below.append(line.rstrip("\n"))
        elif ANSWER_MARKER.match(line):
            yield Skipped(text.place(number), "it is an answer with no question above it")
    if passage:
        yield passage.item(text)


def _question_in(line: str, marked: bool) -> str | None:
    if not marked:
        return line if asks(line.strip()) else None
    return after(marker) if (marker := QUESTION_MARKER.match(line)) else None
