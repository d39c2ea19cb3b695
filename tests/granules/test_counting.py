"""Each counting method, and each switch between them, against the definitions."""

from unittest import mock

import numpy as np
import pytest
import sklearn
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from sklearn_rough import _objectives as measures
from sklearn_rough import _threads
from sklearn_rough._granules import (
    Granulation,
    _base,
    _cover,
    _layout,
    _partition,
    _tiles,
    _tiling,
)
from sklearn_rough._granules._pairs import Pairs
from sklearn_rough._threads import Threads

import naive
from tables import BOUNDARIES, SMALL, Case, cases

# The mean granule size below which tiles hand over to pair lists.
METHODS = {
    "partition": 0,
    "tiles": -1,
    "pairs": np.inf,
    "tiles then pairs": 6,
    "cover": 6,
}


def check_counts(granules, table):
    B = list(granules.columns)
    g, s = np.array(table.g(B)), np.array(table.s(B))
    is_open = g > (s if granules.drops_pure else 1)
    rows, size, same = granules.counts
    assert_array_equal(np.sort(rows), np.flatnonzero(is_open))
    assert_array_equal(size, g[rows])
    assert_array_equal(same, s[rows])
    if B:
        expected = table.relation(B) & is_open[:, None]
        assert_array_equal(granules.matrix().toarray(), expected)


def check_totals(granulation, granules, table):
    B = list(granules.columns)
    candidates = table.C[::-1][:20]
    g, s = (
        np.array([count([*B, a]) for a in candidates]) for count in (table.g, table.s)
    )
    expected = {
        measures.Metric: (g - s).sum(axis=1) / table.n**2,
        measures.Dependency: (g == s).mean(axis=1),
        measures.ConditionalEntropy: np.log2(g / s).mean(axis=1),
        measures.DistanceToDecision: (1 - s / g).mean(axis=1),
    }
    if not granules.drops_pure:
        expected[measures.ShannonEntropy] = np.log2(table.n / g).mean(axis=1)
        expected[measures.LiangEntropy] = (1 - g / table.n).mean(axis=1)
        expected[measures.StepDistance] = (g / table.g(B) - 1).mean(axis=1)
        prior = table.same.mean(axis=1)
        guess = (s - 1 + prior) / g
        expected[measures.HeldOutLoss] = -np.log(guess / prior).sum(axis=1)
    for make, values in expected.items():
        measure = make(granulation)
        totals = measure.losses(granules, candidates).tolist()
        assert_allclose([measure.value(t) for t in totals], values, atol=1e-8)
        if make is not measures.StepDistance:
            assert totals[0] == measure.loss(granules.add(candidates[:1]))


def check_many_sets(granulation, tiles, table, added):
    """Check the passes that count each prefix, and each set less one column."""
    B = list(tiles.columns)
    definitions = {
        measures.Metric: table.metric,
        measures.ConditionalEntropy: table.conditional_entropy,
    }
    if not tiles.drops_pure:
        definitions[measures.DistanceToTable] = table.distance_to_table
        definitions[measures.HeldOutLoss] = table.held_out_loss
    prefixes = [B + added[: k + 1] for k in range(len(added))]
    less_one = [B + naive.without(added, a) for a in added]
    for make, definition in definitions.items():
        measure = make(granulation)
        for count, sets in [
            (measure.losses_along, prefixes),
            (measure.losses_without_each, less_one),
        ]:
            values = [measure.value(loss) for loss in count(tiles, added).tolist()]
            assert_allclose(values, [float(definition(x)) for x in sets], atol=1e-8)


