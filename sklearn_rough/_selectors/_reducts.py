"""The selectors of the papers. Each is a choice of measure and of starting point."""

from functools import partial
from typing import Any, Literal

from sklearn.utils import Tags

from .. import _objectives as objectives
from .._estimator import with_parameters
from .._params import check_beta, check_option
from .._selection import Strategy
from .._table import Source
from ._reduct_base import ReductSelector, document_selector


@document_selector
class MetricReductSelector(ReductSelector):
    """Select the columns that tell the classes apart as well as all columns do.

    The measure is the metric ``d_E(B, B + d)``: the share of the pairs of rows that
    are related and of different classes. It is monotone on every table, so the result
    is an exact reduct with or without gaps.

    Parameters
    ----------
    heuristic : {"evidence", "metric", "entropy"}, default="evidence"
        How to choose columns. With "evidence", those that beat chance come first, the
        measure completes the reduct, and pruning drops the least evident first.
        "metric" is the paper's search, and "entropy" goes by conditional entropy
        among the columns that lower the metric. All end in a metric reduct.
    {parameters}

    Attributes
    ----------
    {attributes}

    References
    ----------
    Nguyen Long Giang, Nguyen Thanh Tung and Vu Duc Thi, "A new method for attribute
    reduction in incomplete decision tables using a metric" (in Vietnamese), 2012.

    Examples
    --------
    >>> from sklearn_rough import MetricReductSelector
    >>> from sklearn_rough.datasets import load_cars
    >>> cars = load_cars()
    >>> selector = MetricReductSelector(heuristic="metric").fit(cars.data, cars.target)
    >>> [cars.feature_names[j] for j in selector.reduct_]
    ['Size', 'Power']
    """

    _own_heuristics = ("metric", "entropy")

    def _strategy(self, supervised: bool) -> Strategy:
        if self.heuristic == "metric":
            return Strategy(objectives.Metric)
        return Strategy(
            objectives.Metric, order=(objectives.ConditionalEntropy,), must_improve=True
        )


@document_selector
@with_parameters
class PositiveRegionSelector(ReductSelector):
    """Select the columns that classify as many rows with certainty as all columns do.

    The measure is the dependency: the share of the rows whose granule holds one class
    only.

    Parameters
    ----------
    heuristic : {"evidence", "dependency"}, default="evidence"
        How to choose columns. With "evidence", those that beat chance come first, the
        measure completes the reduct, and pruning drops the least evident first.
        "dependency" is QuickReduct, with ties going to the lower entropy.
    beta : float, default=0.0
        Ziarko's variable precision: the share of other classes, below 0.5, that a
        granule may hold. Above 0 the measure is not monotone. At `tol=0` the result
        then has at least the dependency of all columns, and no single column can go
        without lowering the one that the search reached. A smaller set may exist.
    {parameters}

    Attributes
    ----------
    {attributes}

    Examples
    --------
    >>> from sklearn_rough import PositiveRegionSelector
    >>> X = [["red", 1, "a"], ["red", 2, "b"], ["blue", 1, "b"], ["blue", 2, "b"]]
    >>> selector = PositiveRegionSelector().fit(X, ["no", "yes", "yes", "yes"])
    >>> selector.reduct_, selector.score_path_
    (array([2]), array([0., 1.]))
    """

    _own_heuristics = ("dependency",)

    beta: float = 0.0

    def _takes_dask(self) -> bool:
        return super()._takes_dask() and not self.beta

    def _check_parameters(self, source: Source, supervised: bool) -> None:
        super()._check_parameters(source, supervised)
        check_beta(self.beta)

    def _strategy(self, supervised: bool) -> Strategy:
        measure: Any = objectives.Dependency
        if self.beta:
            measure = partial(objectives.VariablePrecision, beta=self.beta)
        return Strategy(measure, order=(measure, objectives.ConditionalEntropy))


@with_parameters
class _OptionallySupervised(ReductSelector):
    """A selector that has a form without a class too."""

    supervised: bool | Literal["auto"] = "auto"

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self.supervised is True
        return tags

    def _uses_labels(self) -> bool:
        check_option(self.supervised, "supervised", ("auto", True, False))
        return bool(self.supervised)


@document_selector
@with_parameters
class NeighborhoodEntropySelector(_OptionallySupervised):
    """Select columns by the entropy of their neighborhoods.

    With y, the search lowers the conditional entropy of the class. Without, it starts
    from the core and raises the entropy until it equals that of all columns.

    Parameters
    ----------
    heuristic : {"evidence", "entropy"}, default="evidence"
        How to choose columns. With "evidence", those that beat chance come first, the
        measure completes the reduct, and pruning drops the least evident first.
        "entropy" goes by the measure alone, as the search always does without y.
    entropy : {"shannon", "liang"}, default="shannon"
        The form of the entropy. Liang's conditional entropy is the measure of
        :class:`MetricReductSelector`.
    supervised : "auto" or bool, default="auto"
        "auto" uses y when it is given, True requires it, and False ignores it.
    {parameters}

    Attributes
    ----------
    core_ : ndarray of int
        Positions of the columns that are in every reduct. Only without y.
    {attributes}

    References
    ----------
    Lu Wenxia and Ma Yingcang, "Attribute reduction based on entropy in real-valued
    information systems" (in Chinese), 2014.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn_rough import NeighborhoodEntropySelector
    >>> X, y = load_wine(return_X_y=True)
    >>> NeighborhoodEntropySelector(epsilon=0.1).fit_transform(X, y).shape
    (178, 6)
    """

    _own_heuristics = ("entropy",)

    entropy: str = "shannon"

    def _strategy(self, supervised: bool) -> Strategy:
        check_option(self.entropy, "entropy", ("shannon", "liang"))
        is_liang = self.entropy == "liang"
        if supervised and is_liang:
            return Strategy(objectives.Metric)
        if supervised:
            return Strategy(objectives.ConditionalEntropy)
        entropy = objectives.LiangEntropy if is_liang else objectives.ShannonEntropy
        return Strategy(entropy, core_first=True)


@document_selector
class KnowledgeDistanceSelector(_OptionallySupervised):
    """Select columns by the knowledge distance between granules.

    With y, the search lowers the distance to the decision, ``D(B, B + d)``. Without,
    it starts from the core and adds the most significant column until the distance to
    the whole table, ``D(B, C)``, is 0.

    Parameters
    ----------
    heuristic : {"evidence", "distance"}, default="evidence"
        How to choose columns. With "evidence", those that beat chance come first, the
        measure completes the reduct, and pruning drops the least evident first.
        "distance" goes by the measure alone, as the search always does without y.
    supervised : "auto" or bool, default="auto"
        "auto" uses y when it is given, True requires it, and False ignores it.
    {parameters}

    Attributes
    ----------
    core_ : ndarray of int
        Positions of the columns that are in every reduct. Only without y.
    {attributes}

    References
    ----------
    Shi Kun, on extracting decision rules from incomplete information systems by
    knowledge distance (in Chinese).

    Examples
    --------
    >>> from sklearn_rough import KnowledgeDistanceSelector
    >>> from sklearn_rough.datasets import load_cars
    >>> cars = load_cars()
    >>> selector = KnowledgeDistanceSelector().fit(cars.data)
    >>> selector.get_feature_names_out(cars.feature_names).tolist()
    ['Price', 'Power', 'Size']
    """

    _own_heuristics = ("distance",)

    def _strategy(self, supervised: bool) -> Strategy:
        if supervised:
            return Strategy(objectives.DistanceToDecision)
        return Strategy(
            objectives.DistanceToTable,
            order=(objectives.StepDistance,),
            core_first=True,
        )
