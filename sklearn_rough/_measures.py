"""The measures, each a sum over rows of a function of the counts g and s.

A search lowers a measure's integer *total*. Its *value* is the papers' quantity.
To add a measure, write one function like those below.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeAlias

import numpy as np

from ._granules import Form, Granules, Term
from ._typing import Array


@dataclass(frozen=True)
class Measure:
    """A measure on one table. Totals within `slack` of each other are equal."""

    name: str
    term: Term
    value: Callable[[int], float]
    monotone: bool = True
    slack: int = 0
    reference: Array | None = None  # a count for each row that stands in for s

    def terms(self, granules: Granules) -> Array:
        """Return what each open row adds to the total."""
        same = None if self.reference is None else self.reference[granules.counts.rows]
        return granules.terms(self.term, same)

    def total(self, granules: Granules) -> int:
        """Return the total for these granules."""
        return int(self.terms(granules).sum())

    def totals(self, granules: Granules, candidates: Sequence[int] | Array) -> Array:
        """Return the total with each candidate column added."""
        return granules.totals(candidates, self.term)

    def __call__(self, granules: Granules) -> float:
        """Return the value for these granules."""
        return self.value(self.total(granules))


# Builds a measure for the table that some granules, of the empty set, belong to.
MeasureFactory: TypeAlias = Callable[[Granules], Measure]


def _unit(n_rows: int, headroom_bits: int) -> int:
    """Return the finest fixed-point 1 with which a sum over the rows fits int64."""
    return 1 << min(62 - n_rows.bit_length(), 51) - headroom_bits


@lru_cache(maxsize=2)
def _log_table(n_bits: int) -> Array:
    """Return log2 of 0 .. 2**n_bits - 1 in fixed point, with log(ab) = log a + log b.

    Only the logarithms of primes are rounded, so sums that are equal in exact
    arithmetic are equal here.
    """
    size = 1 << n_bits
    unit = _unit(size - 1, 5)
    logs, rest = np.zeros(size, np.int64), np.arange(size, dtype=np.uint32)
    rest[0] = 1
    for prime in range(2, math.isqrt(size) + 1):
        power = prime if rest[prime] == prime else size
        while power < size:
            logs[power::power] += round(math.log2(prime) * unit)
            rest[power::power] //= prime
            power *= prime
    return logs + np.rint(np.log2(rest, dtype=np.float64) * unit).astype(np.int64)


def _difference(root: Granules, unit: int, table: Array, *, supervised: bool) -> Term:
    """Return the term ``table[g] - table[s]``, or ``table[g] - table[1]``."""
    of_same = table if supervised else np.full(len(table), table[1])
    class_start = np.zeros(len(root.layout.class_sizes), np.int64)
    return Term(int(Form.TABLES), unit, table, of_same, class_start)


def _pairs(root: Granules, *, supervised: bool) -> Term:
    counts = np.arange(root.layout.n_rows + 1, dtype=np.int64)
    return _difference(root, 1, counts, supervised=supervised)


def _logs(root: Granules, *, supervised: bool) -> Term:
    n = root.layout.n_rows
    return _difference(
        root, _unit(n, 5), _log_table(n.bit_length()), supervised=supervised
    )


def _mean_of(root: Granules, term: Term) -> Callable[[int], float]:
    return lambda total: total / (term.unit * root.layout.n_rows)


def _is_equivalence(root: Granules) -> bool:
    return bool(root.layout.relation.is_equivalence.all())


def liang_entropy(root: Granules) -> Measure:
    """IE(B) = mean(1 - g / n)."""
    n = root.layout.n_rows
    term = _pairs(root, supervised=False)
    return Measure("Liang entropy", term, lambda total: (n * n - n - total) / n**2)


def shannon_entropy(root: Granules) -> Measure:
    """H(B) = mean(log2(n / g))."""
    n, term = root.layout.n_rows, _logs(root, supervised=False)
    mean, whole = _mean_of(root, term), n * int(term.of_size[n])
    return Measure("Shannon entropy", term, lambda total: mean(whole - total))


def distance_to_table(root: Granules) -> Measure:
    """D(B, C) = mean(1 - g_C / g). It tells when to stop, and scores no candidates."""
    full = root.refine(range(root.layout.relation.n_columns))
    term = Term(int(Form.IMPURITY), _unit(root.layout.n_rows, 0))
    return Measure(
        "knowledge distance", term, _mean_of(root, term), reference=full.sizes()
    )


def step_distance(root: Granules) -> Measure:
    """-D(B + a, B) = -mean(1 - g / g_B). It scores candidates, and nothing else."""
    n = root.layout.n_rows
    term = Term(int(Form.SHRINKAGE), _unit(n, 0))
    return Measure("significance", term, _mean_of(root, term), slack=2 * n)


def metric(root: Granules) -> Measure:
    """d_E(B, B + d) = sum(g - s) / n^2."""
    n = root.layout.n_rows
    return Measure("metric", _pairs(root, supervised=True), lambda total: total / n**2)


def dependency(root: Granules) -> Measure:
    """mean(g == s): the share of the rows that are in the positive region."""
    n = root.layout.n_rows
    return Measure(
        "dependency", Term(int(Form.IS_IMPURE), 1), lambda total: (n - total) / n
    )


def conditional_entropy(root: Granules) -> Measure:
    """H(d | B) = mean(log2(g / s))."""
    term = _logs(root, supervised=True)
    return Measure(
        "conditional entropy", term, _mean_of(root, term), _is_equivalence(root)
    )


def distance_to_decision(root: Granules) -> Measure:
    """D(B, B + d) = mean(1 - s / g)."""
    n = root.layout.n_rows
    term = Term(int(Form.IMPURITY), _unit(n, 0))
    return Measure(
        "knowledge distance", term, _mean_of(root, term), _is_equivalence(root), 2 * n
    )


def metric_between(p: Array, q: Array, both: Array) -> float:
    """d_E(P, Q), from g under P, under Q, and under their union."""
    return int((p.astype(np.int64) + q - both - both).sum()) / len(p) ** 2


def distance_between(p: Array, q: Array, both: Array) -> float:
    """D(P, Q), from g under P, under Q, and under their union."""
    return float(np.mean(1 - both / (p.astype(np.int64) + q - both)))


def held_out_loss(root: Granules) -> Measure:
    """Sum the log loss, in nats, of predicting each row from the rest of its granule.

    The prediction is ``(s - 1 + p) / g``, where p is the share of the row's
    class, and the loss is relative to predicting p. Unlike the measures above, it
    gets worse when granules become too small to say anything. It needs `keep_pure`.
    """
    n, class_sizes = root.layout.n_rows, root.layout.class_sizes
    unit = _unit(n, 6)
    class_start = np.cumsum(class_sizes + 1) - (class_sizes + 1)
    same = np.arange(n + len(class_sizes)) - np.repeat(class_start, class_sizes + 1)
    prior = np.repeat(np.maximum(class_sizes, 1) / n, class_sizes + 1)

    def table(count: Array, pseudo_count: Array | float) -> Array:
        others = np.maximum(count - 1, 0)
        return np.rint(unit * np.log1p(others / pseudo_count)).astype(np.int64)

    of_size, of_same = table(np.arange(n + 1), 1), table(same, prior)
    term = Term(int(Form.TABLES), unit, of_size, of_same, class_start.astype(np.int64))
    return Measure("held-out log loss", term, lambda total: total / unit, False, 2 * n)
