"""Fit on a Parquet table of three times the workers' memory, with one worker and two.

    python examples/benchmarks/cluster.py

The table is the discrete workload in 64-bit integers. Each worker has one thread.
A million rows that the workers hold are also fitted, beside the same rows in memory.
"""

import tempfile
import time

import dask.dataframe as dd
import numpy as np
import pandas as pd
from distributed import Client, wait

from sklearn_rough import DecisionTable, GranularSelector, MetricReductSelector

import suite
import workloads

MEMORY_LIMIT = 700e6  # bytes for each worker, of which its imports take about half
PART_ROWS = 100_000
LOCAL = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}


def write(folder):
    n_parts = int(np.ceil(3 * MEMORY_LIMIT / (51 * 8 * PART_ROWS)))
    for part in range(n_parts):
        X, y = workloads.discrete(PART_ROWS, seed=part)
        frame = pd.DataFrame(X).add_prefix("x").assign(y=y)
        frame.to_parquet(f"{folder}/{part}.parquet")
    print(
        f"{n_parts * PART_ROWS:,} rows, {n_parts * frame.values.nbytes / 1e9:.1f} GB\n"
    )


def seconds_to_fit(selector, table):
    start = time.perf_counter()
    selector.fit(table.drop(columns="y"), table["y"])
    return time.perf_counter() - start


def larger_than_memory(folder, n_workers):
    selectors = GranularSelector(), MetricReductSelector()
    with Client(n_workers=n_workers, memory_limit=MEMORY_LIMIT, **LOCAL):
        times = [seconds_to_fit(x, dd.read_parquet(folder)) for x in selectors]
    frame = pd.read_parquet(folder).astype(np.int8)
    in_memory = DecisionTable(frame.drop(columns="y"), frame["y"], n_jobs=-1)
    assert in_memory.is_reduct(list(selectors[1].get_feature_names_out()), "metric")
    for selector, seconds in zip(selectors, times, strict=True):
        yield [type(selector).__name__, f"Parquet, {n_workers} worker(s)", seconds]


def against_memory():
    X, y = workloads.discrete(10 * PART_ROWS)
    frame = pd.DataFrame(X).add_prefix("x").assign(y=y)
    with Client(n_workers=2, **LOCAL):
        held = dd.from_pandas(frame, npartitions=10).persist()
        wait(held)
        for selector in (GranularSelector(n_jobs=-1), MetricReductSelector(n_jobs=-1)):
            for place, table in [("in memory", frame), ("on 2 workers", held)]:
                seconds = min(seconds_to_fit(selector, table) for _ in range(3))
                yield [type(selector).__name__, f"a million rows {place}", seconds]


if __name__ == "__main__":
    rows = list(against_memory())
    with tempfile.TemporaryDirectory() as folder:
        write(folder)
        for n_workers in (2, 1):
            rows += larger_than_memory(folder, n_workers)
    header = ["Selector", "Table", "Seconds"]
    suite.print_table(pd.DataFrame(rows, columns=header).set_index("Selector"))
