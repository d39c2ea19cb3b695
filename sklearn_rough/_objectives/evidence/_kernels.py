"""Kernels of the evidence: histograms over bins, and log Bayes factors from them."""

import math
from typing import NamedTuple

import numpy as np

from ..._granules.vectors import FLOATS_PER_VECTOR, add_floats, load, store
from ..._jit import helper, kernel
from ..._typing import Array

_COLUMNS_AT_ONCE = 8  # their histograms fit L1 cache, and their additions overlap
# The prior variance of an interaction, which is the product of two columns' positions.
# It is a fifth of a slope's, as tuned on the AUC of half of the benchmark's tables.
PAIR_VARIANCE = 0.1


class Design(NamedTuple):
    """Features, each a value for every bin of a column, or a product of two."""

    columns: Array  # (n_features, 2) int64; the second is -1 where there is none
    starts: Array  # (n_features, 2) int64: where each factor's values start
    values: Array  # (n_values,) float32


class BinPrior(NamedTuple):
    """The prior on the effects of all bins, as `screen` takes it."""

    starts: Array  # (n_columns + 1,) int64: where each column's bins begin
    basis: Array  # (n_bins, most directions) float64: a square root of the covariance
    n_directions: Array  # (n_columns,) int64; 0 for independent effects, of basis[:, 0]
    positions: Array  # (n_bins,) float64
    scales: Array  # (n_scales,) float64


class Scratch(NamedTuple):
    """Memory for one Bayes factor at a time."""

    matrices: Array  # (2, most directions + 2, the same) float64
    logs: Array  # (n_scales,) float64


@kernel
def expand(
    codes: Array,  # (n_columns, n_rows) uint16
    design: Design,
    out: Array,  # (n_features, n_rows) float32
) -> None:
    """Look up each feature's value for each row."""
    for k in range(len(out)):
        bins = codes[design.columns[k, 0]]
        values = design.values[design.starts[k, 0] :]
        feature = out[k]
        for i in range(len(feature)):
            feature[i] = values[bins[i]]
        if design.columns[k, 1] >= 0:
            bins = codes[design.columns[k, 1]]
            values = design.values[design.starts[k, 1] :]
            for i in range(len(feature)):
                feature[i] *= values[bins[i]]


@kernel
def sum_by_bin(
    codes: Array,  # (n_columns, n_rows) uint16
    columns: Array,  # (n_candidates,) int64
    starts: Array,  # (n_candidates + 1,) int64: where each one's bins start in sums
    values: Array,  # (n_rows, width) float32, in whole vectors
    sums: Array,  # (n_bins, width) float32 zeros
) -> None:
    """Add each row's values to its bin in every candidate, 16 values at a time."""
    n_vectors = values.shape[1] // FLOATS_PER_VECTOR
    for first in range(0, len(columns), _COLUMNS_AT_ONCE):
        stop = min(first + _COLUMNS_AT_ONCE, len(columns))
        for vector in range(n_vectors):
            for i in range(len(values)):
                added = load(values, i * n_vectors + vector)
                for j in range(first, stop):
                    code = codes[np.uint64(columns[j]), np.uint64(i)]
                    at = (starts[j] + code) * n_vectors + vector
                    store(sums, at, add_floats(load(sums, at), added))


@kernel
def sum_by_stored_bin(
    cell_starts: Array,  # (n_columns + 1,) int64: where a column's stored cells begin
    rows: Array,  # (n_stored,) int64
    codes: Array,  # (n_stored,) uint16
    usual: Array,  # (n_columns,) uint16: the bin of the cells that are not stored
    columns: Array,  # (n_candidates,) int64
    starts: Array,  # (n_candidates + 1,) int64
    values: Array,  # (n_rows, width) float32
    totals: Array,  # (width,) float32: the values of all rows
    sums: Array,  # (n_bins, width) float32 zeros
) -> None:
    """Do as `sum_by_bin` for sparse columns: the usual bin gets what is left."""
    for j in range(len(columns)):
        column = columns[j]
        for cell in range(cell_starts[column], cell_starts[column + 1]):
            row = rows[cell]
            at = starts[j] + codes[cell]
            for k in range(len(totals)):
                sums[at, k] += values[row, k]
        rest = starts[j] + usual[column]
        for k in range(len(totals)):
            left = totals[k]
            for at in range(starts[j], starts[j + 1]):
                left -= sums[at, k]
            sums[rest, k] += left


@helper
def _log_mean_exp(logs: Array) -> float:
    top = logs[0]
    for log in logs:
        top = max(top, log)
    total = 0.0
    for log in logs:
        total += math.exp(log - top)
    return top + math.log(total / len(logs))


@helper
def _one_direction(score: float, information: float, variance: float) -> float:
    """Return the log Bayes factor of one effect with this prior variance."""
    precision = 1 + variance * max(information, 0.0)
    return (variance * score * score / precision - math.log(precision)) / 2


