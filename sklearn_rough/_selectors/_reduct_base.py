"""A selector that runs the search once."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from typing import Any, Literal, Self

import numpy as np

from .._estimator import INPUT_ATTRIBUTES, READING_PARAMETERS, fill_docstring
from .._granules import Granulation
from .._objectives import HeldOutLoss, Measure, without_copies
from .._relations import Relation
from .._search import AtChance, AtGoal, Constraints, Order, Progress, Search
from .._table import DEFAULT_MARKERS, Table
from .._threads import Threads
from ._base import RUNNING_PARAMETERS, BaseSelector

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


@dataclass(frozen=True)
class Strategy:
    """What makes one reduct selector differ from another."""

    measure: type[Measure]
    order: tuple[type[Measure], ...] = ()  # later ones break ties; default: `measure`
    must_improve: bool = False  # choose among the columns that improve `measure`
    core_first: bool = False

    def make_order(self, measure: Measure) -> Order:
        """Return the order on the table that `measure` belongs to."""
        objectives = tuple(kind(measure.granulation) for kind in self.order)
        return Order(objectives or (measure,), measure if self.must_improve else None)


class ReductSelector(BaseSelector):
    """The base of the selectors that differ only in their strategy."""

    _prefers_tolerance = True

    def __init__(
        self,
        *,
        epsilon: Any = "auto",
        scale: str | None = "robust",
        categorical_features: Any = "auto",
        numeric_features: Any = None,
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
        self.numeric_features = numeric_features
        self.missing = missing
        self.missing_values = missing_values
        self.tol = tol
        self.n_features_to_select = n_features_to_select
        self.n_jobs = n_jobs
        self.verbose = verbose

    @abstractmethod
    def _strategy(self, supervised: bool) -> Strategy: ...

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
        return self._fit(X, y)

    def _select(
        self, table: Table, relation: Relation, threads: Threads, progress: Progress
    ) -> None:
        strategy = self._strategy(supervised=table.labels is not None)
        labels = None if table.labels is None else table.labels.codes
        measure = strategy.measure(Granulation(relation, labels, threads))
        search = self._search(strategy, measure, progress)
        usable = np.flatnonzero(relation.separates).tolist()
        reduct = search.run(usable)
        columns = reduct.columns
        reason = self._trivial_reason(table, relation) or reduct.reason
        ranking = chain(search.ranking(reduct, usable), self._unusable(table, relation))
        if self.n_features_to_select not in (None, len(columns)):
            columns = list(islice(ranking, self.n_features_to_select))
            reason = "n_features_to_select"

        self._record(measure, search.empty, columns, usable)
        if strategy.core_first:
            self.core_ = np.array(reduct.core, np.intp)
        gains = np.maximum(-np.diff(search.empty.losses_along(measure, columns)), 0)
        self.feature_importances_ = np.zeros(relation.n_columns)
        self.feature_importances_[self.reduct_] = gains / max(gains.sum(), 1)
        self._keep(columns or [next(ranking)], reason, table)

    def _search(
        self, strategy: Strategy, measure: Measure, progress: Progress
    ) -> Search:
        if self.tol != "auto":
            stop = partial(AtGoal, tol=self.tol)
            constraints = Constraints(strategy.core_first)
            order = strategy.make_order(measure)
            return Search(order, measure, stop, constraints, progress=progress)
        whole = measure.granulation
        distinct = Granulation(
            *without_copies(whole.relation, whole.labels), whole.threads
        )
        order = strategy.make_order(strategy.measure(distinct))
        held_out = HeldOutLoss(distinct)
        return Search(order, held_out, AtChance, merit=held_out, progress=progress)
