"""How every numba function in the package is compiled.

Kernels take plain arrays, allocate nothing and have one signature each. That keeps
the first fit short, and it makes the disk cache safe to fill from several processes:
numba numbers a function's cached signatures without a lock.
"""

from collections.abc import Callable
from types import FunctionType
from typing import Any

import numba

_OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "_nrt": False,  # no allocation, hence no reference counting in inner loops
}


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile at the first call, and cache on disk where any place is writable."""
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:
        return numba.njit(**_OPTIONS)(function)


def helper(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function that only kernels call."""
    return numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function)


def twin(compiled: Any, name: str) -> Callable[..., Any]:
    """Return a kernel again under another name, to give it a second signature."""
    function = FunctionType(
        compiled.py_func.__code__, compiled.py_func.__globals__, name
    )
    function.__qualname__ = name
    return kernel(function)
