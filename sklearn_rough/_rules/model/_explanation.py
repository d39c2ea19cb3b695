"""Why one row got its prediction."""

from dataclasses import dataclass
from typing import Any, Literal

from ..._records import show
from ..._typing import Array
from ._combiners import Points
from ._condition import conjunction
from ._rule import Rule

_BASELINE_SOURCES = {
    "full": "all rules, by how nearly they are met",
    "partial": "rows that no rule covers",
    "none": "the prior",
}


@dataclass(frozen=True, eq=False)
class Explanation:
    """Why one row got its prediction.

    Parameters
    ----------
    prediction : object
        The predicted class.
    match : {"full", "partial", "none"}
        Whether the rules that counted were met in full, or in part because none was
        met in full. With "none" no rule counted.
    rules : tuple of Rule
        The rules that counted, the strongest first.
    indices : ndarray of shape (len(rules),)
        Their positions in ``rules_``.
    votes : ndarray of shape (len(rules), n_classes)
        What each of them added to each class: probability, or a scorecard's points.
    baseline : ndarray of shape (n_classes,)
        What was added besides the votes. For a scorecard, it is the starting points.
        Otherwise it depends on `match`. With "full", it is what all rules add by how
        nearly they are met. With "partial", it comes from the training rows that no
        rule covers. With "none", it is the prior, updated by the training rows that
        met no condition either.
    probabilities : ndarray of shape (n_classes,)
        This row of ``predict_proba``: the sum of the votes and the baseline or, for a
        scorecard, its softmax.
    probability : float
        The probability of the predicted class.
    in_points : bool
        Whether `votes` and `baseline` are a scorecard's points.
    """

    prediction: Any
    match: Literal["full", "partial", "none"]
    rules: tuple[Rule, ...]
    indices: Array
    votes: Array
    baseline: Array
    probabilities: Array
    probability: float = float("nan")
    in_points: bool = False

    def __repr__(self) -> str:
        lines = [
            f"{show(self.prediction)} (probability {self.probability:.2f}, "
            f"match: {self.match})"
        ]
        for rule, vote in zip(self.rules, self.votes.sum(axis=1), strict=True):
            if self.in_points:
                points = f"{Points.as_text(vote)} for {show(rule.decision)}"
                lines.append(f"  {points}  {conjunction(rule.conditions)}")
            else:
                lines.append(f"  {vote:4.0%}  {rule}")
        if self.in_points:
            lines.append(f"  starting points, by class: {self.baseline.tolist()}")
        elif self.baseline.any():
            source = _BASELINE_SOURCES[self.match]
            lines.append(f"  {self.baseline.sum():4.0%}  {source}")
        return "\n".join(lines)
