"""A ranking of columns from many short searches."""

from collections.abc import Iterator
from typing import Any, Literal, Self

import numpy as np
from sklearn.utils import check_random_state
from sklearn.utils.parallel import Parallel, delayed

from .._estimator import INPUT_ATTRIBUTES, READING_PARAMETERS, fill_docstring
from .._granules import Granulation
from .._objectives import ConditionalEntropy, HeldOutLoss, without_copies
from .._params import check_count, check_count_or_share
from .._relations import Relation
from .._search import Path, Progress, chance_level
from .._table import DEFAULT_MARKERS, Source, Table
from .._threads import Threads, configured_jobs
from .._typing import Array
from ._base import RUNNING_PARAMETERS, BaseSelector
from ._members import draw_member, run_member

# A column beats chance if it does so in this share of the members that see it: just
# over the rate at which noise may pass.
QUORUM = 0.06


@fill_docstring(
    reading=READING_PARAMETERS, running=RUNNING_PARAMETERS, attributes=INPUT_ATTRIBUTES
)
class ReductEnsembleSelector(BaseSelector):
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
    max_features : int or float, default=0.5
        The columns that a member sees. An integer is a count. A float is a share,
        of at least two columns.
    random_state : int, RandomState instance or None, default=None
        Seeds the samples. An integer gives the same result for any `n_jobs`.
    {reading}
    tol : "auto" or float, default="auto"
        "auto" keeps the ranking down to the last column that beats chance. A number
        is the share of the total importance that may be left out.
    n_features_to_select : int, default=None
        Select exactly this many columns from the top of the ranking.
    {running}

    Attributes
    ----------
    feature_importances_ : ndarray of shape (n_features,)
        Each column's mean credit from the members that saw it, as a share of all.
    feature_importances_std_ : ndarray of shape (n_features,)
        Its standard deviation over those members.
    ranking_ : ndarray of int of shape (n_features,)
        Each column's rank; 1 is the best.
    reduct_ : ndarray of int
        Positions of the selected columns, the best first. They need not be a reduct
        in the strict sense.
    support_ : ndarray of bool of shape (n_features,)
        The columns that `transform` keeps: those or, if there are none, the best one.
    score_path_ : ndarray of shape (n_selected + 1,)
        The conditional entropy of each prefix of `reduct_`, the empty one first.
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

    def __init__(
        self,
        *,
        n_estimators: int = 100,
        max_samples: float = 0.85,
        max_features: float = 0.5,
        random_state: Any = None,
        epsilon: Any = "auto",
        scale: str | None = "robust",
        categorical_features: Any = "auto",
        numeric_features: Any = None,
        missing: str = "auto",
        missing_values: Any = DEFAULT_MARKERS,
        tol: float | Literal["auto"] = "auto",
        n_features_to_select: int | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_samples = max_samples
        self.max_features = max_features
        self.random_state = random_state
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

    def fit(self, X: Any, y: Any) -> Self:
        """Rank the columns of X.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
            A raw table: numbers, text, categories, dates and gaps.
        y : array-like of shape (n_samples,)
            The class of each row.

        Returns
        -------
        self : object
            The fitted selector.
        """
        return self._fit(X, y)

    def _check_parameters(self, source: Source, supervised: bool) -> None:
        super()._check_parameters(source, supervised)
        check_count(self.n_estimators, "n_estimators")
        check_count_or_share(self.max_samples, "max_samples")
        check_count_or_share(self.max_features, "max_features")

    def _progress_steps(self) -> tuple[str, int | None]:
        return " members", self.n_estimators

    def _select(
        self, table: Table, relation: Relation, threads: Threads, progress: Progress
    ) -> None:
        assert table.labels is not None
        labels, usable = table.labels.codes, np.flatnonzero(relation.separates)
        gains = self._gains(*without_copies(relation, labels), progress)

        credit = _credit(gains / chance_level(len(usable)))
        mean = _mean_where_seen(credit)
        deviation = np.sqrt(_mean_where_seen((credit - mean) ** 2))
        self.feature_importances_ = importances = mean / (mean.sum() or 1)
        self.feature_importances_std_ = deviation / (mean.sum() or 1)
        granulation = Granulation(relation, labels, threads)
        alone = Path().losses(HeldOutLoss(granulation), usable)
        order = usable[np.lexsort((alone, -importances[usable]))].tolist()
        order += self._unusable(table, relation)
        self.ranking_ = np.argsort(order) + 1

        size, reason = self._size(gains[:, order], importances[order], len(usable))
        if size == 0:
            reason = self._trivial_reason(table, relation) or reason
        entropy = ConditionalEntropy(granulation)
        self._record(entropy, Path(), order[:size], usable.tolist())
        self._keep(order[: max(size, 1)], reason, table)

    def _gains(self, relation: Relation, labels: Array, progress: Progress) -> Array:
        """Return each member's gain from each column; NaN if it did not see it."""
        gains = np.full((self.n_estimators, relation.n_columns), np.nan)
        rng = check_random_state(self.random_state)
        seeds = rng.randint(np.iinfo(np.int32).max, size=self.n_estimators)
        n_usable = int(relation.separates.sum())
        if not n_usable:
            return gains
        sizes = self.max_samples, self.max_features
        members = (draw_member(relation, labels, seed, *sizes) for seed in seeds)
        jobs = (delayed(run_member)(x, chance_level(n_usable**2)) for x in members)
        progress("searching", 0)
        for i, found in enumerate(_run(jobs, configured_jobs(self.n_jobs))):
            gains[i, list(found)] = list(found.values())
            progress("searching", 1)
        return gains

    def _size(self, gains: Array, importances: Array, n_usable: int) -> tuple[int, str]:
        """Return how many of the ranked columns to keep, and why."""
        if self.n_features_to_select is not None:
            return self.n_features_to_select, "n_features_to_select"
        if self.tol == "auto":
            share = _mean_where_seen(np.heaviside(gains - chance_level(n_usable), 0))
            return int(np.flatnonzero(share >= QUORUM).max(initial=-1)) + 1, "chance"
        left_out = np.cumsum(importances[::-1])
        return int((left_out > self.tol * left_out[-1]).sum()), "tolerance"


def _mean_where_seen(values: Array) -> Array:
    return np.nansum(values, axis=0) / np.maximum((~np.isnan(values)).sum(axis=0), 1)


def _credit(gains: Array) -> Array:
    """Damp the gains that beat chance, which is 1 here.

    Otherwise the copies of one strong column would outrank all that complement it.
    """
    return np.minimum(gains, np.cbrt(gains))


def _run(jobs: Iterator[Any], n_jobs: int) -> Any:
    """Run jobs on threads, or on the backend that the user has configured."""
    try:
        parallel = Parallel(n_jobs, prefer="threads", return_as="generator")
    except ValueError:  # not every backend can hand over results as they come
        parallel = Parallel(n_jobs, prefer="threads")
    return parallel(jobs)
