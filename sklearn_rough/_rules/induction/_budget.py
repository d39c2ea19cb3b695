"""Choose among rules: none that another makes needless, and no more than are wanted."""

from collections.abc import Iterable

import numpy as np

from ..._typing import Array
from ._sample import Draft
from ._statistics import Census


def most_useful(drafts: list[Draft], census: Census, count: int) -> Array:
    """Keep the best rule of each class, and then those that get most new rows right."""
    label_of = np.array([draft.label for draft in drafts])
    # It falls to 0 for the rows that a kept rule covers.
    left = census.row_weights * census.class_weights[census.labels]
    # Rules of one class only are to flag it, so a false alarm counts for less.
    miss = -1 if np.ptp(label_of) else -census.prior[label_of[0]]

    def gains_from(matches: Iterable[tuple[Array, Array]]) -> Array:
        gains = np.zeros(len(drafts))
        for rule, row in matches:
            sign = np.where(census.labels[row] == label_of[rule], 1, miss)
            gains += np.bincount(rule, sign * left[row], len(drafts))
        return gains

    matcher = census.matcher(drafts)
    gains, kept = gains_from(matcher.matches()), np.zeros(len(drafts), bool)
    for _ in range(count):
        first_of_class = ~np.isin(label_of, label_of[kept])
        eligible = np.flatnonzero(first_of_class if first_of_class.any() else ~kept)
        best = eligible[gains[eligible].argmax()]
        kept[best] = True
        for _, rows in census.matcher([drafts[best]]).matches(np.flatnonzero(left)):
            gains -= gains_from(matcher.matches(rows))
            left[rows] = 0
    return kept


def not_subsumed(drafts: list[Draft], census: Census) -> Array:
    """Mask the rules whose rows no one other rule with their decision all meets."""
    kept, labels = np.ones(len(drafts), bool), np.array([x.label for x in drafts])
    for label in np.unique(labels):
        places = np.flatnonzero(labels == label)
        if len(places) < 2:
            continue
        matcher = census.matcher([drafts[i] for i in places])
        shared = np.zeros((len(places), len(places)))
        for met in matcher.chunks():
            fired = (met == matcher.lengths[:, None]).astype(np.float32)
            shared += fired @ fired.T
        sizes = np.diagonal(shared)
        # Of two rules with the same rows, the longer and later one goes.
        for i in np.lexsort((places, matcher.lengths))[::-1]:
            kept[places[i]] = (
                np.count_nonzero((shared[i] == sizes[i]) & kept[places]) == 1
            )
    return kept
