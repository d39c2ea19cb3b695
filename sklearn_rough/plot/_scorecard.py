"""The points of a scorecard."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from matplotlib.axes import Axes

from .._records import show
from .._rules import RoughScorecardClassifier, Rule
from .._rules.model import Points
from ._base import Display, fitted_step
from ._labels import RULE_WIDTH, inches_of_rows, label_rows, literal, rule_labels

MAX_RULES = 40  # at a quarter of an inch each, they fill a page


class ScorecardDisplay(Display):
    """Each rule's points, the largest first. Of many rules, the largest 40 are shown.

    Parameters
    ----------
    rules : sequence of Rule
        Rules with points.
    classes : sequence
        The classes. If there are two, all points count for the second, as in print.
    start : float, default=None
        For two classes, the points that every row gets. The title shows them.

    Attributes
    ----------
    ax_ : matplotlib Axes
        The axes drawn on.
    figure_ : matplotlib Figure
        Their figure.
    """

    def __init__(
        self,
        *,
        rules: Sequence[Rule],
        classes: Sequence[object],
        start: float | None = None,
    ) -> None:
        self.rules = rules
        self.classes = classes
        self.start = start

    @classmethod
    def from_estimator(
        cls, classifier: RoughScorecardClassifier, *, ax: Axes | None = None
    ) -> Self:
        """Plot the points of a fitted scorecard.

        Parameters
        ----------
        classifier : estimator
            A fitted scorecard, or a pipeline or grid search that holds one.
        ax : matplotlib Axes, default=None
            Where to draw. By default, on a new figure.

        Returns
        -------
        display : ScorecardDisplay
            The plot and its data.
        """
        card = fitted_scorecard(classifier)
        is_binary = len(card.classes_) == 2
        start = float(Points.as_printed(card.intercept_)) if is_binary else None
        return cls(rules=card.rules_, classes=list(card.classes_), start=start).plot(ax)

    def _bars(self) -> tuple[list[str], list[float]]:
        """Return the label and the points of each bar."""
        rules = sorted(self.rules, key=lambda rule: -rule.weight)[:MAX_RULES]
        points = np.array([rule.points for rule in rules], float)
        if len(self.classes) == 2:
            points *= [1 if rule.decision == self.classes[1] else -1 for rule in rules]
            endings = [""] * len(rules)
        else:
            endings = [f"-> {show(rule.decision)}" for rule in rules]
        conditions = [rule.conditions for rule in rules]
        return rule_labels(conditions, endings, RULE_WIDTH), points.tolist()

    def _figure_size(self) -> tuple[float, float]:
        return 9, 1.3 + inches_of_rows(self._bars()[0])

    def _draw(self, ax: Axes) -> None:
        draw_points(ax, *self._bars())
        is_binary = len(self.classes) == 2
        whom = literal(self.classes[1]) if is_binary else "the rule's class"
        ax.set_xlabel(f"Points (log odds) for {whom}")
        notes = []
        if self.start is not None:
            notes.append(f"Every row starts at {Points.as_text(self.start)}")
        if len(self.rules) > MAX_RULES:
            notes.append(f"The largest {MAX_RULES} of {len(self.rules)} rules")
        ax.set_title("\n".join(notes))


def fitted_scorecard(estimator: Any) -> RoughScorecardClassifier:
    """Return the scorecard that an estimator is, or holds."""
    card = fitted_step(estimator, "rules_")
    if not isinstance(card, RoughScorecardClassifier):
        raise TypeError("These rules have no points. Use RuleDisplay.")
    return card


def draw_points(ax: Axes, labels: list[str], points: list[float]) -> None:
    """Draw a labelled bar for each number of points: gains in red, losses in blue."""
    places = label_rows(ax, labels)
    colors = ["C3" if x > 0 else "C0" for x in points]
    bars = ax.barh(places, points, height=1.1, color=colors)
    texts = [Points.as_text(Points.rounded(x)) for x in points]
    ax.bar_label(bars, texts, padding=2, size="small")
    ax.axvline(0, color="0.2", linewidth=0.8)
    ax.margins(x=0.3)
