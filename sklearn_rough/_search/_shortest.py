"""The shortest reduct, by integer programming.

The smallest set that meets the known clauses (see `_exhaustive`) gives a lower bound on
a reduct's size. Completing that set gives a reduct and more clauses. The two steps
alternate until the bound meets the best reduct.
"""

import math
import os
import pickle
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse import csr_array

from .._jit import Kernel
from .._objectives import Objective
from ._exhaustive import Clauses, Columns
from ._leave_one_out import prune

# The solver ignores Ctrl-C, and overruns its time limit on large problems. So in this
# process it gets only small ones, briefly. Others go to a process that can be killed.
_SECONDS_IN_PROCESS = 0.5  # the longest that Ctrl-C has to wait
_SMALL_PROBLEM = 20_000  # entries; presolving them takes a small part of that time
_SECONDS_TO_REPLY = 0.5  # how long the child may overrun, to send its bound
# The child answers on standard error, after any messages and a zero byte.
_CHILD = (
    "import pickle, sys, time; start = time.monotonic(); "
    "solve, seconds = pickle.load(sys.stdin.buffer); "
    "seconds = max(seconds - (time.monotonic() - start), 0); "
    "result = solve(options={'time_limit': seconds, 'mip_rel_gap': 0}); "
    "sys.stderr.buffer.write(b'\\0' + pickle.dumps(result))"
)
_OPTIMAL, _OUT_OF_TIME = 0, 1  # SciPy's statuses; any other is a failure
_SOLVER_TOLERANCE = 1e-6  # a bound that is this little above an integer is that integer


class Deadline:
    """A time limit that does not count the compiling of kernels."""

    def __init__(self, seconds: float) -> None:
        self._end = self._now() + seconds

    @staticmethod
    def _now() -> float:
        return time.monotonic() - Kernel.seconds_compiling

    def left(self) -> float:
        """Return the seconds that remain, which are negative once it has passed."""
        return self._end - self._now()

    def check(self, grace: float = 0) -> None:
        """Raise TimeoutError if it passed more than `grace` seconds ago."""
        if self.left() + grace <= 0:
            raise TimeoutError


def shortest_reduct(
    objective: Objective, columns: Sequence[int], start: list[int], deadline: Deadline
) -> tuple[list[int], int]:
    """Improve on the reduct `start`; return the best, and a lower bound on its size.

    The search ends at `deadline`, or when the objective raises TimeoutError.
    """
    best = start
    bound = min(len(start), 1)
    chosen: list[int] | None = []
    with suppress(TimeoutError):
        clauses = Clauses(objective, columns)
        while chosen is not None and bound < len(best):
            deadline.check()
            reduct = prune(objective, clauses.complete(chosen), clauses.limit)
            best = min(best, reduct, key=len)
            if bound < len(best):
                # Learn many clauses at once: leave out each column, and complete again.
                for column in reduct:
                    clauses.complete([other for other in reduct if other != column])
                chosen, least = _smallest_hitting_set(clauses.known, deadline)
                bound = max(bound, least)
    return sorted(best), bound


def _smallest_hitting_set(
    clauses: list[Columns], deadline: Deadline
) -> tuple[list[int] | None, int]:
    """Return a smallest set that meets the clauses, and a lower bound on its size.

    The set is None if time ran out.
    """
    entries = np.concatenate([np.fromiter(clause, np.intp) for clause in clauses])
    columns, places = np.unique(entries, return_inverse=True)
    starts = np.cumsum([0, *map(len, clauses)], dtype=np.int32)
    meets = csr_array((np.ones(len(places)), places.astype(np.int32), starts))
    ones = np.ones(len(columns))
    constraints = LinearConstraint(meets, lb=1)
    solve = partial(
        milp, ones, integrality=ones, bounds=Bounds(0, 1), constraints=constraints
    )
    result = None
    if meets.nnz <= _SMALL_PROBLEM:
        seconds = min(max(deadline.left(), 0), _SECONDS_IN_PROCESS)
        result = solve(options={"time_limit": seconds, "mip_rel_gap": 0})
    if result is None or result.status == _OUT_OF_TIME:
        result = _in_a_process(solve, deadline.left()) or result
    if result is None or result.status == _OUT_OF_TIME:
        bound = getattr(result, "mip_dual_bound", None) or 0
        bound = bound if math.isfinite(bound) else 0
        return None, math.ceil(bound - _SOLVER_TOLERANCE)
    if result.status != _OPTIMAL:
        raise RuntimeError(
            f"SciPy's solver failed with status {result.status}: {result.message}"
        )
    chosen = columns[result.x > 0.5].tolist()
    return chosen, len(chosen)


def _in_a_process(solve: Any, seconds: float) -> Any:
    """Return the solver's result, or None if it had to be stopped."""
    if seconds <= 0:
        return None
    try:
        done = subprocess.run(
            [sys.executable, "-c", _CHILD],
            input=pickle.dumps((solve, seconds)),
            capture_output=True,  # the solver may write to standard output
            timeout=seconds + _SECONDS_TO_REPLY if math.isfinite(seconds) else None,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        )
    except subprocess.TimeoutExpired:
        return None
    messages, _, result = done.stderr.partition(b"\0")
    if done.returncode:
        raise RuntimeError(
            f"SciPy's solver ended with code {done.returncode}: "
            f"{messages.decode(errors='replace')[-500:]}"
        )
    return pickle.loads(result)
