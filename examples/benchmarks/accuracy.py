"""Compare feature selectors by the accuracy of what they select.

    python examples/benchmarks/accuracy.py [--held-out] [--radius]

Selection happens inside each of 5 folds. The chosen columns are scored by a random
forest and by 5 nearest neighbours. Rankers get as many columns as the conditional
entropy reduct took on that fold. ReliefF needs ``pip install fast-select``. See
suite.py for the data.
"""

import argparse
import time
import warnings
from importlib.util import find_spec
from itertools import combinations
from unittest import mock

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy import special
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import RFE, mutual_info_classif
from sklearn.neighbors import KNeighborsClassifier

import sklearn_rough as rough

import suite

REFERENCE = "NeighborhoodEntropySelector"


def ours(selector, equal_size=False):
    def select(X, y, k):
        size = {"n_features_to_select": k} if equal_size else {}
        return selector.set_params(**size).fit(X, y).get_support(indices=True)

    return select


def filled(X):
    """Codes for categories, a gap being one more, and median-filled numbers."""
    codes = pd.DataFrame(suite.as_codes(X))
    fill = codes.median().where(~suite.is_nominal(X), -1).fillna(0)
    return codes.fillna(fill).to_numpy()


def binned(X):
    """Codes for categories and few-valued columns, and 5 quantile bins for the rest."""
    columns = []
    for x, nominal in zip(filled(X).T, suite.is_nominal(X), strict=True):
        if not nominal and len(np.unique(x)) > 5:
            x = np.searchsorted(np.quantile(x, [0.2, 0.4, 0.6, 0.8]), x)
        columns.append(np.unique(x, return_inverse=True)[1])
    return np.array(columns)


def information(columns, target):
    """The mutual information of each line of `columns` with `target`."""
    shape = len(columns), columns.max() + 1, target.max() + 1
    cells = np.ravel_multi_index((np.arange(shape[0])[:, None], columns, target), shape)
    p = np.bincount(cells.ravel(), minlength=np.prod(shape)).reshape(shape) / len(
        target
    )
    a, b = p.sum(axis=2), p.sum(axis=1)
    return special.entr(a).sum(1) + special.entr(b).sum(1) - special.entr(p).sum((1, 2))


def top(scores, k):
    return np.argsort(-scores, kind="stable")[:k]


def mutual_information(X, y, k):
    nominal = suite.is_nominal(X)
    return top(
        mutual_info_classif(filled(X), y, discrete_features=nominal, random_state=0), k
    )


def binned_information(X, y, k):
    return top(information(binned(X), y), k)


def mrmr(X, y, k):
    columns, chosen = binned(X), []
    relevance, redundancy = information(columns, y), np.zeros(len(columns))
    while len(chosen) < k:
        scores = relevance - redundancy / max(len(chosen), 1)
        scores[chosen] = -np.inf
        chosen.append(int(scores.argmax()))
        redundancy += information(columns, columns[chosen[-1]])
    return chosen


def relieff(X, y, k):
    from fast_select import ReliefF

    relief = ReliefF(n_features_to_select=k, n_neighbors=10, backend="cpu", n_jobs=1)
    return top(relief.fit(filled(X), y).feature_importances_, k)


def forest_importance(X, y, k):
    forest = RandomForestClassifier(50, random_state=0).fit(filled(X), y)
    return top(forest.feature_importances_, k)


def rfe(X, y, k):
    forest = RandomForestClassifier(25, random_state=0)
    elimination = RFE(forest, n_features_to_select=k, step=0.1).fit(filled(X), y)
    return elimination.get_support(indices=True)


def selectors():
    methods = {
        REFERENCE: ours(rough.NeighborhoodEntropySelector()),
        "no selection": lambda X, y, k: np.arange(X.shape[1]),
        "MetricReductSelector": ours(rough.MetricReductSelector()),
        'MetricReductSelector(heuristic="entropy")': ours(
            rough.MetricReductSelector(heuristic="entropy")
        ),
        "KnowledgeDistanceSelector": ours(rough.KnowledgeDistanceSelector()),
        "PositiveRegionSelector": ours(rough.PositiveRegionSelector()),
        'NeighborhoodEntropySelector(tol="auto")': ours(
            rough.NeighborhoodEntropySelector(tol="auto")
        ),
        "ReductEnsembleSelector": ours(rough.ReductEnsembleSelector(random_state=0)),
        "ReductEnsembleSelector, equal size": ours(
            rough.ReductEnsembleSelector(random_state=0), equal_size=True
        ),
        "mutual_info_classif": mutual_information,
        "mutual information, 5 bins": binned_information,
        "mRMR, 5 bins": mrmr,
        "ReliefF": relieff,
        "RFE, random forest": rfe,
        "random-forest importance": forest_importance,
    }
    if not find_spec("fast_select"):
        del methods["ReliefF"]
    return methods


