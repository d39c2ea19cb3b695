"""Compare RoughRuleClassifier with other readable models, on the same folds.

    python examples/benchmarks/rules.py [suite] [held_out] [lem2] [sick] [speed]

The peers need ``pip install wittgenstein imodels six``, or are left out. Trees
get one-hot coded, median-filled columns; RIPPER gets categories and median-filled
numbers. The size of a tree is its leaves. See suite.py for the data.
"""

import sys
import time
import warnings
from importlib.util import find_spec

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.metrics import f1_score, log_loss
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.tree import DecisionTreeClassifier

from sklearn_rough import RoughRuleClassifier

import suite

# R's RoughSets 1.3-8, on imputed data in 4 quantile bins: accuracy, and rules.
LEM2 = {
    "vote": (0.947, 23),
    "credit-approval": (0.829, 112),
    "hepatitis": (0.787, 21),
    "soybean": (0.895, 64),
    "kr-vs-kp": (0.990, 47),
    "mushroom": (1.000, 13),
}

# Each learner returns probabilities for the test rows, over the training classes, and
# its size.


def ours(X, encoded, y, train, test):
    model = RoughRuleClassifier().fit(X.iloc[train], y[train])
    return model.predict_proba(X.iloc[test]), len(model.rules_)


def cart(X, encoded, y, train, test):
    tree = DecisionTreeClassifier(random_state=0).fit(encoded[train], y[train])
    return tree.predict_proba(encoded[test]), tree.get_n_leaves()


def pruned_cart(X, encoded, y, train, test):
    tree = DecisionTreeClassifier(random_state=0)
    alphas = tree.cost_complexity_pruning_path(encoded[train], y[train]).ccp_alphas
    grid = {
        "ccp_alpha": np.unique(np.quantile(alphas.clip(0), np.linspace(0, 0.98, 12)))[
            ::-1
        ]
    }
    search = GridSearchCV(tree, grid, cv=KFold(3, shuffle=True, random_state=0))
    tree = search.fit(encoded[train], y[train]).best_estimator_
    return tree.predict_proba(encoded[test]), tree.get_n_leaves()


def ripper(X, encoded, y, train, test):
    from wittgenstein import RIPPER

    if y.max() > 1:
        return None
    columns = zip(X.items(), suite.is_nominal(X), strict=True)
    X = pd.DataFrame(
        {
            f"c{j}": x.map(str).astype(object)
            if nominal
            else x.fillna(x.iloc[train].median()).fillna(0)
            for j, ((_, x), nominal) in enumerate(columns)
        }
    )
    rare = int(np.bincount(y[train]).argmin())
    model = RIPPER(random_state=0)
    model.fit(X.iloc[train].reset_index(drop=True), y[train], pos_class=rare)
    is_rare = np.array(model.predict(X.iloc[test].reset_index(drop=True)), bool)
    return np.eye(2)[np.where(is_rare, rare, 1 - rare)], len(model.ruleset_.rules)


def figs(X, encoded, y, train, test):
    from imodels import FIGSClassifier

    model = FIGSClassifier(random_state=0).fit(encoded[train], y[train])
    return model.predict_proba(encoded[test]), model.complexity_ + len(model.trees_)


def prior(X, encoded, y, train, test):
    return np.tile(
        np.unique(y[train], return_counts=True)[1] / len(train), (len(test), 1)
    ), 0


LEARNERS = {"ours": ours, "CART": cart, "pruned CART": pruned_cart, "prior": prior}
if find_spec("wittgenstein"):
    LEARNERS["RIPPER"] = ripper
if find_spec("imodels"):
    LEARNERS["FIGS"] = figs


