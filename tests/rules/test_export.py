"""Rules as text, records, HTML and JSON."""

import dataclasses
import json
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

from sklearn_rough import RoughRuleClassifier, RoughScorecardClassifier
from sklearn_rough._rules.export._json import _checksum

from stored_tables import STORED
from tables import AWKWARD_NAMES, AWKWARD_VALUES, awkward_frame, mixed_frame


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


def test_format_version_1_still_opens():
    text = (Path(__file__).parent / "format_1" / "plans.json").read_bytes()
    classifier = RoughRuleClassifier.from_json(text)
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
def test_format_1_predicts_what_it_did_also_when_written_again(name):
    path, new = Path(__file__).parent / "format_1" / name, STORED[name][0]()[2]
    loaded = RoughRuleClassifier.from_json(path.with_suffix(".json").read_bytes())
    for model in (loaded, RoughRuleClassifier.from_json(loaded.to_json())):
        assert_allclose(
            model.predict_proba(new), np.load(path.with_suffix(".npy")), 1e-12
        )


def test_reformatted_json_opens(awkward):
    document = json.loads(awkward.to_json())
    document["rules"][0]["confidence"] = 1  # as JavaScript writes 1.0
    text = json.dumps(document, sort_keys=True, separators=(",", ":"))
    assert RoughRuleClassifier.from_json(text).rules_ == awkward.rules_


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d: d.update(version=3), "version 3, which is newer"),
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
    """Every key of a document, through the first entry of each list."""
    keys = (
        node
        if isinstance(node, dict)
        else [0]
        if isinstance(node, list) and node
        else []
    )
    for key in keys:
        yield (*path, key)
        yield from paths(node[key], (*path, key))


@pytest.mark.parametrize("source", ["covering", "scorecard", "format 1"])
def test_a_malformed_file_with_the_right_hash_names_the_key(source):
    kind = RoughScorecardClassifier if source == "scorecard" else RoughRuleClassifier
    text = kind().fit(*mixed_frame()).to_json()
    if source == "format 1":
        text = (Path(__file__).parent / "format_1" / "plans.json").read_text()
    for *parents, key in paths(json.loads(text)):
        name = next(x for x in (key, *parents[::-1]) if isinstance(x, str))
        for wrong in ({"what": 1}, "missing") if name != "sha256" else ():
            document = json.loads(text)
            parent = reduce(getitem, parents, document)
            if wrong != "missing":
                parent[key] = wrong
            elif key == name:
                del parent[key]
            else:
                continue
            del document["sha256"]
            with pytest.raises(ValueError, match=name):
                kind.from_json(json.dumps(document | {"sha256": _checksum(document)}))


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
