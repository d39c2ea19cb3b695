"""A default reduct that a sample has guided is still exact and minimal."""

from unittest import mock

import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal

from sklearn_rough import (
    KnowledgeDistanceSelector,
    MetricReductSelector,
    NeighborhoodEntropySelector,
    PositiveRegionSelector,
)
from sklearn_rough._granules import _tiles
from sklearn_rough._selection import _guided, _result

import naive

LOSSES = {
    MetricReductSelector: naive.Table.metric,
    PositiveRegionSelector: naive.Table.boundary,
    NeighborhoodEntropySelector: naive.Table.conditional_entropy,
    KnowledgeDistanceSelector: naive.Table.distance_to_decision,
}
ROUNDING = 1e-9

pytestmark = pytest.mark.filterwarnings("ignore:.*chance:UserWarning")


@pytest.fixture(autouse=True)
def in_bulk():
    """Scale the limits down to small tables, and spy on the pruning in bulk."""
    with (
        mock.patch.multiple(
            _guided,
            MIN_GUIDED_ROWS=0,
            GUIDING_ROWS=24,
            MIN_CONFLICTING=3,
            longest_lists=lambda n: 4,
        ),
        mock.patch.object(_tiles, "MIN_MANY_SETS_ROWS", 0),
        mock.patch.object(
            _guided, "_pruned_in_bulk", wraps=_guided._pruned_in_bulk
        ) as spy,
    ):
        yield spy


