"""The rule classifier."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin, clone
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.validation import check_is_fitted

from .._estimator import (
    INPUT_ATTRIBUTES,
    READING_PARAMETERS,
    TableEstimator,
    fill_docstring,
)
from .._params import check_count, check_number, check_option
from .._relations import gaps_as_values, radii_of
from .._selectors import BaseSelector
from .._table import (
    DEFAULT_MARKERS,
    Labels,
    Markers,
    Reading,
    Source,
    Table,
    read_labels,
)
from .._typing import Array
from . import export
from .induction import Limits, Sample, learn_rules, most_useful, rules_from_rows
from .model import Explanation, Model


@fill_docstring(parameters=READING_PARAMETERS, attributes=INPUT_ATTRIBUTES)
class RoughRuleClassifier(ClassifierMixin, TableEstimator):
    """Classify by if-then rules learned from a raw table.

    The rules that a row meets vote, each with a weight that grows with its confidence
    and support. A gap meets no comparison, and an unseen category meets only ``!=``.
    If a row meets no rule in full, those that it meets in part vote, and if it meets
    no condition at all it gets the prior.

    Parameters
    ----------
    algorithm : {"mlem2", "rows"}, default="mlem2"
        "mlem2" covers each class with short rules, and finds its own intervals.
        "rows" is Shi Kun's method: one rule for each distinct row, with the
        interval of `epsilon` around each number. Only "rows" uses `epsilon`.
    selector : feature selector, default=None
        A selector to fit first. The rules use only the columns that it keeps, under
        their original names. One of ours reads X as the classifier does, unless it
        has its own `missing_values`, `categorical_features` or `numeric_features`.
    pruning : float, default=1.0
        How much evidence "mlem2" asks of each rule and condition. Larger values
        give fewer and shorter rules. With 0 the rules cover every training row.
    min_support : float, default=1
        The least number of training rows of its class that a rule must match. A
        value below 1 is a share of all training rows.
    min_confidence : float, default=0.0
        The least share of the rows that a rule matches that must be of its class.
    max_conditions : int, default=None
        The most conditions in a rule of "mlem2". An interval counts as two.
    max_rules : int, default=None
        The most rules. Each class's best rule is kept first, and then those that
        get most further training rows right.
    class_weight : dict or "balanced", default=None
        The weight of each class in learning and voting. Support and confidence
        remain counts of rows.
    {parameters}

    Attributes
    ----------
    rules_ : RuleSet
        The rules.
    classes_ : ndarray of shape (n_classes,)
        The class labels.
    class_prior_ : ndarray of shape (n_classes,)
        Each class's share of the training weight.
    selector_ : feature selector or None
        The fitted clone of `selector`.
    {attributes}

    References
    ----------
    Jerzy Grzymala-Busse, "MLEM2: a new algorithm for rule induction from imperfect
    data", 2002.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn_rough import RoughRuleClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> classifier = RoughRuleClassifier().fit(X, y)
    >>> print(classifier.rules_[0])
    x2 <= 2 -> 0
    >>> classifier.predict([[5.0, None, 1.4, 0.2]])
    array([0])
    """

    def __init__(
        self,
        *,
        algorithm: str = "mlem2",
        selector: Any = None,
        pruning: float = 1.0,
        min_support: float = 1,
        min_confidence: float = 0.0,
        max_conditions: int | None = None,
        max_rules: int | None = None,
        class_weight: Any = None,
        epsilon: Any = "auto",
        scale: str | None = "robust",
        categorical_features: Any = "auto",
        numeric_features: Any = None,
        missing: str = "auto",
        missing_values: Any = DEFAULT_MARKERS,
    ) -> None:
        self.algorithm = algorithm
        self.selector = selector
        self.pruning = pruning
        self.min_support = min_support
        self.min_confidence = min_confidence
        self.max_conditions = max_conditions
        self.max_rules = max_rules
        self.class_weight = class_weight
        self.epsilon = epsilon
        self.scale = scale
        self.categorical_features = categorical_features
        self.numeric_features = numeric_features
        self.missing = missing
        self.missing_values = missing_values

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn the rules.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
            A raw table: numbers, text, categories, dates and gaps.
        y : array-like of shape (n_samples,)
            The class of each row.
        sample_weight : array-like of shape (n_samples,), default=None
            How many rows each row stands for. Weights that average less than 1
            are scaled up to that. `selector` does not see them.

        Returns
        -------
        self : object
            The fitted classifier.
        """
        with self._fitting():
            self._check_parameters()
            source = self._open_for_fit(X, y)
            table = self._reading().read(source, y, sample_weight)
            table.warn_of_doubts()
            self._learn(self._sample(table, X, y))
        return self

    def _learn(self, sample: Sample) -> None:
        limits = Limits(
            self.pruning,
            self.min_support
            * (sample.class_sizes.sum() if self.min_support < 1 else 1),
            self.min_confidence,
            self.max_conditions,
        )
        radii = radii_of(sample.table, self.epsilon, self.scale)
        if self.algorithm == "rows":
            drafts = rules_from_rows(sample, radii)
        else:
            drafts = learn_rules(sample, limits)
        rules = [
            rule
            for rule in sample.measure(drafts)
            if rule.support >= limits.min_support
            and rule.confidence >= limits.min_confidence
        ]
        if self.max_rules is not None and len(rules) > self.max_rules:
            rules = most_useful(rules, sample, self.max_rules)
        self._adopt(sample.model(rules))

    def _check_parameters(self) -> None:
        check_option(self.algorithm, "algorithm", ("mlem2", "rows"))
        check_number(self.pruning, "pruning", 0, 1e6)
        check_number(self.min_support, "min_support", 0, np.inf)
        check_number(self.min_confidence, "min_confidence", 0, 1)
        check_count(self.max_conditions, "max_conditions", optional=True)
        check_count(self.max_rules, "max_rules", optional=True)
        if not (self.selector is None or hasattr(self.selector, "get_support")):
            raise TypeError(
                "selector must be a feature selector, with get_support; "
                f"got {self.selector!r}."
            )
        if not isinstance(self.class_weight, dict):
            check_option(
                self.class_weight, "class_weight, if not a dict,", ("balanced", None)
            )

    def _sample(self, table: Table, X: Any, y: Any) -> Sample:
        assert table.labels is not None
        has_values = [len(column.levels) > 0 for column in table.columns]
        usable = ~table.encoder.is_ignored & has_values
        self.selector_ = self._fit_selector(table, X, y)
        if self.selector_ is not None:
            usable &= self.selector_.get_support()
        weights = np.ones(table.n_rows) if table.weights is None else table.weights
        return Sample(
            table,
            table.labels,
            np.flatnonzero(usable),
            gaps_as_values(
                table, self.missing, prefer_tolerance=self.algorithm == "rows"
            ),
            weights,
            _class_weights(self.class_weight, table.labels, weights),
        )

    def _fit_selector(self, table: Table, X: Any, y: Any) -> Any:
        if self.selector is None:
            return None
        selector = clone(self.selector)
        if not isinstance(selector, BaseSelector):
            return selector.fit(X, y)
        ours, theirs, unset = (
            vars(x) for x in (self._reading(), selector._reading(), Reading())
        )
        own = [name for name in ours if repr(theirs[name]) != repr(unset[name])]
        selector.set_params(**{name: ours[name] for name in ours if name not in own})
        if any(repr(theirs[name]) != repr(ours[name]) for name in own):
            table = selector._reading().read(Source(X), y)
        if not selector._takes_any_weights():
            table = replace(table, weights=None)
        return selector._fit(X, y, encoded=table)

    def _adopt(self, model: Model) -> None:
        self._adopt_encoder(model.encoder)
        self._model, self.rules_, self.classes_ = model, model.rules, model.classes
        self.class_prior_ = model.fallback.prior

    def predict_proba(self, X: Any) -> Array:
        """Return the outcome of the vote on each row.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
            A table with the columns seen in `fit`.

        Returns
        -------
        probabilities : ndarray of shape (n_samples, n_classes)
            Smoothed probabilities, in the order of `classes_`.
        """
        source = self._open_fitted(X)
        return self._model.predict_proba(source)

    def predict(self, X: Any) -> Array:
        """Return the most probable class of each row.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
            A table with the columns seen in `fit`.

        Returns
        -------
        y : ndarray of shape (n_samples,)
            The predicted labels.
        """
        source = self._open_fitted(X)
        return self._model.predict(source)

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
        predicted = self.predict(X)
        labels = read_labels(y, len(predicted), Markers(()))
        right = self._model.codes_of(labels) == self.classes_.searchsorted(predicted)
        return float(np.average(right, weights=sample_weight))

    def explain(self, X: Any) -> list[Explanation]:
        """Return the vote that `predict` holds on each row.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
            A table with the columns seen in `fit`.

        Returns
        -------
        explanations : list of Explanation
            For each row, the rules that fired, their votes, and how they matched.
        """
        source = self._open_fitted(X)
        return self._model.explain(source)

    def export_text(self, *, merged: bool = False) -> str:
        """Return the rules as text, one to a line.

        Parameters
        ----------
        merged : bool, default=False
            Whether to write one disjunction for each class.

        Returns
        -------
        text : str
            The rules, in the table's own names, values and labels.
        """
        check_is_fitted(self, "rules_")
        return export.to_text(self._model, merged)

    def to_json(self) -> str:
        """Return all that prediction needs as JSON, which later releases will read.

        Returns
        -------
        text : str
            The JSON. Store it as UTF-8.
        """
        check_is_fitted(self, "rules_")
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
        classifier : RoughRuleClassifier
            A fitted classifier. The parameters of learning are not stored, so they
            have their defaults.

        Raises
        ------
        ValueError
            If the text is damaged, or was written in a newer format.
        """
        model = export.from_json(text)
        classifier = cls(missing_values=tuple(model.encoder.markers.values))
        classifier._adopt(model)
        classifier.selector_ = None
        return classifier


def _class_weights(class_weight: Any, labels: Labels, weights: Array) -> Array:
    """Return each class's weight, scaled so that the total weight stays the same."""
    sizes = np.bincount(labels.codes, weights, len(labels.classes))
    if isinstance(class_weight, dict):
        factors = compute_class_weight(
            class_weight, classes=labels.classes, y=labels.classes
        )
    elif class_weight == "balanced":
        factors = 1 / np.where(sizes > 0, sizes, np.inf)
    else:
        return np.ones(len(sizes))
    if not (np.isfinite(factors).all() and factors.min() >= 0 and factors @ sizes > 0):
        raise ValueError(
            "class_weight must be finite, not negative and not all 0; "
            f"got {class_weight}."
        )
    return factors * (sizes.sum() / (factors @ sizes))
