"""What the FAQ is missing: the questions that keep coming and get no answer."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial

from askalike.features.core import Core
from askalike.features.searching import Searching, checked_question
from askalike.results import SearchResult
from askalike.stages import Stages
from indexer.grouping.results import Gap, Nearest, Page
from indexer.grouping.stored_gaps import StoredGaps
from indexer.grouping.unanswered import count_unanswered, forget_unanswered, read_unanswered
from mappings.batches import batched
from mappings.entries import digest_of
from mappings.errors import InputError

# Chosen on Banking77's train split. An entry that is merely the nearest often gets a fair score,
# so a query counts as unanswered while there is doubt, and its group as a whole decides.
_ANSWERED = 0.8
_ANSWERED_ON_AVERAGE = 0.65
_ANSWERED_BY_SEVERAL = 0.97  # Entries that ask the same thing share the probability.

_EXAMPLES = 10
_ENCODED_AT_ONCE = 2_000


class Gaps(Searching):
    def gaps(
        self, queries: Iterable[str] | None = None, *, forum: Core | None = None, min_count: int = 2
    ) -> list[Gap]:
        """The recurring questions that no entry answers, the commonest first.

        They come from `queries`, or from the questions of another collection. With neither, they
        are the recorded ones, and those left open by the last run that had either.
        """
        if isinstance(queries, str) or (queries is not None and forum):
            raise InputError("gaps takes a list of queries or a forum, but not both")
        if min_count < 1:
            raise InputError(f"the least count is {min_count}; it must be 1 or more")
        stages, stored = self._stages(), self._stored_gaps
        if forum:
            queries = _questions(forum, self)
        with stored.held():
            if queries is None:
                given, recorded = stored.given(), read_unanswered(self._store)
            else:
                given, recorded = Counter(map(checked_question, queries)), Counter()
            counts = given + recorded
            nearest = self._unanswered(counts, stages)
            found = [
                (gap, wordings)
                for wordings in self._grouped([*nearest], counts, stages)
                if (gap := _gap(wordings, counts, nearest)).count >= min_count
                and _mean_score(wordings, nearest) < _ANSWERED_ON_AVERAGE
            ]
            gaps = [gap for gap, _ in found]
            stored.write(
                gaps, [it for _, it in found], {it: given[it] for it in given if it in nearest}
            )
            forget_unanswered(self._store, recorded.keys() - nearest.keys())
        return gaps

    def stored_gaps(self, *, offset: int = 0, limit: int = 50) -> Page[Gap]:
        """Those of the last run."""
        self._catalog.recent()
        return self._stored_gaps.gaps(offset, limit)

    def close_gap(self, gap: str) -> None:
        """Take it off the list, and forget its queries. If they keep coming, so does the gap."""
        self._catalog.recent()
        self._stored_gaps.close(gap)

    def record_unanswered(self, query: str) -> None:
        """Count a query for the next `gaps`. Nothing else ever stores one unasked."""
        self._catalog.read()
        count_unanswered(self._store, " ".join(checked_question(query).split()))

    def forget_queries(self) -> None:
        """Erase the recorded queries and the stored gaps."""
        self._catalog.read()
        self._stored_gaps.clear()
        forget_unanswered(self._store, read_unanswered(self._store))

    @cached_property
    def _stored_gaps(self) -> StoredGaps:
        return StoredGaps(self._store)

    def _unanswered(self, queries: Iterable[str], stages: Stages) -> dict[str, Nearest | None]:
        """Each with its nearest entry. A greeting is no question, and so no gap."""
        asked = [it for it in queries if stages.pipeline.analyser.analyse(it).content_words]
        self.progress.begin("Searching", len(asked))
        results = self.progress.counted(self.search_many(asked, top=3))
        return {it.query: _nearest(it) for it in results if not _is_answered(it)}

    def _grouped(
        self, queries: Sequence[str], counts: Mapping[str, int], stages: Stages
    ) -> list[list[str]]:
        from indexer.grouping.gaps import recurring, vectors_of

        self.progress.begin("Grouping")
        batches = batched(queries, _ENCODED_AT_ONCE)
        values = [query.values for batch in batches for query in stages.queries(batch)]
        vectors, scale = (
            vectors_of(values, stages.encoder.dimensions),
            partial(stages.scale, chinese=False),
        )
        groups = recurring(vectors, [counts[it] for it in queries], scale)
        return [[queries[it] for it in group] for group in groups]


def _questions(forum: Core, faq: Core) -> Iterator[str]:
    if faq._is(forum):
        raise InputError(f"{faq.name!r} answers all its own questions; name another collection")
    forum._catalog.read()
    return (it.entry.question for it in forum._store.scan_records() if it.entry)


def _is_answered(result: SearchResult) -> bool:
    scores = [hit.score for hit in result.hits]
    return max(scores, default=0) >= _ANSWERED or sum(scores) >= _ANSWERED_BY_SEVERAL


def _mean_score(wordings: Sequence[str], nearest: Mapping[str, Nearest | None]) -> float:
    return sum(it.score for it in map(nearest.get, wordings) if it) / len(wordings)


def _nearest(result: SearchResult) -> Nearest | None:
    return next((Nearest(it.id, it.question, it.score) for it in result.hits), None)


def _gap(
    wordings: Sequence[str], counts: Mapping[str, int], nearest: Mapping[str, Nearest | None]
) -> Gap:
    spellings = defaultdict(list)
    for wording in wordings:
        spellings[wording.lower().strip(" ?？.。!！")].append(wording)
    examples = [max(it, key=counts.__getitem__) for it in spellings.values()][:_EXAMPLES]
    total = sum(counts[it] for it in wordings)
    return Gap(digest_of(examples[0])[:12], total, examples[0], examples, nearest[examples[0]])
