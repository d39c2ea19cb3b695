"""Threads, processes, clusters, and the compile cache."""

import _thread
import gc
import multiprocessing
import os
import pickle
import shutil
import subprocess
import sys
import threading
import tracemalloc
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import joblib
import numpy as np
import pytest
import sklearn
from numpy.testing import assert_array_equal
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import sklearn_rough as rough
from sklearn_rough._threads import Threads

import workloads
from tables import CLASSIFIERS, SELECTORS, mixed_frame, name_of

SMALL_FIT = (
    "import sklearn_rough as r; "
    "X = [[0, 0], [0, 1], [1, 0], [1, 1]]; "
    "print(r.MetricReductSelector().fit(X, [0, 1, 0, 1]).reduct_)"
)


def python(code, cwd=None, **environment):
    command, pipe = [sys.executable, "-c", code], subprocess.PIPE
    return subprocess.Popen(
        command, stdout=pipe, text=True, cwd=cwd, env=os.environ | environment
    )


def output(process):
    text = process.communicate()[0]
    assert process.returncode == 0
    return text.strip()


def fit_everything(workload):
    X, y = getattr(workloads, workload)(4000)
    selector = rough.NeighborhoodEntropySelector(n_jobs=2).fit(X, y)
    return selector.score_path_.tolist(), rough.RoughRuleClassifier().fit(
        X[:500], y[:500]
    ).to_json()


WORK = ["discrete", "numeric", "incomplete"]


def test_fits_from_several_threads():
    with ThreadPoolExecutor(6) as pool:
        assert (
            list(pool.map(fit_everything, WORK * 2))
            == list(map(fit_everything, WORK)) * 2
        )


@pytest.mark.filterwarnings("ignore:This process.*is multi-threaded")
@pytest.mark.parametrize(
    "method", sorted({"fork", "spawn"} & {*multiprocessing.get_all_start_methods()})
)
def test_fits_in_workers_after_a_fit_in_the_parent(method):
    expected = list(map(fit_everything, WORK))
    with ProcessPoolExecutor(2, multiprocessing.get_context(method)) as pool:
        assert list(pool.map(fit_everything, WORK, timeout=240)) == expected


def test_a_dask_cluster():
    from distributed import Client, LocalCluster, get_task_stream

    X, y = mixed_frame()
    ensemble = rough.ReductEnsembleSelector(n_estimators=40, random_state=0)
    pipeline = make_pipeline(
        rough.NeighborhoodEntropySelector(), rough.RoughRuleClassifier()
    )
    grid = {"neighborhoodentropyselector__epsilon": [0.05, 0.2]}
    search = GridSearchCV(pipeline, grid, cv=3, error_score="raise")
    importances = ensemble.fit(X, y).feature_importances_
    scores = search.fit(X, y).cv_results_["mean_test_score"]
    local = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "worker_dashboard_address": "127.0.0.1:0",
    }
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster,
        Client(cluster),
        joblib.parallel_config(backend="dask"),
    ):
        with get_task_stream() as tasks:
            assert_array_equal(ensemble.fit(X, y).feature_importances_, importances)
        assert len({task["worker"] for task in tasks.data}) == 2
        assert_array_equal(search.fit(X, y).cv_results_["mean_test_score"], scores)


def test_nowhere_to_write(tmp_path):
    # Permissions do not bind root, so files stand where the folders would be made.
    copy = tmp_path / "sklearn_rough"
    shutil.copytree(
        Path(rough.__file__).parent, copy, ignore=shutil.ignore_patterns("__pycache__")
    )
    for package in copy.rglob("__init__.py"):
        package.with_name("__pycache__").touch()
    nowhere = str(copy / "__init__.py" / "folder")
    variables = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], nowhere)
    printed = output(python(SMALL_FIT + "; print(r.__file__)", tmp_path, **variables))
    assert printed.splitlines() == ["[1]", str(copy / "__init__.py")]
    assert not list(tmp_path.rglob("*.nbi"))


