"""The rules of a classifier."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator

from .._rules import Rule
from ._base import Display, fitted_step, literal


class RuleDisplay(Display):
    """Rules by support and confidence, coloured by class.

    Parameters
    ----------
    rules : sequence of Rule
        The rules.
    n_labels : int, default=10
        How many of the best-supported rules to mark with their position.

    Attributes
    ----------
    ax_ : matplotlib Axes
        The axes drawn on.
    figure_ : matplotlib Figure
        Their figure.
    """

    def __init__(self, *, rules: Sequence[Rule], n_labels: int = 10) -> None:
        self.rules, self.n_labels = rules, n_labels

    @classmethod
    def from_estimator(
        cls, classifier: Any, *, n_labels: int = 10, ax: Axes | None = None
    ) -> Self:
        """Plot the rules of a fitted classifier.

        Parameters
        ----------
        classifier : estimator
            A fitted classifier, or a pipeline or grid search that holds one.
        n_labels : int, default=10
            How many of the best-supported rules to mark with their position in
            ``rules_``.
        ax : matplotlib Axes, default=None
            Where to draw. By default, on a new figure.

        Returns
        -------
        display : RuleDisplay
            The plot and its data.
        """
        return cls(
            rules=fitted_step(classifier, "rules_").rules_, n_labels=n_labels
        ).plot(ax)

    def _draw(self, ax: Axes) -> None:
        by_class: dict[Any, list[tuple[float, float]]] = {}
        for rule in self.rules:
            by_class.setdefault(rule.decision, []).append(
                (rule.support, rule.confidence)
            )
        handles = [
            ax.scatter(
                *np.array(points).T,
                color=f"C{i}",
                marker="os^Dv"[i // 10 % 5],
                alpha=0.75,
            )
            for i, points in enumerate(by_class.values())
        ]
        ranked = sorted(enumerate(self.rules), key=lambda item: -item[1].support)
        for i, rule in ranked[: self.n_labels]:
            point = rule.support, rule.confidence
            ax.annotate(
                str(i), point, xytext=(4, 4), textcoords="offset points", size="small"
            )
        ax.set(xlabel="Support (training rows)", ylabel="Confidence")
        if handles:
            ax.set_xscale("log")
            ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
            ax.xaxis.set_major_formatter("{x:g}")
            ax.xaxis.set_minor_formatter("")
            # Text is set afterwards, since a legend drops labels that start with "_".
            columns = 1 + len(handles) // 13
            legend = ax.legend(
                handles, ["x"] * len(handles), title="Class", ncols=columns
            )
            for text, label in zip(legend.get_texts(), by_class, strict=True):
                text.set_text(literal(label))
