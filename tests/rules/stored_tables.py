"""The tables behind format_1/: each is (X, y, new rows).

Release 0.1.0 wrote NAME.json from X and y, and NAME.npy from the new rows.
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


STORED = {
    "gaps": (gaps, {}),
    "rows": (lambda: (*(x[:12] for x in gaps()[:2]), gaps()[2]), {"algorithm": "rows"}),
    "spellings": (spellings, {}),
    "times": (times, {}),
}
