"""How every numba function in the package is compiled, and cached on disk.

Kernels take plain, writable arrays, allocate nothing and have one signature each. That
keeps the first fit short, and it makes the disk cache safe to fill from several
processes: numba numbers a function's cached signatures without a lock.

numba trusts a cached kernel as long as the kernel's own file is unchanged, although
the machine code also holds helpers, constants and tuple types from other files. So a
kernel is cached under a name that includes a digest of all those files, and beside a
checksum of what was written. Whatever goes wrong with the cache costs a compile.
"""

import hashlib
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, update_wrapper
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import Path
from types import FunctionType
from typing import Any

import numba

JIT_IS_OFF = bool(numba.config.DISABLE_JIT)  # type: ignore[attr-defined,unused-ignore]

_OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "_nrt": False,  # no allocation, hence no reference counting in inner loops
}


class Kernel:
    """A function that is compiled, or loaded from the cache, at its first call."""

    seconds_compiling = 0.0  # by all kernels, so that time limits can leave it out
    _compiling = threading.Lock()

    def __init__(self, function: Callable[..., Any], name: str) -> None:
        update_wrapper(self, function)
        self.function = function
        self.name = name
        self.compiled: Any = function if JIT_IS_OFF else None

    def __call__(self, *args: Any) -> Any:
        """Run the kernel."""
        if self.compiled is None:
            with Kernel._compiling:
                start = time.monotonic()
                if self.compiled is None:  # another thread may have been first
                    self.compiled = self._compile(args)
                Kernel.seconds_compiling += time.monotonic() - start
        return self.compiled(*args)

    def _compile(self, args: tuple[Any, ...]) -> Any:
        signature = tuple(map(numba.typeof, args))
        try:
            return self._compile_through_cache(signature)
        except Exception:  # a fault in the kernel itself is raised again below
            compiled = numba.njit(**_OPTIONS)(self.function)
            compiled.compile(signature)
            return compiled

    def _compile_through_cache(self, signature: tuple[Any, ...]) -> Any:
        # numba names cache files by __qualname__, so it gets a renamed copy.
        function = FunctionType(self.function.__code__, self.function.__globals__)
        function.__qualname__ = f"{self.name}.{_digest_of_sources()}"
        compiled = numba.njit(cache=True, **_OPTIONS)(function)
        folder = Path(compiled.stats.cache_path)
        stem = f"{function.__module__.rpartition('.')[2]}.{self.name}"
        checksum_file = folder / f"{stem}.sha256"

        def checksum() -> bytes:
            paths = sorted(folder.glob(f"{stem}.{_digest_of_sources()}*.nb[ic]"))
            return _digest(path.read_bytes() for path in paths).encode()

        is_intact = checksum_file.exists() and checksum_file.read_bytes() == checksum()
        if not is_intact:  # the files are from other sources, or are damaged
            for path in folder.glob(f"{stem}.*.nb[ic]"):
                path.unlink(missing_ok=True)
        compiled.compile(signature)
        if compiled.stats.cache_misses:
            with suppress(OSError):
                checksum_file.write_bytes(checksum())
        return compiled


def kernel(function: Callable[..., Any]) -> Kernel:
    """Compile a function that Python calls."""
    return Kernel(function, function.__name__)


def helper(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function that only kernels call."""
    return numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function)


def with_second_signature(original: Kernel, name: str) -> Kernel:
    """Return a kernel again under another name, to be called with other types."""
    return Kernel(original.function, name)


@cache
def _digest_of_sources() -> str:
    return _digest(_kernel_sources(files(__package__)))[:16]


def _kernel_sources(folder: Traversable) -> Iterator[bytes]:
    """Yield the source of each module that imports this one, and of this one.

    This module matches because it contains the text that is searched for.
    """
    for entry in sorted(folder.iterdir(), key=lambda entry: entry.name):
        if entry.is_dir() and entry.name != "__pycache__":
            yield from _kernel_sources(entry)
        elif entry.name.endswith(".py"):
            source = entry.read_bytes()
            if b"_jit import" in source:
                yield source


def _digest(contents: Iterator[bytes]) -> str:
    return hashlib.sha256(b"".join(contents)).hexdigest()
