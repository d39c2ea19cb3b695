"""The plots show the fitted numbers, and users' text as text."""

import io
from dataclasses import replace
from itertools import combinations, pairwise
from xml.etree import ElementTree

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.path import Path
from matplotlib.text import Text
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_wine
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from sklearn_rough import (
    GranularSelector,
    MetricReductSelector,
    ReductEnsembleSelector,
    RoughRuleClassifier,
    RoughScorecardClassifier,
)
from sklearn_rough.plot import (
    ContributionDisplay,
    EpsilonDisplay,
    ImportanceDisplay,
    RuleDisplay,
    ScorecardDisplay,
    SelectionPathDisplay,
)

from tables import AWKWARD_NAMES, awkward_frame, mixed_frame

plt.switch_backend("agg")


@pytest.fixture
def ax():
    yield plt.subplots()[1]
    plt.close("all")


def drawn_texts(display):
    svg = io.StringIO()
    with plt.rc_context({"svg.fonttype": "none"}):
        display.figure_.savefig(svg, format="svg")
    return ElementTree.fromstring(svg.getvalue()).itertext()


def test_selection_path(ax):
    X, y = mixed_frame()
    selector = MetricReductSelector(tol=0.3)
    pipeline = make_pipeline(selector, RoughRuleClassifier()).fit(X, y)
    display = SelectionPathDisplay.from_estimator(pipeline, ax=ax)
    assert display.ax_ is ax
    assert_array_equal(display.line_.get_ydata(), selector.score_path_)
    assert ax.lines[1].get_ydata()[0] == selector.full_score_
    assert [t.get_text() for t in ax.get_xticklabels()[1:]] == list(
        X.columns[selector.reduct_]
    )
    assert ax.get_legend().get_texts()[-1].get_text() == "stop: tolerance"


def test_importances(ax):
    selector = ReductEnsembleSelector(n_estimators=20, random_state=0).fit(
        *mixed_frame()
    )
    display = ImportanceDisplay.from_estimator(selector, max_features=3, ax=ax)
    assert set(display.feature_names[:2]) == {"age", "plan"}
    largest = sorted(selector.feature_importances_, reverse=True)[:3]
    assert [bar.get_width() for bar in ax.patches] == largest
    assert len(ax.collections[0].get_segments()) == 3


@pytest.mark.parametrize("epsilons", [[0.3, 0.02], [0.3, "auto"]])
def test_epsilon(ax, epsilons):
    X, y = load_wine(return_X_y=True)
    grid = {"selector__epsilon": epsilons, "max_rules": [1, None]}
    search = GridSearchCV(
        RoughRuleClassifier(selector=MetricReductSelector()), grid, cv=2
    )
    display = EpsilonDisplay.from_search(search.fit(X, y), X, y, ax=ax)
    sizes = [
        len(MetricReductSelector(epsilon=e).fit(X, y).reduct_) for e in display.epsilons
    ]
    assert set(display.epsilons) == set(epsilons)
    assert display.size_ax_.lines[0].get_ydata().tolist() == sizes
    assert ax.lines[0].get_ydata().max() == search.best_score_


def test_rules(ax):
    classifier = RoughRuleClassifier().fit(*load_wine(return_X_y=True))
    RuleDisplay.from_estimator(classifier, ax=ax)
    points = [tuple(point) for dots in ax.collections for point in dots.get_offsets()]
    assert points == [(rule.support, rule.confidence) for rule in classifier.rules_]


@pytest.mark.filterwarnings("ignore:Glyph")
def test_users_text_is_not_read_as_a_formula(ax):
    X, y = awkward_frame()
    selector = MetricReductSelector(n_features_to_select=5).fit(X, y)
    labels = [f"_{label}" for label in y]
    classifier = RoughRuleClassifier(algorithm="rows").fit(X, labels)
    for display, texts in [
        (SelectionPathDisplay.from_estimator(selector), AWKWARD_NAMES),
        (ImportanceDisplay.from_estimator(selector), AWKWARD_NAMES),
        (RuleDisplay.from_estimator(classifier), [x for x in labels if "\n" not in x]),
    ]:
        assert set(drawn_texts(display)) >= set(texts)


