"""Plain text: a question a line, or questions each followed by an answer."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile

from indexer.readers.decoding import Text
from indexer.readers.tables import Item, Table
from indexer.readers.wording import asks, listed, question_of
from mappings.entries import Skipped

_LEAD = r"^[\s>]{0,8}(?:[-*+] |\d{1,4}[.)、] ?)?(?P<bold>\*\*|__)?"
_MARK = r" ?\d{0,4}(?:\*\*|__)? ?[:：](?:\*\*|__)?\s*"
QUESTION_MARKER = re.compile(_LEAD + rf"(?:(?:Q|Question|问题?|問題?){_MARK}|Q\d*[.、]\s*)", re.I)
ANSWER_MARKER = re.compile(_LEAD + rf"(?:(?:A|Answer|答案?|回答){_MARK}|A\d+[.、]\s*)", re.I)
_LETTERED_ANSWER = re.compile(r"^A[.、]\s*")
_RULE = re.compile(r"\n\s*[-*_=]{3,}$")


@dataclass(slots=True)
class Passage:
    """A question and the lines under it."""

    line: int
    question: str
    below: list[str] = field(default_factory=list)
    category: str = ""

    def item(self, text: Text) -> Item:
        question, below = self.question, self.below
        # The question may run on for a line or two, up to the answer's marker.
        for position, line in enumerate(below):
            if marker := ANSWER_MARKER.match(line):
                question = " ".join((question, *map(str.strip, below[:position])))
                below = [after(marker), *below[position + 1 :]]
                break
            if not line.strip() and any(map(str.strip, below[:position])):
                break
            if asks(question) and line.strip() and not asks(line):
                break
        answer = _RULE.sub("", "\n".join(map(_trimmed, below)).strip())
        if not re.search(r"^B[.、]", answer, re.MULTILINE):  # Else they are lettered steps.
            answer = _LETTERED_ANSWER.sub("", answer)
        values = {"question": question, "answer": answer}
        if self.category:
            values["category"] = self.category
        return Item(text.place(self.line), values)


def _trimmed(line: str) -> str:
    return line if line.endswith("  ") else line.rstrip()  # Two spaces are Markdown's line break.


def after(marker: re.Match[str]) -> str:
    """The rest of a marked line, less the end of an emphasis that began before the marker."""
    rest, bold = marker.string[marker.end() :].rstrip(), marker["bold"]
    return rest.replace(bold, "", 1) if bold and marker[0].count(bold) == 1 else rest


def has_markers(lines: list[str]) -> bool:
    filled = [line for line in lines if line.strip()]
    marked = sum(bool(QUESTION_MARKER.match(line)) for line in filled)
    answered = any(ANSWER_MARKER.match(line) or _LETTERED_ANSWER.match(line) for line in filled)
    return marked > 0 and (answered or (marked > 1 and bool(QUESTION_MARKER.match(filled[0]))))


def has_answers(lines: list[str]) -> bool:
    """True if questions take turns with sentences that end in a full stop."""
    filled = [line.strip() for line in lines if line.strip()]
    under = [filled[at + 1 : at + 2] for at, line in enumerate(filled) if asks(line)]
    if len(under) < 2 or not any(map(asks, filled[:2])):
        return False
    stated = sum(line[0].endswith((".", "。", "!", "！", ":", "：")) for line in under if line)
    return stated >= 0.8 * len(under)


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
