"""Load the public data sets, and cut them into the benchmarks' folds.

SKLEARN_ROUGH_DATA names a folder with NAME.csv.gz files (a header, empty cells for
gaps, the label in a last column "class") and an index.json that lists, for each set,
its "categorical" columns and whether it is in the accuracy "suite". Without it, the
sets that scikit-learn ships stand in.
"""

import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.model_selection import StratifiedKFold

_folder = os.environ.get("SKLEARN_ROUGH_DATA")
FOLDER = Path(_folder) if _folder else None
INDEX = json.loads((FOLDER / "index.json").read_text()) if FOLDER else {}
BUILT_IN = ["iris", "wine", "breast_cancer", "digits"]
MAX_ROWS = 1500


def names(held_out=False):
    """Return the sets of the accuracy suite, or those outside it."""
    return [n for n, about in INDEX.items() if about["suite"] != held_out] or BUILT_IN


def load(name, max_rows=None):
    """Return a set as a frame, with its nominal columns as categories, and labels."""
    if name in BUILT_IN:
        X, y = getattr(datasets, f"load_{name}")(return_X_y=True, as_frame=True)
    else:
        X = pd.read_csv(FOLDER / f"{name}.csv.gz", keep_default_na=False, na_values="")
        y = X.pop("class")
        X = X.astype(dict.fromkeys(INDEX[name]["categorical"], "category"))
    if max_rows and len(X) > max_rows:
        rows = np.random.default_rng(0).permutation(len(X))[:max_rows]
        X, y = X.iloc[rows], y.iloc[rows]
    return X.copy(), y.to_numpy()


def folds(y):
    return list(StratifiedKFold(5, shuffle=True, random_state=0).split(y, y))


def is_nominal(X):
    return np.array([isinstance(dtype, pd.CategoricalDtype) for dtype in X.dtypes])


def as_codes(X):
    """Return a float array: categories as their codes, and NaN for gaps."""
    columns = [
        x.cat.codes.where(x.notna()) if nominal else x
        for (_, x), nominal in zip(X.items(), is_nominal(X), strict=True)
    ]
    return np.column_stack(columns).astype(float)


def mean_and_error(differences):
    """Format the mean of one paired difference per set, in points, with its error."""
    points = 100 * np.asarray(differences)
    error = points.std(ddof=1) / np.sqrt(len(points)) if len(points) > 1 else np.nan
    return f"{points.mean():+.1f} ± {error:.1f}"


def print_table(frame):
    """Print a frame as a Markdown table."""
    rows = [[frame.index.name or "", *frame.columns], ["---"] * (frame.shape[1] + 1)]
    for row in [*rows, *frame.itertuples()]:
        cells = (f"{x:.3f}" if isinstance(x, float) else str(x) for x in row)
        print("|", " | ".join(cells), "|")
    print(flush=True)
