"""Do two texts ask the same thing?"""

from collections.abc import Iterable, Iterator
from functools import cached_property

from askalike.features.core import Core
from askalike.features.searching import checked_question
from mappings.batches import batched
from rescorer.comparer import Comparison
from rescorer.standalone import Standalone

_PAIR_BATCH = 1_024


class Comparing(Core):
    def compare(self, a: str, b: str) -> Comparison:
        """Needs no collection. If there is one, its synonyms and its trained model are used."""
        return next(self.compare_many([(a, b)]))

    def compare_many(self, pairs: Iterable[tuple[str, str]]) -> Iterator[Comparison]:
        checked = ((checked_question(a), checked_question(b)) for a, b in pairs)
        for batch in batched(checked, _PAIR_BATCH):
            yield from self._comparing().compare(batch)

    def _comparing(self) -> Standalone:
        published = self._catalog.find()
        return self._stages(published).standalone if published else self._standalone

    @cached_property
    def _standalone(self) -> Standalone:
        return Standalone.shipped(self.settings.resources, self.settings.encoder, self.progress)
