"""The scikit-learn side of a selector: reading X, and returning its chosen columns."""

from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import wraps
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
from narwhals.dependencies import is_dask_dataframe
from scipy.sparse import csr_array, eye_array
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted
from tqdm import tqdm

from .._estimator import TableTransformer, outline
from .._objectives import Measure, Objective
from .._params import check_count, check_option, warn
from .._records import Records
from .._relations import without_blank_rows
from .._search import Path, Progress
from .._table import Source, Table
from .._threads import Threads, count_threads
from .._typing import Array
from ._problem import Problem, read_constraints
from ._report import Findings, make_report

# With more rows, the measures of the first few columns would take far longer than the
# search, which never needs them. They are then estimated from so many rows' granules.
EXACT_PATH_ROWS, ESTIMATING_ROWS = 200_000, 4096

CONSTRAINT_PARAMETERS = """\
force_features : array-like, default=None
    Names, positions or a mask of columns that are always kept. The others are
    judged given them.
feature_costs : array-like or dict, default=None
    The cost of each column, or a dict by name, with 1 for the rest. The search
    prefers gain per cost, and pruning drops the dearest first."""

RUNNING_PARAMETERS = """\
n_jobs : int, default=None
    The number of threads, with joblib's meaning. The result does not depend on it.
verbose : bool, default=False
    Whether to show progress on standard error."""

_WHY_EMPTY = {
    "one_class": "y has only one class",
    "no_usable_columns": "no column tells two rows apart (all are constant, missing, "
    "identifiers, or within epsilon)",
    "chance": "no column does better than chance",
    "tolerance": "the empty set is already within tol",
    "reduct": "no set of columns improves the measure",
    "no_improvement": "no column improves the measure",
}


def _keeping_dask_lazy(cls: Any) -> Any:
    """Lead Dask frames past the wrappers of `set_output`, which would collect them."""
    eager_transform, eager_fit_transform = cls.transform, cls.fit_transform

    @wraps(eager_transform)
    def transform(self: Any, X: Any) -> Any:
        if not is_dask_dataframe(X):
            return eager_transform(self, X)
        self._open_fitted(outline(X))
        chosen = X[list(X.columns[self.get_support()])]
        if self._output() != "default":
            chosen.columns = self.get_feature_names_out()
        return chosen

    @wraps(eager_fit_transform)
    def fit_transform(self: Any, X: Any, y: Any = None, **fit_params: Any) -> Any:
        if not is_dask_dataframe(X):
            return eager_fit_transform(self, X, y, **fit_params)
        return self.fit(X, y, **fit_params).transform(X)

    cls.transform, cls.fit_transform = transform, fit_transform
    return cls


