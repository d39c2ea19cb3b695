"""Untidy and degenerate tables, on every estimator."""

import copy

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from sklearn_rough import (
    DecisionTable,
    GranularSelector,
    MetricReductSelector,
    RoughRuleClassifier,
)

from tables import CLASSIFIERS, SELECTORS, mixed_frame, name_of

each_selector = pytest.mark.parametrize("make", SELECTORS, ids=name_of)
each_classifier = pytest.mark.parametrize("make", CLASSIFIERS, ids=name_of)
each_estimator = pytest.mark.parametrize("make", SELECTORS + CLASSIFIERS, ids=name_of)
each_reader = pytest.mark.parametrize(
    "make",
    [*SELECTORS, *CLASSIFIERS, DecisionTable],
    ids=[*map(name_of, SELECTORS + CLASSIFIERS), "table"],
)


def at_chance(make):
    return make() if make is GranularSelector else make(tol="auto")


def outcome(make, X, y, **parameters):
    """What an estimator makes of a table, in a form that can be compared."""
    if make is DecisionTable:
        return list(DecisionTable(X, y, **parameters).significance().values())
    fitted = make(**parameters).fit(X, y)
    if hasattr(fitted, "rules_"):
        return fitted.predict_proba(X).tolist()
    assert fitted.transform(X).shape == (len(y), fitted.get_support().sum())
    return fitted.reduct_.tolist(), fitted.score_path_.tolist()


FRAMES = {
    "pd.NA": lambda X: X.astype(object).where(X.notna(), pd.NA),
    "arrow": lambda X: X.convert_dtypes(dtype_backend="pyarrow"),
    "integer names": lambda X: X.set_axis([5, 3, 1, 0, 2, 4], axis=1),
    "two-level names": lambda X: X.set_axis(
        pd.MultiIndex.from_product([["a", "b"], ["x", "y", "z"]]), axis=1
    ),
    "shuffled index": lambda X: X.set_axis(
        np.random.default_rng(0).permutation(len(X))
    ),
    "repeated index": lambda X: X.set_axis([0] * len(X)),
    "unused categories": lambda X: X.assign(
        plan=X["plan"].cat.set_categories(["z", "team", "paid", "free"])
    ),
    "numbers as text": lambda X: X.assign(
        spend=X["spend"].map(str).replace("nan", " ? ")
    ),
}


@each_reader
@pytest.mark.parametrize("form", FRAMES)
def test_an_untidy_frame_gives_what_the_clean_one_gives(make, form):
    X, y = mixed_frame()
    untidy = FRAMES[form](X)
    before = copy.deepcopy(untidy)
    assert outcome(make, untidy, pd.Series(y, untidy.index)) == outcome(make, X, y)
    pd.testing.assert_frame_equal(untidy, before)


@each_selector
@pytest.mark.parametrize("beside", ["active", "calls"])
def test_text_categories_beside_bool_or_nullable_columns(make, beside):
    X, y = mixed_frame()
    selected = make(n_features_to_select=2).fit_transform(X[["plan", beside]], y)
    assert selected[:, 0].tolist() == X["plan"].tolist()


@each_reader
def test_memory_layouts(make, tmp_path):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(100, 4))
    y = (X[:, 2] > 0).astype(int)
    np.save(tmp_path / "X.npy", X)
    mapped, frozen = np.load(tmp_path / "X.npy", mmap_mode="r"), X.copy()
    frozen.flags.writeable = y.flags.writeable = False
    expected = outcome(make, X, y)
    for layout in (
        mapped,
        frozen,
        np.asfortranarray(X),
        X.repeat(2, 1)[:, ::2],
        X.astype(">f8"),
    ):
        assert outcome(make, layout, y) == expected


@each_estimator
def test_dates_with_a_time_zone(make):
    when = pd.Series(
        pd.date_range("2024-03-01", periods=200, freq="7h", tz="Europe/Oslo")
    )
    X = pd.DataFrame({"noise": np.arange(200) % 3, "when": when.mask(when.index == 9)})
    y = when > when[120]
    if make in SELECTORS:
        pipeline = make_pipeline(make(), RoughRuleClassifier()).fit(X, y)
        assert pipeline[0].reduct_[0] == 1
        assert pipeline.score(X, y) > 0.95
    else:
        classifier = make().fit(X, y)
        elsewhere = X.assign(when=X["when"].dt.tz_convert("Asia/Tokyo").dt.as_unit("s"))
        assert_array_equal(
            classifier.predict_proba(elsewhere), classifier.predict_proba(X)
        )
        assert classifier.score(X, y) > 0.9
        with pytest.raises(
            ValueError, match="'when' held dates with a time zone at fit"
        ):
            classifier.predict(X.assign(when=X["when"].dt.tz_localize(None)))


