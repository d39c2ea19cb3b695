"""Compare feature selectors by the field protocol, which field.py describes.

    python examples/benchmarks/selection.py [COLLECTION ...] [--per-table]

Selection happens inside each fold, at 3, 5 and up to 10 columns, and at a selector's
own size. LightGBM needs ``pip install lightgbm``, or is left out.
"""

import argparse
import warnings
from importlib.util import find_spec
from itertools import product

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.feature_selection import mutual_info_classif, mutual_info_regression

import sklearn_rough as rough

import field
import suite

# A method takes X, y, the most columns that are asked for, and whether y is a number.
# It returns a ranking, the columns of its own size, or both.


def all_columns(X, y, k, is_number):
    return None, range(X.shape[1])


def lightgbm(X, y, k, is_number):
    from lightgbm import LGBMClassifier, LGBMRegressor

    kind = LGBMRegressor if is_number else LGBMClassifier
    model = kind(n_estimators=60, num_leaves=15, importance_type="gain", n_jobs=1)
    model.set_params(verbose=-1).fit(X.set_axis(range(X.shape[1]), axis=1), y)
    return np.argsort(-model.feature_importances_, kind="stable"), None


def mutual_information(X, y, k, is_number):
    codes, nominal = pd.DataFrame(suite.as_codes(X)), suite.is_nominal(X)
    filled = codes.fillna(codes.median().where(~nominal, -1).fillna(0))
    measure = mutual_info_regression if is_number else mutual_info_classif
    scores = measure(filled, y, discrete_features=nominal, random_state=0)
    return np.argsort(-scores, kind="stable"), None


def granular(X, y, k, is_number):
    selector = rough.GranularSelector(target_type="numbers" if is_number else "classes")
    own = selector.fit(X, y).get_support(indices=True)
    return selector.set_params(n_features_to_select=k).fit(X, y).reduct_, own


def ensemble(X, y, k, is_number):
    selector = rough.ReductEnsembleSelector(random_state=0).fit(X, y)
    return np.argsort(selector.ranking_), selector.get_support(indices=True)


def at_own_size(selector):
    return lambda X, y, *_: (None, selector.fit(X, y).get_support(indices=True))


def after_cuts(method, tol):
    def select(X, y, *_):
        cuts = rough.DiscernibilityDiscretizer(method=method, tol=tol)
        named = X.set_axis([f"x{j}" for j in range(X.shape[1])], axis=1)
        cut = cuts.set_output(transform="pandas").fit_transform(named, y)
        selector = rough.NeighborhoodEntropySelector(epsilon=0).fit(cut, y)
        return None, named.columns.get_indexer(selector.get_feature_names_out())

    return select


def methods(is_number):
    found = {"all columns": all_columns, "mutual information": mutual_information}
    if find_spec("lightgbm"):
        found["LightGBM"] = lightgbm
    found["GranularSelector"] = granular
    if not is_number:
        found["ReductEnsembleSelector"] = ensemble
        for selector in (
            rough.MetricReductSelector(),
            rough.NeighborhoodEntropySelector(),
            rough.KnowledgeDistanceSelector(),
            rough.PositiveRegionSelector(),
            rough.MetricReductSelector(heuristic="metric"),
            rough.NeighborhoodEntropySelector(heuristic="entropy"),
            rough.FuzzyRoughSelector(),
            rough.FuzzyRoughSelector(heuristic="dependency"),
        ):
            found[repr(selector)] = at_own_size(selector)
        for method, tol in product(("global", "local"), ("auto", 0)):
            found[f"{method} cuts, tol={tol}, and a reduct"] = after_cuts(method, tol)
    return found


def evaluate(name):
    warnings.simplefilter("ignore")
    (X, y), is_number, records = field.load(name), field.is_regression(name), []
    sizes = field.sizes(X.shape[1])
    for train, test in field.folds(name, y):
        blocks, scores = field.encode(X, train), {}
        for label, method in methods(is_number).items():
            ranking, own = method(X.iloc[train], y[train], max(sizes), is_number)
            subsets = [] if ranking is None else [("few", ranking[:k]) for k in sizes]
            for kind, columns in subsets + ([] if own is None else [("own", own)]):
                if (key := frozenset(columns)) not in scores:
                    scores[key] = field.score(name, blocks, key, y, train, test)
                records.append([name, label, kind, scores[key], len(key) / X.shape[1]])
    shuffled = (np.random.default_rng(seed).permutation(y) for seed in range(10))
    selector = rough.GranularSelector(target_type="numbers" if is_number else "classes")
    n_empty = sum(not len(selector.fit(X, labels).reduct_) for labels in shuffled)
    return pd.DataFrame(
        records, columns=["table", "method", "kind", "score", "share"]
    ), n_empty


def report(collection, results, n_empty, per_table):
    def by_table(kind, value):
        some = results[results["kind"] == kind]
        return some.pivot_table(value, "table", "method", sort=False)

    few, own = by_table("few", "score"), by_table("own", "score")
    print(f"## {collection}: {len(few)} tables\n")
    summary = {"3, 5 and up to 10": few.mean()}
    if "LightGBM" in few:
        lead = few.sub(few["LightGBM"], axis=0)
        summary["over LightGBM"] = lead.apply(suite.mean_and_error)
        summary["ahead on"] = (lead > 0).sum().astype(str)
    summary["own size"] = own.mean()
    summary["median share"] = by_table("own", "share").median().map("{:.0%}".format)
    suite.print_table(
        pd.DataFrame(summary)
        .reindex(results["method"].unique())
        .astype(object)
        .fillna("")
    )
    print(
        f"With shuffled targets, GranularSelector is empty in {sum(n_empty)} of "
        f"{10 * len(n_empty)} runs; on the worst table in {min(n_empty)} of 10.\n"
    )
    if per_table:
        suite.print_table(few)
        suite.print_table(own)


def main():
    collections = field.collections()
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("collections", nargs="*", help=f"any of {list(collections)}")
    parser.add_argument("--per-table", action="store_true", help="show each table")
    args = parser.parse_args()
    for collection in args.collections or collections:
        jobs = (delayed(evaluate)(name) for name in collections[collection])
        frames, n_empty = zip(*Parallel(-1)(jobs), strict=True)
        report(collection, pd.concat(frames), n_empty, args.per_table)


if __name__ == "__main__":
    main()
