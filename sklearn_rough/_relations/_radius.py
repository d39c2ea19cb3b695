"""Choose the radius of each numeric column, and find the levels within it."""

import math
from collections.abc import Iterable, Mapping
from fractions import Fraction
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from .._jit import kernel
from .._params import check_option
from .._table import Column, Table, column_work
from .._threads import SERIAL, Threads
from .._typing import Array
from ._floats import as_numbers
from ._special import MIN_ROWS, off_the_scale, special_levels

# The automatic radius keeps up to this many values apart, as in a rating from 1 to 10.
# They need not be whole numbers, since that would depend on the column's unit.
MAX_STEPS = 10
# In standard deviations. Accuracy levels off here, and larger radii are slower.
AUTO_RADIUS = 0.5
CLIPPED_SHARE = 0.01  # at each end, so that a long tail does not set the deviation
# The automatic radius relates 28% of the pairs of rows in a normal column, and most
# pairs in a skewed one. A cap just above 28% shrinks only the latter.
MAX_RELATED_SHARE = 0.32
# The pairs among these quantiles give that share within a point or two.
_QUANTILES = (np.arange(48) + 0.5) / 48
_LOWER, _UPPER = np.triu_indices(len(_QUANTILES), 1)
# A value is wild if it is this many times further from the median than nine tenths
# of the others: 16 standard deviations, for a normal column.
WILD_DISTANCE = 10
# From this many levels, a merge saves more than it takes to load its kernel.
_MANY_LEVELS = 50_000
_EPS = float(np.finfo(np.float64).eps)


class Radii(NamedTuple):
    """How far apart two values of each column may be, and still be alike."""

    sizes: Array  # (n_columns,): in each column's own units, which for time is seconds
    # For some columns, the values that are like no other, such as the code 9998.
    apart: Mapping[int, Array] = {}


def radii_of(
    table: Table, epsilon: Any, scale: str | None, threads: Threads = SERIAL
) -> Radii:
    """Return the columns' radii. Only an automatic one sets any codes apart."""
    check_option(scale, "scale", ("robust", "range", "std", None))
    epsilons = _epsilon_per_column(epsilon, table)

    def measure(j: int) -> tuple[float, Array]:
        column = table.columns[j]
        is_apart = np.zeros(len(column.levels), bool)
        if epsilons[j] is None and column.kind != "categorical":
            is_apart = _levels_apart(column, table)
        radius = _radius(column, is_apart, epsilons[j], scale, table.weights)
        return radius, column.levels[is_apart]

    work = column_work(table.n_rows, len(epsilons))
    found = threads.map(measure, range(len(epsilons)), work=work)
    return Radii(
        sizes=np.array([radius for radius, _ in found]),
        apart={j: values for j, (_, values) in enumerate(found) if len(values)},
    )


def _levels_apart(column: Column, table: Table) -> Array:
    """Return a mask of the levels that are codes, such as 9998, among measurements."""
    n_levels = len(column.levels)
    none = np.zeros(n_levels, bool)
    if n_levels <= MAX_STEPS:
        return none
    if table.weights is None:  # rows are far quicker to count than observations
        has_repeats = table.n_rows - n_levels >= MIN_ROWS - 1
        if not (has_repeats and special_levels(column, column.counts).any()):
            return none
    observations = table.ungrouped_observations
    codes = column.codes[observations.rows]
    counts = np.bincount(codes, observations.counts, n_levels + 1)[1:]
    return off_the_scale(column.levels, special_levels(column, counts))


def given_radii(table: Table, epsilon: Any, scale: str | None) -> Array:
    """Return the radii that the user has set, and NaN for the automatic ones."""
    given = _epsilon_per_column(epsilon, table)
    radii = radii_of(table, [x or 0 for x in given], scale).sizes
    return np.where([x is None for x in given], np.nan, radii)


def _epsilon_per_column(epsilon: Any, table: Table) -> list[float | None]:
    """Return one epsilon per column, with None for "auto"."""
    n_columns = len(table.columns)
    if hasattr(epsilon, "items"):  # a dict, or a pandas Series
        values: list[Any] = ["auto"] * n_columns
        for name, value in epsilon.items():
            j = table.names.by_name(name, "epsilon")
            if table.columns[j].kind == "categorical" and _read_epsilon(value):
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
        return [_read_epsilon(epsilon)] * n_columns
    return [_read_epsilon(value) for value in values]


def _read_epsilon(value: Any) -> float | None:
    if isinstance(value, str) and value == "auto":
        return None
    if not isinstance(value, Real) or not 0 <= float(value) < math.inf:
        raise ValueError(
            "epsilon must be 'auto' or a finite number >= 0, or a list or dict of "
            f"those; got {value!r}."
        )
    # Read a float32 0.7 as 0.7. Widened, it falls short by more than rounding allows.
    return float(str(value)) if isinstance(value, np.floating) else float(value)


