"""Plots of fitted selectors, grid searches and rules. These need matplotlib."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from ._params import check_count
from ._rules import Rule
from ._typing import Array

try:
    import matplotlib.pyplot as plt
    from matplotlib.axes import Axes
    from matplotlib.ticker import LogLocator, MaxNLocator
except ImportError as error:
    raise ImportError(
        "sklearn_rough.plot needs matplotlib. Install it, or the 'plot' extra."
    ) from error

__all__ = ["EpsilonDisplay", "ImportanceDisplay", "RuleDisplay", "SelectionPathDisplay"]

_MAX_NAMED_STEPS = 40


class _Display(ABC):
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
        self.ax_ = plt.subplots(layout="constrained")[1] if ax is None else ax
        self.figure_ = self.ax_.figure
        self._draw(self.ax_)
        return self

    @abstractmethod
    def _draw(self, ax: Axes) -> None: ...


def _literal(value: Any) -> str:
    """Keep matplotlib from reading a user's text as a formula."""
    return str(value).replace("$", r"\$")


def _fitted_step(estimator: Any, attribute: str) -> Any:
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
            return _fitted_step(getattr(estimator, inner), attribute)
    raise TypeError(f"{type(estimator).__name__} has no fitted {attribute} to plot.")


def _feature_names(selector: Any, given: Sequence[Any] | None) -> Array:
    n_features = selector.n_features_in_
    names = getattr(selector, "_frame_labels", None) if given is None else given
    names = [f"x{j}" for j in range(n_features)] if names is None else names
    if len(names) != n_features:
        raise ValueError(
            f"feature_names has {len(names)} entries for {n_features} columns."
        )
    return np.array([str(name) for name in names], object)


class SelectionPathDisplay(_Display):
    """The measure as each column is added, with its target and the stopping point.

    Parameters
    ----------
    scores : ndarray of shape (n_selected + 1,)
        The measure of each prefix, the empty one first.
    feature_names : sequence of str of length n_selected
        The columns in the order of selection.
    target : float
        The measure of all columns.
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
        target: float,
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
        selector = _fitted_step(selector, "score_path_")
        return cls(
            scores=selector.score_path_,
            feature_names=_feature_names(selector, feature_names)[
                selector.reduct_
            ].tolist(),
            target=selector.full_score_,
            measure=selector.measure_,
            stop_reason=selector.stop_reason_,
        ).plot(ax)

    def _draw(self, ax: Axes) -> None:
        last = len(self.scores) - 1
        (self.line_,) = ax.plot(self.scores, marker="o", label="selected columns")
        ax.axhline(
            self.target, color="0.4", linestyle="--", label="target: all columns"
        )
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
            names = ["(none)", *map(_literal, self.feature_names)]
            ax.set_xticks(
                range(last + 1), names, rotation=45, ha="right", rotation_mode="anchor"
            )
        ax.set(
            xlabel="Columns added", ylabel=self.measure[:1].upper() + self.measure[1:]
        )
        ax.legend()


class ImportanceDisplay(_Display):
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
        self.importances, self.spread = importances, spread
        self.feature_names, self.selected = feature_names, selected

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
        selector = _fitted_step(selector, "reduct_")
        shown = np.argsort(-selector.feature_importances_, kind="stable")[:max_features]
        spread = getattr(selector, "feature_importances_std_", None)
        return cls(
            importances=selector.feature_importances_[shown],
            spread=None if spread is None else spread[shown],
            feature_names=_feature_names(selector, feature_names)[shown].tolist(),
            selected=selector.get_support()[shown],
        ).plot(ax)

    def _draw(self, ax: Axes) -> None:
        places = np.arange(len(self.importances))
        groups = (self.selected, "selected", "C0"), (~self.selected, "left out", "0.7")
        for mask, label, color in groups:
            if mask.any():
                ax.barh(places[mask], self.importances[mask], color=color, label=label)
        if self.spread is not None:
            errors = [np.minimum(self.spread, self.importances), self.spread]
            label = "deviation over members"
            ax.errorbar(
                self.importances,
                places,
                xerr=errors,
                fmt="none",
                color="0.2",
                label=label,
            )
        ax.set_yticks(places, [_literal(name) for name in self.feature_names])
        ax.set(xlabel="Share of the importance", ylim=(len(places) - 0.4, -0.6))
        ax.legend(loc="lower right")


class EpsilonDisplay(_Display):
    """The cross-validated score, and the number of columns, against epsilon.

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
        self.epsilons, self.scores, self.spread, self.sizes = (
            epsilons,
            scores,
            spread,
            sizes,
        )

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
        names = {
            k for p in results["params"] for k in p if k.split("__")[-1] == "epsilon"
        }
        if len(names) != 1:
            raise ValueError(
                f"The search must vary one epsilon; it varies {sorted(names)}."
            )
        metric = search.refit if search.multimetric_ else "score"
        if f"mean_test_{metric}" not in results:
            raise ValueError("With several metrics, the search's refit must name one.")
        name, scores = names.pop(), results[f"mean_test_{metric}"]
        best: dict[str, int] = {}
        for i, parameters in enumerate(results["params"]):
            if name in parameters and not np.isnan(scores[i]):
                key = repr(parameters[name])
                best[key] = (
                    i if scores[i] > scores[best.setdefault(key, i)] else best[key]
                )
        rows = list(best.values())
        if all(isinstance(results["params"][i][name], Real) for i in rows):
            rows.sort(key=lambda i: results["params"][i][name])

        def size(row: int) -> int:
            parameters = clone(results["params"][row], safe=False)
            fitted = clone(search.estimator).set_params(**parameters).fit(X, y)
            return int(_fitted_step(fitted, "reduct_").get_support().sum())

        return cls(
            epsilons=[results["params"][i][name] for i in rows],
            scores=scores[rows],
            spread=results[f"std_test_{metric}"][rows],
            sizes=np.array([size(row) for row in rows]),
        ).plot(ax)

    def _draw(self, ax: Axes) -> None:
        numeric = all(isinstance(epsilon, Real) for epsilon in self.epsilons)
        x = (
            self.epsilons
            if numeric
            else [_literal(epsilon) for epsilon in self.epsilons]
        )
        ax.plot(x, self.scores, marker="o", color="C0")
        ax.fill_between(
            x,
            self.scores - self.spread,
            self.scores + self.spread,
            alpha=0.2,
            color="C0",
        )
        ax.set_xlabel("epsilon")
        ax.set_ylabel("Score: mean and deviation over folds", color="C0")
        self.size_ax_ = ax.twinx()
        self.size_ax_.plot(x, self.sizes, marker="s", linestyle="--", color="C1")
        self.size_ax_.set_ylabel("Columns selected", color="C1")
        self.size_ax_.set_ylim(0, 1.1 * self.sizes.max())
        self.size_ax_.yaxis.set_major_locator(MaxNLocator(integer=True))


