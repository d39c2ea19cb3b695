"""A `Problem` whose rows stay on a Dask cluster."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NoReturn

import numpy as np

from .._cluster import Catalogue, ClusterGranulation, ClusterRows, ClusterTable
from .._objectives.evidence import Evidence, Target
from .._observations import Observations
from .._relations import Bins, bin_column, radii_of
from .._table import Table
from .._typing import Array
from ._problem import Problem


@dataclass(frozen=True, kw_only=True)
class ClusterProblem(Problem):
    """Its `table` has only the types and the levels, and `whole` has the rows."""

    whole: ClusterTable

    @cached_property
    def radii(self) -> Array:
        """Zeros, since a cluster can count exactly only what is equal."""
        is_ignored = self.table.encoder.is_ignored
        for j, catalogue in enumerate(self.whole.catalogues):
            if not is_ignored[j]:
                self._check_equivalence(catalogue)
        return np.zeros(len(is_ignored))

    def _check_equivalence(self, catalogue: Catalogue) -> None:
        """Raise if a column would have a radius or tolerated gaps in memory."""
        column, counts = catalogue.column, catalogue.counts
        each_level = replace(column, codes=np.arange(len(counts), dtype=np.uint32))
        alone = replace(self.table, columns=[each_level], weights=counts)
        epsilon, scale = self.similarity.epsilon, self.similarity.scale
        if catalogue.stored is None or radii_of(alone, epsilon, scale)[0]:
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

    @cached_property
    def _persisted(self) -> ClusterTable:
        return self.whole.persisted()

    def has_one_class(self) -> bool:
        """Tell whether the target is the same in all rows."""
        return len(self.whole.target.counts) == 1

    def evidence(self, observations: Observations | None = None) -> Evidence:
        """Return the evidence of all the rows."""
        if self.similarity.epsilon != "auto":
            raise ValueError("A Dask table takes no epsilon. Leave it at 'auto'.")
        whole, encoder = self.whole, self.table.encoder
        by_column = [
            bin_column(x.column, x.counts.astype(np.float64), x.counts)
            for x in whole.catalogues
        ]
        bins = Bins.joined(by_column, ~encoder.is_categorical)
        is_number = whole.target.classes is None
        target = Target() if is_number else Target.of_classes(whole.target.counts)
        rows = ClusterRows(target, whole.parts, [x.bin_of for x in by_column])
        return self._evidence(rows, self._prior_of(bins), ~encoder.is_ignored)

    def _sample(self, count: float) -> Table:
        return self._persisted.sample(count)


def _refuse(cause: str, remedy: str) -> NoReturn:
    raise ValueError(
        f"An exact reduct of a Dask table needs categories, but {cause}. Use "
        f"GranularSelector, or {remedy}."
    )
