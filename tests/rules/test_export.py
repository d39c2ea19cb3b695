"""Rules as text, records, HTML and JSON."""

import dataclasses
import json
import re
from functools import reduce
from html.parser import HTMLParser
from operator import getitem
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError

from sklearn_rough import Condition, RoughRuleClassifier, RoughScorecardClassifier, Rule
from sklearn_rough._rules.export._json import _checksum

from stored_tables import STORED
from tables import AWKWARD_NAMES, AWKWARD_VALUES, awkward_frame, mixed_frame

FOLDER = Path(__file__).parent


@pytest.fixture(scope="module")
def awkward():
    return RoughRuleClassifier(algorithm="rows").fit(*awkward_frame())


def test_text_has_a_line_per_rule_and_quotes_what_could_mislead(awkward):
    text = awkward.export_text()
    assert len(text.splitlines()) == len(awkward.rules_)
    for part in (
        "'a b' = ",
        " a_b = ",
        "'x<=1' = ",
        r"'two\nlines'",
        "= 日本語",
        "= '007'",
    ):
        assert part in text
    conditions = [c for rule in awkward.rules_ for c in rule.conditions]
    assert {c.feature for c in conditions} == set(AWKWARD_NAMES)
    assert {c.value for c in conditions} == set(AWKWARD_VALUES)


def test_html_is_escaped(awkward):
    tags, texts = set(), []

    class Parser(HTMLParser):
        def handle_starttag(self, tag, attrs):
            tags.add(tag)

        def handle_data(self, data):
            texts.append(data)

    Parser().feed(awkward.rules_._repr_html_())
    assert tags == {"table", "thead", "tbody", "tr", "th", "td"}
    assert awkward.rules_.to_records()[0]["conditions"] in texts


@pytest.mark.parametrize("library", [pd, pl])
def test_records_make_a_frame(library):
    classifier = RoughRuleClassifier().fit(*mixed_frame())
    frame = library.DataFrame(classifier.rules_.to_records())
    assert list(frame["support"]) == [rule.support for rule in classifier.rules_]


def test_rules_are_frozen(awkward):
    with pytest.raises(dataclasses.FrozenInstanceError):
        awkward.rules_[0].decision = "other"
    assert list(awkward.rules_[:2]) == list(awkward.rules_)[:2]


def test_a_possible_rule_is_never_shown_as_certain():
    X, y = [["a"]] * 1000 + [["b"]] * 50, [0] * 999 + [1] * 51
    assert (
        ", support 999, confidence 0.99]"
        in RoughRuleClassifier().fit(X, y).export_text()
    )


def timed_frame():
    hours = pd.to_timedelta(np.arange(60) * 7, "h")
    X = pd.DataFrame(
        {
            "when": pd.Timestamp("2024-03-01", tz="Asia/Tokyo") + hours,
            "took": hours[np.arange(60) * 7 % 60],
            "day": pd.Categorical(pd.to_datetime(["2024-01-01", "2024-01-02"] * 30)),
            "big": 2**60 + np.arange(60) % 3,
        }
    )
    y = (X["when"] > X["when"][29]) + 2 * (X["took"] > hours[29]) + 4 * (X["big"] % 2)
    return X, y.to_numpy()


def relabelled(labels):
    X, y = mixed_frame()
    return X, labels[np.unique(y, return_inverse=True)[1]]


