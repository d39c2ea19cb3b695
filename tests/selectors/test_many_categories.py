"""Columns beside one of many categories, nested codes, and columns of yes or blank."""

import numpy as np
import pandas as pd
import pytest

from sklearn_rough import GranularSelector, MetricReductSelector, ReductEnsembleSelector

pytestmark = pytest.mark.slow


def cities(seed, n_cities, n_rows):
    """The target follows the city and the age. The income only follows the city."""
    rng = np.random.default_rng(seed)
    city = rng.integers(n_cities, size=n_rows)
    effects = rng.normal(size=n_cities)[city]
    X = pd.DataFrame(
        {
            "city": pd.Categorical(city),
            "income": effects + rng.normal(size=n_rows),
            "age": rng.normal(size=n_cities)[city] + rng.normal(size=n_rows),
        }
    )
    return X, effects + X["age"] + rng.logistic(size=n_rows)


# In 1,000 rows the city itself is too hard to find, and is only a rival.
@pytest.mark.parametrize("n_rows", [1000, 5000])
@pytest.mark.parametrize("as_target", [np.asarray, lambda y: y > 0])
def test_a_column_that_follows_the_city_gets_no_credit_for_it(n_rows, as_target):
    q_values = []
    for seed in range(10):
        X, y = cities(seed, 300, n_rows)
        q_values.append(GranularSelector().fit(X, as_target(y)).q_values_)
    _, income, age = (np.array(q_values) <= 0.05).sum(axis=0)
    assert income <= 2
    assert age == 10


def nested(effect_of_parts, spelling):
    rng = np.random.default_rng(0)
    whole, part = rng.integers(16, size=5000), rng.integers(4, size=5000)
    y = 2 * rng.normal(size=16)[whole] + rng.normal(size=5000)
    y += effect_of_parts * rng.normal(size=(16, 4))[whole, part]
    codes = [spelling.format(*pair) for pair in zip(whole, part, strict=True)]
    return pd.DataFrame({"whole": pd.Categorical(whole), "part": codes}), y


@pytest.mark.parametrize("spelling", ["s{0:02}-{1}", "s{1}-{0:02}"])
def test_a_subcategory_is_no_copy_however_its_codes_are_spelled(spelling):
    selector = GranularSelector().fit(*nested(0.3, spelling))
    assert selector.report()[1]["reason"] == "confirmed"


def test_a_needless_subcategory_does_not_hide_its_category():
    selector = GranularSelector(n_features_to_select=2).fit(*nested(0, "s{0:02}-{1}"))
    assert (selector.q_values_ <= 0.1).tolist() == [True, False]


def test_columns_of_yes_or_blank_can_interact_and_be_copies():
    rng = np.random.default_rng(0)
    ticks = rng.random((2000, 2)) < 0.5
    X = pd.DataFrame(np.where(ticks, "yes", None), columns=["a", "b"])
    assert (GranularSelector().fit(X, ticks[:, 0] ^ ticks[:, 1]).q_values_ < 1e-9).all()
    y = 2 * ticks[:, 0] + rng.logistic(size=2000) > 1
    ensemble = ReductEnsembleSelector(random_state=0).fit(X.assign(b=X["a"]), y)
    assert ensemble.support_.sum() == 1


def test_a_column_that_varies_is_never_called_constant():
    X = np.random.default_rng(0).normal(size=(100, 3))
    X[:, 2] = 1
    selector = MetricReductSelector(epsilon=[0, 100, 0]).fit(X, X[:, 0] > 0)
    reasons = [record["reason"] for record in selector.report()]
    assert reasons[1:] == ["varies too little to judge", "constant"]
