"""A selector before an ordinary classifier."""

from sklearn.datasets import load_wine
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sklearn_rough import GranularSelector

wine = load_wine()
selector = GranularSelector(n_features_to_select=5)
pipeline = make_pipeline(selector, StandardScaler(), LogisticRegression())

print(f"Accuracy: {cross_val_score(pipeline, wine.data, wine.target).mean():.3f}")
pipeline.fit(wine.data, wine.target)
print("Columns:", *selector.get_feature_names_out(wine.feature_names))
