"""The tables behind the format_*/ folders: each is (X, y, new rows).

NAME.json is a model fitted on X and y, and NAME.npy its probabilities on the new rows.
Each was written by the first version with that format. Never write them again.
"""

import numpy as np
import pandas as pd


def gaps():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(460, 4)).round(2), columns=list("abcd"))
    X["e"] = rng.choice(["u", "v", "w"], 460)
    y = np.where(X.a + X.b > 0.5, "p", np.where((X.c > 0) & (X.e != "u"), "q", "r"))
    new = X[400:].mask(rng.random((60, 5)) < 0.4)
    return X[:400], y[:400], new


def spellings():
    """Dates as text were categories, case mattered, and a word could be a gap."""
    rng = np.random.default_rng(1)
    X = pd.DataFrame(
        {
            "day": rng.choice(["2024-01-01", "2024-02-01", "2024-03-01"], 300),
            "city": rng.choice(["Lyon", "Oslo", "Liège"], 300),
            "price": rng.choice([500, 1000, 2000], 300),
            "dose": pd.Categorical(rng.choice(np.float32([0.1, 0.2]), 300)),
        }
    )
    y = (X.day == "2024-02-01") + 2 * ((X.city != "Oslo") & (X.price > 1000))
    y += 4 * (X.dose.cat.codes == 0)
    new = X[:40].assign(
        day=np.resize(["2024-02-01", "2024-02-02", "1 Feb 2024"], 40),
        city=np.resize(["OSLO", "Oslo", "Lie\u0300ge", "Liège", "Lyon"], 40),
        price=np.resize(["2000", "2,000", "many", "500", "$2000", "n/a", "1000"], 40),
    )
    return X, y.to_numpy(), new


def times():
    hours = pd.to_timedelta(np.arange(90) * 7, "h")
    X = pd.DataFrame(
        {
            "id": np.arange(90) * 11 % 90,
            "when": pd.Timestamp("2024-03-01", tz="Asia/Tokyo") + hours,
            "took": hours[np.arange(90) * 7 % 90],
        }
    )
    y = (X.when > X.when[40]) + 2 * ((X.took > hours[29]) & (X.id > 30))
    return X, y.to_numpy(), X[::3].assign(id=X.id[::3] + 9)


def orders():
    """Gaps, text, money, dates as text and ordered categories, in three classes."""
    rng = np.random.default_rng(2)
    sizes = ["S", "M", "L"]
    price = rng.integers(100, 3000, 640)
    day = rng.integers(0, 360, 640)
    dates = pd.Timestamp("2024-01-01") + pd.to_timedelta(day, "D")
    X = pd.DataFrame(
        {
            "price": [f"${x:,.2f}" for x in price],
            "day": dates.strftime("%d/%m/%Y"),
            "city": rng.choice(["Lyon", "Oslo", "Liège", "Pune", "?"], 640),
            "size": pd.Categorical(rng.choice(sizes, 640), sizes, ordered=True),
            "rating": np.where(rng.random(640) < 0.2, np.nan, rng.integers(1, 6, 640)),
        }
    )
    is_returned = (price > 1500) & X.city.isin(["Lyon", "Liège"])
    is_late = X.rating.isna() | ((day > 180) & (X["size"] > "S"))
    y = np.select([is_returned, is_late], ["returned", "late"], "fine")
    new = X[600:].replace({"Lyon": "LYON", "Pune": "Lima"})
    return X[:600], y[:600], new.mask(rng.random(new.shape) < 0.25)


def first_rows(table, n):
    X, y, new = table()
    return X[:n], y[:n], new


def grades():
    """Three ordered classes, from a gain, a cost and an ordered category."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(0, 5, (90, 3)), columns=["income", "debt", "job"])
    total = X.income - X.debt + X.job // 2 + rng.normal(size=90) / 2
    X["job"] = pd.Categorical.from_codes(X.job // 2, ["no", "part", "full"], True)
    y = pd.cut(total, [-9, 0, 2, 9], labels=["poor", "fair", "good"])
    return X[:60], y[:60], X[60:].mask(rng.random((30, 3)) < 0.1)


# The table of each stored model. Those named "rows" have algorithm="rows".
STORED = {
    "format_1/gaps": gaps,
    "format_1/rows": lambda: first_rows(gaps, 12),
    "format_1/spellings": spellings,
    "format_1/times": times,
    "format_2/scorecard": orders,
    "format_2/covering": orders,
    "format_2/list": orders,
    "format_2/rows": lambda: first_rows(orders, 12),
    # From with_rules, with a rule that meets no row and one that is always wrong.
    "format_2/edited": orders,
    "format_2/times": times,
    # format_1/spellings.json, opened and stored again.
    "format_2/spellings": spellings,
    "format_3/scorecard": orders,
    "format_3/covering": orders,
    "format_3/domlem": grades,
    "format_3/rows": lambda: first_rows(orders, 12),
}
