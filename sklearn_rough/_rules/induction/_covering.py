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
from ._candidate import Concept, evidence
from ._grower import Grower, Test
from ._sample import Draft, Limits, Sample

# A class is done after this many rejected rules in a row; more seldom find another.
PATIENCE = 4


class _Found(NamedTuple):
    tests: list[Test]
    members: Array  # the rows of the class that it covers
    is_certain: bool


def learn_covering(
    sample: Sample, limits: Limits, threads: Threads = SERIAL
) -> list[Draft]:
    """Cover each class in turn, and return the rules."""
    limits = limits.on(sample)
    granulation = sample.granulation(sample.labels)
    is_certain = ~granulation.in_conflict(range(len(sample.columns)))
    shared, has_failed = Grower(sample, exact=not limits.pruning), Event()

    def cover(label: int) -> list[Draft]:
        grower = shared.for_another_thread()
        concept = Concept(grower, limits, label)
        rules = chain(_cover(concept, is_certain), _cover(concept, concept.is_member))
        try:
            found = list(takewhile(lambda _: not has_failed.is_set(), rules))
        except BaseException:  # a class takes seconds, so Ctrl-C must end the others
            has_failed.set()
            raise
        needed = _without_redundant(found, sample.table.n_rows)
        return [Draft(grower.conditions(x.tests), label) for x in needed]

    labels = np.flatnonzero(sample.prior).tolist()
    wanted = [label for label in labels if limits.target in (None, label)]
    by_class = threads.map(cover, wanted, work=10 * sample.table.n_rows)
    return [draft for drafts in by_class for draft in drafts]


def _cover(concept: Concept, rows_wanted: Array) -> Iterator[_Found]:
    """Yield rules for the uncovered members among some rows."""
    goal, rejections = rows_wanted & (concept.groups[:, 0] > 0), 0
    flagged = np.zeros(len(goal), bool)
    while goal.any() and (rejections < PATIENCE or not concept.limits.pruning):
        if not (tests := concept.grow(np.flatnonzero(goal))):
            return
        tests, rows = concept.prune(tests)
        if not goal[rows].any():
            return
        if _is_worth_keeping(concept, tests, rows, flagged):
            concept.cover(rows)
            members, rejections = rows[concept.is_member[rows]], 0
            flagged[rows] = True
            yield _Found(tests, members, len(members) == len(rows))
        else:
            rejections += 1
        goal[rows] = False


def _is_worth_keeping(
    concept: Concept, tests: list[Test], rows: Array, flagged: Array
) -> bool:
    sample, inside, limits = concept.grower.sample, concept.tally(rows), concept.limits
    if concept.precision(inside) < 0:
        return False
    if not limits.pruning:
        return True
    if limits.target is None:
        by_class = np.bincount(sample.labels[rows], sample.weights[rows])
        by_class[concept.label] = 0
        is_wanted = inside[0] * concept.class_weight > by_class.max()
    else:
        is_wanted = _raises_f1(concept, rows, flagged)
    is_lone = (
        inside[0] <= 1 and limits.pruning > 0.1
    )  # a table of a few rows may keep it
    surplus = evidence(inside, concept.total - inside) - concept.cost(tests)
    return bool(is_wanted and not is_lone and surplus > 0)


def _raises_f1(concept: Concept, rows: Array, flagged: Array) -> bool:
    """Tell whether flagging some more rows is worth their false alarms."""
    before, added = (
        concept.tally(np.flatnonzero(flagged)),
        concept.tally(rows[~flagged[rows]]),
    )

    def f1(tally: Array) -> float:
        return tally[2] / (
            tally[2] + concept.total[2] + tally[3] / concept.class_weight
        )

    return f1(before + added) > f1(before)


def _without_redundant(found: list[_Found], n_rows: int) -> list[_Found]:
    """Drop the rules whose members others cover; a certain one's, with certainty."""
    times = np.zeros((2, n_rows), np.intp)  # rules of any kind, and certain ones
    for _, members, certain in found:
        times[: 1 + certain, members] += 1
    needed = []
    for rule in reversed(found):
        if times[int(rule.is_certain), rule.members].min() > 1:
            times[: 1 + rule.is_certain, rule.members] -= 1
        else:
            needed.append(rule)
    return needed[::-1]
