"""The rules of a classifier."""

from collections import Counter
from collections.abc import Sequence
from textwrap import fill
from typing import Any, Self

from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator

from .._rules import Rule
from .._rules.model import bounded
from ._base import RULE_WIDTH, Display, fitted_step, literal

MAX_CLASSES = 10  # as many as there are colours; the rest are grey
TOUCHING_PIXELS = 12  # points that are closer than about a digit's height share a label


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
        self.rules = rules
        self.n_labels = n_labels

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
        rules = fitted_step(classifier, "rules_").rules_
        return cls(rules=rules, n_labels=n_labels).plot(ax)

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
            supports[_conclusion(rule)] += rule.support  # type: ignore[assignment]
        largest = dict(supports.most_common(MAX_CLASSES))
        named = [label for label in supports if label in largest]
        handles = []
        for i, label in enumerate(named):
            own = [rule for rule in self.rules if _conclusion(rule) == label]
            handles.append(_scatter(ax, own, color=f"C{i}", zorder=2))
        others = [rule for rule in self.rules if _conclusion(rule) not in largest]
        if others:
            handles.append(_scatter(ax, others, color="0.8", zorder=1))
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
        """Label the points of the best-supported rules, and write those rules below."""
        ranked = sorted(range(len(self.rules)), key=lambda i: -self.rules[i].support)
        ax.autoscale_view()
        pixels = ax.transData.transform
        numbers_at: dict[tuple[float, float], list[str]] = {}
        lines = []
        for i in sorted(ranked[: self.n_labels]):
            rule = self.rules[i]
            point = rule.support, rule.confidence
            for other in numbers_at:
                if abs(pixels(other) - pixels(point)).max() < TOUCHING_PIXELS:
                    point = other
                    break
            numbers_at.setdefault(point, []).append(str(i))
            line = f"{i}: {literal(rule, 3 * RULE_WIDTH)}"
            lines.append(fill(line, RULE_WIDTH + 16, subsequent_indent=" " * 6))
        style: Any = {"textcoords": "offset points", "size": "small"}
        for point, numbers in numbers_at.items():
            ax.annotate(",".join(numbers), point, xytext=(4, 4), **style)
        below_axis: Any = {"xycoords": "axes fraction", "xytext": (0, -38), "va": "top"}
        ax.annotate("\n".join(lines), (0, 0), **below_axis, **style)


def _conclusion(rule: Rule) -> Any:
    return rule.decision if rule.bound == "==" else bounded(rule.decision, rule.bound)


def _scatter(ax: Axes, rules: list[Rule], color: str, zorder: int) -> Any:
    supports = [rule.support for rule in rules]
    confidences = [rule.confidence for rule in rules]
    return ax.scatter(supports, confidences, color=color, alpha=0.75, zorder=zorder)
