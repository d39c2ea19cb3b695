"""Each selector against the naive search, and the papers' results."""

from fractions import Fraction
from unittest import mock

import numpy as np
import pytest
import sklearn
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from sklearn_rough import (
    KnowledgeDistanceSelector,
    MetricReductSelector,
    NeighborhoodEntropySelector,
    PositiveRegionSelector,
)
from sklearn_rough._granules import Granulation, _tiles
from sklearn_rough._objectives import ConditionalEntropy, Metric
from sklearn_rough._search import prune

import naive
import real
import synthetic
from tables import REDUCT_SELECTORS, SMALL, cases

SELECTORS = {
    "metric": lambda: MetricReductSelector(heuristic="metric"),
    "metric by entropy": lambda: MetricReductSelector(heuristic="entropy"),
    "dependency": lambda: PositiveRegionSelector(heuristic="dependency"),
    "conditional shannon": lambda: NeighborhoodEntropySelector(heuristic="entropy"),
    "conditional liang": lambda: NeighborhoodEntropySelector(
        heuristic="entropy", entropy="liang"
    ),
    "distance to decision": lambda: KnowledgeDistanceSelector(heuristic="distance"),
    "shannon": lambda: NeighborhoodEntropySelector(supervised=False),
    "liang": lambda: NeighborhoodEntropySelector(entropy="liang", supervised=False),
    "distance to table": lambda: KnowledgeDistanceSelector(supervised=False),
}
UNSUPERVISED = ("shannon", "liang", "distance to table")


def definition(name, t):
    """Return a selector's loss, its value, and the rest of its naive search."""
    exact = {"monotone": t.is_equivalence()}

    def by_entropy(B, a):
        return t.metric([*B, a]) == t.metric(B), t.ratio_product([*B, a])

    def by_dependency(B, a):
        return t.boundary([*B, a]), t.ratio_product([*B, a])

    def by_significance(B, a):
        return -t.knowledge_distance([*B, a], B)

    return {
        "metric": (t.metric, t.metric, {}),
        "metric by entropy": (t.metric, t.metric, {"step": by_entropy}),
        "dependency": (
            t.boundary,
            lambda B: 1 - t.boundary(B),
            {"step": by_dependency},
        ),
        "conditional shannon": (t.ratio_product, t.conditional_entropy, exact),
        "conditional liang": (t.metric, t.metric, {}),
        "distance to decision": (t.distance_to_decision, t.distance_to_decision, exact),
        "shannon": (t.size_product, t.shannon_entropy, {"from_core": True}),
        "liang": (t.pairs, t.liang_entropy, {"from_core": True}),
        "distance to table": (
            t.distance_to_table,
            t.distance_to_table,
            {"from_core": True, "step": by_significance},
        ),
    }[name]


def check_selector(name, case, tol=Fraction(0)):
    assume(max(len(np.unique(x[~np.isnan(x)])) for x in case.X.T) > 1)
    table = case.naive(drop_blank_rows=name not in UNSUPERVISED)
    loss, value, options = definition(name, table)

    def good_enough(now, empty, goal):
        if name in ("shannon", "conditional shannon"):  # these losses are products
            p, q = tol.as_integer_ratio()
            return now**q <= empty**p * goal ** (q - p)
        return now <= goal + tol * (empty - goal)

    expected = naive.search(table, loss, good_enough=good_enough, **options)
    selector = SELECTORS[name]().set_params(tol=float(tol), **case.reading)
    selector.set_params(categorical_features=case.radii == 0).fit(case.mixed(), case.y)
    assert selector.reduct_.tolist() == expected
    path = [float(value(expected[:k])) for k in range(len(expected) + 1)]
    assert_allclose(selector.score_path_, path, atol=1e-9)
    assert_allclose(selector.full_score_, float(value(table.C)), atol=1e-9)
    if name in UNSUPERVISED:
        assert selector.core_.tolist() == table.core(loss)


@pytest.mark.parametrize("name", SELECTORS)
@given(cases(), st.sampled_from([0, 1024]))
def test_small_tables(name, case, working_memory):
    with sklearn.config_context(working_memory=working_memory):  # 0 keeps to tiles
        check_selector(name, case)


