"""Changes to entries, on an engine that has no transactions.

The order makes each step safe to die after. New documents come first, and are stale until their
record is swapped in; the old revision's are stale from then on, and go last.
"""

import contextlib
from collections.abc import Iterable, Sequence

from indexer.stores.engine.client import logger
from indexer.stores.engine.documents import Documents
from indexer.stores.engine.records import Records, Stamp, match_of
from mappings.errors import NotFoundError, StoreError
from mappings.store import Change, Match, Rejection

_LOST = "another writer changed it meanwhile"


def commit(
    records: Records, documents: Documents, changes: Sequence[Change], wait: bool
) -> list[Rejection]:
    before = records.stamps([change.record.id for change in changes])
    rejections = {
        change.record.id: Rejection(change.record.id, _LOST, conflict=True)
        for change in changes
        if _revision(before.get(change.record.id)) != change.replaces
    }
    attempted = [change for change in changes if change.record.id not in rejections]

    for generation in _generations(attempted):
        new = (each for change in attempted for each in change.documents.get(generation, ()))
        with contextlib.suppress(NotFoundError):
            for entry_id, reason in documents.write(generation, new, refresh=wait).items():
                rejections[entry_id] = Rejection(entry_id, reason, conflict=False)

    ready = [change.record for change in attempted if change.record.id not in rejections]
    faults = zip(ready, records.swap(ready, before), strict=True)
    failed = {record.id: (record, fault) for record, fault in faults if fault}
    current = {record.id: record for record in records.read([*failed])}
    for entry_id, (record, fault) in failed.items():
        # A request that was sent twice conflicts with itself.
        if entry_id not in current or current[entry_id].to_json() != record.to_json():
            reason = _LOST if fault.is_conflict else fault.reason
            rejections[entry_id] = Rejection(entry_id, reason, fault.is_conflict)

    stale: dict[str, Match] = {}
    for record in (change.record for change in attempted):
        old = before[record.id].match if record.id in before else None
        kept: Match | None = match_of(record)
        dropped = old
        if record.id in rejections:
            kept, dropped = match_of(current[record.id]) if record.id in current else old, kept
        if dropped and dropped.phrasings and dropped != kept:
            stale[record.id] = dropped
    _remove(documents, attempted, stale, wait)
    return [rejections[change.record.id] for change in changes if change.record.id in rejections]


def _remove(
    documents: Documents, changes: Sequence[Change], stale: dict[str, Match], wait: bool
) -> None:
    """A failure here undoes nothing: the changes stand, and searches pass over what is stale."""
    for generation in _generations(changes):
        ids = (change.record.id for change in changes if generation in change.documents)
        matches = [stale[entry_id] for entry_id in ids if entry_id in stale]
        try:
            reasons = list(documents.delete(generation, matches, refresh=wait).values())
        except StoreError as error:
            reasons = [str(error)]
        if reasons:
            logger.warning("stale documents stay until the next rebuild: %s", reasons[0])


def _revision(stamp: Stamp | None) -> int | None:
    return stamp.match.revision if stamp else None


def _generations(changes: Iterable[Change]) -> list[str]:
    return sorted({generation for change in changes for generation in change.documents})
