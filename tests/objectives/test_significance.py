"""p-values against their definition and against shuffled targets, and their tails."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from sklearn_rough._chance import q_values
from sklearn_rough._objectives import evidence as parts
from sklearn_rough._objectives.evidence._chi_square import upper_tail
from sklearn_rough._objectives.evidence._spectrum import whole_spectrum
from sklearn_rough._search import Constraints
from sklearn_rough._selection import Problem, Similarity
from sklearn_rough._table import Reading, Source

import naive_evidence


def problem_of(X, y):
    target_type = "numbers" if y.dtype.kind == "f" else "classes"
    table = Reading().read(Source(X), y, target_type=target_type)
    return Problem(table, Similarity(), Constraints())


@pytest.mark.parametrize("n_weights", [1, 2, 5, 60])
@pytest.mark.parametrize("tail", [0.9, 0.5, 0.3173, 0.01, 1e-6, 1e-30])
def test_the_tail_of_equal_weights_is_the_chi_square(n_weights, tail):
    statistic = 3 * stats.chi2.isf(tail, n_weights)
    found = upper_tail(statistic, np.full(n_weights, 3.0))
    assert found == pytest.approx(tail, rel=0.15)


@pytest.mark.parametrize("statistic", [0.5, 2.2, 10, 80])
def test_the_tail_of_unequal_weights(statistic):
    # Each pair of equal weights is an exponential, and the sum of those is known.
    exact = (np.exp(-statistic / 2) - 0.1 * np.exp(-statistic / 0.2)) / 0.9
    found = upper_tail(statistic, np.array([1, 1, 0.1, 0.1, 0]))
    assert found == pytest.approx(exact, rel=0.1)


def test_q_values_are_those_of_scipy():
    p_values = np.random.default_rng(0).random(40).round(1) ** 4
    assert_allclose(q_values(p_values), stats.false_discovery_control(p_values))


@pytest.mark.parametrize("is_number", [False, True])
def test_a_p_value_equals_the_definition(is_number):
    rng = np.random.default_rng(1)
    X = rng.normal(size=(400, 3)) @ [[1, 0.5, 0], [0, 1, 0], [0, 0, 1]]
    X[:, 2] = X[:, 2] > 1.5
    y = X @ [1, 0.3, 1] + rng.logistic(size=400)
    problem = problem_of(X, y if is_number else y > 1)
    evidence, codes = problem.evidence, problem._binned[1]
    fit = evidence.empty.add([0]).fit

    def dense(features):
        return np.column_stack([values[codes[j]] for ((j, values),) in features])

    ones = np.ones(400)
    targets = naive_evidence.standardised(y, ones) if is_number else y > 1
    definition = naive_evidence.Regression(
        dense(fit.features), targets[None], ones, is_logistic=not is_number
    )
    tests = parts.Tests(fit, [(1,), (2,)], evidence.kappa, {})
    for column in (1, 2):
        square = definition.weighted_squares(dense(evidence.prior.directions(column)))
        expected = np.log(upper_tail(*square))
        assert np.log(tests.p_value((column,), [(0,)])) == pytest.approx(expected, 0.03)


TARGETS = {
    "two classes": lambda rng: rng.random(600) < 0.5,
    "a rare class": lambda rng: rng.random(600) < 0.03,
    "uneven classes": lambda rng: rng.choice(4, 600, p=[0.5, 0.4, 0.08, 0.02]),
    "heavy tails": lambda rng: rng.standard_cauchy(600),
    "skewed": lambda rng: rng.lognormal(0, 2, 600),
}


@pytest.mark.slow
@pytest.mark.parametrize("kind", TARGETS)
def test_noise_has_no_more_small_p_values_than_it_should(kind):
    rng, found = np.random.default_rng(0), []
    for _ in range(10):
        X = np.hstack([rng.lognormal(size=(600, 100)), rng.random((600, 100)) < 0.02])
        evidence = problem_of(X, TARGETS[kind](rng)).evidence
        terms = [(j,) for j in range(200)]
        tests = parts.Tests(evidence.empty.fit, terms, evidence.kappa, {})
        found += [tests.p_value(term, []) for term in terms]
    counts = np.sort(found).searchsorted([0.1, 0.01, 0.001])
    assert (counts <= stats.poisson.isf(0.01, [200, 20, 2])).all()
    assert counts[0] > 60


def test_the_haar_transform_shares_out_the_variance():
    signals = np.random.default_rng(0).normal(size=(2, 256)).cumsum(axis=1)
    spectrum = whole_spectrum(signals)
    assert spectrum.n_runs.tolist() == [128, 64, 32, 16, 8, 4, 2, 1]
    assert_allclose(spectrum.energies.sum(axis=0), 256 * signals.var(axis=1), 1e-5)
    halves = signals.reshape(2, 32, 2, 4).sum(axis=3)
    expected = (np.diff(halves) ** 2).sum(axis=(1, 2)) / 8
    assert_allclose(spectrum.energies[2], expected, 1e-5)
