"""Run a function on every partition, under whichever scheduler the user has set.

Tasks keep no state, so one whose worker dies is simply run again elsewhere.
"""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any, TypeAlias

import dask
import numpy as np
from dask.delayed import Delayed, delayed

from .._typing import Array

Parts: TypeAlias = Sequence[Delayed]

FAN_IN = 4  # results that one task merges: more need memory, and fewer more rounds
MAX_FETCHED = 16  # results that the client merges, which saves two rounds of tasks
BUCKET_ROWS = 500_000  # of a shuffle; a worker sorts them in some tens of megabytes


def each(function: Callable[..., Any], parts: Parts, *args: Any) -> list[Any]:
    """Return ``function(part, *args)`` for each part, without running it."""
    # Wrapped, so that Dask sends the arguments once, and does not look inside them.
    shared = delayed(partial(_call, function, args), traverse=False)
    return [delayed(_apply)(shared, part) for part in parts]


def total(merge: Callable[[Any, Any], Any], parts: Parts) -> Any:
    """Run the parts, and merge their results in a fixed order.

    The cluster merges them down to a few, and the client the rest.
    """
    while len(parts) > MAX_FETCHED:
        groups = (parts[i : i + FAN_IN] for i in range(0, len(parts), FAN_IN))
        parts = [delayed(reduce)(merge, list(group)) for group in groups]
    return reduce(merge, dask.compute(*parts, traverse=False, optimize_graph=False))


def join(*parts: tuple[Array, ...]) -> tuple[Array, ...]:
    """Concatenate some results, array by array, along the last axis."""
    return tuple(np.concatenate(x, axis=-1) for x in zip(*parts, strict=True))


def by_bucket(hashes: Array, n_buckets: int) -> list[Array]:
    """Return, for each bucket of a shuffle, the places of the hashes that go to it."""
    buckets = (hashes >> np.uint64(32)) % n_buckets
    order = np.argsort(buckets.astype(np.min_scalar_type(n_buckets)), kind="stable")
    return np.split(order, buckets[order].searchsorted(np.arange(1, n_buckets)))


def persist(parts: Parts) -> Parts:
    """Hold the results in the workers' memory, or on their disks."""
    return dask.persist(*parts)


def _call(function: Callable[..., Any], args: tuple[Any, ...], part: Any) -> Any:
    return function(part, *args)


def _apply(function: Callable[[Any], Any], part: Any) -> Any:
    return function(part)