@pytest.mark.parametrize("name", SELECTORS)
@given(cases(columns=st.integers(3, 14), equivalence=False))
def test_counting_many_sets_at_once_changes_no_result(name, case):
    with (
        sklearn.config_context(working_memory=0),
        mock.patch.object(_tiles, "MIN_MANY_SETS_ROWS", 0),
    ):
        check_selector(name, case)


@pytest.mark.parametrize("make", [Metric, ConditionalEntropy])
@given(cases(columns=st.integers(6, 20)), st.floats(0, 1))
def test_pruning_by_passes_drops_what_pruning_one_by_one_does(make, case, share):
    columns = list(range(case.X.shape[1]))

    def pruned():
        measure = make(Granulation(*case.encoded()))
        goal = measure.loss(measure.empty.add(columns))
        limit = goal + int(share**3 * abs(measure.loss(measure.empty) - goal))
        return prune(measure, columns, limit)

    expected = pruned()
    with (
        sklearn.config_context(working_memory=0),
        mock.patch.object(_tiles, "MIN_MANY_SETS_ROWS", 0),
    ):
        assert pruned() == expected


@pytest.mark.slow
@pytest.mark.parametrize("name", SELECTORS)
@settings(max_examples=settings().max_examples // 8)
@given(cases(st.sampled_from([63, 65, 200, 511, 513]), st.integers(4, 9)))
def test_larger_tables(name, case):
    check_selector(name, case)


@pytest.mark.parametrize("name", SELECTORS)
@given(cases(SMALL, st.integers(3, 8)), st.sampled_from(["1/10", "1/3", "1/2", "1"]))
def test_approximate_reducts(name, case, tol):
    check_selector(name, case, Fraction(tol))


@pytest.mark.slow
@pytest.mark.parametrize("name", SELECTORS)
@pytest.mark.parametrize("workload", ["discrete", "incomplete", "numeric"])
def test_same_result_for_any_threads_row_order_and_memory(name, workload):
    X, y = getattr(synthetic, workload)(5000)
    expected = SELECTORS[name]().fit(X, y)
    order = np.random.default_rng(0).permutation(len(y))
    with sklearn.config_context(working_memory=1):
        other = SELECTORS[name]().set_params(n_jobs=3).fit(X[order], y[order])
    for attribute in ("reduct_", "score_path_", "epsilon_"):
        assert_array_equal(getattr(other, attribute), getattr(expected, attribute))


@pytest.mark.parametrize("selector", REDUCT_SELECTORS)
def test_a_step_without_gain_does_not_end_the_search(selector):
    X = np.array([[a, b, c] for a in (0, 1) for b in (0, 1) for c in (0, 1)])
    assert selector().fit(X, X[:, 1] ^ X[:, 2]).reduct_.tolist() == [1, 2]


def test_search_goes_past_a_bad_value_of_all_columns():
    # The last rows are known on one column only, so they join many granules.
    rng = np.random.default_rng(0)
    X = rng.integers(0, 4, (200, 8)).astype(float)
    y = (X[:, 3] > 1).astype(int)
    X[-6:, 1:] = np.nan
    selector = NeighborhoodEntropySelector(
        heuristic="entropy", missing="tolerance"
    ).fit(X, y)
    assert selector.reduct_.tolist() == [3, 0]
    assert selector.score_path_[-1] < selector.full_score_
    assert selector.stop_reason_ == "no_improvement"


@pytest.mark.parametrize(
    ("name", "size", "conflicts"),
    [
        ("lung-cancer", 4, 0),
        ("anneal", 9, 12),
        ("hepatitis", 5, 4),
        ("automobile", 3, 0),
        ("vote", 13, 692),
        ("credit-approval", 4, 0),
        *((name, None, None) for name in real.SHIPPED),
    ],
)
def test_the_metric_papers_sets(name, size, conflicts):
    X, y = real.typed(name)
    selector = MetricReductSelector(
        heuristic="metric", categorical_features="all", missing="tolerance"
    )
    table, reduct = naive.Table(real.as_codes(X), y), selector.fit(X, y).reduct_
    assert reduct.tolist() == naive.search(table, table.metric)
    if name not in real.SHIPPED:
        assert (len(reduct), table.metric(reduct) * len(y) ** 2) == (size, conflicts)
