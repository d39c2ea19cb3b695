"""Fit on a Parquet table of three times the workers' memory, with one worker and two.

    python examples/benchmarks/cluster.py

The table is the discrete workload in 64-bit integers. Each worker has one thread.
"""

import tempfile
import time

import dask.dataframe as dd
import numpy as np
import pandas as pd
from distributed import Client

from sklearn_rough import GranularSelector, MetricReductSelector

import suite
import workloads

MEMORY_LIMIT = 700e6  # bytes for each worker, of which its imports take about half
PART_ROWS = 100_000


def write(folder):
    n_parts = int(np.ceil(3 * MEMORY_LIMIT / (51 * 8 * PART_ROWS)))
    for part in range(n_parts):
        X, y = workloads.discrete(PART_ROWS, seed=part)
        frame = pd.DataFrame(X).add_prefix("x").assign(y=y)
        frame.to_parquet(f"{folder}/{part}.parquet")
    print(
        f"{n_parts * PART_ROWS:,} rows, {n_parts * frame.values.nbytes / 1e9:.1f} GB\n"
    )


def measure(folder, n_workers):
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with Client(n_workers=n_workers, memory_limit=MEMORY_LIMIT, **options):
        table = dd.read_parquet(folder)
        for selector in (GranularSelector(), MetricReductSelector()):
            start = time.perf_counter()
            selector.fit(table.drop(columns="y"), table["y"])
            seconds = time.perf_counter() - start
            print(selector, n_workers, f"{seconds:.0f} s", flush=True)
            yield [type(selector).__name__, n_workers, seconds, len(selector.reduct_)]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        write(folder)
        rows = [row for n_workers in (2, 1) for row in measure(folder, n_workers)]
    header = ["Selector", "Workers", "Seconds", "Columns"]
    suite.print_table(pd.DataFrame(rows, columns=header).set_index("Selector"))
