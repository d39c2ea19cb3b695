"""LEM2 and MLEM2 against their definition, written with sets."""

from itertools import pairwise

import numpy as np
import pytest

from sklearn_rough import RoughRuleClassifier

from peer_results import RESULTS, load


def conditions(X, algorithm):
    """Yield each condition, with the mask of its rows."""
    for j, column in enumerate(X.T):
        values = np.unique(column).tolist()
        if algorithm == "lem2":
            yield from (((j, "==", x), column == x) for x in values)
        else:
            for cut in ((a + b) / 2 for a, b in pairwise(values)):
                yield from (
                    ((j, "<=", cut), column <= cut),
                    ((j, ">", cut), column > cut),
                )


def naive_lem2(X, y, approximation, algorithm):
    everything = set(range(len(y)))
    blocks = {x: set(np.flatnonzero(mask)) for x, mask in conditions(X, algorithm)}

    def rows(rule):
        return everything.intersection(*(blocks[x] for x in rule))

    def implied(x, rule):
        return any(x[:2] == z[:2] and blocks[z] <= blocks[x] for z in rule)

    def cover(concept):
        rules = []
        while goal := concept.difference(*map(rows, rules)):
            rule = []
            while not rule or not rows(rule) <= concept:
                left = [x for x in blocks if not implied(x, rule) and blocks[x] & goal]
                rule.append(
                    min(left, key=lambda x: (-len(blocks[x] & goal), len(blocks[x])))
                )
                goal &= blocks[rule[-1]]
            for x in rule[:]:
                if len(rule) > 1 and rows(set(rule) - {x}) <= concept:
                    rule.remove(x)
            rules.append(rule)
        for rule in rules[:]:
            if not concept.difference(*(rows(x) for x in rules if x is not rule)):
                rules.remove(rule)
        return rules

    granules = [set(np.flatnonzero((row == X).all(axis=1))) for row in X]
    test = all if approximation == "lower" else any
    return {
        (label, frozenset(rule))
        for label in np.unique(y).tolist()
        for rule in cover({u for u in everything if test(y[[*granules[u]]] == label)})
    }


@pytest.mark.parametrize("approximation", ["lower", "upper"])
@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("algorithm", ["lem2", "mlem2"])
def test_it_is_its_definition(algorithm, seed, approximation):
    rng = np.random.default_rng(seed)
    X, y = rng.integers(0, 3, (30, 4)), rng.integers(0, 3, 30)
    model = RoughRuleClassifier(algorithm=algorithm, approximation=approximation).fit(
        X, y
    )
    found = {
        (
            rule.decision,
            frozenset((x.position, x.operator, x.value) for x in rule.conditions),
        )
        for rule in model.rules_
    }
    assert found == naive_lem2(X, y, approximation, algorithm)


def test_mlem2_cuts_midway_and_fits_every_row():
    X, y = [[1.0], [2.0], [4.0], [5.0], [9.0]], [0, 0, 1, 1, 0]
    model = RoughRuleClassifier(algorithm="mlem2").fit(X, y)
    assert sorted(map(str, model.rules_)) == [
        "3 < x0 <= 7 -> 1",
        "x0 <= 3 -> 0",
        "x0 > 7 -> 0",
    ]


@pytest.mark.parametrize("name", RESULTS["lem2"]["cases"])
def test_worked_tables(name):
    model = RoughRuleClassifier(algorithm="lem2", categorical_features="all")
    found = [
        [str(rule.decision), [[x.position, str(x.value)] for x in rule.conditions]]
        for rule in model.fit(*load(name)).rules_
    ]
    assert found == RESULTS["lem2"]["cases"][name]["naive_paper"]
