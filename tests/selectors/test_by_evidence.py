"""What the evidence chooses, alone and as the start of an exact reduct."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from sklearn_rough import (
    GranularSelector,
    KnowledgeDistanceSelector,
    MetricReductSelector,
    NeighborhoodEntropySelector,
    PositiveRegionSelector,
)

import naive
import synthetic
from tables import CLASSIFIERS, REDUCT_SELECTORS, SELECTORS, cases, mixed_frame, name_of

each_selector = pytest.mark.parametrize("make", SELECTORS, ids=name_of)
by_evidence = pytest.mark.parametrize("make", [*REDUCT_SELECTORS, GranularSelector])


def chosen(X, y, size=None, **fit):
    return sorted(GranularSelector(n_features_to_select=size).fit(X, y, **fit).reduct_)


@pytest.mark.parametrize(
    ("make", "measure"),
    [
        (MetricReductSelector, "metric"),
        (PositiveRegionSelector, "boundary"),
        (NeighborhoodEntropySelector, "ratio_product"),
        (KnowledgeDistanceSelector, "distance_to_decision"),
    ],
)
@given(cases(st.integers(2, 70)), st.data())
def test_the_result_is_an_exact_minimal_reduct(make, measure, case, data):
    table = case.naive(drop_blank_rows=True)
    assume(table.n and table.usable)
    loss = getattr(table, measure)
    forced = data.draw(st.lists(st.sampled_from(table.C), max_size=1))
    costs = data.draw(st.sampled_from([None, np.arange(table.m) % 3]))
    selector = make(force_features=forced, feature_costs=costs, **case.reading)
    B = selector.fit(case.X, case.y).reduct_.tolist()
    assert B[: len(forced)] == forced
    assert loss(B) <= loss(table.C)
    assert all(loss(naive.without(B, a)) > loss(B) for a in B[len(forced) :])


@each_selector
def test_a_skewed_column_and_not_a_many_valued_one(make):
    rng = np.random.default_rng(1)
    X = pd.DataFrame(rng.normal(size=(1000, 6))).add_prefix("x")
    y = (X.x4 > 0) ^ (rng.random(1000) < 0.1)
    X = X.assign(x4=np.exp(3 * X.x4), x0=[f"T{i}" for i in rng.integers(0, 300, 1000)])
    assert make(n_features_to_select=1).fit(X, y).reduct_.tolist() == [4]


@pytest.mark.parametrize("make", SELECTORS[-2:], ids=name_of)
@pytest.mark.parametrize(
    "copy", [np.exp, lambda x: np.round(x / 3, 3), lambda x: x > 0]
)
def test_a_copy_takes_no_place(make, copy):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 6))
    y = 2 * X[:, 0] + X[:, 1] + 0.6 * X[:, 2] + rng.logistic(size=3000) > 0
    X[:, 5] = copy(X[:, 0])
    assert sorted(make(n_features_to_select=3).fit(X, y).reduct_) in (
        [0, 1, 2],
        [1, 2, 5],
    )


def test_a_column_of_many_telling_values_hides_no_other():
    rng = np.random.default_rng(0)
    area, X = rng.integers(0, 400, 6000), pd.DataFrame(rng.normal(size=(6000, 4)))
    y = 3 * rng.normal(size=400)[area] + 0.5 * X[2] + rng.logistic(size=6000) > 0
    X[4], X[5] = [f"a{i}" for i in area], [f"b{i * 7 % 400}" for i in area]
    assert GranularSelector().fit(X, y).reduct_.tolist() == [4, 2]


def test_an_xor_is_found_also_after_other_columns():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 40))
    xor = np.sign(X[:, 7] * X[:, 31])
    assert chosen(X, (xor > 0) ^ (rng.random(3000) < 0.1)) == [7, 31]
    assert chosen(X, 5 * X[:, 0] + 0.3 * xor + rng.normal(size=3000)) == [0, 7, 31]


@pytest.mark.parametrize("n_classes", [0, 2, 7, 60])
def test_noise_seldom_yields_a_column(n_classes):
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(size=(600, 10)), rng.random((600, 10)) < 0.02])
    shares = 1 / np.arange(1, n_classes + 1) ** 1.5
    targets = (
        rng.choice(n_classes, 600, p=shares / shares.sum()).astype(str).astype(object)
        + "c"
        if n_classes
        else rng.lognormal(size=600)
        for _ in range(20)
    )
    assert sum(len(chosen(X, y)) > 0 for y in targets) <= 2


def test_hundreds_of_classes():
    X = np.random.default_rng(0).integers(0, 6, (6000, 10))
    assert chosen(X, X[:, [1, 4, 8]] @ [36, 6, 1]) == [1, 4, 8]


@pytest.mark.parametrize(
    ("y", "expected"),
    [
        (np.arange(200) % 20 * 7, "classes"),
        (np.arange(200) % 40 + 1, "classes"),
        (np.arange(200) % 40 + 2, "numbers"),
        (np.arange(200) % 50, "numbers"),
        (np.arange(200) % 2 / 2, "numbers"),
        (pd.Series(np.arange(200) % 50, dtype="category"), "classes"),
        ([f"${i},000" for i in range(1, 201)], "numbers"),
        (["a", "b"] * 100, "classes"),
        (pd.to_timedelta(np.arange(200) % 3, "D"), "numbers"),
        (pd.date_range("2020-01-01", periods=200).strftime("%Y-%m-%d"), "numbers"),
    ],
)
def test_without_evidence_the_values_decide_the_target_type(y, expected):
    X = np.ones((200, 1))
    assert GranularSelector().fit(X, y).target_type_ == expected
    forced = GranularSelector(target_type="numbers").fit(X, np.arange(200) % 2)
    assert forced.target_type_ == "numbers"


@pytest.mark.parametrize("n_rows", [600, 12_000])
def test_whole_numbers_are_read_in_the_way_that_has_more_evidence(n_rows):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, 6))
    counts = rng.poisson(np.exp(1 + 0.15 * X[:, 1] + 0.15 * X[:, 4]))
    selector = GranularSelector(alpha=0.01).fit(X, counts)
    assert (selector.target_type_, sorted(selector.reduct_)) == ("numbers", [1, 4])
    codes = rng.integers(0, 25, n_rows)
    X[:, 2] += 3 * (codes % 2)
    selector.fit(X, 100 + 3 * codes)
    assert (selector.target_type_, sorted(selector.reduct_)) == ("classes", [2])


@pytest.mark.parametrize("make", [*SELECTORS, *CLASSIFIERS], ids=name_of)
def test_a_target_of_mostly_distinct_text_is_refused(make):
    X, y = np.arange(100)[:, None], [f"name {i % 90}" for i in range(100)]
    with pytest.raises(ValueError, match="mostly distinct: 80 of its 100 rows"):
        make().fit(X, y)


def test_a_wild_target_value_does_not_decide():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(500, 8))
    y = X[:, 3] + rng.normal(size=500)
    y[0] = 1e9
    assert chosen(X, y) == [3]
    with pytest.raises(ValueError, match="y contains NaN"):
        chosen(X, np.append(y[1:], np.nan))


@pytest.mark.parametrize(
    "kind", [sparse.csr_matrix, sparse.csc_array, sparse.coo_array]
)
def test_sparse_gives_what_dense_gives_and_stays_sparse(kind):
    rng = np.random.default_rng(0)
    X = rng.poisson(0.06, (1500, 700)) * 1.0
    y = X[:, [5, 50, 600]].sum(axis=1) + 0.3 * rng.normal(size=1500) > 0.5
    weights = np.arange(1500) % 3
    dense, found = (GranularSelector().fit(x, y, weights) for x in (X, kind(X)))
    assert sorted(found.reduct_[:3]) == [5, 50, 600]
    assert_array_equal(found.reduct_, dense.reduct_)
    assert_allclose(found.score_path_, dense.score_path_, rtol=1e-3)
    selected = found.transform(kind(X))
    assert_array_equal(selected.toarray(), dense.transform(X))
    assert_array_equal(found.inverse_transform(selected).toarray(), X * found.support_)


@pytest.mark.slow
@by_evidence
@pytest.mark.parametrize("workload", ["incomplete", "numeric"])
def test_threads_row_order_and_units_change_nothing(make, workload):
    X, y = getattr(synthetic, workload)(12_000)
    X, order = X[:, 5:35] + 0.5, np.random.default_rng(0).permutation(len(y))
    expected, other = make().fit(X, y), make(n_jobs=3).fit(X[order], y[order])
    assert_array_equal(other.reduct_, expected.reduct_)
    assert_array_equal(other.score_path_, expected.score_path_)
    assert other.report() == expected.report()
    rescaled = make().fit(X * np.geomspace(1.1e-6, 1.1, 30) + 0.013, y)
    assert_array_equal(rescaled.reduct_, expected.reduct_)


@by_evidence
def test_a_grid_over_epsilon_is_not_idle(make):
    rng = np.random.default_rng(0)
    X = rng.random((2000, 2))
    y = 4 * (abs(X[:, 0] - 0.3) < 0.1) + X[:, 1] * 3 + rng.logistic(size=2000) > 2
    firsts = [
        make(epsilon=e, n_features_to_select=1).fit(X, y).reduct_[0]
        for e in (0.05, 0.7)
    ]
    assert firsts == [0, 1]


@pytest.mark.parametrize("make", REDUCT_SELECTORS)
def test_a_count_and_auto_tol_follow_the_evidence(make):
    X, y = mixed_frame()
    y[::5] = "stays"
    granular = GranularSelector().fit(X, y)
    assert_array_equal(make(tol="auto").fit(X, y).reduct_, granular.reduct_)
    granular.set_params(n_features_to_select=4).fit(X, y)
    assert_array_equal(make(n_features_to_select=4).fit(X, y).reduct_, granular.reduct_)
    beats_chance = np.diff(granular.score_path_) > granular.chance_levels_
    assert beats_chance.tolist() == [True, True, False, False]
