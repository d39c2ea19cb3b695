"""What the displays share."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Self

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from .._typing import Array

NAME_WIDTH, RULE_WIDTH = 32, 72  # characters; longer labels crowd out the plot
SMALLEST_FONT = 5  # points; if labels would have to be smaller, only some are shown
FONT_PER_SLOT = 0.6  # a label's size as a share of its room, so that none touch
POINTS_PER_INCH = 72


class Display(ABC):
    """A plot and its data. Subclasses draw it, and may size its figure."""

    def plot(self, ax: Axes | None = None) -> Self:
        """Draw the plot.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw. By default, on a new figure.

        Returns
        -------
        self : object
            This display.
        """
        if ax is None:
            ax = plt.subplots(figsize=self._figure_size(), layout="constrained")[1]
        self.ax_, self.figure_ = ax, ax.figure
        self._draw(ax)
        return self

    def _figure_size(self) -> tuple[float, float]:
        return 7, 5

    @abstractmethod
    def _draw(self, ax: Axes) -> None: ...


def literal(value: Any, width: int = NAME_WIDTH) -> str:
    """Return a user's text as one short line that matplotlib will not read as math.

    Control characters, which an SVG cannot hold, are spelled out.
    """
    text = "".join(x if x.isprintable() else repr(x)[1:-1] for x in str(value))
    if len(text) > width:  # long names often differ only at the end
        text = f"{text[: width // 2]}\u2026{text[-(width // 2) :]}"
    return text.replace("$", r"\$")


def fitting_labels(ax: Axes, count: int, axis: int) -> tuple[slice, float]:
    """Return a slice of `count` labels that fits along an axis, and its font size."""
    length = ax.bbox.size[axis] * POINTS_PER_INCH / ax.figure.dpi
    size = FONT_PER_SLOT * length / max(count, 1)  # if all were shown
    step = math.ceil(SMALLEST_FONT / size)
    return slice(None, None, step), min(size * step, plt.rcParams["font.size"])


def label_rows(ax: Axes, labels: list[str]) -> None:
    """Name the bars of a plot, from the top down."""
    some, size = fitting_labels(ax, len(labels), axis=1)
    ax.set_yticks(range(len(labels))[some], labels[some], size=size)
    ax.set_ylim(max(len(labels), 1) - 0.4, -0.6)


def fitted_step(estimator: Any, attribute: str) -> Any:
    """Return the estimator, or the part of it, that has a fitted attribute."""
    check_is_fitted(estimator)
    if hasattr(estimator, attribute):
        return estimator
    if isinstance(estimator, Pipeline):
        for _, step in estimator.steps:
            if hasattr(step, attribute):
                return step
    for inner in ("best_estimator_", "selector_"):
        if getattr(estimator, inner, None) is not None:
            return fitted_step(getattr(estimator, inner), attribute)
    raise TypeError(f"{type(estimator).__name__} has no fitted {attribute} to plot.")


def names_of(selector: Any, given: Sequence[Any] | None) -> Array:
    """Return the given names of a selector's columns, or else those seen at fit."""
    n_features = selector.n_features_in_
    names = selector._encoder.names.display() if given is None else given
    if len(names) != n_features:
        raise ValueError(
            f"feature_names has {len(names)} entries for {n_features} columns."
        )
    return np.array([str(name) for name in names], object)
