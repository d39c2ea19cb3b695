"""The selector by fuzzy-rough dependency."""

from dataclasses import replace

from .._estimator import (
    INPUT_ATTRIBUTES,
    TYPING_PARAMETERS,
    fill_docstring,
    with_parameters,
)
from .._objectives import T_NORMS, FuzzyDependency
from .._params import check_count, check_option
from .._relations import positions_in_widths
from .._selection import (
    Problem,
    Selection,
    Similarity,
    Strategy,
    grow_without_pruning,
    reduct_by_evidence,
)
from .._table import Source
from ._base import CONSTRAINT_PARAMETERS, RUNNING_PARAMETERS
from ._reduct_base import BaseReductSelector

MAX_ROWS = 100_000  # time grows with their square, to some minutes here
MAX_NEIGHBORS = 1000  # time grows with them too, and the OWA model uses some dozens


@fill_docstring(
    typing=TYPING_PARAMETERS,
    constraints=CONSTRAINT_PARAMETERS,
    running=RUNNING_PARAMETERS,
    attributes=INPUT_ATTRIBUTES,
)
@with_parameters
class FuzzyRoughSelector(BaseReductSelector):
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
        The share of the improvement that may be given up. With 0.05, the columns
        achieve at least 95% of what all columns add to the dependency of none. Under
        "evidence", "auto" keeps what `GranularSelector` would.
    n_features_to_select : int, default=None
        Select exactly this many columns: the first ones in the heuristic's order.
    {constraints}
    {running}

    Attributes
    ----------
    reduct_ : ndarray of int
        Positions of the selected columns, in the order of selection.
    support_ : ndarray of bool of shape (n_features,)
        The columns that `transform` keeps. They are those of `reduct_`; if it is empty,
        the best one stands in.
    score_path_ : ndarray of shape (n_selected + 1,)
        The dependency of each prefix of `reduct_`, the empty one first.
    full_score_ : float
        The dependency of all columns together.
    measure_ : str
        "fuzzy dependency".
    feature_importances_ : ndarray of shape (n_features,)
        Each column's share of the gains along `score_path_`.
    stop_reason_ : str
        "reduct", "no_improvement", "tolerance", "chance", "n_features_to_select",
        "one_class" or "no_usable_columns", as in `MetricReductSelector`.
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

    width: str = "std"
    t_norm: str = "lukasiewicz"
    n_neighbors: int = 1

    _own_heuristics = ("dependency",)

    def _check_parameters(self, source: Source, supervised: bool) -> None:
        super()._check_parameters(source, supervised)
        check_option(self.width, "width", ("std", "range"))
        check_option(self.t_norm, "t_norm", T_NORMS)
        check_count(self.n_neighbors, "n_neighbors")
        self._refuse_auto_tol_without_evidence()
        if source.n_rows > MAX_ROWS or self.n_neighbors > MAX_NEIGHBORS:
            raise ValueError(
                f"FuzzyRoughSelector takes at most {MAX_ROWS:,} rows, and n_neighbors="
                f"{MAX_NEIGHBORS:,}. Use fewer, or GranularSelector."
            )

    def _similarity(self) -> Similarity:
        return Similarity(missing=self.missing, prefers_tolerance=True)

    def _select(self, problem: Problem) -> Selection:
        rows = slice(None) if problem.copies is None else problem.copies
        positions = positions_in_widths(problem.table, self.width, problem.gap_is_value)
        dependency = FuzzyDependency(
            positions=positions[:, rows],
            labels=problem.labels[rows],
            t_norm=self.t_norm,
            n_neighbors=self.n_neighbors,
            threads=problem.threads,
        )
        strategy, size = Strategy(lambda _: dependency), self.n_features_to_select
        if self.heuristic != "evidence":
            return grow_without_pruning(problem, strategy, float(self.tol), size)
        selection = reduct_by_evidence(problem, strategy, self.tol, size)
        return replace(selection, radii=None)  # they play no part in the measure
