"""Run short GIL-free tasks on threads."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# Below this many elementary operations, waking a thread costs more than it saves.
MIN_PARALLEL_WORK = 400_000


def _nothing() -> None:
    return None


class Threads:
    """A thread budget for one fit.

    A search makes hundreds of batches of a few milliseconds each, and
    ``joblib.Parallel`` polls for results every 10 ms, so batches run on plain
    threads. The calling thread works too: that is where Ctrl-C arrives, between two
    tasks, and where `heartbeat` is called.
    """

    def __init__(
        self, count: int = 1, heartbeat: Callable[[], object] = _nothing
    ) -> None:
        self.count, self.heartbeat = count, heartbeat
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

        helpers = []
        try:
            if self._pool is not None and work >= MIN_PARALLEL_WORK:
                for _ in range(min(self.count, len(items)) - 1):
                    helpers.append(self._pool.submit(drain, _nothing))
            drain(self.heartbeat)
        finally:
            pending.clear()
            started = [helper for helper in helpers if not helper.cancel()]
            wait(started)
        for helper in started:
            helper.result()
        return results


SERIAL = Threads()