TABLES = {
    "mixed": mixed_frame,
    "awkward": awkward_frame,
    "times": timed_frame,
    "array": lambda: (mixed_frame()[0].to_numpy(), mixed_frame()[1]),
    "integer names": lambda: (
        mixed_frame()[0].set_axis(range(6, 0, -1), axis=1),
        mixed_frame()[1],
    ),
    "bool labels": lambda: relabelled(np.array([False, True])),
    "float labels": lambda: relabelled(np.array([1, 2], np.float32)),
    "digit labels": lambda: relabelled(np.array(["01", "1"], object)),
    "date labels": lambda: relabelled(np.array(["2020-01-01", "2021-01-01"], "M8[ns]")),
    "bytes labels": lambda: relabelled(np.array([b"no", b"\xff"])),
    "StringDType labels": lambda: relabelled(np.array(["a", "b"], "T")),
    "interval labels": lambda: relabelled(np.asarray(pd.qcut([0, 1.5], 2))),
    "period names": lambda: (
        mixed_frame()[0].set_axis(pd.period_range("2020", periods=6, freq="M"), axis=1),
        mixed_frame()[1],
    ),
    "identifier": lambda: (mixed_frame()[0].assign(id=range(200)), mixed_frame()[1]),
    "no rules": lambda: (np.zeros((5, 2)), [0, 1, 1, 0, 1]),
}


@pytest.mark.parametrize("algorithm", ["covering", "list", "rows", "scorecard"])
@pytest.mark.parametrize("table", TABLES)
def test_json_round_trip(table, algorithm):
    X, y = TABLES[table]()
    markers = ("?", -999, np.inf)
    classifier = RoughRuleClassifier(algorithm=algorithm)
    classifier = RoughScorecardClassifier() if algorithm == "scorecard" else classifier
    classifier.set_params(missing_values=markers).fit(X, y)
    text = classifier.to_json()
    loaded = classifier.from_json(text.encode())
    assert_array_equal(loaded.ignored_features_, classifier.ignored_features_)
    assert_array_equal(loaded.feature_importances_, classifier.feature_importances_)
    assert_array_equal(loaded.predict_proba(X), classifier.predict_proba(X))
    assert_array_equal(loaded.predict(X), classifier.predict(X), strict=True)
    assert loaded.to_json() == text
    assert len(loaded.explain(X)) == len(y)
    if table != "times":  # a category that is a pandas date comes back as NumPy's
        assert loaded.rules_ == classifier.rules_
    if table != "no rules":
        assert loaded.score(X, y) > 0.7


def test_a_loaded_classifier_checks_its_input():
    X, y = mixed_frame()
    loaded = RoughRuleClassifier.from_json(RoughRuleClassifier().fit(X, y).to_json())
    with pytest.raises(ValueError, match="same order"):
        loaded.predict(X.iloc[:, ::-1])


def stored_text(name):
    return (FOLDER / f"{name}.json").read_text(encoding="utf-8")


def stored_class(name):
    return RoughScorecardClassifier if "scorecard" in name else RoughRuleClassifier


def test_format_version_1_still_opens():
    classifier = RoughRuleClassifier.from_json(stored_text("format_1/plans"))
    X = pd.DataFrame({"age": [20, 70, 70, None], "plan": ["free", "paid", None, None]})
    assert [str(rule) for rule in classifier.rules_] == [
        "age <= 40 -> leaves",
        "plan = free -> leaves",
        "age > 40 & plan = paid -> stays",
    ]
    assert [e.match for e in classifier.explain(X)] == [
        "full",
        "full",
        "partial",
        "none",
    ]
    assert_allclose(
        classifier.predict_proba(X)[:, 1], [0.0174, 0.9022, 0.7717, 0.25], atol=1e-4
    )


@pytest.mark.parametrize("name", STORED)
def test_a_stored_model_predicts_what_it_did_also_when_written_again(name):
    _, _, new = STORED[name]()
    loaded = stored_class(name).from_json(stored_text(name))
    for model in (loaded, loaded.from_json(loaded.to_json())):
        assert_allclose(
            model.predict_proba(new), np.load(FOLDER / f"{name}.npy"), 1e-12
        )


@pytest.mark.parametrize("name", [x for x in STORED if x.startswith("format_3")])
def test_format_3_is_written_as_it_was(name):
    text = stored_text(name)
    assert stored_class(name).from_json(text).to_json() == text


