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
from .._params import check_number, check_option
from .._relations import summarise
from .._selection import (
    Problem,
    Selection,
    Similarity,
    select_by_evidence,
    select_confirmed,
)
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
    """Select the columns that predict the target, or those that are surely real.

    Each column is cut into granules. The search adds the one whose granules best
    explain what the columns so far leave open, alone or together with one of them.
    It is deterministic, and linear in the rows. It takes classes or numbers as the
    target, and sparse matrices.

    By default it keeps what predicts best, which may include columns that are there by
    chance. `q_values_` say how sure it is of each, and `alpha` keeps only the sure
    ones.

    Parameters
    ----------
    alpha : float, default=None
        A false discovery rate. Keep just the forced columns and those with a q-value up
        to this, and none if there are none.
    n_features_to_select : int, default=None
        Select exactly this many columns. It cannot be combined with `alpha`.
    target_type : {"auto", "classes", "numbers"}, default="auto"
        "auto" takes text, categories and booleans as classes, and fractions, dates and
        durations as numbers. Whole numbers with more than two values are read in the
        way that has more evidence, with a bonus for a quantity that finds the same
        columns.
    {constraints}
    {reading}
    {running}

    Attributes
    ----------
    reduct_ : ndarray of int
        Positions of the selected columns, in the order of selection. They need not
        be a reduct in the strict sense.
    support_ : ndarray of bool of shape (n_features,)
        The columns that `transform` keeps. They are those of `reduct_`; if it is empty
        and no `alpha` is given, the best few stand in.
    q_values_ : ndarray of shape (n_features,)
        For each column, the lowest false discovery rate at which it is found to add to
        the other columns of the search; 1 if it is far from that. They do not depend
        on `alpha`.
    score_path_ : ndarray of shape (n_selected + 1,)
        The total evidence, in nats, of each prefix of `reduct_`, the empty one first.
    chance_levels_ : ndarray of shape (n_selected,)
        The evidence that the column of each step had to exceed to beat chance.
    measure_ : str
        "evidence".
    feature_importances_ : ndarray of shape (n_features,)
        Each column's share of the gains along `score_path_`.
    stop_reason_ : str
        "chance", "alpha", "n_features_to_select", "one_class" or "no_usable_columns".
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

    alpha: float | None = None
    target_type: str = "auto"

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _check_parameters(self, source: Source, supervised: bool) -> None:
        super()._check_parameters(source, supervised)
        check_option(self.target_type, "target_type", ("auto", "classes", "numbers"))
        if self.alpha is not None:
            check_number(self.alpha, "alpha", 0, 1)
            if isinstance(self.alpha, bool):
                raise TypeError(f"alpha is a rate, such as 0.1; got {self.alpha}.")
            if self.n_features_to_select is not None:
                raise ValueError(
                    "alpha and n_features_to_select both say how many columns to keep. "
                    "Give only one of them."
                )
        if source.is_sparse and not self._similarity().has_auto_epsilon:
            raise ValueError("A sparse matrix takes no epsilon. Leave it at 'auto'.")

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
            summarise=summarise if self._similarity().has_auto_epsilon else None,
            threads=threads,
        )

    def _select(self, problem: Problem) -> Selection:
        if self.alpha is not None:
            return select_confirmed(problem, self.alpha)
        return select_by_evidence(problem, size=self.n_features_to_select)
