"""Count the false columns that GranularSelector confirms, on the tables of planted.py.

    python examples/benchmarks/false_discoveries.py [--runs 200] [--plot FILE.png]
    python examples/benchmarks/false_discoveries.py --peers [--runs 20]

The second compares with integrated path stability selection and with Boruta, if they
are installed: ``pip install ipss Boruta``.
"""

import argparse
import time
import warnings
from importlib.util import find_spec

import numpy as np
import pandas as pd
import planted
from joblib import Parallel, delayed
from sklearn.ensemble import RandomForestClassifier

from sklearn_rough import GranularSelector

import suite

RATES = np.arange(1, 51) / 100
PRINTED_RATES = (0.05, 0.1, 0.2)
COMPARED_RATE = 0.1


def granular(table):
    return GranularSelector().fit(table.X, table.y, **table.fit_params or {}).q_values_


def as_numbers(X):
    """Return a table as the peers need it: categories as codes, and gaps filled."""
    X = pd.DataFrame(suite.as_codes(pd.DataFrame(X)))
    return X.fillna(X.median()).fillna(0).to_numpy()


def boruta(table):
    """Boruta has no rate. What it confirms gets a q-value of 0, and the rest of 1."""
    from boruta import BorutaPy

    forest = RandomForestClassifier(max_depth=5)
    selector = BorutaPy(forest, n_estimators=100, max_iter=50, random_state=0)
    return 1.0 - selector.fit(as_numbers(table.X), table.y.astype(int)).support_


def stability_selection(table):
    from ipss import ipss

    X = as_numbers(table.X)
    found = ipss(X, table.y.astype(int), selector="gb")["q_values"]
    return np.array([found.get(j, 1) for j in range(X.shape[1])])


def run(method, make, seed):
    """Return the shares of false columns and of real ones found, at each rate."""
    warnings.simplefilter("ignore")
    table = make(np.random.default_rng(seed))
    start = time.perf_counter()
    q_values = method(table)
    seconds = time.perf_counter() - start
    is_chosen = q_values <= RATES[:, None]
    n_chosen, n_real = is_chosen.sum(axis=1), is_chosen[:, table.real].sum(axis=1)
    false = (n_chosen - n_real) / np.maximum(n_chosen, 1)
    found = n_real / len(table.real) if len(table.real) else np.nan
    return pd.DataFrame(
        {"rate": RATES, "false": false, "found": found, "seconds": seconds}
    )


def runs_by_rate(method, make, n_runs):
    jobs = (delayed(run)(method, make, seed) for seed in range(n_runs))
    return pd.concat(Parallel(-1)(jobs)).groupby("rate")


def calibration(n_runs, plot_file):
    rows, curves = {}, {}
    for name, make in planted.TABLES.items():
        runs = runs_by_rate(granular, make, n_runs)
        false, error = runs["false"].mean(), runs["false"].sem()
        rows[name] = {
            f"false at {rate}": f"{false[rate]:.3f} ± {error[rate]:.3f}"
            for rate in PRINTED_RATES
        }
        rows[name][f"found at {COMPARED_RATE}"] = runs["found"].mean()[COMPARED_RATE]
        curves[name] = false
    suite.print_table(pd.DataFrame(rows).T)
    if plot_file:
        plot(pd.DataFrame(curves).loc[: max(PRINTED_RATES)], plot_file)


def plot(curves, file):
    import matplotlib.pyplot as plt

    figure, ax = plt.subplots(figsize=(8, 5.8), layout="constrained")
    ax.axline((0, 0), slope=1, color="black", label="the promise")
    for i, (name, false) in enumerate(curves.items()):
        style = ("-", "--", ":")[i // 10]
        ax.plot(false, color=f"C{i % 10}", linestyle=style, label=name)
    ax.set(xlabel="alpha", ylabel="observed share of false columns")
    ax.set(xlim=(0, curves.index.max()), ylim=(0, 1.15 * curves.index.max()))
    figure.legend(loc="outside right center", frameon=False, fontsize="small")
    figure.savefig(file, dpi=100)


def comparison(n_runs):
    """Compare at one nominal rate, and at the same observed rate."""
    methods = {"ours": granular}
    if find_spec("ipss"):
        methods["IPSS"] = stability_selection
    if find_spec("boruta"):
        methods["Boruta"] = boruta
    rows = {}
    for name, make in planted.PLAIN.items():
        for label, method in methods.items():
            count = max(n_runs // 3, 1) if method is boruta else n_runs  # it is slow
            means = runs_by_rate(method, make, count).mean()
            honest = means[means["false"] <= COMPARED_RATE]
            rows[f"{name}, {label}"] = {
                "false": means["false"][COMPARED_RATE],
                "found": means["found"][COMPARED_RATE],
                "found at that observed rate": max(honest["found"], default=0.0),
                "seconds": means["seconds"].mean(),
            }
    suite.print_table(pd.DataFrame(rows).T)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, help="how many tables of each kind")
    parser.add_argument("--plot", help="where to save observed against nominal rates")
    parser.add_argument("--peers", action="store_true", help="compare with peers")
    args = parser.parse_args()
    # Each worker loads its kernels in a first fit, which is not timed.
    runs_by_rate(granular, planted.two_classes, 8)
    if args.peers:
        comparison(args.runs or 20)
    else:
        calibration(args.runs or 200, args.plot)


if __name__ == "__main__":
    main()
