"""The scikit-learn side of a selector: read X, run a selection, and publish it."""

import gc
from abc import abstractmethod
from contextlib import AbstractContextManager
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

from .._estimator import TableTransformer, outline, with_parameters
from .._params import check_count, check_option, warn
from .._progress import Progress, running
from .._relations import without_blank_rows
from .._search import Constraints
from .._selection import (
    ONLY_RELATED,
    Problem,
    Report,
    Selection,
    Similarity,
    ask_for_groups,
    make_report,
    read_constraints,
)
from .._table import Reading, Source, Table
from .._threads import Threads, one_blas_thread
from .._typing import Array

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
    "alpha": "no column has a q-value of at most alpha",
    "tolerance": "the empty set is already within tol",
    "reduct": "no set of columns improves the measure",
    "no_improvement": "no column improves the measure",
}


def _keeping_dask_lazy(cls: Any) -> Any:
    """Lead Dask frames past the wrappers of `set_output`, which would compute them."""
    eager_transform = cls.transform
    eager_fit_transform = cls.fit_transform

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

    cls.transform = transform
    cls.fit_transform = fit_transform
    return cls


@_keeping_dask_lazy
@with_parameters
class BaseSelector(SelectorMixin, TableTransformer):
    """A selector on raw tables. A subclass's `_select` says which selection to run."""

    missing: str = "auto"
    n_features_to_select: int | None = None
    force_features: Any = None
    feature_costs: Any = None
    n_jobs: int | None = None
    verbose: bool = False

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
            Weights add evidence only if they are whole numbers, and so many rows
            could well coincide, as in a table of counts. The papers' heuristics take
            whole numbers only.
        groups : array-like of shape (n_samples,), default=None
            The person, site or other unit that each row belongs to. Rows of one group
            are not independent evidence. The papers' heuristics refuse this.

        Returns
        -------
        self : object
            The fitted selector.
        """
        y = y if self._uses_labels() else None
        with self._fitting(), one_blas_thread(), self._running() as (threads, progress):
            source = self._open_for_fit(outline(X), y)
            constraints = self._checked_constraints(source, supervised=y is not None)
            if is_dask_dataframe(X):
                self._check_dask(y, sample_weight, groups)
                problem = self._cluster_problem(X, y, source, constraints)
            else:
                table = self._read(source, y, sample_weight, groups, threads)
                problem = self._problem(table, constraints)
            problem.table.check_for_learning()
            problem = replace(problem, threads=threads, progress=progress)
            self._publish(problem, self._select(problem))
        if is_dask_dataframe(X):
            # The workers hold the coded table for as long as anything refers to it.
            del problem
            gc.collect()
        return self

    def _fit_within_classifier(
        self,
        reading: Reading,
        table: Table,
        source: Source,
        y: Any,
        sample_weight: Any,
        groups: Any,
    ) -> Self:
        """Fit on a `table` that a classifier has already read from the other arguments.

        The selector takes over the settings that it has left at their defaults. If it
        has any of its own, it reads the table again.
        """
        own = self._reading().overrides()
        self.set_params(**(vars(reading) | own))
        y = y if self._uses_labels() else None
        with self._fitting(), self._running() as (threads, progress):
            constraints = self._checked_constraints(source, supervised=y is not None)
            # What "auto" has to find out, the classifier knows: y holds classes.
            target_type = "numbers" if self._target_type() == "numbers" else "classes"
            if own or target_type == "numbers":
                table = self._reading().read(
                    source,
                    y,
                    sample_weight,
                    groups,
                    target_type=target_type,
                    threads=threads,
                )
            if not self._takes_weights(table.weights):
                table = replace(table, weights=None)
            if not self._takes_groups():
                table = replace(table, groups=None)
            if y is None:
                table = replace(table, labels=None)
            problem = self._problem(table, constraints)
            problem = replace(problem, threads=threads, progress=progress)
            self._publish(problem, self._select(problem))
        return self

    @abstractmethod
    def _select(self, problem: Problem) -> Selection:
        """Run the selection that the parameters ask for. This changes nothing."""

    @abstractmethod
    def _similarity(self) -> Similarity: ...

    def _uses_labels(self) -> bool:
        return True

    def _takes_dask(self) -> bool:
        return False

    def _takes_weights(self, weights: Array | None) -> bool:
        return True

    def _takes_groups(self) -> bool:
        return True

    def _target_type(self) -> str:
        return "classes"

    def _check_parameters(self, source: Source, supervised: bool) -> None:
        check_option(self.missing, "missing", ("auto", "tolerance", "value"))
        check_count(self.n_features_to_select, "n_features_to_select", optional=True)
        if (self.n_features_to_select or 0) > source.n_columns:
            warn(
                f"n_features_to_select={self.n_features_to_select} is more than X has: "
                f"n_features={source.n_columns}. All the columns are kept."
            )

    def _checked_constraints(self, source: Source, supervised: bool) -> Constraints:
        self._check_parameters(source, supervised)
        return read_constraints(
            source.names,
            force_features=self.force_features,
            feature_costs=self.feature_costs,
            size=self.n_features_to_select,
        )

    def _read(
        self, source: Source, y: Any, weights: Any, groups: Any, threads: Threads
    ) -> Table:
        return self._reading().read(source, y, weights, groups, threads=threads)

    def _problem(self, table: Table, constraints: Constraints) -> Problem:
        if table.labels is not None or table.numbers is not None:
            table = without_blank_rows(table, self.missing)
        return Problem(table, self._similarity(), constraints)

    def _check_dask(self, y: Any, weights: Any, groups: Any) -> None:
        if y is None or not self._takes_dask():
            raise ValueError(
                "A Dask table needs y, and GranularSelector or a crisp reduct selector "
                "with heuristic='evidence' and no beta. Or fit on a sample in memory."
            )
        has_one_epsilon = isinstance(self._similarity().epsilon, str | Real)
        if weights is not None or groups is not None or not has_one_epsilon:
            raise ValueError(
                "A Dask table takes no sample_weight, groups, or epsilon by column. "
                "Leave them out, or fit on a sample that fits in memory."
            )

    def _cluster_problem(
        self, X: Any, y: Any, source: Source, constraints: Constraints
    ) -> Problem:
        from .._cluster import read_cluster_table
        from .._selection._cluster_problem import ClusterProblem

        whole = read_cluster_table(
            X, y, source.names, self._reading(), self._target_type()
        )
        return ClusterProblem(
            whole.without_rows(), self._similarity(), constraints, whole=whole
        )

    def _progress_steps(self) -> tuple[str, int | None]:
        """Return what the progress bar counts, and how many there will be."""
        return " columns", None

    def _running(self) -> AbstractContextManager[tuple[Threads, Progress]]:
        return running(self, *self._progress_steps())

    def _publish(self, problem: Problem, selection: Selection) -> None:
        """Set all the fitted attributes, and warn if nothing was selected."""
        self._adopt_encoder(problem.table.encoder)
        kept = list(selection.findings.kept)
        self.reduct_ = np.array(selection.columns, np.intp)
        self.support_ = np.isin(np.arange(self.n_features_in_), kept)
        self.stop_reason_ = selection.stop_reason
        self.measure_ = selection.path.measure
        self.score_path_ = selection.path.scores
        self.feature_importances_ = selection.feature_importances()
        self._report = make_report(problem, selection.findings)
        of_some_methods = {
            "full_score_": selection.path.full_score,
            "chance_levels_": selection.path.chance_levels,
            "q_values_": selection.q_values,
            "epsilon_": selection.radii,
            "core_": selection.core,
            "target_type_": selection.target_type,
            "ranking_": selection.ranking,
            "feature_importances_std_": selection.importances_std,
        }
        for name, value in of_some_methods.items():
            if value is not None:
                setattr(self, name, value)
        confirmation = selection.findings.confirmation
        self._asked_for_groups = confirmation is not None and confirmation.needs_groups
        if self._asked_for_groups:
            ask_for_groups(
                "The search ignores that; the q-values allow for what the order shows."
            )
        if not selection.columns:
            names = [problem.table.names[column] for column in kept]
            message = (
                f"The reduct is empty: {_WHY_EMPTY[selection.stop_reason]}. transform "
                f"keeps {f'the best there is, {names}' if names else 'no column'}."
            )
            if any(record["reason"] == "confirmed" for record in self._report):
                message += " report() still confirms a column, by its q-value."
            elif n_related := sum(ONLY_RELATED in x["reason"] for x in self._report):
                message += f" report() lists {n_related:,} as related to the target."
            warn(message)

    def report(self) -> Report:
        """Say for each column whether it was kept, and why.

        Returns
        -------
        report : list of dict
            For each column of X, in order: its name under "feature", "kept", the
            "step" at which it was, its "gain", its "q_value" and the "reason" in words.
            The gain is the column's evidence in nats, at its step or else beside the
            chosen ones. A kept column is "confirmed" if its q-value is at most `alpha`,
            or 0.1; otherwise it "may be chance". Under a paper's heuristic the gain is
            in that measure, and the q-value is None. In `ReductEnsembleSelector` it is
            the members' mean gain, and 0 for a forced column. The list prints as a
            table, which is abridged if it is long, and ``pd.DataFrame`` takes it.
        """
        check_is_fitted(self, "support_")
        return Report(map(dict, self._report))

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
        support = self.get_support()
        source = self._open(X)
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
