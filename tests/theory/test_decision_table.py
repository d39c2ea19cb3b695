"""DecisionTable against the definitions, the propositions and the worked results."""

from itertools import combinations, islice

import numpy as np
import pandas as pd
import pytest
import sklearn
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from pytest import approx
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from sklearn_rough import DecisionTable
from sklearn_rough.datasets import load_cars, load_inconsistent

import naive
import real
import synthetic
from tables import cases

MEASURES = {
    "metric": "metric",
    "dependency": "boundary",
    "conditional_entropy": "ratio_product",
    "distance_to_decision": "distance_to_decision",
    "entropy": "size_product",
    "liang_entropy": "pairs",
    "knowledge_distance": "distance_to_table",
}
CONDITIONAL = ("conditional_entropy", "distance_to_decision")


@pytest.fixture
def cars():
    return DecisionTable(*load_cars(return_X_y=True, as_frame=True))


def both(case):
    return DecisionTable(case.X, case.y, **case.reading), case.naive()


def subsets(data, table, count):
    subset = st.lists(st.sampled_from(table.C), unique=True)
    return [data.draw(subset) for _ in range(count)]


def apart(table, u, v):
    return frozenset(a for a in table.C if not table.on[a][u, v])


def test_covers_of_the_car_table(cars):
    def cover(without):
        matrix = cars.relation([name for name in cars.columns if name != without])
        return " ".join(
            "".join(map(str, np.flatnonzero(x) + 1)) for x in matrix.toarray()
        )

    for dispensable in (None, "Mileage", "Power", "Max-Speed"):
        assert cover(dispensable) == "1 26 3 45 456 256"
    assert cover("Price") == "12 126 3 456 456 2456"
    assert cover("Size") == "13 236 1236 45 456 2356"


def test_distances_and_cores_of_the_car_table(cars):
    significance = cars.significance(measure="knowledge_distance")
    assert list(significance.values()) == approx([17 / 72, 0, 0, 11 / 36, 0])
    assert cars.core("knowledge_distance") == ["Price", "Size"]
    added = cars.significance(["Price", "Size"], measure="knowledge_distance")
    assert [added[x] for x in ("Mileage", "Power", "Max-Speed")] == approx(
        [0, 13 / 45, 13 / 45]
    )
    assert cars.is_reduct(["Price", "Power", "Size"], "knowledge_distance")
    assert cars.is_reduct(["Size", "Power"])
    assert cars.metric(["Size", "Power"]) == cars.metric() == 4 / 36
    assert list(cars.unimportance()) == ["Mileage", "Power", "Max-Speed"]
    assert repr(cars) == (
        "<DecisionTable: 6 rows, 5 columns (0 numeric, 5 categorical), 8 gaps, "
        "3 classes, 3 conflicting rows>"
    )


@pytest.mark.parametrize(
    ("number", "consistent", "inconsistent", "by_entropy"),
    [
        (1, ["C2"], ["C1"], ["C2"]),
        (2, ["C1", "C2"], [], ["C1", "C2"]),
        (3, ["C2"], ["C1"], ["C1", "C2"]),
    ],
)
def test_cores_of_the_inconsistent_tables(number, consistent, inconsistent, by_entropy):
    table = DecisionTable(*load_inconsistent(number, return_X_y=True, as_frame=True))
    cores = table.split_core()
    assert (cores.consistent, cores.inconsistent) == (consistent, inconsistent)
    assert table.core("conditional_entropy") == by_entropy
    assert table.core("metric") == ["C1", "C2"]
    for kind, core in {
        "hu": ["C1", "C2"],
        "MS1": consistent,
        "MS2": inconsistent,
    }.items():
        entries = table.discernibility_matrix(kind).flat
        assert sorted({min(entry) for entry in entries if len(entry) == 1}) == core


def test_a_column_can_be_in_both_cores():
    X = [[0, 0], [0, 0], [1, 0], [1, 0], [0, 1], [1, 1]]
    cores = DecisionTable(X, [0, 1, 0, 1, 0, 1]).split_core()
    assert 0 in cores.consistent
    assert 0 in cores.inconsistent


