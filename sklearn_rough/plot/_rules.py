"""The rules of a classifier."""

from collections import Counter
from collections.abc import Sequence
from textwrap import fill
from typing import Any, Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator

from .._rules import Rule
from ._base import RULE_WIDTH, Display, fitted_step, literal

MAX_CLASSES = 10  # as many as there are colours; the rest are grey


class RuleDisplay(Display):
    """Rules by support and confidence, coloured by class.

    Parameters
    ----------
    rules : sequence of Rule
        The rules.
    n_labels : int, default=10
        How many of the best-supported rules to mark with their position, and to write
        out below the plot.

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
            ``rules_``, and to write out.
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

    def _figure_size(self) -> tuple[float, float]:
        return 7, 4.5 + 0.25 * min(self.n_labels, len(self.rules))

    def _draw(self, ax: Axes) -> None:
        ax.set(xlabel="Support (training rows)", ylabel="Confidence")
        if self.rules:
            self._draw_points(ax)
            self._write_out(ax)

    def _draw_points(self, ax: Axes) -> None:
        supports: Counter[Any] = Counter()
        for rule in self.rules:
            supports[rule.decision] += rule.support  # type: ignore[assignment]
        largest = dict(supports.most_common(MAX_CLASSES))
        named = [label for label in supports if label in largest]
        groups: list[list[Any]] = [[] for _ in range(len(named) + 1)]
        for rule in self.rules:
            place = named.index(rule.decision) if rule.decision in largest else -1
            groups[place].append((rule.support, rule.confidence))
        colors = [*(f"C{i}" for i in range(len(named))), "0.8"]
        handles = [
            ax.scatter(
                *np.array(points).T,
                color=color,
                alpha=0.75,
                zorder=2 - (i == MAX_CLASSES),
            )
            for i, (points, color) in enumerate(zip(groups, colors, strict=True))
            if points
        ]
        ax.set_xscale("log")
        ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        ax.xaxis.set_major_formatter("{x:g}")
        ax.xaxis.set_minor_formatter("")
        # Text is set afterwards, since a legend drops labels that start with "_".
        legend = ax.legend(
            handles, ["x"] * len(handles), title="Class", fontsize="small"
        )
        labels = [*named, f"{len(supports) - len(named)} others"]
        for text, label in zip(legend.get_texts(), labels, strict=False):
            text.set_text(literal(label))

    def _write_out(self, ax: Axes) -> None:
        ranked = sorted(enumerate(self.rules), key=lambda item: -item[1].support)
        shown = sorted(ranked[: self.n_labels], key=lambda item: item[0])
        ax.autoscale_view()
        marks: list[tuple[Any, list[str]]] = []  # points that touch share one mark
        for i, rule in shown:
            point = rule.support, rule.confidence
            place = ax.transData.transform(point)
            near = (
                x for x in marks if abs(ax.transData.transform(x[0]) - place).max() < 12
            )
            if (mark := next(near, None)) is None:
                marks.append(mark := (point, []))
            mark[1].append(str(i))
        style: Any = {"textcoords": "offset points", "size": "small"}
        for point, numbers in marks:
            ax.annotate(",".join(numbers), point, (4, 4), **style)
        texts = (f"{i}: {literal(rule, 3 * RULE_WIDTH)}" for i, rule in shown)
        key = "\n".join(
            fill(x, RULE_WIDTH + 16, subsequent_indent=" " * 6) for x in texts
        )
        ax.annotate(key, (0, 0), (0, -38), xycoords="axes fraction", va="top", **style)
