"""Count the false columns that GranularSelector confirms, on the tables of planted.py.

    python examples/benchmarks/false_discoveries.py [--runs 200] [--plot FILE.png]
    python examples/benchmarks/false_discoveries.py --ipss [--runs 20]

The second compares with integrated path stability selection: ``pip install ipss``.
"""

import argparse
import time
import warnings

import numpy as np
import pandas as pd
import planted
from joblib import Parallel, delayed

from sklearn_rough import GranularSelector

import suite

RATES = np.arange(1, 51) / 100
PRINTED_RATES = (0.05, 0.1, 0.2)
COMPARED_RATE = 0.1


def granular(table):
    return GranularSelector().fit(table.X, table.y, **table.fit_params or {}).q_values_


def stability_selection(table):
    from ipss import ipss

    X = pd.DataFrame(suite.as_codes(pd.DataFrame(table.X)))
    X = X.fillna(X.median()).fillna(0).to_numpy()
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
    found = n_real / len(table.real)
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

    figure, ax = plt.subplots(figsize=(7.5, 4.5), layout="constrained")
    ax.axline((0, 0), slope=1, color="black", label="the promise")
    for i, (name, false) in enumerate(curves.items()):
        ax.plot(
            false, color=f"C{i % 10}", linestyle="--" if i >= 10 else "-", label=name
        )
    ax.set(xlabel="alpha", ylabel="observed share of false columns")
    ax.set(xlim=(0, curves.index.max()), ylim=(0, 1.1 * curves.index.max()))
    figure.legend(loc="outside right center", frameon=False, fontsize="small")
    figure.savefig(file, dpi=100)


def comparison(n_runs):
    """Compare at one nominal rate, and at the same observed rate."""
    rows = {}
    for name, make in planted.PLAIN.items():
        for label, method in (("ours", granular), ("IPSS", stability_selection)):
            means = runs_by_rate(method, make, n_runs).mean()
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
    parser.add_argument("--ipss", action="store_true", help="compare with IPSS")
    args = parser.parse_args()
    # Each worker loads its kernels in a first fit, which is not timed.
    runs_by_rate(granular, planted.two_classes, 8)
    if args.ipss:
        comparison(args.runs or 20)
    else:
        calibration(args.runs or 200, args.plot)


if __name__ == "__main__":
    main()