@each_classifier
def test_dtypes_may_change_at_predict(make):
    X, y = mixed_frame()
    X["calls"] = np.where(y == "stays", 3, X["calls"].fillna(0)).astype(int)
    classifier = make(categorical_features=["calls"]).fit(X, y)
    expected = classifier.predict_proba(X)
    for changed in (
        X.astype({"age": float, "calls": np.float32, "active": int}),
        X.astype(
            {
                "age": str,
                "calls": str,
                "active": str,
                "plan": object,
                "city": "category",
            }
        ),
        X.assign(plan=X["plan"].cat.reorder_categories(["team", "free", "paid"])),
    ):
        assert_array_equal(classifier.predict_proba(changed), expected)


@each_classifier
def test_unseen_categories_and_new_gaps_get_a_prediction(make):
    X, y = mixed_frame()
    classifier = make().fit(X, y)
    young = X[X["age"] < 30]
    for new in (
        young.assign(plan="trial"),
        young.assign(plan=np.nan),
        young.assign(city=7),
    ):
        assert (classifier.predict(new) == "leaves").mean() > 0.8
    free = X[X["plan"] == "free"]
    for gap in (np.nan, None, "?"):
        assert (classifier.predict(free.assign(age=gap)) == "leaves").mean() > 0.8
    with pytest.raises(ValueError, match=r"'age' held numbers at fit.*'old'"):
        classifier.predict(X.assign(age="old"))


@each_estimator
@pytest.mark.parametrize(
    "names",
    [list("abcdef"), range(6), pd.Index(list(np.array(list("abcdef"))), object)],
)
def test_reordered_columns_are_refused(make, names):
    X, y = mixed_frame()
    fitted = make().fit(X.set_axis(names, axis=1), y)
    use = fitted.predict if make in CLASSIFIERS else fitted.transform
    with pytest.raises(ValueError, match="same order"):
        use(X.set_axis(names, axis=1).iloc[:, ::-1])


def with_cell(column, value):
    def change(X, y):
        X = X.astype({column: object})
        X.loc[5, column] = value
        return X, y

    return change


BAD_TABLES = {
    r"repeated column names: \['a'\]": lambda X, y: (
        X.set_axis(list("aabcde"), axis=1),
        y,
    ),
    "'spend' contains infinity": with_cell("spend", -np.inf),
    "'age' contains infinity": lambda X, y: (
        X.assign(age=X["age"] / (X.index != 3)),
        y,
    ),
    "'spend' looks numeric, but '.5' cannot": lambda X, y: (
        X.assign(spend=["$5", "€5"] * 100),
        y,
    ),
    "missing label in 1 row.*position 0": lambda X, y: (X, [None, *y[1:]]),
    r"missing label.*'\?'": lambda X, y: (X, [*y[1:], "?"]),
    "missing label.*<NA>|missing label.*nan": lambda X, y: (X, X["calls"]),
    "continuous": lambda X, y: (X, X["age"] / 7),
    "y mixes text and other labels": lambda X, y: (X, [1, *y[1:]]),
    "inconsistent numbers of samples: 200 and 199": lambda X, y: (X, y[1:]),
}


@each_reader
def test_bad_tables_get_an_error_that_names_the_cause(make):
    for message, spoil in BAD_TABLES.items():
        if (message, make) == ("continuous", GranularSelector):
            continue
        with pytest.raises(ValueError, match=message):
            outcome(make, *spoil(*mixed_frame()))


@each_reader
def test_a_stray_word_is_a_gap_and_its_remedies_work(make):
    X, y = with_cell("spend", "unknown")(*mixed_frame())
    clean = with_cell("spend", None)(*mixed_frame())
    with pytest.warns(UserWarning, match="'spend' has 'unknown'.*missing_values"):
        assert outcome(make, X, y) == outcome(make, *clean)
    assert outcome(make, X, y, missing_values="unknown") == outcome(make, *clean)
    assert outcome(make, X, y, categorical_features=["spend"])


