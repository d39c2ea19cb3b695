"""Choose the numbers and dates that appear in conditions."""

import math
from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from ..._table import plain
from ..._typing import Array

_TIME_UNITS = ("D", "m", "s", "ms", "us", "ns")
# Values on a grid often lie just at the middle, where rounding would decide their side.
_PAST_MIDDLE = 0.5 + math.pi * 1e-5


def shortest_between(pair: Array) -> Any:
    """Return the shortest number between two others, near their middle.

    It parts them in float32 too, if anything does. Only between two neighbouring whole
    numbers, or days, is it the lower one itself.
    """
    if pair.dtype.kind in "Mm":
        middle = pair[0] + (pair[1] - pair[0]) // 2
        rounded = (middle.astype(f"{pair.dtype.kind}8[{unit}]") for unit in _TIME_UNITS)
        candidates = (t for floor in rounded for t in (floor, floor + 1))
        return next((t for t in candidates if pair[0] <= t < pair[1]), pair[0])
    low, high = pair.tolist()
    if isinstance(low, int) and high == low + 1:
        return low
    with np.errstate(over="ignore"):
        narrow = np.array([low, high], np.float64).astype(np.float32)
    if narrow[0] < narrow[1]:
        threshold = _shortest_parting([pair, narrow, narrow.astype(np.float64)])
        if threshold is not None:
            return threshold
    threshold = _shortest_parting([pair])
    return low if threshold is None else threshold


def _shortest_parting(forms: list[Array]) -> int | float | None:
    """Return the shortest number that parts each form of a pair, if there is one."""
    low, high = forms[0].tolist()
    for exact in _round_numbers(Fraction(low), Fraction(high)):
        is_whole = exact.denominator == 1 and abs(exact) < 2**64
        threshold = int(exact) if is_whole else float(exact)
        if not low < threshold < high or threshold == plain(forms[0][0]):
            continue
        # It must part them as NumPy compares, too, in each form's own dtype.
        with np.errstate(over="ignore"):
            if all((x <= threshold).tolist() == [True, False] for x in forms):
                return threshold
    return None


def midpoint(pair: Array) -> Any:
    """Return the middle of two values, as one would on paper."""
    if pair.dtype.kind in "Mm":
        return pair[0] + (pair[1] - pair[0]) // 2
    middle = plain(sum(Fraction(str(plain(x))) for x in pair) / 2)
    return middle if pair[0] <= middle < pair[1] else plain(pair[0])


def unrounded_between(pair: Array) -> Any:
    """Return a threshold that parts the values between two others alike in any unit."""
    if pair.dtype.kind in "Mm":
        return midpoint(pair)
    low, high = pair.tolist()
    threshold = (1 - _PAST_MIDDLE) * low + _PAST_MIDDLE * high
    return threshold if low < threshold < high else low


def _round_numbers(low: Fraction, high: Fraction) -> Iterator[Fraction]:
    """Round the middle to more and more digits, the nearer way first."""
    middle = (low + high) / 2
    coarsest = len(str(int(abs(middle)))) - 1
    gap = high - low
    finest = math.floor(math.log10(gap.numerator) - math.log10(gap.denominator)) - 1
    for exponent in range(coarsest, min(finest, coarsest) - 1, -1):
        # The middle is divided by the step in whole numbers, as fractions are slow.
        up, down = 10 ** max(exponent, 0), 10 ** max(-exponent, 0)
        divisor = middle.denominator * up
        n_steps, rest = divmod(middle.numerator * down, divisor)
        is_nearer_below = 2 * rest <= divisor
        for count in (n_steps, n_steps + 1)[:: 1 if is_nearer_below else -1]:
            yield Fraction(count * up, down)


def interval_around(value: Any, radius: float) -> tuple[Any, Any]:
    """Return ``value - radius`` and ``value + radius``, as one would on paper."""
    if isinstance(value, np.datetime64 | np.timedelta64):
        reach = np.timedelta64(round(radius * 1e6), "us")
        return value - reach, value + reach
    centre = plain(value)
    if isinstance(centre, int) and abs(centre) + radius > 2**53:
        return centre - int(radius), centre + int(radius)
    # Twelve digits keep a computed 0.30000000000000004 out of the rule.
    exact, step = Decimal(str(centre)), Decimal(f"{radius:.12g}")
    return plain(exact - step), plain(exact + step)
