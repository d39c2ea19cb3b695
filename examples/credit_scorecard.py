"""Take a scorecard to the lending trade's scale, give reasons, and check for drift."""

import numpy as np
import pandas as pd

from sklearn_rough import RoughScorecardClassifier

# A score of 600 stands for odds of 50 to 1 that a loan is repaid. 20 more double them.
BASE_SCORE, BASE_ODDS, POINTS_TO_DOUBLE = 600, 50, 20
FACTOR = POINTS_TO_DOUBLE / np.log(2)
OFFSET = BASE_SCORE - FACTOR * np.log(BASE_ODDS)
CUT_OFF = 540


def make_loans(n_rows, seed, cost_of_renting=0.8):
    """Make up some loans, and whether each was repaid."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "income": rng.lognormal(10.6, 0.4, n_rows).round(-2),
            "debt_ratio": rng.beta(2, 5, n_rows).round(2),
            "late_payments": rng.poisson(0.5, n_rows),
            "home": rng.choice(["own", "mortgage", "rent"], n_rows),
            "branch": rng.choice(list("ABCDEF"), n_rows),
        }
    )
    log_odds = 4.5 + 1.5 * (np.log(X["income"]) - 10.6) - 3.5 * X["debt_ratio"]
    log_odds -= 0.8 * X["late_payments"] + cost_of_renting * (X["home"] == "rent")
    return X, log_odds + rng.logistic(size=n_rows) > 0


X, repaid = make_loans(10_000, seed=0)
card = RoughScorecardClassifier(max_rules=8, max_conditions=1).fit(X, repaid)

# The card's points are log odds of repaying, so the trade's are a multiple of them.
rules = pd.DataFrame(card.rules_.to_records())
rules["score"] = FACTOR * rules["points"] * np.where(rules["decision"], 1, -1)
start = OFFSET + FACTOR * (card.intercept_[1] - card.intercept_[0])
print(f"Every applicant starts at {start:.0f}.")
print(rules.sort_values("conditions")[["conditions", "score"]].round().to_string())

# The reasons for a refusal are the columns that cost most, against the average row.
applicants, _ = make_loans(12, seed=1)
scores = OFFSET + FACTOR * card.decision_function(applicants)
parts = pd.DataFrame(FACTOR * card.contributions(applicants), columns=X.columns)
for row in np.flatnonzero(scores < CUT_OFF):
    worst = parts.iloc[row].nsmallest(2)
    reasons = ", ".join(f"{name} ({x:.0f})" for name, x in worst[worst < 0].items())
    print(f"Applicant {row} scores {scores[row]:.0f}, and is refused for: {reasons}")

# A year later, renters repay less often. That shows in the rules that they can meet. A
# rule has drifted if its confidence is over three standard errors from the expected
# one. Both figures have an error, hence the 2.
X_later, repaid_later = make_loans(10_000, seed=2, cost_of_renting=1.3)
later = pd.DataFrame(card.evaluate(X_later, repaid_later)).set_index("conditions")
n_matched = later["support"] / later["confidence"]
errors = np.sqrt(2 * later["expected"] * (1 - later["expected"]) / n_matched)
later["errors away"] = (later["confidence"] - later["expected"]) / errors
drifted = later[later["errors away"].abs() > 3]
print("Drifted:")
print(drifted[["expected", "confidence", "errors away"]].round(2).to_string())
