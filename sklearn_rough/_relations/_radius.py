"""The neighborhood radius of a numeric column, and the levels within it."""

import math
from collections.abc import Iterable
from fractions import Fraction
from numbers import Real
from typing import Any

import numpy as np

from .._params import check_option
from .._table import EXACT_FLOAT, Column, Table, column_work
from .._threads import SERIAL, Threads
from .._typing import Array

FEW_WHOLE_NUMBERS = 10  # codes, counts and ratings, whose every step matters
ROWS_PER_STEP = 5  # with fewer, only whole numbers show that they are such steps
AUTO_RADIUS = 0.5  # deviations; accuracy levels off here, and larger radii are slower
CLIPPED_SHARE = 0.01  # at each end, so that a long tail does not set the deviation
# The automatic radius relates 28% of the pairs of a normal column, and most pairs of a
# skewed one. This cap leaves the first alone, and makes the second as good.
MAX_RELATED_SHARE = 0.32
_QUANTILES = (
    np.arange(48) + 0.5
) / 48  # their pairs give that share within a point or two
_PAIRS = np.triu_indices(len(_QUANTILES), 1)
# A value is wild if it is this many times further from the median than nine tenths
# of the others: 16 standard deviations, for a normal column.
WILD_DISTANCE = 10
_EPS = float(np.finfo(np.float64).eps)


def radii_of(
    table: Table,
    epsilon: Any,
    scale: str | None,
    threads: Threads = SERIAL,
) -> Array:
    """Return each column's radius in its own units, which for time is seconds."""
    check_option(scale, "scale", ("robust", "range", "std", None))
    pairs = list(zip(table.columns, _expand(epsilon, table), strict=True))
    work = column_work(table.n_rows, len(pairs))
    return np.array(
        threads.map(lambda x: _radius(*x, scale, table.weights), pairs, work=work)
    )


def given_radii(table: Table, epsilon: Any, scale: str | None) -> Array:
    """Return the radii that the user has set, and NaN for the automatic ones."""
    given = _expand(epsilon, table)
    radii = radii_of(table, [x or 0 for x in given], scale)
    return np.where([x is None for x in given], np.nan, radii)


def _expand(epsilon: Any, table: Table) -> list[float | None]:
    """Return one epsilon per column, with None for "auto"."""
    n_columns = len(table.columns)
    if hasattr(epsilon, "items"):  # a dict, or a pandas Series
        values: list[Any] = ["auto"] * n_columns
        for name, value in epsilon.items():
            j = table.names.by_name(name, "epsilon")
            if table.columns[j].kind == "categorical" and _check(value):
                raise ValueError(
                    f"epsilon gives a radius to column {name!r}, which is categorical. "
                    "Remove the entry, or convert the column to numbers."
                )
            values[j] = value
    elif isinstance(epsilon, Iterable) and not isinstance(epsilon, str):
        values = list(epsilon)
        if len(values) != n_columns:
            raise ValueError(
                f"epsilon has {len(values)} entries, but X has {n_columns} columns. "
                "Give one per column, or a dict by name."
            )
    else:
        return [_check(epsilon)] * n_columns
    return [_check(value) for value in values]


def _check(value: Any) -> float | None:
    if isinstance(value, str) and value == "auto":
        return None
    if not isinstance(value, Real) or not 0 <= float(value) < math.inf:
        raise ValueError(
            "epsilon must be 'auto' or a finite number >= 0, or a list or dict of "
            f"those; got {value!r}."
        )
    # A float32 0.7 is below 0.7 by far more than the allowance for rounding.
    return float(str(value)) if isinstance(value, np.floating) else float(value)


