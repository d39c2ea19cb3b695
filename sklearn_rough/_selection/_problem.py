"""What a selection works on: a table, settings, and what is built from them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from .._granules import Granulation, GranuleCounts
from .._objectives.evidence import (
    Evidence,
    Prior,
    TableOrder,
    Target,
    arrange_rows,
    likeliest_ids_of,
    may_wander,
    rows_of_some_units,
    standardised,
)
from .._observations import Observations, SparseCodes
from .._progress import Progress, no_progress
from .._relations import (
    Bins,
    Radii,
    Relation,
    bin_table,
    build_dominance,
    build_relation,
    gaps_as_values,
    given_radii,
    radii_of,
)
from .._search import Constraints
from .._table import EXACT_FLOAT, ColumnNames, Table
from .._threads import SERIAL, Threads
from .._typing import Array

# The least cost, as a share of the dearest. So a free column comes before all others,
# and free columns are still ranked by their gain.
LEAST_COST = 1e-12
# An exact measure counts rows, so it takes weights as copies. It takes this many
# further rows in about a second, whereas a survey's weights could ask for many
# millions.
MAX_COPIES = 100_000
# Other weights are rounded to as many further copies as there are rows, which is enough
# to balance two classes. A small table can afford this many, and so finer steps.
MIN_ROUNDED_COPIES = 5000
# An excerpt shows the series of its units if it has about this many rows of each.
MIN_ROWS_OF_A_UNIT = 8


class Similarity(NamedTuple):
    """The user's say in when two values are alike."""

    epsilon: Any = "auto"
    scale: str | None = "robust"
    missing: str = "auto"
    prefers_tolerance: bool = False  # what missing="auto" leans to
    directions: Array | None = None  # if given, rows are related by dominance

    @property
    def has_auto_epsilon(self) -> bool:
        """Whether `epsilon` is "auto", and no number, list or dict."""
        return isinstance(self.epsilon, str) and self.epsilon == "auto"


