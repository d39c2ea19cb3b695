"""Answers that name pairs of rows: witnesses, contradictions, and matrices."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_array, eye_array
from sklearn import get_config

from .._granules import IMPURE_TERM, Granulation
from .._objectives import Measure
from .._relations import Relation
from .._search import find_core, without_each
from .._threads import Threads
from .._typing import Array

_BYTES_PER_PAIR = 24  # at the peak, while the sparse array is assembled
_SAMPLE_ROWS = 4000  # their 16 million pairs are counted in milliseconds
_LISTED_PAIRS = 2**22  # at a time, which takes about 100 MB


def core_witnesses(measure: Measure, columns: list[int]) -> dict[int, tuple[int, int]]:
    """Map each core column to two rows that only it tells apart.

    The first is the earliest row whose loss rises without the column. The second is of
    another class, if the measure uses classes.
    """
    relation, labels = measure.empty.layout.relation, measure.empty.layout.labels
    full = measure.empty.add(columns)
    full_terms = measure.row_losses(full)
    with_all = full.of_all_rows(full_terms, 0)
    witnesses = {}
    core = find_core(measure, columns, int(full_terms.sum()))
    if not core:
        return {}
    outside = measure.empty.add([j for j in columns if j not in core])
    for column, rest in without_each(outside, core):
        rows = rest.counts.rows
        row = int(rows[measure.row_losses(rest) > with_all[rows]].min())
        others = np.arange(relation.n_rows)
        if labels.any():
            others = others[labels != labels[row]]
        others = others[~relation.related(row, others, column)]
        for other_column in rest.columns:
            others = others[relation.related(row, others, other_column)]
        witnesses[column] = row, int(others[0])
    return witnesses


def relation_matrix(relation: Relation, threads: Threads) -> csr_array:
    """Return the relation on all its columns, unless it is too large."""
    n = relation.n_rows
    columns = range(relation.n_columns)

    def refuse_if_large(n_pairs: float) -> None:
        _refuse_if_large(
            f"The relation has about {n_pairs:.3g} related pairs, and",
            n_pairs * _BYTES_PER_PAIR,
            "The measures, approximations and cores do not need it",
        )

    if n > 10 * _SAMPLE_ROWS:  # an exact count could be slow, so estimate it first
        rows = np.random.default_rng(0).choice(n, _SAMPLE_ROWS, replace=False)
        sample = Granulation(relation.select(columns, rows))
        n_pairs = int((sample.granules(columns).sizes() - 1).sum())  # of two rows
        estimate = n_pairs * (n / _SAMPLE_ROWS) ** 2
        # Trust the estimate only if it rests on many pairs and is twice the limit.
        if n_pairs > _SAMPLE_ROWS and estimate * _BYTES_PER_PAIR > 2 * _limit():
            refuse_if_large(estimate)
    granules = Granulation(relation, None, threads).granules(columns)
    refuse_if_large(int(granules.sizes().sum()))
    matrix = csr_array(granules.matrix() + eye_array(n, dtype=bool, format="csr"))
    matrix.sort_indices()
    return matrix


def contradicting_pairs(granulation: Granulation, columns: list[int]) -> Array:
    """Return the pairs in which the first row dominates one of a higher class.

    The granulation must be ordinal. Cones are listed a few at a time, since most of
    their members contradict nothing.
    """
    rows, size, same = granulation.start(IMPURE_TERM).add(columns).counts
    n_pairs = int((size - same).sum(dtype=np.int64))
    _refuse_if_large(
        f"The {n_pairs:,} contradictions",
        2 * n_pairs * _BYTES_PER_PAIR,
        "The boundary of an approximation has the rows that are in them",
    )
    ranks = granulation.labels
    batches = size.cumsum(dtype=np.int64) // _LISTED_PAIRS
    found = [np.empty((0, 2), np.intp)]
    for batch in np.unique(batches):
        worse, better = _cones(granulation, rows[batches == batch], columns)
        found.append(np.column_stack([better, worse])[ranks[better] < ranks[worse]])
    pairs = np.concatenate(found)
    return pairs[np.lexsort(pairs.T[::-1])]


def _cones(granulation: Granulation, rows: Array, columns: list[int]) -> Any:
    """Pair each of some rows with each member of its cone, as two arrays."""
    if not columns:
        return np.reshape(np.meshgrid(rows, np.arange(granulation.n_rows)), (2, -1))
    granules = granulation.counting_only(rows).start(IMPURE_TERM).add(columns)
    return granules.matrix().nonzero()


def check_discernibility_size(n_rows: int, n_columns: int) -> None:
    """Raise if a discernibility matrix, with its sets, could be too large."""
    n_sets = min(n_rows**2 // 2, 2**n_columns)  # equal sets are stored once
    bytes_per_set = 300 + 40 * n_columns  # roughly, for a frozenset of all columns
    _refuse_if_large(
        f"A discernibility matrix of {n_rows:,} x {n_rows:,} entries",
        8 * n_rows**2 + n_sets * bytes_per_set,
        "core, split_core, all_reducts and shortest_reduct do not need it",
    )


def discernibility_matrix(
    relation: Relation, names: Sequence[Hashable], is_counted: Callable[[int], Array]
) -> Array:
    """Return the set of columns that tell each pair of rows apart.

    ``is_counted(row)`` gives a mask of the earlier rows whose pair with `row` counts.
    """
    n = relation.n_rows
    matrix = np.full((n, n), frozenset(), object)
    sets: dict[bytes, frozenset[Hashable]] = {}
    for row in range(n):
        others = np.flatnonzero(is_counted(row))
        apart = np.array([~relation.related(row, others, j) for j in range(len(names))])
        for other, flags in zip(others, apart.T, strict=True):
            key = flags.tobytes()
            if key not in sets:
                sets[key] = frozenset(names[j] for j in np.flatnonzero(flags).tolist())
            matrix[row, other] = matrix[other, row] = sets[key]
    return matrix


def _limit() -> float:
    """Return scikit-learn's ``working_memory`` in bytes."""
    return float(get_config()["working_memory"]) * 2**20


def _refuse_if_large(what: str, n_bytes: float, alternative: str) -> None:
    if n_bytes > _limit():
        raise MemoryError(
            f"{what} would take {n_bytes / 2**20:,.0f} MiB. The limit is "
            f"scikit-learn's working_memory, {_limit() / 2**20:,g} MiB. {alternative}; "
            "or raise the limit with sklearn.config_context(working_memory=...)."
        )