@given(cases(), st.data())
def test_quantities_equal_the_definitions(case, data):
    table, t = both(case)
    P, Q = subsets(data, t, 2)
    assert_array_equal(table.relation(P).toarray(), t.relation(P))
    assert table.entropy(P) == approx(t.shannon_entropy(P))
    assert table.entropy(P, kind="liang") == approx(t.liang_entropy(P))
    assert table.conditional_entropy(P) == approx(t.conditional_entropy(P))
    assert (
        table.conditional_entropy(P, kind="liang")
        == table.metric(P)
        == approx(t.metric(P))
    )
    assert table.conditional_entropy(P, of=Q, kind="liang") == approx(
        t.liang_conditional(Q, P)
    )
    assert table.conditional_entropy(P, of=Q) == approx(
        np.log2(np.divide(t.g(P), t.g(P + Q))).mean()
    )
    assert table.metric(P, Q) == approx(
        t.liang_conditional(P, Q) + t.liang_conditional(Q, P)
    )
    assert table.knowledge_distance(P, Q) == approx(t.knowledge_distance(P, Q))
    assert table.knowledge_distance(P) == approx(t.distance_to_decision(P))
    assert table.dependency(P) == approx(1 - t.boundary(P))
    assert table.positive_region(P).tolist() == t.positive_region(P)
    for label, (lower, upper, boundary) in table.approximations(P).items():
        related, member = t.relation(P), case.y == label
        assert_array_equal(lower, np.flatnonzero(~(related & ~member).any(axis=1)))
        assert_array_equal(upper, np.flatnonzero((related & member).any(axis=1)))
        assert_array_equal(boundary, np.setdiff1d(upper, lower))


@given(cases(), st.data())
def test_significance_and_unimportance(case, data):
    table, t = both(case)
    (B,) = subsets(data, t, 1)
    changes = {
        "metric": lambda coarse, fine: t.metric(coarse) - t.metric(fine),
        "dependency": lambda coarse, fine: t.boundary(coarse) - t.boundary(fine),
        "entropy": lambda coarse, fine: (
            t.shannon_entropy(fine) - t.shannon_entropy(coarse)
        ),
        "conditional_entropy": lambda c, f: (
            t.conditional_entropy(c) - t.conditional_entropy(f)
        ),
        "knowledge_distance": t.knowledge_distance,
    }
    for name, change in changes.items():
        expected = {a: float(change(naive.without(B, a), [*B, a])) for a in t.C}
        assert table.significance(B, measure=name) == approx(expected)
    dispensable = [a for a in B if t.g(naive.without(B, a)) == t.g(B)]
    assert table.unimportance(B) == approx(
        {a: t.knowledge_distance(B, [a]) for a in dispensable}
    )


@given(cases(), st.data())
def test_propositions_of_the_metric_paper(case, data):
    table, t = both(case)
    P, Q, R = subsets(data, t, 3)
    finer, tiny = P + Q, 1e-12

    def IE(B):
        return table.entropy(B, kind="liang")

    def given_(of, B):
        return table.conditional_entropy(B, of=of, kind="liang")

    # Proposition 3.3, a to g.
    assert IE(finer) >= max(IE(P), IE(Q))
    assert (IE(finer) == IE(P)) == (t.g(finer) == t.g(P))
    assert IE(finer + Q) == IE(finer)
    assert IE(finer) == approx(IE(P) + given_(Q, P)) == approx(IE(Q) + given_(P, Q))
    assert 0 <= given_(Q, P) <= 1 - 1 / t.n + tiny
    assert (given_(Q, P) == 0) == (t.relation(P) <= t.relation(Q)).all()
    assert given_(R, Q) >= given_(R, finer) - tiny
    assert given_(finer, R) >= given_(Q, R) - tiny
    # Lemma 4.1.
    assert given_(P, R) + given_(Q, P + R) == approx(given_(finer, R))
    assert given_(Q, P) + given_(P, R) >= given_(Q, R) - tiny
    # Propositions 4.1 and 4.2.
    assert table.metric(P, t.C) == approx((sum(t.g(P)) - sum(t.g(t.C))) / t.n**2)
    assert table.metric(P) >= table.metric(t.C)


