"""The importances of columns."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from matplotlib.axes import Axes

from .._params import check_count
from .._typing import Array
from ._base import Display, fitted_step, legend_above, names_of
from ._labels import inches_of_rows, label_rows, name_labels


class ImportanceDisplay(Display):
    """The importance of the leading columns, and its spread over an ensemble.

    Parameters
    ----------
    importances : ndarray of shape (n_shown,)
        The importances, in the order to show them.
    spread : ndarray of shape (n_shown,) or None
        Their standard deviations, if they have any.
    feature_names : sequence of str of length n_shown
        The columns.
    selected : ndarray of bool of shape (n_shown,)
        Which of them were selected.

    Attributes
    ----------
    ax_ : matplotlib Axes
        The axes drawn on.
    figure_ : matplotlib Figure
        Their figure.
    """

    def __init__(
        self,
        *,
        importances: Array,
        spread: Array | None,
        feature_names: Sequence[str],
        selected: Array,
    ) -> None:
        self.importances = importances
        self.spread = spread
        self.feature_names = feature_names
        self.selected = selected

    @classmethod
    def from_estimator(
        cls,
        selector: Any,
        *,
        max_features: int | None = 20,
        feature_names: Sequence[Any] | None = None,
        ax: Axes | None = None,
    ) -> Self:
        """Plot the importances of a fitted selector.

        Parameters
        ----------
        selector : estimator
            A fitted selector, or a pipeline or grid search that holds one.
        max_features : int or None, default=20
            How many columns to show.
        feature_names : sequence, default=None
            A name for every column of X. By default, those seen in `fit`.
        ax : matplotlib Axes, default=None
            Where to draw. By default, on a new figure.

        Returns
        -------
        display : ImportanceDisplay
            The plot and its data.
        """
        check_count(max_features, "max_features", optional=True)
        selector = fitted_step(selector, "reduct_")
        shown = np.argsort(-selector.feature_importances_, kind="stable")[:max_features]
        spread = getattr(selector, "feature_importances_std_", None)
        return cls(
            importances=selector.feature_importances_[shown],
            spread=None if spread is None else spread[shown],
            feature_names=names_of(selector, feature_names)[shown].tolist(),
            selected=selector.get_support()[shown],
        ).plot(ax)

    def _figure_size(self) -> tuple[float, float]:
        return 7, min(1.5 + inches_of_rows(name_labels(self.feature_names)), 30)

    def _draw(self, ax: Axes) -> None:
        places = label_rows(ax, name_labels(self.feature_names))
        groups = (self.selected, "selected", "C0"), (~self.selected, "left out", "0.7")
        for mask, label, color in groups:
            if mask.any():
                widths = self.importances[mask]
                ax.barh(places[mask], widths, height=1.1, color=color, label=label)
        if self.spread is not None:
            errors = [np.minimum(self.spread, self.importances), self.spread]
            ax.errorbar(
                self.importances,
                places,
                xerr=errors,
                fmt="none",
                color="0.2",
                label="deviation over members",
            )
        ax.set_xlabel("Share of the importance")
        legend_above(ax)
