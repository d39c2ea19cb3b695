"""A selector that runs the search once."""

from abc import abstractmethod
from typing import Any, Literal, Self

import numpy as np

from .._estimator import INPUT_ATTRIBUTES, READING_PARAMETERS, fill_docstring
from .._granules import granulate
from .._measures import held_out_loss
from .._search import Search, Strategy
from .._table import DEFAULT_MARKERS
from ._base import RUNNING_PARAMETERS, BaseSelector
from ._copies import without_copies

_PARAMETERS = f"""\
{READING_PARAMETERS}
tol : float or "auto", default=0.0
    For an approximate reduct, the share of the way from the empty set's measure
    to that of all columns that may be left. "auto" needs y, and stops where no
    further column predicts better than chance.
n_features_to_select : int, default=None
    Select exactly this many columns: the first ones of the reduct, or the
    reduct followed by further reducts of the rest.
{RUNNING_PARAMETERS}"""

_ATTRIBUTES = f"""\
reduct_ : ndarray of int
    Positions of the selected columns, in the order of selection.
support_ : ndarray of bool of shape (n_features,)
    The columns that `transform` keeps: the reduct or, if that is empty, the
    best single column.
score_path_ : ndarray of shape (n_selected + 1,)
    The measure of each prefix of `reduct_`, the empty one first.
full_score_ : float
    The measure of all columns together.
measure_ : str
    The name of that measure.
feature_importances_ : ndarray of shape (n_features,)
    Each column's share of the gains along `score_path_`.
stop_reason_ : str
    "reduct" (the measure of all columns was reached), "no_improvement" (it was
    reached, and no column improves on it), "tolerance", "chance",
    "n_features_to_select", "one_class" or "no_usable_columns".
epsilon_ : ndarray of shape (n_features,)
    The radius of each column in its own units; 0 for a categorical one.
{INPUT_ATTRIBUTES}"""

document_selector = fill_docstring(parameters=_PARAMETERS, attributes=_ATTRIBUTES)


class ReductSelector(BaseSelector):
    """The base of the selectors that differ only in their strategy."""

    def __init__(
        self,
        *,
        epsilon: Any = "auto",
        scale: str | None = "robust",
        categorical_features: Any = "auto",
        missing: str = "auto",
        missing_values: Any = DEFAULT_MARKERS,
        tol: float | Literal["auto"] = 0.0,
        n_features_to_select: int | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.epsilon = epsilon
        self.scale = scale
        self.categorical_features = categorical_features
        self.missing = missing
        self.missing_values = missing_values
        self.tol = tol
        self.n_features_to_select = n_features_to_select
        self.n_jobs = n_jobs
        self.verbose = verbose

    @abstractmethod
    def _strategy(self, supervised: bool) -> Strategy: ...

    def _labels_to_use(self, y: Any) -> Any:
        return y

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find a reduct of X.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
            A raw table: numbers, text, categories, dates and gaps.
        y : array-like of shape (n_samples,), default=None
            The class of each row.

        Returns
        -------
        self : object
            The fitted selector.
        """
        y = self._labels_to_use(y)
        source = self._open_for_fit(X, y)
        strategy = self._strategy(y is not None)
        self._check_tol(y is not None)
        with self._running(" columns") as (threads, progress):
            table, relation = self._read(source, y, threads)
            usable = np.flatnonzero(relation.separates).tolist()
            labels = None if table.labels is None else table.labels.codes
            root = granulate(relation, labels, threads=threads)
            whole = search = Search(root, strategy, progress)
            if labels is not None and self.tol == "auto":
                distinct = without_copies(relation, labels)
                root = granulate(*distinct, keep_pure=True, threads=threads)
                search = Search(root, strategy, progress)
            reduct = search.run(usable, self.tol)
            columns = reduct.columns
            reason = self._trivial_reason(table, relation) or reduct.reason
            unusable = self._unusable(table, relation)
            if self.n_features_to_select not in (None, len(columns)):
                columns = self._resize(search, columns, usable, unusable)
                reason = "n_features_to_select"
            self._record(whole, columns, usable)
            kept = columns or (self._by_own_merit(search, usable) + unusable)[:1]

        if strategy.from_core:
            self.core_ = np.array(reduct.core, np.intp)
        elif hasattr(self, "core_"):
            del self.core_
        gains = np.maximum(-np.diff(whole.score_totals(columns)), 0)
        self.feature_importances_ = np.zeros(source.n_columns)
        self.feature_importances_[self.reduct_] = gains / max(gains.sum(), 1)
        self._keep(kept, reason, table)
        return self

    def _by_own_merit(self, search: Search, columns: list[int]) -> list[int]:
        """Order columns by how well each does alone."""
        measure = held_out_loss(search.root) if self.tol == "auto" else search.steps[0]
        totals = measure.totals(search.root, columns)
        return [columns[i] for i in np.argsort(totals, kind="stable")]

    def _resize(
        self, search: Search, columns: list[int], usable: list[int], unusable: list[int]
    ) -> list[int]:
        wanted, found = self.n_features_to_select or 0, columns
        while len(columns) < wanted:
            rest = sorted(set(usable) - set(columns))
            found = found and search.run(rest, self.tol).columns
            columns = columns + (found or self._by_own_merit(search, rest) + unusable)
        return columns[:wanted]
