"""Real tables: public sets where they are at hand, and those of scikit-learn always.

SKLEARN_ROUGH_DATA names the folder of public sets; see docs/contributing.md.
"""

import io
import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets

SHIPPED = ["wine", "breast_cancer"]


def _folder():
    if not os.environ.get("SKLEARN_ROUGH_DATA"):
        pytest.skip("set SKLEARN_ROUGH_DATA to the folder of public data sets")
    return Path(os.environ["SKLEARN_ROUGH_DATA"])


def _shipped(name):
    """Return a set of scikit-learn's with text, gaps and named classes put in."""
    bunch = getattr(datasets, f"load_{name}")(as_frame=True)
    X = bunch.data.iloc[:, :12].copy()
    for column in X.columns[::2]:
        X[column] = pd.qcut(X[column], 3, ["low", "middle", "high"]).astype(object)
    X = X.mask(np.random.default_rng(0).random(X.shape) < 0.03)
    return X.assign(**{"class": bunch.target_names[bunch.target]})


def raw(name):
    """Return X and y as `pd.read_csv` gives them."""
    X = _shipped(name) if name in SHIPPED else pd.read_csv(_folder() / f"{name}.csv.gz")
    return X, X.pop("class").to_numpy()


def typed(name):
    """Return X, with its nominal columns as categories, and y."""
    X, y = raw(name)
    nominal = X.select_dtypes(exclude="number").columns
    if name not in SHIPPED:
        nominal = json.loads((_folder() / "index.json").read_text())[name][
            "categorical"
        ]
    return X.astype(dict.fromkeys(nominal, "category")), y


def as_published(name):
    """Return a file with no header, and with ? for a gap."""
    if name in SHIPPED:
        return io.StringIO(_shipped(name).to_csv(header=False, index=False, na_rep="?"))
    return _folder() / "as-published" / f"{name}.data"


def as_codes(X):
    """Return a float array that is equal where X is, with NaN for gaps."""
    codes = np.column_stack([x.factorize()[0] for _, x in X.items()])
    return np.where(codes < 0, np.nan, codes)
