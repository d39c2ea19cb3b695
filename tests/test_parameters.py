"""Parameters that estimators share, and those of a selector inside a classifier."""

import dataclasses
import inspect
from itertools import permutations

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import BaseEstimator

import sklearn_rough
from sklearn_rough import (
    GranularSelector,
    RoughRuleClassifier,
    RoughScorecardClassifier,
)

ESTIMATORS = [
    x
    for x in map(vars(sklearn_rough).get, sklearn_rough.__all__)
    if isinstance(x, type) and issubclass(x, BaseEstimator)
]
CLASSIFIERS = [RoughRuleClassifier, RoughScorecardClassifier]
DEFAULTS_OF_OTHERS = {
    (kind.__name__, name, value)
    for kind, other in permutations(ESTIMATORS, 2)
    for name, value in other().get_params().items()
    if kind().get_params().get(name, value) != value
}


def table(n_columns=4):
    X = np.random.default_rng(0).integers(0, 4, (200, n_columns))
    return X, X[:, 0] + X[:, 1] > 3


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_the_docstring_lists_just_the_parameters(kind):
    section = inspect.getdoc(kind).split("Attributes\n---")[0]
    lines = [x for x in section.splitlines() if " : " in x and x[0] != " "]
    parameters = inspect.signature(kind).parameters
    assert {line.split(" : ")[0] for line in lines} == set(parameters)
    assert all(x.kind is x.KEYWORD_ONLY for x in parameters.values())
    assert not dataclasses.is_dataclass(kind)  # Dask would ignore what was fitted


@pytest.mark.parametrize(("kind", "name", "value"), sorted(DEFAULTS_OF_OTHERS, key=str))
def test_the_default_of_one_estimator_suits_the_others(kind, name, value):
    fitted = getattr(sklearn_rough, kind)(**{name: value}).fit(*table())
    assert fitted.n_features_in_ == 4


@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_none_and_auto_leave_the_number_of_rules_to_the_learner(kind):
    first, second = (kind(max_rules=x).fit(*table()).rules_ for x in (None, "auto"))
    assert first == second
    assert len(first) > len(kind(max_rules=1).fit(*table()).rules_) == 1


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("max_rules", 0),
        ("max_rules", "many"),
        ("max_conditions", 1.5),
        ("pruning", -1),
        ("tol", 2),
        ("epsilon", -1),
        ("scale", "wide"),
        ("missing", "drop"),
        ("n_jobs", 0),
        ("n_features_to_select", 0),
    ],
)
def test_a_bad_value_gets_the_same_error_everywhere(name, value):
    errors = set()
    for kind in ESTIMATORS:
        if name in kind().get_params():
            with pytest.raises((TypeError, ValueError), match=name) as error:
                kind(**{name: value}).fit(*table())
            errors.add(repr(error.value))
    assert len(errors) == 1


@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_an_inner_selector_keeps_its_own_reading_and_takes_over_the_rest(kind):
    own, outer = np.arange(1100) == 500, np.arange(1100) == 501
    selector = GranularSelector(categorical_features=own)
    model = kind(selector=selector, categorical_features=outer, missing_values=[3])
    model.fit(*table(1100))
    assert_array_equal(model.selector_.is_categorical_, own)
    assert_array_equal(model.is_categorical_, outer)
    assert model.selector_.missing_values == [3]


@pytest.mark.parametrize(
    ("given", "used"),
    [("auto", "classes"), ("classes", "classes"), ("numbers", "numbers")],
)
def test_an_inner_selector_keeps_its_target_type(given, used):
    X, _ = table()
    model = RoughRuleClassifier(selector=GranularSelector(target_type=given))
    assert model.fit(X, X[:, 0] + X[:, 1]).selector_.target_type_ == used
