"""Imports a spool. Its documents and the source's records are walked side by side, by id."""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import groupby
from operator import itemgetter

from indexer.attaching.spool import Spool
from indexer.importing import MOST_PRUNED, MOST_SKIPPED, Import, IndexReport, Policy
from indexer.ingest import Writer
from indexer.lease import Lease
from indexer.staging import Staging
from mappings.batches import batched
from mappings.entries import Record, Row, Skipped
from mappings.errors import InputError
from mappings.progress import Progress

WINDOW = 10_000

_Rows = Sequence[Row | Skipped]


@dataclass(frozen=True, slots=True)
class Sync:
    source: str
    writer: Writer
    policy: Policy
    lease: Lease
    progress: Progress

    def run(self, spool: Spool) -> IndexReport:
        """Additions and edits go in even if the deletions are then refused."""
        report, held = IndexReport(), 0
        gone: list[str] = []
        self.progress.begin("Indexing", spool.documents)
        for window in batched(self._paired(spool), WINDOW):
            records = [record for _, record in window if record]
            held += len(records)
            gone += [record.id for rows, record in window if record and not rows]
            report += self._import([row for rows, _ in window for row in rows], records)

        # The entry of a document that is still there but cannot be used goes only by force.
        doomed = report.vanished if self.policy.force else gone
        if not self.policy.force and len(doomed) > MOST_PRUNED * held:
            self.writer.catalog.store.refresh()
            raise InputError(
                f"{len(doomed):,} of the {held:,} entries of {self.source} are no longer in the "
                "index or no longer match, and were kept; `askalike attach "
                f"{self.source} --force` deletes them"
            )
        pruned = 0
        for ids in batched(doomed, WINDOW):
            doomed_records = self.writer.catalog.store.read_records(ids).values()
            outcome = self._import([], doomed_records, prune=True)
            pruned += outcome.pruned
            report += IndexReport(skipped=outcome.skipped)
        return replace(report, pruned=pruned)

    def _paired(self, spool: Spool) -> Iterator[tuple[_Rows, Record | None]]:
        records = self.writer.catalog.store.scan_records(source=self.source)
        both = heapq.merge(
            ((document_id, rows, None) for document_id, rows in spool.by_id()),
            ((it.id, [], it) for it in records if it.entry),
            key=itemgetter(0),
        )
        for _, group in groupby(both, key=itemgetter(0)):
            sides = list(group)
            yield sides[0][1], sides[-1][2]

    def _import(self, rows: _Rows, records: Iterable[Record], prune: bool = False) -> IndexReport:
        self.lease.check()
        store = self.writer.catalog.store
        policy = Policy(prune, force=True, overwrite=self.policy.overwrite)  # Guarded as a whole.
        with closing(Staging(rows)) as staging:
            work = Import(store, self.source, staging, policy, records=records)
            work.check({})
            self.progress.advance(0 if prune else len(rows) - work.size())
            outcomes = self.writer.stream(work.edits())
            report = work.report(outcomes if prune else self.progress.counted(outcomes))
        return replace(report, ids=())


def check_fields(spool: Spool, index: str) -> None:
    """Refuses what looks like a mistake in an attachment, before hours are spent on it."""
    if spool.documents and spool.absent_fields:
        raise InputError(
            f"no document of {index} has {min(spool.absent_fields)!r} in its _source, so nothing "
            "was indexed; check the name, or add --force"
        )
    if spool.unusable > MOST_SKIPPED * spool.documents:
        raise InputError(
            f"{spool.first_unusable}. {spool.unusable:,} of {spool.documents:,} documents cannot "
            "be used, so nothing was indexed; --query leaves them out, and --force skips them"
        )
