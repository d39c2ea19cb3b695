"""The scikit-learn side of a selector: reading X, and returning its chosen columns."""

from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np
from sklearn import get_config
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted
from tqdm import tqdm

from .._estimator import TableEstimator
from .._objectives import Objective
from .._params import check_count, check_number, warn
from .._relations import (
    Relation,
    build_relation,
    gaps_as_values,
    radii_of,
    without_blank_rows,
)
from .._search import Path, Progress
from .._table import Source, Table
from .._threads import Threads, count_threads
from .._typing import Array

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


class BaseSelector(SelectorMixin, TableEstimator):
    """A selector on raw tables. Subclasses choose the columns of an encoded one."""

    epsilon: Any
    scale: str | None
    missing: str
    tol: float | Literal["auto"]
    n_features_to_select: int | None
    n_jobs: int | None
    verbose: bool
    support_: Array
    _prefers_tolerance = False  # what missing="auto" means
    _container: str | None = None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _fit(self, X: Any, y: Any, encoded: Table | None = None) -> Self:
        """Fit on X, or on its encoding if the caller has already read it."""
        y = y if self._uses_labels() else None
        with self._fitting(), self._running() as (threads, progress):
            source = self._open_for_fit(X, y)
            self._check_parameters(source, supervised=y is not None)
            table = encoded or self._reading().read(source, y, threads=threads)
            if encoded is None:
                table.warn_of_doubts()
            if y is None:
                table = replace(table, labels=None)
            else:
                table = without_blank_rows(table, self.missing)
            self._adopt_encoder(table.encoder)
            self.epsilon_ = radii_of(table, self.epsilon, self.scale, threads)
            gap_is_value = gaps_as_values(
                table, self.missing, prefer_tolerance=self._prefers_tolerance
            )
            relation = build_relation(table, self.epsilon_, gap_is_value, threads)
            self._select(table, relation, threads, progress)
        return self

    @abstractmethod
    def _select(
        self, table: Table, relation: Relation, threads: Threads, progress: Progress
    ) -> None:
        """Choose the columns, and call `_record` and `_keep`."""

    def _uses_labels(self) -> bool:
        return True

    def _check_parameters(self, source: Source, supervised: bool) -> None:
        self._check_tol(supervised)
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

    def _check_tol(self, supervised: bool) -> None:
        if not isinstance(self.tol, str):
            check_number(self.tol, "tol", 0, 1)
        elif self.tol != "auto":
            raise ValueError(f"tol must be 'auto' or from 0 to 1; got {self.tol!r}.")
        elif not supervised:
            raise ValueError(
                "tol='auto' needs y. Without a class, give tol as a number."
            )

    @staticmethod
    def _unusable(table: Table, relation: Relation) -> list[int]:
        """Return the columns that tell no rows apart, identifiers last."""
        columns = np.flatnonzero(~relation.separates)
        is_ignored = table.encoder.is_ignored
        return sorted(columns.tolist(), key=lambda j: bool(is_ignored[j]))

    @staticmethod
    def _trivial_reason(table: Table, relation: Relation) -> str | None:
        """Return why there is nothing to select, if that is plain from the table."""
        if table.labels is not None and np.ptp(table.labels.codes) == 0:
            return "one_class"
        return None if relation.separates.any() else "no_usable_columns"

    def _record(
        self, objective: Objective, empty: Path, columns: list[int], usable: list[int]
    ) -> None:
        """Set the fitted attributes that describe the selected columns."""
        losses = empty.losses_along(objective, columns)
        self.reduct_ = np.array(columns, np.intp)
        self.measure_ = objective.name
        self.score_path_ = np.array([objective.value(loss) for loss in losses])
        self.full_score_ = objective.value(empty.add(usable).loss(objective))

    def _keep(self, kept: list[int], reason: str, table: Table) -> None:
        """Set what `transform` keeps, and warn if that is only a stand-in."""
        self.support_ = np.isin(np.arange(len(table.columns)), kept)
        self.stop_reason_ = reason
        if not len(self.reduct_):
            warn(
                f"The reduct is empty: {_WHY_EMPTY[reason]}. transform keeps the best "
                f"single column, {table.names[kept[0]]!r}.",
            )

    def _get_support_mask(self) -> Array:
        check_is_fitted(self, "support_")
        return self.support_

    def set_output(self, *, transform: str | None = None) -> Self:
        """Set the container that `transform` returns.

        Parameters
        ----------
        transform : {"default", "pandas", "polars"}, default=None
            The container. None leaves the setting as it is.

        Returns
        -------
        self : object
            This selector.
        """
        # Noted here too, since scikit-learn has no public way to ask for it.
        self._container = transform or self._container
        return super().set_output(transform=transform)

    def __sklearn_clone__(self) -> Self:
        copy: Self = super().__sklearn_clone__()
        return copy.set_output(transform=self._container) if self._container else copy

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
            `set_output` it is a frame, which keeps the dtypes and the index.
        """
        container = self._container or get_config()["transform_output"]
        return self._open_fitted(X).take(self.get_support(indices=True), container)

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
        support, source = self.get_support(), Source(X)
        if source.n_columns != support.sum():
            raise ValueError(
                f"X has {source.n_columns} columns, but {support.sum()} were selected."
            )
        values = source.take(np.arange(source.n_columns))
        restored = np.zeros((source.n_rows, len(support)), values.dtype)
        restored[:, support] = values
        return restored
