"""The classifier of rules with points."""

from itertools import compress
from typing import Any, Literal

from narwhals.dependencies import is_dask_dataframe

from .._estimator import READING_PARAMETERS, fill_docstring, with_parameters
from .._params import warn
from .._relations import read_monotonic_constraints
from .._table import Table, as_label
from .._threads import Threads
from .._typing import Array
from ._base import SHARED_ATTRIBUTES, SHARED_PARAMETERS, BaseRuleClassifier
from .induction import Draft, LabelledRows, Learner, Limits, Training, learn_scorecard
from .model import Model, Points, contributions


@fill_docstring(
    shared=SHARED_PARAMETERS, reading=READING_PARAMETERS, attributes=SHARED_ATTRIBUTES
)
@with_parameters
class RoughScorecardClassifier(BaseRuleClassifier):
    """Classify by a few short rules whose points add up to log odds.

    Each rule gives points to one class. A class's total is its starting points plus
    those of the rules that a row meets, and the probabilities are the softmax of the
    totals. Points are whole hundredths, so the printed card is exactly what predicts.

    Rules use only columns that have some evidence, and their points are shrunk by how
    well they hold on held-out rows. A table of noise gives a card without rules.

    Parameters
    ----------
    max_rules : int, "auto" or None, default="auto"
        The most rules. With "auto" or None the limit is on conditions: in all,
        ``24 * sqrt(n_classes - 1)``, or 4 for each class if that is more. A rule is
        added only if its gain exceeds the cost that `pruning` sets.
    max_conditions : int or None, default=3
        The most conditions in a rule. An interval counts as two.
    pruning : float, default=1.0
        How much evidence is asked of each condition. Larger values give fewer. Below
        0.5, columns and categories are no longer screened, so the card fits noise too.
    monotonic_cst : array-like or dict, default=None
        For each column, or in a dict by name: 1 if the probability of the second class
        must never fall as the column rises, -1 if it must never rise, and 0 for
        neither. This holds for every possible row, gaps aside. It takes two classes,
        and numbers, dates, booleans or ordered categories.
    {shared}
    {reading}

    Attributes
    ----------
    intercept_ : ndarray of shape (n_classes,)
        Each class's starting points. A rule's are in its `points`.
    {attributes}

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from sklearn_rough import RoughScorecardClassifier
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> card = RoughScorecardClassifier(max_rules=3).fit(X, y)
    >>> len(card.rules_), card.score(X, y) > 0.95
    (3, True)
    """

    max_rules: int | Literal["auto"] | None = "auto"
    max_conditions: int | None = 3
    monotonic_cst: Any = None

    def _with_directions(self, table: Table) -> tuple[Table, Array | None]:
        table, directions = read_monotonic_constraints(table, self.monotonic_cst)
        if not directions.any():
            return table, None
        assert table.labels is not None
        n_classes = len(table.labels.classes)
        if n_classes > 2:
            raise ValueError(
                f"monotonic_cst takes two classes, but y has {n_classes}. For ordered "
                "classes, use RoughRuleClassifier(algorithm='domlem')."
            )
        if table.labels.ranks is not None and table.labels.ranks[0] == 1:
            higher, second = map(as_label, table.labels.classes)
            warn(
                f"monotonic_cst refers to {second!r}, the second of classes_, although "
                f"y ranks {higher!r} higher. To refer to that, pass y == {higher!r}."
            )
        return table, directions

    def _learn(self, training: Training, threads: Threads) -> Model:
        limits = Limits(
            pruning=self.pruning,
            max_conditions=self.max_conditions,
            max_rules=self._max_rules(),
        )
        learner = Learner(learn_scorecard, limits, has_points=True)
        drafts, optimism, shrinkage = learner.learn(training, threads)
        labelled = LabelledRows.of(training)
        model = labelled.scorecard(drafts, optimism, shrinkage)
        has_points = [rule.points != 0 for rule in model.rules]
        if all(has_points):
            return model
        return labelled.scorecard(
            list(compress(drafts, has_points)), optimism, shrinkage
        )

    def _remodel(self, drafts: list[Draft], labelled: LabelledRows) -> Model:
        assert isinstance(self._model.combiner, Points)
        shrinkage = self._model.combiner.shrinkage
        return labelled.scorecard(drafts, self._model.optimism, shrinkage)

    def decision_function(self, X: Any) -> Any:
        """Return each row's total points, which are log odds.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
            A table with the columns seen in `fit`.

        Returns
        -------
        totals : ndarray of shape (n_samples,) or (n_samples, n_classes)
            With two classes, the total for the second, as on the printed card. A Dask
            DataFrame gives a lazy Series or frame.
        """
        if is_dask_dataframe(X):
            return self._lazily(X, "decision_function")
        source = self._open_fitted(X)
        return self._model.totals(source, self._threads)

    def contributions(self, X: Any) -> Array:
        """Return what each column adds to each row's total, against the average row.

        These are exact Shapley values. A column that costs a row points which others
        earn has a contribution too.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
            A table with the columns seen in `fit`.

        Returns
        -------
        contributions : ndarray of shape (n_samples, n_features)
            With more than two classes there is a last axis for them. Over the columns,
            they add up to `decision_function` less its mean over the training rows.
        """
        source = self._open_fitted(X)
        return contributions(self._model, source, self._threads)

    def _adopt(self, model: Model) -> None:
        super()._adopt(model)
        assert isinstance(model.combiner, Points)
        self.intercept_ = model.combiner.start.copy()

    @classmethod
    def _parameters_of(cls, model: Model) -> dict[str, Any]:
        if not isinstance(model.combiner, Points):
            raise ValueError(
                "This JSON holds no scorecard. Use RoughRuleClassifier.from_json."
            )
        return {"monotonic_cst": model.directions}
