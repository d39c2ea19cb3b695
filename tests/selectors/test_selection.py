"""Sizes, stopping at chance, and the ensemble."""

import math
from functools import partial

import joblib
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from pytest import approx

from sklearn_rough import (
    GranularSelector,
    MetricReductSelector,
    NeighborhoodEntropySelector,
    ReductEnsembleSelector,
)
from sklearn_rough._selection import _ensemble
from sklearn_rough._table import Reading, Source

import synthetic
from tables import REDUCT_SELECTORS, SELECTORS, cases, mixed_frame, name_of

STOPPING_AT_CHANCE = [
    *(selector(tol="auto") for selector in REDUCT_SELECTORS),
    MetricReductSelector(tol="auto", heuristic="entropy"),
    GranularSelector(),
    ReductEnsembleSelector(random_state=0),
]


@pytest.mark.parametrize("selector", STOPPING_AT_CHANCE, ids=repr)
def test_finds_the_true_columns_and_nothing_in_noise(selector):
    X, y = synthetic.discrete(20_000)
    assert (
        selector.fit(X, y).get_support(indices=True).tolist() == synthetic.TRUE_COLUMNS
    )
    assert selector.stop_reason_ == "chance"
    assert selector.fit(X, np.random.default_rng(0).permutation(y)).reduct_.size == 0


@pytest.mark.parametrize("n_levels", [2, 30, 1000])
def test_noise_seldom_beats_chance(n_levels):
    rng, selector = np.random.default_rng(0), MetricReductSelector(tol="auto")
    tables = (
        (rng.integers(0, n_levels, (200, 20)), rng.integers(0, 3, 200))
        for _ in range(60)
    )
    assert sum(len(selector.fit(X, y).reduct_) > 0 for X, y in tables) <= 3


@pytest.mark.parametrize("selector", STOPPING_AT_CHANCE, ids=repr)
def test_copies_of_rows_are_no_evidence_but_coincidences_are(selector):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(500, 10))
    y, rows = (X[:, 0] > 0) ^ (rng.random(500) < 0.15), np.r_[:500, :150, :150]
    assert selector.fit(X[rows], y[rows]).reduct_.tolist() == [0]
    X = rng.integers(0, 2, (2000, 7))  # nearly every row repeats, and nearly all occur
    assert selector.fit(X, X[:, 2] ^ (rng.random(2000) < 0.35)).reduct_.tolist() == [2]


def test_a_many_valued_noise_column_does_not_end_the_search():
    rng = np.random.default_rng(0)
    X = rng.integers(0, [100, 2], (500, 2))
    y = X[:, 1] ^ (rng.random(500) < 0.1)
    selector = MetricReductSelector(heuristic="metric", categorical_features="all")
    assert selector.fit(X, y).reduct_[0] == 0
    assert selector.set_params(tol="auto").fit(X, y).reduct_.tolist() == [1]


@given(cases(st.integers(30, 49)))
def test_auto_tol_follows_its_definition(case):
    assume(max(len(np.unique(x[~np.isnan(x)])) for x in case.X.T) > 1)
    observations = Reading().read(Source(case.X), case.y).observations
    assume(observations.counts.sum() == len(case.y))  # the definition has no copies
    t, B = case.naive(drop_blank_rows=True), []
    while left := [a for a in t.usable if a not in B]:
        bar = t.held_out_loss(B) - math.log(len(left) / 0.05)
        passing = [a for a in left if t.held_out_loss([*B, a]) < bar]
        if not passing:
            break
        B.append(min(passing, key=lambda a: t.metric([*B, a])))
    selector = MetricReductSelector(heuristic="metric", tol="auto", **case.reading).fit(
        case.X, case.y
    )
    kept = selector.reduct_.tolist()
    assert kept == [a for a in B if a in kept]
    assert t.held_out_loss(kept) <= t.held_out_loss(B) + 1e-9


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("numeric", [False, True])
def test_the_ensemble_finds_an_xor(seed, numeric):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(500, 22)) if numeric else rng.integers(0, 2, (500, 22))
    selector = ReductEnsembleSelector(random_state=seed).fit(
        X, (X[:, 3] > 0) ^ (X[:, 17] > 0)
    )
    assert selector.get_support(indices=True).tolist() == [3, 17]


@pytest.mark.parametrize("width", [3, 6, 16])
def test_the_ensemble_finds_a_parity_of_three(width):
    X = np.random.default_rng(0).integers(0, 2, (600, width))
    selector = ReductEnsembleSelector(random_state=0).fit(X, X[:, -3:].sum(axis=1) % 2)
    assert sorted(selector.reduct_) == list(range(width))[-3:]


