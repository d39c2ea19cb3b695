"""What the rule classifiers share: fitting, predicting, reviewing and exporting."""

import copy
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Literal, Self

import numpy as np
from narwhals.dependencies import is_dask_dataframe
from sklearn.base import ClassifierMixin, clone
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import check_is_fitted, has_fit_parameter

from .._estimator import (
    INPUT_ATTRIBUTES,
    RadiusParameters,
    TableEstimator,
    outline,
    with_parameters,
)
from .._params import check_count, check_number, check_option
from .._progress import running
from .._records import Records
from .._relations import gaps_as_values, given_radii
from .._selectors import BaseSelector
from .._table import (
    Column,
    Markers,
    Source,
    Table,
    as_label,
    check_weights,
    read_labels,
)
from .._threads import Threads, count_threads, one_blas_thread
from .._typing import Array
from . import export
from .induction import (
    Draft,
    LabelledRows,
    Training,
    as_drafts,
    row_worth,
    typical_values,
    warn_of_reversals,
    warn_of_time_order,
    with_gaps,
)
from .model import Bounds, Explanation, FirstMatch, Model, Rule, RuleSet, explain

MAX_PRUNING = 1e6  # it leaves no rule on any table, and keeps the prices finite

SHARED_PARAMETERS = """\
selector : feature selector, default=None
    A selector to fit first. The rules use only the columns that it keeps, under
    their original names. One of ours reads X as the classifier does, unless it has
    its own `missing_values`, `categorical_features` or `numeric_features`. It
    takes y as classes, unless its `target_type` is "numbers".
class_weight : dict or "balanced", default=None
    The weight of each class in learning and in the probabilities. Support and
    confidence remain counts of rows.
n_jobs : int, default=None
    The number of threads, with joblib's meaning. The result does not depend on it.
verbose : bool, default=False
    Whether to show progress on standard error."""

SHARED_ATTRIBUTES = f"""\
rules_ : RuleSet
    The rules. It is read-only; `with_rules` makes a model of other ones.
classes_ : ndarray of shape (n_classes,)
    The class labels.
class_prior_ : ndarray of shape (n_classes,)
    Each class's share of the training weight.
feature_importances_ : ndarray of shape (n_features,)
    Each column's share of how far the rules move the odds, over the training rows.
selector_ : feature selector or None
    The fitted clone of `selector`.
{INPUT_ATTRIBUTES}"""


