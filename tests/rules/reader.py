"""Evaluate rules as a person who reads them would."""

import operator

import numpy as np
import pandas as pd

COMPARE = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "in": lambda x, values: x in values,
    "not in": lambda x, values: x not in values,
}


def holds(condition, X):
    x, value = pd.DataFrame(X).iloc[:, condition.position], condition.value
    gaps = (x.isna() | x.isin(["?"])).to_numpy()
    if condition.operator in ("is missing", "is known"):
        return gaps == (condition.operator == "is missing")
    typical = condition.fill_value
    if x.dtype == "category" and condition.operator[0] in "<>":
        place = x.cat.categories.get_loc
        x, value = x.cat.codes, place(value)
        typical = None if typical is None else place(typical)
    compare = COMPARE[condition.operator]
    pairs = zip(x.astype(object), gaps, strict=True)
    of_gap = typical is not None and compare(typical, value)
    return np.array([of_gap if gap else compare(v, value) for v, gap in pairs])


def met(rule, X):
    """Which rows meet each condition."""
    return np.array([holds(c, X) for c in rule.conditions], bool).reshape(-1, len(X))


def fired(rules, X):
    """Which rows meet each rule."""
    return np.array([met(rule, X).all(axis=0) for rule in rules], bool).reshape(
        -1, len(X)
    )
