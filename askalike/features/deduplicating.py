"""Groups of entries that ask the same thing, and moderators' rulings on them."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from askalike.features.core import Core
from askalike.settings import Settings
from askalike.stages import COMPARER, COMPARERS_MIMM, Stages
from indexer.decisions import write_decision
from indexer.grouping.results import DuplicateGroup, DuplicatePair, Page
from mappings.decisions import Ruling
from mappings.entries import Entry, digest_of
from mappings.errors import InputError, NotFoundError

if TYPE_CHECKING:
    from indexer.grouping.duplicate_runs import Method


class Deduplicating(Core):
    def duplicates(
        self, *, threshold: float | None = None, full: bool = False
    ) -> list[DuplicateGroup]:
        """Group the entries that ask the same thing, the largest group first.

        Only entries that have changed since the last run are compared, unless `full`. `threshold`
        is the least probability that groups two entries; it holds for later runs too.
        """
        from indexer.grouping.duplicate_runs import find_duplicates

        stages = self._stages()
        threshold = self._duplicates.threshold() if threshold is None else threshold
        with _method(stages, self.settings, threshold) as method:
            return find_duplicates(
                self._catalog, stages.manifest.active, method, self.progress, full=full
            )

    def duplicates_in(self, other: Core, *, threshold: float | None = None) -> list[DuplicatePair]:
        """Each entry that another collection already has, as `a`, with its match there as `b`."""
        from indexer.grouping.matching import match_collections

        if self._is(other):
            raise InputError(f"{self.name!r} cannot be matched against itself; name another")
        self._catalog.read()
        stages = other._stages()
        with _method(stages, other.settings, threshold) as method:
            return match_collections(
                self._catalog, other._catalog, stages.manifest.active, method, self.progress
            )

    def stored_duplicates(self, *, offset: int = 0, limit: int = 50) -> Page[DuplicateGroup]:
        """The groups of the last run."""
        self._catalog.recent()
        return self._duplicates.groups(offset, limit)

    def review_queue(self, *, offset: int = 0, limit: int = 20) -> Page[DuplicatePair]:
        """The last run's pairs that await a ruling, the least certain first."""
        stages, page = self._stages(), self._duplicates.queue(offset, limit)
        compared = stages.comparer.compare([(it.a.question, it.b.question) for it in page.items])
        pairs = zip(page.items, compared, strict=True)
        return replace(page, items=[replace(pair, reasons=it.reasons) for pair, it in pairs])

    def rule(self, a: str, b: str, *, same: bool) -> None:
        """Record that two entries ask the same thing, or do not. Every later run obeys it."""
        self._catalog.read()
        if a == b:
            raise InputError(f"a ruling is on two entries, but both are {a!r}")
        live = {id for id, record in self._store.read_records([a, b]).items() if record.entry}
        if missing := [it for it in (a, b) if it not in live]:
            raise NotFoundError(f"there is no entry {missing[0]!r}")
        write_decision(self._store, Ruling(a, b, same))

    def withdraw_ruling(self, a: str, b: str) -> None:
        self._catalog.read()
        if not self._store.read_item(key := Ruling(a, b, True).key):
            raise NotFoundError(f"there is no ruling on {a!r} and {b!r}")
        self._store.delete_item(key)

    def deduplicated(self, *, drop_answers: bool = False) -> Iterator[Entry]:
        """Every entry, with each group of the last run folded into its canonical entry.

        A duplicate with an answer of its own stays, unless `drop_answers`. Nothing stored changes.
        """
        self._catalog.read()
        entries = (it.entry for it in self._store.scan_records() if it.entry)
        return self._duplicates.merged(entries, drop_answers=drop_answers)


def check_threshold(threshold: float | None) -> None:
    if threshold is not None and not 0 < threshold <= 1:
        raise InputError(f"the threshold is {threshold}; it must be above 0 and at most 1")


@contextmanager
def _method(stages: Stages, settings: Settings, threshold: float | None) -> Iterator["Method"]:
    from importlib.metadata import version

    from askalike.parallel_comparer import ParallelComparer
    from indexer.grouping.duplicate_runs import THRESHOLD, Method

    check_threshold(threshold)
    recipe, models = stages.manifest.active.recipe, stages.manifest.models
    trained = models.get(COMPARER), models.get(COMPARERS_MIMM)
    identity = digest_of(version("askalike"), recipe.encoder_revision, recipe.synonyms, trained)
    with closing(ParallelComparer(stages, settings)) as scorer:
        yield Method(scorer, partial(stages.scale, chinese=False), identity, threshold or THRESHOLD)
