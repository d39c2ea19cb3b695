"""The reasons for one row's score."""

from dataclasses import replace
from typing import Any, Self

from matplotlib.axes import Axes
from sklearn.pipeline import Pipeline

from .._params import check_count
from .._records import shortened
from .._rules import Explanation
from ._base import Display
from ._labels import RULE_WIDTH, inches_of_rows, literal, rule_labels
from ._scorecard import draw_points, fitted_scorecard


class ContributionDisplay(Display):
    """What each column adds to one row's total on a scorecard, the largest first.

    Parameters
    ----------
    explanation : Explanation
        One row of a scorecard's `explain`.
    max_features : int or None, default=10
        How many columns to show. The others share one more bar.

    Attributes
    ----------
    ax_ : matplotlib Axes
        The axes drawn on.
    figure_ : matplotlib Figure
        Their figure.
    """

    def __init__(
        self, *, explanation: Explanation, max_features: int | None = 10
    ) -> None:
        self.explanation = explanation
        self.max_features = max_features

    @classmethod
    def from_estimator(
        cls,
        classifier: Any,
        X: Any,
        *,
        max_features: int | None = 10,
        ax: Axes | None = None,
    ) -> Self:
        """Plot the contributions of one row to a fitted scorecard.

        Parameters
        ----------
        classifier : estimator
            A fitted scorecard, or a pipeline or grid search that holds one.
        X : array-like or data frame of shape (1, n_features)
            The row, such as ``X[3:4]``, as `classifier` would get it to predict.
        max_features : int or None, default=10
            How many columns to show. The others share one more bar.
        ax : matplotlib Axes, default=None
            Where to draw. By default, on a new figure.

        Returns
        -------
        display : ContributionDisplay
            The plot and its data.
        """
        check_count(max_features, "max_features", optional=True)
        card = fitted_scorecard(classifier)
        row = _as_the_last_step_gets_it(classifier, X)
        # This also raises the right error for a card that was stored without them.
        n_rows = len(card.contributions(row))
        if n_rows != 1:
            raise ValueError(f"X must be one row, such as X[3:4]; it has {n_rows}.")
        return cls(explanation=card.explain(row)[0], max_features=max_features).plot(ax)

    def _bars(self) -> tuple[list[str], list[float]]:
        """Return the label and the points of each bar."""
        shown = self.explanation.reasons[: self.max_features]
        others = self.explanation.reasons[len(shown) :]
        cells = [[replace(cell, value=shortened(cell.value))] for cell, _ in shown]
        labels = rule_labels(cells, [""] * len(cells), RULE_WIDTH)
        points = [contribution for _, contribution in shown]
        if others:
            labels.append(f"{len(others)} more")
            points.append(sum(contribution for _, contribution in others))
        return labels, points

    def _figure_size(self) -> tuple[float, float]:
        return 9, 1.3 + inches_of_rows(self._bars()[0])

    def _draw(self, ax: Axes) -> None:
        explanation = self.explanation
        draw_points(ax, *self._bars())
        whom = literal(explanation.points_for)
        ax.set_xlabel(f"Points for {whom},\nagainst the average row")
        prediction = literal(explanation.prediction)
        ax.set_title(f"Predicted: {prediction} ({explanation.probability:.0%})")


def _as_the_last_step_gets_it(estimator: Any, X: Any) -> Any:
    """Pass X through all but the last step of any pipeline."""
    estimator = getattr(estimator, "best_estimator_", estimator)
    if not isinstance(estimator, Pipeline):
        return X
    if len(estimator) > 1:
        X = estimator[:-1].transform(X)
    return _as_the_last_step_gets_it(estimator[-1], X)
