"""Ctrl-C stops threads and child processes."""

import _thread
import signal
import subprocess
import threading

import pytest

from sklearn_rough._search import _shortest
from sklearn_rough._threads import Threads

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def sigint_raises():
    """Make SIGINT raise KeyboardInterrupt, however pytest was started.

    A shell starts a background job with SIGINT ignored. Python then installs no
    handler, and `interrupt_main` does nothing.
    """
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, inherited)


def test_an_interrupt_stops_all_threads():
    done = []
    interrupted = threading.Event()

    def task(item):
        if threading.current_thread() is threading.main_thread():
            interrupted.set()
            _thread.interrupt_main()
        interrupted.wait(10)
        threading.Event().wait(0.001)
        done.append(item)

    with pytest.raises(KeyboardInterrupt):
        Threads(3).map(task, range(5000), work=10**9)
    assert len(done) < 2500


def test_a_solver_that_overruns_or_is_interrupted_is_killed(monkeypatch):
    children = []
    popen = subprocess.Popen
    monkeypatch.setattr(_shortest, "_CHILD", "import time; time.sleep(100)")

    def spy(*args, **kwargs):
        children.append(popen(*args, **kwargs))
        return children[-1]

    monkeypatch.setattr(subprocess, "Popen", spy)
    assert _shortest._in_a_process(None, 0.1) is None
    threading.Timer(0.3, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        _shortest._in_a_process(None, 1)
    assert [child.wait(10) != 0 for child in children] == [True, True]
