"""What other rough-set libraries give on some small tables."""

import json
from pathlib import Path

import numpy as np
from sklearn.datasets import load_iris, load_wine

RESULTS = json.loads((Path(__file__).parent / "peers" / "results.json").read_text())


def load(name):
    if name in ("iris", "wine"):
        return {"iris": load_iris, "wine": load_wine}[name](return_X_y=True)
    rows = RESULTS["tables"][name]
    X = np.array([row[:-1] for row in rows], float if name == "toy" else object)
    return X, np.array([row[-1] for row in rows])