def test_format_1_is_upgraded_as_it_was():
    loaded = RoughRuleClassifier.from_json(stored_text("format_1/spellings"))
    upgraded = RoughRuleClassifier.from_json(stored_text("format_2/spellings"))
    assert loaded.to_json() == upgraded.to_json()


@pytest.mark.parametrize("name", ["format_1/spellings", "format_2/spellings"])
def test_with_rules_learns_what_format_1_did_not_record(name):
    X, y, _ = STORED[name]()
    loaded = RoughRuleClassifier.from_json(stored_text(name))
    edited = loaded.with_rules(loaded.rules_, X, y)
    features = json.loads(edited.to_json())["features"]
    assert [x["stored_as"] for x in features] == ["text", "text", "other", "other"]
    assert edited.to_sql("t")


@pytest.mark.parametrize("kind", [RoughRuleClassifier, RoughScorecardClassifier])
def test_rules_without_support_are_stored(kind):
    X, y = mixed_frame()
    never_fires = Rule([Condition.on("age", ">", 200)], "stays")
    always_wrong = Rule([Condition.on("age", "<", 30)], "stays")
    model = kind().fit(X, y)
    for rows in (slice(None), y == "leaves"):
        edited = model.with_rules([never_fires, always_wrong], X[rows], y[rows])
        assert kind.from_json(edited.to_json()).to_json() == edited.to_json()


def test_reformatted_json_opens(awkward):
    document = json.loads(awkward.to_json())
    document["rules"][0]["confidence"] = 1  # as JavaScript writes 1.0
    text = json.dumps(document, sort_keys=True, separators=(",", ":"))
    assert RoughRuleClassifier.from_json(text).rules_ == awkward.rules_


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d: d.update(version=4), "version 4, which is newer"),
        (lambda d: d.update(format="other"), "holds no rules"),
        (lambda d: d.pop("version"), "damaged"),
        (lambda d: d.pop("sha256"), "damaged"),
        (lambda d: d.pop("classes"), "damaged"),
        (lambda d: d["rules"].pop(), "damaged"),
        (lambda d: d["rules"][0]["conditions"][0].update(value="other"), "damaged"),
        (lambda d: d["rules"][0].update(weight=float("nan")), "damaged"),
    ],
)
def test_a_changed_file_is_refused(awkward, change, message):
    document = json.loads(awkward.to_json())
    change(document)
    with pytest.raises(ValueError, match=message):
        RoughRuleClassifier.from_json(json.dumps(document))


def paths(node, path=()):
    """Yield the path to each value in a document, and the value."""
    if isinstance(node, dict | list):
        for key in node if isinstance(node, dict) else range(len(node)):
            yield (*path, key), node[key]
            yield from paths(node[key], (*path, key))


DELETED = object()


def changed(text, path, value):
    """Return a document with one value replaced, and with the right checksum."""
    document = json.loads(text)
    del document["sha256"]
    parent = reduce(getitem, path[:-1], document)
    if value is DELETED:
        del parent[path[-1]]
    else:
        parent[path[-1]] = value
    return json.dumps(document | {"sha256": _checksum(document)})


@pytest.mark.parametrize(
    "name",
    [
        "format_3/covering",
        "format_3/scorecard",
        "format_3/domlem",
        "format_2/list",
        "format_1/plans",
    ],
)
def test_a_malformed_file_with_the_right_hash_names_the_key(name):
    text = stored_text(name)
    for path, _ in paths(json.loads(text)):
        is_later_entry = any(type(x) is int and x > 0 for x in path)
        if path == ("sha256",) or is_later_entry or "value" in path[:-1]:
            continue
        key = next(x for x in reversed(path) if isinstance(x, str) and not x.isdigit())
        for wrong in [{"what": 1}, DELETED] if key == path[-1] else [{"what": 1}]:
            with pytest.raises(ValueError, match=key):
                stored_class(name).from_json(changed(text, path, wrong))


