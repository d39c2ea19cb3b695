"""A selector on a raw frame, before an encoder and logistic regression.

Which columns it keeps is not known in advance, so they are picked by their dtype.
"""

from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from sklearn_rough import ColumnTyper, GranularSelector
from sklearn_rough.datasets import make_customers

X, y = make_customers()
encoder = make_column_transformer(
    (
        OneHotEncoder(handle_unknown="ignore"),
        make_column_selector(dtype_include="category"),
    ),
    remainder=make_pipeline(SimpleImputer(), StandardScaler()),
)
selector = GranularSelector().set_output(transform="pandas")
pipeline = make_pipeline(selector, ColumnTyper(), encoder, LogisticRegression())

print(f"AUC {cross_val_score(pipeline, X, y, scoring='roc_auc').mean():.3f}")
print("Columns:", *pipeline.fit(X, y)[0].get_feature_names_out())
