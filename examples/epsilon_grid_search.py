"""Search for the neighborhood radius, and save four plots of the result.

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
    EpsilonDisplay,
    RuleDisplay,
    ScorecardDisplay,
    SelectionPathDisplay,
)

X, y = load_wine(return_X_y=True, as_frame=True)
pipeline = make_pipeline(NeighborhoodEntropySelector(), RoughRuleClassifier())
grid = {"neighborhoodentropyselector__epsilon": [0.02, 0.05, 0.1, 0.2, 0.3, 0.4]}
search = GridSearchCV(pipeline.set_output(transform="pandas"), grid).fit(X, y)
print(f"Accuracy {search.best_score_:.3f} with {search.best_params_}")

figure, axes = plt.subplots(2, 2, figsize=(14, 10), layout="constrained")
EpsilonDisplay.from_search(search, X, y, ax=axes[0, 0])
SelectionPathDisplay.from_estimator(GranularSelector().fit(X, y), ax=axes[0, 1])
RuleDisplay.from_estimator(search, ax=axes[1, 0])
card = RoughScorecardClassifier(max_rules=8).fit(X, y)
ScorecardDisplay.from_estimator(card, ax=axes[1, 1])
path = sys.argv[1] if len(sys.argv) > 1 else "epsilon_grid_search.png"
figure.savefig(path, dpi=80)
print(f"Saved {path}")
