"""With several rows for each person, a column that only names people looks useful."""

import numpy as np
import pandas as pd
import sklearn
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline

from sklearn_rough import GranularSelector

# Made-up patients, with 10 visits each. Only the dose and the weight matter.
rng = np.random.default_rng(0)
patient = np.arange(300).repeat(10)
names = ["weight", "height", "shoe size", "commute", "house number", "siblings"]
X = pd.DataFrame(rng.normal(size=(300, 6))[patient], columns=names)
X.insert(0, "dose", rng.normal(size=3000))
y = X["dose"] + 2 * X["weight"] + 2 * rng.normal(size=300)[patient] > 0

selector = GranularSelector()
print("Without groups:", selector.fit(X, y).get_feature_names_out().tolist())
print(
    "With groups:", selector.fit(X, y, groups=patient).get_feature_names_out().tolist()
)

with sklearn.config_context(enable_metadata_routing=True):  # to splitter and selector
    pipeline = make_pipeline(selector, LogisticRegression())
    scores = cross_val_score(
        pipeline, X, y, cv=GroupKFold(), params={"groups": patient}
    )
print(f"Accuracy on new patients: {scores.mean():.3f}")
