"""The classifier of rules with points."""

from typing import Any, Literal

from .._estimator import READING_PARAMETERS, fill_docstring, with_parameters
from .._threads import Threads
from ._base import SHARED_ATTRIBUTES, SHARED_PARAMETERS, BaseRuleClassifier
from .induction import Draft, LabelledRows, Limits, Training, learn_scorecard
from .model import Model, Points

# A scorecard's rules are broad, and are chosen for what they add rather than for their
# own confidence. So their discount is small, and is not measured on each table. With
# this one, the rule benchmark's expected confidence is within 0.01 of the held-out one.
OPTIMISM = 0.5


@fill_docstring(
    shared=SHARED_PARAMETERS, reading=READING_PARAMETERS, attributes=SHARED_ATTRIBUTES
)
@with_parameters
class RoughScorecardClassifier(BaseRuleClassifier):
    """Classify by a few short rules whose points add up to log odds.

    Each rule gives points to one class. A class's total is its starting points plus
    those of the rules that a row meets, and the probabilities are the softmax of the
    totals. Points are whole hundredths, so the printed card is exactly what predicts.

    Parameters
    ----------
    max_rules : int, "auto" or None, default="auto"
        The most rules. "auto" and None allow 24 conditions in all, times the root of
        one less than the number of classes. A rule is only ever added if it pays.
    max_conditions : int or None, default=3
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

    max_rules: int | Literal["auto"] | None = "auto"
    max_conditions: int | None = 3

    def _learn(self, training: Training, threads: Threads) -> Model:
        limits = Limits(
            pruning=self.pruning,
            max_conditions=self.max_conditions,
            max_rules=self._max_rules(),
        )
        drafts = learn_scorecard(training, limits)
        return self._remodel(drafts, LabelledRows.of(training))

    def _remodel(self, drafts: list[Draft], labelled: LabelledRows) -> Model:
        return labelled.scorecard(drafts, OPTIMISM)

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
