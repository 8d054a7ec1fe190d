"""Keeps the last run's gaps, and the queries behind them."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from indexer.grouping.results import Gap, Nearest, Page
from indexer.grouping.runs import Row, Runs, check_page, paged
from indexer.grouping.unanswered import forget_unanswered
from indexer.lease import leased
from mappings.errors import NotFoundError
from mappings.store import Store

_GAPS, _WORDINGS, _GIVEN = "gaps", "wordings", "given"
_MOST_GIVEN = 50_000


class StoredGaps:
    def __init__(self, store: Store) -> None:
        self._store, self._runs = store, Runs(store, "gaps")

    @contextmanager
    def held(self) -> Iterator[None]:
        with leased(self._store, "search for gaps"):
            yield

    def gaps(self, offset: int, limit: int) -> Page[Gap]:
        check_page(offset, limit)
        if not (run := self._runs.find()):
            return Page([], 0, None, None)
        return paged(
            self._runs.rows(run, _GAPS, offset), _shown, run, run.sizes[_GAPS], offset, limit
        )

    def given(self) -> Counter[str]:
        """Of the last file or forum, the queries that have had no answer since."""
        run = self._runs.find()
        return Counter(dict(self._runs.rows(run, _GIVEN)) if run else {})

    def write(
        self, gaps: Sequence[Gap], wordings: Sequence[Sequence[str]], given: Mapping[str, int]
    ) -> None:
        """While `held`. `wordings` has all the queries of each gap."""
        last = self._runs.find()
        lists = {_GAPS: gaps, _WORDINGS: wordings, _GIVEN: Counter(given).most_common(_MOST_GIVEN)}
        self._runs.sweep(self._runs.write({}, lists), last)

    def close(self, gap: str) -> None:
        with self.held():
            run = self._runs.find()
            gaps = _shown([*self._runs.rows(run, _GAPS)]) if run else []
            if not run or gap not in (names := [it.gap for it in gaps]):
                raise NotFoundError(f"there is no gap {gap!r}")
            wordings, given = [*self._runs.rows(run, _WORDINGS)], self.given()
            del gaps[names.index(gap)]
            closed = set(wordings.pop(names.index(gap)))
            forget_unanswered(self._store, closed)
            self.write(gaps, wordings, {it: given[it] for it in given if it not in closed})

    def clear(self) -> None:
        with self.held():
            self._runs.sweep(self._runs.write({}, dict.fromkeys((_GAPS, _WORDINGS, _GIVEN), ())))


def _shown(rows: Sequence[Row]) -> list[Gap]:
    return [Gap(**row | {"nearest": row["nearest"] and Nearest(**row["nearest"])}) for row in rows]