@pytest.mark.parametrize("name", ["metric", "knowledge_distance"])
@given(cases(), st.data())
def test_metric_axioms(name, case, data):
    table, t = both(case)
    P, Q, R = subsets(data, t, 3)
    d = getattr(table, name)
    assert d(P, Q) == d(Q, P) >= 0
    assert (d(P, Q) == 0) == np.array_equal(t.relation(P), t.relation(Q))
    assert d(P, Q) + d(Q, R) >= d(P, R) - 1e-12
    assert table.column_distances(kind=name).tolist() == [
        [d(a, b) for b in t.C] for a in t.C
    ]


def test_scipy_clusters_the_columns():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 2))[:, [0, 1, 0, 1]] + rng.normal(0, 0.05, (200, 4))
    tree = linkage(squareform(DecisionTable(X).column_distances()), "average")
    a, b, c, d = fcluster(tree, 2, "maxclust")
    assert a == c != b == d


@pytest.mark.parametrize("measure", MEASURES)
@given(st.data())
def test_cores_and_reducts_equal_brute_force(measure, data):
    case = data.draw(
        cases(columns=st.integers(2, 7), equivalence=measure in CONDITIONAL or None)
    )
    table, t = both(case)
    loss = getattr(t, MEASURES[measure])
    reducts = t.all_reducts(loss)
    assert sorted(map(tuple, table.all_reducts(measure))) == sorted(reducts)
    assert (
        table.core(measure)
        == t.core(loss)
        == sorted(set.intersection(*map(set, reducts)))
    )
    shortest = table.shortest_reduct(measure)
    assert tuple(shortest.columns) in reducts
    assert len(shortest.columns) == shortest.lower_bound == min(map(len, reducts))
    assert shortest.proved
    for B in [*subsets(data, t, 3), *reducts]:
        assert table.is_reduct(B, measure) == (tuple(sorted(B)) in reducts)
    for column, (u, v) in table.core_witnesses(measure).items():
        assert apart(t, u, v) == {column}
        if measure in ("metric", "dependency", *CONDITIONAL):
            assert case.y[u] != case.y[v]


@given(cases())
def test_chens_matrices_and_cores(case):
    table, t = both(case)
    positive = np.isin(np.arange(t.n), t.positive_region(t.C))
    counted = {
        "hu": ~t.same,
        "ms1": ~t.same & (positive[:, None] | positive),
        "ms2": ~positive[:, None] & ~positive,
    }
    split = table.split_core()
    cores = {"hu": table.core(), "ms1": split.consistent, "ms2": split.inconsistent}
    witnesses = {"ms1": split.consistent_witnesses, "ms2": split.inconsistent_witnesses}
    for kind, mask in counted.items():
        expected = [
            [apart(t, u, v) if mask[u, v] else set() for v in range(t.n)]
            for u in range(t.n)
        ]
        assert table.discernibility_matrix(kind).tolist() == expected
        assert cores[kind] == sorted(
            {min(x) for row in expected for x in row if len(x) == 1}
        )
        for column, (u, v) in witnesses.get(kind, {}).items():
            assert expected[u][v] == {column}
    if t.is_equivalence():
        assert set(cores["hu"]) == {*split.consistent, *split.inconsistent}


def test_shortest_reduct_beats_the_greedy_one():
    # Set cover: row 0 differs from each other row on the columns that cover it.
    covers = [
        range(7),
        range(7, 14),
        [0, 1, 2, 3, 7, 8, 9, 10],
        [4, 5, 11, 12],
        [6, 13],
    ]
    X = [[0] * 5] + [[int(row in cover) for cover in covers] for row in range(14)]
    table = DecisionTable(X, [0] + [1] * 14)
    shortest = table.shortest_reduct()
    assert (shortest.columns, shortest.proved) == ([0, 1], True)
    hurried = table.shortest_reduct(time_limit=0)
    assert (hurried.columns, hurried.proved, hurried.lower_bound) == (
        [2, 3, 4],
        False,
        1,
    )


