"""The path of a selection."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from matplotlib.axes import Axes

from .._typing import Array
from ._base import Display, fitted_step, fitting_labels, literal, names_of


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
    ) -> None:
        self.scores = scores
        self.feature_names = feature_names
        self.target = target
        self.measure = measure
        self.stop_reason = stop_reason
        self.chance_levels = chance_levels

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
        ).plot(ax)

    def _figure_size(self) -> tuple[float, float]:
        return min(max(0.3 * len(self.scores), 7), 20), 5.5

    def _draw(self, ax: Axes) -> None:
        last = len(self.scores) - 1
        (self.line_,) = ax.plot(self.scores, marker="o", label="selected columns")
        if self.target is not None:
            label = "target: all columns"
            ax.axhline(self.target, color="0.4", linestyle="--", label=label)
        if self.chance_levels is not None:
            steps, gains = np.arange(1, last + 1), np.diff(self.scores)
            ax.bar(steps, gains, color="0.75", label="each column's own")
            ax.plot(steps, self.chance_levels, "--", color="C1", label="chance")
            ax.set_yscale("symlog", linthresh=1, linscale=0.3)
            ax.yaxis.set_major_formatter("{x:g}")
            ax.set_ylim(top=3 * max(self.scores.max(), 1))
        ax.plot(
            last,
            self.scores[-1],
            "o",
            color="C3",
            markersize=13,
            fillstyle="none",
            label=f"stop: {self.stop_reason.replace('_', ' ')}",
        )
        names = ["(none)", *map(literal, self.feature_names)]
        n_slots = round(1.3 * len(names))  # slanted labels need more room
        some, size = fitting_labels(ax, n_slots, axis=0)
        slant: Any = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
        ax.set_xticks(range(last + 1)[some], names[some], size=size, **slant)
        ax.set_xlabel("Columns added")
        ax.set_ylabel(self.measure[:1].upper() + self.measure[1:])
        ax.legend()
