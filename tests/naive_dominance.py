"""Dominance and VC-DomLEM as their definitions have them, on dense matrices.

X is an array of floats with NaN for gaps, y holds ranks, and a direction is 1, -1 or 0.
"""

from fractions import Fraction
from itertools import combinations

import numpy as np


def dominates(X, directions, columns):
    """Entry (u, v) says whether row u is at least as good as row v."""
    found = np.ones((len(X), len(X)), bool)
    for j in columns:
        lead = X[:, j, None] - X[:, j]
        is_as_good = lead * directions[j] >= 0 if directions[j] else lead == 0
        found &= is_as_good | np.isnan(lead)
    return found


def error(rows, union):
    return Fraction(int((rows & ~union).sum()), max(int((~union).sum()), 1))


def lower(better, union, max_error):
    limit = Fraction(str(max_error))
    return union & [error(cone, union) <= limit for cone in better.T]


def approximations(X, y, directions, columns, max_error):
    """Yield the sign and the rank of each union, and its two approximations."""
    better = dominates(X, directions, columns)
    for rank in np.unique(y):
        for sign, cones in ((1, better), (-1, better.T)):
            union = sign * y >= sign * rank
            upper = ~lower(cones.T, ~union, max_error)
            yield sign, rank, lower(cones, union, max_error), upper


def dependency(X, y, directions, columns, max_error):
    found = approximations(X, y, directions, columns, max_error)
    return 1 - np.any([upper & ~low for _, _, low, upper in found], axis=0).mean()


def reducts(X, y, directions, max_error):
    columns = range(X.shape[1])
    goal = dependency(X, y, directions, columns, max_error)
    enough = [
        set(some)
        for size in range(X.shape[1] + 1)
        for some in combinations(columns, size)
        if dependency(X, y, directions, some, max_error) == goal
    ]
    return sorted(sorted(x) for x in enough if not any(other < x for other in enough))


def domlem(X, y, directions, max_error):
    """Return each rule as its sign, its rank, and its values by column."""
    found = []
    for sign in (1, -1):
        signs = sign * np.array(directions)
        table = X * np.where(signs, signs, 1)
        earlier = []
        for rank in sorted(np.unique(y), key=lambda x: -sign * x)[:-1]:
            union = sign * y >= sign * rank
            rules = cover(table, np.abs(signs), union, max_error)
            for rule, own_error in rules:
                if not any(
                    other_error <= own_error and is_no_stricter(other, rule, signs)
                    for other, other_error in earlier
                ):
                    values = {j: v * (signs[j] or 1) for j, v in rule.items()}
                    found.append((sign, rank, values))
            earlier += rules
    return found


def is_no_stricter(rule, other, signs):
    return all(
        j in other and (v <= other[j] if signs[j] else v == other[j])
        for j, v in rule.items()
    )


def cover(X, is_ordered, union, max_error):
    better = dominates(X, is_ordered, range(X.shape[1]))
    sure = lower(better, union, max_error)
    allowed = union | better[:, sure].any(axis=1)

    def rows(rule):
        passed = [X[:, j] >= v if is_ordered[j] else X[:, j] == v for j, v in rule]
        return np.all([np.ones(len(X), bool), *passed], axis=0)

    def is_acceptable(rule):
        is_few = error(rows(rule), union) <= Fraction(str(max_error))
        return is_few and allowed[rows(rule)].all()

    def merit(rule):
        return error(rows(rule), union), -(rows(rule) & union).sum(), *rule[-1]

    def covered(rules):
        return np.any([np.zeros(len(X), bool), *map(rows, rules)], axis=0)

    rules = []
    while (left := sure & ~covered(rules)).any():
        rule = []
        while not rule or not is_acceptable(rule):
            longer = [
                [*rule, (j, v)]
                for j in range(X.shape[1])
                if j not in dict(rule)
                for v in X[left & rows(rule), j]
                if not np.isnan(v)
            ]
            rule = min(longer, key=merit)
        for condition in sorted(rule):
            shorter = [x for x in rule if x != condition]
            rule = shorter if shorter and is_acceptable(shorter) else rule
        rules.append(rule)
    for rule in sorted(rules, key=lambda x: (-merit(x)[1], -merit(x)[0])):
        others = [x for x in rules if x is not rule]
        rules = others if covered(others)[sure].all() else rules
    return [(dict(rule), error(rows(rule), union)) for rule in rules]
