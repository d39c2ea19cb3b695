"""The selector that ranks columns by many short searches."""

from typing import Any, Literal

import numpy as np
from sklearn.utils import check_random_state

from .._estimator import (
    INPUT_ATTRIBUTES,
    READING_PARAMETERS,
    RadiusParameters,
    fill_docstring,
    with_parameters,
)
from .._params import check_count, check_count_or_share, check_tol
from .._selection import Problem, Sampling, Selection, Similarity, select_by_ensemble
from .._table import Source
from .._threads import configured_jobs
from ._base import CONSTRAINT_PARAMETERS, RUNNING_PARAMETERS, BaseSelector


@fill_docstring(
    constraints=CONSTRAINT_PARAMETERS,
    reading=READING_PARAMETERS,
    running=RUNNING_PARAMETERS,
    attributes=INPUT_ATTRIBUTES,
)
@with_parameters
class ReductEnsembleSelector(RadiusParameters, BaseSelector):
    """Rank columns by many short searches on samples of the rows and columns.

    Each member adds columns for as long as they lower the leave-one-out log loss of
    its granules, and credits each for its gain. The ranking is
    steadier than a single reduct, stops at noise, and sees columns that matter only
    together. The members run through joblib, so a Dask backend spreads them over a
    cluster.

    Parameters
    ----------
    n_estimators : int, default=100
        The number of members.
    max_samples : int or float, default=0.85
        The rows that a member sees, drawn within each class. An integer is a count.
        A float is a share, up to about 5,000 rows.
    max_features : "auto", int or float, default="auto"
        The columns that a member sees. An integer is a count. A float is a share,
        of at least two columns. "auto" is half of them, but at least ten.
    random_state : int, RandomState instance or None, default=None
        Seeds the samples. An integer gives the same result for any `n_jobs`.
    {reading}
    tol : "auto" or float, default="auto"
        "auto" keeps the ranking down to the last column that beats chance. A number
        is the share of the total importance that may be left out.
    n_features_to_select : int, default=None
        Select exactly this many columns from the top of the ranking.
    {constraints}
    {running}

    Attributes
    ----------
    feature_importances_ : ndarray of shape (n_features,)
        Each column's mean credit from the members that saw it, as a share of all.
        A copy of a better column has none.
    feature_importances_std_ : ndarray of shape (n_features,)
        Its standard deviation over those members.
    ranking_ : ndarray of int of shape (n_features,)
        Each column's rank; 1 is the best.
    reduct_ : ndarray of int
        Positions of the selected columns, the best first. They need not be a reduct
        in the strict sense.
    support_ : ndarray of bool of shape (n_features,)
        The columns that `transform` keeps. They are those of `reduct_`; if it is empty,
        the best few stand in.
    score_path_ : ndarray of shape (n_selected + 1,)
        The conditional entropy of each prefix of `reduct_`, the empty one first.
        On over 200,000 rows with a radius or many gaps, it is estimated.
    full_score_ : float
        The conditional entropy of all columns together.
    measure_ : str
        The name of that measure.
    stop_reason_ : str
        "chance", "tolerance", "n_features_to_select", "one_class" or
        "no_usable_columns".
    epsilon_ : ndarray of shape (n_features,)
        The radius of each column in its own units; 0 for a categorical one.
    {attributes}

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_rough import ReductEnsembleSelector
    >>> X = np.random.default_rng(0).integers(0, 2, (400, 22))
    >>> y = X[:, 3] ^ X[:, 17]
    >>> ReductEnsembleSelector(random_state=0).fit(X, y).get_support(indices=True)
    array([ 3, 17])
    """

    n_estimators: int = 100
    max_samples: float = 0.85
    max_features: float | Literal["auto"] = "auto"
    random_state: Any = None
    tol: float | Literal["auto"] = "auto"

    def _check_parameters(self, source: Source, supervised: bool) -> None:
        super()._check_parameters(source, supervised)
        check_tol(self.tol)
        check_count(self.n_estimators, "n_estimators")
        check_count_or_share(self.max_samples, "max_samples")
        if self.max_features != "auto":
            check_count_or_share(self.max_features, "max_features")

    def _progress_steps(self) -> tuple[str, int | None]:
        return " members", self.n_estimators

    def _similarity(self) -> Similarity:
        return Similarity(self.epsilon, self.scale, self.missing)

    def _select(self, problem: Problem) -> Selection:
        rng = check_random_state(self.random_state)
        seeds = rng.randint(np.iinfo(np.int32).max, size=self.n_estimators)
        return select_by_ensemble(
            problem,
            Sampling(seeds, self.max_samples, self.max_features),
            tol=self.tol,
            size=self.n_features_to_select,
            n_jobs=configured_jobs(self.n_jobs),
        )