def _radius(
    column: Column,
    is_apart: Array,
    epsilon: float | None,
    scale: str | None,
    weights: Array | None,
) -> float:
    levels = column.levels
    if column.kind == "categorical" or epsilon == 0:
        return 0.0
    if epsilon is not None and scale is None:
        return epsilon
    if len(levels) <= 1 or (epsilon is None and len(levels) <= MAX_STEPS):
        return 0.0

    numbers, per_unit = as_numbers(levels)
    counts = column.counts
    if weights is not None:
        counts = np.bincount(column.codes, weights)[1:]
    if is_apart.any():
        numbers, counts = numbers[~is_apart], counts[~is_apart]
    median = numbers[_level_at_rank(counts, (counts.sum() - 1) // 2)]
    values = (numbers - median).astype(np.float64) / per_unit
    if epsilon is None or scale == "robust":
        kept = _without_wild_values(values, counts)
        values, counts = values[kept], counts[kept]
    if epsilon is None:
        return _auto_radius(values, counts)
    if scale == "std":
        return epsilon * _deviation(values, counts)
    return epsilon * float(values[-1] - values[0])


def _auto_radius(values: Array, counts: Array) -> float:
    if len(values) <= MAX_STEPS:
        return 0.0
    return _capped(AUTO_RADIUS * _clipped_deviation(values, counts), values, counts)


def _level_at_rank(counts: Array, rank: Any) -> Any:
    """Return the index of the level that holds the row of some rank, counted from 0."""
    return np.minimum(counts.cumsum().searchsorted(rank, side="right"), len(counts) - 1)


def _without_wild_values(values: Array, counts: Array) -> slice:
    """Return the slice of the sorted `values`, centred on the median, that is not wild.

    The spread is the distance from the median within which nine tenths of the rows
    lie. Rows at the median are not counted, so a mostly constant column has a spread.
    It is a distance that occurs, and never the largest: an interpolated quantile would
    grow with a single outlier.
    """
    # The nearer of these quantiles is a lower bound on the spread, and saves a sort.
    low, high = values[_level_at_rank(counts, counts.sum() * np.array([0.2, 0.8]))]
    if max(-values[0], values[-1]) < WILD_DISTANCE * float(min(-low, high)):
        return slice(None)
    counts = counts * (values != 0)
    n_rows = counts.sum()
    if n_rows < 2:
        return slice(None)
    distances = np.abs(values)
    order = np.argsort(distances, kind="stable")  # two sorted runs: a single merge
    rank = n_rows - 1 - math.ceil(n_rows / 10)
    spread = distances[order[_level_at_rank(counts[order], rank)]]
    fence = WILD_DISTANCE * float(spread)
    return slice(values.searchsorted(-fence), values.searchsorted(fence, side="right"))


def _deviation(values: Array, counts: Array) -> float:
    size = np.abs(values).max()  # keeps the squares of 1e200 and 1e-200 in range
    if size == 0:
        return 0.0
    values = values / size
    weights = counts / counts.sum()
    mean = (weights * values).sum()
    return float(size * math.sqrt((weights * (values - mean) ** 2).sum()))


def _clipped_deviation(values: Array, counts: Array) -> float:
    n_rows = counts.sum()
    n_clipped = math.ceil(CLIPPED_SHARE * n_rows)
    low, high = values[_level_at_rank(counts, [n_clipped, n_rows - 1 - n_clipped])]
    return _deviation(np.clip(values, low, high) if low < high else values, counts)


def _capped(radius: float, values: Array, counts: Array) -> float:
    """Shrink a radius until it relates about `MAX_RELATED_SHARE` of pairs at most."""
    sample = values[_level_at_rank(counts, _QUANTILES * counts.sum())]
    distances = sample[_UPPER] - sample[_LOWER]
    distances = distances[distances > 0]
    allowed = int(MAX_RELATED_SHARE * len(distances))
    if np.count_nonzero(distances <= radius) <= allowed:
        return radius
    return float(np.partition(distances, allowed)[allowed])


def last_within(levels: Array, radius: float) -> Array:
    """For each level, return the index of the highest level within `radius` of it.

    A few units of rounding error are allowed, so that 0.4 is within 0.3 of 0.1.
    """
    numbers, per_unit = as_numbers(levels)
    radius = min(radius * per_unit * (1 + 4 * _EPS), float(np.finfo(np.float64).max))
    with np.errstate(over="ignore"):
        if levels.dtype.kind == "f":
            ulp = max(_EPS, float(np.finfo(levels.dtype).eps))
            reach = numbers + radius + 2 * ulp * (np.abs(numbers) + radius)
            reach = np.maximum.accumulate(reach)
        elif levels.dtype == object:  # huge integers, perhaps among floats
            reach = numbers + Fraction(radius)
        elif numbers.dtype == object:  # integers or ticks too large for a float
            reach = numbers + math.floor(radius)
        else:
            reach = numbers + np.floor(radius)
    if numbers.dtype != np.float64 or len(numbers) < _MANY_LEVELS:
        return np.searchsorted(numbers, reach, side="right") - 1
    last = np.empty(len(numbers), np.intp)
    _merge(numbers, reach, last)
    return last


@kernel
def _merge(
    numbers: Array,  # (n_levels,) float64, rising
    reach: Array,  # (n_levels,) float64, never falling, and never below `numbers`
    last: Array,  # (n_levels,) intp, output: the highest number within each reach
) -> None:
    """Walk up both arrays together, without a branch that could not be predicted."""
    n = len(numbers)
    level = n_within = 0
    while level < n and n_within < n:
        is_within = numbers[n_within] <= reach[level]
        last[level] = n_within - 1
        n_within += is_within
        level += 1 - is_within
    for rest in range(level, n):
        last[rest] = n - 1
