"""The evidence against its definition in dense matrices, and the bins under it."""

from unittest import mock

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from sklearn_rough._objectives.evidence import Prior, _regression, _rows
from sklearn_rough._objectives.evidence._candidates import Candidates, Scores
from sklearn_rough._objectives.evidence._scorer import Scorer
from sklearn_rough._relations import bin_table
from sklearn_rough._search import Constraints
from sklearn_rough._selection import Problem, Similarity
from sklearn_rough._table import Reading, Source

import naive_evidence


def read(X, y=None, weights=None, **options):
    return Reading().read(Source(X, accept_sparse=True), y, weights, **options)


def binned(X, weights=None, radius=np.nan):
    return bin_table(read(X, None, weights), np.full(X.shape[1], radius))


def evidence_of(table):
    return Problem(table, Similarity(), Constraints()).evidence


def scorer_of(state):
    return Scorer(state.fit, state.objective.kappa)


def candidates_at(state):
    evidence = state.objective
    return Candidates(
        scorer=scorer_of(state),
        columns=state.candidates,
        chosen=list(state.columns),
        chance_level=state.chance_level,
        costs=evidence.costs,
        n_cells=evidence.n_cells,
    )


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
        targets = y == np.arange(1 if n_classes == 2 else n_classes)[:, None]
    else:
        targets = naive_evidence.standardised(y, weights)[None]
    encoded = read(X, y, weights, target_type="classes" if n_classes else "numbers")
    bins, codes = bin_table(encoded, np.full(5, np.nan))
    prior, order = Prior(bins), rng.permutation(5).tolist()

    def dense(features):
        products = (np.prod([values[codes[j]] for j, values in x], 0) for x in features)
        return np.column_stack(list(products))

    with (
        mock.patch.object(_rows, "BLOCK_ROWS", 64),
        mock.patch.object(_regression, "CONVERGED", 1e-9),
    ):
        empty = evidence_of(encoded).empty
        for state in (empty, empty.add(order[:2])):
            definition = naive_evidence.Regression(
                dense(state.fit.features), targets, weights, bool(n_classes)
            )
            for column in order[2:]:
                for extra in ([], [prior.interaction(column, order[0])]):
                    features = prior.directions(column) + extra
                    (found,) = scorer_of(state).score(features, [(0, len(features))])
                    expected = definition.evidence(dense(features))
                    assert found == pytest.approx(expected, rel=0.01, abs=0.02)

            alone, paired = scorer_of(state).screen(np.array(order[2:]), order[:2])
            for i, column in enumerate(order[2:]):
                basis = prior.of_bins.basis[bins.of(column)]
                d = prior.of_bins.n_directions[column]
                root = (basis[:, :d] if d else np.diag(basis[:, 0]))[codes[column]]
                assert_allclose(
                    alone[i], definition.rough(root, centred=d > 0), 0.01, 0.02
                )
                for k, partner in enumerate(order[:2]):
                    product = dense([prior.interaction(column, partner)])
                    expected = definition.rough(product, centred=False, scales=[1])
                    assert_allclose(paired[i, k], expected, 0.01, 0.02)


def test_a_scan_finds_the_pair_that_acts_only_together():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1000, 12))
    y = (X[:, 3] * X[:, 8] > 0) ^ (rng.random(1000) < 0.1)
    state = evidence_of(read(X, y)).empty
    candidates = candidates_at(state)
    singly = candidates.with_exact_leaders(candidates.screened())
    assert singly.evidence.max() < state.chance_level

    scanned = candidates.with_scanned_pairs(singly)
    assert scanned.promising_pairs[0] == (3, 8)
    credited = candidates.with_pairs_credited(scanned).evidence
    assert_array_equal(np.flatnonzero(credited != singly.evidence), [3, 8])
    prior = state.objective.prior
    features = [*prior.directions(3), *prior.directions(8), prior.interaction(3, 8)]
    (together,) = scorer_of(state).score(features, [(0, len(features))])
    assert_allclose(credited[[3, 8]], (together - 2 * np.log(12)) / 2)


def test_only_leading_copies_are_demoted():
    rng = np.random.default_rng(0)
    x, other = rng.normal(size=(2, 1000))
    X = np.column_stack([x, np.exp(x), x + 0.3 * other, -x, rng.normal(size=1000)])
    state = evidence_of(read(X, x + rng.normal(size=1000) > 0)).empty.add([0])
    scores = Scores(np.array([-np.inf, 9, 7, 5, -2]))
    demoted = candidates_at(state).with_copies_demoted(scores)
    assert demoted.evidence.tolist() == [-np.inf, -2, 7, 5, -2]
    assert scores.evidence[1] == 9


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
    y = rng.random(90)
    tables = [
        read(X.repeat(weights, axis=0), y.repeat(weights), target_type="numbers"),
        read(X, y, weights, target_type="numbers"),
        read(sparse.csc_array(X), y, weights, target_type="numbers"),
    ]
    expected, *others = map(evidence_of, tables)
    columns, values = np.arange(3), rng.random((2, 90), np.float32)
    starts, (block,) = expected.prior.bins.starts, expected.rows.blocks
    codes = block.codes_for(columns)[0]
    cells = (starts[:-1, None] + codes).ravel()
    for found in others:
        assert_array_equal(found.prior.bins.starts, starts)
        assert_allclose(
            found.prior.bins.weights, expected.prior.bins.weights, atol=1e-9
        )
        assert_allclose(
            found.prior.of_bins.basis, expected.prior.of_bins.basis, atol=1e-9
        )
        (block,) = found.rows.blocks
        assert_array_equal(block.codes_for(columns)[0], codes)
        sums = block.sum_by_bin(columns, starts, values)[:, 1]
        assert_allclose(
            sums, np.bincount(cells, np.tile(values[1], 3), len(sums)), atol=1e-4
        )
