"""Refits, rebuilds, synonyms, feedback and status."""

import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from askalike.features.core import Core
from askalike.features.searching import checked_question
from indexer.attaching.attachments import read_attachments
from indexer.decisions import read_decisions, write_decision
from indexer.generations import Generations
from indexer.lease import leased
from indexer.recipes import Wishes
from indexer.restoring import is_half_restored
from ingest_plugins.writing import fold
from mappings import limits
from mappings.decisions import Feedback, SynonymList
from mappings.errors import BusyError, InputError, NotFoundError

_REFIT_SHARE = 0.1


@dataclass(frozen=True, slots=True)
class Status:
    collection: str
    store: str
    engine: str
    format: int
    entries: int
    phrasings: int
    encoder: str
    encoder_revision: str
    fields: Sequence[str]
    lexicons: Sequence[str]
    missing_lexicons: Sequence[str]
    models: Sequence[str]
    """Those fitted or trained for this collection. The shipped ones serve for the rest."""
    generation: str
    building: str | None
    previous: str | None
    last_sync: Mapping[str, float | None]
    """For each attached index, the seconds since its last complete sync, if it has had one."""


class Upkeep(Core):
    def status(self) -> Status:
        manifest, counts = self._catalog.read().manifest, self._store.count()
        if is_half_restored(self._store):
            self.progress.note("A restore has not finished. If it was stopped, run it again.")
        recipe = manifest.active.recipe
        return Status(
            collection=self.name,
            store=self._store.location,
            engine=self._store.describe(),
            format=manifest.format,
            entries=counts.entries,
            phrasings=counts.phrasings,
            encoder=recipe.encoder,
            encoder_revision=recipe.encoder_revision,
            fields=[field.name for field in manifest.active.fields],
            lexicons=sorted(recipe.lexicons),
            missing_lexicons=sorted({"wordnet", "cilin"} - set(recipe.lexicons)),
            models=sorted(manifest.models),
            generation=manifest.active.name,
            building=manifest.building.name if manifest.building else None,
            previous=manifest.previous.name if manifest.previous else None,
            last_sync={
                source: it.synced_at and max(time.time() - it.synced_at, 0.0)
                for source, it in read_attachments(self._store).items()
            },
        )

    def collections(self) -> list[str]:
        """The names of all collections in this store."""
        return self._store.collections()

    def maintain(self) -> None:
        """Do whichever refits are due. `index` ends with this; `serve` runs it on a schedule."""
        self._generations.rebuild_if_due(self._wishes())
        self._store.refresh()
        self._refit_ranker(always=False)

    def rebuild(self, *, encoder: str | None = None) -> None:
        """Refit everything, beside the index in use, or go on with an interrupted rebuild."""
        self._generations.rebuild(self._wishes(encoder))
        self._refit_ranker(always=True)

    def roll_back(self) -> None:
        """Undo the last rebuild. Entries written since are kept."""
        self._generations.roll_back()
        self._refit_ranker(always=True)

    def synonyms(self) -> list[list[str]]:
        return [group for it in read_decisions(self._store, SynonymList) for group in it.groups]

    def set_synonyms(self, groups: Iterable[Iterable[str]]) -> None:
        """Replace the synonym list, and encode again the texts that it changes."""
        synonyms = SynonymList(checked_synonyms(groups))
        if published := self._catalog.find():
            self._catalog.pipeline(published.manifest.active)  # An unready host writes nothing.
        write_decision(self._store, synonyms)
        if published:
            self.maintain()

    def feedback(self, query: str, entry_id: str, *, right: bool = True) -> None:
        """Record that an entry answers a query, or does not. It counts from the next refit."""
        self._catalog.read()
        if not any(it.entry for it in self._store.read_records([entry_id]).values()):
            raise NotFoundError(f"there is no entry {entry_id!r}")
        write_decision(self._store, Feedback(checked_question(query), entry_id, right))

    @property
    def _generations(self) -> Generations:
        return Generations(self._catalog, self.progress)

    def _wishes(self, encoder: str | None = None) -> Wishes:
        names = ("minhash_relation", "minhash_concepts")
        options = {name: it for name in names if (it := getattr(self.settings, name)) is not None}
        return Wishes(encoder or self.settings.encoder, options, tuple(map(tuple, self.synonyms())))

    def _refit_ranker(self, *, always: bool) -> None:
        from askalike.ranker_fit import fit_ranker, survey_of

        manifest, started = self._catalog.read().manifest, time.time_ns()
        survey = survey_of(self._store, since=manifest.ranker_fitted_at)
        basis = survey.basis(manifest)
        is_due = basis != manifest.ranker_basis or survey.changed > max(
            1, _REFIT_SHARE * survey.entries
        )
        if not always and not is_due and survey.has_answers == manifest.has_answers:
            return
        with suppress(BusyError), leased(self._store, "ranker's fit"):
            models = fit_ranker(self._catalog, survey, self.settings.depth, self.progress)
            self._catalog.update(
                lambda it: replace(
                    it,
                    models={name: key for name, key in {**it.models, **models}.items() if key},
                    ranker_fitted_at=started,
                    ranker_basis=basis,
                    has_answers=survey.has_answers or it.has_answers != manifest.has_answers,
                )
            )


def checked_synonyms(groups: Iterable[Iterable[str]]) -> list[list[str]]:
    checked: list[list[str]] = []
    homes: dict[str, int] = {}
    for number, group in enumerate(groups, 1):
        names = [] if isinstance(group, str) else [checked_question(it).strip() for it in group]
        if len(names) < 2 or not all(map(fold, names)):
            raise InputError(f"synonym group {number} needs two names or more, but is {group!r}")
        for name in names:
            if (home := homes.setdefault(fold(name).lower(), number)) != number:
                raise InputError(f"{name!r} is in synonym groups {home} and {number}; join them")
        checked.append(names)
        limits.check_limit("the synonym list", len(homes), limits.SYNONYMS, "names")
    return checked