def test_nothing_to_show_and_wrong_estimators(ax):
    X, y = [[1], [1]], [0, 1]
    classifier = RoughRuleClassifier(selector=MetricReductSelector()).fit(X, y)
    for kind in (SelectionPathDisplay, ImportanceDisplay, RuleDisplay):
        kind.from_estimator(classifier).figure_.canvas.draw()
    with pytest.raises(TypeError, match="no fitted rules_"):
        RuleDisplay.from_estimator(classifier.selector_)
    with pytest.raises(NotFittedError):
        RuleDisplay.from_estimator(RoughRuleClassifier())


def test_the_evidence_path_has_its_chance_line(ax):
    selector = GranularSelector().fit(*load_wine(return_X_y=True))
    SelectionPathDisplay.from_estimator(selector, ax=ax)
    assert_array_equal(ax.lines[1].get_ydata(), selector.chance_levels_)
    assert_array_equal(
        [x.get_height() for x in ax.patches], np.diff(selector.score_path_)
    )


def test_a_scorecard_shows_its_printed_points(ax):
    card = RoughScorecardClassifier().fit(*mixed_frame())
    ScorecardDisplay.from_estimator(card, ax=ax)
    lines = [line.split(maxsplit=1) for line in card.export_text().splitlines()[2:-2]]
    bars = zip(ax.patches, ax.get_yticklabels(), strict=True)
    shown = [[f"{bar.get_width():+.2f}", text.get_text()] for bar, text in bars]
    assert sorted(shown) == sorted(lines)
    assert ax.get_title().endswith(card.export_text().splitlines()[1].split()[0])
    with pytest.raises(TypeError, match="no points"):
        ScorecardDisplay.from_estimator(RoughRuleClassifier().fit(*mixed_frame()))


def test_many_long_names_with_control_characters(ax):
    names = [f"a\x01{'long ' * 40}{j}" for j in range(150)]
    display = ImportanceDisplay(
        importances=np.ones(150),
        spread=None,
        feature_names=names,
        selected=np.ones(150, bool),
    ).plot(ax)
    assert "a\\x01long" in "".join(drawn_texts(display))
    boxes = [text.get_window_extent() for text in ax.get_yticklabels()]
    assert not any(a.overlaps(b) for a, b in pairwise(boxes))


def test_rules_are_written_out_and_many_classes_are_pooled(ax):
    X = np.arange(400)[:, None] // 2
    model = RoughRuleClassifier(algorithm="rows", epsilon=0).fit(X, X[:, 0])
    RuleDisplay.from_estimator(model, ax=ax)
    assert ax.get_legend().get_texts()[10].get_text() == "190 others"
    assert f"0: {model.rules_[0]}" in ax.texts[-1].get_text()


def survey():
    """A table whose long names differ only in the middle, and whose class is noisy."""
    rng = np.random.default_rng(0)
    names = [
        f"In the last twelve months, how often did you see your {whom} about something "
        "that could not wait for another day?"
        for whom in ["doctor", "dentist", "nurse", "optician", "midwife", "chemist"]
    ]
    X = pd.DataFrame(rng.normal(size=(600, 6)).round(1), columns=names)
    return X, X.iloc[:, :3].sum(axis=1) + 0.3 * rng.logistic(size=600) > 0


def unbroken(text):
    return " ".join(text.get_text().split())


def test_long_names_stay_apart_and_rules_keep_every_operator(ax):
    X, y = survey()
    card = RoughScorecardClassifier(max_rules=6).fit(X, y)
    ScorecardDisplay.from_estimator(card, ax=ax)
    printed = {record["conditions"] for record in card.rules_.to_records()}
    assert set(map(unbroken, ax.get_yticklabels())) == printed
    display = ImportanceDisplay.from_estimator(GranularSelector().fit(X, y))
    assert set(map(unbroken, display.ax_.get_yticklabels())) == set(X)


def test_a_long_name_is_cut_and_its_operator_is_not(ax):
    X = pd.DataFrame({"start " + "very " * 60 + "end": np.arange(200)})
    card = RoughScorecardClassifier().fit(X, np.arange(200) >= 100)
    ScorecardDisplay.from_estimator(card, ax=ax)
    label = unbroken(ax.get_yticklabels()[0])
    condition = card.rules_[0].conditions[0]
    assert len(label) < 80
    assert label.startswith("'start very")
    assert label.endswith(f"end' {condition.operator} {condition.value}")


