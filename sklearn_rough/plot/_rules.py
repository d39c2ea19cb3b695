"""The rules of a classifier."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, Self

from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator
from matplotlib.transforms import ScaledTranslation
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from .._rules import Rule
from .._rules.model import bounded, conclusion
from ._base import Display, fitted_step
from ._labels import (
    INCHES_PER_LINE,
    POINTS_PER_INCH,
    fitting_labels,
    literal,
    n_lines,
    rule_labels,
)

MAX_CLASSES = 10  # as many as there are colours; the rest are grey
TEXT_WIDTH = 88  # the characters in a small font that fit below the plot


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

    def _labelled(self) -> list[int]:
        """Return the positions of the best-supported rules, in order."""
        ranked = sorted(range(len(self.rules)), key=lambda i: -self.rules[i].support)
        return sorted(ranked[: self.n_labels])

    def _texts(self) -> list[str]:
        """Return the labelled rules in writing, each after its position."""
        positions = self._labelled()
        conditions = [self.rules[i].conditions for i in positions]
        endings = [f"-> {conclusion(self.rules[i])}" for i in positions]
        labels = rule_labels(conditions, endings, TEXT_WIDTH)
        return [
            f"{i}: {label}".replace("\n", "\n      ")
            for i, label in zip(positions, labels, strict=True)
        ]

    def _figure_size(self) -> tuple[float, float]:
        return 8, 4.5 + INCHES_PER_LINE * n_lines(self._texts()).sum()

    def _draw(self, ax: Axes) -> None:
        ax.set(xlabel="Support (training rows)", ylabel="Confidence")
        if not self.rules:
            return
        self._draw_points(ax)
        self._number_points(ax)
        ax.annotate(
            "\n".join(self._texts()),
            (0, 0),
            xycoords="axes fraction",
            xytext=(0, -38),  # below the label of the x axis
            textcoords="offset points",
            va="top",
            size="small",
        )

    def _draw_points(self, ax: Axes) -> None:
        supports: Counter[Any] = Counter()
        for rule in self.rules:
            supports[_class_of(rule)] += rule.support  # type: ignore[assignment]
        largest = dict(supports.most_common(MAX_CLASSES))
        named = [label for label in supports if label in largest]
        handles = []
        for i, label in enumerate(named):
            own = [rule for rule in self.rules if _class_of(rule) == label]
            handles.append(_scatter(ax, own, color=f"C{i}", zorder=2))
        others = [rule for rule in self.rules if _class_of(rule) not in largest]
        if others:
            handles.append(_scatter(ax, others, color="0.8", zorder=1))
        ax.set_xscale("log")
        ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        ax.xaxis.set_major_formatter("{x:g}")
        ax.xaxis.set_minor_formatter("")
        # Text is set afterwards, since a legend drops labels that start with "_".
        legend = ax.legend(
            handles,
            ["x"] * len(handles),
            title="Class",
            fontsize="small",
            loc="upper left",
            bbox_to_anchor=(1, 1),
        )
        labels = [*named, f"{len(supports) - len(named)} others"]
        for text, label in zip(legend.get_texts(), labels, strict=False):
            text.set_text(literal(label))

    def _number_points(self, ax: Axes) -> None:
        """Put the numbers along the top, each with a line to its rule's point.

        Beside the points they would overlap, since good rules lie close together. They
        take the places that make the lines shortest in all, and such lines never cross.
        """
        labelled = [i for i in self._labelled() if self.rules[i].support > 0]
        n_digits = len(str(len(self.rules)))
        some, size = fitting_labels(ax, n_digits * len(labelled), axis=0)
        shown = labelled[some]
        if not shown:
            return
        points = [(self.rules[i].support, self.rules[i].confidence) for i in shown]
        width = ax.bbox.width * POINTS_PER_INCH / ax.figure.dpi
        n_places = max(int(width / (size * n_digits)), len(shown))
        places = [((k + 0.5) / n_places, 1) for k in range(n_places)]
        above = ax.transAxes + ScaledTranslation(0, 0.25, ax.figure.dpi_scale_trans)
        ax.autoscale_view()
        lengths = cdist(ax.transData.transform(points), above.transform(places))
        _, chosen = linear_sum_assignment(lengths)
        line = {"arrowstyle": "-", "color": "0.6", "linewidth": 0.6, "relpos": (0.5, 0)}
        for i, point, k in zip(shown, points, chosen, strict=True):
            ax.annotate(
                str(i),
                point,
                xytext=places[k],
                textcoords=above,
                ha="center",
                size=size,
                arrowprops=line,
            )


def _class_of(rule: Rule) -> Any:
    return rule.decision if rule.bound == "==" else bounded(rule.decision, rule.bound)


def _scatter(ax: Axes, rules: list[Rule], color: str, zorder: int) -> Any:
    supports = [rule.support for rule in rules]
    confidences = [rule.confidence for rule in rules]
    return ax.scatter(supports, confidences, color=color, alpha=0.75, zorder=zorder)
