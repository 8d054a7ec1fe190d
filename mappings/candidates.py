"""What the first stage hands to the second."""

from collections.abc import Mapping
from dataclasses import dataclass

from mappings.store import Indexed


@dataclass(frozen=True, slots=True, eq=False)
class Candidate:
    indexed: Indexed
    sources: Mapping[str, int]
    """Each field that found it, with its rank there, from 1."""
