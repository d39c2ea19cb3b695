"""Tables with few kinds of row: equal rows are neither one row nor a leak."""

import numpy as np
import pandas as pd
import pytest

from sklearn_rough import RoughRuleClassifier, RoughScorecardClassifier


def one_column(n, noise):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"c": rng.choice(["p", "q"], n)})
    return X, (X["c"] == "p") ^ (rng.random(n) < noise)


@pytest.mark.parametrize("n", [400, 15_000, 19_000])
def test_a_scorecard_says_a_strong_rule_once(n):
    X, y = one_column(n, 0.1)
    card = RoughScorecardClassifier().fit(X, y)
    assert len(card.rules_) == 1
    assert card.predict_proba(X).max(axis=1).mean() == pytest.approx(0.9, abs=0.03)


@pytest.mark.parametrize("algorithm", ["covering", "list"])
@pytest.mark.parametrize(("n", "noise"), [(600, 0), (400, 0.1), (4000, 0.1)])
def test_expected_confidence_is_the_true_one(algorithm, n, noise):
    model = RoughRuleClassifier(algorithm=algorithm).fit(*one_column(n, noise))
    expected = np.mean([rule.expected for rule in model.rules_])
    assert expected == pytest.approx(1 - noise, abs=0.04)


def test_expected_confidence_is_free_of_class_weights():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"c": rng.choice(["p", "q"], 4000)})
    y = rng.random(4000) < np.where(X["c"] == "p", 0.25, 0.02)
    model = RoughRuleClassifier(class_weight="balanced").fit(X, y)
    for each in (model, RoughRuleClassifier.from_json(model.to_json())):
        (rule,) = (rule for rule in each.rules_ if rule.decision)
        assert rule.expected == pytest.approx(0.25, abs=0.03)