BAD_PARAMETERS = {
    "epsilon": [-1, np.nan, "big", [0.1], {"agee": 1}, {"plan": 1}],
    "scale": ["minmax"],
    "categorical_features": ["age", ["agee"], [17], [True], None],
    "numeric_features": ["age", ["agee"]],
    "missing": ["drop"],
    "missing_values": [[object()], {"agee": 0}, {"age": [object()]}],
    "tol": [-0.1, 2, np.nan, "tight", None],
    "n_features_to_select": [0, 0.5],
    "n_jobs": [0, "two"],
    "heuristic": ["gini"],
    "target_type": ["both"],
    "force_features": ["age", [17]],
    "feature_costs": [3, {"age": "dear"}, {"age": np.nan}],
    "entropy": ["renyi"],
    "supervised": ["yes"],
    "n_estimators": [0],
    "max_samples": [0, 2.0],
    "max_features": [0, "sqrt"],
    "algorithm": ["lem1"],
    "approximation": ["both", "upper"],
    "target_class": ["goes"],
    "selector": ["metric"],
    "pruning": [-1],
    "min_support": [-1],
    "min_confidence": [90],
    "max_conditions": [0],
    "max_rules": [0],
    "class_weight": ["auto", {"stays": -1, "leaves": 1}],
}


@each_estimator
def test_bad_parameters_get_an_error_that_names_them(make):
    for name in BAD_PARAMETERS.keys() & make().get_params():
        for value in BAD_PARAMETERS[name]:
            with pytest.raises((ValueError, TypeError), match=name):
                make(**{name: value}).fit(*mixed_frame())


DEGENERATE = {
    "one row": ([[1.5, "a"]], [0], "one_class"),
    "one class": ([[1.5, "a"], [2.5, "b"], [9, "c"]], [1, 1, 1], "one_class"),
    "constant": ([[1.5, "a"]] * 4, [0, 1, 1, 1], "no_usable_columns"),
    "missing": ([[None, "?"]] * 4, [0, 1, 1, 1], "no_usable_columns"),
}


@each_selector
@pytest.mark.parametrize("table", DEGENERATE)
def test_an_empty_reduct_keeps_one_column_and_says_why(make, table):
    X, y, reason = DEGENERATE[table]
    with pytest.warns(UserWarning, match="The reduct is empty"):
        pipeline = make_pipeline(make(), RoughRuleClassifier()).fit(X, y)
    selector = pipeline[0]
    assert (selector.reduct_.size, selector.stop_reason_) == (0, reason)
    assert selector.get_support().sum() == 1
    assert not selector.feature_importances_.any()
    assert pipeline.predict(X).tolist() == [y[-1]] * len(y)


@each_classifier
@pytest.mark.parametrize("table", DEGENERATE)
def test_degenerate_tables_give_the_most_frequent_class(make, table):
    X, y, _ = DEGENERATE[table]
    classifier = make().fit(X, y)
    assert classifier.predict(X).tolist() == [y[-1]] * len(y)
    assert classifier.export_text()
    assert list(DecisionTable(X, y).all_reducts()) == [[]]


@each_selector
def test_an_empty_reduct_of_noise_still_feeds_a_pipeline(make):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(100, 5)), rng.integers(0, 2, 100)
    X[:, 0] = 0
    with pytest.warns(UserWarning, match="no column does better than chance"):
        pipeline = make_pipeline(at_chance(make), LogisticRegression()).fit(X, y)
    assert pipeline[0].get_support().sum() == 1
    assert not pipeline[0].get_support()[0]


@each_estimator
def test_one_column_and_a_class_with_one_row(make):
    X, y = [["a"]] * 30 + [["b"]] * 30 + [["c"]], [0] * 30 + [1] * 30 + [2]
    fitted = make().fit(X, y)
    if make in SELECTORS:
        assert fitted.reduct_.tolist() == [0]
    else:
        assert fitted.classes_.tolist() == [0, 1, 2]
        assert fitted.predict(X[:60]).tolist() == y[:60]


@each_estimator
def test_an_identifier_is_left_out(make):
    X, y = mixed_frame()
    with_id = X.assign(key=[f"k{i}" for i in range(len(X))])
    with pytest.warns(UserWarning, match=r"identifiers.*\['key'\]"):
        assert outcome(make, with_id, y) == outcome(make, X, y)