def test_the_ensemble_is_reproducible():
    X, y = synthetic.incomplete(500)

    def importances(**parameters):
        return (
            ReductEnsembleSelector(n_estimators=12, **parameters)
            .fit(X, y)
            .feature_importances_
        )

    expected = importances(random_state=0)
    assert_array_equal(importances(random_state=0, n_jobs=3), expected)
    with joblib.parallel_config(backend="multiprocessing"):
        assert_array_equal(importances(random_state=0, n_jobs=2), expected)
    assert not np.array_equal(importances(random_state=1), expected)


@pytest.mark.parametrize(
    ("size", "n_rows", "n_columns"),
    [(1, 2, 1), (1.0, 100, 20), (10, 10, 10), (0.5, 50, 10)],
)
def test_an_integer_is_a_count_and_a_float_a_share(
    monkeypatch, size, n_rows, n_columns
):
    members = []
    monkeypatch.setattr(_ensemble, "run_member", lambda x: members.append(x) or {})
    X, y = np.random.default_rng(0).normal(size=(100, 20)), np.arange(100) % 2
    ReductEnsembleSelector(n_estimators=2, max_samples=size, max_features=size).fit(
        X, y
    )
    assert {x.relation.codes.shape for x in members} == {(n_columns, n_rows)}


def test_the_ensembles_attributes_agree():
    X, y = synthetic.numeric(400, 20)
    selector = ReductEnsembleSelector(n_estimators=30, random_state=0).fit(X, y)
    order = np.argsort(selector.ranking_)
    assert sorted(selector.ranking_) == list(range(1, 21))
    assert (np.diff(selector.feature_importances_[order]) <= 0).all()
    assert_array_equal(selector.reduct_, order[: len(selector.reduct_)])
    kept = selector.set_params(tol=0.3).fit(X, y).reduct_
    shares = selector.feature_importances_[kept]
    assert shares[:-1].sum() < 0.7 <= shares.sum()


def test_the_ensemble_sees_a_rare_class_in_a_large_table():
    rng = np.random.default_rng(0)
    X = rng.integers(0, 2, (100_000, 5))
    X[:, 3] = np.arange(len(X)) < 15
    selector = ReductEnsembleSelector(n_estimators=10, random_state=0).fit(X, X[:, 3])
    assert selector.reduct_.tolist() == [3]


@pytest.mark.parametrize("make", SELECTORS, ids=name_of)
def test_n_features_to_select(make):
    X, y = mixed_frame()
    X.insert(0, "key", [f"k{i}" for i in range(len(X))])
    X.insert(1, "constant", 1)
    reduct = make().fit(X, y).reduct_.tolist()
    everything = make(n_features_to_select=8).fit(X, y).reduct_.tolist()
    assert everything[:2] == reduct[:2]
    assert everything[-2:] == [1, 0]
    for k in range(1, 9):
        selector = make(n_features_to_select=k).fit(X, y)
        assert selector.reduct_.tolist() == everything[:k]
        assert selector.transform(X).shape[1] == len(selector.score_path_) - 1 == k
        assert selector.feature_importances_.sum() == approx(1)


def test_more_columns_come_from_a_second_search():
    X, y = synthetic.discrete(300)
    make = partial(MetricReductSelector, heuristic="metric")
    first = make().fit(X, y).reduct_
    rest = np.setdiff1d(np.arange(50), first)
    second = rest[make().fit(X[:, rest], y).reduct_]
    selector = make(n_features_to_select=len(first) + 3).fit(X, y)
    assert selector.reduct_.tolist() == [*first, *second[:3]]
    assert selector.stop_reason_ == "n_features_to_select"


def test_importances_are_the_shares_of_the_gains():
    selector = NeighborhoodEntropySelector(tol=0.2).fit(*synthetic.discrete(300))
    gains = -np.diff(selector.score_path_)
    assert_allclose(
        selector.feature_importances_[selector.reduct_], gains / gains.sum()
    )
    assert np.count_nonzero(selector.feature_importances_) == len(gains)
    assert selector.stop_reason_ == "tolerance"


@pytest.mark.parametrize("make", SELECTORS, ids=name_of)
def test_progress_is_shown_only_when_asked_for(make, capsys):
    make().fit(*mixed_frame())
    assert capsys.readouterr() == ("", "")
    make(verbose=True).fit(*mixed_frame())
    out, err = capsys.readouterr()
    assert not out
    assert "Selector" in err
    assert "reading the table" in err


def test_gains_beyond_chance_earn_their_cube_root(monkeypatch):
    level = math.log(3 / 0.05)
    gains = {0: 8 * level, 1: 27 * level, 2: 0.5 * level}
    monkeypatch.setattr(_ensemble, "run_member", lambda _: gains)
    X, y = np.random.default_rng(0).normal(size=(100, 3)), np.arange(100) % 2
    selector = ReductEnsembleSelector(n_estimators=2).fit(X, y)
    assert_allclose(selector.feature_importances_, np.array([2, 3, 0.5]) / 5.5)
