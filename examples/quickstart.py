"""Find the columns that matter in a raw table, and a scorecard for it.

python examples/quickstart.py                    # two built-in tables
python examples/quickstart.py FILE.csv TARGET    # your own table
"""

import argparse
import csv
import sys
import warnings
from functools import cache

import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupShuffleSplit, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import TargetEncoder

from sklearn_rough import (
    ColumnTyper,
    GranularSelector,
    KnowledgeDistanceSelector,
    RoughRuleClassifier,
    RoughScorecardClassifier,
)
from sklearn_rough.datasets import load_cars, make_customers

MIN_ROWS = 20  # with fewer, a score on a quarter of them says nothing
MARKERS = ["?", "*", ""]
# The library's messages name its parameters. Here they are flags.
FLAGS = {
    "in categorical_features": "after --categorical",
    "to categorical_features": "after --categorical",
    "in numeric_features": "after --numeric",
    "in missing_values": "after --missing",
    "Convert it with pd.to_datetime and": "After --date, give its name and",
    "Drop those rows": "Give that label after --missing, to leave those rows out",
    "Could not determine delimiter": "Line 1 must hold the column names",
    "Pass groups to fit, with": "Name a column after --groups that has",
}


def analyse(title, X, y, groups=None, max_rules=None, **reading):
    print(f"== {title}: {len(X):,} rows, {X.shape[1]} columns\n")
    selector = GranularSelector(**reading).fit(X, y, groups=groups)
    print(selector.report(), end="\n\n")
    has_classes = selector.target_type_ == "classes"
    if has_classes:
        card = RoughScorecardClassifier(max_rules=max_rules, **reading)
        card.fit(X, y, groups=groups)
        print(card.export_text(), end="\n\n")
    if len(X) < MIN_ROWS or selector.ignored_features_.size == X.shape[1]:
        print("There is too little to score on held-out rows.\n")
        return
    with warnings.catch_warnings(action="ignore"):  # the fits above have given them
        typed = ColumnTyper(**reading).fit_transform(X)
        if has_classes:
            print(score_classes(typed, y, groups, max_rules), end="\n\n")
        else:
            print(score_numbers(typed, y, groups), end="\n\n")


def split(y, groups, stratify=None):
    """Return the rows to learn from, and the quarter that is held out."""
    if groups is None:
        return train_test_split(range(len(y)), stratify=stratify, random_state=0)
    splitter = GroupShuffleSplit(test_size=0.25, random_state=0)
    return next(splitter.split(y, groups=groups))


def score_classes(X, y, groups, max_rules):
    train, test = split(y, groups, y if y.value_counts().min() >= 4 else None)
    seen = None if groups is None else groups.iloc[train]
    card = RoughScorecardClassifier(max_rules=max_rules)
    card.fit(X.iloc[train], y.iloc[train], groups=seen)
    X_new, y_new = X.iloc[test], y.iloc[test]
    base_rate = (y_new == y.iloc[train].mode()[0]).mean()
    text = (
        f"On {len(test):,} held-out rows: accuracy {card.score(X_new, y_new):.3f}, "
        f"against a base rate of {base_rate:.3f}"
    )
    if y.nunique() == y_new.nunique() == len(card.classes_) == 2:
        auc = roc_auc_score(y_new, card.decision_function(X_new))
        text += f"; AUC {auc:.3f}, against 0.5"
    return text


def score_numbers(X, y, groups):
    y = ColumnTyper(numeric_features=[0]).fit_transform(y.to_frame()).iloc[:, 0]
    train, test = split(y, groups)
    categories = make_column_selector(dtype_include="category")
    model = make_pipeline(
        GranularSelector(target_type="numbers").set_output(transform="pandas"),
        make_column_transformer(
            (TargetEncoder(target_type="continuous"), categories),
            remainder="passthrough",
        ),
        HistGradientBoostingRegressor(random_state=0),
    )
    r2 = model.fit(X.iloc[train], y.iloc[train]).score(X.iloc[test], y.iloc[test])
    return (
        f"On {len(test):,} held-out rows, gradient boosting on the chosen columns has "
        f"an R2 of {r2:.3f}, against 0 for the mean"
    )


