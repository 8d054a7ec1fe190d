"""Existing indices, made searchable by meaning."""

import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from pydantic_settings import SettingsConfigDict

from askalike.features.upkeep import Upkeep
from askalike.settings import Settings
from indexer.attaching.attachments import Attachment, query_of, read_attachments, write_attachment
from indexer.attaching.spool import Spool
from indexer.attaching.sync import Sync, check_fields
from indexer.generations import SAMPLE_ENTRIES
from indexer.importing import IndexReport, Policy
from indexer.ingest import Writer
from indexer.lease import leased
from indexer.stores import is_engine
from mappings.batches import sampled
from mappings.errors import AskalikeError, BusyError, InputError, NotFoundError, StoreError

if TYPE_CHECKING:
    from indexer.stores.engine import EngineClient

_SYNC = "sync"
_SCANS = 3


class _SourceSettings(Settings):
    """Another cluster has credentials of its own: it is never sent those of the store."""

    model_config = SettingsConfigDict(env_prefix="ASKALIKE_SOURCE_")


class Attaching(Upkeep):
    def attach(
        self,
        index: str,
        *,
        field: str | Sequence[str],
        body: str | None = None,
        answer: str | None = None,
        metadata: str | Sequence[str] = (),
        query: Mapping[str, Any] | str | None = None,
        url: str | None = None,
        source: str | None = None,
        force: bool = False,
        overwrite: bool = False,
    ) -> IndexReport:
        """Copy an index's documents into the collection, and remember how, for `sync`.

        `field` holds the question; it and the others are names with dots between the levels.
        `query` limits what is copied. `url` is the index's cluster, if that is not the store.
        `source`, `force` and `overwrite` are as for `index`, and the report lists no `ids`.
        """
        with closing(self._client(url)) as client:
            attachment = Attachment(
                source or index,
                index,
                None if client.location == self._store.location else client.location,
                _listed(field),
                body,
                answer,
                _listed(metadata),
                query_of(query),
            )
            report = self._sync(attachment, client, Policy(force=force, overwrite=overwrite))
        self.maintain()
        return report

    def sync(
        self, source: str | None = None, *, force: bool = False, overwrite: bool = False
    ) -> IndexReport:
        """Take in the additions, edits and deletions of one attached index, or of all.

        Without `source`, an index that fails does not hold up the others, and nothing is done
        while another process is syncing.
        """
        attachments = [self._attachment(source)] if source else self.attachments()
        policy = Policy(force=force, overwrite=overwrite)
        report, errors = IndexReport(), []
        for attachment in attachments:
            try:
                with closing(self._client(attachment.url)) as client:
                    report += self._sync(attachment, client, policy, is_new=False)
            except BusyError as error:
                if source:
                    raise
                self.progress.inform(f"Passed over {attachment.source}: {error}.")
            except AskalikeError as error:
                errors.append(error)
        if len(errors) < len(attachments):
            self.maintain()
        for later in errors[1:]:
            self.progress.note(str(later))
        if errors:
            raise errors[0]
        return report

    def attachments(self) -> list[Attachment]:
        return list(read_attachments(self._store).values())

    def detach(self, source: str) -> None:
        """Stop syncing an attached index. Its entries stay."""
        key = self._attachment(source).key
        with leased(self._store, _SYNC):
            self._store.delete_item(key)

    def _attachment(self, source: str) -> Attachment:
        if source not in (attached := read_attachments(self._store)):
            others = f"these are: {', '.join(attached)}" if attached else "--field NAME attaches it"
            raise NotFoundError(f"{source!r} is not attached to {self.name!r}; {others}")
        return attached[source]

    def _client(self, url: str | None) -> "EngineClient":
        from indexer.stores.engine import EngineClient

        if url and url.rstrip("/") != self._store.location:
            return EngineClient(_SourceSettings.load(store=url).connection)
        if not is_engine(self.settings.connection):
            raise InputError(
                "the store is a folder, so say where the index is: askalike attach --from URL"
            )
        return EngineClient(self.settings.connection)

    def _sync(
        self, attachment: Attachment, client: "EngineClient", policy: Policy, is_new: bool = True
    ) -> IndexReport:
        with ExitStack() as stack:
            # A collection that does not exist is not made for the sake of a lease.
            lease = stack.enter_context(leased(self._store, _SYNC)) if self.exists() else None
            known = read_attachments(self._store).get(attachment.source)
            if not is_new and known != attachment:
                raise BusyError("it was attached anew or detached meanwhile")
            started = time.time()
            spool = stack.enter_context(closing(self._spool(attachment, client)))
            if known != attachment and not policy.force:
                check_fields(spool, attachment.index)
            encoded = None
            if not lease:
                sample = sampled(spool.entries(), SAMPLE_ENTRIES)
                encoded = self._generations.create(self._wishes(), sample, fit_for=spool.phrasings)
                lease = stack.enter_context(leased(self._store, _SYNC))
            self._stages()  # A host that lacks the encoder writes nothing.
            if known != attachment:
                if known:
                    self.progress.note(f"This replaces the earlier attachment of {known.source}.")
                write_attachment(self._store, attachment)
            writer = Writer(self._catalog, encoded=encoded)
            report = Sync(attachment.source, writer, policy, lease, self.progress).run(spool)
            self._store.refresh()
            lease.check()
            write_attachment(self._store, replace(attachment, synced_at=started))
        return report

    def _spool(self, attachment: Attachment, client: "EngineClient") -> Spool:
        from indexer.attaching.scan import IncompleteScanError, scan
        from indexer.stores.engine import RefusedError

        try:
            for _ in range(_SCANS - 1):
                with suppress(IncompleteScanError):
                    return Spool(attachment, scan(client, attachment, self.progress))
            return Spool(attachment, scan(client, attachment, self.progress))
        except RefusedError as error:
            if error.fault.status == 401 and attachment.url:
                raise StoreError(
                    f"the engine at {attachment.url} did not accept the credentials; check "
                    "ASKALIKE_SOURCE_ENGINE_USERNAME and _PASSWORD, or _API_KEY"
                ) from None
            raise


def _listed(names: str | Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)