def radii():
    """The conditional entropy reduct under other rules for epsilon="auto"."""

    def with_factor(factor):
        def select(X, y, k):
            with mock.patch("sklearn_rough._relations._radius.AUTO_RADIUS", factor):
                return ours(rough.NeighborhoodEntropySelector())(X, y, k)

        return select

    methods = {REFERENCE: ours(rough.NeighborhoodEntropySelector())}
    methods |= {
        f"{f} deviations": with_factor(f) for f in (0.25, 0.5, 0.75, 1, 1.25, 1.5)
    }
    for epsilon in (0, 0.1, 0.2):
        methods[f"epsilon={epsilon}"] = ours(
            rough.NeighborhoodEntropySelector(epsilon=epsilon)
        )
    return methods


def score(encoded, y, train, test):
    classifiers = RandomForestClassifier(25, random_state=0), KNeighborsClassifier(5)
    return [
        c.fit(encoded[train], y[train]).score(encoded[test], y[test])
        for c in classifiers
    ]


def stability(subsets):
    """The mean Jaccard similarity of the folds' selections."""
    pairs = combinations(map(set, subsets), 2)
    return np.mean([len(a & b) / len(a | b) for a, b in pairs])


def evaluate(name, make_methods):
    warnings.simplefilter("ignore")
    X, y = suite.load(name, suite.MAX_ROWS)
    y = np.unique(y, return_inverse=True)[1]
    folds = [(train, test, *suite.one_hot(X, train)) for train, test in suite.folds(y)]
    sizes, records = [1] * len(folds), []
    for method, select in make_methods().items():
        select(X.iloc[folds[0][0]], y[folds[0][0]], sizes[0])  # compile, untimed
        subsets, results = [], []
        for (train, test, encoded, origin), k in zip(folds, sizes, strict=True):
            start = time.perf_counter()
            subsets.append(select(X.iloc[train], y[train], k))
            seconds = time.perf_counter() - start
            chosen = encoded[:, np.isin(origin, subsets[-1])]
            share = len(subsets[-1]) / X.shape[1]
            results.append([*score(chosen, y, train, test), share, seconds])
        if method == REFERENCE:
            sizes = [len(subset) for subset in subsets]
        records.append([name, method, *np.mean(results, axis=0), stability(subsets)])
    columns = ["set", "selector", "forest", "5-NN", "share", "seconds", "stability"]
    return pd.DataFrame(records, columns=columns)


def report(results):
    methods = results["selector"].unique()
    results["both"] = (results["forest"] + results["5-NN"]) / 2

    def per_set(column):
        return results.pivot(index="set", columns="selector", values=column)[methods]

    for column in ("forest", "5-NN", "share", "seconds", "stability"):
        print(f"Per set: {column}\n")
        suite.print_table(per_set(column))
    print("Overall: the median share of columns, and means of the rest\n")
    how = {"share": "median"} | dict.fromkeys(
        ["forest", "5-NN", "stability", "seconds"], "mean"
    )
    suite.print_table(results.groupby("selector", sort=False).agg(how))

    pairs = [
        (REFERENCE, "no selection"),
        ('MetricReductSelector(heuristic="entropy")', "MetricReductSelector"),
        *(("ReductEnsembleSelector, equal size", peer) for peer in methods[9:]),
    ]
    if "no selection" not in methods:
        pairs = [(REFERENCE, other) for other in methods[1:]]
    differences = {
        f"{a} minus {b}": {
            column: suite.mean_and_error(per_set(column)[a] - per_set(column)[b])
            for column in ("forest", "5-NN", "both")
        }
        for a, b in pairs
    }
    print("Paired differences in points, with the standard error over the sets\n")
    suite.print_table(pd.DataFrame(differences).T)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--held-out", action="store_true", help="use the other sets")
    parser.add_argument("--radius", action="store_true", help="compare radii instead")
    parser.add_argument("--sets", nargs="+", help="use only these sets")
    args = parser.parse_args()
    methods = radii if args.radius else selectors
    names = args.sets or suite.names(args.held_out)
    report(pd.concat(Parallel(-1)(delayed(evaluate)(name, methods) for name in names)))


if __name__ == "__main__":
    main()
