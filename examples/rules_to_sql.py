"""Review a scorecard, change it, and run it in a database."""

import duckdb
import pandas as pd
from sklearn.model_selection import train_test_split

from sklearn_rough import Condition, RoughScorecardClassifier, Rule
from sklearn_rough.datasets import make_customers

X, y = make_customers()
X_train, X_new, y_train, y_new = train_test_split(X, y, random_state=0)
card = RoughScorecardClassifier(max_rules=6).fit(X_train, y_train)
print(pd.DataFrame(card.evaluate(X_new, y_new))[["expected", "confidence"]].round(2))

# Age may not be used, and the reviewer has a rule to add.
allowed = [x for x in card.rules_ if all(c.feature != "age" for c in x.conditions)]
own = Rule([Condition.on("contract", "==", "two years")], "stays")
card = card.with_rules([*allowed, own], X_train, y_train)
print(card.export_text())

scored = duckdb.sql(card.to_sql("X_new")).df()
print("The database agrees:", (scored["prediction"] == card.predict(X_new)).all())
