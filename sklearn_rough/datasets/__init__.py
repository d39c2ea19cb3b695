"""The small tables that the papers work through."""

import csv
from importlib.resources import files
from typing import Any

import numpy as np
from sklearn.utils import Bunch

__all__ = ["load_cars", "load_inconsistent"]


def load_cars(*, return_X_y: bool = False, as_frame: bool = False) -> Any:
    """Load Shi Kun's incomplete table of six cars, where ``*`` marks a gap.

    Parameters
    ----------
    return_X_y : bool, default=False
        Whether to return ``(data, target)`` in place of a Bunch.
    as_frame : bool, default=False
        Whether to return pandas objects. This needs pandas.

    Returns
    -------
    cars : Bunch or tuple
        With `data`, `target`, `feature_names`, `target_name` and `frame`, which is
        None unless `as_frame`.

    Examples
    --------
    >>> from sklearn_rough.datasets import load_cars
    >>> load_cars().feature_names
    ['Price', 'Mileage', 'Power', 'Size', 'Max-Speed']
    """
    return _load("cars.csv", object, return_X_y, as_frame)


def load_inconsistent(
    number: int, *, return_X_y: bool = False, as_frame: bool = False
) -> Any:
    """Load one of Chen Fengjuan's three tables with conflicting rows.

    Parameters
    ----------
    number : {1, 2, 3}
        The table's number in the paper.
    return_X_y : bool, default=False
        Whether to return ``(data, target)`` in place of a Bunch.
    as_frame : bool, default=False
        Whether to return pandas objects. This needs pandas.

    Returns
    -------
    table : Bunch or tuple
        With `data`, `target`, `feature_names`, `target_name` and `frame`, which is
        None unless `as_frame`.

    Examples
    --------
    >>> from sklearn_rough.datasets import load_inconsistent
    >>> load_inconsistent(1).target
    array([1, 0, 1, 0, 1])
    """
    if number not in (1, 2, 3):
        raise ValueError(f"number must be 1, 2 or 3; got {number!r}.")
    return _load(f"inconsistent-{number:.0f}.csv", int, return_X_y, as_frame)


def _load(name: str, dtype: type, return_X_y: bool, as_frame: bool) -> Any:
    text = files(__name__).joinpath(name).read_text(encoding="utf-8")
    header, *rows = csv.reader(text.splitlines())
    cells: Any = np.array(rows).astype(dtype)
    data, target, frame = cells[:, :-1], cells[:, -1], None
    if as_frame:
        import pandas as pd

        frame = pd.DataFrame(cells, columns=header)
        data, target = frame[header[:-1]], frame[header[-1]]
    if return_X_y:
        return data, target
    return Bunch(
        data=data,
        target=target,
        feature_names=header[:-1],
        target_name=header[-1],
        frame=frame,
    )
