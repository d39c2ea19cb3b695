"""Compare selectors at equal size, with the selection inside each fold."""

from sklearn.datasets import make_classification
from sklearn.feature_selection import SelectKBest
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

import sklearn_rough as rough

SIZE = 5
X, y = make_classification(
    800, 30, n_informative=5, n_redundant=0, n_clusters_per_class=4, random_state=0
)
selectors = {
    "no selection": "passthrough",
    "F test": SelectKBest(k=SIZE),
    "metric reduct": rough.MetricReductSelector(n_features_to_select=SIZE),
    "entropy reduct": rough.NeighborhoodEntropySelector(n_features_to_select=SIZE),
    "knowledge distance": rough.KnowledgeDistanceSelector(n_features_to_select=SIZE),
    "positive region": rough.PositiveRegionSelector(n_features_to_select=SIZE),
    "ensemble": rough.ReductEnsembleSelector(n_features_to_select=SIZE, random_state=0),
}
for name, selector in selectors.items():
    scores = cross_val_score(make_pipeline(selector, KNeighborsClassifier()), X, y)
    print(f"{name:20} {scores.mean():.3f} +- {scores.std():.3f}")
