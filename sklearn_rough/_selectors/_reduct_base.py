"""What the selectors of a reduct share."""

from abc import abstractmethod
from typing import ClassVar, Literal

from .._estimator import (
    INPUT_ATTRIBUTES,
    READING_PARAMETERS,
    RadiusParameters,
    fill_docstring,
    with_parameters,
)
from .._params import check_option, check_tol
from .._selection import (
    Problem,
    Selection,
    Similarity,
    Strategy,
    can_be_copies,
    reduct_by_evidence,
    reduct_by_heuristic,
)
from .._table import Source
from .._typing import Array
from ._base import CONSTRAINT_PARAMETERS, RUNNING_PARAMETERS, BaseSelector

_PARAMETERS = f"""\
{READING_PARAMETERS}
tol : float or "auto", default=0.0
    The share of the improvement that may be given up. With 0.05, the columns
    achieve at least 95% of what all columns improve over none. "auto" needs y, and
    keeps what `GranularSelector` would; under a paper's heuristic it stops at chance.
n_features_to_select : int, default=None
    Select exactly this many columns: the first ones in the evidence's order.
    Under another heuristic they are the first ones of the reduct, followed by
    further reducts of the rest.
{CONSTRAINT_PARAMETERS}
{RUNNING_PARAMETERS}"""

_ATTRIBUTES = f"""\
reduct_ : ndarray of int
    Positions of the selected columns, in the order of selection.
support_ : ndarray of bool of shape (n_features,)
    The columns that `transform` keeps: the reduct or, if that is empty, the
    best column, or with tol="auto" the best few.
score_path_ : ndarray of shape (n_selected + 1,)
    The measure of each prefix of `reduct_`, the empty one first. Under "evidence",
    on over 200,000 rows with a radius or many gaps, those short of a reduct are
    estimated from 4,096 rows, to about a hundredth.
full_score_ : float
    The measure of all columns together.
measure_ : str
    The name of that measure.
feature_importances_ : ndarray of shape (n_features,)
    Each column's share of the gains along `score_path_`.
stop_reason_ : str
    "reduct" (the measure of all columns was reached), "no_improvement" (it was
    reached, and the search found no better), "tolerance", "chance",
    "n_features_to_select", "one_class" or "no_usable_columns".
epsilon_ : ndarray of shape (n_features,)
    The radius of each column in its own units; 0 for a categorical one.
{INPUT_ATTRIBUTES}"""

document_selector = fill_docstring(parameters=_PARAMETERS, attributes=_ATTRIBUTES)


@with_parameters
class BaseReductSelector(BaseSelector):
    """A selector of a reduct, by the evidence or by a paper's own heuristic."""

    heuristic: str = "evidence"
    tol: float | Literal["auto"] = 0.0

    _own_heuristics: ClassVar[tuple[str, ...]] = ()

    def _check_parameters(self, source: Source, supervised: bool) -> None:
        super()._check_parameters(source, supervised)
        check_option(self.heuristic, "heuristic", ("evidence", *self._own_heuristics))
        check_tol(self.tol)
        if self.tol == "auto" and not supervised:
            raise ValueError(
                "tol='auto' needs y. Without a class, give tol as a number."
            )

    def _refuse_auto_tol_without_evidence(self) -> None:
        if self.tol == "auto" and self.heuristic != "evidence":
            raise ValueError(
                f"In {type(self).__name__}, tol='auto' needs heuristic='evidence'."
            )

    def _is_by_evidence(self) -> bool:
        return self.heuristic == "evidence" and self._uses_labels()

    def _takes_groups(self) -> bool:
        return self._is_by_evidence()

    def _takes_weights(self, weights: Array | None) -> bool:
        return self._is_by_evidence() or can_be_copies(weights)


@with_parameters
class ReductSelector(RadiusParameters, BaseReductSelector):
    """The base of the crisp selectors, which differ only in their `Strategy`."""

    @abstractmethod
    def _strategy(self, supervised: bool) -> Strategy: ...

    def _takes_dask(self) -> bool:
        return self._is_by_evidence()

    def _similarity(self) -> Similarity:
        return Similarity(
            self.epsilon, self.scale, self.missing, prefers_tolerance=True
        )

    def _select(self, problem: Problem) -> Selection:
        supervised = problem.table.labels is not None
        strategy, size = self._strategy(supervised), self.n_features_to_select
        if supervised and self.heuristic == "evidence":
            return reduct_by_evidence(problem, strategy, self.tol, size)
        return reduct_by_heuristic(problem, strategy, self.tol, size)
