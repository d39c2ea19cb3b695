"""Covering rules: each class is covered one rule at a time.

Its lower approximation comes first, which gives certain rules, and then the rest of it,
which gives possible ones.
"""

from collections.abc import Iterator
from itertools import chain, takewhile
from threading import Event
from typing import NamedTuple

import numpy as np

from ..._threads import SERIAL, Threads
from ..._typing import Array
from ._concept import Concept, Kind, log_likelihood_ratio
from ._grower import Grower, Test
from ._training import Draft, Limits, Training

# A class is done after this many rejected rules in a row. On the rule benchmark, going
# on seldom found another.
PATIENCE = 4
# A rule for a single row is kept only where pruning has faded below this, which is in a
# table of under about twenty rows.
SINGLE_ROW_PRUNING = 0.1


class _Found(NamedTuple):
    tests: list[Test]
    members: Array  # the rows of the class that it covers
    is_certain: bool


def learn_covering(
    training: Training, limits: Limits, threads: Threads = SERIAL
) -> list[Draft]:
    """Cover each class in turn, and return the rules."""
    limits = limits.on(training)
    granulation = training.granulation(training.labels)
    is_certain = ~granulation.in_conflict(range(len(training.columns)))
    shared = Grower(training, exact=not limits.pruning)
    has_failed = Event()

    def cover(label: int) -> list[Draft]:
        grower = shared.for_another_thread()
        concept = Concept(grower, limits, label)
        rules = chain(_cover(concept, is_certain), _cover(concept, concept.is_member))
        try:
            found = list(takewhile(lambda _: not has_failed.is_set(), rules))
        except BaseException:  # a class takes seconds, so Ctrl-C must end the others
            has_failed.set()
            raise
        needed = _without_redundant(found, training.table.n_rows)
        if limits.pruning:
            needed = _without_mirrors(needed, grower)
        return [Draft(grower.conditions(rule.tests), label) for rule in needed]

    labels = np.flatnonzero(training.prior).tolist()
    wanted = [label for label in labels if limits.target in (None, label)]
    by_class = threads.map(cover, wanted, work=10 * training.table.n_rows)
    return [draft for drafts in by_class for draft in drafts]


def _cover(concept: Concept, is_wanted: Array) -> Iterator[_Found]:
    """Yield rules for the uncovered members among some rows."""
    goal = is_wanted & concept.is_uncovered
    is_flagged = np.zeros(len(goal), bool)
    n_rejected = 0
    while goal.any() and (n_rejected < PATIENCE or not concept.limits.pruning):
        tests = concept.grow(goal)
        if not tests:
            return
        tests, rows = concept.prune(tests)
        if not goal[rows].any():
            return
        if _is_worth_keeping(concept, tests, rows, is_flagged):
            concept.cover(rows)
            is_flagged[rows] = True
            concept.grower.training.count_rule()
            n_rejected = 0
            members = rows[concept.is_member[rows]]
            yield _Found(tests, members, is_certain=len(members) == len(rows))
        else:
            n_rejected += 1
        goal[rows] = False


def _is_worth_keeping(
    concept: Concept, tests: list[Test], rows: Array, is_flagged: Array
) -> bool:
    inside, limits = concept.tally(rows), concept.limits
    if concept.precision(inside) < 0:
        return False
    if not limits.pruning:
        return True
    if inside[Kind.UNCOVERED] <= 1 and limits.pruning > SINGLE_ROW_PRUNING:
        return False
    if log_likelihood_ratio(inside, concept.total - inside) <= concept.price(tests):
        return False
    if limits.target is not None:
        return _raises_f1(concept, rows, is_flagged)
    training = concept.grower.training
    rivals = np.bincount(training.labels[rows], training.weights[rows])
    rivals[concept.label] = 0
    return bool(inside[Kind.UNCOVERED] * concept.class_weight > rivals.max())


def _raises_f1(concept: Concept, rows: Array, is_flagged: Array) -> bool:
    """Tell whether flagging some more rows is worth their false alarms."""

    def half_f1(flagged: Array) -> float:
        hits = flagged[Kind.MEMBERS]
        false_alarms = flagged[Kind.WEIGHTED_OTHERS] / concept.class_weight
        return hits / (hits + concept.total[Kind.MEMBERS] + false_alarms)

    before = concept.tally(np.flatnonzero(is_flagged))
    added = concept.tally(rows[~is_flagged[rows]])
    # F1 also rises with rows in which a frequent class is rarer than elsewhere.
    share = added[Kind.MEMBERS] / concept.total[Kind.MEMBERS]
    is_for_the_class = added[Kind.OTHERS] < share * concept.total[Kind.OTHERS]
    return is_for_the_class and half_f1(before + added) > half_f1(before)


def _without_redundant(found: list[_Found], n_rows: int) -> list[_Found]:
    """Drop each rule whose members other rules cover, the last one first.

    A certain rule is dropped only for other certain ones.
    """
    n_rules = np.zeros(n_rows, np.intp)
    n_certain = np.zeros(n_rows, np.intp)
    for rule in found:
        n_rules[rule.members] += 1
        n_certain[rule.members] += rule.is_certain
    needed = []
    for rule in reversed(found):
        n_covering = n_certain if rule.is_certain else n_rules
        if n_covering[rule.members].min() > 1:
            n_rules[rule.members] -= 1
            n_certain[rule.members] -= rule.is_certain
        else:
            needed.append(rule)
    return needed[::-1]


def _without_mirrors(found: list[_Found], grower: Grower) -> list[_Found]:
    """Drop a possible rule that is the negation of an earlier one for its class."""
    return [
        rule
        for k, rule in enumerate(found)
        if rule.is_certain
        or not any(grower.are_opposite(rule.tests, x.tests) for x in found[:k])
    ]
