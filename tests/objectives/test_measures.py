"""A new measure gets the right loss without knowing how rows are counted."""

import numpy as np
import pytest
from hypothesis import given
from pytest import approx

from sklearn_rough._granules import Granulation
from sklearn_rough._objectives import (
    ConditionalEntropy,
    DifferenceMeasure,
    HeldOutLoss,
    Metric,
)

from tables import Case, cases


@pytest.mark.parametrize(
    ("of_g", "of_s"),
    [
        (np.square, np.square),  # pure rows add nothing
        (np.square, lambda s: 3 * s),  # they do, and so does a row that is alone
        (np.sqrt, np.log),
    ],
)
@given(cases())
def test_any_difference_of_g_and_s(of_g, of_s, case):
    class Custom(DifferenceMeasure):
        name, from_size, from_same = "custom", staticmethod(of_g), staticmethod(of_s)

    measure, table = Custom(Granulation(*case.encoded())), case.naive()
    state = measure.empty.add(table.C[:-1])
    expected = (
        of_g(np.array(table.g(table.C))) - of_s(np.array(table.s(table.C)))
    ).sum()
    assert measure.value(measure.losses(state, table.C[-1:])[0]) == approx(expected)
    assert measure.value(measure.loss(state.add(table.C[-1:]))) == approx(expected)


def two_blocks():
    X = np.repeat([[0], [0], [1], [1]], [2, 5, 6, 15], axis=0)
    y = np.repeat([0, 1, 0, 1], [2, 5, 6, 15])
    return Granulation(*Case(X, y, np.zeros(1), "tolerance").encoded())


def test_equal_sums_of_logs_are_equal():
    entropy = ConditionalEntropy(two_blocks())
    assert entropy.loss(entropy.empty) == entropy.loss(entropy.empty.add([0])) > 0


def test_measures_share_their_granules_only_where_that_is_right():
    granulation = two_blocks()
    metric, held_out = Metric(granulation), HeldOutLoss(granulation)
    assert metric.empty is ConditionalEntropy(granulation).empty
    with pytest.raises(ValueError, match="its own empty"):
        held_out.loss(metric.empty.add([0]))
    with pytest.raises(ValueError, match="sizes of pure rows"):
        metric.empty.sizes()