@dataclass(frozen=True)
class Problem:
    """Each part is built when a selection first asks for it, and is then kept."""

    table: Table
    similarity: Similarity
    constraints: Constraints
    threads: Threads = SERIAL
    progress: Progress = no_progress

    is_on_cluster: ClassVar[bool] = False

    @cached_property
    def radii(self) -> Radii:
        """The radius of each column."""
        epsilon, scale = self.similarity.epsilon, self.similarity.scale
        return radii_of(self.table, epsilon, scale, self.threads)

    @cached_property
    def gap_is_value(self) -> Array:
        """The mask of the columns in which a gap is one more value."""
        return gaps_as_values(
            self.table,
            self.similarity.missing,
            prefer_tolerance=self.similarity.prefers_tolerance,
        )

    @cached_property
    def relation(self) -> Relation:
        """Which rows are related on each column."""
        if self.similarity.directions is not None:
            return build_dominance(self.table, self.similarity.directions)
        return build_relation(self.table, self.radii, self.gap_is_value, self.threads)

    @cached_property
    def separates(self) -> Array:
        """The mask of the columns that tell some two rows apart."""
        return self.relation.separates

    @property
    def usable(self) -> list[int]:
        """The columns that `separates` marks."""
        return np.flatnonzero(self.separates).tolist()

    @cached_property
    def copies(self) -> Array | None:
        """The rows, each repeated for its weight; None if all weigh the same."""
        weights, n_rows = self.table.weights, self.table.n_rows
        if weights is None or not np.ptp(weights):
            return None
        counts = as_copies(weights)
        if counts is not None:
            return np.arange(n_rows).repeat(counts)
        total = n_rows + max(n_rows, MIN_ROUNDED_COPIES)
        return np.sort(
            self.table.ungrouped_observations.rows_by_weight(total, at_least=1)
        )

    @cached_property
    def granulation(self) -> GranuleCounts:
        """The granules of the weighted rows, under any set of columns."""
        return self._granulation_of(self.copies)

    @cached_property
    def independent_granulation(self) -> GranuleCounts:
        """The same with one row for each observation, as a held-out loss needs."""
        observations, n_rows = self.table.observations, self.table.n_rows
        if self.copies is None and observations.size == n_rows:
            return self.granulation
        sample = observations.sample(n_rows + MAX_COPIES, favour_rare=False)
        return self._granulation_of(sample.one_row_each())

    def sampled_granulation(self, count: int) -> Granulation:
        """Return the granules of about `count` of the weighted rows, among all rows."""
        assert isinstance(self.granulation, Granulation)
        rows = self.table.ungrouped_observations.rows_by_weight(count)
        if self.copies is not None:
            rows = self.copies.searchsorted(rows)
        return self.granulation.counting_only(rows)

    def fetch_conflicts(self, columns: list[int]) -> Granulation | None:
        """Return some rows on a cluster that need further columns, if there are any."""
        raise NotImplementedError("This table is in memory.")

    def _granulation_of(self, rows: Array | None) -> Granulation:
        relation = self.relation.select(range(self.relation.n_columns), rows)
        labels = None if self.table.labels is None else self.labels
        if labels is not None and rows is not None:
            labels = labels[rows]
        if self.similarity.directions is None:
            return Granulation(relation, labels, self.threads)
        assert self.table.labels is not None
        ranks = self.table.labels.checked_ranks()[labels]
        return Granulation(relation, ranks, self.threads, is_ordinal=True)

    @property
    def labels(self) -> Array:
        """The class of each row."""
        assert self.table.labels is not None
        return self.table.labels.codes

    def has_one_class(self) -> bool:
        """Tell whether there is a target, and it is the same in all rows."""
        labels = self.table.labels
        y = self.table.numbers if labels is None else labels.codes
        return y is not None and y.min() == y.max()

    def unusable(self, is_usable: Array) -> list[int]:
        """Return the unusable columns, identifiers last."""
        columns = np.flatnonzero(~is_usable)
        is_ignored = self.table.encoder.is_ignored[columns]
        return columns[np.argsort(is_ignored, kind="stable")].tolist()

    def filled_up(
        self, columns: Iterable[int], is_usable: Array, size: int | None
    ) -> list[int]:
        """Return some columns, and as many unusable ones as it takes to have `size`."""
        columns = list(columns)
        if size is None or len(columns) >= size:
            return columns
        rest = [j for j in self.unusable(is_usable) if j not in columns]
        return (columns + rest)[:size]

    @property
    def n_rows(self) -> int:
        """The number of rows."""
        return self.table.n_rows

    def class_counts(self) -> Array:
        """Return the number of rows in each class."""
        return np.bincount(self.labels, self.table.weights)

    def read_as(self, target_type: str) -> "Problem":
        """Return the problem with whole numbers read as "classes" or "numbers"."""
        return replace(self, table=self.table.read_as(target_type))

    def without_epsilon(self) -> "Problem":
        """Return the problem with the automatic radii, and so the usual bins."""
        if self.similarity.has_auto_epsilon:
            return self
        return replace(self, similarity=self.similarity._replace(epsilon="auto"))

    def sampled(self, count: float) -> "Problem":
        """Return the problem of about `count` observations, with the same radii."""
        observations = self.table.observations
        if observations.size <= count:
            return self
        sample = observations.sample(count)
        widths = ["auto" if np.isnan(x) else x for x in self._bin_widths()]
        similarity = self.similarity._replace(epsilon=widths, scale=None)
        return replace(
            self, table=self.table.restricted_to(sample), similarity=similarity
        )

    def excerpts(self, count: int) -> Iterator["Problem"]:
        """Yield problems of `count` rows each, in which series would show.

        They are the first rows, and evenly spaced ones if the classes may drift slowly.
        If a column has so many units that the first rows show little of each, they are
        also all the rows of some units.
        """
        table = self.table
        yield replace(self, table=table.take(np.arange(count)))
        if may_wander(self.labels, table.groups):
            rows = np.linspace(0, self.n_rows - 1, count, dtype=np.intp)
            yield replace(self, table=table.take(rows))
        n_units = count // MIN_ROWS_OF_A_UNIT
        for column in likeliest_ids_of(table, table.n_rows, n_units):
            (codes,) = table.codes_of(np.arange(table.n_rows), np.array([column]))
            yield replace(self, table=table.take(rows_of_some_units(codes, count)))

    @cached_property
    def evidence(self) -> Evidence:
        """The evidence of all the columns that are no identifiers."""
        return self.evidence_of(~self.table.encoder.is_ignored)

    def evidence_of(self, is_usable: Array) -> Evidence:
        """Return the evidence, in which only some columns are candidates."""
        observations = self.table.observations.effective
        target = Target()
        if self.table.numbers is None:
            sizes = np.bincount(observations.classes, observations.weights)
            target = Target.of_classes(sizes)
        codes, y = self._binned[1], self._y(observations)
        order = self._table_order(observations, target)
        return Evidence(
            arrange_rows(codes, observations, target, y, self.threads),
            self._prior,
            usable=is_usable,
            costs=self.constraints.costs,
            arrange_in_order=order.arrange if order else lambda _: [],
        )

    def sampled_evidence(self, count: float) -> Evidence:
        """Return the evidence of about `count` rows, on the columns that separate."""
        return self.sampled(count).evidence_of(self.separates)

    def _table_order(
        self, observations: Observations, target: Target
    ) -> TableOrder | None:
        """Return the observations in the rows' order, if they have one."""
        table = self.table
        if observations.size > table.n_rows:
            return None  # a table of counts has no order
        is_plain = table.weights is None and table.groups is None
        if is_plain and observations.size == table.n_rows:  # this saves a sort
            has_labels = table.labels is not None
            classes = self.labels if has_labels else np.zeros(table.n_rows, np.uint32)
            in_order = Observations.of_each_row(classes)
        else:
            in_order = observations.in_table_order()
        codes, y = self._binned[1], self._y(in_order)
        return TableOrder(table, codes, in_order, target, y, self.threads)

    def _bin_widths(self) -> Array:
        if self.table.sparse is not None:
            return np.empty(0)
        return given_radii(self.table, self.similarity.epsilon, self.similarity.scale)

    @cached_property
    def _binned(self) -> tuple[Bins, Array | SparseCodes]:
        return bin_table(self.table, self._bin_widths(), self.threads)

    @cached_property
    def _prior(self) -> Prior:
        return self._prior_of(self._binned[0])

    def _prior_of(self, bins: Bins) -> Prior:
        return Prior(bins, gap_is_value=self.similarity.missing != "tolerance")

    def _y(self, observations: Observations) -> Array:
        if self.table.numbers is None:
            return observations.classes
        return standardised(self.table.numbers[observations.rows], observations.weights)


