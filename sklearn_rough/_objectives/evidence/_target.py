"""What the evidence explains: classes, each against the rest, or one number."""

import math
from dataclasses import dataclass

import numpy as np

from ..._typing import Array

# A class is set against the others in its *pool*, and a row costs as much as its pool
# has classes. The number of classes times the size of a pool is kept within this. So up
# to 20 classes are one pool, and beyond that the work stops growing with the classes.
POOL_BUDGET = 400
# A numeric target is clipped by this share at each end, so that outliers have no say.
# These are the outer quantiles of a column's bins, which Dask knows exactly.
CLIPPED_SHARE = 1 / 64


@dataclass(frozen=True)
class Target:
    """The classes in each pool. A numeric target has no pools."""

    pools: tuple[Array, ...] = ()

    @classmethod
    def of_classes(cls, class_weights: Array) -> "Target":
        """Pool classes of like size.

        Those of equal size are shuffled, since neighbouring labels may be alike.
        """
        classes = np.random.default_rng(0).permutation(np.flatnonzero(class_weights))
        sizes = class_weights[classes].astype(np.float32)  # so rounding breaks no tie
        classes = classes[np.argsort(-sizes, kind="stable")]
        size = max(POOL_BUDGET // len(classes), 2)
        n_pools = min(math.ceil(len(classes) / size), max(len(classes) // 2, 1))
        return cls(tuple(np.array_split(classes, n_pools)))

    def split(self, y: Array) -> list[Array]:
        """Return the places in y of each pool's rows, in order."""
        if len(self.pools) < 2:
            return [np.arange(len(y))]
        pool_of = np.zeros(max(map(max, self.pools)) + 1, np.intp)
        for pool, classes in enumerate(self.pools):
            pool_of[classes] = pool
        ends = np.bincount(pool_of[y], minlength=len(self.pools)).cumsum()
        return np.split(np.argsort(pool_of[y], kind="stable"), ends[:-1])

    def encode(self, y: Array, pool: int) -> Array:
        """Return a pool's targets, (n_targets, n_rows). Two classes are one target."""
        if not self.pools:
            return y[None].astype(np.float32)
        classes = self.pools[pool]
        explained = classes[:1] if len(classes) == 2 else classes
        return (y == explained[:, None]).astype(np.float32)


def clipping_bounds(y: Array, weights: Array | None) -> tuple[float, float]:
    """Return where a numeric target is clipped, unless that leaves it constant."""
    shares = [CLIPPED_SHARE, 1 - CLIPPED_SHARE]
    low, high = np.quantile(y, shares, weights=weights, method="inverted_cdf")
    return (low, high) if low < high else (-math.inf, math.inf)


def standardised(y: Array, weights: Array | None) -> Array:
    """Clip the tails of a numeric target, and give it mean 0 and variance 1."""
    y = np.clip(y, *clipping_bounds(y, weights))
    y = y / (np.abs(y).max() or 1)  # keeps the squares in range
    y = y - np.average(y, weights=weights)
    return y / (math.sqrt(np.average(y**2, weights=weights)) or 1)
