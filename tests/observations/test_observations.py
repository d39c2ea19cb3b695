"""What counts as one observation, and the samples and folds of a table."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from sklearn_rough._table import Reading, Source


def observations(X, y, weights=None, groups=None):
    source = Source(X, accept_sparse=True)
    return Reading().read(source, y, weights, groups).observations


def effective_size(*args):
    return observations(*args).effective.weights.sum()


def noise(n_rows, n_columns, n_values=None, seed=0):
    rng = np.random.default_rng(seed)
    shape = n_rows, n_columns
    X = rng.integers(0, n_values, shape) if n_values else rng.normal(size=shape)
    return X, rng.integers(0, 2, n_rows)


@pytest.mark.parametrize("shape", [(2, None), (30, None), (30, 2), (12, 4)])
def test_copies_and_weights_add_nothing(shape):
    X, y = noise(500, *shape)
    assert effective_size(X.repeat(3, axis=0), y.repeat(3)) == pytest.approx(500)
    assert effective_size(X, y, np.full(500, 1000)) == pytest.approx(500, rel=0.01)
    for weights in (1 + np.arange(500) % 7, np.linspace(500, 3000, 500)):
        kish = weights.sum() ** 2 / (weights @ weights)
        assert effective_size(X, y, weights) == pytest.approx(kish, rel=0.01)


@pytest.mark.parametrize("as_table", [np.array, sparse.csr_array])
@pytest.mark.parametrize("n_rows", [12, 100, 400])
def test_a_measurement_beside_a_few_flags_shows_that_repeats_are_copies(
    n_rows, as_table
):
    flags, y = noise(n_rows, 2, 2)
    X = as_table(np.column_stack([noise(n_rows, 1, seed=1)[0], flags]))
    weights = 1 + np.arange(n_rows) % 3
    kish = weights.sum() ** 2 / (weights @ weights)
    assert effective_size(X, y, weights) == pytest.approx(kish)


def test_a_table_of_counts_is_all_its_rows_unless_they_are_not_whole():
    X, y = noise(5000, 4, 2)
    cells, counts = np.unique(np.column_stack([X, y]), axis=0, return_counts=True)
    assert effective_size(X, y) == effective_size(cells[:, :4], cells[:, 4], counts)
    assert effective_size(X, y) == 5000
    assert effective_size(cells[:, :4], cells[:, 4], counts + 0.5) < 32


def test_columns_that_depend_on_each_other_still_coincide():
    rng = np.random.default_rng(0)
    X = rng.integers(0, 2, (20_000, 1)) ^ (rng.random((20_000, 25)) < 0.02)
    assert effective_size(X, rng.integers(0, 2, 20_000)) > 17_000
    X = rng.integers(0, 2, (2000, 3)).repeat(4, axis=1)
    assert effective_size(X, X[:, 0]) == 2000


def test_one_row_with_many_copies_drowns_no_others():
    X, y = noise(500, 10)
    assert 400 < effective_size(X, y, np.append(10_000, np.ones(499))) < 500


@given(st.integers(0, 2**32), st.sampled_from([None, 2, 5]), st.booleans())
def test_weights_row_order_and_sparsity_change_nothing(seed, n_values, grouped):
    X, y = noise(80, 4, n_values, seed)
    rng = np.random.default_rng(seed)
    weights = rng.integers(1, 4, 80)
    groups = np.array([f"g{k}" for k in rng.integers(0, 20, 80)], object)
    rows = rng.permutation(np.arange(80).repeat(weights))

    def contents(X, found):
        parts = [found, found.sample(30), *(x for fold in found.folds(3) for x in fold)]
        return np.vstack(
            [
                np.column_stack([X[x.rows], x.classes, x.weights, x.counts])
                for x in parts
            ]
        )

    expected = contents(X, observations(X, y, weights, groups if grouped else None))
    copied = observations(X[rows], y[rows], None, groups[rows] if grouped else None)
    assert_allclose(contents(X[rows], copied), expected)
    thin = observations(sparse.csr_array(X), y, weights, groups if grouped else None)
    assert_allclose(contents(X, thin), expected)


def test_folds_keep_copies_and_groups_together_and_part_coincidences():
    X, y = noise(300, 5)
    groups = np.arange(300) // 6
    tested = []
    for train, test in observations(X, y, np.full(300, 3), groups).folds(5):
        assert not set(groups[train.rows]) & set(groups[test.rows])
        assert (test.weights == 3).all()
        tested += test.rows.tolist()
    assert sorted(tested) == list(range(300))
    for train, test in observations(*noise(3000, 2, 2)).folds(3):
        assert len(train.rows) == len(test.rows) == 8
        assert train.size + test.size == 3000
        assert test.size == pytest.approx(1000, abs=100)


def test_a_sample_favours_a_rare_class():
    whole = observations(noise(10_000, 2)[0], np.arange(10_000) < 100)
    assert_array_equal(whole.sample(1000).class_sizes, [990, 100])
    assert_array_equal(whole.sample(1000, favour_rare=False).class_sizes, [990, 10])


def test_an_independent_part_has_one_row_of_a_group_that_agrees():
    X, y = noise(600, 3)
    groups, rng = np.arange(600) // 6, np.random.default_rng(0)
    part = observations(X, y[groups], None, groups).independent(rng)
    assert sorted(groups[part.rows]) == list(range(100))
    assert observations(X, y, None, groups).independent(rng).size >= 500
