"""Exhaustive searches at their limits: size, time and a failing solver."""

from itertools import count

import numpy as np
import pytest
from scipy.optimize import OptimizeResult

from sklearn_rough import DecisionTable
from sklearn_rough._search import Deadline, _shortest
from sklearn_rough._search._exhaustive import minimal_hitting_sets

import synthetic


@pytest.fixture
def table():
    X, y = synthetic.discrete(30)
    return DecisionTable(X[:, :12], y)


def test_a_hitting_set_longer_than_the_recursion_limit():
    clauses = [frozenset([j]) for j in range(1100)]
    assert list(minimal_hitting_sets(clauses)) == [frozenset(range(1100))]


def test_the_limit_is_heard_at_every_stage(table, monkeypatch):
    """On a clock that ticks whenever it is read, the call ends as the limit passes."""
    outcomes = set()
    for limit in (1, 100, 300):
        clock = count()
        monkeypatch.setattr(Deadline, "_now", clock.__next__)
        try:
            shortest = table.shortest_reduct(time_limit=limit)
            assert table.is_reduct(shortest.columns)
            outcomes.add(shortest.proved)
        except TimeoutError as error:
            outcomes.add(str(error)[:19])
        assert next(clock) <= limit + 5
    assert outcomes >= {"No reduct was found", False}


def test_a_solver_that_runs_out_of_time_gives_its_bound(table, monkeypatch):
    stopped = OptimizeResult(status=1, mip_dual_bound=1.3)
    monkeypatch.setattr(_shortest, "milp", lambda *_, **__: stopped)
    monkeypatch.setattr(_shortest, "_in_a_process", lambda *_: None)
    shortest = table.shortest_reduct()
    assert (shortest.proved, shortest.lower_bound) == (False, 2)


@pytest.mark.parametrize("status", [2, 3, 4])
def test_a_solver_that_fails_is_not_taken_for_a_timeout(table, monkeypatch, status):
    failed = OptimizeResult(status=status, message="out of memory")
    monkeypatch.setattr(_shortest, "milp", lambda *_, **__: failed)
    with pytest.raises(RuntimeError, match=f"status {status}: out of memory"):
        table.shortest_reduct()


@pytest.mark.slow
def test_a_large_problem_is_solved_in_a_process(monkeypatch):
    monkeypatch.setattr(_shortest, "_SMALL_PROBLEM", 0)
    clauses = list(map(frozenset, [(1, 7), (7, 9), (2, 4), (4, 5)]))
    assert _shortest._smallest_hitting_set(clauses, Deadline(np.inf)) == ([4, 7], 2)
