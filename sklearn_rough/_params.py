"""Checks of parameter values that ``sklearn.utils.check_scalar`` does not cover."""

from numbers import Integral, Real
from typing import Any

from joblib import effective_n_jobs
from sklearn.utils import check_scalar


def check_option(value: Any, name: str, options: tuple[Any, ...]) -> None:
    """Raise unless `value` is one of `options`."""
    if not (isinstance(value, str | bool | None) and value in options):
        allowed = ", ".join(map(repr, options))
        raise ValueError(f"{name} must be one of {allowed}; got {value!r}.")


def check_number(value: Any, name: str, low: float, high: float) -> None:
    """Raise unless `value` is a number from `low` to `high`, which NaN is not."""
    check_scalar(value, name, Real)
    if not low <= value <= high:
        raise ValueError(f"{name} must be from {low} to {high}; got {value!r}.")


def check_count(value: Any, name: str, *, optional: bool = False) -> None:
    """Raise unless `value` is a positive integer, or None where `optional`."""
    if not (optional and value is None):
        check_scalar(value, name, Integral, min_val=1)


def count_threads(n_jobs: Any) -> int:
    """Return the number of threads that `n_jobs` means to joblib."""
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise ValueError(f"n_jobs must be None or a nonzero integer; got {n_jobs!r}.")
    return int(effective_n_jobs(n_jobs))
