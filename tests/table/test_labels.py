"""The class column."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from sklearn_rough import GranularSelector, RoughRuleClassifier

X = np.arange(60)[:, None]
WORDS = np.array(["no", "yes"])[X[:, 0] // 30]
LABELS = {
    "bytes": WORDS.astype(bytes),
    "StringDType": WORDS.astype(np.dtypes.StringDType()),
    "list": WORDS.tolist(),
    "padded alike": np.char.add(WORDS, " "),
    "qcut": pd.qcut(pd.Series(X[:, 0]), 3),
    "polars": pl.Series(WORDS, dtype=pl.Categorical),
    "arrow": pa.chunked_array([WORDS]),
    "nullable": pd.Series(X[:, 0] // 30, dtype="Int64"),
}


@pytest.mark.parametrize("form", LABELS)
def test_labels_of_any_type(form):
    y = LABELS[form]
    model = RoughRuleClassifier().fit(X, y)
    assert_array_equal(model.classes_, np.unique(np.asarray(y)))
    assert_array_equal(model.predict(X), np.asarray(y))
    assert model.score(X, y) == 1
    assert model.score(X[::-1], y) == (1 / 3 if form == "qcut" else 0)


def test_score_refuses_labels_of_another_type():
    with pytest.raises(ValueError, match="same type"):
        RoughRuleClassifier().fit(X, WORDS).score(X, X[:, 0] // 30)


@pytest.mark.parametrize("other", ["no ", "\uff4eo"])
def test_labels_that_only_look_alike_are_refused_with_the_remedy(other):
    y = [other, *WORDS[1:].tolist()]
    with pytest.raises(ValueError, match=r"differ only in spaces.*str.strip"):
        RoughRuleClassifier().fit(X, y)
    tidy = pd.Series(y).str.normalize("NFKC").str.strip()
    assert RoughRuleClassifier().fit(X, tidy).classes_.tolist() == ["no", "yes"]


def test_case_gets_a_warning():
    with pytest.warns(UserWarning, match=r"only in case.*'No', 'no'"):
        model = RoughRuleClassifier().fit(X, ["No", *WORDS[1:].tolist()])
    assert len(model.classes_) == 3


def test_a_null_in_an_arrow_dictionary_is_missing():
    y = pa.chunked_array([pa.array([None, *WORDS[1:]]).dictionary_encode()])
    with pytest.raises(ValueError, match="missing label in 1 row"):
        RoughRuleClassifier().fit(X, y)


def test_groups_of_several_columns():
    X, y = np.arange(80).reshape(40, 2), np.arange(40) % 2
    pairs = pd.DataFrame({"site": np.arange(40) // 20, "person": np.arange(40) % 5})
    GranularSelector(alpha=0.1).fit(X, y, groups=pd.MultiIndex.from_frame(pairs))
    with pytest.raises(ValueError, match="groups must have one value for each row"):
        GranularSelector().fit(X, y, groups=pairs)


@pytest.mark.filterwarnings("ignore:A column-vector y")
def test_categories_are_classes_in_a_frame_too():
    X = np.random.default_rng(0).normal(size=(300, 1))
    y = pd.DataFrame({"y": np.digitize(X[:, 0] + np.arange(300) % 4, range(-2, 7))})
    assert GranularSelector().fit(X, y["y"]).target_type_ == "numbers"
    assert GranularSelector().fit(X, y.astype("category")).target_type_ == "classes"
