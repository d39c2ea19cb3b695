"""A selector before gradient boosting, which gets its categories as categories.

LightGBM's LGBMClassifier can take the place of the last step.
"""

from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from sklearn_rough import ColumnTyper, GranularSelector
from sklearn_rough.datasets import make_customers

X, y = make_customers()
selector = GranularSelector().set_output(transform="pandas")
pipeline = make_pipeline(
    selector, ColumnTyper(), HistGradientBoostingClassifier(max_depth=2)
)

print(f"AUC {cross_val_score(pipeline, X, y, scoring='roc_auc').mean():.3f}")
print("Categorical:", pipeline.fit(X, y)[-1].is_categorical_)
