"""Random tables, and the estimators to try them on."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from hypothesis import strategies as st
from scipy import signal

import sklearn_rough as rough
from sklearn_rough._relations import build_relation, gaps_as_values, radii_of
from sklearn_rough._table import Reading, Source

import naive

SMALL = st.integers(1, 24)
# On both sides of a word, of a batch of carries, and of one and two tiles.
BOUNDARIES = st.sampled_from([63, 64, 65, 255, 257, 511, 512, 513, 1023, 1025, 2100])

REDUCT_SELECTORS = [
    rough.MetricReductSelector,
    rough.NeighborhoodEntropySelector,
    rough.KnowledgeDistanceSelector,
    rough.PositiveRegionSelector,
]
SELECTORS = [
    *REDUCT_SELECTORS,
    rough.GranularSelector,
    partial(rough.ReductEnsembleSelector, n_estimators=10, random_state=0),
]
CLASSIFIERS = [
    rough.RoughRuleClassifier,
    partial(rough.RoughRuleClassifier, algorithm="rows"),
    partial(rough.RoughRuleClassifier, algorithm="list"),
    rough.RoughScorecardClassifier,
]

AWKWARD_NAMES = ["a b", "a_b", "x<=1", "<script>", "$price$"]
AWKWARD_VALUES = [
    'say "hi"',
    "it's",
    "two\nlines",
    "日本語",
    "$5 & $\\x{",
    "<b>",
    "007",
]


def name_of(make):
    """A test id for one of the estimators above."""
    return repr(make()).partition("(")[0] + " " + getattr(make(), "algorithm", "")


def mixed_frame(n=200):
    """Text, categories, numbers and gaps. The class follows from age and plan."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "city": rng.choice(["Oslo", "Lima", "Pune", None], n),
            "age": rng.integers(18, 80, n),
            "plan": pd.Categorical(rng.choice(["free", "paid", "team"], n)),
            "spend": np.where(
                rng.random(n) < 0.1, np.nan, rng.gamma(2, 30, n).round(2)
            ),
            "calls": pd.array(rng.choice([0, 1, 2, None], n), "Int64"),
            "active": rng.random(n) < 0.5,
        }
    )
    return X, np.where((X["age"] > 40) & (X["plan"] != "free"), "stays", "leaves")


def awkward_frame():
    """Names, values and labels that markup and formats could mistake for their own."""
    cells = np.resize(AWKWARD_VALUES, (28, len(AWKWARD_NAMES)))
    return pd.DataFrame(cells, columns=AWKWARD_NAMES), np.char.add(cells[:, 0], "$!$")


@dataclass
class Case:
    X: np.ndarray
    y: np.ndarray
    radii: np.ndarray
    missing: str

    @property
    def reading(self):
        return {"epsilon": self.radii, "scale": None, "missing": self.missing}

    def encoded(self):
        """The relation and the labels, as the counting layer takes them."""
        table = Reading().read(Source(self.X), self.y)
        radii, gaps = (
            radii_of(table, self.radii, None),
            gaps_as_values(table, self.missing, prefer_tolerance=True),
        )
        return build_relation(table, radii, gaps), table.labels.codes

    def naive(self, *, drop_blank_rows=False):
        keep = np.ones(len(self.y), bool)
        if drop_blank_rows and self.missing != "value":
            keep = ~np.isnan(self.X).all(axis=1)
        return naive.Table(
            self.X[keep], self.y[keep], self.radii, self.missing == "value"
        )

    def mixed(self):
        """The same table as objects, with text in the columns compared by equality."""
        X = self.X.astype(object)
        for a in np.flatnonzero(self.radii == 0)[::2]:
            X[:, a] = ["?" if np.isnan(x) else f"v{x}" for x in self.X[:, a]]
        return X


@st.composite
def cases(draw, rows=SMALL, columns=None, equivalence=None):
    """Draw a table with gaps, duplicates, conflicts, and few or many classes."""
    n, m = draw(rows), draw(st.integers(1, 6) if columns is None else columns)
    if equivalence is None:
        equivalence = draw(st.sampled_from([False, False, True]))
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    levels = rng.choice([1, 2, 2, 3, 3, 5, 12, 40, 3000], m)
    X = rng.integers(0, levels, (n, m)) / 4  # quarters are exact
    radii = rng.choice([0, 0, 0.1, 0.3], m) * levels // 1 / 4 * (not equivalence)
    X[rng.random((n, m)) < rng.choice([0, 0, 0.1, 0.5], m)] = np.nan
    if draw(st.booleans()):
        X = X[rng.integers(0, n, n)]
    n_classes = draw(st.sampled_from([2, 2, 3, 7, 300]))
    y = np.nan_to_num(4 * X[:, : draw(st.integers(0, 3))]).sum(axis=1) % n_classes
    y = np.where(rng.random(n) < 0.2, rng.integers(0, n_classes, n), y).astype(int)
    missing = (
        "value" if equivalence else draw(st.sampled_from(["tolerance"] * 3 + ["value"]))
    )
    return Case(X, y, radii, missing)


def ordered_table(seed, n_rows=None, n_columns=4, n_values=4):
    """Return floats with gaps, ranks that follow them in part, and directions."""
    rng = np.random.default_rng(seed)
    n_rows = n_rows or rng.integers(2, 30)
    X = rng.integers(0, n_values, (n_rows, n_columns)).astype(float)
    directions = rng.choice([1, 1, -1, 0], n_columns)
    total = X @ directions + rng.normal(size=n_rows) * n_values * rng.random()
    y = np.digitize(
        total, np.quantile(total, np.sort(rng.random(rng.integers(1, 4))) * 0.8 + 0.1)
    )
    gaps = rng.random(X.shape) < rng.choice([0, 0.02, 0.2])
    X[gaps & ~gaps.all(axis=1, keepdims=True)] = np.nan
    return X, y, directions.tolist()


def grades(n=600, noise=0):
    """Return a table whose ordered class follows three of its four columns."""
    rng = np.random.default_rng(0)
    names = ["income", "debt", "noise", "savings"]
    X = pd.DataFrame(rng.integers(0, 6, (n, 4)), columns=names)
    total = X.income - X.debt + X.savings + noise * rng.normal(size=n)
    return X, pd.cut(total, [-99, 0, 4, 99], labels=["poor", "fair", "good"])


def planted(seed, n_rows=400, n_columns=30, effects=(1, 1, 1), correlation=0.0):
    """The columns 0, 5, 10 and so on have the effects."""
    rng = np.random.default_rng(seed)
    steps = rng.normal(size=(n_rows, n_columns))
    steps[:, 1:] *= (1 - correlation**2) ** 0.5
    X = signal.lfilter([1], [1, -correlation], steps)
    odds = X[:, : 5 * len(effects) : 5] @ effects
    return X, odds + rng.logistic(size=n_rows) > 0


def confirmed(selector):
    return [j for j, x in enumerate(selector.report()) if x["reason"] == "confirmed"]