@with_parameters
class BaseRuleClassifier(ClassifierMixin, RadiusParameters, TableEstimator):
    """A classifier whose whole state is one `Model`."""

    pruning: float = 1.0
    max_conditions: int | None = None
    max_rules: int | Literal["auto"] | None = None
    selector: Any = None
    class_weight: Any = None
    n_jobs: int | None = None
    verbose: bool = False
    missing: str = "auto"

    # Groups that are routed to a splitter matter to the rules too.
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True}

    @abstractmethod
    def _learn(self, training: Training, threads: Threads) -> Model:
        """Return the model that the parameters ask for."""

    @abstractmethod
    def _remodel(self, drafts: list[Draft], labelled: LabelledRows) -> Model:
        """Return a model like the fitted one, of just these rules."""

    @classmethod
    @abstractmethod
    def _parameters_of(cls, model: Model) -> dict[str, Any]:
        """Return the parameters that a stored model shows; raise if it is not ours."""

    def _prunes(self) -> bool:
        """Tell whether the learner guards against noise, unlike those of the papers."""
        return True

    def _prefers_tolerance(self) -> bool:
        return False

    def _with_directions(self, table: Table) -> tuple[Table, Array | None]:
        """Return the table, and each column's direction if the model is monotone."""
        return table, None

    def _new_selector(self) -> Any:
        return clone(self.selector)

    def _max_rules(self) -> int | None:
        """Return the user's limit on the rules, or None for the learner's own."""
        return None if self.max_rules == "auto" else self.max_rules

    def _check_parameters(self) -> None:
        check_number(self.pruning, "pruning", 0, MAX_PRUNING)
        check_count(self.max_conditions, "max_conditions", optional=True)
        check_count(self._max_rules(), "max_rules", optional=True)
        if not (self.selector is None or hasattr(self.selector, "get_support")):
            raise TypeError(
                "selector must be a feature selector, with get_support; "
                f"got {self.selector!r}."
            )
        if not isinstance(self.class_weight, dict):
            check_option(
                self.class_weight, "class_weight, if not a dict,", ("balanced", None)
            )

    @property
    def rules_(self) -> RuleSet:
        """The rules."""
        check_is_fitted(self)
        return self._model.rules

    @property
    def _threads(self) -> Threads:
        return Threads(count_threads(self.n_jobs))

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None
    ) -> Self:
        """Learn the rules.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
            A raw table: numbers, text, categories, dates and gaps.
        y : array-like of shape (n_samples,)
            The class of each row.
        sample_weight : array-like of shape (n_samples,), default=None
            The weight of each row. Whole numbers add evidence only if the table looks
            like one of counts; otherwise only their ratios matter. `selector` gets them
            too, if it can use them.
        groups : array-like of shape (n_samples,), default=None
            The person, site or other unit that each row belongs to. Rows of one group
            are not independent evidence. `selector` gets them too, if it can use them.

        Returns
        -------
        self : object
            The fitted classifier.
        """
        with (
            self._fitting(),
            one_blas_thread(),
            running(self, " rules") as (threads, progress),
        ):
            self._check_parameters()
            source = self._open_for_fit(X, y)
            table = self._reading().read(
                source, y, sample_weight, groups, threads=threads
            )
            table.check_for_learning()
            table, directions = self._with_directions(table)
            if self.selector is not None:
                progress("selecting columns", 0)
            self.selector_ = self._fit_selector(
                X, y, source, table, {"sample_weight": sample_weight, "groups": groups}
            )
            training = replace(
                self._training(table), directions=directions, progress=progress
            )
            fills_gaps = self._prunes() and self.missing == "auto"
            if self._prunes():
                if not getattr(self.selector_, "_asked_for_groups", False):
                    warn_of_time_order(training)
                training = training.merged()
            if fills_gaps:
                training = training.with_typical_gaps(exact=not self.pruning)
            self._adopt(replace(self._learn(training, threads), fills_gaps=fills_gaps))
        return self

    def _fit_selector(
        self, X: Any, y: Any, source: Source, table: Table, by_row: dict[str, Any]
    ) -> Any:
        if self.selector is None:
            return None
        selector = self._new_selector()
        if isinstance(selector, BaseSelector):
            return selector._fit_within_classifier(
                self._reading(), table, source, y, **by_row
            )
        taken = {
            name: value
            for name, value in by_row.items()
            if value is not None and has_fit_parameter(selector, name)
        }
        groups = by_row["groups"]
        if groups is not None and _routes_groups(selector):
            taken["groups"] = groups
        return selector.fit(X, y, **taken)

    def _training(self, table: Table) -> Training:
        assert table.labels is not None
        has_values = [len(column.levels) > 0 for column in table.columns]
        is_usable = ~table.encoder.is_ignored & has_values
        if self.selector_ is not None:
            is_usable &= self.selector_.get_support()
        classes = table.labels.classes
        sizes = np.bincount(table.labels.codes, table.weights, len(classes))
        return Training(
            table=table,
            columns=np.flatnonzero(is_usable),
            gap_is_value=gaps_as_values(
                table, self.missing, prefer_tolerance=self._prefers_tolerance()
            ),
            class_weights=self._class_weights(classes, sizes),
            radii=given_radii(table, self.epsilon, self.scale),
            row_worth=row_worth(table, np.flatnonzero(is_usable)),
        )

    def _class_weights(self, classes: Array, sizes: Array) -> Array:
        """Return each class's weight, scaled to keep the total weight."""
        given = self.class_weight
        labels = list(map(as_label, classes))
        if given is None:
            return np.ones(len(sizes))
        if given == "balanced":
            factors = 1 / np.where(sizes > 0, sizes, np.inf)
        elif set(given) - set(labels) and set(labels) - set(given):
            raise ValueError(
                f"class_weight has the keys {list(given)}, but y has {labels[:20]}."
            )
        else:
            factors = np.array([given.get(label, 1) for label in labels], float)
        if not np.isfinite(factors).all() or factors.min() < 0 or factors @ sizes == 0:
            raise ValueError(
                f"class_weight must be finite, not negative and not all 0; got {given}."
            )
        return factors * (sizes.sum() / (factors @ sizes))

    def _adopt(self, model: Model) -> None:
        self._adopt_encoder(model.encoder)
        self._model = model
        self.classes_ = model.classes
        self.class_prior_ = model.prior
        self.feature_importances_ = model.importances()

    def predict_proba(self, X: Any) -> Any:
        """Return the probability of each class for each row.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
            A table with the columns seen in `fit`.

        Returns
        -------
        probabilities : ndarray of shape (n_samples, n_classes)
            In the order of `classes_`. A Dask DataFrame gives a lazy one, with the
            labels as text for its columns' names.
        """
        if is_dask_dataframe(X):
            return self._lazily(X, "predict_proba")
        source = self._open_fitted(X)
        return self._model.predict_proba(source, self._threads)

    def predict(self, X: Any) -> Any:
        """Return the class of each row.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
            A table with the columns seen in `fit`.

        Returns
        -------
        y : ndarray of shape (n_samples,)
            The most probable class, unless `target_class` or a written rule overrules.
            A Dask DataFrame gives a lazy Series.
        """
        if is_dask_dataframe(X):
            return self._lazily(X, "predict")
        codes = self._predict_codes(X)
        return self.classes_[codes]

    def _predict_codes(self, X: Any) -> Array:
        source = self._open_fitted(X)
        return self._model.predict_codes(source, self._threads)

    def _lazily(self, X: Any, method: str) -> Any:
        from .._cluster import lazy_labels, lazy_numbers

        self._open_fitted(outline(X))
        classes = self.classes_
        frozen = copy.copy(self)  # so that a later fit changes nothing
        frozen.n_jobs = 1  # the scheduler has the threads
        if method == "predict":
            return lazy_labels(frozen._predict_codes, X, classes)
        is_one_total = method == "decision_function" and len(classes) == 2
        return lazy_numbers(
            getattr(frozen, method), X, None if is_one_total else classes
        )

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the accuracy, for labels of any type that `fit` takes.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
            A table with the columns seen in `fit`.
        y : array-like of shape (n_samples,)
            The class of each row.
        sample_weight : array-like of shape (n_samples,), default=None
            How many rows each row stands for.

        Returns
        -------
        accuracy : float
            The share of the rows that `predict` gets right.
        """
        source = self._open_fitted(X)
        source.check_order(y=y, sample_weight=sample_weight)
        actual = self._model.codes_of(read_labels(y, source.n_rows, Markers(())))
        right = actual == self._model.predict_codes(source, self._threads)
        weights = check_weights(sample_weight, source.n_rows)
        return float(np.average(right, weights=weights))

    def explain(self, X: Any) -> list[Explanation]:
        """Return how `predict` decides on each row.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
            A table with the columns seen in `fit`.

        Returns
        -------
        explanations : list of Explanation
            For each row, the rules that counted, and what each of them added. A
            scorecard leads with the columns' contributions, the largest first.
        """
        source = self._open_fitted(X)
        return explain(self._model, source, self._threads)

    def evaluate(self, X: Any, y: Any, sample_weight: Any = None) -> Records:
        """Return each rule's statistics on some rows, such as new ones.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
            A table with the columns seen in `fit`.
        y : array-like of shape (n_samples,)
            The class of each row.
        sample_weight : array-like of shape (n_samples,), default=None
            How many rows each row stands for.

        Returns
        -------
        records : list of dict
            With the keys of ``rules_.to_records()``. "expected" stays the model's own,
            to compare with "confidence", which is NaN if a rule meets none of the rows.
        """
        source = self._open_fitted(X)
        model = self._model
        pairs = zip(model.rules, model.decisions.tolist(), strict=True)
        drafts = [Draft(rule.conditions, label, rule.bound) for rule, label in pairs]
        columns = model.read(source, [draft.conditions for draft in drafts])
        labelled = self._labelled_rows(
            source, columns, y, sample_weight, new_classes=True
        )
        probabilities = np.array([rule.probabilities for rule in model.rules])
        measured = labelled.rules(drafts, labelled.counts(drafts), probabilities)
        pairs = zip(measured, model.rules, strict=True)
        return RuleSet(
            replace(new, points=old.points, expected=old.expected) for new, old in pairs
        ).to_records()

    def with_rules(
        self,
        rules: Iterable[Rule],
        X: Any,
        y: Any,
        sample_weight: Any = None,
        groups: Any = None,
    ) -> Self:
        """Return a new classifier of just these rules, measured on these rows.

        Parameters
        ----------
        rules : iterable of Rule
            Rules from `rules_`, changed ones, or new ones. Only their conditions,
            decisions and bounds shape the model. A monotone model stays so, and
            refuses a rule that would break that. If a list does not end in an ELSE, it
            gets one for the likeliest class of the rows that are left.
        X : array-like or data frame of shape (n_samples, n_features)
            A table with the columns seen in `fit`.
        y : array-like of shape (n_samples,)
            The class of each row.
        sample_weight : array-like of shape (n_samples,), default=None
            How many rows each row stands for.
        groups : array-like of shape (n_samples,), default=None
            The unit that each row belongs to, as in `fit`.

        Returns
        -------
        classifier : object
            A fitted classifier, with statistics, weights and points from these rows.
            This one stays as it is.

        Warns
        -----
        UserWarning
            If, on these rows, a rule speaks against the class that it was given.
        """
        source = self._open_fitted(X)
        rules = [rules] if isinstance(rules, Rule) else list(rules)
        drafts, columns = as_drafts(rules, self._model, source)
        labelled = self._labelled_rows(source, columns, y, sample_weight)
        table = labelled.as_table(source, groups)
        labelled = replace(
            labelled,
            class_weights=self._class_weights(self.classes_, labelled.class_counts),
            row_worth=row_worth(table, columns),
        )
        drafts = with_gaps(drafts, self._typical_values(table, columns))
        edited = copy.copy(self)
        model = self._remodel(drafts, labelled)
        edited._adopt(replace(model, fills_gaps=self._model.fills_gaps))
        warn_of_reversals(rules, model)
        return edited

    def _typical_values(self, table: Table, positions: Iterable[int]) -> dict[int, Any]:
        """Keep the model's typical values, and find those of the other columns."""
        if not self._model.fills_gaps:
            return {}
        known = {c.position: c.fill_value for c in self._model.filling_conditions}
        others = [j for j in positions if j not in known]
        return known | typical_values(table, others, exact=not self.pruning)

    def _labelled_rows(
        self,
        source: Source,
        columns: dict[int, Column],
        y: Any,
        sample_weight: Any,
        new_classes: bool = False,
    ) -> LabelledRows:
        """Return rows to measure rules on.

        With `new_classes`, unseen labels share one extra class. Otherwise they raise.
        """
        model = self._model
        source.check_order(y=y, sample_weight=sample_weight)
        labels = read_labels(y, source.n_rows, Markers(()))
        codes = model.codes_of(labels)
        n_classes = len(model.classes)
        if (codes < 0).any():
            if not new_classes:
                new = as_label(labels.classes[labels.codes[codes.argmin()]])
                raise ValueError(f"y has the class {new!r}, which fit did not see.")
            codes = np.where(codes < 0, n_classes, codes)
            n_classes += 1
        weights = check_weights(sample_weight, source.n_rows)
        return LabelledRows(
            encoder=model.encoder,
            columns=columns,
            classes=model.classes,
            labels=codes,
            row_counts=np.ones(len(codes)) if weights is None else weights,
            class_weights=np.ones(n_classes),
            in_order=isinstance(model.combiner, FirstMatch),
            ranks=model.combiner.ranks if isinstance(model.combiner, Bounds) else None,
            directions=model.directions,
        )

    def export_text(self, *, merged: bool = False) -> str:
        """Return the model as text, with one rule to a line.

        Parameters
        ----------
        merged : bool, default=False
            Whether to write one disjunction for each class. A list or a scorecard
            cannot be written so.

        Returns
        -------
        text : str
            The rules, in the table's own names, values and labels.
        """
        check_is_fitted(self)
        return export.to_text(self._model, merged)

    def to_sql(self, table: str | Sequence[str], dialect: str = "duckdb") -> str:
        """Return one query that predicts as `predict` does. This needs sqlglot.

        Columns may be typed, or be text as it was spelled at `fit`. Dates as text must
        be like 2024-01-31, 31/1/2024, 16-Mar-55 or Jan-2018. A number or a date that
        cannot be read stops the query.

        Parameters
        ----------
        table : str or tuple of str
            The table's name, or the parts of a qualified one, as (schema, table).
        dialect : str, default="duckdb"
            "duckdb", "sqlite", "postgres", "mysql", "clickhouse", "spark" or
            "databricks". These need numbers and dates in typed columns: "athena",
            "bigquery", "oracle", "redshift", "snowflake", "trino" and "tsql".

        Returns
        -------
        query : str
            It selects the table's columns, the values as they were read, ``rule_0`` and
            so on, ``rules_fired`` (their numbers, as text), the sums behind them, the
            ``probability_`` of each class, and ``prediction``. A rule's column is 1 if
            it fired. For rules that vote, it is the share of its conditions that hold.

        Raises
        ------
        ValueError
            If the model or one of its columns cannot be expressed exactly.
        """
        check_is_fitted(self)
        return export.to_sql(self._model, table, dialect)

    def to_json(self) -> str:
        """Return all that prediction needs as JSON, which later releases will read.

        Returns
        -------
        text : str
            The JSON. Store it as UTF-8.
        """
        check_is_fitted(self)
        return export.to_json(self._model)

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        """Return a classifier that predicts as the one that wrote `text` did.

        Parameters
        ----------
        text : str or bytes
            What `to_json` returned.

        Returns
        -------
        classifier : object
            A fitted classifier. The parameters of learning are not stored, so they
            have their defaults.

        Raises
        ------
        ValueError
            If the text is damaged, or was written in a newer format.
        """
        model = export.from_json(text)
        markers = model.encoder.missing_values
        classifier = cls(missing_values=markers, **cls._parameters_of(model))
        classifier._adopt(model)
        classifier.selector_ = None
        return classifier


def _routes_groups(selector: Any) -> bool:
    """Tell whether a selector hands groups on, as to a splitter of its own."""
    return bool(get_routing_for_object(selector).consumes("fit", ["groups"]))
