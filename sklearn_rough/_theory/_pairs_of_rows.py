"""Answers that name pairs of rows: witnesses, relations and discernibility matrices."""

from collections.abc import Hashable, Sequence

import numpy as np
from scipy.sparse import csr_array, eye_array
from sklearn import get_config

from .._granules import Granulation, Granules
from .._objectives import Measure
from .._relations import Relation
from .._search import find_core
from .._threads import Threads
from .._typing import Array

_BYTES_PER_PAIR = 24  # at the peak, while the sparse array is assembled
_SAMPLE_ROWS = 4000  # their 16 million pairs are counted in milliseconds


def core_witnesses(measure: Measure, columns: list[int]) -> dict[int, tuple[int, int]]:
    """Map each core column to two rows that only it tells apart, and that matter."""
    relation, labels = measure.granulation.relation, measure.granulation.labels
    full = measure.empty.add(columns)
    full_terms = measure.row_losses(full)
    with_all = full.of_all_rows(full_terms, 0)
    witnesses = {}
    for column, rest in find_core(measure, columns, int(full_terms.sum())):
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
    n, columns = relation.n_rows, range(relation.n_columns)

    def count_pairs(granules: Granules) -> int:
        return int(granules.sizes().sum(dtype=np.int64))

    def refuse_if_large(n_pairs: float) -> None:
        _refuse_if_large(
            f"The relation has about {n_pairs:.3g} related pairs, and",
            n_pairs * _BYTES_PER_PAIR,
            "The measures, approximations and cores do not need it",
        )

    if n > 10 * _SAMPLE_ROWS:  # counting exactly could take a while: look first
        rows = np.random.default_rng(0).choice(n, _SAMPLE_ROWS, replace=False)
        sampled = count_pairs(
            Granulation(relation.select(columns, rows)).granules(columns)
        )
        estimate = (sampled - _SAMPLE_ROWS) * (n / _SAMPLE_ROWS) ** 2
        if sampled > 2 * _SAMPLE_ROWS and estimate * _BYTES_PER_PAIR > 2 * _limit():
            refuse_if_large(estimate)
    granules = Granulation(relation, None, threads).granules(columns)
    refuse_if_large(count_pairs(granules))
    matrix = csr_array(granules.matrix() + eye_array(n, dtype=bool, format="csr"))
    matrix.sort_indices()
    return matrix


def check_discernibility_size(n_rows: int, n_columns: int) -> None:
    """Raise if a discernibility matrix, with its sets, could be too large."""
    n_sets = min(n_rows**2 // 2, 2**n_columns)
    _refuse_if_large(
        f"A discernibility matrix of {n_rows:,} x {n_rows:,} entries",
        8 * n_rows**2 + n_sets * (300 + 40 * n_columns),
        "core, split_core, all_reducts and shortest_reduct do not need it",
    )


def discernibility_matrix(
    relation: Relation,
    names: Sequence[Hashable],
    labels: Array | None,
    inside: Array,
    both: bool,
) -> Array:
    """Return the columns that tell each pair apart.

    A pair counts if one of its rows, or `both`, are `inside`, and if it has
    different `labels`.
    """
    n = relation.n_rows
    matrix = np.full((n, n), frozenset(), object)
    sets: dict[bytes, frozenset[Hashable]] = {}
    for row in range(n):
        counted = inside[:row] & inside[row] if both else inside[:row] | inside[row]
        if labels is not None:
            counted &= labels[:row] != labels[row]
        others = np.flatnonzero(counted)
        apart = np.array([~relation.related(row, others, j) for j in range(len(names))])
        for other, flags in zip(others, apart.T, strict=True):
            if (key := flags.tobytes()) not in sets:
                sets[key] = frozenset(names[j] for j in np.flatnonzero(flags).tolist())
            matrix[row, other] = matrix[other, row] = sets[key]
    return matrix


def _limit() -> float:
    return float(get_config()["working_memory"]) * 2**20


def _refuse_if_large(what: str, n_bytes: float, alternative: str) -> None:
    if n_bytes > _limit():
        raise MemoryError(
            f"{what} would take {n_bytes / 2**20:,.0f} MiB. "
            "The limit is scikit-learn's "
            f"working_memory, {_limit() / 2**20:,g} MiB. {alternative}; or raise the "
            "limit with sklearn.config_context(working_memory=...)."
        )
