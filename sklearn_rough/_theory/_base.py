"""What the tables share: a relation, and columns that go in and out by name."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from .._relations import Relation
from .._table import Table
from .._threads import Threads


class EncodedTable:
    """A table with one relation between its rows."""

    _n_threads: int

    def _adopt(self, table: Table, relation: Relation) -> None:
        self._table = table
        self._relation = relation
        # The positions of C, and of those of its columns that tell some rows apart.
        self._all = np.flatnonzero(~table.encoder.is_ignored).tolist()
        self._usable = np.flatnonzero(relation.separates).tolist()
        self.columns = self._names(self._all)
        self.n_rows = table.n_rows

    @property
    def _threads(self) -> Threads:
        return Threads(self._n_threads)  # not kept, so that a table can be pickled

    def _positions(self, B: Any) -> list[int]:
        """Return the positions of a user's set of columns, each once."""
        if B is None:
            return list(self._all)
        names = self._table.names
        if B in names or isinstance(B, str) or not isinstance(B, Iterable):
            B = [B]
        positions = [names.by_name(key, "The set of columns") for key in B]
        ignored = [names[j] for j in positions if self._table.encoder.is_ignored[j]]
        if ignored:
            raise ValueError(
                f"{ignored} were left out as identifiers. Name them in "
                "categorical_features or numeric_features to keep them."
            )
        return list(dict.fromkeys(positions))

    def _names(self, positions: list[int]) -> list[Hashable]:
        return [self._table.names[j] for j in positions]
