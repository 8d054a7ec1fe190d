"""Model-written, model-labelled FAQs, question pairs and forums, and their readers."""

from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).parent


@dataclass(frozen=True, slots=True)
class WrittenEntry:
    question: str
    answer: str
    queries: list[str]


@dataclass(frozen=True, slots=True)
class WrittenFaq:
    name: str
    entries: list[WrittenEntry]
    unanswered: list[str]


@dataclass(frozen=True, slots=True)
class WrittenPair:
    a: str
    b: str
    label: bool
    kind: str


def read_faq(path: Path) -> WrittenFaq:
    """Blocks of `Q:`, `A:` and `- query` lines, then `NONE:` and the queries without an answer."""

    def queries(block: str) -> list[str]:
        return [line[2:].strip() for line in block.splitlines() if line.startswith("- ")]

    answered, _, unanswered = path.read_text("utf-8").partition("\nNONE:")
    entries = []
    for block in f"\n{answered}".split("\nQ:")[1:]:
        question, answer, *_ = block.splitlines()
        entries.append(WrittenEntry(question.strip(), answer[2:].strip(), queries(block)))
    return WrittenFaq(path.stem, entries, queries(unanswered))


def read_forum(path: Path) -> list[list[list[str]]]:
    """Blocks of look-alike questions. A line is one question, in wordings between bars."""
    blocks = path.read_text("utf-8").split("\n\n")
    return [[line.split(" | ") for line in block.splitlines()] for block in blocks]


def read_pairs(path: Path) -> list[WrittenPair]:
    """Lines of `label | kind | a | b`."""
    rows = (line.split(" | ") for line in path.read_text("utf-8").splitlines() if line)
    return [WrittenPair(a, b, label == "1", kind) for label, kind, a, b in rows]
