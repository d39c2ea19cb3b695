"""Select columns and learn rules from a raw table.

python examples/quickstart.py                    # two built-in tables
python examples/quickstart.py FILE.csv LABEL     # your own table
"""

import argparse
import warnings

import pandas as pd
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import GridSearchCV, KFold, train_test_split
from sklearn.pipeline import make_pipeline

from sklearn_rough import (
    DecisionTable,
    NeighborhoodEntropySelector,
    RoughRuleClassifier,
)
from sklearn_rough.datasets import load_cars

EPSILON = "neighborhoodentropyselector__epsilon"


def analyse(title, X, y):
    print(f"== {title}")
    print(DecisionTable(X, y))  # also the place where an unreadable table is reported
    if len(X) < 4:
        raise ValueError("Holding rows out needs at least 4 of them.")
    # A handful of rows is all signal, and pruning against noise would leave no rules.
    classifier = RoughRuleClassifier(pruning=1 if len(X) > 20 else 0)
    stratify = y if y.value_counts().min() >= 4 else None
    X_train, X_test, y_train, y_test = train_test_split(
        X, y, stratify=stratify, random_state=0
    )

    pipeline = make_pipeline(NeighborhoodEntropySelector(), classifier)
    search = GridSearchCV(
        pipeline.set_output(transform="pandas"),
        {EPSILON: [0.05, 0.1, 0.2]},
        cv=KFold(min(5, len(X_train)), shuffle=True, random_state=0),
        error_score="raise",
    ).fit(X_train, y_train)
    print(f"Best epsilon: {search.best_params_[EPSILON]}")
    with_all = classifier.fit(X_train, y_train).score(X_test, y_test)
    print(
        f"Accuracy on {len(X_test)} held-out rows: {search.score(X_test, y_test):.3f} "
        f"with the chosen columns, {with_all:.3f} with all"
    )
    selector, rules = search.best_estimator_.fit(X, y)
    chosen = list(X.columns[selector.reduct_])
    print(f"Refitted on all rows, it chooses {len(chosen)} of {X.shape[1]}: {chosen}")
    print(rules.export_text(), end="\n\n")


def read(path, label):
    X = pd.read_csv(path)
    if label not in X:
        raise ValueError(
            f"There is no column {label!r}. The first line must hold the column names, "
            f"with commas between them; it gave {list(X.columns)[:20]}."
        )
    return X, X.pop(label)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("csv", nargs="?", help="a CSV file with a header")
    parser.add_argument("label", nargs="?", help="the name of its class column")
    args = parser.parse_args()
    if args.csv is None:
        cancer = load_breast_cancer(as_frame=True)
        labels = cancer.target.map(dict(enumerate(cancer.target_names)))
        analyse("Breast cancer", cancer.data, labels)
        # With six rows, some folds have only one class.
        warnings.filterwarnings("ignore", "The reduct is empty")
        analyse("Cars", *load_cars(return_X_y=True, as_frame=True))
    elif args.label is None:
        parser.error("give the name of the class column after the file")
    else:
        try:
            analyse(args.csv, *read(args.csv, args.label))
        except (OSError, ValueError) as error:
            parser.exit(1, f"{args.csv}: {error}\n")


if __name__ == "__main__":
    main()
