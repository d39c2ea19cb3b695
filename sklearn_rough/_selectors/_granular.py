"""The selector for prediction."""

from typing import Any

from sklearn.utils import Tags

from .._estimator import (
    INPUT_ATTRIBUTES,
    READING_PARAMETERS,
    RadiusParameters,
    fill_docstring,
    with_parameters,
)
from .._params import check_option
from .._relations import summarise
from .._selection import Problem, Selection, Similarity, select_by_evidence
from .._table import Source, Table
from .._threads import Threads
from ._base import CONSTRAINT_PARAMETERS, RUNNING_PARAMETERS, BaseSelector


@fill_docstring(
    constraints=CONSTRAINT_PARAMETERS,
    reading=READING_PARAMETERS,
    running=RUNNING_PARAMETERS,
    attributes=INPUT_ATTRIBUTES,
)
@with_parameters
class GranularSelector(RadiusParameters, BaseSelector):
    """Select the columns that predict the target, by the evidence of their granules.

    Each column is cut into granules. The search adds the one whose granules best
    explain what the columns so far leave open, alone or together with one of them,
    and stops when none does better than chance. It is deterministic, and linear in
    the rows. It takes classes or numbers as the target, and sparse matrices.

    Parameters
    ----------
    n_features_to_select : int, default=None
        Select exactly this many columns, in place of stopping at chance.
    target_type : {"auto", "classes", "numbers"}, default="auto"
        "auto" takes text, categories and booleans as classes. Whole numbers are
        classes if there are at most 20 values, or if they are the codes from 0 or 1
        upward with 5 rows or more each.
    {constraints}
    {reading}
    {running}

    Attributes
    ----------
    reduct_ : ndarray of int
        Positions of the selected columns, in the order of selection. They need not
        be a reduct in the strict sense.
    support_ : ndarray of bool of shape (n_features,)
        The columns that `transform` keeps: those or, if there are none, the best one.
    score_path_ : ndarray of shape (n_selected + 1,)
        The total evidence, in nats, of each prefix of `reduct_`, the empty one first.
    chance_levels_ : ndarray of shape (n_selected,)
        The evidence that the column of each step had to exceed to beat chance.
    measure_ : str
        "evidence".
    feature_importances_ : ndarray of shape (n_features,)
        Each column's share of the gains along `score_path_`.
    stop_reason_ : str
        "chance", "n_features_to_select", "one_class" or "no_usable_columns".
    target_type_ : {"classes", "numbers"}
        How y was read.
    {attributes}

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn_rough import GranularSelector
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> selector = GranularSelector(n_features_to_select=3).fit(X, y)
    >>> selector.target_type_, selector.get_feature_names_out().tolist()
    ('numbers', ['bmi', 'bp', 's5'])
    """

    target_type: str = "auto"

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _check_parameters(self, source: Source, supervised: bool) -> None:
        super()._check_parameters(source, supervised)
        check_option(self.target_type, "target_type", ("auto", "classes", "numbers"))
        if source.is_sparse and not self._has_usual_bins():
            raise ValueError("A sparse matrix takes no epsilon. Leave it at 'auto'.")

    def _has_usual_bins(self) -> bool:
        return isinstance(self.epsilon, str) and self.epsilon == "auto"

    def _takes_dask(self) -> bool:
        return True

    def _target_type(self) -> str:
        return self.target_type

    def _similarity(self) -> Similarity:
        return Similarity(self.epsilon, self.scale, self.missing)

    def _read(
        self, source: Source, y: Any, weights: Any, groups: Any, threads: Threads
    ) -> Table:
        return self._reading().read(
            source,
            y,
            weights,
            groups,
            target_type=self.target_type,
            summarise=summarise if self._has_usual_bins() else None,
            threads=threads,
        )

    def _select(self, problem: Problem) -> Selection:
        return select_by_evidence(problem, size=self.n_features_to_select)
