"""The measures of the rough-set literature.

B is a set of columns, C is all of them, d is the class, and n is the number of rows.
The loss is an integer to be lowered, and `value` turns it into the published quantity.
"""

import math
from functools import lru_cache

import numpy as np

from .._granules import IMPURE_TERM, Form, Granulation, GranuleCounts, Granules, Term
from .._typing import Array
from ._exact import DifferenceMeasure, Measure, fixed_point_unit


class Metric(DifferenceMeasure):
    """d_E(B, B + d) = sum(g - s) / n^2."""

    name = "metric"
    monotone = True

    def from_size(self, size: Array) -> Array:
        return size

    def value(self, loss: float) -> float:
        return loss / self.n_rows**2


class LiangEntropy(Metric):
    """IE(B) = mean(1 - g / n)."""

    name = "Liang entropy"

    def from_same(self, same: Array) -> Array:
        return np.ones_like(same)

    def value(self, loss: float) -> float:
        return (self.n_rows**2 - self.n_rows - loss) / self.n_rows**2


class ConditionalEntropy(DifferenceMeasure):
    """H(d | B) = mean(log2(g / s))."""

    name = "conditional entropy"
    is_zero_only_when_pure = True

    def __init__(self, granulation: GranuleCounts) -> None:
        self._logs, self._one_bit = _exact_logs(granulation.n_rows.bit_length())
        super().__init__(granulation)
        self.monotone = granulation.is_equivalence

    def from_size(self, size: Array) -> Array:
        return self._logs.take(size)

    def value(self, loss: float) -> float:
        return loss / (self._one_bit * self.n_rows)


class ShannonEntropy(ConditionalEntropy):
    """H(B) = mean(log2(n / g))."""

    name = "Shannon entropy"

    def __init__(self, granulation: GranuleCounts) -> None:
        super().__init__(granulation)
        self.monotone = True

    def from_same(self, same: Array) -> Array:
        return np.zeros_like(same)

    def value(self, loss: float) -> float:
        return super().value(self.n_rows * int(self._logs[self.n_rows]) - loss)


class Dependency(Measure):
    """mean(g == s): the share of the rows that are in the positive region."""

    name = "dependency"
    monotone = True

    def make_term(self) -> Term:
        return IMPURE_TERM

    def value(self, loss: float) -> float:
        return (self.n_rows - loss) / self.n_rows


class _KnowledgeDistance(Measure):
    name = "knowledge distance"
    form: Form

    def make_term(self) -> Term:
        self.slack = 2 * self.n_rows  # each row's ratio is rounded
        return Term(int(self.form), fixed_point_unit(self.n_rows))

    def value(self, loss: float) -> float:
        return loss / (self.term.unit * self.n_rows)


class DistanceToDecision(_KnowledgeDistance):
    """D(B, B + d) = mean(1 - s / g)."""

    form = Form.IMPURITY
    is_zero_only_when_pure = True

    def __init__(self, granulation: GranuleCounts) -> None:
        super().__init__(granulation)
        self.monotone = granulation.is_equivalence


class DistanceToTable(_KnowledgeDistance):
    """D(B, C) = mean(1 - g_C / g). It tells when to stop, and scores no candidates."""

    form = Form.EXCESS
    monotone = True

    def __init__(self, granulation: Granulation) -> None:
        super().__init__(granulation)
        self.slack = 0  # the goal is a loss of 0, which involves no rounding
        self.reference = self.empty.add(range(granulation.relation.n_columns)).sizes()


class StepDistance(_KnowledgeDistance):
    """-D(B + a, B) = -mean(1 - g / g_B). It scores candidates, and nothing else."""

    form = Form.SHRINKAGE

    def gains(self, state: Granules, losses: Array) -> Array:
        return -losses


def metric_between(p: Array, q: Array, both: Array) -> float:
    """Return d_E(P, Q), given each row's g under P, under Q, and under their union."""
    return int((p.astype(np.int64) + q - both - both).sum()) / len(p) ** 2


def distance_between(p: Array, q: Array, both: Array) -> float:
    """Return D(P, Q), given each row's g under P, under Q, and under their union."""
    return float(np.mean(1 - both / (p.astype(np.int64) + q - both)))


@lru_cache(maxsize=2)
def _exact_logs(n_bits: int) -> tuple[Array, int]:
    """Return log2 of 0 .. 2**n_bits - 1 in fixed point, and the integer for one bit.

    Only the logarithms of primes are rounded, so log(ab) = log a + log b, and sums
    that are equal in exact arithmetic are equal here.
    """
    size = 1 << n_bits
    unit = fixed_point_unit(size - 1, largest_term=32)  # rows are counted in 32 bits
    logs = np.zeros(size, np.int64)
    # A sieve divides the small primes out of each number, and adds their logarithms.
    rest = np.arange(size, dtype=np.uint32)
    rest[0] = 1
    for prime in range(2, math.isqrt(size) + 1):
        if rest[prime] != prime:  # it has a smaller factor
            continue
        power = prime
        while power < size:
            logs[power::power] += round(math.log2(prime) * unit)
            rest[power::power] //= prime
            power *= prime
    # What is left of each number is 1 or one large prime.
    logs += np.rint(np.log2(rest, dtype=np.float64) * unit).astype(np.int64)
    return logs, unit
