"""Each counting method, and each switch between them, against the definitions."""

from unittest import mock

import numpy as np
import pytest
import sklearn
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from sklearn_rough import _measures as measures
from sklearn_rough import _threads
from sklearn_rough._granules import _base, _partition, _tiles, granulate
from sklearn_rough._granules._pairs import Pairs
from sklearn_rough._table import Source, build_relation, radii_of, read_table
from sklearn_rough._threads import Threads

from tables import BOUNDARIES, SMALL, cases

# The mean granule size below which tiles hand over to pair lists.
METHODS = {"partition": 0, "tiles": -1, "pairs": np.inf, "tiles then pairs": 6}


def encode(X, y, **reading):
    table = read_table(
        Source(X),
        y,
        categorical_features="auto",
        missing=reading["missing"],
        missing_values=(),
    )
    return build_relation(
        table, radii_of(table, reading["epsilon"], None)
    ), table.labels.codes


def check_counts(granules, table, keep_pure):
    B = list(granules.columns)
    g, s = np.array(table.g(B)), np.array(table.s(B))
    is_open = g > (1 if keep_pure else s)
    rows, size, same = granules.counts
    assert_array_equal(np.sort(rows), np.flatnonzero(is_open))
    assert_array_equal(size, g[rows])
    assert_array_equal(same, s[rows])
    if B:
        expected = table.relation(B) & is_open[:, None]
        assert_array_equal(granules.matrix().toarray(), expected)


def check_totals(root, granules, table, keep_pure):
    B = list(granules.columns)
    candidates = table.C[::-1][:20]
    g, s = (
        np.array([count([*B, a]) for a in candidates]) for count in (table.g, table.s)
    )
    expected = {
        measures.metric: (g - s).sum(axis=1) / table.n**2,
        measures.dependency: (g == s).mean(axis=1),
        measures.conditional_entropy: np.log2(g / s).mean(axis=1),
        measures.distance_to_decision: (1 - s / g).mean(axis=1),
    }
    if keep_pure:
        expected[measures.shannon_entropy] = np.log2(table.n / g).mean(axis=1)
        expected[measures.liang_entropy] = (1 - g / table.n).mean(axis=1)
        expected[measures.step_distance] = (g / table.g(B) - 1).mean(axis=1)
        prior = table.same.mean(axis=1)
        guess = (s - 1 + prior) / g
        expected[measures.held_out_loss] = -np.log(guess / prior).sum(axis=1)
    for make, values in expected.items():
        measure = make(root)
        totals = measure.totals(granules, candidates).tolist()
        assert_allclose([measure.value(t) for t in totals], values, atol=1e-8)
        if make is not measures.step_distance:
            assert totals[0] == measure.total(granules.refine(candidates[:1]))


def check_method(method, rows, data):
    columns = st.sampled_from([1, 2, 3, 4, 6, 16, 17, 35])
    case = data.draw(cases(rows, columns, equivalence=method == "partition" or None))
    keep_pure, n_threads = data.draw(st.booleans()), data.draw(st.sampled_from([1, 3]))
    relation, labels = encode(case.X, case.y, **case.reading)
    table = case.naive()
    layout = _base.Layout(relation, labels, keep_pure, Threads(n_threads))
    root = (_partition.Partition if method == "partition" else _tiles.Tiles).whole(
        layout
    )
    order = data.draw(st.permutations(table.C))
    task_work = data.draw(st.sampled_from([3000, _base.TASK_WORK]))
    with (
        mock.patch.object(_tiles, "longest_lists", lambda n: METHODS[method]),
        mock.patch.object(_threads, "MIN_PARALLEL_WORK", 0),
        mock.patch.object(_base, "TASK_WORK", task_work),
        mock.patch.object(_partition, "TASK_WORK", task_work),
    ):
        granules = root
        for columns in ([], order[:1], order[1:2], order[2:5], order[5:]):
            granules = granules.refine(columns)
            check_counts(granules, table, keep_pure)
            if len(granules.columns) <= 5:
                check_totals(root, granules, table, keep_pure)
        check_counts(root.refine(order[:4]), table, keep_pure)


@pytest.mark.parametrize("method", METHODS)
@given(data=st.data())
def test_small_tables(method, data):
    check_method(method, SMALL, data)


@pytest.mark.parametrize("method", METHODS)
@settings(max_examples=settings().max_examples // 3)
@given(data=st.data())
def test_sizes_around_words_and_tiles(method, data):
    check_method(method, BOUNDARIES, data)


def test_method_follows_the_data_and_working_memory():
    rng = np.random.default_rng(0)
    X, y = rng.integers(0, 20, (2000, 6)), rng.integers(0, 2, 2000)

    def methods(epsilon):
        root = granulate(*encode(X, y, epsilon=epsilon, missing="tolerance"))
        return [type(root.refine(range(k))) for k in (1, 6)]

    assert methods(0) == [_partition.Partition] * 2
    assert methods(5) == [_tiles.Tiles, Pairs]
    with sklearn.config_context(working_memory=0.01):
        assert methods(5) == [_tiles.Tiles] * 2


def test_equal_sums_of_logs_are_equal():
    X = np.repeat([[0], [0], [1], [1]], [2, 5, 6, 15], axis=0)
    y = np.repeat([0, 1, 0, 1], [2, 5, 6, 15])
    root = granulate(*encode(X, y, epsilon=0, missing="tolerance"))
    entropy = measures.conditional_entropy(root)
    assert entropy.total(root) == entropy.total(root.refine([0])) > 0
