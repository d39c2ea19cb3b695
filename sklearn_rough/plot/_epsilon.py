"""A grid search over the radius."""

from collections.abc import Sequence
from numbers import Real
from typing import Any, Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from .._typing import Array
from ._base import Display, fitted_step
from ._labels import fitting_labels, literal


class EpsilonDisplay(Display):
    """The cross-validated score, and the number of columns, against epsilon.

    A ring marks the best score.

    Parameters
    ----------
    epsilons : sequence
        The values that were tried.
    scores : ndarray of shape (n_epsilons,)
        The mean score of each.
    spread : ndarray of shape (n_epsilons,)
        Its standard deviation over the folds.
    sizes : ndarray of shape (n_epsilons,)
        The number of columns that each selects.

    Attributes
    ----------
    ax_ : matplotlib Axes
        The axes of the score.
    size_ax_ : matplotlib Axes
        Their twin, for the size.
    figure_ : matplotlib Figure
        Their figure.
    """

    def __init__(
        self, *, epsilons: Sequence[Any], scores: Array, spread: Array, sizes: Array
    ) -> None:
        self.epsilons = epsilons
        self.scores = scores
        self.spread = spread
        self.sizes = sizes

    @classmethod
    def from_search(
        cls, search: Any, X: Any, y: Any, *, ax: Axes | None = None
    ) -> Self:
        """Plot a fitted grid search over a selector's `epsilon`.

        Where other parameters were searched too, each epsilon has its best ones.

        Parameters
        ----------
        search : GridSearchCV or RandomizedSearchCV
            A fitted search. With several metrics, its `refit` names the one to plot.
        X : array-like or data frame of shape (n_samples, n_features)
            The table that was searched on. A search keeps no sizes, so the estimator
            is fitted on it once more for each epsilon.
        y : array-like of shape (n_samples,)
            Its classes.
        ax : matplotlib Axes, default=None
            Where to draw. By default, on a new figure.

        Returns
        -------
        display : EpsilonDisplay
            The plot and its data.
        """
        check_is_fitted(search, "cv_results_")
        results = search.cv_results_
        trials = results["params"]
        varied = {name for trial in trials for name in trial}
        names = {name for name in varied if name.split("__")[-1] == "epsilon"}
        if len(names) != 1:
            raise ValueError(
                f"The search must vary one epsilon; it varies {sorted(names)}."
            )
        metric = search.refit if search.multimetric_ else "score"
        if f"mean_test_{metric}" not in results:
            raise ValueError("With several metrics, the search's refit must name one.")
        name = names.pop()
        scores = results[f"mean_test_{metric}"]
        best: dict[str, int] = {}  # the best trial of each epsilon, by its repr
        for i, trial in enumerate(trials):
            if name in trial and not np.isnan(scores[i]):
                key = repr(trial[name])
                if key not in best or scores[i] > scores[best[key]]:
                    best[key] = i
        rows = list(best.values())
        if all(isinstance(trials[i][name], Real) for i in rows):
            rows.sort(key=lambda i: trials[i][name])

        def size(row: int) -> int:
            parameters = clone(trials[row], safe=False)
            fitted = clone(search.estimator).set_params(**parameters).fit(X, y)
            return int(fitted_step(fitted, "reduct_").get_support().sum())

        return cls(
            epsilons=[trials[i][name] for i in rows],
            scores=scores[rows],
            spread=results[f"std_test_{metric}"][rows],
            sizes=np.array([size(row) for row in rows]),
        ).plot(ax)

    def _draw(self, ax: Axes) -> None:
        # Grids are often uneven, so each epsilon gets the same room.
        x = np.arange(len(self.epsilons))
        labels = [
            f"{e:.3g}" if isinstance(e, float) else literal(e) for e in self.epsilons
        ]
        some, size = fitting_labels(ax, sum(map(len, labels)), axis=0)
        ax.set_xticks(x[some], labels[some], size=size)
        ax.plot(x, self.scores, marker="o", color="C0")
        best = self.scores.argmax()
        ax.plot(
            best, self.scores[best], "o", color="C3", markersize=14, fillstyle="none"
        )
        low, high = self.scores - self.spread, self.scores + self.spread
        ax.fill_between(x, low, high, alpha=0.2, color="C0")
        ax.set_xlabel("epsilon")
        ax.set_ylabel("Score: mean and deviation over folds", color="C0")
        self.size_ax_ = ax.twinx()
        self.size_ax_.plot(x, self.sizes, marker="s", linestyle="--", color="C1")
        self.size_ax_.set_ylabel("Columns selected", color="C1")
        self.size_ax_.set_ylim(0, 1.1 * self.sizes.max())
        self.size_ax_.yaxis.set_major_locator(MaxNLocator(integer=True))
