"""Tables whose real columns are known, to count the false ones that a selector names.

Each function takes a random generator first, and returns a `Planted`.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import signal, sparse
from sklearn.utils.class_weight import compute_sample_weight

import field

# The forms of a column's effect: a slope, a step, a valley and a hinge.
SHAPES = (lambda x: x, np.sign, np.abs, lambda x: np.maximum(x, 0))
N_REAL = 8
# Effects shrink with the root of the rows, so that each is near the edge of detection.
STRENGTH = 12


class Planted(NamedTuple):
    X: Any
    y: np.ndarray
    real: np.ndarray  # the positions of the real columns
    fit_params: Any = None


def columns_and_signal(rng, n_rows=1000, n_columns=50, correlation=0.0):
    """Return normal columns, each correlated with the next, and the real ones' sum."""
    steps = rng.normal(size=(n_rows, n_columns))
    steps[:, 1:] *= (1 - correlation**2) ** 0.5
    X = signal.lfilter([1], [1, -correlation], steps)
    real = rng.choice(n_columns, N_REAL, replace=False)
    effects = np.column_stack(
        [SHAPES[i % len(SHAPES)](X[:, j]) for i, j in enumerate(real)]
    )
    effects = (effects - effects.mean(axis=0)) / effects.std(axis=0)
    signs = rng.choice([-1, 1], N_REAL)
    return X, effects @ signs * STRENGTH / n_rows**0.5, real


def two_classes(rng, **shape):
    X, log_odds, real = columns_and_signal(rng, **shape)
    return Planted(X, log_odds + rng.logistic(size=len(X)) > 0, real)


def five_classes(rng):
    X, log_odds, real = columns_and_signal(rng)
    utilities = np.outer(log_odds, [1, 0.5, 0, 0, -0.5]) + rng.gumbel(size=(len(X), 5))
    return Planted(X, np.array(list("abcde"))[utilities.argmax(axis=1)], real)


def rare_class(rng):
    X, log_odds, real = columns_and_signal(rng, n_rows=3000)
    return Planted(X, 2.5 * log_odds + rng.logistic(size=len(X)) > 5, real)


def heavy_tails(rng):
    X, total, real = columns_and_signal(rng)
    return Planted(X, total + rng.standard_t(1.5, len(X)), real)


def categories(rng):
    """The real columns have up to 5 values, and the others up to 150."""
    X, y, real, _ = two_classes(rng)
    n_cuts = np.resize([1, 4, 12, 40, 149], X.shape[1])
    n_cuts[real] = 4
    columns = {
        j: pd.Categorical(np.digitize(x, np.sort(rng.normal(size=n))))
        for j, (x, n) in enumerate(zip(X.T, n_cuts, strict=True))
    }
    return Planted(pd.DataFrame(columns), y, real)


def cities(rng, n_rows):
    """One real column has 100 categories, and the false columns follow its effects."""
    X, log_odds, real = columns_and_signal(rng, n_rows)
    false = np.delete(np.arange(X.shape[1]), real)
    city = rng.integers(100, size=n_rows)
    effects = rng.normal(size=100)[city]
    X[:, false] += np.outer(effects, np.resize([0, 0.3, 1], len(false)))
    frame = pd.DataFrame(X)
    frame[X.shape[1]] = pd.Categorical(city)
    y = log_odds + effects + rng.logistic(size=n_rows) > 0
    return Planted(frame, y, np.append(real, X.shape[1]))


def gaps(rng):
    X, y, real, _ = two_classes(rng)
    X[rng.random(X.shape) < np.linspace(0, 0.3, X.shape[1])] = np.nan
    return Planted(X, y, real)


def balanced_weights(rng):
    X, y, real, _ = rare_class(rng)
    return Planted(X, y, real, {"sample_weight": compute_sample_weight("balanced", y)})


def survey_weights(rng):
    X, y, real, _ = two_classes(rng)
    return Planted(X, y, real, {"sample_weight": 100 * rng.lognormal(0, 0.7, len(y))})


def bootstrap(rng):
    X, y, real, _ = two_classes(rng)
    rows = rng.integers(len(y), size=len(y))
    return Planted(X[rows], y[rows], real)


def grouped(rng, n_groups):
    """The target and the false columns each have an effect of the group."""
    X, log_odds, real = columns_and_signal(rng)
    groups = rng.integers(n_groups, size=len(X))
    false = np.delete(np.arange(X.shape[1]), real)
    X[:, false] *= np.resize([0, 0.3, 1], len(false))
    X[:, false] += rng.normal(size=(n_groups, len(false)))[groups]
    log_odds += rng.normal(size=n_groups)[groups]
    y = log_odds + rng.logistic(size=len(X)) > 0
    return Planted(X, y, real, {"groups": groups})


