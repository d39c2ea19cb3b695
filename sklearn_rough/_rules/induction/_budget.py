"""Choose among measured rules: drop the needless ones, and keep to `max_rules`."""

from collections.abc import Iterable

import numpy as np

from ..._typing import Array
from ._statistics import LabelledRows
from ._training import Draft

DECIMALS = 7  # of a gain in rows, so that a tie stays one whatever the order of a sum


def most_useful(drafts: list[Draft], labelled: LabelledRows, count: int) -> Array:
    """Return a mask of `count` rules to keep.

    They are the best rule of each class, and then those that get most further rows
    right.
    """
    label_of = np.array([draft.label for draft in drafts])
    left = labelled.weights.copy()  # it falls to 0 for the rows that a kept rule covers
    # Rules of one class only are to flag it, so a false alarm counts for less.
    miss = -1 if np.ptp(label_of) else -labelled.prior[label_of[0]]

    def gains_from(matches: Iterable[tuple[Array, Array]]) -> Array:
        gains = np.zeros(len(drafts))
        for rule, row in matches:
            sign = np.where(labelled.labels[row] == label_of[rule], 1, miss)
            gains += np.bincount(rule, sign * left[row], len(drafts))
        return gains

    matcher = labelled.matcher(drafts)
    gains = gains_from(matcher.matches())
    kept = np.zeros(len(drafts), bool)
    for _ in range(count):
        first_of_class = ~np.isin(label_of, label_of[kept])
        eligible = np.flatnonzero(first_of_class if first_of_class.any() else ~kept)
        best = eligible[gains[eligible].round(DECIMALS).argmax()]
        kept[best] = True
        for _, rows in labelled.matcher([drafts[best]]).matches(np.flatnonzero(left)):
            gains -= gains_from(matcher.matches(rows))
            left[rows] = 0
    return kept


def not_subsumed(drafts: list[Draft], labelled: LabelledRows) -> Array:
    """Return a mask of the rules to keep.

    A rule is dropped if another rule for its class covers all its rows.
    """
    kept = np.ones(len(drafts), bool)
    labels = np.array([draft.label for draft in drafts])
    for label in np.unique(labels):
        places = np.flatnonzero(labels == label)
        if len(places) < 2:
            continue
        matcher = labelled.matcher([drafts[i] for i in places])
        shared = np.zeros((len(places), len(places)))
        for met in matcher.chunks():
            fired = (met == matcher.lengths[:, None]).astype(np.float32)
            shared += fired @ fired.T
        sizes = np.diagonal(shared)
        # Of two rules with the same rows, the longer and later one goes.
        for i in np.lexsort((places, matcher.lengths))[::-1]:
            covers_it = (shared[i] == sizes[i]) & kept[places]
            kept[places[i]] = np.count_nonzero(covers_it) == 1  # only itself
    return kept


def needed(rows_by_rule: list[Array], order: Iterable[int], n_rows: int) -> Array:
    """Return a mask of the rules to keep.

    The rules are visited in `order`. One is dropped if the others cover all its rows.
    """
    n_covering = np.zeros(n_rows, np.intp)
    for rows in rows_by_rule:
        n_covering[rows] += 1
    is_needed = np.ones(len(rows_by_rule), bool)
    for i in order:
        if n_covering[rows_by_rule[i]].min() > 1:
            n_covering[rows_by_rule[i]] -= 1
            is_needed[i] = False
    return is_needed
