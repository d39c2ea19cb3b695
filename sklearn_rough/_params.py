"""Checks of parameter values, and warnings."""

import math
import sys
import warnings
from numbers import Integral, Real
from typing import Any

from sklearn.utils import check_scalar


def warn(message: str) -> None:
    """Warn, pointing at the line outside this package that led here."""
    prefix = f"{__package__}."
    frame = sys._getframe()
    level = 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(prefix):
        frame = frame.f_back
        level += 1
    warnings.warn(message, UserWarning, stacklevel=level)


def check_option(value: Any, name: str, options: tuple[Any, ...]) -> None:
    """Raise unless `value` is one of `options`."""
    if not (isinstance(value, str | bool | None) and value in options):
        allowed = ", ".join(map(repr, options))
        raise ValueError(f"{name} must be one of {allowed}; got {value!r}.")


def check_number(value: Any, name: str, low: float, high: float) -> None:
    """Raise unless `value` is a number from `low` to `high`. NaN is refused."""
    check_scalar(value, name, Real)
    if not low <= value <= high:
        raise ValueError(f"{name} must be from {low} to {high}; got {value!r}.")


def check_tol(tol: Any) -> None:
    """Raise unless `tol` is "auto" or a number from 0 to 1."""
    if not isinstance(tol, str):
        check_number(tol, "tol", 0, 1)
    elif tol != "auto":
        raise ValueError(f"tol must be 'auto' or from 0 to 1; got {tol!r}.")


def check_beta(beta: Any) -> None:
    """Raise unless `beta` is at least 0 and below 0.5."""
    check_scalar(beta, "beta", Real)
    if not 0 <= beta < 0.5:
        raise ValueError(
            f"beta is the share of errors that a granule may hold, from 0 to below "
            f"0.5; got {beta!r}."
        )


def check_max_error(max_error: Any) -> None:
    """Raise unless `max_error` is at least 0 and below 1."""
    check_scalar(max_error, "max_error", Real)
    if not 0 <= max_error < 1:
        raise ValueError(f"max_error must be from 0 to below 1; got {max_error!r}.")


def check_count(value: Any, name: str, *, optional: bool = False) -> None:
    """Raise unless `value` is a positive integer, or None where `optional`."""
    if not (optional and value is None):
        check_scalar(value, name, Integral, min_val=1)


def check_count_or_share(value: Any, name: str) -> None:
    """Raise unless `value` is a positive integer, or a float above 0 and up to 1."""
    check_scalar(value, name, Real)
    highest = math.inf if isinstance(value, Integral) else 1
    if not 0 < value <= highest:
        raise ValueError(
            f"{name} must be a positive integer, which is a count, or a share above 0 "
            f"and up to 1.0; got {value!r}."
        )
