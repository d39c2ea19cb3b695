"""Why one row got its prediction."""

from dataclasses import dataclass, field
from typing import Any, Literal

from ..._records import show
from ..._typing import Array
from ._condition import conjunction
from ._rule import Rule

_SOURCES = {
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
        What was added besides. For a scorecard, the starting points. Otherwise the near
        misses' part for a full match, the classes of the training rows that no rule
        covers for a partial one, and for none the prior, updated by the training rows
        that met no condition either.
    probabilities : ndarray of shape (n_classes,)
        This row of ``predict_proba``: the sum of the votes and the baseline or, for a
        scorecard, its softmax.
    probability : float
        That of the predicted class.
    in_points : bool
        Whether it is a scorecard's.
    """

    prediction: Any
    match: Literal["full", "partial", "none"]
    rules: tuple[Rule, ...]
    indices: Array
    votes: Array
    baseline: Array
    probabilities: Array
    probability: float = field(default=float("nan"))
    in_points: bool = False

    def __repr__(self) -> str:
        lines = [
            f"{show(self.prediction)} (probability {self.probability:.2f}, "
            f"match: {self.match})"
        ]
        for rule, vote in zip(self.rules, self.votes.sum(axis=1), strict=True):
            lines.append(
                f"  {vote:+5.2f} for {show(rule.decision)}  "
                f"{conjunction(rule.conditions)}"
                if self.in_points
                else f"  {vote:4.0%}  {rule}"
            )
        if self.in_points:
            lines.append(f"  starting points, by class: {self.baseline.tolist()}")
        elif self.baseline.any():
            source = _SOURCES[self.match]
            lines.append(f"  {self.baseline.sum():4.0%}  {source}")
        return "\n".join(lines)
