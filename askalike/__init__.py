"""Semantic FAQ search and duplicate-question detection, in English and Chinese."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mappings.errors import (
    AskalikeError,
    BusyError,
    ConflictError,
    FormatError,
    InputError,
    LimitError,
    NotFoundError,
    NotReadyError,
    StoreError,
    StoreUnavailableError,
)

if TYPE_CHECKING:
    from askalike.collection import Collection
    from askalike.evaluation.pairs import PairEvaluation
    from askalike.evaluation.searches import SearchEvaluation
    from askalike.results import Hit, SearchResult
    from askalike.settings import Settings
    from askalike.training.judgement import TrainingReport
    from indexer.grouping.results import Cluster, DuplicateGroup, DuplicatePair, Gap, Page
    from indexer.importing import IndexReport
    from indexer.readers import ReadOptions
    from ingest_plugins.plugin import Plugin, Role
    from mappings.entries import Entry
    from mappings.fields import Field, Kind
    from mappings.progress import Progress
    from rescorer.comparer import Comparison

# Imported on first use, so that the command line starts quickly.
_HOMES = {
    "Cluster": "indexer.grouping.results",
    "Collection": "askalike.collection",
    "Comparison": "rescorer.comparer",
    "DuplicateGroup": "indexer.grouping.results",
    "DuplicatePair": "indexer.grouping.results",
    "Entry": "mappings.entries",
    "Field": "mappings.fields",
    "Gap": "indexer.grouping.results",
    "Hit": "askalike.results",
    "IndexReport": "indexer.importing",
    "Kind": "mappings.fields",
    "Page": "indexer.grouping.results",
    "PairEvaluation": "askalike.evaluation.pairs",
    "Plugin": "ingest_plugins.plugin",
    "Progress": "mappings.progress",
    "ReadOptions": "indexer.readers",
    "Role": "ingest_plugins.plugin",
    "SearchEvaluation": "askalike.evaluation.searches",
    "SearchResult": "askalike.results",
    "Settings": "askalike.settings",
    "TrainingReport": "askalike.training.judgement",
}

__all__ = [
    "AskalikeError",
    "BusyError",
    "Cluster",
    "Collection",
    "Comparison",
    "ConflictError",
    "DuplicateGroup",
    "DuplicatePair",
    "Entry",
    "Field",
    "FormatError",
    "Gap",
    "Hit",
    "IndexReport",
    "InputError",
    "Kind",
    "LimitError",
    "NotFoundError",
    "NotReadyError",
    "Page",
    "PairEvaluation",
    "Plugin",
    "Progress",
    "ReadOptions",
    "Role",
    "SearchEvaluation",
    "SearchResult",
    "Settings",
    "StoreError",
    "StoreUnavailableError",
    "TrainingReport",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'askalike' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
