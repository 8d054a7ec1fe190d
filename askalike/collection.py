"""The library's one entry point."""

from askalike.features.asking import Asking
from askalike.features.attaching import Attaching
from askalike.features.backups import Backups
from askalike.features.clustering import Clustering
from askalike.features.comparing import Comparing
from askalike.features.deduplicating import Deduplicating
from askalike.features.downloading import Downloading
from askalike.features.editing import Editing
from askalike.features.gaps import Gaps
from askalike.features.index_bodies import IndexBodies
from askalike.features.searching import Searching
from askalike.features.training import Training


class Collection(
    Editing,
    Attaching,
    Backups,
    IndexBodies,
    Downloading,
    Training,
    Deduplicating,
    Clustering,
    Gaps,
    Searching,
    Asking,
    Comparing,
):
    """A set of entries in a store. Safe to share between threads.

    >>> faq = Collection("help", store="http://localhost:9200")
    >>> faq.add([{"question": "How do I reset my password?", "answer": "Open Settings."}])
    >>> faq.search("forgot my password").hits[0].answer
    """