@each_selector
@pytest.mark.parametrize("n", [30, 3000])
@pytest.mark.parametrize("epsilon", ["auto", 0.1])
@pytest.mark.parametrize("column", [0, 2])
def test_one_huge_value_does_not_change_the_selection(make, n, epsilon, column):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(n, 4)), np.arange(n) % 2
    X[:, 2] = rng.random(n) + 2 * y
    for value in (X[1, column], 1e12):
        X[1, column] = value
        first, *others = make(epsilon=epsilon).fit(X, y).reduct_
        assert first == 2
        assert len(others) <= (n == 30)  # so few rows cannot rule out a second column


@each_selector
@pytest.mark.parametrize("tol", [0.0, "auto"])
def test_a_blank_row_changes_no_supervised_selection(make, tol):
    X, y = mixed_frame()
    y[::9] = "moves"
    options = {} if make is GranularSelector else {"tol": tol}
    X = X.assign(constant="same").astype(object)
    padded = pd.concat([X[:50], pd.DataFrame([[None] * 7], columns=X.columns), X[50:]])
    assert outcome(make, padded, np.insert(y, 50, "stays"), **options) == outcome(
        make, X, y, **options
    )


@each_selector
def test_rows_with_no_box_ticked_are_not_blank(make):
    y = np.arange(300) % 3
    days = np.where(y > 0, np.arange(300) % 4, np.nan)
    X = np.column_stack(
        [np.where(y == 1, "x", None), np.where(y == 2, "x", None), days]
    )
    selector = make(n_features_to_select=2).fit(X, y)
    assert RoughRuleClassifier(selector=selector).fit(X, y).score(X, y) == 1


@each_reader
@pytest.mark.parametrize(
    ("pattern", "plain"), [("1\xa0{}0,72\xa0€", "1{}0.72"), ("{}%", "{}")]
)
def test_formatted_numbers_are_numbers(make, pattern, plain):
    X, y = mixed_frame()
    spelled, typed = (X.assign(age=X["age"].map(x.format)) for x in (pattern, plain))
    assert outcome(make, spelled, y) == outcome(make, typed.astype({"age": float}), y)


@each_reader
def test_labels_that_are_numbers(make):
    X, y = mixed_frame()
    assert outcome(make, X, (y == "stays") * 2 - 1, missing_values=-1) == outcome(
        make, X, y
    )
    if make is not GranularSelector:
        with pytest.warns(UserWarning, match="regression target"):
            outcome(make, X, (X["age"] / 7).astype(str))


@each_estimator
def test_a_failed_refit_leaves_the_old_model_whole(make):
    X, y = mixed_frame()
    fitted = make().fit(X, y)
    before = dict(vars(fitted))
    with pytest.raises(ValueError, match="missing label"):
        fitted.fit(X.iloc[:, ::-1], [None, *y[1:]])
    assert vars(fitted).keys() == before.keys()
    assert all(getattr(fitted, name) is value for name, value in before.items())
    assert not hasattr(fitted.fit(X.to_numpy(), y), "feature_names_in_")


@each_selector
def test_more_columns_than_there_are(make):
    with pytest.warns(UserWarning, match="All the columns are kept"):
        assert make(n_features_to_select=9).fit(*mixed_frame()).get_support().all()


def test_an_inner_selector_reads_as_the_classifier_does_unless_it_has_its_own_way():
    X, y = with_cell("age", "withheld")(*mixed_frame())
    inner = MetricReductSelector(categorical_features=["calls"])
    model = RoughRuleClassifier(selector=inner, missing_values=["withheld"]).fit(X, y)
    assert model.selector_.is_categorical_[[1, 4]].tolist() == [False, True]
    assert model.is_categorical_[[1, 4]].tolist() == [False, False]


def test_flags_that_only_one_reader_made_booleans_are_refused():
    tables = [pd.DataFrame({"flag": x * 50}) for x in (["t", "f"], [True, False])]
    for at_fit, later in (tables, tables[::-1]):
        model = RoughRuleClassifier().fit(at_fit, [1, 0] * 50)
        with pytest.raises(ValueError, match="'flag' is text such as"):
            model.predict(later)