def table_with_near_copies(seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(0, 30, (150, 7)).astype(float)
    X = np.hstack([X, X[:, :4] + (rng.random((150, 4)) < 0.05)])
    y = X[:, 0] + X[:, 1] + rng.normal(0, 6, 150) > 30
    X[rng.random(X.shape) < 0.05 * (seed % 2)] = np.nan
    return X, y


def fitted(make, X, y, radius, sample_weight=None, **parameters):
    selector = make(epsilon=radius, scale=None, missing="tolerance", **parameters)
    return selector.fit(X, y, sample_weight=sample_weight)


@pytest.mark.parametrize("make", LOSSES)
def test_it_is_exact_and_minimal(make, in_bulk):
    for seed, radius in enumerate([6, 10, 14, 14, 18, 18, 22, 22, 27, 27]):
        X, y = table_with_near_copies(seed)
        table = naive.Table(X, y, radius)
        selector = fitted(make, X, y, radius)
        reduct = selector.reduct_.tolist()

        loss = float(LOSSES[make](table, reduct))
        assert loss <= LOSSES[make](table, table.C) + ROUNDING
        for column in reduct:
            assert LOSSES[make](table, naive.without(reduct, column)) > loss + ROUNDING
        sets = [*(reduct[:k] for k in range(len(reduct) + 1)), table.C]
        expected = np.array([float(LOSSES[make](table, B)) for B in sets])
        if make is PositiveRegionSelector:
            expected = 1 - expected
        scores = [*selector.score_path_, selector.full_score_]
        assert_allclose(scores, expected, atol=ROUNDING)
    assert 0 < in_bulk.call_count < 10  # both ways were taken


@pytest.mark.parametrize("tol", [0.02, 0.3])
@pytest.mark.parametrize("forced", [[], [5, 9]])
def test_it_keeps_to_a_tolerance_and_to_forced_columns(tol, forced, in_bulk):
    X, y = table_with_near_copies(0)
    table = naive.Table(X, y, 18)
    selector = fitted(MetricReductSelector, X, y, 18, tol=tol, force_features=forced)
    reduct = selector.reduct_.tolist()
    goal = table.metric(table.C)
    limit = goal + tol * (table.metric([]) - goal)
    assert in_bulk.called
    assert reduct[: len(forced)] == forced
    assert table.metric(reduct) <= limit
    for column in reduct[len(forced) :]:
        assert table.metric(naive.without(reduct, column)) > limit
    assert selector.stop_reason_ == "tolerance"


def test_of_two_equal_columns_it_keeps_the_cheaper(in_bulk):
    X, y = table_with_near_copies(0)
    X = np.hstack([X[:, :7], X[:, :7]])
    for costs, kept in [([1, 5], range(7)), ([5, 1], range(7, 14))]:
        costs = np.repeat(costs, 7)
        selector = fitted(MetricReductSelector, X, y, 18, feature_costs=costs)
        assert set(selector.reduct_) == set(kept)
    assert in_bulk.call_count == 2


def test_variable_precision_is_guided_too(in_bulk):
    X, y = table_with_near_copies(2)
    table = naive.Table(X, y, 17)

    def dependency(B):
        share = np.array(table.s(B)) / table.g(B)
        return np.mean(np.minimum(share, 1 - share) <= 0.3 + ROUNDING)

    reduct = fitted(PositiveRegionSelector, X, y, 17, beta=0.3).reduct_.tolist()
    assert in_bulk.called
    assert dependency(reduct) >= dependency(table.C) > 0
    for column in reduct:
        assert dependency(naive.without(reduct, column)) < dependency(reduct)


@pytest.mark.parametrize("radius", [10, 18])
@pytest.mark.parametrize("make", [MetricReductSelector, NeighborhoodEntropySelector])
def test_it_depends_on_the_content_alone(make, radius):
    X, y = table_with_near_copies(1)
    rng = np.random.default_rng(0)
    weights = rng.integers(1, 4, len(y))
    expected = fitted(make, X, y, radius, weights).reduct_
    rows = rng.permutation(np.arange(len(y)).repeat(weights))
    assert_array_equal(fitted(make, X[rows], y[rows], radius).reduct_, expected)
    with sklearn.config_context(working_memory=0):
        assert_array_equal(fitted(make, X, y, radius, weights).reduct_, expected)


@pytest.mark.parametrize("n_distinct", [40, 4000])
def test_an_estimated_path_is_close_and_ends_exactly(n_distinct):
    rng = np.random.default_rng(0)
    X = rng.random((n_distinct, 4))[rng.integers(0, n_distinct, 4000)]
    y = X.sum(axis=1) + rng.normal(0, 0.3, 4000) > 2
    exact = fitted(NeighborhoodEntropySelector, X, y, 0.3).score_path_
    with (
        mock.patch.multiple(_result, EXACT_PATH_ROWS=0, ESTIMATING_ROWS=2000),
        mock.patch.object(_tiles, "LARGE_TABLE", 0),
    ):
        estimated = fitted(NeighborhoodEntropySelector, X, y, 0.3).score_path_
    assert len(exact) > 3
    assert estimated[-1] == exact[-1]
    assert estimated[1] != exact[1]
    assert_allclose(estimated, exact, atol=0.03)


def test_a_table_given_twice_over_is_guided_only_if_it_is_once(in_bulk):
    X, y = table_with_near_copies(0)
    for least, n_calls in [(151, 0), (150, 2)]:
        with mock.patch.object(_guided, "MIN_GUIDED_ROWS", least):
            fitted(MetricReductSelector, np.vstack([X, X]), np.tile(y, 2), 18)
            fitted(MetricReductSelector, X, y, 18, np.full(len(y), 2))
        assert in_bulk.call_count == n_calls


def test_columns_that_the_sample_leaves_out_come_by_their_cost(in_bulk):
    rng = np.random.default_rng(0)
    X = rng.integers(0, 100, (300, 40)).astype(float)
    y = X[:, -1] + rng.normal(0, 30, 300) > 50
    X[:100] = 0  # these conflict under any columns, so the relation stays dense
    costs = np.repeat([100, 1], 20)
    with mock.patch.object(
        _guided, "_best_prefix_pruned", wraps=_guided._best_prefix_pruned
    ) as spy:
        fitted(MetricReductSelector, X, y, 15, feature_costs=costs)
    unguided = set(in_bulk.call_args.args[1]) - set(spy.call_args.args[-1])
    assert min(unguided) >= 20


def test_the_guide_stops_at_the_tolerance():
    rng = np.random.default_rng(0)
    X = rng.integers(0, 30, (300, 40))
    with mock.patch.object(
        _guided, "_best_prefix_pruned", wraps=_guided._best_prefix_pruned
    ) as spy:
        reduct = fitted(MetricReductSelector, X, X[:, 0] > 15, 20, tol=0.7).reduct_
    guided = spy.call_args.args[-1]
    assert len(reduct) <= len(guided) < 10


def test_the_sample_owes_nothing_to_the_names_of_groups():
    X, y = table_with_near_copies(0)
    groups = np.arange(len(y)) // 2
    with mock.patch.object(_guided, "Dependency", wraps=_guided.Dependency) as spy:
        for names in (groups, 99 - groups):
            MetricReductSelector(epsilon=0.5).fit(X, y, groups=names)
    one, other = (call.args[0].counted_rows for call in spy.call_args_list)
    assert_array_equal(one, other)
