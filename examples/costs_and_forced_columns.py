"""Keep a column whatever it is worth, and prefer the cheap ones."""

from sklearn_rough import GranularSelector
from sklearn_rough.datasets import make_customers

selector = GranularSelector(force_features=["age"], feature_costs={"monthly_fee": 20})
print(selector.fit(*make_customers()).report())
