"""A ranking of columns from many short searches."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, Literal

import numpy as np
from sklearn.utils import check_random_state
from sklearn.utils.parallel import Parallel, delayed

from .._estimator import INPUT_ATTRIBUTES, READING_PARAMETERS, fill_docstring
from .._objectives import ConditionalEntropy, HeldOutLoss, chance_level
from .._objectives.evidence import Evidence, overlaps
from .._params import check_count, check_count_or_share, check_tol
from .._search import Path
from .._table import DEFAULT_MARKERS, Source
from .._threads import configured_jobs
from .._typing import Array
from ._base import CONSTRAINT_PARAMETERS, RUNNING_PARAMETERS, BaseSelector
from ._members import MAX_ROWS, Sampler, run_member
from ._problem import Problem
from ._report import Findings

# A column beats chance if it does so in this share of the members that see it: just
# over the rate at which noise may pass.
QUORUM = 0.06
COPY_OVERLAP = 0.95  # a column is a copy of one whose granules explain this share of it
MAX_SURE = 20  # beside more columns, the evidence is no longer asked about the rest
MAX_COMPARED = 300  # copies further down the ranking take nobody's place


@fill_docstring(
    constraints=CONSTRAINT_PARAMETERS,
    reading=READING_PARAMETERS,
    running=RUNNING_PARAMETERS,
    attributes=INPUT_ATTRIBUTES,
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
        The columns that `transform` keeps: those or, if there are none, the best one.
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

    def __init__(
        self,
        *,
        n_estimators: int = 100,
        max_samples: float = 0.85,
        max_features: float | Literal["auto"] = "auto",
        random_state: Any = None,
        epsilon: Any = "auto",
        scale: str | None = "robust",
        categorical_features: Any = "auto",
        numeric_features: Any = None,
        missing: str = "auto",
        missing_values: Any = DEFAULT_MARKERS,
        tol: float | Literal["auto"] = "auto",
        n_features_to_select: int | None = None,
        force_features: Any = None,
        feature_costs: Any = None,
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
        self.force_features = force_features
        self.feature_costs = feature_costs
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _check_parameters(self, source: Source, supervised: bool) -> None:
        super()._check_parameters(source, supervised)
        check_tol(self.tol)
        check_count(self.n_estimators, "n_estimators")
        check_count_or_share(self.max_samples, "max_samples")
        if self.max_features != "auto":
            check_count_or_share(self.max_features, "max_features")

    def _progress_steps(self) -> tuple[str, int | None]:
        return " members", self.n_estimators

    def _select(self, problem: Problem) -> None:
        self.epsilon_, is_usable = problem.radii, problem.separates
        sizes, forced = (
            (self.max_samples, self.max_features),
            problem.constraints.forced,
        )
        sampler = Sampler(problem.table, problem.relation, problem.constraints, *sizes)
        gains, usable = self._gains(sampler, problem), np.flatnonzero(is_usable)
        credit = _credit(gains / chance_level(len(usable)))
        mean = _mean_where_seen(credit)
        deviation = np.sqrt(_mean_where_seen((credit - mean) ** 2))

        granulation = problem.granulation
        free = np.setdiff1d(usable, forced)
        held_out, alone = HeldOutLoss(granulation), np.zeros(len(mean))
        alone[free] = -Path().losses(held_out, free) / held_out.term.unit
        is_strong, costs = alone > chance_level(len(usable)), problem.constraints.costs
        evidence = problem.evidence(is_usable, MAX_ROWS)
        is_useful = self._beat_chance(gains, len(usable), evidence, forced)
        worth = mean if costs is None else is_useful * mean / costs
        ranked = free[np.lexsort((-alone[free], -mean[free], -worth[free]))]
        find_overlaps = partial(overlaps, evidence.rows, evidence.prior)
        copies = _copies(
            [*forced, *ranked[(is_strong | (mean > 0))[ranked]][:MAX_COMPARED]],
            find_overlaps,
        )
        copies = [j for j in copies if j not in forced]
        unusable = (j for j in problem.unusable(is_usable) if j not in forced)
        order = [
            *forced,
            *ranked[~np.isin(ranked, copies)].tolist(),
            *copies,
            *unusable,
        ]
        mean[copies] = deviation[copies] = 0
        self.feature_importances_ = mean / (mean.sum() or 1)
        self.feature_importances_std_ = deviation / (mean.sum() or 1)
        self.ranking_ = np.argsort(order) + 1

        is_wanted = is_useful & (mean > 0)
        size, reason = self._size(is_wanted[order], self.feature_importances_[order])
        columns = order[: max(size, len(forced))]
        entropy = ConditionalEntropy(granulation)
        self._record(problem, entropy, Path(), columns, may_estimate=True)
        why = "ranks among the best" if columns else self._why_filled()
        kept = {
            j: "beats chance" if is_useful[j] else why for j in columns or order[:1]
        }
        findings = Findings(
            kept,
            _mean_where_seen(gains),
            is_usable,
            is_useful | is_strong,
            is_wanted,
            find_overlaps,
        )
        self._keep(problem, columns, reason, findings)

    def _gains(self, sampler: Sampler, problem: Problem) -> Array:
        """Return each member's gain from each column; NaN if it did not see it."""
        gains = np.full((self.n_estimators, self.n_features_in_), np.nan)
        rng = check_random_state(self.random_state)
        seeds = rng.randint(np.iinfo(np.int32).max, size=self.n_estimators)
        if not problem.separates.any():
            return gains
        jobs = (delayed(run_member)(sampler.draw(seed)) for seed in seeds)
        problem.progress("searching", 0)
        for i, found in enumerate(_run(jobs, configured_jobs(self.n_jobs))):
            gains[i, list(found)] = list(found.values())
            problem.progress("searching", 1)
        return gains

    def _beat_chance(
        self, gains: Array, n_usable: int, evidence: Evidence, forced: tuple[int, ...]
    ) -> Array:
        """Mask the columns that often beat chance, or once did so beyond all doubt.

        Members share most of their rows, and so their luck, and their granules soon run
        out of rows. So the evidence beside the sure columns has a say on the others.
        """
        share = _mean_where_seen(np.heaviside(gains - chance_level(n_usable), 0))
        beyond_doubt = chance_level(self.n_estimators * n_usable**3)
        is_sure, is_likely = (gains > beyond_doubt).any(axis=0), share >= QUORUM
        if not 0 < is_sure.sum() <= MAX_SURE:
            return is_sure | is_likely
        sure = np.argsort(-_mean_where_seen(gains) * is_sure)[: is_sure.sum()]
        further = evidence.empty.add([*forced, *sure]).verdict.evidence
        is_clear = further > chance_level(n_usable**2)
        return is_sure | is_clear | (is_likely & (further > 0))

    def _size(self, is_wanted: Array, importances: Array) -> tuple[int, str]:
        """Return how many of the ranked columns to keep, and why."""
        if self.n_features_to_select is not None:
            return self.n_features_to_select, "n_features_to_select"
        if self.tol == "auto":
            return int(np.flatnonzero(is_wanted).max(initial=-1)) + 1, "chance"
        left_out = np.cumsum(importances[::-1])
        return int((left_out > self.tol * left_out[-1]).sum()), "tolerance"


def _copies(
    ranked: list[int], find_overlaps: Callable[[Array, Array], Array]
) -> list[int]:
    """Return the columns that repeat a better one, which is itself no copy."""
    if len(ranked) < 2:
        return []
    explains = find_overlaps(np.array(ranked), np.array(ranked)) > COPY_OVERLAP
    is_copy = np.zeros(len(ranked), bool)
    for place in range(len(ranked)):
        is_copy[place] = (explains[:place, place] & ~is_copy[:place]).any()
    return np.array(ranked)[is_copy].tolist()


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
