"""The field protocol: its tables, its folds, and the score of a set of columns.

The first 2,000 rows of a table are cut into 3 folds, and a small table is cut twice.
Categories are one-hot coded (the 30 most frequent), and numbers are median-filled,
standardised and clipped at 5, with an indicator where there are gaps. See suite.py for
the data, whose folders field and small have the target in a column of that name.
"""

import json

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

import suite

MAX_ROWS = 2000
MAX_CATEGORIES = 30
SMALL_ROWS = 250


def read_index(collection):
    """Return what is known of the tables in a folder of the data, by their names."""
    if not suite.FOLDER:
        return {}
    index = json.loads((suite.FOLDER / collection / "index.json").read_text())
    return {name: about | {"folder": collection} for name, about in index.items()}


FIELD, SMALL = read_index("field"), read_index("small")
INDEX = FIELD | SMALL


def collections():
    """Return the names of the tables in each collection."""
    if not suite.FOLDER:
        return {"built in": suite.BUILT_IN}
    classic = suite.INDEX
    wide = [n for n in classic if classic[n]["features"] >= 12]
    return {
        "field": [n for n in FIELD if FIELD[n]["task"] == "classes"],
        "suite": [n for n in wide if classic[n]["suite"] and n != "colon"],
        "regression": [n for n in FIELD if FIELD[n]["task"] == "numbers"],
        "others": [n for n in wide if not classic[n]["suite"] and n != "colon"],
        "small": list(SMALL),
        "small classic": [n for n in wide if classic[n]["rows"] <= SMALL_ROWS],
    }


def is_regression(name):
    return name in INDEX and INDEX[name]["task"] == "numbers"


def load(name):
    """Return a table with its nominal columns as categories, and classes as codes."""
    if name in INDEX:
        folder = suite.FOLDER / INDEX[name]["folder"]
        X = pd.read_csv(folder / f"{name}.csv.gz")[:MAX_ROWS]
        y = X.pop("target").to_numpy()
        nominal = X.select_dtypes(exclude="number").columns
        X = X.astype(dict.fromkeys(nominal, "category"))
    else:
        X, y = suite.load(name, MAX_ROWS)
    return X, y if is_regression(name) else np.unique(y, return_inverse=True)[1]


def folds(name, y):
    kind = KFold if is_regression(name) else StratifiedKFold
    seeds = range(2 if len(y) <= SMALL_ROWS else 1)
    splitters = (kind(3, shuffle=True, random_state=seed) for seed in seeds)
    return [fold for splitter in splitters for fold in splitter.split(y, y)]


def encode(X, train):
    """Return a block of numbers for each column, coded by the training rows alone."""
    blocks = []
    for x, nominal in zip(suite.as_codes(X).T, suite.is_nominal(X), strict=True):
        gaps = np.isnan(x)
        if nominal:
            x = np.where(gaps, -1, x)
            values, counts = np.unique(x[train], return_counts=True)
            frequent = values[np.argsort(-counts, kind="stable")[:MAX_CATEGORIES]]
            blocks.append((x[:, None] == frequent) * 1.0)
            continue
        known = x[train][~gaps[train]]
        x = np.where(gaps, np.median(known) if len(known) else 0, x)
        x = np.clip((x - x[train].mean()) / (x[train].std() or 1), -5, 5)
        blocks.append(np.column_stack([x, gaps] if gaps[train].any() else [x]))
    return blocks


def auc(y, probabilities, classes):
    """One class against the rest, weighted by the classes' sizes."""
    present = [k for k, label in enumerate(classes) if 0 < np.mean(y == label) < 1]
    scores = [roc_auc_score(y == classes[k], probabilities[:, k]) for k in present]
    return np.average(scores, weights=[np.sum(y == classes[k]) for k in present])


def score(name, blocks, columns, y, train, test):
    """The mean AUC, or R^2, of a forest, a linear model and 15 nearest neighbours."""
    X = np.hstack([blocks[j] for j in sorted(columns)])
    forest = {"n_estimators": 30, "min_samples_leaf": 3, "random_state": 0}
    if is_regression(name):
        models = RandomForestRegressor(**forest), Ridge(), KNeighborsRegressor(15)
        predictions = (m.fit(X[train], y[train]).predict(X[test]) for m in models)
        return np.mean([r2_score(y[test], x) for x in predictions])
    models = (
        RandomForestClassifier(**forest),
        LogisticRegression(max_iter=300),
        KNeighborsClassifier(15),
    )
    fitted = (model.fit(X[train], y[train]) for model in models)
    return np.mean([auc(y[test], m.predict_proba(X[test]), m.classes_) for m in fitted])


def sizes(n_columns):
    return 3, 5, min(10, max(n_columns // 2, 6))