def check_method(method, rows, data):
    columns = st.sampled_from([1, 2, 3, 4, 6, 16, 17, 35])
    case = data.draw(cases(rows, columns, equivalence=method == "partition" or None))
    if method == "cover":
        case.radii[:] = 0
    drops_pure = data.draw(st.booleans())
    n_threads = data.draw(st.sampled_from([1, 3]))
    granulation = Granulation(*case.encoded(), Threads(n_threads))
    table = case.naive()
    kinds = {"partition": _partition.Partition, "cover": _cover.Cover}
    kind = kinds.get(method, _tiles.Tiles)
    large = data.draw(st.sampled_from([0, _tiles.LARGE_TABLE]))
    root = kind.whole(granulation._layout, drops_pure and table.n > 1)
    order = data.draw(st.permutations(table.C))
    task_work = data.draw(st.sampled_from([3000, _threads.TASK_WORK]))
    few_rows = data.draw(st.sampled_from([0, 5, _tiling.MAX_UNSORTED_ROWS]))
    with (
        mock.patch.object(_tiles, "MAX_UNSORTED_ROWS", few_rows),
        mock.patch.object(_tiling, "MAX_UNSORTED_ROWS", few_rows),
        mock.patch.object(_tiles, "longest_lists", lambda n: METHODS[method]),
        mock.patch.object(_tiles, "LARGE_TABLE", large),
        mock.patch.object(_layout, "_SMALL_COPY", large),
        mock.patch.object(_cover, "TASK_WORK", task_work),
        mock.patch.object(_threads, "MIN_PARALLEL_WORK", 0),
        mock.patch.object(_base, "TASK_WORK", task_work),
        mock.patch.object(_partition, "TASK_WORK", task_work),
        mock.patch.object(_tiling, "TASK_WORK", task_work),
    ):
        granules = root
        for columns in ([], order[:1], order[1:2], order[2:5], order[5:]):
            granules = granules.add(columns)
            check_counts(granules, table)
            if len(granules.columns) <= 5:
                check_totals(granulation, granules, table)
            added = order[len(granules.columns) :][:4]
            if isinstance(granules, _tiles.Tiles) and added:
                check_many_sets(granulation, granules, table, added)
        check_counts(root.add(order[:4]), table)


@pytest.mark.parametrize("method", METHODS)
@given(data=st.data())
def test_small_tables(method, data):
    check_method(method, SMALL, data)


@pytest.mark.slow
@pytest.mark.parametrize("method", METHODS)
@settings(max_examples=settings().max_examples // 3)
@given(data=st.data())
def test_sizes_around_words_and_tiles(method, data):
    check_method(method, BOUNDARIES, data)


@pytest.mark.parametrize("n_sampled", [30, 1500])
def test_a_sample_counts_a_repeated_row_each_time(n_sampled):
    rng = np.random.default_rng(0)
    X, y = rng.integers(0, 20, (200, 4)), rng.integers(0, 3, 200)
    case = Case(X, y, np.full(4, 5), "tolerance")
    table, rows = case.naive(), rng.integers(0, 20, n_sampled)
    measure = measures.Metric(Granulation(*case.encoded()).counting_only(rows))

    def loss(B):
        return (np.array(table.g(B)) - table.s(B))[rows].sum()

    for B in ([], [0], [0, 1]):
        granules = measure.empty.add(B)
        assert measure.loss(granules) == loss(B)
        assert_array_equal(measure.losses(granules, [2]), [loss([*B, 2])])
    assert_array_equal(measure.losses_along(measure.empty, [3]), [loss([3])])


def test_method_follows_the_data_and_working_memory():
    rng = np.random.default_rng(0)
    X, y = rng.integers(0, 20, (2000, 6)), rng.integers(0, 2, 2000)

    def methods(epsilon):
        case = Case(X, y, np.full(6, epsilon), "tolerance")
        root = measures.Metric(Granulation(*case.encoded())).empty
        return [type(root.add(range(k))) for k in (1, 6)]

    assert methods(0) == [_partition.Partition] * 2
    assert methods(5) == [_tiles.Tiles, Pairs]
    with sklearn.config_context(working_memory=0.01):
        assert methods(5) == [_tiles.Tiles] * 2
