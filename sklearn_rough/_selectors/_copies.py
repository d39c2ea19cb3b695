"""Keep copies of a row from vouching for it in the test against chance."""

import numpy as np

from .._table import Relation
from .._typing import Array

MIN_DISTINCT_ROWS = 50
MAX_MEAN_COPIES = 10
MAX_COINCIDENT_SHARE = 0.1


def without_copies(relation: Relation, labels: Array) -> tuple[Relation, Array]:
    """Count repeated rows once, if they are copies and not coincidences.

    A row is held out and predicted from its granule, where a copy of it, from a join
    or from oversampling, would make any column look useful. But in a table with few
    possible rows the repeats are the evidence, and all of them stay.
    """
    n = relation.n_rows
    hashes, chance_of_equal = labels.astype(np.uint64), 1.0
    for codes in relation.codes:
        hashes = (hashes ^ hashes >> np.uint64(29)) * np.uint64(
            0x9E3779B97F4A7C15
        ) + codes
        chance_of_equal *= float(((np.bincount(codes) / n) ** 2).sum())
    rows = np.sort(np.unique(hashes, return_index=True)[1])
    is_varied = len(rows) >= max(MIN_DISTINCT_ROWS, n / MAX_MEAN_COPIES)
    coincidences = chance_of_equal * n * (n - 1) / 2
    if is_varied and coincidences < MAX_COINCIDENT_SHARE * (n - len(rows)):
        return relation.select(range(relation.n_columns), rows), labels[rows]
    return relation, labels
