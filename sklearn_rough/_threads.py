"""Run short GIL-free tasks on threads."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from functools import cache
from numbers import Integral
from typing import Any, TypeVar

from joblib import cpu_count
from joblib.parallel import get_active_backend
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

# Work is estimated in elementary operations, of about a nanosecond each.
# Below this much, waking a thread costs more than it saves.
MIN_PARALLEL_WORK = 400_000
# The work of one kernel call: a few milliseconds, so that Ctrl-C is prompt.
TASK_WORK = 2_000_000


def configured_jobs(n_jobs: Any) -> int:
    """Return `n_jobs`, or for None what ``joblib.parallel_config`` has set."""
    if n_jobs is None:
        backend, configured = get_active_backend()
        return int(configured or backend.default_n_jobs)
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise ValueError(f"n_jobs must be None or a nonzero integer; got {n_jobs!r}.")
    return int(n_jobs)


def count_threads(n_jobs: Any) -> int:
    """Return the number of threads that `n_jobs` asks for; -1 is this machine's cores.

    ``joblib.effective_n_jobs`` will not do, as it counts the backend's workers: one in
    a daemon process, and a whole cluster under Dask.
    """
    n_jobs = configured_jobs(n_jobs)
    return n_jobs if n_jobs > 0 else max(cpu_count() + 1 + n_jobs, 1)


def _nothing() -> None:
    return None


class Threads:
    """A thread budget for one fit.

    A search makes hundreds of batches of a few milliseconds each, and
    ``joblib.Parallel`` polls for results every 10 ms, so batches run on plain
    threads. The calling thread works too: that is where Ctrl-C arrives, between two
    tasks, and where `heartbeat` is called, which may raise to end the work.
    """

    def __init__(
        self, count: int = 1, heartbeat: Callable[[], object] = _nothing
    ) -> None:
        self.count = count
        self.heartbeat = heartbeat
        # Its threads start when first needed, and end when this object is dropped.
        self._pool = ThreadPoolExecutor(count - 1) if count > 1 else None

    def map(
        self, task: Callable[[Item], Result], items: Sequence[Item], *, work: int
    ) -> list[Result]:
        """Return ``task(item)`` for each item; `work` estimates the total cost."""
        return self.map_with(lambda _, item: task(item), _nothing, items, work=work)

    def map_with(
        self,
        task: Callable[[Any, Item], Result],
        make_scratch: Callable[[], Any],
        items: Sequence[Item],
        *,
        work: int,
    ) -> list[Result]:
        """Return ``task(scratch, item)`` for each item, with a scratch per thread."""
        results: list[Any] = [None] * len(items)
        pending = list(enumerate(items))[::-1]

        def drain(heartbeat: Callable[[], object]) -> None:
            try:
                scratch = make_scratch()
                while True:
                    try:
                        index, item = pending.pop()
                    except IndexError:
                        return
                    results[index] = task(scratch, item)
                    heartbeat()
            finally:
                pending.clear()  # a failure or Ctrl-C stops the other threads too

        futures = []
        try:
            if self._pool is not None and work >= MIN_PARALLEL_WORK:
                # A pool takes no work once the main thread has ended.
                with suppress(RuntimeError):
                    for _ in range(min(self.count, len(items)) - 1):
                        futures.append(self._pool.submit(drain, _nothing))
            drain(self.heartbeat)
        finally:
            pending.clear()
            started = [future for future in futures if not future.cancel()]
            wait(started)
        for future in started:
            future.result()  # raises what the thread raised
        return results


SERIAL = Threads()

_blas_users: list[Any] = []  # the limit that is in force, once for each of its users
_blas_lock = threading.Lock()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Keep matrix products on the thread that asks for them, so that `n_jobs` holds.

    The limit applies to the whole process. So where fits overlap, the first one sets
    it and the last one to end lifts it.
    """
    with _blas_lock:
        limit = _blas_users[0] if _blas_users else _blas().limit(limits=1)
        _blas_users.append(limit)
    try:
        yield
    finally:
        with _blas_lock:
            _blas_users.pop()
            if not _blas_users:
                limit.restore_original_limits()


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")
