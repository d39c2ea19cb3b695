"""The selector for prediction."""

from typing import Any

import numpy as np
from sklearn.utils import Tags

from .._estimator import INPUT_ATTRIBUTES, READING_PARAMETERS, fill_docstring
from .._params import check_option
from .._relations import summarise
from .._table import DEFAULT_MARKERS, Source
from ._base import CONSTRAINT_PARAMETERS, RUNNING_PARAMETERS, BaseSelector
from ._by_evidence import best_alone, search_by_evidence
from ._problem import Problem
from ._report import Findings


@fill_docstring(
    constraints=CONSTRAINT_PARAMETERS,
    reading=READING_PARAMETERS,
    running=RUNNING_PARAMETERS,
    attributes=INPUT_ATTRIBUTES,
)
class GranularSelector(BaseSelector):
    """Select the columns that predict the target, by the evidence of their granules.

    Each column is cut into granules. The search adds the one whose granules best
    explain what the columns so far leave open, alone or together with one of them,
    and stops when none does better than chance. It is deterministic, and linear in
    the rows. It takes classes or numbers as the target, and sparse matrices.

    Parameters
    ----------
    n_features_to_select : int, default=None
        Select exactly this many columns, in place of stopping at chance.
    target_type : {"auto", "classes", "numbers"}, default="auto"
        "auto" takes text, categories and booleans as classes. Whole numbers are
        classes if there are at most 20 values, or if they are the codes from 0 or 1
        upward with 5 rows or more each.
    {constraints}
    {reading}
    {running}

    Attributes
    ----------
    reduct_ : ndarray of int
        Positions of the selected columns, in the order of selection. They need not
        be a reduct in the strict sense.
    support_ : ndarray of bool of shape (n_features,)
        The columns that `transform` keeps: those or, if there are none, the best one.
    score_path_ : ndarray of shape (n_selected + 1,)
        The total evidence, in nats, of each prefix of `reduct_`, the empty one first.
    chance_levels_ : ndarray of shape (n_selected,)
        The evidence that the column of each step had to exceed to beat chance.
    measure_ : str
        "evidence".
    feature_importances_ : ndarray of shape (n_features,)
        Each column's share of the gains along `score_path_`.
    stop_reason_ : str
        "chance", "n_features_to_select", "one_class" or "no_usable_columns".
    target_type_ : {"classes", "numbers"}
        How y was read.
    {attributes}

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn_rough import GranularSelector
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> selector = GranularSelector(n_features_to_select=3).fit(X, y)
    >>> selector.target_type_, selector.get_feature_names_out().tolist()
    ('numbers', ['bmi', 'bp', 's5'])
    """

    def __init__(
        self,
        *,
        n_features_to_select: int | None = None,
        target_type: str = "auto",
        force_features: Any = None,
        feature_costs: Any = None,
        epsilon: Any = "auto",
        scale: str | None = "robust",
        categorical_features: Any = "auto",
        numeric_features: Any = None,
        missing: str = "auto",
        missing_values: Any = DEFAULT_MARKERS,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_features_to_select = n_features_to_select
        self.target_type = target_type
        self.force_features = force_features
        self.feature_costs = feature_costs
        self.epsilon = epsilon
        self.scale = scale
        self.categorical_features = categorical_features
        self.numeric_features = numeric_features
        self.missing = missing
        self.missing_values = missing_values
        self.n_jobs = n_jobs
        self.verbose = verbose

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _check_parameters(self, source: Source, supervised: bool) -> None:
        super()._check_parameters(source, supervised)
        check_option(self.target_type, "target_type", ("auto", "classes", "numbers"))
        if source.is_sparse and not (
            isinstance(self.epsilon, str) and self.epsilon == "auto"
        ):
            raise ValueError("A sparse matrix takes no epsilon. Leave it at 'auto'.")

    def _takes_dask(self) -> bool:
        return True

    def _reading_options(self) -> dict[str, Any]:
        is_auto = isinstance(self.epsilon, str) and self.epsilon == "auto"
        return {
            "target_type": self.target_type,
            "summarise": summarise if is_auto else None,
        }

    def _select(self, problem: Problem) -> None:
        evidence, size = problem.evidence(), self.n_features_to_select
        state = search_by_evidence(problem, evidence, size)
        columns = self._filled_up(list(state.columns), problem, evidence.usable)
        steps = np.zeros((len(columns), 3))
        steps[: len(state.columns)] = np.reshape(state.steps(), (-1, 3))
        self.target_type_ = "classes" if problem.table.numbers is None else "numbers"
        self.measure_, self.chance_levels_ = evidence.name, steps[:, 2]
        self.score_path_ = np.append(0, steps[:, 1].cumsum())
        self._share_out(columns, steps[:, 1])

        best = best_alone(problem, evidence)
        findings = Findings.of_evidence(state, columns or [best], self._why_filled())
        reason = "chance" if size is None else "n_features_to_select"
        self._keep(problem, columns, reason, findings)
