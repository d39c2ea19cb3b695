"""The classifier of rules with points."""

from typing import Any, Literal

from .._estimator import READING_PARAMETERS, fill_docstring
from .._params import check_count, check_number
from .._table import DEFAULT_MARKERS
from .._threads import Threads
from ._base import SHARED_ATTRIBUTES, SHARED_PARAMETERS, BaseRuleClassifier
from .induction import Census, Draft, Limits, Sample, learn_scorecard
from .model import Model, Points

# A scorecard's rules are broad, and are chosen for what they add rather than for their
# own confidence. So that needs a discount too small to be worth measuring on each
# table.
OPTIMISM = 0.5


@fill_docstring(
    shared=SHARED_PARAMETERS, reading=READING_PARAMETERS, attributes=SHARED_ATTRIBUTES
)
class RoughScorecardClassifier(BaseRuleClassifier):
    """Classify by a few short rules whose points add up to log odds.

    Each rule gives points to one class. A class's total is its starting points plus
    those of the rules that a row meets, and the probabilities are the softmax of the
    totals. Points are whole hundredths, so the printed card is exactly what predicts.

    Parameters
    ----------
    max_rules : "auto" or int, default="auto"
        The most rules. "auto" allows 24 conditions in all, times the root of one less
        than the number of classes. Either way, a rule is added only if it pays.
    max_conditions : int, default=3
        The most conditions in a rule. An interval counts as two.
    pruning : float, default=1.0
        How much evidence is asked of each condition. Larger values give fewer.
    {shared}
    {reading}

    Attributes
    ----------
    intercept_ : ndarray of shape (n_classes,)
        Each class's starting points. A rule's are in its `points`.
    {attributes}

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from sklearn_rough import RoughScorecardClassifier
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> card = RoughScorecardClassifier(max_rules=3).fit(X, y)
    >>> len(card.rules_), card.score(X, y) > 0.95
    (3, True)
    """

    def __init__(
        self,
        *,
        max_rules: int | Literal["auto"] = "auto",
        max_conditions: int = 3,
        pruning: float = 1.0,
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
        self.max_rules = max_rules
        self.max_conditions = max_conditions
        self.pruning = pruning
        self.selector = selector
        self.class_weight = class_weight
        self.n_jobs = n_jobs
        self.epsilon = epsilon
        self.scale = scale
        self.categorical_features = categorical_features
        self.numeric_features = numeric_features
        self.missing = missing
        self.missing_values = missing_values

    def _check_parameters(self) -> None:
        super()._check_parameters()
        if self.max_rules != "auto":
            check_count(self.max_rules, "max_rules")
        check_count(self.max_conditions, "max_conditions")
        check_number(self.pruning, "pruning", 0, 1e6)

    def _learn(self, sample: Sample, threads: Threads) -> Model:
        limits = Limits(
            self.pruning,
            max_conditions=self.max_conditions,
            max_rules=None if self.max_rules == "auto" else self.max_rules,
        )
        return self._remodel(learn_scorecard(sample, limits), Census.of(sample))

    def _remodel(self, drafts: list[Draft], census: Census) -> Model:
        return census.scorecard(drafts, OPTIMISM)

    def _adopt(self, model: Model) -> None:
        super()._adopt(model)
        assert isinstance(model.combiner, Points)
        self.intercept_ = model.combiner.start.copy()

    @classmethod
    def _parameters_of(cls, model: Model) -> dict[str, Any]:
        if not isinstance(model.combiner, Points):
            raise ValueError(
                "This JSON holds no scorecard. Use RoughRuleClassifier.from_json."
            )
        return {}