def test_all_reducts_is_lazy():
    table = DecisionTable(*synthetic.discrete(200))  # it has many millions
    first = list(islice(table.all_reducts(), 3))
    assert len(set(map(tuple, first))) == 3
    assert all(map(table.is_reduct, first))


@pytest.mark.parametrize("name", ["zoo", "vote", "mushroom", "wine"])
@pytest.mark.slow
def test_all_reducts_of_public_sets(name):
    table = DecisionTable(*real.typed(name), epsilon=0, missing="tolerance")
    reducts = list(table.all_reducts())
    assert all(map(table.is_reduct, reducts))
    assert set.intersection(*map(set, reducts)) == set(table.core())
    assert len(table.shortest_reduct().columns) == min(map(len, reducts))
    if name in ("zoo", "vote"):
        assert len(reducts) == {"zoo": 33, "vote": 1}[name]


@pytest.mark.parametrize("name", ["soybean", "lung-cancer", *real.SHIPPED])
@pytest.mark.slow
def test_shortest_reduct_of_public_sets(name):
    X, y = real.typed(name)
    table = DecisionTable(X, y)
    shortest = table.shortest_reduct(time_limit=None)
    assert shortest.proved
    assert table.is_reduct(shortest.columns)
    if name == "lung-cancer":
        t = naive.Table(real.as_codes(X), y)
        assert len(shortest.columns) == 4
        assert all((t.relation(B) & ~t.same).any() for B in combinations(t.C, 3))


@pytest.mark.parametrize("measure", CONDITIONAL)
@pytest.mark.parametrize("method", ["core", "all_reducts", "shortest_reduct"])
def test_a_measure_that_is_not_monotone_is_refused(cars, method, measure):
    with pytest.raises(ValueError, match=r"not monotone on this table.*'Price'"):
        getattr(cars, method)(measure)


@pytest.mark.parametrize("n_rows", [20_000, 60_000])
def test_huge_answers_are_refused(n_rows):
    rng = np.random.default_rng(0)
    table = DecisionTable(rng.normal(size=(n_rows, 2)), rng.integers(0, 2, n_rows))
    for request in (lambda: table.relation([0]), table.discernibility_matrix):
        with pytest.raises(
            MemoryError, match=r"take [\d,]+ MiB.*1,024 MiB.*do not need it"
        ):
            request()


def test_the_limit_can_be_raised():
    table = DecisionTable(np.zeros((1000, 1)))
    with sklearn.config_context(working_memory=1), pytest.raises(MemoryError):
        table.relation()
    with sklearn.config_context(working_memory=100):
        assert table.relation().nnz == 1000**2


def test_bad_questions(cars):
    with pytest.raises(
        ValueError, match=r"unknown column 'prize'. Did you mean 'Price'"
    ):
        cars.entropy(["Size", "prize"])
    with pytest.raises(ValueError, match="use a position from 0 to 1"):
        DecisionTable([[1, 2]]).entropy("a")
    with pytest.raises(ValueError, match="measure must be one of 'metric'"):
        cars.core("gini")
    with pytest.raises(ValueError, match="needs the class"):
        DecisionTable([[1, 2]]).dependency()


def test_integer_names_are_names_and_identifiers_are_left_out():
    X = pd.DataFrame({2: [f"id{i}" for i in range(30)], 0: np.arange(30) % 3, 1: 0})
    with pytest.warns(UserWarning, match="identifiers"):
        table = DecisionTable(X, X[0] > 0)
    assert table.columns == [0, 1]
    assert table.core() == [0]
    assert table.dependency(0) == 1
    with pytest.raises(ValueError, match="left out as identifiers"):
        table.dependency(2)
