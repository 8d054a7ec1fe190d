"""Which column is the question, the answer, the body and the id."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from statistics import fmean

from indexer.readers import names
from indexer.readers.names import key_of, named, stem_of
from indexer.readers.options import ReadOptions
from indexer.readers.tables import Table
from indexer.readers.wording import asks, is_code, listed
from mappings.errors import InputError

# A title beats a column named "question" that has under this share of the title's distinct
# values. On forums that column is the optional detail; in an FAQ a title repeats, as a category.
_FULL_ENOUGH = 0.8


@dataclass(frozen=True, slots=True)
class Roles:
    """Columns by what they hold. All the others are metadata."""

    question: str | None = None
    phrasings: tuple[str, ...] = ()
    answer: str | None = None
    body: str | None = None
    id: str | None = None
    metadata: str | None = None
    """A column that holds several keys and their values."""

    @property
    def taken(self) -> set[str | None]:
        return {self.question, *self.phrasings, self.answer, self.body, self.id, self.metadata}

    def described(self, columns: Collection[str]) -> str:
        rest = [name for name in columns if name not in self.taken or name == self.metadata]
        parts = {
            "question": [self.question] if self.question else [],
            "more phrasings": list(self.phrasings),
            "answer": [self.answer] if self.answer else [],
            "body": [self.body] if self.body else [],
            "id": [self.id] if self.id else [],
            "metadata": rest,
        }
        return "; ".join(f"{role}: {listed(found)}" for role, found in parts.items() if found)


class Chooser:
    """Chooses columns by a table's sample, for any set of keys: objects need not be alike."""

    def __init__(self, table: Table, options: ReadOptions) -> None:
        given = options.columns if table.columns and not table.fixed else {}
        self._given = {role: table.column(role, column) for role, column in given.items()}
        if table.headless:
            self._given = by_content(table, self._given)
        self._variety = {
            column: len(set(table.sampled(column)))
            for column in named(table.columns, names.QUESTION + names.TITLE + names.ANSWER)
        }

    def roles(self, columns: Collection[str]) -> Roles:
        chosen = dict(self._given)

        def free(*groups: tuple[str, ...]) -> list[str]:
            return named((name for name in columns if name not in chosen.values()), sum(groups, ()))

        def choose(role: str, candidates: list[str]) -> None:
            if role not in chosen and candidates:
                chosen[role] = candidates[0]

        choose("question", self._full_enough(free(names.QUESTION), free(names.TITLE)))
        choose("question", free(names.UTTERANCE, names.PHRASINGS))
        answers = free(names.ANSWER)
        choose("answer", [name for name in answers if self._variety.get(name, 1)] or answers)
        choose("body", free(names.BODY))
        if key_of(chosen.get("question")) in names.TITLE:
            choose("body", free(("question", "问题", "問題"), names.CONTENT))
        else:
            choose("answer", free(names.CONTENT))
        choose("id", free(names.ID))
        choose("metadata", free(names.METADATA))
        phrasings = tuple(
            name
            for name in columns
            if name not in chosen.values() and stem_of(name) in names.PHRASINGS + names.ONE_PHRASING
        )
        return Roles(phrasings=phrasings, **chosen)

    def _full_enough(self, questions: list[str], titles: list[str]) -> list[str]:
        candidates = questions + titles
        most = max((self._variety.get(name, 0) for name in candidates), default=0)
        return [name for name in candidates if self._variety.get(name, 0) >= _FULL_ENOUGH * most]


def text_columns(table: Table) -> list[str]:
    """The columns that hold words, rather than numbers, codes or addresses."""
    return [
        column
        for column in table.columns
        if 2 * sum(map(is_code, texts := table.sampled(column))) < len(texts)
    ]


def by_content(table: Table, given: Mapping[str, str]) -> dict[str, str]:
    """With no header, the question is the column that asks, or else the first that varies."""
    chosen = dict(given)
    worded = {name: table.sampled(name) for name in text_columns(table)}
    free = [name for name in worded if name not in chosen.values()]
    if "question" not in chosen and free:
        asking = [name for name in free if 2 * sum(map(asks, worded[name])) >= len(worded[name])]
        if not asking and len(free) > 2:
            raise InputError(
                f"{table.name} has no header, and several columns could be the question; "
                "give --question-column and --answer-column as numbers"
            )
        chosen["question"] = (asking or free)[0]
        free.remove(chosen["question"])
    if "answer" not in chosen:
        if free:
            chosen["answer"] = max(free, key=lambda name: fmean(map(len, worded[name])))
        elif len(table.columns) == 2 and chosen.get("question") == table.columns[0]:
            chosen["answer"] = table.columns[1]
    first = table.columns[0]
    ids = table.sampled(first)
    # Numbers that repeat could be categories, and taking them for ids would merge entries.
    if first not in worded and first not in chosen.values() and len(set(ids)) == len(ids) > 0:
        chosen.setdefault("id", first)
    return chosen
