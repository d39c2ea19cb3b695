"""The path of a selection."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from matplotlib.axes import Axes

from .._typing import Array
from ._base import Display, fitted_step, legend_above, names_of
from ._labels import GAP_LINES, INCHES_PER_LINE, fitting_labels, n_lines, name_labels

CONFIRMED, UNCONFIRMED, FORCED = "confirmed", "may be chance", "forced"
COLORS = {CONFIRMED: "C2", UNCONFIRMED: "white", FORCED: "0.3"}
# The reasons to stop that would puzzle a reader of the legend.
STOPS = {"alpha": "all confirmed columns", "no_improvement": "target reached"}
SLANT = 2**0.5  # labels at 45 degrees need this much more room than upright ones


class SelectionPathDisplay(Display):
    """The measure as each column is added, with its target and the stopping point.

    Parameters
    ----------
    scores : ndarray of shape (n_selected + 1,)
        The measure of each prefix, the empty one first.
    feature_names : sequence of str of length n_selected
        The columns in the order of selection.
    target : float or None
        The measure of all columns, if the search has that as its goal.
    measure : str
        The measure's name.
    stop_reason : str
        Why the search ended.
    chance_levels : ndarray of shape (n_selected,), default=None
        The gain that each column had to exceed. If given, the gains are shown too.
    verdicts : sequence of str of length n_selected, default=None
        For each column, "confirmed", "may be chance" or "forced". If given, each
        column's point is coloured by it.

    Attributes
    ----------
    ax_ : matplotlib Axes
        The axes drawn on.
    figure_ : matplotlib Figure
        Their figure.
    line_ : matplotlib Line2D
        The path.
    """

    def __init__(
        self,
        *,
        scores: Array,
        feature_names: Sequence[str],
        target: float | None,
        measure: str,
        stop_reason: str,
        chance_levels: Array | None = None,
        verdicts: Sequence[str] | None = None,
    ) -> None:
        self.scores = scores
        self.feature_names = feature_names
        self.target = target
        self.measure = measure
        self.stop_reason = stop_reason
        self.chance_levels = chance_levels
        self.verdicts = verdicts

    @classmethod
    def from_estimator(
        cls,
        selector: Any,
        *,
        feature_names: Sequence[Any] | None = None,
        ax: Axes | None = None,
    ) -> Self:
        """Plot the path of a fitted selector.

        Parameters
        ----------
        selector : estimator
            A fitted selector, or a pipeline or grid search that holds one.
        feature_names : sequence, default=None
            A name for every column of X. By default, those seen in `fit`.
        ax : matplotlib Axes, default=None
            Where to draw. By default, on a new figure.

        Returns
        -------
        display : SelectionPathDisplay
            The plot and its data.
        """
        selector = fitted_step(selector, "score_path_")
        return cls(
            scores=selector.score_path_,
            feature_names=names_of(selector, feature_names)[selector.reduct_].tolist(),
            target=getattr(selector, "full_score_", None),
            measure=selector.measure_,
            stop_reason=selector.stop_reason_,
            chance_levels=getattr(selector, "chance_levels_", None),
            verdicts=_verdicts(selector),
        ).plot(ax)

    def _labels(self) -> tuple[list[str], float]:
        """Return the labels of the x axis, and how many lines of room they need."""
        labels = ["(none)", *name_labels(self.feature_names)]
        return labels, SLANT * len(labels) * (n_lines(labels).max() + GAP_LINES)

    def _figure_size(self) -> tuple[float, float]:
        width = 1.5 + INCHES_PER_LINE * self._labels()[1]
        return min(max(width, 7), 20), 6

    def _draw(self, ax: Axes) -> None:
        (self.line_,) = ax.plot(self.scores, marker="o", label="selected columns")
        if self.target is not None:
            label = "target: all columns"
            ax.axhline(self.target, color="0.4", linestyle="--", label=label)
        if self.chance_levels is not None:
            self._draw_gains(ax, self.chance_levels)
        if self.verdicts is not None:
            self._draw_verdicts(ax, np.array(self.verdicts, str))
        if not len(self.feature_names):
            centre: Any = {"transform": ax.transAxes, "ha": "center"}
            ax.text(0.5, 0.7, "No column was selected", **centre)
        stop = STOPS.get(self.stop_reason, self.stop_reason.replace("_", " "))
        ax.plot(
            len(self.scores) - 1,
            self.scores[-1],
            "o",
            color="C3",
            markersize=14,
            fillstyle="none",
            label=f"stop: {stop}",
        )
        labels, total_lines = self._labels()
        some, size = fitting_labels(ax, total_lines, axis=0)
        slant: Any = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
        ax.set_xticks(range(len(labels))[some], labels[some], size=size, **slant)
        ax.set_xlabel("Columns added")
        unit = "" if self.chance_levels is None else ", in nats on a log scale"
        ax.set_ylabel(self.measure[:1].upper() + self.measure[1:] + unit)
        legend_above(ax)

    def _draw_gains(self, ax: Axes, chance_levels: Array) -> None:
        steps = np.arange(1, len(self.scores))
        ax.bar(steps, np.diff(self.scores), color="0.75", label="each column's gain")
        ax.plot(steps, chance_levels, "--", color="C1", label="gain to beat chance")
        ax.set_yscale("symlog", linthresh=1, linscale=0.3)
        ax.yaxis.set_major_formatter("{x:g}")
        ax.set_ylim(top=3 * max(self.scores.max(), 1))

    def _draw_verdicts(self, ax: Axes, verdicts: Array) -> None:
        for verdict, color in COLORS.items():
            steps = 1 + np.flatnonzero(verdicts == verdict)
            if len(steps):
                style: Any = {"s": 60, "edgecolor": "0.2", "zorder": 3}
                scores = self.scores[steps]
                ax.scatter(steps, scores, color=color, label=verdict, **style)


def _verdicts(selector: Any) -> list[str] | None:
    """Return what the report says of each column on the path, if it has q-values."""
    report = selector.report()
    if report[0]["q_value"] is None:
        return None
    reasons = (report[column]["reason"] for column in selector.reduct_)
    return [x if x in (CONFIRMED, FORCED) else UNCONFIRMED for x in reasons]
