"""The evidence against its definition in dense matrices, and the bins under it."""

from unittest import mock

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from sklearn_rough._objectives.evidence import (
    Evidence,
    Prior,
    Target,
    _model,
    _rows,
    arrange_rows,
    standardised,
)
from sklearn_rough._relations import bin_sparse, bin_table
from sklearn_rough._table import Reading, Source

import naive_evidence


def binned(X, weights=None, radius=np.nan):
    table = Reading().read(Source(X), None, weights)
    return bin_table(table, np.full(len(table.columns), radius))


def table(rng, n):
    x = rng.normal(size=(n, 3))
    return pd.DataFrame(
        {
            "plain": x[:, 0],
            "skewed": np.exp(2 * x[:, 1]),
            "gaps": np.where(rng.random(n) < 0.2, np.nan, x[:, 0] + x[:, 2]),
            "flag": rng.integers(0, 2, n),
            "kind": rng.choice(["a", "b", "c", "d", None], n),
        }
    )


@settings(max_examples=settings().max_examples // 3)
@given(st.integers(0, 2**32), st.sampled_from([0, 2, 4]), st.booleans())
def test_scores_equal_the_definition(seed, n_classes, weighted):
    rng = np.random.default_rng(seed)
    X, n = table(rng, 300), 300
    y = (X.plain * (X.flag - 0.3) + (X.kind == "a") + rng.normal(size=n)).to_numpy()
    weights = rng.integers(1, 4, n) * 1.0 if weighted else np.ones(n)
    if n_classes:
        y = pd.qcut(y, n_classes, labels=False)
        target = Target.of_classes(np.bincount(y, weights))
    else:
        target, y = Target(), standardised(y, weights)
    bins, codes = binned(X, weights)
    prior, order = Prior(bins), rng.permutation(5).tolist()

    def dense(features):
        products = (np.prod([values[codes[j]] for j, values in x], 0) for x in features)
        return np.column_stack(list(products))

    with (
        mock.patch.object(_rows, "BLOCK_ROWS", 64),
        mock.patch.object(_model, "CONVERGED", 1e-9),
    ):
        rows = arrange_rows(bins, codes, target, y, weights)
        empty = Evidence(rows, prior, np.ones(5, bool)).empty
        for state in (empty, empty.add(order[:2])):
            definition = naive_evidence.Model(
                dense(state.features), target.encode(y, 0), weights, bool(n_classes)
            )
            for column in order[2:]:
                for extra in ([], [prior.pair(column, order[0])]):
                    features = prior.directions(column) + extra
                    (found,) = state.scorer.examine(features, [(0, len(features))])
                    expected = definition.evidence(dense(features))
                    assert found == pytest.approx(expected, rel=0.01, abs=0.02)

            alone, paired = state.scorer.screen(np.array(order[2:]), order[:2])
            for i, column in enumerate(order[2:]):
                basis = prior.of_bins.basis[bins.of(column)]
                d = prior.of_bins.n_directions[column]
                root = (basis[:, :d] if d else np.diag(basis[:, 0]))[codes[column]]
                assert_allclose(
                    alone[i], definition.rough(root, centred=d > 0), 0.01, 0.02
                )
                for k, partner in enumerate(order[:2]):
                    product = dense([prior.pair(column, partner)])
                    expected = definition.rough(product, centred=False, scales=[1])
                    assert_allclose(paired[i, k], expected, 0.01, 0.02)


def test_bins_are_quantiles_and_a_frequent_value_has_its_own():
    x = np.random.default_rng(0).normal(size=3200)
    bins, codes = binned(np.column_stack([x, np.where(abs(x) < 1, 0, x)]))
    assert_array_equal(bins.weights[bins.of(0)], [0] + [100] * 32)
    assert_array_equal(codes[0], x.argsort().argsort() // 100 + 1)
    assert_array_equal(codes[1] == codes[1, abs(x).argmin()], abs(x) < 1)


def test_a_radius_sets_the_width_of_the_bins():
    x = np.linspace(0, 1, 1000)[:, None]
    counts = [binned(x, radius=radius)[1].max() for radius in (0, 0.1, 0.3, 0.5)]
    assert counts == [64, 9, 4, 2]


@given(st.integers(0, 2**32), st.sampled_from([0.01, 0.3, 1]))
def test_sparse_columns_and_weights_are_binned_as_dense_copies_are(seed, density):
    rng = np.random.default_rng(seed)
    X = rng.integers(-3, [2, 9, 500], (90, 3)) * (rng.random((90, 3)) < density) / 2
    X[rng.random(X.shape) < 0.05] = np.nan
    weights = rng.integers(1, 4, 90)
    expected, codes = binned(X.repeat(weights, axis=0))
    bins, stored = bin_sparse(sparse.csc_array(X), weights * 1.0)
    for found in (bins, binned(X, weights)[0]):
        assert_array_equal(found.starts, expected.starts)
        assert_allclose(found.weights, expected.weights)
        assert_allclose(
            Prior(found).of_bins.basis, Prior(expected).of_bins.basis, atol=1e-9
        )
    rows = arrange_rows(bins, stored, Target(), np.arange(90.0))
    (block,) = rows.blocks
    order = weights.cumsum()[block.targets[0].astype(int)] - 1
    assert_array_equal(block.codes_for(np.arange(3))[0], codes[:, order])
    values = rng.random((2, 90), np.float32)
    sums = block.sum_by_bin(np.arange(3), bins.starts, values)
    cells = (bins.starts[:-1, None] + codes[:, order]).ravel()
    assert_allclose(
        sums[:, 1], np.bincount(cells, np.tile(values[1], 3), len(sums)), atol=1e-4
    )
