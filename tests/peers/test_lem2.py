"""LEM2 against its definition, written with sets."""

import numpy as np
import pytest

from sklearn_rough import RoughRuleClassifier

from peer_results import RESULTS, load


def naive_lem2(X, y, approximation):
    everything = set(range(len(y)))
    blocks = {
        (j, value): set(np.flatnonzero(X[:, j] == value))
        for j in range(X.shape[1])
        for value in np.unique(X[:, j]).tolist()
    }

    def rows(rule):
        return everything.intersection(*(blocks[x] for x in rule))

    def cover(concept):
        rules = []
        while goal := concept.difference(*map(rows, rules)):
            rule = []
            while not rule or not rows(rule) <= concept:
                left = [x for x in blocks if x not in rule and blocks[x] & goal]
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

    granules = [rows(enumerate(row.tolist())) for row in X]
    test = all if approximation == "lower" else any
    return {
        (label, frozenset(rule))
        for label in np.unique(y).tolist()
        for rule in cover({u for u in everything if test(y[[*granules[u]]] == label)})
    }


@pytest.mark.parametrize("approximation", ["lower", "upper"])
@pytest.mark.parametrize("seed", range(8))
def test_lem2_is_its_definition(seed, approximation):
    rng = np.random.default_rng(seed)
    X, y = rng.integers(0, 3, (30, 4)), rng.integers(0, 3, 30)
    model = RoughRuleClassifier(
        algorithm="lem2", approximation=approximation, categorical_features="all"
    ).fit(X, y)
    found = {
        (rule.decision, frozenset((x.position, x.value) for x in rule.conditions))
        for rule in model.rules_
    }
    assert found == naive_lem2(X, y, approximation)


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
