"""The rule classifier."""

from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin, clone
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.validation import check_array, check_is_fitted

from .._estimator import (
    INPUT_ATTRIBUTES,
    READING_PARAMETERS,
    TableEstimator,
    fill_docstring,
)
from .._params import check_count, check_number, check_option
from .._table import DEFAULT_MARKERS, Labels, Markers, Source, radii_of, read_table
from .._typing import Array
from . import _json
from ._budget import most_useful
from ._mlem2 import Limits, learn_rules
from ._model import Explanation, Feature, Model
from ._rows import rules_from_rows
from ._rule import RuleSet, show
from ._sample import Sample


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
        their original names. It reads X by its own parameters.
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
        self._check_parameters()
        source = self._open_for_fit(X, y)
        sample = self._read(source, X, y, sample_weight)
        limits = Limits(
            self.pruning,
            self.min_support
            * (sample.class_sizes.sum() if self.min_support < 1 else 1),
            self.min_confidence,
            self.max_conditions,
        )
        radii = radii_of(
            sample.table, self.epsilon, self.scale, weights=sample.row_weights
        )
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
        names, columns = source.names.display(), sample.table.columns
        self._adopt(
            Model(
                tuple(map(Feature.of, columns, names)),
                source.is_frame,
                tuple(Markers(self.missing_values).values),
                sample.labels.classes,
                RuleSet(rules),
                sample.fallback(rules),
            )
        )
        self.ignored_features_ = np.flatnonzero(sample.table.is_ignored)
        return self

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

    def _read(self, source: Source, X: Any, y: Any, sample_weight: Any) -> Sample:
        weights = _check_sample_weight(sample_weight, source.n_rows)
        rows = None if weights.all() else np.flatnonzero(weights)
        table = read_table(
            source,
            y,
            categorical_features=self.categorical_features,
            missing=self.missing,
            missing_values=self.missing_values,
            rows=rows,
        )
        assert table.labels is not None
        weights = weights[weights > 0]
        weights = weights / min(weights.mean(), 1)
        usable = ~table.is_ignored & [
            len(column.levels) > 0 for column in table.columns
        ]
        self.selector_ = None
        if self.selector is not None:
            self.selector_ = clone(self.selector).fit(X, y)
            usable &= self.selector_.get_support()
        class_weights = _class_weights(self.class_weight, table.labels, weights)
        return Sample(
            table, table.labels, np.flatnonzero(usable), weights, class_weights
        )

    def _adopt(self, model: Model) -> None:
        self._model = model
        self.rules_, self.classes_, self.class_prior_ = (
            model.rules,
            model.classes,
            model.fallback.prior,
        )
        self.is_categorical_ = np.array(
            [f.kind == "categorical" for f in model.features]
        )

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
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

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
        if not self.rules_:
            label = show(self.classes_.tolist()[self.class_prior_.argmax()])
            return f"(no rules: every row gets the most frequent class, {label})"
        return (
            "\n".join(map(str, self.rules_.merged())) if merged else repr(self.rules_)
        )

    def to_json(self) -> str:
        """Return all that prediction needs as JSON, which later releases will read.

        Returns
        -------
        text : str
            The JSON. Store it as UTF-8.
        """
        check_is_fitted(self, "rules_")
        return _json.dumps(self._model)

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
        model = _json.loads(text)
        classifier = cls(missing_values=model.missing_values)
        classifier._adopt(model)
        classifier.selector_ = None
        names = [feature.name for feature in model.features]
        classifier.n_features_in_ = len(names)
        classifier._frame_labels = names if model.from_frame else None
        if model.from_frame and all(isinstance(name, str) for name in names):
            classifier.feature_names_in_ = np.array(names, object)
        return classifier


def _check_sample_weight(sample_weight: Any, n_rows: int) -> Array:
    if sample_weight is None:
        return np.ones(n_rows)
    weights = check_array(
        sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight"
    )
    if weights.shape != (n_rows,):
        raise ValueError(
            f"sample_weight has shape {weights.shape}; expected ({n_rows},)."
        )
    if weights.min() < 0 or not weights.any():
        raise ValueError("sample_weight must not be negative, and not all be zero.")
    return weights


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
