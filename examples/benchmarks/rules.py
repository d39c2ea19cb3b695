"""Compare the rule classifiers with what people use instead, by the field protocol.

    python examples/benchmarks/rules.py [SECTION ...] [--per-table]

A collection's two-class tables of at most 100 columns are scored by each model's own
AUC, log loss and calibration. Ours are also fitted beside a shuffled copy of the
columns, to count their conditions on noise. "accuracy" runs all 26 sets of the
suite in 5 folds of up to 1,500 rows. "monotone" gives the cost of constraining each
strong column of the field tables. Peers that are not installed are left out:
``pip install lightgbm imodels six optbinning interpret-core``.
"""

import argparse
import time
import warnings
from importlib.util import find_spec

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.tree import DecisionTreeClassifier

from sklearn_rough import RoughRuleClassifier, RoughScorecardClassifier

import field
import suite

STRONG_DEVIATIONS = 3  # of a rank correlation under chance
OURS = {
    "scorecard": RoughScorecardClassifier(),
    "covering rules": RoughRuleClassifier(),
    "decision list": RoughRuleClassifier(algorithm="list"),
}


class BinnedScorecard:
    """optbinning's scorecard, with default bins and a logistic regression."""

    def fit(self, X, y):
        from optbinning import BinningProcess, Scorecard

        X = as_plain(X)
        X = X.loc[:, X.nunique() > 1]  # it cannot bin an empty column
        text = list(X.select_dtypes(object))
        binning = BinningProcess(list(X), categorical_variables=text)
        self.card = Scorecard(binning, LogisticRegression(max_iter=1000))
        self.card.fit(X, y, metric_missing="empirical")
        return self

    def predict_proba(self, X):
        return self.card.predict_proba(as_plain(X))

    def size(self):
        """The bins that hold any rows."""
        return (self.card.table("detailed")["Count"] > 0).sum()


class ExplainableBoosting:
    """interpret's EBM, with 4 outer bags in place of 14 to save time."""

    def fit(self, X, y):
        from interpret.glassbox import ExplainableBoostingClassifier

        self.model = ExplainableBoostingClassifier(outer_bags=4, n_jobs=1)
        self.model.fit(as_plain(X), y)
        return self

    def predict_proba(self, X):
        return self.model.predict_proba(as_plain(X))

    def size(self):
        """The terms, each of which is a whole curve or a grid."""
        return len(self.model.term_features_)


def as_plain(X):
    """Return a table of floats and text, under plain names."""
    columns = [
        x.astype(str).astype(object).where(x.notna()) if nominal else x.astype(float)
        for (_, x), nominal in zip(X.items(), suite.is_nominal(X), strict=True)
    ]
    return pd.concat(columns, axis=1, ignore_index=True).add_prefix("x")


def peers():
    """The other models. Those without a `size` get coded and standardised columns."""
    found = {
        "tree of 11 leaves": DecisionTreeClassifier(
            criterion="entropy", max_leaf_nodes=11, min_samples_leaf=10, random_state=0
        ),
        "logistic regression": LogisticRegression(C=0.3, max_iter=1000),
    }
    if find_spec("imodels"):
        from imodels import FIGSClassifier

        found["FIGS"] = FIGSClassifier(max_rules=12)
    if find_spec("lightgbm"):
        from lightgbm import LGBMClassifier

        options = {"num_leaves": 12, "learning_rate": 0.04, "verbose": -1, "n_jobs": 1}
        found["LightGBM"] = LGBMClassifier(n_estimators=150, **options)
    if find_spec("optbinning"):
        found["optbinning"] = BinnedScorecard()
    if find_spec("interpret"):
        found["EBM"] = ExplainableBoosting()
    return found


def about_rules(model, X, y):
    """Sizes, and how far the stated and the training confidence exceed that on X."""
    training, new = map(pd.DataFrame, (model.rules_.to_records(), model.evaluate(X, y)))
    found = {
        "rules": len(model.rules_),
        "conditions": sum(len(rule.conditions) for rule in model.rules_),
    }
    if len(new):
        found["expected - new"] = (new["expected"] - new["confidence"]).mean()
        found["training - new"] = (training["confidence"] - new["confidence"]).mean()
    return found


def calibration_slope(y, p):
    """The slope of the true log odds on the predicted ones. Under 1 is too sure."""
    if p.std() < 0.01:
        return np.nan
    log_odds = np.log(p / (1 - p))
    return LogisticRegression(C=100).fit(log_odds[:, None], y).coef_[0, 0]


def share_on_noise(model, X, y):
    """The share of the conditions that are on a shuffled copy of the columns."""
    copy = X.sample(frac=1, random_state=0).set_axis(X.index)
    rules = model.fit(pd.concat([X, copy], axis=1, ignore_index=True), y).rules_
    positions = np.array([c.position for rule in rules for c in rule.conditions])
    return np.mean(positions >= X.shape[1]) if len(positions) else 0.0


