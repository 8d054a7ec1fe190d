"""What an ingest plugin is, and how one is found by name."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from importlib import import_module
from inspect import getattr_static
from typing import ClassVar, cast

from ingest_plugins.analysis import Analysis
from ingest_plugins.encoder import Encoder
from mappings.errors import NotReadyError
from mappings.fields import Field, Value

ENTRY_POINT_GROUP = "askalike.plugins"

_BUILT_IN = {
    "embedding": ("embedding", "Embedding"),
    "context_embedding": ("embedding", "ContextEmbedding"),
    "tokens": ("tokens", "Tokens"),
    "context_tokens": ("tokens", "ContextTokens"),
    "minhash": ("minhash", "SemanticMinHash"),
    "topics": ("topics", "Topics"),
}


class Role(Enum):
    QUESTION = auto()
    """Each phrasing, and the query."""
    CONTEXT = auto()
    """An entry's body, or else its answer. The values go with its first phrasing."""


@dataclass(frozen=True, slots=True)
class Tools:
    encoder: Encoder
    lexicons: Mapping[str, str]
    """The digest of each lexicon behind the analyses, by name."""
    options: Mapping[str, str | int]


class Plugin(ABC):
    """Turns a batch of texts into the values of some fields."""

    reads: ClassVar[Role] = Role.QUESTION

    def __init__(self, tools: Tools, fitted: bytes | None) -> None:
        self.tools = tools
        self.fitted = fitted

    @classmethod
    def fit(cls, tools: Tools, sample: Sequence[Analysis]) -> bytes | None:
        """What to learn from a sample of the collection, which may be empty. Never a pickle."""
        return None

    @classmethod
    def learns(cls) -> bool:
        return getattr_static(cls, "fit") is not getattr_static(Plugin, "fit")

    @property
    @abstractmethod
    def fields(self) -> Sequence[Field]: ...

    @property
    @abstractmethod
    def fingerprint(self) -> str:
        """Differs whenever the values for some text could."""

    @abstractmethod
    def values(self, texts: Sequence[Analysis]) -> list[dict[str, Value]]:
        """For each text, the fields that have something to say about it."""


def installed_plugins() -> list[str]:
    from importlib.metadata import entry_points

    return [*_BUILT_IN, *sorted(entry_points(group=ENTRY_POINT_GROUP).names - set(_BUILT_IN))]


def plugin_class(name: str) -> type[Plugin]:
    if name in _BUILT_IN:
        module, class_name = _BUILT_IN[name]
        return cast(type[Plugin], getattr(import_module(f"ingest_plugins.{module}"), class_name))

    from importlib.metadata import entry_points

    for entry_point in entry_points(group=ENTRY_POINT_GROUP, name=name):
        return cast(type[Plugin], entry_point.load())
    raise NotReadyError(f"the collection needs the ingest plugin {name!r}, which is not installed")
