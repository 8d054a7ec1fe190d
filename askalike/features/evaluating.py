"""Measures search and compare."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from askalike.features.comparing import Comparing
from askalike.features.searching import Searching
from askalike.features.upkeep import Upkeep
from askalike.stages import COMPARERS_MIMM, MIMM
from indexer.readers import Input, ReadOptions, holds_pairs
from mappings.errors import InputError
from rescorer.examples import is_held_out

if TYPE_CHECKING:
    from askalike.evaluation.figures import Evaluation
    from askalike.evaluation.labelled import Case, Labelled
    from askalike.evaluation.pairs import PairEvaluation
    from askalike.evaluation.searches import Attempt

_FOLDS = 5


class Evaluating(Upkeep, Searching, Comparing):
    def evaluate(
        self,
        labelled: "Labelled | None" = None,
        *,
        options: ReadOptions | None = None,
        precision: float | None = None,
    ) -> "Evaluation":
        """Measure search on labelled queries, or compare on labelled pairs. Writes nothing.

        With neither, search is cross-validated on the collection's own phrasings and feedback.
        """
        from askalike.evaluation.labelled import files_of
        from askalike.evaluation.searches import SearchEvaluation

        options = options or ReadOptions()
        precision = self.settings.precision if precision is None else precision
        self.search_many([], precision=precision)  # Refuses a wrong one before the long work.
        if labelled is None:
            attempts = self._cross_validate(precision)
        else:
            files = files_of(labelled)
            if len(kinds := {holds_pairs(file, options) for file in files}) > 1:
                raise InputError("some files hold pairs and some do not; evaluate each kind apart")
            if True in kinds:
                return self._evaluate_pairs(files, options)
            attempts = self._attempt_queries(files, options, precision)
        return SearchEvaluation.of(
            attempts, self.settings.depth, precision, cross_validated=labelled is None
        )

    def _evaluate_pairs(self, files: Sequence[Input], options: ReadOptions) -> "PairEvaluation":
        from askalike.evaluation.labelled import labelled_pairs
        from askalike.evaluation.pairs import PairEvaluation

        pairs = labelled_pairs(files, options, self.progress)
        if (published := self._catalog.find()) and COMPARERS_MIMM in published.manifest.models:
            self.progress.inform("compare is trained here: pairs that it trained on flatter it.")
        self.progress.begin("Comparing", len(pairs))
        compared = self.compare_many((it.a, it.b) for it in pairs)
        comparisons = list(self.progress.counted(compared))
        return PairEvaluation.of(comparisons, [bool(it.label) for it in pairs])

    def _attempt_queries(
        self, files: Sequence[Input], options: ReadOptions, precision: float
    ) -> "list[Attempt]":
        from askalike.evaluation.folds import live_entries
        from askalike.evaluation.labelled import labelled_cases

        self._catalog.read()
        cases = labelled_cases(files, options, live_entries(self._store), self.progress)
        attempts = self._attempt(cases, precision)
        if known := sum(it.is_phrasing for it in attempts):
            self.progress.note(
                f"Already a phrasing of the expected entry, which flatters the figures: "
                f"{known:,} of the queries."
            )
        return attempts

    def _cross_validate(self, precision: float) -> "list[Attempt]":
        from askalike.evaluation.folds import folds_of

        # A trained MIMM knows all other texts by heart.
        is_trained = MIMM in self._catalog.read().manifest.models
        may_ask: Callable[[str], bool] = is_held_out if is_trained else bool
        if not (folds := folds_of(self._store, _FOLDS, may_ask)):
            raise InputError(
                "no entry has a phrasing or a confirmed query to spare for cross-validation; "
                "give a file with the columns `query` and `expected`"
            )
        attempts = []
        for cases in folds:
            with self._copy_without(cases) as copy:
                attempts += copy._attempt(cases, precision)
        return attempts

    @contextmanager
    def _copy_without(self, cases: "Sequence[Case]") -> "Iterator[Evaluating]":
        """The collection as it would be, ranker and all, had it never held these queries."""
        from askalike.evaluation.folds import copy_without

        with (
            TemporaryDirectory(prefix="askalike-") as folder,
            Evaluating(store=folder, settings=self.settings, progress=self.progress) as copy,
        ):
            copy_without({it.query for it in cases}, self._catalog, copy._catalog, self.progress)
            copy._refit_ranker(always=True)
            yield copy

    def _attempt(self, cases: "Sequence[Case]", precision: float | None = None) -> "list[Attempt]":
        from askalike.evaluation.searches import Attempt

        self._catalog.read()  # Or a first batch would be encoded for an older manifest.
        queries = [it.query for it in cases]
        results = self.search_many(queries, top=self.settings.depth, precision=precision)
        self.progress.begin("Searching", len(cases))
        counted = self.progress.counted(results)
        return [Attempt.of(case, result) for case, result in zip(cases, counted, strict=True)]