def _radius(
    column: Column, epsilon: float | None, scale: str | None, weights: Array | None
) -> float:
    def is_few_whole(levels: Array) -> bool:
        few = column.kind == "number" and len(levels) <= FEW_WHOLE_NUMBERS
        return few and not (levels % 1).any()

    levels = column.levels
    if column.kind == "categorical" or epsilon == 0:
        return 0.0
    if epsilon is not None and scale is None:
        return epsilon
    if len(levels) <= 1 or (epsilon is None and is_few_whole(levels)):
        return 0.0

    numbers, per_unit = _as_numbers(levels)
    counts = (
        column.counts if weights is None else np.bincount(column.codes, weights)[1:]
    )
    median = numbers[_order_statistic(counts, (counts.sum() - 1) // 2)]
    values = (numbers - median).astype(np.float64) / per_unit
    if epsilon is None or scale == "robust":
        tame = _tame(values, counts)
        levels, values, counts = levels[tame], values[tame], counts[tame]
    if epsilon is None:
        if is_few_whole(levels):
            return 0.0
        if 1 < len(levels) <= min(FEW_WHOLE_NUMBERS, counts.sum() / ROWS_PER_STEP):
            return float(np.diff(values).min()) / 2  # the same steps, in another unit
        return _capped(AUTO_RADIUS * _clipped_deviation(values, counts), values, counts)
    if scale == "std":
        return epsilon * _deviation(values, counts)
    return epsilon * float(values[-1] - values[0])


def _as_numbers(levels: Array) -> tuple[Array, float]:
    """Return the levels as floats where that is exact, and how many make one unit."""
    per_unit = 1.0
    if levels.dtype.kind in "Mm":
        if np.datetime_data(levels.dtype)[0] not in ("ms", "us", "ns"):
            levels = levels.astype(levels.dtype.kind + "8[s]")
        tick = np.ones((), levels.dtype.str.replace("M8", "m8"))
        per_unit = float(np.timedelta64(1, "s") / tick)
        levels = levels.astype(np.int64)
    if (
        levels.dtype.kind in "iu"
        and max(-int(levels[0]), int(levels[-1])) > EXACT_FLOAT
    ):
        levels = levels.astype(object)
    return (levels if levels.dtype == object else levels.astype(np.float64)), per_unit


def as_floats(levels: Array) -> Array:
    """Return levels as floats in the unit of a radius, from any origin."""
    if levels.dtype.kind == "f" or not len(levels):
        return np.require(levels, np.float64, ["C", "W"])
    numbers, per_unit = _as_numbers(levels)
    return (numbers - numbers[len(numbers) // 2]).astype(np.float64) / per_unit


def _order_statistic(counts: Array, rank: Any) -> Any:
    return np.minimum(counts.cumsum().searchsorted(rank, side="right"), len(counts) - 1)


def _tame(values: Array, counts: Array) -> slice:
    """Return the levels that are not wild outliers; `values` are centred on the median.

    Rows at the median are not counted, so a mostly constant column has a spread.
    The yardstick is a value that occurs, and never the furthest one: interpolating
    would let a single outlier into it.
    """
    fifths = values[_order_statistic(counts, counts.sum() * np.array([0.2, 0.8]))]
    if max(-values[0], values[-1]) < WILD_DISTANCE * float(min(-fifths[0], fifths[1])):
        return slice(None)  # the yardstick is at least the nearer of these
    distances, counts = np.abs(values), counts * (values != 0)
    n_rows = counts.sum()
    if n_rows < 2:
        return slice(None)
    order = np.argsort(distances, kind="stable")  # two sorted runs: a single merge
    yardstick = order[
        _order_statistic(counts[order], n_rows - 1 - math.ceil(n_rows / 10))
    ]
    fence = WILD_DISTANCE * float(distances[yardstick])
    return slice(values.searchsorted(-fence), values.searchsorted(fence, side="right"))


def _deviation(values: Array, counts: Array) -> float:
    size = np.abs(values).max()  # keeps the squares of 1e200 and 1e-200 in range
    if size == 0:
        return 0.0
    values, weights = values / size, counts / counts.sum()
    mean = (weights * values).sum()
    return float(size * math.sqrt((weights * (values - mean) ** 2).sum()))


def _clipped_deviation(values: Array, counts: Array) -> float:
    n_rows = counts.sum()
    n_clipped = math.ceil(CLIPPED_SHARE * n_rows)
    low, high = values[_order_statistic(counts, [n_clipped, n_rows - 1 - n_clipped])]
    return _deviation(np.clip(values, low, high) if low < high else values, counts)


def _capped(radius: float, values: Array, counts: Array) -> float:
    """Shrink a radius that relates too many pairs, as it does where rows crowd."""
    sample = values[_order_statistic(counts, _QUANTILES * counts.sum())]
    distances = sample[_PAIRS[1]] - sample[_PAIRS[0]]
    distances = distances[distances > 0]
    allowed = int(MAX_RELATED_SHARE * len(distances))
    if np.count_nonzero(distances <= radius) <= allowed:
        return radius
    return float(np.partition(distances, allowed)[allowed])


def last_within(levels: Array, radius: float) -> Array:
    """For each level, return the index of the highest level within `radius` of it."""
    numbers, per_unit = _as_numbers(levels)
    radius = min(radius * per_unit * (1 + 4 * _EPS), float(np.finfo(np.float64).max))
    with np.errstate(over="ignore"):
        if levels.dtype.kind == "f":
            ulp = max(_EPS, float(np.finfo(levels.dtype).eps))
            reach = numbers + radius + 2 * ulp * (np.abs(numbers) + radius)
            reach = np.maximum.accumulate(reach)
        elif levels.dtype == object:
            reach = numbers + Fraction(radius)
        elif numbers.dtype == object:
            reach = numbers + math.floor(radius)
        else:
            reach = numbers + np.floor(radius)
    return np.searchsorted(numbers, reach, side="right") - 1
