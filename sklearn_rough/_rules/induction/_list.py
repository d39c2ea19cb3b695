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
from ._concept import Concept
from ._covering import learn_covering
from ._finish import with_last_else
from ._grower import Grower, Test, opposite
from ._grower_kernels import Criterion
from ._statistics import LabelledRows
from ._training import Draft, Limits, Training

# Unless told otherwise: a list that fits on a card, with more room for more classes.
USUAL_RULES = 10
RULES_PER_CLASS = 3
MAX_CLASSES_TRIED = 4  # the largest among a rule's rows; this only bounds the work
DECIMALS = 7  # of a gain in nats, so that a tie stays one whatever the order of a sum
TOKEN_SURPLUS = 10 ** (1 - DECIMALS)  # just above the rounding, so that a step is taken


class _Entry(NamedTuple):
    """A rule of the list, with the best way to part its rows."""

    tests: list[Test]
    rows: Array  # those that it decides
    surplus: float  # by which the further tests gain more than their price
    further: list[Test]


def learn_list(training: Training, limits: Limits) -> list[Draft]:
    """Return the rules in order, the last of them without conditions."""
    max_rules = limits.max_rules
    if max_rules is None and limits.pruning:
        n_classes = int(np.count_nonzero(training.prior))
        max_rules = USUAL_RULES + RULES_PER_CLASS * max(n_classes - 2, 0)
    if limits.target is not None:  # rules for one class cannot contradict each other
        drafts = _within_limits(learn_covering(training, limits), training, limits)
        drafts = drafts if max_rules is None else drafts[: max_rules - 1]
        labelled = LabelledRows.of(training, in_order=True)
        return with_last_else(drafts, labelled, limits.target)

    limits = limits.on(training)
    grower = Grower(training, exact=not limits.pruning)
    entries = [_entry(grower, limits, [], np.arange(training.table.n_rows))]
    while len(entries) != max_rules:
        place = int(np.argmax([round(entry.surplus, DECIMALS) for entry in entries]))
        tests, rows, surplus, further = entries[place]
        if surplus <= 0:
            break
        training.count_rule()
        passes = grower.meets(further)[rows]
        entries[place : place + 1] = [
            _entry(grower, limits, grower.tidied(tests + further), rows[passes]),
            _entry(grower, limits, tests, rows[~passes]),
        ]
    return [
        Draft(grower.conditions(x.tests), int(_class_sizes(training, x.rows).argmax()))
        for x in entries
    ]


def _within_limits(
    drafts: list[Draft], training: Training, limits: Limits
) -> list[Draft]:
    """Keep the rules that meet the limits on the rows that earlier ones leave them."""
    limits, labelled = limits.on(training), LabelledRows.of(training)
    left = np.arange(training.table.n_rows)
    kept = []
    for draft, fired in zip(drafts, labelled.fired(drafts), strict=True):
        if _is_within(training, limits, left[fired[left]], draft.label):
            kept.append(draft)
            left = left[~fired[left]]
    return kept


def _entry(grower: Grower, limits: Limits, tests: list[Test], rows: Array) -> _Entry:
    """Find the best way to part the rows of a rule."""
    training = grower.training
    best = _Entry(tests, rows, 0, [])
    if limits.max_conditions is not None:
        limits = replace(limits, max_conditions=limits.max_conditions - len(tests))
    whole = _class_sizes(training, rows)
    if np.count_nonzero(whole) < 2 or limits.max_conditions == 0:
        return best
    for further in _candidates(grower, limits, rows, whole):
        passes = grower.meets(further)[rows]
        if passes.all() or not _is_within(training, limits, rows[passes]):
            continue
        if tests and not _is_within(training, limits, rows[~passes]):  # unless an ELSE
            continue
        inside = _class_sizes(training, rows[passes])
        gain = _entropy(whole) - _entropy(inside) - _entropy(whole - inside)
        prices = [grower.price(test, limits.prices) for test in further]
        surplus = gain - limits.prices.of_list_rule(prices)
        if not limits.pruning:  # a step that gains nothing may lead on, as in an XOR
            surplus = max(surplus, TOKEN_SURPLUS)
        if surplus > best.surplus + 10**-DECIMALS:
            best = _Entry(tests, rows, surplus, further)
    return best


def _candidates(
    grower: Grower, limits: Limits, rows: Array, sizes: Array
) -> Iterator[list[Test]]:
    """Yield, for each large class, its best single tests and its best conjunction."""
    training = grower.training
    among = np.zeros(training.table.n_rows, bool)
    among[rows] = True
    weights = training.weights[rows]

    def entropy_inside(test: Test) -> float:
        inside = _class_sizes(training, rows[grower.passes(test, rows)])
        return round(_entropy(inside), DECIMALS)

    n_tried = min(np.count_nonzero(sizes), MAX_CLASSES_TRIED)
    for label in np.argsort(-sizes, kind="stable")[:n_tried].tolist():
        share = sizes[label] / sizes.sum()
        is_member = training.labels == label
        h = share * (1 - share) * weights
        values = np.column_stack([(is_member[rows] - share) * weights, h])
        criterion = Criterion.newton(
            set_price=limits.prices.per_nat_of_set, curvature=h.sum(), ridge=h.mean()
        )
        for test in grower.best(rows, values, criterion, 2):
            # The purer side goes first, since it is less likely to need more tests.
            for side in sorted([test, opposite(test)], key=entropy_inside):
                yield grower.sharpened([side], is_member, among)
        concept = Concept(grower, limits, label, among)
        tests = concept.grow(concept.is_uncovered)
        if tests:
            yield concept.prune(tests)[0]


def _is_within(
    training: Training, limits: Limits, rows: Array, label: int | None = None
) -> bool:
    """Tell whether a rule for these rows has the support and confidence asked for.

    Without a `label`, it decides for the class with the most weight.
    """
    n_classes = len(training.prior)
    counts = np.bincount(training.labels[rows], training.row_counts[rows], n_classes)
    likeliest = (counts * training.class_weights).argmax()
    support = counts[likeliest if label is None else label]
    least = max(limits.min_support, limits.min_confidence * counts.sum())
    return bool(len(rows) and support >= least)


def _class_sizes(training: Training, rows: Array) -> Array:
    n_classes = len(training.prior)
    return np.bincount(training.labels[rows], training.weights[rows], n_classes)


def _entropy(sizes: Array) -> float:
    """Return the total entropy, in nats, of the rows in classes of these sizes."""
    sizes = sizes.clip(0)
    return -float(xlogy(sizes, sizes / (sizes.sum() or 1)).sum())
