"""Choose among rules when there are more than the user wants."""

from collections.abc import Iterable

import numpy as np

from ..._typing import Array
from ..model import Rule
from ._sample import Sample


def most_useful(rules: list[Rule], sample: Sample, count: int) -> list[Rule]:
    """Keep the best rule of each class, and then those that get most new rows right."""
    label_of = np.searchsorted(sample.labels.classes, [rule.decision for rule in rules])
    left = sample.weights.copy()  # 0 for the rows that a kept rule covers

    def gains_from(matches: Iterable[tuple[Array, Array]]) -> Array:
        gains = np.zeros(len(rules))
        for rule, row in matches:
            sign = np.where(sample.labels.codes[row] == label_of[rule], 1, -1)
            gains += np.bincount(rule, sign * left[row], len(rules))
        return gains

    matcher = sample.matcher([rule.conditions for rule in rules])
    gains = gains_from(matcher.matches())
    kept = np.zeros(len(rules), bool)
    for _ in range(count):
        first_of_class = ~np.isin(label_of, label_of[kept])
        eligible = np.flatnonzero(first_of_class if first_of_class.any() else ~kept)
        best = eligible[gains[eligible].argmax()]
        kept[best] = True
        rows = np.flatnonzero(sample.meets(rules[best]) & (left > 0))
        gains -= gains_from(matcher.matches(rows))
        left[rows] = 0
    return [rule for rule, keep in zip(rules, kept, strict=True) if keep]
