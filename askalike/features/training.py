"""Fine-tunes MIMM, for search or for compare, and keeps it where it proves better."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from safetensors.numpy import save

from askalike.features.evaluating import Evaluating
from askalike.stages import COMPARER, COMPARERS_MIMM
from indexer.generations import SAMPLE_ENTRIES
from indexer.lease import leased
from indexer.readers import ReadOptions
from mappings.entries import Entry
from mappings.errors import InputError
from mappings.manifest import Manifest
from rescorer.comparer import Comparison
from rescorer.evidence import FEATURES
from rescorer.examples import Example, is_held_out
from rescorer.matcher import Matcher
from rescorer.network import stamp

if TYPE_CHECKING:
    from askalike.evaluation.labelled import Labelled
    from askalike.evaluation.measures import Outcome
    from askalike.training.judgement import TrainingReport
    from askalike.training.pairs import Division

_FOLDS = 3  # Each costs two fits of the ranker.
_FEWEST_EXAMPLES = 100
# The second is the lease of a refit, which would otherwise finish with a ranker for the old MIMM.
_TRAINING, _RANKER_FIT = "training", "ranker's fit"


class Training(Evaluating):
    def train(
        self, pairs: "Labelled | None" = None, *, options: ReadOptions | None = None
    ) -> "list[TrainingReport]":
        """Train compare on labelled pairs. With none, train on what the collection holds.

        Its phrasings, feedback and rulings then train search, and its rulings train compare, each
        if there are enough. A new model is kept only if it does better on a held-out part.
        """
        from askalike.training.pairs import Division, ruled_pairs
        from rescorer.tuning import check_can_train

        check_can_train()
        if pairs is not None:
            division = self._divide(pairs, options or ReadOptions())
            with leased(self._store, _TRAINING):
                return [self._train_compare(division)]
        self._catalog.read()
        with leased(self._store, _TRAINING):
            reports = [report] if (report := self._train_search()) else []
            if (division := Division.of(ruled_pairs(self._store), self.progress)).is_enough:
                reports.append(self._train_compare(division))
        if not reports:
            raise InputError(
                "there is too little to train on: it takes about 150 phrasings or confirmed "
                "queries beyond each entry's first, or a file of labelled pairs (--pairs)"
            )
        return reports

    def reset_training(self) -> None:
        """Go back to the shipped MIMM, for search and for compare."""
        self._catalog.read()
        with leased(self._store, _TRAINING), leased(self._store, _RANKER_FIT):
            self._catalog.update(lambda it: _with_models(it, {COMPARERS_MIMM: "", COMPARER: ""}))
            _switch_search(self, None)

    def _divide(self, labelled: "Labelled", options: ReadOptions) -> "Division":
        """Also makes the collection if need be, since it is what keeps a model."""
        from askalike.evaluation.labelled import files_of, labelled_pairs
        from askalike.training.pairs import Division

        pairs = labelled_pairs(files_of(labelled), options, self.progress)
        if not (division := Division.of(pairs, self.progress)).is_enough:
            same = sum(bool(it.label) for it in pairs)
            raise InputError(
                f"there is too little to train on: {same:,} pairs are labelled the same and "
                f"{len(pairs) - same:,} different, and it takes about 50 distinct pairs of each"
            )
        # The pairs are its first data, so they choose the encoder.
        first = [Entry("", (it.a, it.b)) for it in division.training[:SAMPLE_ENTRIES]]
        self._generations.create(self._wishes(), first)
        return division

    def _train_compare(self, division: "Division") -> "TrainingReport":
        from askalike.training.judgement import TrainingReport
        from rescorer.tuning import HeldOutPairs, fine_tuned

        standalone = self._stages().standalone
        analyse = standalone.analyser.analyse
        self.progress.begin("Reading", len(division.training))
        examples = [
            Example((analyse(it.a), analyse(it.b)), it.label, it.label or None)
            for it in self.progress.counted(division.training)
        ]
        bundle = fine_tuned(examples, self.progress)
        self.progress.begin("Judging on held-out pairs")
        labels = [bool(it.label) for it in division.held_out]
        held_out = HeldOutPairs(standalone, [(it.a, it.b) for it in division.held_out], labels)
        head, after = held_out.refitted(Matcher(bundle))
        outcomes = (_outcomes(each, labels) for each in (held_out.compared(), after))
        report = TrainingReport.of("compare", len(examples), *outcomes)
        if report.kept:
            blobs = {
                COMPARERS_MIMM: bundle,
                COMPARER: save(head.to_arrays("head") | stamp(FEATURES)),
            }
            models = {name: self._catalog.write_blob(data) for name, data in blobs.items()}
            self._catalog.update(lambda it: _with_models(it, models))
        return report

    def _train_search(self) -> "TrainingReport | None":
        """None if there is too little to train on."""
        from askalike.evaluation.folds import folds_of
        from askalike.training.judgement import FEWEST_HELD_OUT, TrainingReport
        from askalike.training.phrasings import relevance_examples
        from rescorer.tuning import fine_tuned

        folds = folds_of(self._store, _FOLDS, is_held_out)
        if sum(map(len, folds)) < FEWEST_HELD_OUT:
            return None
        self._refit_ranker(always=False)  # Takes in the latest feedback.
        self.progress.begin("Mining hard negatives")
        examples = relevance_examples(self._store, self._stages())
        if len(examples) < _FEWEST_EXAMPLES or all(it.relevant for it in examples):
            return None
        with leased(self._store, _RANKER_FIT) as lease:
            bundle = fine_tuned(examples, self.progress)
            before: list[Outcome] = []
            after: list[Outcome] = []
            for cases in folds:
                with self._copy_without(cases) as copy:
                    before += (it.outcome for it in copy._attempt(cases))
                    _switch_search(copy, bundle)
                    after += (it.outcome for it in copy._attempt(cases))
            report = TrainingReport.of("search", len(examples), before, after)
            if report.kept:
                lease.check()
                _switch_search(self, bundle)
        return report


def _switch_search(collection: Evaluating, bundle: bytes | None) -> None:
    """Bring a MIMM, or the shipped one, into use together with a ranker that is fitted to it."""
    from askalike.ranker_fit import fit_ranker, survey_of

    catalog, started = collection._catalog, time.time_ns()
    survey = survey_of(catalog.store, since=started)
    key = catalog.write_blob(bundle) if bundle else ""
    models = fit_ranker(catalog, survey, collection.settings.depth, collection.progress, key)

    def switch(manifest: Manifest) -> Manifest:
        manifest = _with_models(manifest, models)
        return replace(manifest, ranker_fitted_at=started, ranker_basis=survey.basis(manifest))

    catalog.update(switch)


def _with_models(manifest: Manifest, models: Mapping[str, str]) -> Manifest:
    """A blank key says to use the shipped model."""
    merged = {**manifest.models, **models}
    return replace(manifest, models={name: key for name, key in merged.items() if key})


def _outcomes(comparisons: Sequence[Comparison], labels: Sequence[bool]) -> "list[Outcome]":
    from askalike.evaluation.measures import Outcome

    return [
        Outcome(it.duplicate == label, it.score if label else 1 - it.score)
        for it, label in zip(comparisons, labels, strict=True)
    ]