class RuleDisplay(_Display):
    """Rules by support and confidence, coloured by class.

    Parameters
    ----------
    rules : sequence of Rule
        The rules.
    n_labels : int, default=10
        How many of the best-supported rules to mark with their position.

    Attributes
    ----------
    ax_ : matplotlib Axes
        The axes drawn on.
    figure_ : matplotlib Figure
        Their figure.
    """

    def __init__(self, *, rules: Sequence[Rule], n_labels: int = 10) -> None:
        self.rules, self.n_labels = rules, n_labels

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
            ``rules_``.
        ax : matplotlib Axes, default=None
            Where to draw. By default, on a new figure.

        Returns
        -------
        display : RuleDisplay
            The plot and its data.
        """
        return cls(
            rules=_fitted_step(classifier, "rules_").rules_, n_labels=n_labels
        ).plot(ax)

    def _draw(self, ax: Axes) -> None:
        by_class: dict[Any, list[tuple[float, float]]] = {}
        for rule in self.rules:
            by_class.setdefault(rule.decision, []).append(
                (rule.support, rule.confidence)
            )
        handles = [
            ax.scatter(
                *np.array(points).T,
                color=f"C{i}",
                marker="os^Dv"[i // 10 % 5],
                alpha=0.75,
            )
            for i, points in enumerate(by_class.values())
        ]
        ranked = sorted(enumerate(self.rules), key=lambda item: -item[1].support)
        for i, rule in ranked[: self.n_labels]:
            point = rule.support, rule.confidence
            ax.annotate(
                str(i), point, xytext=(4, 4), textcoords="offset points", size="small"
            )
        ax.set(xlabel="Support (training rows)", ylabel="Confidence")
        if handles:
            ax.set_xscale("log")
            ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
            ax.xaxis.set_major_formatter("{x:g}")
            ax.xaxis.set_minor_formatter("")
            # Text is set afterwards, since a legend drops labels that start with "_".
            columns = 1 + len(handles) // 13
            legend = ax.legend(
                handles, ["x"] * len(handles), title="Class", ncols=columns
            )
            for text, label in zip(legend.get_texts(), by_class, strict=True):
                text.set_text(_literal(label))