@_keeping_dask_lazy
class BaseSelector(SelectorMixin, TableTransformer):
    """A selector on raw tables. Subclasses choose the columns of an encoded one."""

    epsilon: Any
    scale: str | None
    missing: str
    force_features: Any
    feature_costs: Any
    n_features_to_select: int | None
    n_jobs: int | None
    verbose: bool
    support_: Array
    _prefers_tolerance = False  # what missing="auto" means
    # Groups that are routed to a splitter matter to the selection too.
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def fit(
        self, X: Any, y: Any = None, sample_weight: Any = None, groups: Any = None
    ) -> Self:
        """Select columns of X.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
            A raw table: numbers, text, categories, dates and gaps. A Dask DataFrame
            stays on its cluster, and y is then a Dask Series.
        y : array-like of shape (n_samples,), default=None
            The target of each row.
        sample_weight : array-like of shape (n_samples,), default=None
            How many rows each row stands for; a row of weight 0 does not exist.
            Weights that average less than 1 are scaled up to that. The papers'
            heuristics take whole numbers only.
        groups : array-like of shape (n_samples,), default=None
            The person, site or other unit that each row belongs to. Rows of one group
            are not independent evidence. The papers' heuristics refuse this.

        Returns
        -------
        self : object
            The fitted selector.
        """
        return self._fit(X, y, sample_weight, groups)

    def _fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        groups: Any = None,
        encoded: Table | None = None,
    ) -> Self:
        """Fit on X, or on its encoding if the caller has already read it."""
        y = y if self._uses_labels() else None
        with self._fitting(), self._running() as (threads, progress):
            source = self._open_for_fit(outline(X), y)
            self._check_parameters(source, supervised=y is not None)
            constraints = read_constraints(
                source.names,
                self.force_features,
                self.feature_costs,
                self.n_features_to_select,
            )
            alikeness = self.epsilon, self.scale, self.missing, self._prefers_tolerance
            settings = constraints, *alikeness, threads, progress
            rows = y, sample_weight, groups
            if is_dask_dataframe(X):
                problem = self._on_cluster(X, source, *rows, settings)
            else:
                table = encoded or self._read(source, *rows, threads)
                if y is None:
                    table = replace(table, labels=None)
                else:
                    table = without_blank_rows(table, self.missing)
                problem = Problem(table, *settings)
            if encoded is None:
                problem.table.warn_of_doubts()
            self._adopt_encoder(problem.table.encoder)
            self._select(problem)
        return self

    def _read(
        self, source: Source, y: Any, weights: Any, groups: Any, threads: Threads
    ) -> Table:
        options = self._reading_options()
        return self._reading().read(
            source, y, weights, groups, **options, threads=threads
        )

    def _on_cluster(
        self, X: Any, source: Source, y: Any, weights: Any, groups: Any, settings: Any
    ) -> Problem:
        from .._cluster import read_cluster_table
        from ._cluster_problem import ClusterProblem

        if y is None or not self._takes_dask():
            raise ValueError(
                "A Dask table needs y, and GranularSelector or a crisp reduct selector "
                "with heuristic='evidence' and no beta. Or fit on a sample in memory."
            )
        is_simple = isinstance(self.epsilon, str | Real)
        if weights is not None or groups is not None or not is_simple:
            raise ValueError(
                "A Dask table takes no sample_weight, groups, or epsilon by column. "
                "Leave them out, or fit on a sample that fits in memory."
            )
        target_type = self._reading_options().get("target_type", "classes")
        whole = read_cluster_table(X, y, source.names, self._reading(), target_type)
        return ClusterProblem(whole.outline(), *settings, whole)  # type: ignore[call-arg]

    @abstractmethod
    def _select(self, problem: Problem) -> None:
        """Choose the columns, and end by calling `_keep`."""

    def _uses_labels(self) -> bool:
        return True

    def _takes_dask(self) -> bool:
        return False

    def _reading_options(self) -> dict[str, Any]:
        return {}

    def _takes(self, weights: Array | None) -> bool:
        """Tell whether it can use these weights."""
        return True

    def _check_parameters(self, source: Source, supervised: bool) -> None:
        check_option(self.missing, "missing", ("auto", "tolerance", "value"))
        check_count(self.n_features_to_select, "n_features_to_select", optional=True)
        if (self.n_features_to_select or 0) > source.n_columns:
            warn(
                f"n_features_to_select={self.n_features_to_select} is more than X has: "
                f"n_features={source.n_columns}. All the columns are kept."
            )

    def _progress_steps(self) -> tuple[str, int | None]:
        """Return what the progress bar counts, and how many there will be."""
        return " columns", None

    @contextmanager
    def _running(self) -> Iterator[tuple[Threads, Progress]]:
        """Provide the threads of a fit, and a way to report its progress."""
        n_threads = count_threads(self.n_jobs)
        if not self.verbose:
            yield Threads(n_threads), lambda *_: None
            return
        unit, total = self._progress_steps()
        with tqdm(desc=type(self).__name__, unit=unit, total=total, miniters=0) as bar:

            def progress(phase: str, n_done: int) -> None:
                bar.set_postfix_str(phase, refresh=phase != bar.postfix)
                bar.update(n_done)

            progress("reading the table", 0)
            yield Threads(n_threads, lambda: bar.update(0)), progress

    def _filled_up(
        self, columns: list[int], problem: Problem, usable: Array
    ) -> list[int]:
        """Reach `n_features_to_select` with unusable columns, identifiers last."""
        if len(columns) >= (self.n_features_to_select or 0):
            return columns
        rest = [j for j in problem.unusable(usable) if j not in columns]
        return (columns + rest)[: self.n_features_to_select]

    def _why_filled(self) -> str:
        if self.n_features_to_select is None:
            return "no better than chance, but the best there is"
        return "fills n_features_to_select"

    def _record(
        self,
        problem: Problem,
        objective: Objective,
        empty: Path,
        columns: list[int],
        *,
        may_estimate: bool = False,
    ) -> Array:
        """Set the attributes of an exact measure; return each column's gain in it."""
        usable = np.flatnonzero(problem.separates).tolist()
        if (
            may_estimate
            and isinstance(objective, Measure)
            and objective.granulation.is_quadratic
            and problem.table.n_rows > EXACT_PATH_ROWS
        ):
            rows = problem.table.spread_rows(ESTIMATING_ROWS, spare_rare=False)
            losses = objective.estimates_along(columns, rows)
            losses[0] = empty.loss(objective)
            if not (whole := empty.add(columns)).is_costly(objective):
                losses[-1] = whole.loss(objective)
        else:
            losses = empty.losses_along(objective, columns)
        self.measure_ = objective.name
        self.score_path_ = np.array([objective.value(loss) for loss in losses])
        self.full_score_ = objective.value(empty.add(usable).loss(objective))
        return -np.sign(np.diff(losses)) * np.abs(np.diff(self.score_path_))

    def _share_out(self, columns: list[int], gains: Array) -> None:
        gains = np.maximum(gains, 0)
        self.feature_importances_ = np.zeros(self.n_features_in_)
        self.feature_importances_[columns] = gains / (gains.sum() or 1)

    def _keep(
        self, problem: Problem, columns: list[int], reason: str, findings: Findings
    ) -> None:
        """Set what was selected and kept, and warn if the latter is only a stand-in."""
        table, constraints, kept = (
            problem.table,
            problem.constraints,
            list(findings.kept),
        )
        self.reduct_ = np.array(columns, np.intp)
        self.support_ = np.isin(np.arange(self.n_features_in_), kept)
        self._report = make_report(
            table.encoder, findings, constraints.forced, constraints.costs
        )
        if reason != "n_features_to_select" and problem.has_one_class():
            reason = "one_class"
        elif reason != "n_features_to_select" and not findings.usable.any():
            reason = "no_usable_columns"
        self.stop_reason_ = reason
        if not columns:
            warn(
                f"The reduct is empty: {_WHY_EMPTY[reason]}. transform keeps the best "
                f"single column, {table.names[kept[0]]!r}."
            )

    def report(self) -> Records:
        """Say for each column whether it was kept, and why.

        Returns
        -------
        report : list of dict
            For each column of X, in order: its name under "feature", "kept", the
            "step" at which it was, its "gain" and the "reason" in words. The gain is
            the column's evidence in nats, at its step or else beside the chosen ones;
            under a paper's heuristic it is in that measure. The list prints as a
            table, and ``pd.DataFrame`` takes it.
        """
        check_is_fitted(self, "support_")
        return Records(map(dict, self._report))

    def _get_support_mask(self) -> Array:
        check_is_fitted(self, "support_")
        return self.support_

    def transform(self, X: Any) -> Any:
        """Return the selected columns of X, untouched and in their original order.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
            A table with the columns seen in `fit`.

        Returns
        -------
        X_selected : ndarray or data frame of shape (n_samples, n_selected)
            An array, of dtype object if the columns are of mixed types. Under
            `set_output` it is a frame, which keeps the dtypes and the index. A Dask
            DataFrame gives a lazy one.
        """
        return self._open_fitted(X).take(self.get_support(indices=True), self._output())

    def inverse_transform(self, X: Any) -> Array:
        """Put the selected columns back in their places, with zeros between them.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_selected)
            The selected columns. They may have gaps.

        Returns
        -------
        X_original : ndarray of shape (n_samples, n_features)
            X, with columns of zeros where features were removed.
        """
        support, source = self.get_support(), self._open(X)
        if source.n_columns != support.sum():
            raise ValueError(
                f"X has {source.n_columns} columns, but {support.sum()} were selected."
            )
        if source.is_sparse:
            return source.data @ csr_array(eye_array(len(support), dtype=bool))[support]
        values = source.take(np.arange(source.n_columns))
        restored = np.zeros((source.n_rows, len(support)), values.dtype)
        restored[:, support] = values
        return restored
