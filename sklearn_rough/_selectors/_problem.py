"""One fit of a selector: its table, its constraints, and what is built from them."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .._granules import Granulation
from .._objectives.evidence import Evidence, Prior, Target, arrange_rows, standardised
from .._relations import (
    Relation,
    bin_sparse,
    bin_table,
    build_relation,
    gaps_as_values,
    given_radii,
    radii_of,
)
from .._search import Constraints, Progress
from .._table import ColumnNames, Table
from .._threads import Threads
from .._typing import Array


@dataclass(frozen=True)
class Problem:
    """Each part is built when a selector first asks for it."""

    table: Table
    constraints: Constraints
    epsilon: Any
    scale: str | None
    missing: str
    prefers_tolerance: bool
    threads: Threads
    progress: Progress

    @cached_property
    def radii(self) -> Array:
        """The radius of each column."""
        return radii_of(self.table, self.epsilon, self.scale, self.threads)

    @cached_property
    def relation(self) -> Relation:
        """Which rows are related on each column."""
        gap_is_value = gaps_as_values(
            self.table, self.missing, prefer_tolerance=self.prefers_tolerance
        )
        return build_relation(self.table, self.radii, gap_is_value, self.threads)

    @cached_property
    def separates(self) -> Array:
        """The mask of the columns that tell some two rows apart."""
        return self.relation.separates

    @cached_property
    def granulation(self) -> Granulation:
        """The granules of the rows under any set of columns."""
        labels = None if self.table.labels is None else self.table.labels.codes
        return Granulation(self.relation, labels, self.threads)

    def has_one_class(self) -> bool:
        """Tell whether there is a target, and it is the same in all rows."""
        labels = self.table.labels
        y = self.table.numbers if labels is None else labels.codes
        return y is not None and y.min() == y.max()

    def unusable(self, usable: Array) -> list[int]:
        """Return the columns that tell no rows apart, identifiers last."""
        columns = np.flatnonzero(~usable)
        is_ignored = self.table.encoder.is_ignored[columns]
        return columns[np.argsort(is_ignored, kind="stable")].tolist()

    def evidence(
        self, usable: Array | None = None, max_rows: float = math.inf
    ) -> Evidence:
        """Return the evidence on all the rows, or on so many of them."""
        table, threads = self.table, self.threads
        if table.matrix is None:
            radii = given_radii(table, self.epsilon, self.scale)
        if table.n_rows > max_rows:
            table = table.take(table.spread_rows(max_rows))
        codes: Any
        if table.matrix is None:
            bins, codes = bin_table(table, radii, threads)
        else:
            bins, codes = bin_sparse(table.matrix, table.weights)
        if table.numbers is not None:
            target, y = Target(), standardised(table.numbers, table.weights)
        else:
            y = (
                np.zeros(table.n_rows, int)
                if table.labels is None
                else table.labels.codes
            )
            target = Target.of_classes(np.bincount(y, table.weights))
        prior = Prior(bins, gap_is_value=self.missing != "tolerance")
        usable = prior.varies & (
            ~table.encoder.is_ignored if usable is None else usable
        )
        rows = arrange_rows(
            *(bins, codes, target, y, table.weights, table.groups),
            usable=usable,
            threads=threads,
        )
        return Evidence(rows, prior, usable, self.constraints.costs)


def read_constraints(
    names: ColumnNames, force_features: Any, feature_costs: Any, size: int | None
) -> Constraints:
    """Check the user's forced columns and costs, and turn them into positions."""
    forced = [] if force_features is None else force_features
    mask = names.mask(forced, "force_features", "None or ")
    if size is not None and sum(mask) > size:
        raise ValueError(
            f"force_features names {sum(mask)} columns, which is more than "
            f"n_features_to_select={size}."
        )
    costs = None if feature_costs is None else _read_costs(names, feature_costs)
    return Constraints(tuple(np.flatnonzero(mask).tolist()), costs)


def _read_costs(names: ColumnNames, given: Any) -> Array:
    costs = given
    if hasattr(given, "items"):  # a dict, or a pandas Series
        costs = [1] * len(names)
        for name, cost in given.items():
            costs[names.by_name(name, "feature_costs")] = cost
    values = np.asarray(list(costs) if isinstance(costs, Iterable) else costs)
    if values.shape != (len(names),) or values.dtype.kind not in "iuf":
        raise ValueError(
            f"feature_costs must be a dict by name, or a number for each of the "
            f"{len(names)} columns; got {given!r}."
        )
    if len(bad := np.flatnonzero(~((values >= 0) & np.isfinite(values)))):
        raise ValueError(
            f"feature_costs must be finite and not negative, but "
            f"{names[bad[0]]!r} costs {values[bad[0]]}."
        )
    # A free column comes before all others, and is still ranked by its gain.
    return np.maximum(values / (values.max() or 1), 1e-12)
