"""Compare selectors at each size, with the selection inside each fold, and plot it.

python examples/compare_selectors.py [FILE.png]
"""

import sys

import matplotlib.pyplot as plt
from sklearn.datasets import make_classification
from sklearn.feature_selection import SelectKBest
from sklearn.model_selection import ValidationCurveDisplay
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline

import sklearn_rough as rough

X, y = make_classification(
    600, 30, n_informative=5, n_redundant=0, n_clusters_per_class=4, random_state=0
)
selectors = {
    "F test": SelectKBest(),
    "evidence": rough.GranularSelector(),
    "the metric paper's search": rough.MetricReductSelector(heuristic="metric"),
    "fuzzy dependency": rough.FuzzyRoughSelector(heuristic="dependency"),
}
figure, ax = plt.subplots(layout="constrained")
for name, selector in selectors.items():
    size = "k" if isinstance(selector, SelectKBest) else "n_features_to_select"
    display = ValidationCurveDisplay.from_estimator(
        Pipeline([("select", selector), ("classify", KNeighborsClassifier())]),
        *(X, y),
        param_name=f"select__{size}",
        param_range=[2, 4, 6, 8],
        cv=3,
        score_type="test",
        ax=ax,
    )
    display.lines_[0].set_label(name)
    print(f"{name:26}", display.test_scores.mean(axis=1).round(3))
ax.set(xlabel="Columns", ylabel="Accuracy")
ax.legend()
path = sys.argv[1] if len(sys.argv) > 1 else "compare_selectors.png"
figure.savefig(path)
print(f"Saved {path}")