@helper
def _log_bayes_factor(d: int, scales: Array, scratch: Scratch) -> float:
    """Return the log Bayes factor of d directions, under a mixture of scales.

    The first matrix of `scratch` holds the information in its first d rows, and the
    score u in the next. With M the information plus I / scale, the log is
    ``u' M^-1 u / 2 - ln det(scale M) / 2``. M is factorised as L D L' in the second
    matrix, where u is one more row, and so comes out solved.
    """
    work, logs = scratch
    for s in range(len(scales)):
        quadratic = 0.0
        determinant = 1.0
        for a in range(d + 1):
            for b in range(min(a + 1, d)):
                entry = work[0, a, b] + (a == b) / scales[s]
                for c in range(b):
                    entry -= work[1, a, c] * work[1, b, c] * work[1, c, c]
                if a == b:
                    work[1, a, a] = max(entry, 1 / scales[s])  # whatever the rounding
                    determinant *= work[1, a, a] * scales[s]
                else:
                    work[1, a, b] = entry / work[1, b, b]
                    if a == d:
                        quadratic += entry * work[1, a, b]
        logs[s] = (quadratic - math.log(determinant)) / 2
    return _log_mean_exp(logs)


@kernel
def screen(
    sums: Array,  # (n_bins, width) float64
    starts: Array,  # (n_candidates + 1,) int64: where each one's bins begin in sums
    columns: Array,  # (n_candidates,) int64
    prior: BinPrior,
    discounts: Array,  # (n_targets, n_candidates) float64: the worth of one row
    scratch: Scratch,
    alone: Array,  # (n_candidates,) float64, added to
    paired: Array,  # (n_candidates, n_partners) float64, added to
) -> None:
    """Score candidates by their histograms, as if the regression were an intercept.

    For each target in turn, a row of `sums` holds r and h, and then r z and h z^2 for
    the position z of each partner.
    """
    n_partners = paired.shape[1]
    scales, logs = prior.scales, scratch.logs
    for target in range(len(discounts)):
        at = target * 2 * (n_partners + 1)
        for j in range(len(columns)):
            own = sums[starts[j] : starts[j + 1]]
            worth = discounts[target, j]
            first = prior.starts[columns[j]]
            d = prior.n_directions[columns[j]]
            if d == 0:  # categories, whose effects are independent
                for s in range(len(scales)):
                    logs[s] = 0.0
                    for b in range(len(own)):
                        variance = scales[s] * prior.basis[first + b, 0] ** 2
                        score, information = worth * own[b, at], worth * own[b, at + 1]
                        logs[s] += _one_direction(score, information, variance)
                alone[j] += _log_mean_exp(logs)
            else:
                _moments(own, at, prior.basis[first:], d, worth, scratch.matrices[0])
                alone[j] += _log_bayes_factor(d, scales, scratch)
            for partner in range(n_partners):
                score = information = 0.0
                for b in range(len(own)):
                    z = prior.positions[first + b]
                    score += worth * z * own[b, at + 2 * partner + 2]
                    information += worth * z * z * own[b, at + 2 * partner + 3]
                paired[j, partner] += _one_direction(score, information, PAIR_VARIANCE)


@helper
def _moments(
    sums: Array, at: int, basis: Array, d: int, worth: float, out: Array
) -> None:
    """Write the information and the score of d directions, about their weighted mean.

    They go into the first d rows of `out` and the next. One more row holds the sums
    from which the means come.
    """
    residual = 0.0
    weight = 1e-12
    for a in range(d + 2):
        for b in range(d):
            out[a, b] = 0.0
    for g in range(len(sums)):
        r, h = worth * sums[g, at], worth * sums[g, at + 1]
        residual += r
        weight += h
        for a in range(d):
            out[d, a] += r * basis[g, a]
            out[d + 1, a] += h * basis[g, a]
            for b in range(a + 1):
                out[a, b] += h * basis[g, a] * basis[g, b]
    for a in range(d):
        out[d, a] -= residual * out[d + 1, a] / weight
        for b in range(a + 1):
            out[a, b] -= out[d + 1, a] * out[d + 1, b] / weight


@kernel
def score_spans(
    scores: Array,  # (n_targets, n_features) float64
    information: Array,  # (n_targets, n_features, n_features) float64
    spans: Array,  # (n_spans, 2) int64: the first of some features, and their number
    discounts: Array,  # (n_targets, n_spans) float64: the worth of one row
    scales: Array,  # (n_scales,) float64
    scratch: Scratch,
    out: Array,  # (n_spans,) float64, added to
) -> None:
    """Add up the log Bayes factor of each span of features over the targets."""
    work = scratch.matrices
    for target in range(len(scores)):
        for span in range(len(spans)):
            first, d = spans[span, 0], spans[span, 1]
            worth = discounts[target, span]
            for a in range(d):
                work[0, d, a] = worth * scores[target, first + a]
                for b in range(a + 1):
                    work[0, a, b] = worth * information[target, first + a, first + b]
            out[span] += _log_bayes_factor(d, scales, scratch)
