"""One fit of a selector on a table that stays on a Dask cluster."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NoReturn, cast

import numpy as np

from .._cluster import ClusterGranulation, ClusterRows, ClusterTable
from .._granules import Granulation
from .._objectives.evidence import Evidence, Prior, Target
from .._relations import Bins, bin_column, radii_of
from .._typing import Array
from ._problem import Problem


@dataclass(frozen=True)
class ClusterProblem(Problem):
    """Its `table` has the types and levels, and `whole` has the rows."""

    whole: ClusterTable

    @cached_property
    def radii(self) -> Array:
        """Zeros, since a cluster counts exactly only what is equal."""
        for j, catalogue in enumerate(self.whole.catalogues):
            if self.table.encoder.is_ignored[j]:
                continue
            name = catalogue.column.name
            if catalogue.stored is None or self._radii[j]:
                _refuse(
                    f"column {name!r} is compared within a radius",
                    "list it in categorical_features",
                )
            has_gaps = 0 < catalogue.counts[0] < self.whole.n_rows
            if has_gaps and self.missing != "value":
                _refuse(f"column {name!r} has gaps", "pass missing='value'")
        return np.zeros(len(self.table.columns))

    @cached_property
    def _radii(self) -> Array:
        """Each column's radius, were it in memory."""
        radii, table = np.zeros(len(self.table.columns)), self.table
        for j, catalogue in enumerate(self.whole.catalogues):
            each_level = np.arange(len(catalogue.counts), dtype=np.uint32)
            column = replace(catalogue.column, codes=each_level)
            alone = replace(table, columns=[column], weights=catalogue.counts)
            radii[j] = radii_of(alone, self.epsilon, self.scale)[0]
        return radii

    @cached_property
    def separates(self) -> Array:
        """The mask of the columns that tell some two rows apart."""
        n_values = [np.count_nonzero(x.counts) for x in self.whole.catalogues]
        return (np.array(n_values) > 1) & ~self.table.encoder.is_ignored

    @cached_property
    def granulation(self) -> Granulation:
        """The granules of all rows, counted by the workers."""
        return cast(Granulation, ClusterGranulation(self._kept, self.separates))

    @cached_property
    def _kept(self) -> ClusterTable:
        return self.whole.kept()

    def has_one_class(self) -> bool:
        """Tell whether the target is the same in all rows."""
        return len(self.whole.target.counts) == 1

    def evidence(
        self, usable: Array | None = None, max_rows: float = math.inf
    ) -> Evidence:
        """Return the evidence on all the rows, or on a sample that is fetched."""
        if max_rows < math.inf:
            sample = replace(self, table=self._kept.sample(max_rows))
            return Problem.evidence(sample, usable)
        if self.epsilon != "auto":
            raise ValueError("A Dask table takes no epsilon. Leave it at 'auto'.")
        whole, encoder = self.whole, self.table.encoder
        binned: Any = [
            bin_column(x.column, x.counts.astype(np.float64), np.nan)
            for x in whole.catalogues
        ]
        bins = Bins.of_columns(~encoder.is_categorical, [x[1:] for x in binned])
        is_number = whole.target.classes is None
        target = Target() if is_number else Target.of_classes(whole.target.counts)
        rows = ClusterRows(target, whole.parts, bins, [x[0] for x in binned])
        prior = Prior(bins, gap_is_value=self.missing != "tolerance")
        return Evidence(rows, prior, ~encoder.is_ignored, self.constraints.costs)


def _refuse(cause: str, remedy: str) -> NoReturn:
    raise ValueError(
        f"An exact reduct of a Dask table needs categories, but {cause}. Use "
        f"GranularSelector, or {remedy}."
    )
