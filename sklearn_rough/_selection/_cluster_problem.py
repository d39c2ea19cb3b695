"""A `Problem` whose rows stay on a Dask cluster."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NoReturn

import numpy as np

from .._cluster import (
    Catalogue,
    ClusterGranulation,
    ClusterTable,
    cluster_rows,
    without_stray_blanks,
)
from .._granules import Granulation
from .._objectives.evidence import Evidence
from .._observations import Observations
from .._relations import Radii, radii_of, without_blank_rows
from .._table import Table
from .._typing import Array
from ._problem import Problem

# The evidence of a table whose codes take only some megabytes is worked out in memory.
# That is faster than a round of tasks for each step.
MAX_FETCHED_CELLS = 2**22


@dataclass(frozen=True, kw_only=True)
class ClusterProblem(Problem):
    """Its `table` has only the types and the levels, and `whole` has the rows."""

    whole: ClusterTable

    is_on_cluster = True

    @cached_property
    def radii(self) -> Radii:
        """Zeros, since a cluster can count exactly only what is equal."""
        is_ignored = self.table.encoder.is_ignored
        for j, catalogue in enumerate(self.whole.catalogues):
            if not is_ignored[j]:
                self._check_equivalence(catalogue)
        return Radii(np.zeros(len(is_ignored)))

    def _check_equivalence(self, catalogue: Catalogue) -> None:
        """Raise if a column would have a radius or tolerated gaps in memory."""
        column, counts = catalogue.column, catalogue.counts
        each_level = replace(column, codes=np.arange(len(counts), dtype=np.uint32))
        rows = Observations.of_each_row(np.zeros(len(counts), np.uint32))
        rows = replace(rows, weights=counts, counts=counts)
        alone = replace(
            self.table, columns=[each_level], weights=counts, inherited=rows
        )
        epsilon, scale = self.similarity.epsilon, self.similarity.scale
        if catalogue.stored is None or radii_of(alone, epsilon, scale).sizes[0]:
            _refuse(
                f"column {column.name!r} is compared within a radius",
                "list it in categorical_features",
            )
        if 0 < counts[0] < self.whole.n_rows and self.similarity.missing != "value":
            _refuse(f"column {column.name!r} has gaps", "pass missing='value'")

    @cached_property
    def separates(self) -> Array:
        """The mask of the columns that tell some two rows apart."""
        n_values = [np.count_nonzero(x.counts) for x in self.whole.catalogues]
        return (np.array(n_values) > 1) & ~self.table.encoder.is_ignored

    @cached_property
    def granulation(self) -> ClusterGranulation:
        """The granules of all rows, counted by the workers."""
        return ClusterGranulation(self._persisted, self.separates)

    def fetch_conflicts(self, columns: list[int]) -> Granulation | None:
        """Return some rows whose classes further columns would tell apart, if any."""
        return self.granulation.conflicts(columns)

    @cached_property
    def _persisted(self) -> ClusterTable:
        return self.whole.persisted()

    def has_one_class(self) -> bool:
        """Tell whether the target is the same in all rows."""
        return len(self.whole.target.counts) == 1

    @property
    def n_rows(self) -> int:
        """The number of rows."""
        return self.whole.n_rows

    def class_counts(self) -> Array:
        """Return the number of rows in each class."""
        return self.whole.target.counts

    def read_as(self, target_type: str) -> Problem:
        """Return the problem with whole numbers read as "classes" or "numbers"."""
        whole = self._persisted
        whole = whole.as_classes() if target_type == "classes" else whole.as_numbers()
        return replace(self, table=whole.without_rows(), whole=whole)

    def without_epsilon(self) -> Problem:
        """Return the problem with the automatic radii, without reading it again."""
        if self.similarity.has_auto_epsilon:
            return self
        similarity = self.similarity._replace(epsilon="auto")
        return replace(self, similarity=similarity, whole=self._persisted)

    def sampled(self, count: float) -> Problem:
        """Return the problem of about `count` rows, which are fetched."""
        table = self._persisted.fetch(None if self._is_small() else count)
        return self._in_memory(table).sampled(count)

    def excerpts(self, count: int) -> Iterator[Problem]:
        """Yield the first `count` rows, followed by as many from all the partitions."""
        of_each_part = count // len(self.whole.parts) + 1
        yield self._in_memory(self._persisted.first_rows(count, of_each_part).fetch())

    @cached_property
    def evidence(self) -> Evidence:
        """The evidence of all the rows."""
        if not self.similarity.has_auto_epsilon:
            raise ValueError("A Dask table takes no epsilon. Leave it at 'auto'.")
        return self.evidence_of(~self.whole.encoder.is_ignored)

    def evidence_of(self, is_usable: Array) -> Evidence:
        """Return the evidence, in which only some columns are candidates."""
        # A fetched table has only the intervals of a column that may name the units.
        if self._is_small() and not self.whole.ids:
            return self._in_memory(self._persisted.fetch()).evidence_of(is_usable)
        whole = without_stray_blanks(self.whole, self.similarity.missing)
        bins, rows, order = cluster_rows(whole)
        prior = self._prior_of(bins)
        return Evidence(rows, prior, is_usable, self.constraints.costs, order.arrange)

    def _is_small(self) -> bool:
        return self.whole.n_rows * len(self.whole.catalogues) <= MAX_FETCHED_CELLS

    def _in_memory(self, fetched: Table) -> Problem:
        table = without_blank_rows(fetched, self.similarity.missing)
        return Problem(
            table, self.similarity, self.constraints, self.threads, self.progress
        )


def _refuse(cause: str, remedy: str) -> NoReturn:
    raise ValueError(
        f"An exact reduct of a Dask table needs categories, but {cause}. Use "
        f"GranularSelector, or {remedy}."
    )