@pytest.mark.parametrize("key", ["prior", "untouched", "uncovered_share"])
def test_format_1_is_refused_under_its_own_keys(key):
    text = changed(stored_text("format_1/plans"), ("fallback", key), "text")
    with pytest.raises(ValueError, match=f"'fallback.{key}' should be"):
        RoughRuleClassifier.from_json(text)


def test_a_class_of_next_to_no_weight_can_be_stored():
    X, y = np.arange(40)[:, None], np.arange(40) // 20
    fitted = RoughRuleClassifier(algorithm="rows").fit(X, y, np.where(y, 1, 1e-320))
    assert np.isfinite([rule.lift for rule in fitted.rules_]).all()
    assert RoughRuleClassifier.from_json(fitted.to_json()).rules_ == fitted.rules_


NAN = {"number": "nan"}
EXTREMES = [0, -1, 10**30, 10**400, 1e308, 1e300, 5e-324, NAN, None, "text", [1]]
EXTREMES += [{"decimal": "sNaN"}, {"duration": 1, "unit": "M"}]


@pytest.mark.parametrize(
    ("key", "value"),
    [("lift", 0), ("lift", NAN), ("coverage", NAN), ("support", NAN)],
)
def test_a_rule_with_support_needs_its_statistics(key, value):
    text = changed(stored_text("format_2/covering"), ("rules", 0, key), value)
    with pytest.raises(ValueError, match=re.escape(f"'rules[0].{key}' should be")):
        RoughRuleClassifier.from_json(text)


def typed_rows(name):
    """Return new rows whose numbers and dates need no spelling to be read."""
    _, _, new = STORED[name]()
    if "price" in new:
        new["price"] = new["price"].str.replace("[$,]", "", regex=True).astype(float)
        new["day"] = pd.to_datetime(new["day"], dayfirst=True)
    return new


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    ["format_2/edited", "format_2/list", "format_3/scorecard", "format_1/times"],
)
def test_any_extreme_value_is_refused_by_its_key_or_works(name):
    text = stored_text(name)
    rows = typed_rows(name).sample(12, random_state=0)
    keys = "|".join(json.loads(text)) + "|prior|combiner"
    for path, leaf in paths(json.loads(text)):
        if path == ("sha256",) or (leaf and isinstance(leaf, dict | list)):
            continue
        for value in EXTREMES:
            try:
                model = stored_class(name).from_json(changed(text, path, value))
            except ValueError as error:
                message = str(error)
            else:
                assert_works(model, rows, case=(path, value))
                continue
            assert re.search(rf"'({keys})['.\[]", message), (path, value)


def assert_works(model, rows, case):
    names = pd.Index(list(model._encoder.names), dtype=object, tupleize_cols=False)
    rows = rows.set_axis(names, axis=1)
    probabilities = model.predict_proba(rows)
    assert np.isfinite(probabilities).all(), case
    assert abs(probabilities.sum(axis=1) - 1).max() < 1e-5, case
    assert np.isfinite(model.feature_importances_).all(), case
    for explanation in model.explain(rows):
        assert np.isfinite(explanation.votes).all(), case
        assert repr(explanation), case
    assert model.export_text(), case
    model.from_json(model.to_json())


def test_each_classifier_points_to_the_other_for_its_files():
    kinds = RoughRuleClassifier, RoughScorecardClassifier
    for writer, reader in (kinds, kinds[::-1]):
        with pytest.raises(ValueError, match=f"Use {writer.__name__}.from_json"):
            reader.from_json(writer().fit(*mixed_frame()).to_json())


def test_other_bad_json(awkward):
    for text in (awkward.to_json()[:-40], "", "[]", b"\xff\xfe\xfd"):
        with pytest.raises(ValueError, match=r"damaged|holds no rules"):
            RoughRuleClassifier.from_json(text)
    with pytest.raises(TypeError, match="read_bytes"):
        RoughRuleClassifier.from_json(Path("rules.json"))
    with pytest.raises(NotFittedError):
        RoughRuleClassifier().to_json()