def evaluate(name, fold, max_rows):
    warnings.simplefilter("ignore")
    X, y = suite.load(name, max_rows)
    classes, y = np.unique(y, return_inverse=True)
    rare, records = np.bincount(y).argmin(), []
    train, test = suite.folds(y)[fold]
    encoded, _ = suite.one_hot(X, train)
    for learner, learn in LEARNERS.items():
        if result := learn(X, encoded, y, train, test):
            p = np.zeros((len(test), len(classes)))
            p[:, np.unique(y[train])] = result[0]
            predicted = p.argmax(axis=1)
            loss = log_loss(y[test], p.clip(0, 1), labels=range(len(classes)))
            f1 = f1_score(y[test] == rare, predicted == rare)
            records.append(
                [name, learner, (predicted == y[test]).mean(), result[1], loss, f1]
            )
    columns = [
        "set",
        "learner",
        "accuracy",
        "size",
        "log loss",
        "F1 of the rarest class",
    ]
    return pd.DataFrame(records, columns=columns)


def run(names, max_rows=None):
    """Print each set's accuracy and size, and return the means over the folds."""
    jobs = (delayed(evaluate)(name, i, max_rows) for name in names for i in range(5))
    folds = pd.concat(Parallel(-1)(jobs))
    results = folds.groupby(["set", "learner"], sort=False).mean().unstack(sort=False)
    cells = results["accuracy"].map("{:.3f}".format) + results["size"].map(
        ", {:.0f}".format
    )
    suite.print_table(cells.drop(columns="prior").replace("nan, nan", ""))
    return results


def summarise(results):
    accuracy, size = results["accuracy"], results["size"]
    overall = {
        learner: {
            "sets": str(accuracy[learner].count()),
            "accuracy": accuracy[learner].mean(),
            "ours minus it, in points": suite.mean_and_error(
                (accuracy["ours"] - accuracy[learner]).dropna()
            ),
            "median size over CART's": (size[learner] / size["CART"]).median(),
            "log loss": results["log loss"][learner].mean(),
        }
        for learner in accuracy
    }
    suite.print_table(pd.DataFrame(overall).T)


def lem2():
    results = run(LEM2)
    totals = pd.DataFrame(
        {"accuracy": results["accuracy"].mean(), "total size": results["size"].sum()}
    )
    accuracies, sizes = zip(*LEM2.values(), strict=True)
    totals.loc["LEM2 (quoted)"] = np.mean(accuracies), sum(sizes)
    suite.print_table(
        totals[results["accuracy"].notna().all().reindex(totals.index, fill_value=True)]
    )


def sick():
    suite.print_table(run(["sick"])["F1 of the rarest class"])


def best_time(work):
    times = []
    for _ in range(5):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def speed():
    X, y = suite.load("adult")
    encoded, _ = suite.one_hot(X, np.arange(len(y)))
    model, tree, tenth = (
        RoughRuleClassifier(),
        DecisionTreeClassifier(random_state=0),
        len(y) // 10,
    )
    seconds = {
        "fit, a tenth of the rows": [
            best_time(lambda: model.fit(X[:tenth], y[:tenth])),
            best_time(lambda: tree.fit(encoded[:tenth], y[:tenth])),
        ],
        "fit": [
            best_time(lambda: model.fit(X, y)),
            best_time(lambda: tree.fit(encoded, y)),
        ],
        "predict": [
            best_time(lambda: model.predict(X)),
            best_time(lambda: tree.predict(encoded)),
        ],
    }
    table = pd.DataFrame(seconds, index=["ours", "CART"]).T.rename_axis(
        "adult, seconds"
    )
    suite.print_table(table.assign(ratio=table["ours"] / table["CART"]))


def main():
    sections = {"suite": lambda: summarise(run(suite.names(), suite.MAX_ROWS))}
    if suite.FOLDER:
        sections["held_out"] = lambda: summarise(run(suite.names(True), suite.MAX_ROWS))
        sections |= {"lem2": lem2, "sick": sick, "speed": speed}
    for name in sys.argv[1:] or sections:
        print(f"## {name}\n")
        sections[name]()


if __name__ == "__main__":
    main()
