"""A relation and its labels, arranged in memory as the kernels want them."""

import math
import threading
from functools import cached_property

import numpy as np

from .._relations import Relation
from .._threads import SERIAL, Threads
from .._typing import Array
from ._tile_kernels import Scratch
from .vectors import BYTES, aligned

_CACHED_CELLS = 2**16  # a block of this size is transposed within the L2 cache
_SAMPLE_ROWS = 2048  # only four tiles to count, yet four million pairs to estimate from
_SMALL_COPY = 2**24  # cells; for more, the codes and windows by row take over 200 MB


class Layout:
    """What all granules of one table share. Each part is made when first needed."""

    def __init__(
        self,
        relation: Relation,
        labels: Array | None,
        threads: Threads,
        is_ordinal: bool,
    ) -> None:
        self.relation = relation.writable()
        self.n_rows = relation.n_rows
        self.labels = np.zeros(self.n_rows, np.uint32)
        if labels is not None:
            self.labels[:] = labels
        self.class_sizes = np.bincount(self.labels, minlength=1)
        self.is_ordinal = is_ordinal
        self.same_in_table = self.class_sizes  # each class's s, under no column
        if is_ordinal:
            self.same_in_table = self.class_sizes[::-1].cumsum()[::-1].copy()
        self.threads = threads
        self._scratch: dict[int, Scratch] = {}  # by thread

    def tile_scratch(self) -> Scratch:
        """Return this thread's scratch, kept because fresh memory costs page faults."""
        thread = threading.get_ident()
        if thread not in self._scratch:
            n_codes, n_classes = int(self.relation.n_codes.max()), len(self.class_sizes)
            self._scratch[thread] = Scratch.allocate(self.n_rows, n_codes, n_classes)
        return self._scratch[thread]

    @cached_property
    def sample(self) -> "Layout":
        """A sample of the rows, to estimate costs. No result depends on it."""
        rows = np.random.default_rng(0).permutation(self.n_rows)[:_SAMPLE_ROWS]
        relation = self.relation.select(range(self.relation.n_columns), rows)
        return Layout(relation, self.labels[rows], SERIAL, self.is_ordinal)

    @property
    def has_row_windows(self) -> bool:
        """Whether `row_windows` has been made already, or would take little memory."""
        return "row_windows" in vars(self) or self.relation.codes.size <= _SMALL_COPY

    @cached_property
    def row_codes(self) -> Array:
        """The codes, of shape (n_rows, n_columns padded to whole vectors)."""
        return self._by_row(self.relation.codes)

    @cached_property
    def narrow_row_codes(self) -> Array:
        """`row_codes` as bytes, if they fit: a quarter of the memory to read."""
        if self.relation.n_codes.max() > 256:
            return self.row_codes
        return self._by_row(self.relation.codes, np.uint8)

    @cached_property
    def row_windows(self) -> tuple[Array, Array]:
        """Both ends of the windows, laid out as `row_codes`."""
        return self._by_row(self.relation.first), self._by_row(self.relation.last)

    def _by_row(self, table: Array, dtype: type = np.uint32) -> Array:
        """Transpose a table, and pad each row with zeros to whole vectors."""
        n_columns = len(table)
        per_vector = BYTES // np.dtype(dtype).itemsize
        width = math.ceil(n_columns / per_vector) * per_vector
        out = aligned(self.n_rows * width, dtype).reshape(self.n_rows, width)
        step = max(BYTES, _CACHED_CELLS // max(width, 1))

        def copy(start: int) -> None:
            out[start : start + step, :n_columns] = table[:, start : start + step].T
            out[start : start + step, n_columns:] = 0

        self.threads.map(copy, range(0, self.n_rows, step), work=table.size)
        return out
