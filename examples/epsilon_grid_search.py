"""Search for the neighborhood radius, and save all six plots.

python examples/epsilon_grid_search.py [FILE.png]
"""

import sys

import matplotlib.pyplot as plt
from sklearn.datasets import load_wine
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from sklearn_rough import (
    GranularSelector,
    NeighborhoodEntropySelector,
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

X, y = load_wine(return_X_y=True, as_frame=True)
pipeline = make_pipeline(NeighborhoodEntropySelector(), RoughRuleClassifier())
grid = {"neighborhoodentropyselector__epsilon": [0.02, 0.05, 0.1, 0.2, 0.3, 0.4]}
search = GridSearchCV(pipeline.set_output(transform="pandas"), grid).fit(X, y)
print(f"Accuracy {search.best_score_:.3f} with {search.best_params_}")

selector = GranularSelector().fit(X, y)
card = RoughScorecardClassifier(max_rules=8).fit(X, y)
figure = plt.figure(figsize=(16, 13), layout="constrained")
# In subfigures, the long labels of one plot take no room from the others.
parts = figure.subfigures(3, 2, height_ratios=[5, 5, 3])
axes = [part.subplots() for part in parts.flat]
EpsilonDisplay.from_search(search, X, y, ax=axes[0])
SelectionPathDisplay.from_estimator(selector, ax=axes[1])
RuleDisplay.from_estimator(search, ax=axes[2])
ScorecardDisplay.from_estimator(card, ax=axes[3])
ImportanceDisplay.from_estimator(selector, max_features=8, ax=axes[4])
ContributionDisplay.from_estimator(card, X[:1], ax=axes[5])
path = sys.argv[1] if len(sys.argv) > 1 else "epsilon_grid_search.png"
figure.savefig(path, dpi=70)
print(f"Saved {path}")
