"""People's decisions. With the entries, they are the only originals in a collection."""

from dataclasses import dataclass
from typing import ClassVar

from mappings.entries import digest_of

DECISIONS = "decision/"
"""The prefix of every item that holds one."""


@dataclass(frozen=True, slots=True)
class Feedback:
    """This entry answers this query, or does not."""

    PREFIX: ClassVar[str] = f"{DECISIONS}feedback/"

    query: str
    entry_id: str
    right: bool = True

    @property
    def key(self) -> str:
        return self.PREFIX + digest_of(self.query, self.entry_id)


@dataclass(frozen=True, slots=True)
class Ruling:
    """A moderator says that two entries ask the same thing, or do not."""

    PREFIX: ClassVar[str] = f"{DECISIONS}ruling/"

    a: str
    b: str
    same: bool

    @property
    def key(self) -> str:
        return self.PREFIX + digest_of(*sorted([self.a, self.b]))


@dataclass(frozen=True, slots=True)
class SynonymList:
    """Each group holds names for one thing."""

    PREFIX: ClassVar[str] = f"{DECISIONS}synonyms"

    groups: list[list[str]]

    @property
    def key(self) -> str:
        return self.PREFIX
