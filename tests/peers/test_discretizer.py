"""Maximal-discernibility cuts, against their definition and against Rseslib."""

from itertools import pairwise

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from sklearn_rough import DiscernibilityDiscretizer

from peer_results import RESULTS, load

each_method = pytest.mark.parametrize("method", ["global", "local"])


def naive_cuts(X, y, method):
    cuts = [set() for _ in X.T]

    def sides(rows, j, cut):
        x = X[rows, j]
        return rows[x <= cut], rows[x > cut], rows[np.isnan(x)]

    def split(blocks, values):
        def parted(choice):
            parts = (sides(rows, *choice) for rows in blocks)
            return sum((y[a] != y[b, None]).sum() for a, b, _ in parts)

        columns = (np.unique(x[~np.isnan(x)]) for x in values.T)
        choices = [
            (j, (a + b) / 2) for j, x in enumerate(columns) for a, b in pairwise(x)
        ]
        if choices and parted(best := max(choices, key=parted)):
            cuts[best[0]].add(best[1])
            parts = [
                part for rows in blocks for part in sides(rows, *best) if len(part)
            ]
            for some in [parts] if method == "global" else [[x] for x in parts]:
                split(some, X if method == "global" else X[some[0]])

    split([np.arange(len(y))], X)
    return [sorted(x) for x in cuts]


@each_method
@pytest.mark.parametrize("seed", range(6))
def test_the_exact_method_is_its_definition(method, seed):
    rng = np.random.default_rng(seed)
    X, y = rng.integers(0, 12, (40, 3)) * 1.0, rng.integers(0, 3, 40)
    X[rng.random(X.shape) < 0.1 * (seed % 2)] = np.nan
    fitted = DiscernibilityDiscretizer(method=method, tol=0).fit(X, y)
    assert [x.tolist() for x in fitted.cuts_] == naive_cuts(X, y, method)


@each_method
@pytest.mark.parametrize("name", RESULTS["maximal_discernibility"]["cases"])
def test_as_rseslib(method, name):
    expected = RESULTS["maximal_discernibility"]["cases"][name][f"rseslib_{method}"]
    fitted = DiscernibilityDiscretizer(method=method, tol=0).fit(*load(name))
    for ours, theirs in zip(fitted.cuts_, expected, strict=True):
        assert_allclose(ours, theirs)


@each_method
def test_the_default_does_not_cut_noise(method):
    rng = np.random.default_rng(0)
    X = rng.random((3000, 10))
    y = ((X[:, 2] > 0.3) & (X[:, 5] < 0.6)) ^ (rng.random(3000) < 0.1)
    fitted = DiscernibilityDiscretizer(method=method).fit(X, y)
    assert fitted.get_feature_names_out().tolist() == ["x2", "x5"]
    assert abs(fitted.cuts_[2] - 0.3).min() < 0.02


def test_max_cuts_and_tol_end_it_early():
    X, y = load("iris")  # the first three cuts leave 50 of 7,500 pairs
    for options in ({"tol": 0, "max_cuts": 3}, {"tol": 0.01}):
        cuts = DiscernibilityDiscretizer(**options).fit(X, y).cuts_
        assert [x.tolist() for x in cuts] == [[], [], [2.45, 4.95], [1.65]]


@pytest.mark.parametrize("container", ["default", "pandas", "polars"])
def test_a_raw_frame_gets_labels_and_keeps_the_rest(container):
    X = pd.DataFrame(
        {
            "day": pd.to_datetime(["2024-01-01", "2024-01-05", "2024-01-01", None]),
            "city": ["Oslo", "Lima", None, "Oslo"],
            "same": 1.0,
            "price": ["$10", "?", "$20", "$10"],
        },
        index=list("abcd"),
    )
    discretizer = DiscernibilityDiscretizer(tol=0, encode="labels")
    discretizer.set_output(transform=container).fit(X, [0, 1, 2, 0])
    out = discretizer.transform(X)
    assert discretizer.get_feature_names_out().tolist() == ["day", "city", "price"]
    if container == "pandas":
        assert out["day"].cat.ordered
        assert_array_equal(out.index, X.index)
    out = pd.DataFrame(out.rows() if isinstance(out, pl.DataFrame) else out)
    assert out.astype(object).fillna("gap").to_numpy().tolist() == [
        ["<= 2024-01-03", "Oslo", "<= 15"],
        ["> 2024-01-03", "Lima", "gap"],
        ["<= 2024-01-03", "gap", "> 15"],
        ["gap", "Oslo", "<= 15"],
    ]


def test_a_far_date_in_another_unit_lands_in_the_last_interval():
    days = np.arange(20).astype("M8[D]").astype("M8[ns]")[:, None]
    discretizer = DiscernibilityDiscretizer(tol=0).fit(days + 1, np.arange(20) > 9)
    assert discretizer.transform(np.array([["9999-12-31"]], "M8[s]")).tolist() == [[1]]
