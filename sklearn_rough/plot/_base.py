"""What the displays share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Self

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from .._typing import Array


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


def legend_above(ax: Axes) -> None:
    """Put the legend over the axes, where it can cover nothing."""
    ax.legend(
        loc="lower right",
        bbox_to_anchor=(1, 1),
        ncols=3,
        frameon=False,
        fontsize="small",
    )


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
