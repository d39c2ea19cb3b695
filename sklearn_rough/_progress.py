"""Show how far a fit has come, for `verbose`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias

from tqdm import tqdm

from ._threads import Threads, count_threads

# Called with the current phase, and the number of steps done since the last call.
Progress: TypeAlias = Callable[[str, int], object]


def no_progress(phase: str, n_done: int) -> None:
    """Show nothing."""


@contextmanager
def running(
    estimator: Any, unit: str, total: int | None = None
) -> Iterator[tuple[Threads, Progress]]:
    """Provide the threads of a fit, and a way to report its steps, which are `unit`."""
    n_threads = count_threads(estimator.n_jobs)
    if not estimator.verbose:
        yield Threads(n_threads), no_progress
        return
    with tqdm(desc=type(estimator).__name__, unit=unit, total=total, miniters=0) as bar:

        def progress(phase: str, n_done: int) -> None:
            bar.set_postfix_str(phase, refresh=phase != bar.postfix)
            bar.update(n_done)

        progress("reading the table", 0)
        yield Threads(n_threads, lambda: bar.update(0)), progress
