"""The classifier of if-then rules."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from .._estimator import READING_PARAMETERS, fill_docstring
from .._params import check_count, check_number, check_option
from .._relations import radii_of
from .._table import DEFAULT_MARKERS, plain
from .._threads import SERIAL, Threads
from . import induction
from ._base import SHARED_ATTRIBUTES, SHARED_PARAMETERS, BaseRuleClassifier
from .induction import Census, Draft, Limits, Sample
from .model import FirstMatch, Model, Points, Vote

ALGORITHMS = ("covering", "list", "lem2", "mlem2", "rows")


@fill_docstring(
    shared=SHARED_PARAMETERS, reading=READING_PARAMETERS, attributes=SHARED_ATTRIBUTES
)
class RoughRuleClassifier(BaseRuleClassifier):
    """Classify by if-then rules learned from a raw table.

    The rules that a row meets vote, each with the probabilities that it is expected to
    have on new rows. Those that it meets in part have a lesser say.
    In a list, the first rule that it meets decides. A gap meets no comparison, and an
    unseen category meets only ``!=`` and ``not in``.

    Parameters
    ----------
    algorithm : {"covering", "list", "lem2", "mlem2", "rows"}, default="covering"
        "covering" covers each class with short rules, pruned against noise, and "list"
        gives an ordered list with a last ELSE. In both, a given `epsilon` is the step
        between the thresholds that are tried. "lem2" and "mlem2" are Grzymala-Busse's
        algorithms, which fit every row. "rows" is Shi Kun's method: one rule for each
        distinct row, with the interval of `epsilon` around each number.
    target_class : object, default=None
        Learn rules for this class only. `predict` flags it wherever one of them fires,
        even at a probability under a half, and gives the likeliest other class
        elsewhere.
    pruning : float, default=1.0
        How much evidence "covering" and "list" ask of each rule and condition. Larger
        values give fewer and shorter rules. With 0 they fit a consistent table exactly.
    approximation : {"lower", "upper"}, default="lower"
        What "lem2" and "mlem2" cover, which gives certain or possible rules.
    min_support : float, default=1
        The least number of training rows of its class that a rule must match. A
        value below 1 is a share of all training rows.
    min_confidence : float, default=0.0
        The least share of the rows that a rule matches that must be of its class.
    max_conditions : int, default=None
        The most conditions in a rule of "covering" or "list". An interval counts as
        two.
    max_rules : int, default=None
        The most rules. A list has by default at most 10, with its ELSE, and 3 more for
        each class over two. Otherwise each class's best
        rule is kept first, and then those that get most further training rows right.
    {shared}
    {reading}

    Attributes
    ----------
    {attributes}

    References
    ----------
    Jerzy Grzymala-Busse, "A new version of the rule induction system LERS", and "MLEM2:
    a new algorithm for rule induction from imperfect data".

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
        algorithm: str = "covering",
        target_class: Any = None,
        pruning: float = 1.0,
        approximation: str = "lower",
        min_support: float = 1,
        min_confidence: float = 0.0,
        max_conditions: int | None = None,
        max_rules: int | None = None,
        selector: Any = None,
        class_weight: Any = None,
        n_jobs: int | None = None,
        epsilon: Any = "auto",
        scale: str | None = "robust",
        categorical_features: Any = "auto",
        numeric_features: Any = None,
        missing: str = "auto",
        missing_values: Any = DEFAULT_MARKERS,
    ) -> None:
        self.algorithm = algorithm
        self.target_class = target_class
        self.pruning = pruning
        self.approximation = approximation
        self.min_support = min_support
        self.min_confidence = min_confidence
        self.max_conditions = max_conditions
        self.max_rules = max_rules
        self.selector = selector
        self.class_weight = class_weight
        self.n_jobs = n_jobs
        self.epsilon = epsilon
        self.scale = scale
        self.categorical_features = categorical_features
        self.numeric_features = numeric_features
        self.missing = missing
        self.missing_values = missing_values

    def _prefers_tolerance(self) -> bool:
        return self.algorithm == "rows"

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_option(self.algorithm, "algorithm", ALGORITHMS)
        check_option(self.approximation, "approximation", ("lower", "upper"))
        check_number(self.pruning, "pruning", 0, 1e6)
        check_number(self.min_support, "min_support", 0, np.inf)
        check_number(self.min_confidence, "min_confidence", 0, 1)
        check_count(self.max_conditions, "max_conditions", optional=True)
        check_count(self.max_rules, "max_rules", optional=True)
        if self.algorithm.endswith("lem2"):
            for name, default in (
                ("pruning", 1),
                ("max_conditions", None),
                ("epsilon", "auto"),
            ):
                if np.ndim(value := getattr(self, name)) or value != default:
                    raise ValueError(
                        f"algorithm={self.algorithm!r} fits every row, and takes no "
                        f"{name}. Use algorithm='covering'."
                    )
        elif self.approximation != "lower":
            raise ValueError("approximation is for algorithm='lem2' or 'mlem2'.")

    def _limits(self, sample: Sample) -> Limits:
        target = None
        if self.target_class is not None:
            assert sample.table.labels is not None
            labels = list(map(plain, sample.table.labels.classes))
            if plain(self.target_class) not in labels:
                raise ValueError(
                    f"target_class={self.target_class!r} is not one of the "
                    f"classes, {labels[:20]}."
                )
            target = labels.index(plain(self.target_class))
        return Limits(
            *(self.pruning, self.min_support, self.min_confidence),
            *(self.max_conditions, self.max_rules, target),
        )

    def _draft(
        self, sample: Sample, limits: Limits, threads: Threads = SERIAL
    ) -> list[Draft]:
        if self.algorithm == "covering":
            return induction.learn_covering(sample, limits, threads)
        if self.algorithm == "list":
            return induction.learn_list(sample, limits)
        if self.algorithm == "rows":
            radii = radii_of(sample.table, self.epsilon, self.scale)
            return induction.rules_from_rows(sample, radii, limits.target)
        return induction.learn_lem2(
            sample, self.algorithm, self.approximation, limits.target
        )

    def _learn(self, sample: Sample, threads: Threads) -> Model:
        limits, is_list = self._limits(sample), self.algorithm == "list"
        drafts, census = (
            self._draft(sample, limits, threads),
            Census.of(sample, is_list),
        )
        learn = partial(self._draft, limits=limits)
        optimism = induction.estimate_optimism(sample, learn, is_list, threads)
        is_ours = self.algorithm in ("covering", "list")
        drafts, rules = induction.settle(
            drafts, census, limits.on(sample), optimism, is_ours
        )
        model = census.model(
            drafts,
            rules,
            obeys_rules=is_ours or limits.target is not None,
            target=limits.target,
            optimism=optimism,
        )
        if self.algorithm == "rows" and isinstance(model.combiner, Vote):
            return replace(model, combiner=model.combiner.among_nearest())
        return model

    def _remodel(self, drafts: list[Draft], census: Census) -> Model:
        model = self._model
        if census.in_order:
            drafts = induction.with_last_else(drafts, census, model.target)
        counts = census.counts(drafts)
        rules = census.rules(
            drafts, counts, census.probabilities(drafts, counts, model.optimism)
        )
        others = (x.conditions and x.label != model.target for x in drafts)
        target = None if any(others) else model.target
        return census.model(drafts, rules, target=target, optimism=model.optimism)

    @classmethod
    def _parameters_of(cls, model: Model) -> dict[str, Any]:
        if isinstance(model.combiner, Points):
            raise ValueError(
                "This JSON holds a scorecard. Use RoughScorecardClassifier.from_json."
            )
        return {
            "algorithm": "list"
            if isinstance(model.combiner, FirstMatch)
            else "covering",
            "target_class": None
            if model.target is None
            else model.classes[model.target],
        }
