"""Select columns and learn rules from a raw table.

python examples/quickstart.py                    # two built-in tables
python examples/quickstart.py FILE.csv LABEL     # your own table
"""

import argparse
import csv
import sys
import warnings

import pandas as pd
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import train_test_split

from sklearn_rough import GranularSelector, RoughRuleClassifier
from sklearn_rough.datasets import load_cars


def analyse(title, X, y):
    print(f"== {title}: {len(X):,} rows, {X.shape[1]} columns")
    if len(X) < 4:
        raise ValueError("Holding rows out needs at least 4 of them.")
    model = RoughRuleClassifier(selector=GranularSelector())
    model.fit(X, y)
    print("Chosen:", list(X.columns[model.selector_.reduct_]))
    print(model.export_text())

    stratify = y if y.value_counts().min() >= 4 else None
    X_train, X_test, y_train, y_test = train_test_split(
        X, y, stratify=stratify, random_state=0
    )
    with warnings.catch_warnings(action="ignore"):  # the first fit has given them
        accuracy = clone(model).fit(X_train, y_train).score(X_test, y_test)
    print(f"Accuracy on {len(X_test)} held-out rows: {accuracy:.3f}\n")


def read(path, label):
    """Read every cell as text, and leave it to the estimators to find the types."""
    X = pd.read_csv(
        path,
        sep=None,
        engine="python",
        dtype=str,
        keep_default_na=False,
        na_values=[""],
        skipinitialspace=True,
        skip_blank_lines=False,  # so that a row's position gives its line
        index_col=False,
        encoding="utf-8-sig",
    )
    header = list(X.columns)
    X = X.rename(columns=str.strip).dropna(how="all")
    names = [name for name in X if name == label] or [
        name for name in X if name.casefold() == label.strip().casefold()
    ]
    if len(names) != 1:
        raise ValueError(
            f"There is no single column {label!r}. Line 1 must hold the column names, "
            f"but gave {header[:20]}. If a title or notes are above them, remove that."
        )
    y = X[names[0]].str.strip()
    if y.isna().any():
        row = y.isna().idxmax()
        raise ValueError(
            f"Line {row + 2} has no {label!r}: {X.loc[row].fillna('').tolist()[:20]}. "
            "If it is a total, a row of units or a note, remove it."
        )
    return X.drop(columns=names).dropna(axis=1, how="all"), y


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("csv", nargs="?", help="a CSV file with a header")
    parser.add_argument("label", nargs="?", help="the name of its class column")
    args = parser.parse_args()
    if args.csv is None:
        cancer = load_breast_cancer(as_frame=True)
        labels = cancer.target.map(dict(enumerate(cancer.target_names)))
        analyse("Breast cancer", cancer.data, labels)
        analyse("Cars", *load_cars(return_X_y=True, as_frame=True))
    elif args.label is None:
        parser.error("give the name of the class column after the file")
    else:
        try:
            with warnings.catch_warnings():
                warnings.showwarning = lambda text, *_: print(text, file=sys.stderr)
                analyse(args.csv, *read(args.csv, args.label))
        except (OSError, ValueError, csv.Error) as error:
            parser.exit(1, f"{args.csv}: {error}\n")


if __name__ == "__main__":
    main()