def in_lowest_terms(weights: Array) -> Array | None:
    """Divide whole weights by their greatest common divisor; None for other weights."""
    if (weights % 1).any() or weights.max() > EXACT_FLOAT:
        return None
    counts = weights.astype(np.int64)
    return counts // np.gcd.reduce(counts)


def as_copies(weights: Array) -> Array | None:
    """Return the copies of each row that whole weights stand for, unless too many."""
    counts = in_lowest_terms(weights)
    if counts is None or counts.sum(dtype=float) > len(counts) + MAX_COPIES:
        return None
    return counts


def read_constraints(
    names: ColumnNames, force_features: Any, feature_costs: Any, size: int | None
) -> Constraints:
    """Check the user's forced columns and costs, and turn them into positions."""
    forced = [] if force_features is None else force_features
    is_forced = names.mask(forced, "force_features", "None or ")
    if size is not None and sum(is_forced) > size:
        raise ValueError(
            f"force_features names {sum(is_forced)} columns, which is more than "
            f"n_features_to_select={size}."
        )
    costs = None if feature_costs is None else _read_costs(names, feature_costs)
    return Constraints(tuple(np.flatnonzero(is_forced).tolist()), costs)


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
    wrong = np.flatnonzero(~((values >= 0) & np.isfinite(values)))
    if len(wrong):
        raise ValueError(
            f"feature_costs must be finite and not negative, but "
            f"{names[wrong[0]]!r} costs {values[wrong[0]]}."
        )
    return np.maximum(values / (values.max() or 1), LEAST_COST)
