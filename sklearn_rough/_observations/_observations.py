"""The independent observations in a table, and samples and folds of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .._typing import Array
from ._codes import Codes, hash_rows, log_probabilities
from ._groups import within_group_correlation
from ._repeats import are_coincidences, are_continuous

# In a sample, the rare classes together may take up to this share beyond their own.
# They need every row that they can get, and the sample should not grow by much.
RARE_CLASS_SHARE = 0.25
# No observation weighs more than ten times the tenth heaviest, as in the trimming of
# survey weights. Otherwise one row with many copies would drown all the others.
TRIM_RANK = 10
TRIM_FACTOR = 10
# Trimming less than this share of the weight would move the quantiles to no purpose.
SLIGHT_TRIM = 0.1
# The largest classes speak for the rest on how alike the rows of a group are. This only
# bounds the work.
MAX_CORRELATED_CLASSES = 10


def class_quotas(sizes: Array, count: float) -> Array:
    """Share about `count` rows among classes of these sizes, favouring rare ones."""
    fair = sizes * count / sizes.sum()
    least = RARE_CLASS_SHARE * count / len(sizes)
    return np.minimum(np.maximum(fair, least), sizes)


@dataclass(frozen=True)
class Observations:
    """The distinct rows of a table, in an order that depends on their content alone.

    Each stands for one observation if its repeats are copies, and for as many as it has
    repeats if they are coincidences. A whole weight is a number of repeats.
    """

    rows: Array  # the first of the table's rows for each distinct row
    weights: Array  # the total weight of the rows that are equal to it
    counts: Array  # how many observations those are
    unit_weights: Array  # the weight of one of these observations
    classes: Array  # zeros, if the target is a number or there is none
    groups: Array | None
    # Where some rows are equal, the place of each of the table's rows among these.
    places: Array | None = None

    @classmethod
    def of(
        cls,
        codes: Codes,
        n_rows: int,
        n_numbers: Sequence[int] | Array,
        *,
        labels: Array | None = None,
        numbers: Array | None = None,
        weights: Array | None = None,
        groups: Array | None = None,
        sampled_share: float = 1,
    ) -> "Observations":
        """Find the observations in a coded table, with class `labels` or `numbers`.

        `n_numbers` has each column's count of distinct values, or 0 if they are
        categories. The table may be just a share of the distinct rows of a larger one.
        """
        classes = np.zeros(n_rows, np.uint32) if labels is None else labels
        targets = classes
        if labels is None and numbers is not None:
            targets = np.unique_inverse(numbers)[1]
        of_columns = hash_rows(codes, n_rows)
        others = [targets] if groups is None else [targets, groups]
        # The odd factor keeps the columns' hashes apart from those of the others.
        hashes = of_columns * np.uint64(3) + hash_rows(others, n_rows)
        order = np.argsort(hashes)
        hashes = hashes[order]
        starts = np.flatnonzero(np.append(True, hashes[1:] != hashes[:-1]))
        rows = np.minimum.reduceat(order, starts)  # the first, so a series stays whole

        def total(values: Array) -> Array:
            return np.add.reduceat(values[order], starts)

        places = None
        if len(rows) < n_rows:
            places = np.empty(n_rows, np.intp)
            places[order] = np.arange(len(rows)).repeat(np.diff(starts, append=n_rows))

        if weights is None and len(rows) == n_rows:
            totals = counts = unit_weights = np.ones(n_rows)
        else:
            weights = np.ones(n_rows) if weights is None else weights
            row_repeats = np.ones(n_rows) if (weights % 1).any() else weights
            totals, repeats = total(weights), total(row_repeats)
            is_coincidence = repeats == 1
            if not is_coincidence.all():
                # Each distinct row counts once, or copies would vouch for themselves.
                once = np.bincount(rows, minlength=n_rows).astype(np.float64)
                n_distinct = len(rows) / sampled_share
                continuous = are_continuous(np.array(n_numbers), n_distinct)
                logs = log_probabilities(codes, once, sampled_share, continuous)[rows]
                is_coincidence = are_coincidences(
                    of_columns[rows], logs, repeats, repeats.sum() / sampled_share
                )
            counts = np.where(is_coincidence, repeats, 1)
            mean_weights = total(weights**2 / row_repeats) / totals
            unit_weights = np.where(is_coincidence, mean_weights, totals)
        return cls(
            rows=rows,
            weights=totals,
            counts=counts,
            unit_weights=unit_weights,
            classes=classes[rows],
            groups=None if groups is None else groups[rows],
            places=places,
        )

    @classmethod
    def of_each_row(cls, classes: Array) -> "Observations":
        """Take every row to be an observation of its own, in the order given."""
        ones = np.ones(len(classes))
        return cls(np.arange(len(classes)), ones, ones, ones, classes, None)

    @cached_property
    def size(self) -> float:
        """The number of observations, whatever their weights and groups."""
        return float(self.counts.sum())

    @cached_property
    def effective(self) -> "Observations":
        """The same, with weights that add up to Kish's effective size.

        That is the number of equally weighted observations that would tell as much.
        """
        if (self.unit_weights == 1).all():
            return self
        trimmed = self._trimmed
        typical = np.average(trimmed.unit_weights, weights=trimmed.weights)
        return trimmed.reweighted(1 / typical)

    @cached_property
    def for_quantiles(self) -> "Observations":
        """The effective observations, but untrimmed if that makes little difference.

        A long column, and any on Dask, is summarised by its quantiles before the copies
        are known. Its bins are then just those of the whole column.
        """
        if self.effective is self:
            return self
        is_slight = self._trimmed.weights.sum() > (1 - SLIGHT_TRIM) * self.weights.sum()
        return self.reweighted(self.row_worth) if is_slight else self.effective

    @cached_property
    def _trimmed(self) -> "Observations":
        heaviest = np.argsort(-self.unit_weights)[:TRIM_RANK]
        reach = int(self.counts[heaviest].cumsum().searchsorted(TRIM_RANK))
        most = TRIM_FACTOR * self.unit_weights[heaviest[min(reach, len(heaviest) - 1)]]
        return self.reweighted(np.minimum(most / self.unit_weights, 1))

    @property
    def row_worth(self) -> float:
        """The effective size for each unit of weight: 1 for independent rows."""
        return float(self.effective.weights.sum() / self.weights.sum())

    def reweighted(self, factors: Array | float) -> "Observations":
        """Return the same observations with their weights multiplied."""
        return replace(
            self,
            weights=self.weights * factors,
            unit_weights=self.unit_weights * factors,
        )

    def sample(self, count: float, *, favour_rare: bool = True) -> "Observations":
        """Return about `count` observations, evenly spaced within each class."""
        if self.size <= count:
            return self
        sizes = np.bincount(self.classes, self.counts)
        quotas = (
            class_quotas(sizes, count) if favour_rare else sizes * count / self.size
        )
        shares = np.ceil(quotas) / np.maximum(sizes, 1)
        expected = self.counts * shares[self.classes]
        return self._with_counts(_evenly_spaced(expected, self._by_class, 0.5))

    def folds(self, n_folds: int) -> list[tuple["Observations", "Observations"]]:
        """Return the training and the test observations of each fold.

        Copies and groups stay together. Otherwise each class is dealt out evenly, and
        rows that coincide are dealt at random, as separate rows would have been.
        """
        if self.groups is not None:
            _, first, group_of = np.unique(
                self.groups, return_index=True, return_inverse=True
            )
            turns = np.argsort(np.lexsort((first, self.classes[first])))[group_of]
        else:
            turns = np.argsort(self._by_class)
        in_fold = self.counts[:, None] * np.eye(n_folds)[turns % n_folds]
        if self.groups is None:
            several = self.counts > 1
            in_fold[several] = np.random.default_rng(0).multinomial(
                self.counts[several].astype(np.int64), np.full(n_folds, 1 / n_folds)
            )
        return [
            (self._with_counts(self.counts - tested), self._with_counts(tested))
            for tested in in_fold.T
        ]

    def independent(self, rng: np.random.Generator) -> "Observations":
        """Return a random part that can be counted without its weights and groups.

        A light observation is kept with a probability in proportion to its weight, and
        a group is thinned to the independent rows that would tell as much of the class.
        """
        if self._are_independent:
            return self
        expected = self._expected_if_independent
        order = rng.permutation(len(self.rows))
        if self.groups is not None:
            order = order[np.argsort(self.groups[order], kind="stable")]
        return self._with_counts(_evenly_spaced(expected, order, rng.random()))

    @cached_property
    def class_sizes(self) -> Array:
        """The number of observations in each class."""
        return np.bincount(self.classes, self.counts).astype(np.int64)

    def draw(self, quotas: Array, rng: np.random.Generator) -> Array:
        """Draw each class's quota of observations at random, and return their rows."""
        sizes = self.class_sizes
        drawn = [
            start + rng.choice(size, min(quota, size), replace=False)
            for start, size, quota in zip(
                sizes.cumsum() - sizes, sizes, quotas.astype(np.int64), strict=True
            )
        ]
        places = self._ends_by_class.searchsorted(np.concatenate(drawn), side="right")
        return np.sort(self.rows[self._by_class[places]])

    def in_table_order(self) -> "Observations":
        """Return the same observations in the order of the table's rows.

        Rows that coincide each stay where they are. Of copies, only the first is there.
        """
        if self.places is None:
            return self.take(np.argsort(self.rows))
        is_own = self.counts[self.places] > 1
        is_own[self.rows] = True
        rows = np.flatnonzero(is_own)
        places = self.places[rows]
        n_equal = np.bincount(places)
        split = replace(
            self, weights=self.weights / n_equal, counts=self.counts / n_equal
        )
        return replace(split.take(places), rows=rows)

    def renumbered(self, rows: Array) -> "Observations":
        """Return the same observations, as `rows` of a table that has only these."""
        return replace(self, rows=rows, places=None)

    def one_row_each(self) -> Array:
        """Return a row of the table for each observation."""
        return self.rows.repeat(self.counts.astype(np.intp))

    def rows_by_weight(self, total: float, *, at_least: int = 0) -> Array:
        """Return about `total` rows, each repeated in proportion to its weight."""
        expected = np.maximum(self.weights * (total / self.weights.sum()), at_least)
        counts = _evenly_spaced(expected, self._by_class, 0.5)
        return self.rows.repeat(np.maximum(counts, at_least).astype(np.intp))

    @cached_property
    def _by_class(self) -> Array:
        narrow = self.classes.astype(np.min_scalar_type(self.classes.max()))
        return np.argsort(narrow, kind="stable")  # a radix sort, for narrow integers

    @cached_property
    def _ends_by_class(self) -> Array:
        return self.counts[self._by_class].cumsum().astype(np.int64)

    @cached_property
    def _are_independent(self) -> bool:
        return self.groups is None and not np.ptp(self.unit_weights)

    @cached_property
    def _expected_if_independent(self) -> Array:
        expected = np.minimum(self.effective.weights, self.counts)
        if self.groups is None:
            return expected
        sizes = np.bincount(self.groups, expected)
        correlation = self.effective.class_correlation()
        design_effects = 1 + correlation * np.maximum(sizes - 1, 0)
        worth = np.where(sizes > 1, np.rint(sizes / design_effects), sizes)
        return expected * (worth / np.maximum(sizes, 1e-300))[self.groups]

    def class_correlation(self) -> float:
        """Return how alike the classes of two observations in one group are."""
        assert self.groups is not None
        shares = np.bincount(self.classes, self.weights) / self.weights.sum()
        largest = np.argsort(-shares)[:MAX_CORRELATED_CLASSES]
        residuals = (self.classes == largest[:, None]) - shares[largest, None]
        sums = [np.bincount(self.groups, self.weights * x) for x in residuals]
        sizes = np.bincount(self.groups, self.weights)
        correlations = within_group_correlation(
            group_sums=np.array(sums),
            own_squares=residuals**2 @ (self.weights * self.unit_weights),
            variances=np.average(residuals**2, axis=1, weights=self.weights),
            n_pairs=sizes @ sizes - self.weights @ self.unit_weights,
        )
        return float(correlations.mean())

    def _with_counts(self, counts: Array) -> "Observations":
        """Keep `counts` of the observations that each distinct row stands for."""
        weights = self.weights / self.counts * counts
        return replace(self, weights=weights, counts=counts).take(
            np.flatnonzero(counts)
        )

    def take(self, places: Array) -> "Observations":
        """Return the distinct rows at some places, in that order."""
        return Observations(
            rows=self.rows[places],
            weights=self.weights[places],
            counts=self.counts[places],
            unit_weights=self.unit_weights[places],
            classes=self.classes[places],
            groups=None if self.groups is None else self.groups[places],
        )


def _evenly_spaced(expected: Array, order: Array, offset: float) -> Array:
    """Round expected counts up or down, so that each run along `order` keeps its sum.

    This is systematic sampling, and `offset`, from 0 to 1, is where it starts.
    """
    counts = np.empty(len(expected))
    counts[order] = np.diff(np.floor(expected[order].cumsum() + offset), prepend=0)
    return counts