def words(rng):
    """A sparse matrix, whose columns are in 0.2% to 10% of the rows."""
    n_rows, n_columns = 2000, 1000
    shares = np.geomspace(0.1, 0.002, n_columns)
    X = sparse.csr_array(rng.random((n_rows, n_columns)) < shares, dtype=float)
    real = rng.choice(n_columns // 4, N_REAL, replace=False)
    log_odds = X[:, real] @ rng.choice([-1.2, 1.2], N_REAL)
    return Planted(X, log_odds + rng.logistic(size=n_rows) > 0, real)


def random_walks(rng):
    """Rows in time order. The false columns and the target's noise each wander."""
    X, total, real = columns_and_signal(rng)
    false = np.delete(np.arange(X.shape[1]), real)
    X[:, false] = X[:, false].cumsum(axis=0)
    drift = 0.1 * rng.normal(size=len(X)).cumsum()
    return Planted(X, total + drift + rng.normal(size=len(X)), real)


def series(rng, memory):
    """Return columns of unit variance that keep a share of their last value."""
    values = signal.lfilter([1], [1, -memory], rng.normal(size=(51, 1000))).T
    return (values - values.mean(axis=0)) / values.std(axis=0)


def with_series(rng, memory, drift, strength=1):
    X, total, real = columns_and_signal(rng)
    false = np.delete(np.arange(X.shape[1]), real)
    wandering = series(rng, memory)
    X[:, false] = wandering[:, false]
    y = strength * total + drift * wandering[:, -1] + rng.normal(size=len(X))
    return X, y, real


def faint_drift(rng):
    """The false columns are random walks, and the target drifts under its noise."""
    return Planted(*with_series(rng, memory=1, drift=0.5))


def series_in_periods(rng):
    """The same with a short memory, and each of eight periods passed as a group."""
    groups = np.arange(1000) // 125
    return Planted(*with_series(rng, memory=0.9, drift=1), {"groups": groups})


def hidden_drift(rng):
    """The real columns are so strong that the target's drift shows only after a fit."""
    return Planted(*with_series(rng, memory=0.9, drift=1, strength=5))


def only_series(rng):
    """300 rows of 20 series, none of them real. The target's drift is hard to see."""
    wandering = series(rng, memory=0.9)[:300]
    y = wandering[:, -1] / 4 + rng.normal(size=len(wandering))
    return Planted(wandering[:, :20], y, np.empty(0, int))


def only_batches(rng):
    """The same for 40 batches of ten rows, which are not passed as groups."""
    of_batches = rng.normal(size=(40, 21)).repeat(10, axis=0)
    X = of_batches[:, :-1] + 0.3 * rng.normal(size=(400, 20))
    y = of_batches[:, -1] / 4 + rng.normal(size=len(X))
    return Planted(X, y, np.empty(0, int))


def interleaved_series(rng):
    """Twenty units for each of 50 dates, which are not passed as groups."""
    X, y, real = with_series(rng, memory=0.9, drift=1)
    by_date = np.arange(len(y)).reshape(20, -1).T.ravel()
    return Planted(X[by_date], y[by_date], real)


def with_rows_missing(rng):
    """The same without a fifth of the rows, and with the unit's number as a column."""
    X, y, real, _ = interleaved_series(rng)
    X = np.column_stack([X, np.arange(len(y)) % 20])
    is_there = rng.random(len(y)) < 0.8
    return Planted(X[is_there], y[is_there], real)


def spells_of_gaps(rng):
    """The target drifts, and each column is missing for some long spells."""
    X, signal_of_real, real = columns_and_signal(rng)
    spells = series(rng, memory=0.95)
    X[spells[:, :-1] > 1] = np.nan
    return Planted(X, 3 * signal_of_real + spells[:, -1], real)


def series_of_flags(rng):
    """Ten unrelated series of yes and no, in which many rows are equal."""
    flags = series(rng, memory=0.9) > 0
    return Planted(flags[:, :10], flags[:, -1], np.empty(0, int))


def beside_shuffled_copy(rng):
    """A field table, whose columns all count as real, and a copy in another order."""
    tables = field.collections()
    X, y = field.load(rng.choice(tables.get("field") or tables["built in"]))
    rows, copied_rows = rng.permutation(len(y)), rng.permutation(len(y))
    halves = [X.iloc[order].reset_index(drop=True) for order in (rows, copied_rows)]
    both = pd.concat(halves, axis=1, ignore_index=True)
    return Planted(both, y[rows], np.arange(X.shape[1]))


# These hold only numbers, and need no weights or groups, so other libraries take them.
PLAIN = {
    "200 x 50": partial(two_classes, n_rows=200),
    "200 x 1,000": partial(two_classes, n_rows=200, n_columns=1000),
    "correlation 0.5": partial(two_classes, correlation=0.5),
    "the same, 500 columns": partial(two_classes, n_columns=500, correlation=0.5),
    "correlation 0.8": partial(two_classes, correlation=0.8),
    "real tables": beside_shuffled_copy,
}
TABLES = PLAIN | {
    "five classes": five_classes,
    "a rare class": rare_class,
    "heavy tails": heavy_tails,
    "categories": categories,
    "100 cities": partial(cities, n_rows=1000),
    "100 cities, 5,000 rows": partial(cities, n_rows=5000),
    "gaps": gaps,
    "balanced weights": balanced_weights,
    "survey weights": survey_weights,
    "a bootstrap": bootstrap,
    "8 groups": partial(grouped, n_groups=8),
    "100 groups": partial(grouped, n_groups=100),
    "sparse": words,
    "random walks": random_walks,
    "a faint drift": faint_drift,
    "a hidden drift": hidden_drift,
    "series in 8 periods": series_in_periods,
    "interleaved series": interleaved_series,
    "the same, with rows missing": with_rows_missing,
    "spells of gaps": spells_of_gaps,
    "only series": only_series,
    "only series of flags": series_of_flags,
    "only batches": only_batches,
}
