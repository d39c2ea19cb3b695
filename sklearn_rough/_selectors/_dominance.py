"""The selector for columns and classes that have an order."""

from dataclasses import replace
from typing import Any

from .._estimator import (
    DIRECTIONS_PARAMETER,
    INPUT_ATTRIBUTES,
    MARKERS_PARAMETER,
    TYPES_PARAMETERS,
    fill_docstring,
    with_parameters,
)
from .._objectives import Metric, Quality
from .._params import check_option
from .._relations import read_directions, without_blank_rows
from .._search import Constraints
from .._selection import (
    Problem,
    Selection,
    Similarity,
    Strategy,
    reduct_by_evidence,
    reduct_by_heuristic,
)
from .._table import Source, Table
from ._base import CONSTRAINT_PARAMETERS, RUNNING_PARAMETERS
from ._reduct_base import BaseReductSelector


@fill_docstring(
    directions=DIRECTIONS_PARAMETER,
    types=TYPES_PARAMETERS,
    markers=MARKERS_PARAMETER,
    constraints=CONSTRAINT_PARAMETERS,
    running=RUNNING_PARAMETERS,
    attributes=INPUT_ATTRIBUTES,
)
@with_parameters
class DominanceReductSelector(BaseReductSelector):
    """Select the columns that keep as many rows in order as all columns do.

    Two rows contradict the order if one is at least as good in every column, and yet
    has a lower class. The dependency is the share of the rows that contradict no other.
    y must be numbers, or an ordered categorical. Memory is linear in the rows, and time
    quadratic.

    Parameters
    ----------
    {directions}
    heuristic : {"evidence", "contradictions"}, default="evidence"
        With "evidence", the columns that beat chance come first, and pruning drops the
        least evident first. With "contradictions", and to complete a reduct, each step
        adds the column that leaves the fewest pairs of rows in contradiction.
    {types}
    missing : {"auto", "tolerance"}, default="auto"
        The two mean the same here: a gap ties with every value.
    {markers}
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
        "dependency".
    feature_importances_ : ndarray of shape (n_features,)
        Each column's share of the gains along `score_path_`.
    stop_reason_ : str
        "reduct", "no_improvement", "tolerance", "chance", "n_features_to_select",
        "one_class" or "no_usable_columns", as in `MetricReductSelector`.
    {attributes}

    References
    ----------
    Greco, Matarazzo and Słowiński, "Rough Sets Theory for Multicriteria Decision
    Analysis".

    Examples
    --------
    >>> from sklearn_rough import DominanceReductSelector
    >>> X = [[1, 5, 3], [2, 4, 3], [2, 9, 1], [3, 1, 1]]
    >>> selector = DominanceReductSelector(directions=[1, 1, -1]).fit(X, [0, 1, 1, 2])
    >>> selector.reduct_, selector.full_score_
    (array([0]), 1.0)
    """

    directions: Any = None

    _own_heuristics = ("contradictions",)

    def _check_parameters(self, source: Source, supervised: bool) -> None:
        super()._check_parameters(source, supervised)
        check_option(self.missing, "missing", ("auto", "tolerance"))
        self._refuse_auto_tol_without_evidence()

    def _similarity(self) -> Similarity:
        return Similarity(missing=self.missing)

    def _problem(self, table: Table, constraints: Constraints) -> Problem:
        table, directions = read_directions(table, self.directions)
        similarity = self._similarity()._replace(directions=directions)
        return Problem(without_blank_rows(table, "tolerance"), similarity, constraints)

    def _select(self, problem: Problem) -> Selection:
        # Under dominance, the metric counts the pairs that contradict the order.
        strategy = Strategy(Quality, order=(Metric,))
        select = reduct_by_evidence if self._is_by_evidence() else reduct_by_heuristic
        selection = select(problem, strategy, self.tol, self.n_features_to_select)
        return replace(selection, radii=None)  # they play no part in the measure
