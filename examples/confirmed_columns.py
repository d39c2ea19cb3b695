"""Report which columns are real, and how often a resample finds each of them."""

import numpy as np
import pandas as pd

from sklearn_rough import GranularSelector
from sklearn_rough.datasets import make_customers

X, y = make_customers()
X, y = X[:600].drop(columns="customer_id"), y[:600]
selector = GranularSelector(alpha=0.1).fit(X, y)

# A q-value says whether a column is real. Its stability says how surely it is found.
# Halves are drawn without replacement, so they make it look lower than it is.
rng = np.random.default_rng(0)
halves = (rng.choice(len(X), len(X) // 2, replace=False) for _ in range(50))
q_values = [GranularSelector().fit(X.iloc[i], y.iloc[i]).q_values_ for i in halves]

report = pd.DataFrame(selector.report()).set_index("feature")
report["stability"] = np.mean(np.array(q_values) <= selector.alpha, axis=0)
print(report.sort_values("q_value")[["q_value", "stability", "reason"]].to_string())
print("Confirmed:", selector.get_feature_names_out().tolist())
