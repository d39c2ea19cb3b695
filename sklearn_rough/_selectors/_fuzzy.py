"""The selector by fuzzy-rough dependency."""

from dataclasses import replace
from functools import partial
from typing import Any, Literal

import numpy as np

from .._estimator import INPUT_ATTRIBUTES, TYPING_PARAMETERS, fill_docstring
from .._objectives import T_NORMS, FuzzyDependency, Objective
from .._params import check_count, check_option
from .._relations import gaps_as_values, positions_in_widths
from .._search import AtCount
from .._table import DEFAULT_MARKERS, Source
from ._base import CONSTRAINT_PARAMETERS, RUNNING_PARAMETERS
from ._problem import Problem
from ._reduct_base import ReductSelector, Strategy, with_copies
from ._report import Findings

MAX_ROWS = 100_000  # time grows with their square, to some minutes here
MAX_NEIGHBORS = 1000


@fill_docstring(
    typing=TYPING_PARAMETERS,
    constraints=CONSTRAINT_PARAMETERS,
    running=RUNNING_PARAMETERS,
    attributes=INPUT_ATTRIBUTES,
)
class FuzzyRoughSelector(ReductSelector):
    """Select the columns that keep each row as far from other classes as all do.

    Two numbers are similar to a degree, which falls from 1 to 0 over one width.
    Categories are similar if equal. Memory is linear in the rows, and time nearly
    quadratic; it takes at most 100,000.

    Parameters
    ----------
    heuristic : {"evidence", "dependency"}, default="evidence"
        With "evidence", the columns that beat chance come first, the dependency
        completes the reduct, and pruning drops the least evident first. "dependency"
        is Jensen and Shen's search, which prunes nothing.
    width : {"std", "range"}, default="std"
        A numeric column's width: its population standard deviation, or its range.
    t_norm : {"lukasiewicz", "minimum", "product"}, default="lukasiewicz"
        How the columns' similarities are combined.
    n_neighbors : int, default=1
        The nearest rows of other classes that count, with linearly falling weights.
        More than 1 is the OWA model, which a single noisy row sways less.
    {typing}
    tol : float or "auto", default=0.0
        The share of the way from the empty set's dependency to that of all columns
        that may be left. Under "evidence", "auto" stops at chance.
    n_features_to_select : int, default=None
        Select exactly this many columns: the first ones in the heuristic's order.
    {constraints}
    {running}

    Attributes
    ----------
    reduct_ : ndarray of int
        Positions of the selected columns, in the order of selection.
    support_ : ndarray of bool of shape (n_features,)
        The columns that `transform` keeps: those or, if there are none, the best one.
    score_path_ : ndarray of shape (n_selected + 1,)
        The dependency of each prefix of `reduct_`, the empty one first.
    full_score_ : float
        The dependency of all columns together.
    measure_ : str
        "fuzzy dependency".
    feature_importances_ : ndarray of shape (n_features,)
        Each column's share of the gains along `score_path_`.
    stop_reason_ : str
        As for the other reduct selectors.
    {attributes}

    References
    ----------
    Jensen and Shen, "New Approaches to Fuzzy-Rough Feature Selection". Cornelis,
    Verbiest and Jensen, "Ordered Weighted Average Based Fuzzy Rough Sets".

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn_rough import FuzzyRoughSelector
    >>> selector = FuzzyRoughSelector(heuristic="dependency")
    >>> selector.fit(*load_iris(return_X_y=True)).reduct_
    array([3, 2, 0, 1])
    """

    _own_heuristics = ("dependency",)
    epsilon, scale = "auto", "robust"  # of the evidence's granules

    def __init__(
        self,
        *,
        heuristic: str = "evidence",
        width: str = "std",
        t_norm: str = "lukasiewicz",
        n_neighbors: int = 1,
        categorical_features: Any = "auto",
        numeric_features: Any = None,
        missing: str = "auto",
        missing_values: Any = DEFAULT_MARKERS,
        tol: float | Literal["auto"] = 0.0,
        n_features_to_select: int | None = None,
        force_features: Any = None,
        feature_costs: Any = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.heuristic = heuristic
        self.width = width
        self.t_norm = t_norm
        self.n_neighbors = n_neighbors
        self.categorical_features = categorical_features
        self.numeric_features = numeric_features
        self.missing = missing
        self.missing_values = missing_values
        self.tol = tol
        self.n_features_to_select = n_features_to_select
        self.force_features = force_features
        self.feature_costs = feature_costs
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _takes_dask(self) -> bool:
        return False

    def _check_parameters(self, source: Source, supervised: bool) -> None:
        super()._check_parameters(source, supervised)
        check_option(self.width, "width", ("std", "range"))
        check_option(self.t_norm, "t_norm", T_NORMS)
        check_count(self.n_neighbors, "n_neighbors")
        if self.tol == "auto" and self.heuristic != "evidence":
            raise ValueError("tol='auto' needs heuristic='evidence' here.")
        if source.n_rows > MAX_ROWS or self.n_neighbors > MAX_NEIGHBORS:
            raise ValueError(
                f"FuzzyRoughSelector takes at most {MAX_ROWS:,} rows, and n_neighbors="
                f"{MAX_NEIGHBORS:,}. Use fewer, or GranularSelector."
            )

    def _strategy(self, supervised: bool) -> Strategy:
        return Strategy(FuzzyDependency)

    def _select(self, problem: Problem) -> None:
        by_evidence = self.heuristic == "evidence"
        if not by_evidence:
            problem = replace(problem, table=with_copies(problem.table))
        table = problem.table
        assert table.labels is not None
        gap_is_value = gaps_as_values(table, self.missing, prefer_tolerance=True)
        positions = positions_in_widths(table, self.width, gap_is_value)
        options = self.t_norm, self.n_neighbors, problem.threads
        dependency = FuzzyDependency(positions, table.labels.codes, *options)
        select = self._by_evidence if by_evidence else self._without_pruning
        select(problem, self._strategy(True), dependency)

    def _without_pruning(
        self, problem: Problem, strategy: Strategy, dependency: Objective
    ) -> None:
        search = self._exact_search(problem, strategy, dependency)
        is_usable, reason = problem.separates, "tolerance" if self.tol else "reduct"
        if (size := self.n_features_to_select) is not None:
            search = replace(search, stop=partial(AtCount, count=size))
            reason = "n_features_to_select"
        chosen = list(search.grow(np.flatnonzero(is_usable).tolist()).columns)
        columns = self._filled_up(chosen, problem, is_usable)
        gains = np.zeros(len(is_usable))
        gains[columns] = self._record(problem, dependency, search.empty, columns)
        self._share_out(columns, gains[columns])
        kept = {
            j: f"raises the {dependency.name}" if gains[j] > 0 else self._why_filled()
            for j in columns or [int(is_usable.argmax())]
        }
        findings = Findings(kept, gains, is_usable, is_usable, gains > 0)
        self._keep(problem, columns, reason, findings)
