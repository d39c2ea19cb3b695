"""Where a gap is a value."""

import numpy as np
import pytest

from sklearn_rough import (
    DecisionTable,
    NeighborhoodEntropySelector,
    ReductEnsembleSelector,
    RoughRuleClassifier,
)

from tables import SELECTORS, name_of


@pytest.mark.parametrize(
    ("n", "missing", "seen"),
    [(20, "auto", 1), (10, "auto", 0), (20, "tolerance", 0), (4, "value", 1)],
)
def test_a_tick_box(n, missing, seen):
    ticked = np.arange(n) % 2 == 0
    X = np.where(ticked, "x", "")[:, None]
    assert len(NeighborhoodEntropySelector(missing=missing).fit(X).reduct_) == seen


def dose_table(n, gap_rates):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(n, 2)), rng.integers(0, 2, n)
    X[rng.random(n) < np.take(gap_rates, y), 1] = np.nan
    return X, y


def is_tolerant(X, y):
    tolerant = DecisionTable(X, y, missing="tolerance")
    return DecisionTable(X, y).entropy() == tolerant.entropy()


def test_gaps_are_values_only_where_they_tell_the_class():
    assert not is_tolerant(*dose_table(1000, [0.05, 0.2]))
    assert is_tolerant(*dose_table(1000, [0.2, 0.2]))
    rng = np.random.default_rng(0)
    X = np.where(rng.random((200, 20)) < 0.1, np.nan, rng.integers(0, 2, (200, 20)))
    assert sum(is_tolerant(X, rng.integers(0, 3, 200)) for _ in range(60)) >= 57


@pytest.mark.parametrize("make", SELECTORS, ids=name_of)
@pytest.mark.parametrize("columns", [[0, 1], [1]])
def test_a_column_that_tells_only_by_its_gaps_is_chosen(make, columns):
    X, y = dose_table(400, [0, 1])
    selector = make(n_features_to_select=1).fit(X[:, columns], y)
    assert selector.reduct_.tolist() == [len(columns) - 1]
    assert selector.score_path_[0] != selector.score_path_[1]
    assert RoughRuleClassifier().fit(X, y).score(X, y) == 1


def test_random_gaps_do_not_make_noise_look_useful():
    rng = np.random.default_rng(0)
    X = rng.integers(0, 4, (4000, 12)).astype(float)
    y = X[:, :3].sum(axis=1) + 0.5 * rng.normal(size=4000) > 4.5
    X[rng.random(X.shape) < 0.2] = np.nan
    assert sorted(ReductEnsembleSelector(random_state=0).fit(X, y).reduct_) == [0, 1, 2]
