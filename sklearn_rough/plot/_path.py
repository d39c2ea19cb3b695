"""The path of a selection."""

from collections.abc import Sequence
from typing import Any, Self

from matplotlib.axes import Axes

from .._typing import Array
from ._base import Display, fitted_step, literal, names_of

_MAX_NAMED_STEPS = 40  # more names than this overlap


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
    ) -> None:
        self.scores, self.feature_names, self.target = scores, feature_names, target
        self.measure, self.stop_reason = measure, stop_reason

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
        ).plot(ax)

    def _draw(self, ax: Axes) -> None:
        last = len(self.scores) - 1
        (self.line_,) = ax.plot(self.scores, marker="o", label="selected columns")
        if self.target is not None:
            label = "target: all columns"
            ax.axhline(self.target, color="0.4", linestyle="--", label=label)
        stop = f"stop: {self.stop_reason.replace('_', ' ')}"
        ax.plot(
            last,
            self.scores[-1],
            "o",
            color="C3",
            markersize=13,
            fillstyle="none",
            label=stop,
        )
        if last <= _MAX_NAMED_STEPS:
            names = ["(none)", *map(literal, self.feature_names)]
            ax.set_xticks(
                range(last + 1), names, rotation=45, ha="right", rotation_mode="anchor"
            )
        ax.set(
            xlabel="Columns added", ylabel=self.measure[:1].upper() + self.measure[1:]
        )
        ax.legend()
