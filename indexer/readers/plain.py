"""Plain text: a question a line, or questions each followed by an answer."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from indexer.readers.decoding import Text
from indexer.readers.tables import Item, Table
from indexer.readers.wording import asks, question_of

_LEAD = r"^[ \t>]{0,8}(?:[-*+] |\d{1,4}[.)、] ?)?(?P<bold>\*\*|__)?"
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
        answer = _RULE.sub("", "\n".join(below).strip())
        if not re.search(r"^B[.、]", answer, re.MULTILINE):  # Else they are lettered steps.
            answer = _LETTERED_ANSWER.sub("", answer)
        values = {"question": question, "answer": answer}
        if self.category:
            values["category"] = self.category
        return Item(text.place(self.line), values)


def after(marker: re.Match[str]) -> str:
    """The rest of a marked line, less the end of an emphasis that began before the marker."""
    rest, bold = marker.string[marker.end() :].rstrip(), marker["bold"]
    return rest.replace(bold, "", 1) if bold and marker[0].count(bold) == 1 else rest


def has_markers(lines: list[str]) -> bool:
    filled = [line for line in lines if line.strip()]
    marked = sum(bool(QUESTION_MARKER.match(line)) for line in filled)
    answered = any(ANSWER_MARKER.match(line) or _LETTERED_ANSWER.match(line) for line in filled)
    return marked > 0 and (answered or bool(QUESTION_MARKER.match(filled[0])) and marked > 1)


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
    marked = has_markers(text.head().split("\n"))
    form = text.described("text") + (", Q: and A: lines" if marked else ", answers under questions")
    items = (passage.item(text) for passage in _passages(text.lines(), marked))
    return Table.of(text.name, form, items, fixed=True)


def _passages(lines: Iterable[str], marked: bool) -> Iterator[Passage]:
    passage = None
    for number, line in enumerate(lines, 1):
        marker = QUESTION_MARKER.match(line)
        if marker if marked else asks(line.strip()):
            if passage:
                yield passage
            passage = Passage(number, after(marker) if marker else line)
        elif passage:
            passage.below.append(line.rstrip("\n"))
    if passage:
        yield passage
