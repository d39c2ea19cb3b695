"""The methods of DecisionTable that find cores and reducts."""

from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np

from .. import _objectives as objectives
from .._granules import Granulation
from .._objectives import Measure
from .._params import check_number
from .._search import Deadline, Order, Search, all_reducts, prune, shortest_reduct
from .._threads import Threads
from . import _pairs_of_rows as pairs
from ._base import EncodedTable
from ._results import ShortestReduct, SplitCore

# Seconds by which the first reduct may be late, as without it there is no answer.
FIRST_REDUCT_GRACE = 2


class Reducts(EncodedTable):
    """Cores, all reducts and the shortest."""

    def core(self, measure: str | None = None) -> list[Hashable]:
        """Return the columns that are in every reduct.

        Parameters
        ----------
        measure : str, default=None
            A measure that is monotone on this table.

        Returns
        -------
        core : list
            The columns without which the measure of C is not reached.
        """
        return list(self.core_witnesses(measure))

    def core_witnesses(
        self, measure: str | None = None
    ) -> dict[Hashable, tuple[int, int]]:
        """Show why each core column is there.

        Parameters
        ----------
        measure : str, default=None
            A measure that is monotone on this table.

        Returns
        -------
        witnesses : dict
            For each core column, the positions of two rows that only it tells
            apart. Under a measure that uses the class, their classes differ.
        """
        objective = self._monotone(measure)
        return self._by_name(pairs.core_witnesses(objective, self._usable))

    def split_core(self) -> SplitCore:
        """Return the cores of the consistent and the inconsistent part of the table.

        Returns
        -------
        cores : SplitCore
            Both cores, and a pair of rows for each of their columns.
        """
        consistent = self.core_witnesses("dependency")
        inconsistent = {}
        rows = np.flatnonzero(self._in_conflict(self._all, self._labels().codes))
        if len(rows):
            part = self._relation.select(range(self._relation.n_columns), rows)
            entropy = objectives.LiangEntropy(Granulation(part, None, self._threads))
            found = pairs.core_witnesses(entropy, self._usable)
            inconsistent = self._by_name(
                {j: (int(rows[u]), int(rows[v])) for j, (u, v) in found.items()}
            )
        return SplitCore(list(consistent), list(inconsistent), consistent, inconsistent)

    def is_reduct(self, B: Any, measure: str | None = None) -> bool:
        """Tell whether B reaches the measure of C, and no smaller part of it does.

        Parameters
        ----------
        B : set of columns
            The columns.
        measure : str, default=None
            A measure that is monotone on this table.

        Returns
        -------
        is_reduct : bool
            Whether B is a reduct.
        """
        objective = self._monotone(measure)
        columns = self._positions(B)
        limit = objective.loss(objective.empty.add(self._usable)) + objective.slack
        enough = objective.loss(objective.empty.add(columns)) <= limit
        return enough and prune(objective, columns, limit) == columns

    def all_reducts(self, measure: str | None = None) -> Iterator[list[Hashable]]:
        """Find the reducts one at a time. There can be exponentially many.

        Parameters
        ----------
        measure : str, default=None
            A measure that is monotone on this table.

        Returns
        -------
        reducts : iterator of list
            Every reduct once, in no particular order.
        """
        objective = self._monotone(measure)
        return map(self._names, all_reducts(objective, self._usable))

    def shortest_reduct(
        self, measure: str | None = None, *, time_limit: float | None = 60
    ) -> ShortestReduct:
        """Find a reduct with the fewest columns, by integer programming.

        Parameters
        ----------
        measure : str, default=None
            A measure that is monotone on this table.
        time_limit : float or None, default=60
            Seconds after which to return the best reduct so far. Compiling is not
            counted.

        Returns
        -------
        shortest : ShortestReduct
            The reduct, and whether it was proved to be the shortest.

        Raises
        ------
        TimeoutError
            If not even a first reduct was found, two seconds past the limit.
        RuntimeError
            If the solver failed.
        """
        time_limit = np.inf if time_limit is None else time_limit
        check_number(time_limit, "time_limit", 0, np.inf)
        deadline = Deadline(time_limit)
        grace = FIRST_REDUCT_GRACE
        threads = Threads(self._n_threads, heartbeat=lambda: deadline.check(grace))
        try:
            objective = self._monotone(measure, threads)
            order = Order((objective,))
            if isinstance(objective, objectives.DistanceToTable):  # it cannot rank
                order = Order((objectives.StepDistance(objective.granulation),))
            first = Search(order, objective).run(self._usable).columns
        except TimeoutError:
            raise TimeoutError(
                f"No reduct was found within time_limit={time_limit} seconds. Raise "
                "it, or pass None."
            ) from None
        grace = 0  # the heartbeat reads this
        best, bound = shortest_reduct(objective, self._usable, first, deadline)
        return ShortestReduct(
            columns=self._names(best),
            proved=bound >= len(best),
            lower_bound=min(bound, len(best)),
        )

    def _monotone(self, name: str | None, threads: Threads | None = None) -> Measure:
        """Return a measure, or raise if it is not monotone on this table."""
        measure = self._measure(name, threads=threads)
        if not measure.monotone:
            positions = np.flatnonzero(~self._relation.is_equivalence)
            blurred = self._names(positions.tolist())
            raise ValueError(
                f"{name!r} is not monotone on this table, so it has no core or exact "
                f"reducts: gaps or a radius in {blurred[:5]} keep the relation from "
                "being an equivalence. Use 'metric' or 'dependency', or read the table "
                "with epsilon=0 and missing='value'."
            )
        return measure