def test_two_processes_fill_the_cache_together_with_only_what_they_need(tmp_path):
    cache = {"NUMBA_CACHE_DIR": str(tmp_path)}
    assert [output(p) for p in [python(SMALL_FIT, **cache) for _ in range(2)]] == [
        "[1]"
    ] * 2
    stored = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.nbc")}
    assert {path.name.split(".")[0] for path in stored} == {
        "_partition_kernels",
        "_terms",
    }
    assert output(python(SMALL_FIT, **cache)) == "[1]"
    assert {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.nbc")} == stored


def test_each_kernel_has_one_signature():
    X, y = mixed_frame(1500)
    for table in (X, X[["plan", "active"]], np.arange(1500)[:, None] % [300, 7, 11]):
        for make in SELECTORS + CLASSIFIERS:
            make(epsilon="auto" if table is X else 0).fit(table, y)
        rough.KnowledgeDistanceSelector().fit(table)
        rough.DecisionTable(table, y).split_core()
    kernels = [
        x
        for x in gc.get_objects()
        if type(x).__name__ == "CPUDispatcher"
        and x.__module__.startswith("sklearn_rough")
        and not x.targetoptions.get("no_cpython_wrapper")
    ]
    assert len(kernels) > 10
    assert {x.__name__: len(x.signatures) for x in kernels} == {
        x.__name__: 1 for x in kernels
    }


def test_kernels_compiled_for_a_generic_processor_agree():
    code = "import test_deployment as t; print(t.hash_of_fits())"
    path = os.pathsep.join(sys.path)
    generic = python(
        code, NUMBA_CPU_NAME="generic", NUMBA_CPU_FEATURES="", PYTHONPATH=path
    )
    assert output(generic) == hash_of_fits()


def hash_of_fits():
    return joblib.hash(repr(list(map(fit_everything, WORK))))


def test_a_pickle_loads_in_a_new_process(tmp_path):
    X, y = mixed_frame()
    pipelines = [
        make_pipeline(make(), rough.RoughRuleClassifier()).fit(X, y)
        for make in SELECTORS
    ]
    (tmp_path / "stored").write_bytes(pickle.dumps((pipelines, X)))
    code = (
        "import pickle; pipelines, X = pickle.load(open('stored', 'rb')); "
        "print([p.predict_proba(X).tolist() for p in pipelines])"
    )
    assert output(python(code, tmp_path)) == str(
        [p.predict_proba(X).tolist() for p in pipelines]
    )


@pytest.mark.parametrize("make", [*SELECTORS, rough.RoughRuleClassifier], ids=name_of)
def test_a_pickle_holds_no_copy_of_the_table(make):
    X, y = mixed_frame(5000)
    stored = pickle.dumps(make().fit(X, y))
    assert len(stored) < 4000
    assert b"Oslo" not in stored


def test_a_dense_relation_takes_memory_linear_in_the_rows():
    X, y = workloads.numeric(20_000, 15)
    selector = rough.MetricReductSelector(epsilon=0.4)
    selector.fit(X[:2000, :4], y[:2000])
    tracemalloc.start()
    with sklearn.config_context(working_memory=4):
        selector.fit(X[:, :4], y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert selector.full_score_ > 0.2  # so there are 80 million conflicting pairs
    assert peak < len(y) ** 2 / 8 / 3  # far less than a bit for each pair


def test_an_interrupt_stops_all_threads():
    done, interrupted = [], threading.Event()

    def task(item):
        if threading.current_thread() is threading.main_thread():
            interrupted.set()
            _thread.interrupt_main()
        interrupted.wait(10)
        threading.Event().wait(0.001)
        done.append(item)

    with pytest.raises(KeyboardInterrupt):
        Threads(3).map(task, range(5000), work=10**9)
    assert len(done) < 2500
