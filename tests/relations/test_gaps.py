"""Where a gap is a value."""

import numpy as np
import pytest

from sklearn_rough import MetricReductSelector


@pytest.mark.parametrize(
    ("n", "missing", "seen"),
    [(20, "auto", 1), (19, "auto", 0), (20, "tolerance", 0), (4, "value", 1)],
)
def test_a_tick_box(n, missing, seen):
    ticked = np.arange(n) % 2 == 0
    X = np.where(ticked, "x", "")[:, None]
    assert len(MetricReductSelector(missing=missing).fit(X, ticked).reduct_) == seen
