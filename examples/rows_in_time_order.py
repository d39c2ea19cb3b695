"""Two series that drift look related, however independent they are."""

import warnings

import numpy as np
import pandas as pd
from sklearn.linear_model import Ridge
from sklearn.model_selection import TimeSeriesSplit, cross_val_score
from sklearn.pipeline import make_pipeline

from sklearn_rough import GranularSelector

# Made-up days. Sales follow the discount, and drift. The 20 indices only drift.
rng = np.random.default_rng(0)
days = pd.date_range("2020-01-01", periods=1500)
X = pd.DataFrame(rng.normal(size=(1500, 20)).cumsum(axis=0), days).add_prefix("index ")
X["discount"] = rng.normal(size=1500)
y = X["discount"] + 0.2 * rng.normal(size=1500).cumsum() + rng.normal(size=1500)

# The q-values notice the drift by themselves, if the rows are left in their order.
with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    selector = GranularSelector().fit(X, y)
print("Warning:", caught[0].message)
print("Kept without groups:", len(selector.reduct_), "columns")
print("Confirmed:", X.columns[selector.q_values_ <= 0.1].tolist())

# The search needs to be told. A period should be longer than the series' memory.
selector.fit(X, y, groups=days.year)
print("Kept with a group for each year:", selector.get_feature_names_out().tolist())

# A random walk never forgets, but its changes are independent. Test on later rows.
changes, target = X.diff()[1:], y.diff()[1:]
pipeline = make_pipeline(GranularSelector(alpha=0.1), Ridge())
scores = cross_val_score(pipeline, changes, target, cv=TimeSeriesSplit())
print(f"R² of the daily changes, on later days: {scores.mean():.2f}")