def measure(name, X, y, label, model):
    """Return one model's figures on one table."""
    is_ours = hasattr(model, "with_rules")
    is_glass_box = hasattr(model, "size")
    records, actual, predicted = [], [], []
    for train, test in field.folds(name, y):
        table = X
        if not (is_ours or is_glass_box):
            table = pd.DataFrame(np.hstack(field.encode(X, train))).add_prefix("x")
        start = time.perf_counter()
        model.fit(table.iloc[train], y[train])
        seconds = time.perf_counter() - start
        p = model.predict_proba(table.iloc[test])[:, 1]
        record = {"AUC": roc_auc_score(y[test], p)}
        p = p.clip(1e-3, 1 - 1e-3)
        record["log loss"] = log_loss(y[test], p)
        record["seconds"] = seconds
        if is_glass_box:
            record["conditions"] = model.size()
        if is_ours:
            record |= about_rules(model, X.iloc[test], y[test])
        records.append(record)
        actual.append(y[test])
        predicted.append(p)
    found = {"table": name, "model": label, **pd.DataFrame(records).mean()}
    found["slope"] = calibration_slope(np.hstack(actual), np.hstack(predicted))
    if is_ours:
        found["on noise"] = share_on_noise(model, X, y)
    return found


def evaluate(name, models):
    warnings.simplefilter("ignore")
    X, y = field.load(name)
    if field.is_regression(name) or y.max() > 1 or X.shape[1] > 100:
        return []
    return [measure(name, X, y, label, model) for label, model in models.items()]


def accuracy(name, models):
    warnings.simplefilter("ignore")
    (X, y), records = suite.load(name, suite.MAX_ROWS), []
    for train, test in suite.folds(y):
        encoded = pd.DataFrame(np.hstack(field.encode(X, train)))
        for label, model in models.items():
            table = X if hasattr(model, "with_rules") else encoded
            score = model.fit(table.iloc[train], y[train]).score(
                table.iloc[test], y[test]
            )
            records.append({"table": name, "model": label, "accuracy": score})
    return records


def strong_directions(X, y):
    """The sign of each numeric column's rank correlation, where that is clear."""
    correlations = X.select_dtypes("number").rank().corrwith(pd.Series(y, X.index))
    is_strong = correlations.abs() * len(X) ** 0.5 > STRONG_DEVIATIONS
    return np.sign(correlations[is_strong]).astype(int).to_dict()


def monotone(name):
    warnings.simplefilter("ignore")
    X, y = field.load(name)
    if y.max() > 1 or X.shape[1] > 100:
        return []
    records = []
    for train, test in field.folds(name, y):
        directions = strong_directions(X.iloc[train], y[train])
        for label, given in {"free": {}, "monotone": directions}.items():
            card = RoughScorecardClassifier(monotonic_cst=given)
            p = card.fit(X.iloc[train], y[train]).predict_proba(X.iloc[test])[:, 1]
            scores = {
                "AUC": roc_auc_score(y[test], p),
                "log loss": log_loss(y[test], p),
            }
            records.append(
                {"table": name, "model": label, **scores, "constraints": len(given)}
            )
    return records


def run(collection, models):
    if collection == "accuracy":
        tasks = (delayed(accuracy)(name, models) for name in suite.names())
    elif collection == "monotone":
        tasks = map(delayed(monotone), field.collections().get("field", suite.BUILT_IN))
    else:
        tasks = (delayed(evaluate)(x, models) for x in field.collections()[collection])
    parts = Parallel(-1)(tasks)
    records = pd.DataFrame([record for part in parts for record in part])
    return records.groupby(["model", "table"], sort=False).mean()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "collections",
        nargs="*",
        help="field, suite, small, others, accuracy, monotone",
    )
    parser.add_argument("--per-table", action="store_true", help="show each table")
    args = parser.parse_args()
    usual = [name for name in field.collections() if name != "regression"]
    for collection in args.collections or [*usual, "accuracy", "monotone"]:
        cart = {"unpruned tree": DecisionTreeClassifier(random_state=0)}
        results = run(
            collection, OURS | (cart if collection == "accuracy" else peers())
        )
        print(f"## {collection}: {len(results.index.unique('table'))} tables\n")
        by_model = results.groupby("model", sort=False)
        summary = by_model.mean()
        if "slope" in summary:
            summary[["slope", "seconds"]] = by_model[["slope", "seconds"]].median()
            auc = results["AUC"].unstack("model")
            leads = auc.sub(auc["scorecard"], axis=0)
            summary["AUC over the scorecard"] = leads.apply(suite.mean_and_error)
        suite.print_table(summary.astype(object).fillna(""))
        if args.per_table:
            suite.print_table(results.iloc[:, 0].unstack("model"))


if __name__ == "__main__":
    main()
