"""Small example tables from the papers, and a made-up table of raw data."""

import csv
from importlib.resources import files
from typing import Any

import numpy as np
from sklearn.utils import Bunch, check_random_state

__all__ = ["load_cars", "load_inconsistent", "make_customers"]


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


def make_customers(n_samples: int = 2000, *, random_state: Any = 0) -> tuple[Any, Any]:
    """Make up a raw table of subscribers, and whether each leaves. This needs pandas.

    It has an identifier, text, money as text, dates and gaps. Leaving depends on the
    contract, the start date, the support calls and the monthly fee.

    Parameters
    ----------
    n_samples : int, default=2000
        The number of rows.
    random_state : int, RandomState instance or None, default=0
        Seeds the table.

    Returns
    -------
    X : pandas DataFrame
        The subscribers.
    y : pandas Series
        "leaves" or "stays".
    """
    import pandas as pd

    rng = check_random_state(random_state)
    n = n_samples
    contract = rng.choice(["monthly", "one year", "two years"], n, p=[0.5, 0.3, 0.2])
    days = rng.randint(0, 1500, n)
    calls = rng.poisson(1.5, n)
    fee = rng.gamma(9, 6, n)
    X = pd.DataFrame(
        {
            "customer_id": 10_000 + rng.permutation(n),
            "contract": contract,
            "joined": pd.Timestamp("2025-01-01") - pd.to_timedelta(days, "D"),
            "support_calls": np.where(rng.rand(n) < 0.05, np.nan, calls),
            "monthly_fee": [f"${x:.2f}" for x in fee],
            "yearly_fee": (12 * fee).round(2),
            "region": rng.choice(["north", "south", "east", "?"], n),
            "age": rng.randint(18, 80, n),
        }
    )
    risk = 2 * (contract == "monthly") + 2 * (calls > 2) + 1.5 * (days < 365) + fee / 25
    leaves = risk + rng.logistic(size=n) > 5.5
    return X, pd.Series(np.where(leaves, "leaves", "stays"), name="outcome")


def _load(name: str, dtype: type, return_X_y: bool, as_frame: bool) -> Any:
    text = files(__name__).joinpath(name).read_text(encoding="utf-8")
    header, *rows = csv.reader(text.splitlines())
    cells: Any = np.array(rows).astype(dtype)
    data, target = cells[:, :-1], cells[:, -1]
    frame = None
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
