"""Learn rules from a table with text and gaps, explain them, and store them."""

import numpy as np
import pandas as pd

from sklearn_rough import RoughRuleClassifier

# Made-up loan decisions, with 3% of the labels flipped and 10% of the cells lost.
rng = np.random.default_rng(0)
X = pd.DataFrame(
    {
        "income": rng.gamma(5, 9000, 1000).round(-2),
        "job": rng.choice(["employed", "self-employed", "none"], 1000),
        "defaults": rng.poisson(0.4, 1000),
        "region": rng.choice(["north", "south", "east"], 1000),
    }
)
granted = (X["defaults"] == 0) & ((X["job"] == "employed") | (X["income"] > 50_000))
y = np.where(granted ^ (rng.random(1000) < 0.03), "grant", "refuse")
X = X.mask(rng.random(X.shape) < 0.1)

classifier = RoughRuleClassifier().fit(X, y)
print(classifier.export_text(), end="\n\n")

applicants = pd.DataFrame(
    [[72_000, "none", 0, "west"], [None, "employed", None, "north"]], columns=X.columns
)
for explanation in classifier.explain(applicants):
    print(explanation, end="\n\n")

restored = RoughRuleClassifier.from_json(classifier.to_json())
print("From JSON:", *restored.predict(applicants))
