"""A decision list, refined one rule at a time.

It starts as an ELSE. A step takes the rows of one rule, finds the further conditions
that best part their classes, and puts the longer rule just before it.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from ..._typing import Array
from ._candidate import Concept
from ._covering import learn_covering
from ._grower import SET_PRICE, Grower, Test, opposite
from ._growth import Criterion
from ._sample import Draft, Limits, Sample

# Unless told otherwise: a list that fits on a card, with more room for more classes.
USUAL_RULES, RULES_PER_CLASS = 10, 3
MAX_CLASSES_TRIED = 4  # for each rule: the largest among its rows
# Conditions that are grown together towards purity are luckier than single ones.
FURTHER_PRICE = 3.0


class _Entry(NamedTuple):
    tests: list[Test]
    rows: Array  # those that it decides
    surplus: float  # by which the best further tests gain more than they cost
    further: list[Test]


def learn_list(sample: Sample, limits: Limits) -> list[Draft]:
    """Return the rules in order, the last of them without conditions."""
    most = limits.max_rules
    if most is None and limits.pruning:
        most = USUAL_RULES + RULES_PER_CLASS * max(
            int(np.count_nonzero(sample.prior)) - 2, 0
        )
    if limits.target is not None:  # rules for one class cannot contradict each other
        other = np.where(
            np.arange(len(sample.prior)) == limits.target, -1, sample.prior
        )
        drafts = learn_covering(sample, limits)[: most and most - 1]
        return [*drafts, Draft((), int(other.argmax()))]
    limits = limits.on(sample)
    grower = Grower(sample, exact=not limits.pruning)
    entries = [_entry(grower, limits, [], np.arange(sample.table.n_rows))]
    while len(entries) != most:
        place = int(np.argmax([round(entry.surplus, 7) for entry in entries]))
        tests, rows, surplus, further = entries[place]
        if surplus <= 0:
            break
        passes = grower.meets(further)[rows]
        entries[place : place + 1] = [
            _entry(grower, limits, grower.tidied(tests + further), rows[passes]),
            _entry(grower, limits, tests, rows[~passes]),
        ]
    return [
        Draft(grower.conditions(x.tests), int(_sizes(sample, x.rows).argmax()))
        for x in entries
    ]


def _entry(grower: Grower, limits: Limits, tests: list[Test], rows: Array) -> _Entry:
    """Return a rule, with the best way to part its rows."""
    sample, best = grower.sample, _Entry(tests, rows, 0, [])
    if limits.max_conditions is not None:
        limits = replace(limits, max_conditions=limits.max_conditions - len(tests))
    whole = _sizes(sample, rows)
    if np.count_nonzero(whole) < 2 or limits.max_conditions == 0:
        return best
    for further in _candidates(grower, limits, rows, whole):
        passes = grower.meets(further)[rows]
        bound = [
            rows[passes],
            *([rows[~passes]] if tests else []),
        ]  # an ELSE has no limits
        if passes.all() or not all(_is_within(sample, limits, x) for x in bound):
            continue
        inside = _sizes(sample, rows[passes])
        gain = _fit(inside) + _fit(whole - inside) - _fit(whole)
        costs = list(map(grower.cost, further))
        surplus = gain - limits.pruning * (costs[0] + FURTHER_PRICE * sum(costs[1:]))
        surplus = surplus if limits.pruning else max(surplus, 1e-6)  # as for an XOR
        if surplus > best.surplus + 1e-7:
            best = _Entry(tests, rows, surplus, further)
    return best


def _candidates(
    grower: Grower, limits: Limits, rows: Array, sizes: Array
) -> Iterator[list[Test]]:
    """Yield, for each large class, its best single test and its best conjunction."""
    sample, among = grower.sample, np.zeros(grower.sample.table.n_rows, bool)
    among[rows] = True
    largest = np.argsort(-sizes, kind="stable")[
        : min(np.count_nonzero(sizes), MAX_CLASSES_TRIED)
    ]
    for label in largest.tolist():
        share, weights = sizes[label] / sizes.sum(), sample.weights[rows]
        h, is_member = share * (1 - share) * weights, sample.labels == label
        values = np.column_stack([(is_member[rows] - share) * weights, h])
        criterion = Criterion(
            False, 1e-9, SET_PRICE * limits.pruning, h.sum(), h.mean()
        )
        for test in grower.best(rows, values, criterion, 2):
            # The purer side goes first: it is less likely to be parted, and to
            # lengthen.
            sides = [test, opposite(test)]
            sides.sort(
                key=lambda x: _impurity(_sizes(sample, rows[grower.passes(x, rows)]))
            )
            yield from (grower.sharpened([x], is_member, among) for x in sides)
        concept = Concept(grower, limits, label, among)
        if tests := concept.grow(np.flatnonzero(concept.groups[:, 0])):
            yield concept.prune(tests)[0]


def _is_within(sample: Sample, limits: Limits, rows: Array) -> bool:
    counts = np.bincount(
        sample.labels[rows], sample.row_weights[rows], len(sample.prior)
    )
    support = counts[(counts * sample.class_weights).argmax()]
    return bool(
        len(rows)
        and support >= max(limits.min_support, limits.min_confidence * counts.sum())
    )


def _sizes(sample: Sample, rows: Array) -> Array:
    return np.bincount(sample.labels[rows], sample.weights[rows], len(sample.prior))


def _fit(sizes: Array) -> float:
    """Return the log likelihood of some rows under their own shares of the classes."""
    sizes = sizes.clip(0)
    return float(xlogy(sizes, sizes / (sizes.sum() or 1)).sum())


def _impurity(sizes: Array) -> float:
    return round(-_fit(sizes), 7)
