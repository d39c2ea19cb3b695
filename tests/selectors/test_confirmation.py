"""q-values, `alpha`, the size on small tables, and what a report claims."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import load_wine
from sklearn.utils.class_weight import compute_sample_weight

from sklearn_rough import (
    DecisionTable,
    DiscernibilityDiscretizer,
    FuzzyRoughSelector,
    GranularSelector,
    MetricReductSelector,
    PositiveRegionSelector,
    RoughRuleClassifier,
    RoughScorecardClassifier,
)
from sklearn_rough.datasets import load_cars, make_customers

from tables import SELECTORS, confirmed, name_of, planted

each_selector = pytest.mark.parametrize(
    "make", [*SELECTORS, FuzzyRoughSelector], ids=name_of
)


# So few rows seldom tell a weak column from a close neighbour.
@pytest.mark.parametrize(("correlation", "power"), [(0, 0.85), (0.8, 0.15)])
def test_the_share_of_false_columns_is_at_most_alpha(correlation, power):
    false, found = [], []
    for seed in range(40):
        X, y = planted(seed, effects=[0.55] * 6, correlation=correlation)
        is_true = GranularSelector(alpha=0.1).fit(X, y).reduct_ % 5 == 0
        false.append((~is_true).sum() / max(len(is_true), 1))
        found.append(is_true.sum() / 6)
    assert np.mean(false) <= 0.1
    assert np.mean(found) >= power


def real_column_and_its_follower(n_rows):
    """The band is a noisy quartile of x, so it adds nothing to it."""
    rng = np.random.default_rng(0)
    x, blur, noise = rng.normal(size=(3, n_rows))
    band = pd.qcut(x + blur, 4, labels=list("abcd"))
    X = pd.DataFrame({"x": x, "band": band, "noise": noise})
    return X, 2 * x + rng.logistic(size=n_rows) > 0


@pytest.mark.parametrize("epsilon", [0.3, {"x": 2}], ids=["wide", "all alike"])
@pytest.mark.parametrize("make", SELECTORS, ids=name_of)
def test_a_wide_radius_does_not_change_the_q_values(make, epsilon):
    X, y = real_column_and_its_follower(2000)
    found, expected = (
        [x["q_value"] for x in make(epsilon=e).fit(X, y).report()]
        for e in (epsilon, "auto")
    )
    assert_allclose(found, expected, rtol=0.05, atol=1e-9)
    assert found[0] < 1e-9
    assert found[1] > 0.1


@pytest.mark.parametrize("epsilon", [0.3, 2])
def test_a_wide_radius_does_not_change_what_is_confirmed_in_a_long_table(epsilon):
    X, y = real_column_and_its_follower(12_000)
    selector = GranularSelector(alpha=0.01, epsilon=epsilon).fit(X, y)
    assert selector.reduct_.tolist() == confirmed(selector) == [0]
    report = MetricReductSelector(epsilon=epsilon).fit(X, y).report()
    assert [x["q_value"] <= 0.01 for x in report] == [True, False, False]


def test_strong_columns_are_told_from_their_close_neighbours():
    X, y = planted(0, n_rows=3000, effects=[1] * 6, correlation=0.8)
    assert sorted(GranularSelector(alpha=0.01).fit(X, y).reduct_) == [*range(0, 30, 5)]


def test_a_column_that_cannot_be_told_from_its_rival_is_only_called_related():
    rng = np.random.default_rng(0)
    cause = rng.normal(size=200)
    X = rng.normal(size=(200, 10))
    X[:, :8] = cause[:, None] + 0.25 * X[:, :8]
    y = cause + rng.logistic(size=200) > 0
    kept = [x for x in GranularSelector().fit(X, y).report() if x["kept"]]
    assert kept
    for record in kept:
        assert record["reason"].endswith(
            "is related to the target, but what it adds may be chance"
        )


def test_the_copy_of_a_weak_column_is_not_called_noise():
    X, y = make_customers()
    selector = GranularSelector().fit(X[:400].drop(columns="customer_id"), y[:400])
    reasons = {x["feature"]: x["reason"] for x in selector.report()}
    assert reasons["yearly_fee"] == "adds nothing beside monthly_fee"


def test_a_lucky_step_that_is_taken_back_is_not_called_redundant():
    X, y = planted(0, effects=[2, 0.55])
    record = GranularSelector().fit(X, y).report()[5]
    assert record["gain"] > 1
    assert (record["kept"], record["reason"]) == (False, "no better than chance")


def test_columns_that_mask_each_other_do_not_all_fail():
    X, y = load_wine(return_X_y=True)
    assert {6, 12} <= set(confirmed(GranularSelector().fit(X, y)))


def test_alpha_keeps_just_the_columns_up_to_it_and_changes_no_q_value():
    X, y = planted(0, effects=[1, 0.5, 0.4, 0.3, 0.3, 0.2])
    q_values, sizes = GranularSelector().fit(X, y).q_values_, []
    for alpha in (0, 1e-6, 0.05, 0.9):
        selector = GranularSelector(alpha=alpha).fit(X, y)
        assert_array_equal(selector.q_values_, q_values)
        assert_array_equal(selector.support_, q_values <= alpha)
        assert confirmed(selector) == sorted(selector.reduct_)
        assert len(selector.score_path_) == len(selector.reduct_) + 1
        assert selector.stop_reason_ == "alpha"
        sizes.append(len(selector.reduct_))
    assert sizes == sorted(set(sizes))


@pytest.mark.parametrize(
    "container", [np.array, pd.DataFrame, pl.DataFrame, sparse.csr_array]
)
@pytest.mark.parametrize("output", ["default", "pandas", "polars"])
def test_alpha_may_keep_no_column(container, output):
    X, y = planted(0, effects=[0])
    if container is sparse.csr_array and output != "default":
        pytest.skip("A sparse matrix has no frame.")
    selector = GranularSelector(alpha=0.01).set_output(transform=output)
    with pytest.warns(UserWarning, match="transform keeps no column"):
        selected = selector.fit_transform(container(X), y)
    assert selected.shape[1] == len(selector.get_feature_names_out()) == 0
    assert output == "polars" or selected.shape[0] == 400


def test_forced_columns_stay_and_a_count_is_refused():
    X, y = planted(0)
    selector = GranularSelector(alpha=0.001, force_features=[7]).fit(X, y)
    assert selector.get_support(indices=True).tolist() == [0, 5, 7, 10]
    with pytest.raises(ValueError, match="alpha and n_features_to_select"):
        selector.set_params(n_features_to_select=3).fit(X, y)
    with pytest.raises(ValueError, match="alpha must be from 0 to 1"):
        GranularSelector(alpha=5).fit(X, y)


@pytest.mark.parametrize("copy", [np.negative, np.exp, lambda x: x.round(2)])
@pytest.mark.parametrize("effect", [1, 100])
def test_just_one_of_two_copies_is_confirmed(copy, effect):
    X, y = planted(0, 2000, effects=[effect])
    X[:, 1] = copy(X[:, 0])
    assert GranularSelector(alpha=0.01).fit(X, y).reduct_.tolist() in ([0], [1])


def test_a_column_that_later_ones_make_needless_is_not_confirmed():
    X, y = planted(0, 3000)
    X[:, 1] = X[:, [0, 5, 10]].sum(axis=1) + 0.7 * X[:, 1]
    selector = GranularSelector().fit(X, y)
    assert selector.reduct_[0] == 1
    assert confirmed(selector) == [0, 5, 10]


def test_both_columns_of_an_xor_and_a_many_valued_one_are_confirmed():
    rng = np.random.default_rng(0)
    X, area = pd.DataFrame(rng.normal(size=(2000, 20))), rng.integers(0, 100, 2000)
    y = np.sign(X[3] * X[7]) + rng.normal(size=100)[area] + rng.logistic(size=2000) > 0
    X[20], X[21] = pd.Categorical(area), pd.Categorical(rng.permutation(area))
    assert sorted(GranularSelector(alpha=0.001).fit(X, y).reduct_) == [3, 7, 20]


def test_many_weak_columns_of_a_large_table_are_confirmed():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60_000, 40))
    selector = GranularSelector().fit(
        X, 0.016 * X[:, :30].sum(axis=1) + rng.normal(size=60_000)
    )
    assert (selector.q_values_[:30] <= 0.1).sum() >= 27


def test_sparse_input_and_the_order_of_the_rows_change_no_q_value():
    X, y = planted(0, effects=[2, 1, 1])
    X, order = X * (X > 0.5), np.random.default_rng(0).permutation(400)
    expected = GranularSelector().fit(X, y).q_values_
    assert_array_equal(GranularSelector().fit(X[order], y[order]).q_values_, expected)
    assert_allclose(
        GranularSelector().fit(sparse.csc_array(X), y).q_values_, expected, 1e-3
    )


@each_selector
def test_a_kept_column_is_confirmed_or_may_be_chance(make):
    selector = make(n_features_to_select=6).fit(*planted(1, effects=[2, 2]))
    kept = [x for x in selector.report() if x["kept"]]
    assert confirmed(selector) == [0, 5]
    for record in kept:
        assert (record["q_value"] <= 0.1) != record["reason"].endswith("may be chance")


@each_selector
@pytest.mark.parametrize(
    "kind", ["copies", "bootstrap", "oversampled", "survey", "balanced"]
)
def test_copies_and_weights_confirm_no_noise(make, kind):
    n_confirmed = 0
    for seed in range(4):
        rng = np.random.default_rng(seed)
        X, y = rng.normal(size=(300, 12)), rng.random(300) < 0.15
        rows = {
            "copies": np.arange(300).repeat(3),
            "bootstrap": rng.integers(0, 300, 300),
            "oversampled": np.arange(300).repeat(1 + 5 * y),
        }.get(kind, np.arange(300))
        weights = {
            "survey": rng.integers(500, 3000, 300),
            "balanced": compute_sample_weight("balanced", y),
        }.get(kind)
        n_confirmed += len(confirmed(make().fit(X[rows], y[rows], weights)))
    assert n_confirmed <= 2


def test_copies_add_no_evidence_to_a_single_measurement():
    X, y = planted(0, n_columns=1, effects=[0.3])
    once = GranularSelector().fit(X, y).q_values_
    assert_allclose(GranularSelector().fit(X.repeat(3, 0), y.repeat(3)).q_values_, once)


def test_weights_are_worth_what_a_group_for_each_row_is():
    X, y = planted(0)
    weights = np.random.default_rng(0).integers(500, 3000, 400)
    plain = GranularSelector().fit(X, y, weights)
    grouped = GranularSelector().fit(X, y, weights, groups=np.arange(400))
    assert_allclose(plain.score_path_, grouped.score_path_, rtol=0.01)
    # On a few categories, only the groups can say that whole weights are no counts.
    X, y = X[:, 1:4] > 0, np.arange(400) % 2
    assert confirmed(GranularSelector().fit(X, y, weights))
    assert not confirmed(GranularSelector().fit(X, y, weights, groups=np.arange(400)))


@pytest.mark.parametrize("n_groups", [6, 100])
def test_columns_that_only_differ_by_group_are_not_confirmed(n_groups):
    n_false = 0
    for seed in range(10):
        X, y = planted(seed, 1000, 20, effects=[1.5])
        rng, groups = np.random.default_rng(seed), np.arange(1000) % n_groups
        X[:, 10:] = rng.normal(size=(n_groups, 10))[groups]
        y = y | (rng.random(1000) < rng.random(n_groups)[groups] / 2)
        found = confirmed(GranularSelector().fit(X, y, groups=groups))
        assert 0 in found
        n_false += sum(j >= 10 for j in found)
    assert n_false <= 2


@pytest.mark.parametrize(
    "weights", [[9, 1, 1, 9], [9e6, 1e6, 1e6, 9e6], [4.5, 0.5, 0.5, 4.5]]
)
def test_weights_reach_the_exact_measure(weights):
    X, y = [[0], [0], [1], [1]], [0, 1, 0, 1]
    assert PositiveRegionSelector(beta=0.2).fit(X, y, weights).score_path_.tolist() == [
        0,
        1,
    ]
    metric = MetricReductSelector().fit(X, y, weights).full_score_
    assert metric == pytest.approx(4 * 9 / 400, rel=0.01)


@pytest.mark.parametrize("make", [RoughRuleClassifier, RoughScorecardClassifier])
def test_the_scale_of_the_weights_changes_no_rule(make):
    X, y = planted(0, 1000, 12)
    plain, heavy = make().fit(X, y), make().fit(X, y, np.full(1000, 800))
    assert_allclose(heavy.predict_proba(X), plain.predict_proba(X), atol=1e-6)
    edited = plain.with_rules(plain.rules_, X, y, np.full(1000, 800))
    assert_allclose(edited.predict_proba(X), plain.predict_proba(X), atol=1e-6)


def test_clear_evidence_keeps_just_the_clear_columns():
    for shape in [(150, 1000), (300, 20), (2000, 20)]:
        kept = [
            GranularSelector().fit(*planted(x, *shape, [2, 2])).reduct_
            for x in range(8)
        ]
        assert all({0, 5} <= set(x) for x in kept)
        assert np.mean(list(map(len, kept))) < 2.7


def test_a_small_table_keeps_more_of_many_related_columns():
    rng = np.random.default_rng(0)
    y, X = np.arange(60) % 2, rng.normal(size=(60, 500))
    X[:, :50] += 1.2 * y[:, None]
    kept = GranularSelector().fit(X, y).reduct_
    assert len(kept) >= 15
    assert np.mean(kept < 50) > 0.8


def test_a_few_columns_stand_in_where_nothing_beats_chance():
    X, y = planted(0, 80, 20, effects=[0])
    with pytest.warns(UserWarning, match="The reduct is empty"):
        selector = GranularSelector().fit(X, y)
    assert not len(selector.reduct_)
    assert 2 <= selector.transform(X).shape[1] <= 10
    assert all("may be chance" in x["reason"] for x in selector.report() if x["kept"])


@each_selector
def test_a_column_of_another_reduct_is_not_called_chance(make):
    X, y = load_cars(return_X_y=True, as_frame=True)
    in_reducts = {
        name for reduct in DecisionTable(X, y).all_reducts() for name in reduct
    }
    reasons = [
        x["reason"] for x in make().fit(X, y).report() if x["feature"] in in_reducts
    ]
    assert len(reasons) > 2
    assert "no better than chance" not in reasons


def test_a_long_report_prints_the_kept_columns_first_and_holds_all():
    X, y = planted(0, 2000, 100, effects=[0.5, 1, 2])
    report = GranularSelector(alpha=0.001).fit(X, y).report()
    lines = repr(report).splitlines()
    assert [line.split()[0] for line in lines[:4]] == ["feature", "x10", "x5", "x0"]
    assert lines[-1] == "... and 87 more that were not kept"
    assert report._repr_html_().count("<tr>") == 14
    assert pd.DataFrame(report)["feature"].tolist() == [f"x{j}" for j in range(100)]


def test_whole_balanced_weights_on_categories_add_no_evidence():
    rng = np.random.default_rng(0)
    X, y = rng.integers(0, 5, (1000, 8)), rng.random(1000) < 0.04
    selector = GranularSelector().fit(X, y, sample_weight=np.where(y, 25, 1))
    assert selector.q_values_.min() > 0.05


@pytest.mark.parametrize("noise", [0.1, 1])
def test_a_noisy_copy_is_not_confirmed_for_what_the_bins_lose(noise):
    q_values = []
    for seed in range(10):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(5000, 6))
        X[:, 5] = X[:, 0] + 0.5 * X[:, 5]
        y = X[:, 0] + X[:, 1] + noise * rng.normal(size=5000)
        q_values.append(GranularSelector().fit(X, y).q_values_)
    assert np.max(q_values, axis=0)[:2].max() < 1e-20
    # Any noise column passes in about one such table in fifteen.
    assert np.count_nonzero(np.array(q_values)[:, 5] <= 0.1) <= 2


@pytest.mark.parametrize("seed", range(4))
def test_a_strong_column_does_not_turn_counts_and_ratings_into_classes(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(1000, 8))
    signal = X[:, 0] + 0.12 * X[:, 1]
    counts = rng.poisson(np.exp(signal))
    ratings = np.digitize(2 * signal + rng.normal(size=1000), [-2, -1, 0, 2]) + 1
    for y in (counts, ratings):
        assert GranularSelector().fit(X, y).target_type_ == "numbers"


def test_in_a_few_rows_noise_is_not_called_a_copy():
    rng = np.random.default_rng(9)
    X = rng.normal(size=(20, 4))
    y = X[:, 0] + 0.3 * rng.normal(size=20) > 0
    with pytest.warns(UserWarning, match="still confirms a column"):
        report = GranularSelector().fit(X, y).report()
    assert not any("beside" in record["reason"] for record in report)


def test_the_discretizer_says_so_when_it_keeps_only_categories():
    X, y = planted(1, n_rows=200, n_columns=3, effects=[0])
    X = pd.DataFrame(X).assign(colour=np.resize(["red", "blue"], 200))
    with pytest.warns(UserWarning, match="Only categories are kept"):
        assert DiscernibilityDiscretizer().fit_transform(X, y).shape == (200, 1)


@pytest.mark.parametrize("n_copies", [2, 5])
def test_copies_of_rows_give_the_discretizer_no_further_cuts(n_copies):
    X, y = planted(0, n_rows=200, n_columns=6, effects=[1.5])
    once = DiscernibilityDiscretizer().fit(X, y)
    copied = DiscernibilityDiscretizer().fit(X.repeat(n_copies, 0), y.repeat(n_copies))
    assert copied.labels_ == once.labels_


@pytest.mark.filterwarnings("ignore:The reduct is empty")
def test_a_few_dozen_rows_of_thousands_of_columns_call_none_noise():
    X, y = planted(0, n_rows=64, n_columns=5000, effects=[0])
    reasons = {x["reason"] for x in GranularSelector(alpha=0.1).fit(X, y).report()}
    assert reasons == {"not needed, and too few rows to say more"}