def test_legends_cover_nothing_and_rule_numbers_do_not_touch(ax):
    X, y = load_wine(return_X_y=True)
    selector = GranularSelector().fit(X, y)
    rules = RuleDisplay.from_estimator(RoughRuleClassifier(pruning=0).fit(X, y))
    path = SelectionPathDisplay.from_estimator(selector)
    for display in (path, ImportanceDisplay.from_estimator(selector), rules):
        display.figure_.canvas.draw()
        legend = display.ax_.get_legend().get_window_extent()
        assert not legend.overlaps(display.ax_.bbox)
        assert display.figure_.bbox.count_contains(legend.corners()) == 4
    numbers = [Text.get_window_extent(text) for text in rules.ax_.texts[:-1]]
    assert len(numbers) == min(len(rules.rules), 10)
    assert not any(a.overlaps(b) for a, b in combinations(numbers, 2))
    assert all(box.y1 <= rules.figure_.bbox.y1 for box in numbers)


def test_the_lines_from_rule_numbers_are_short_and_do_not_cross():
    rule = RoughRuleClassifier().fit(*load_wine(return_X_y=True)).rules_[0]
    rng = np.random.default_rng(0)
    supports = [5, *rng.integers(1000, 1600, 10)]
    rules = [replace(rule, support=x, confidence=rng.uniform(0.5, 1)) for x in supports]
    display = RuleDisplay(rules=rules).plot()
    display.figure_.canvas.draw()
    ax, numbers = display.ax_, display.ax_.texts[:-1]
    lines = [
        Path([x.get_transform().transform(x.xyann), ax.transData.transform(x.xy)])
        for x in numbers
    ]
    assert len(lines) == 10
    assert not any(
        a.intersects_path(b, filled=False) for a, b in combinations(lines, 2)
    )
    assert min(x.xyann[0] for x in numbers) > 0.4


def test_a_rule_that_no_row_meets_is_written_out_but_has_no_point():
    rules = list(RoughRuleClassifier().fit(*load_wine(return_X_y=True)).rules_[:2])
    rules[0] = replace(rules[0], support=0, confidence=np.nan)
    *numbers, written = RuleDisplay(rules=rules).plot().ax_.texts
    assert [x.get_text() for x in numbers] == ["1"]
    assert written.get_text().startswith("0: ")


def test_the_path_shows_which_columns_are_confirmed(ax):
    X, y = survey()
    selector = GranularSelector(n_features_to_select=5, force_features=[5]).fit(X, y)
    SelectionPathDisplay.from_estimator(selector, ax=ax)
    steps = {x.get_label(): x.get_offsets()[:, 0].tolist() for x in ax.collections}
    assert steps == {"forced": [1], "confirmed": [2, 3, 4], "may be chance": [5]}
    by_the_paper = MetricReductSelector(heuristic="metric").fit(X, y)
    assert not SelectionPathDisplay.from_estimator(by_the_paper).ax_.collections


def test_the_contributions_of_a_row(ax):
    X, y = survey()
    pipeline = make_pipeline(GranularSelector(), RoughScorecardClassifier())
    pipeline.set_output(transform="pandas")
    search = GridSearchCV(pipeline, {}, cv=2).fit(X, y)
    ContributionDisplay.from_estimator(search, X[3:4], max_features=1, ax=ax)
    selector, card = search.best_estimator_
    row = selector.transform(X[3:4])
    parts = card.contributions(row)[0]
    largest = np.abs(parts).argmax()
    widths = [bar.get_width() for bar in ax.patches]
    assert_allclose(widths, [parts[largest], parts.sum() - parts[largest]])
    labels = list(map(unbroken, ax.get_yticklabels()))
    assert labels[0].endswith(f"' = {row.iloc[0, largest]}")
    assert labels[1] == "2 more"
    with pytest.raises(ValueError, match="one row"):
        ContributionDisplay.from_estimator(search, X)


def test_a_card_without_rules_can_be_drawn(ax):
    card = RoughScorecardClassifier().fit([[1], [1]], [0, 1])
    ScorecardDisplay.from_estimator(card, ax=ax)
    ContributionDisplay.from_estimator(card, [[1]], ax=ax).figure_.canvas.draw()
    assert not ax.patches
