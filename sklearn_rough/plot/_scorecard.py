"""The points of a scorecard."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from matplotlib.axes import Axes

from .._rules import RoughScorecardClassifier, Rule
from .._rules.model import Points, conjunction
from ._base import RULE_WIDTH, Display, fitted_step, label_rows, literal

MAX_RULES = 40  # at a quarter of an inch each, they fill a page


class ScorecardDisplay(Display):
    """Each rule's points, the largest first. Of many rules, the largest 40 are shown.

    Parameters
    ----------
    rules : sequence of Rule
        Rules with points.
    classes : sequence
        The classes. If there are two, all points count for the second, as in print.

    Attributes
    ----------
    ax_ : matplotlib Axes
        The axes drawn on.
    figure_ : matplotlib Figure
        Their figure.
    """

    def __init__(self, *, rules: Sequence[Rule], classes: Sequence[object]) -> None:
        self.rules = rules
        self.classes = classes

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
        card = fitted_step(classifier, "rules_")
        if not isinstance(card, RoughScorecardClassifier):
            raise TypeError("These rules have no points. Use RuleDisplay.")
        return cls(rules=card.rules_, classes=list(card.classes_)).plot(ax)

    def _figure_size(self) -> tuple[float, float]:
        return 9, 1.5 + 0.25 * min(len(self.rules), MAX_RULES)

    def _draw(self, ax: Axes) -> None:
        rules = sorted(self.rules, key=lambda rule: -rule.weight)[:MAX_RULES]
        points = np.array([x.points for x in rules], float)
        if len(self.classes) == 2:
            whom = literal(self.classes[1])
            points *= [1 if x.decision == self.classes[1] else -1 for x in rules]
            texts = [conjunction(x.conditions) for x in rules]
        else:
            whom = "the rule's class"
            texts = [f"{conjunction(x.conditions)} -> {x.decision}" for x in rules]
        colors = np.where(points > 0, "C3", "C0")
        bars = ax.barh(np.arange(len(rules)), points, color=colors.tolist())
        ax.bar_label(bars, fmt=Points.as_text, padding=2, size="small")
        label_rows(ax, [literal(text, RULE_WIDTH) for text in texts])
        ax.axvline(0, color="0.2", linewidth=0.8)
        ax.margins(x=0.25)
        ax.set_xlabel(f"Points (log odds) for {whom}")