def show_the_cars():
    X, y = load_cars(return_X_y=True, as_frame=True)
    print("== The papers' cars, with gaps\n")
    print(X.assign(**{y.name: y}).to_string(), end="\n\n")
    selector = KnowledgeDistanceSelector(supervised=False)
    model = RoughRuleClassifier(algorithm="rows", selector=selector).fit(X, y)
    print("Reduct:", list(model.selector_.get_feature_names_out()))
    print(model.export_text())


def read(args):
    """Read every cell as text, and leave it to the estimators to find the types."""
    X = pd.read_csv(
        args.csv,
        sep=None,
        engine="python",
        dtype=str,
        keep_default_na=False,
        na_values=[""],
        skipinitialspace=True,
        skip_blank_lines=False,  # so that a row's position gives its line
        index_col=False,
        encoding=args.encoding,
    )
    X = X.rename(columns=str.strip).dropna(how="all")
    target = column(X, args.target)
    y = X[target].str.strip()
    has_none = y.isna() | y.isin([*MARKERS, *args.missing])
    numbers = pd.to_numeric(pd.Series(args.missing), errors="coerce").dropna()
    has_none |= pd.to_numeric(y, errors="coerce").isin(numbers)
    if has_none.any():
        line = has_none.idxmax() + 2
        say(
            f"Left out {has_none.sum():,} row(s) with no {target!r}, as in line {line}."
        )
    X, y = X[~has_none], y[~has_none]
    for given, form in args.date:
        name = column(X, given)
        is_gap = X[name].isin([*MARKERS, *args.missing])
        X = X.assign(**{name: pd.to_datetime(X[name].mask(is_gap), format=form)})
    groups = X[column(X, args.groups)] if args.groups else None
    unused = [column(X, name) for name in [target, *args.drop, args.groups] if name]
    return X.drop(columns=unused).dropna(axis=1, how="all"), y, groups


def column(X, given):
    """Return a column's name, which may be given in another case."""
    names = [name for name in X if name == given] or [
        name for name in X if name.casefold() == given.strip().casefold()
    ]
    if len(names) != 1:
        raise ValueError(
            f"There is no single column {given!r} among {list(X)[:20]}. Line 1 must "
            "hold the column names. If a title or notes are above them, remove that."
        )
    return names[0]


@cache  # so that each is shown once
def say(text):
    """Show a message in this script's terms."""
    for parameter, flag in FLAGS.items():
        text = text.replace(parameter, flag)
    print(text, file=sys.stderr)


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("csv", nargs="?", help="a CSV file with a header")
    parser.add_argument("target", nargs="?", help="the column to predict")
    lists = {"nargs": "+", "action": "extend", "default": [], "metavar": "NAME"}
    parser.add_argument("--drop", help="columns to leave out", **lists)
    parser.add_argument("--categorical", help="columns to read as categories", **lists)
    parser.add_argument("--numeric", help="columns to read as numbers", **lists)
    lists["metavar"] = "VALUE"
    parser.add_argument("--missing", help="further values that mark a gap", **lists)
    parser.add_argument(
        "--date",
        nargs=2,
        action="append",
        default=[],
        metavar=("NAME", "FORMAT"),
        help="a column of dates, and a format such as %%d/%%m/%%y",
    )
    parser.add_argument("--groups", metavar="NAME", help="each row's person or period")
    parser.add_argument("--max-rules", type=int, help="a limit on the scorecard")
    parser.add_argument("--encoding", default="utf-8-sig", help="such as cp1252")
    args = parser.parse_args()
    if args.csv and not args.target:
        parser.error("give the name of the column to predict after the file")
    return args


def main():
    args = parse_arguments()
    if args.csv is None:
        with warnings.catch_warnings(action="ignore"):  # the report names the id too
            analyse("Customers", *make_customers(), max_rules=6)
        show_the_cars()
        return
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: say(str(message))
            X, y, groups = read(args)
            analyse(
                args.csv,
                X,
                y,
                groups,
                args.max_rules,
                categorical_features=[column(X, name) for name in args.categorical],
                numeric_features=[column(X, name) for name in args.numeric],
                missing_values=[*MARKERS, *args.missing],
            )
    except UnicodeError:
        sys.exit(
            f"{args.csv} is not in {args.encoding}. Try --encoding cp1252 or utf-16."
        )
    except (OSError, LookupError, ValueError, csv.Error) as error:
        say(f"{args.csv}: {error}")
        if "Column " in str(error):
            say("To leave a column out, name it after --drop.")
        sys.exit(1)


if __name__ == "__main__":
    main()
