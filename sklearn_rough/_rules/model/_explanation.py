"""Why one row got its prediction."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

from ..._records import shortened, show
from ..._typing import Array
from ._combiners import Points
from ._condition import Condition, conjunction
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
    points_for : object
        The class that a scorecard's `reasons` are for: the second of two, as on the
        card, and otherwise the predicted one.
    reasons : tuple of (Condition, float)
        For each of a scorecard's columns, the row's value and its contribution, the
        largest in size first. They include points that the row failed to earn. Among
        more than two classes, the other classes' mean contribution is subtracted.
    note : str
        What the row's gaps counted as, if any took its column's typical value.
    bounds : tuple or None
        Under "domlem", the lowest and the highest class that the rules allow. Those
        decide the probabilities, so the `votes` are 0.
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
    points_for: Any = None
    reasons: tuple[tuple[Condition, float], ...] = ()
    note: str = ""
    bounds: tuple[Any, Any] | None = None

    def __repr__(self) -> str:
        title = (
            f"{show(self.prediction)} (probability {self.probability:.2f}, "
            f"match: {self.match})"
        )
        lines = self._as_points() if self.in_points else self._as_votes()
        if self.bounds is not None:
            lowest, highest = map(show, self.bounds)
            title += f"\nAt least {lowest}, and at most {highest}"
            lines = (f"  {rule}" for rule in self.rules)
        return "\n".join([title, *lines, self.note]).rstrip()

    def _as_votes(self) -> Iterator[str]:
        for rule, vote in zip(self.rules, self.votes.sum(axis=1), strict=True):
            yield f"  {vote:4.0%}  {rule}"
        if self.baseline.any():
            yield f"  {self.baseline.sum():4.0%}  {_BASELINE_SOURCES[self.match]}"

    def _as_points(self) -> Iterator[str]:
        whom = show(self.points_for)
        if self.reasons:
            yield f"Points for {whom}, against the average row:"
        for cell, points in self.reasons:
            shown = replace(cell, value=shortened(cell.value))
            yield f"  {Points.as_text(Points.rounded(points))}  {shown}"
        if len(self.baseline) != 2:
            yield f"Points on the card, from {self.baseline.tolist()} by class:"
            for rule, vote in zip(self.rules, self.votes.sum(axis=1), strict=True):
                earned = f"{Points.as_text(vote)} for {show(rule.decision)}"
                yield f"  {earned}  {conjunction(rule.conditions, Points.ALWAYS)}"
            return
        yield f"Points for {whom} on the card:"
        yield f"  {Points.as_text(Points.as_printed(self.baseline))}  {Points.ALWAYS}"
        for rule, vote in zip(self.rules, Points.as_printed(self.votes), strict=True):
            conditions = conjunction(rule.conditions, Points.ALWAYS)
            yield f"  {Points.as_text(vote)}  {conditions}"
