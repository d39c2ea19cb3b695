"""Threads, processes, clusters, and other processors."""

import gc
import multiprocessing
import os
import pickle
import sys
import tracemalloc
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import joblib
import numpy as np
import pytest
import sklearn
from numpy.testing import assert_array_equal
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import sklearn_rough as rough
from sklearn_rough import _threads
from sklearn_rough._jit import Kernel
from sklearn_rough._selection import _ensemble
from sklearn_rough._threads import count_threads

import synthetic
from processes import output, python
from tables import CLASSIFIERS, SELECTORS, mixed_frame, name_of

pytestmark = pytest.mark.slow


def fit_everything(workload):
    X, y = getattr(synthetic, workload)(4000)
    selector = rough.NeighborhoodEntropySelector(n_jobs=2).fit(X, y)
    classifier = rough.RoughRuleClassifier().fit(X[:500], y[:500])
    return selector.score_path_.tolist(), classifier.to_json()


WORK = ["discrete", "numeric", "incomplete"]


def test_fits_from_several_threads():
    with ThreadPoolExecutor(6) as pool:
        results = list(pool.map(fit_everything, WORK * 2))
    assert results == list(map(fit_everything, WORK)) * 2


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
        LocalCluster(n_workers=2, threads_per_worker=3, **local) as cluster,
        Client(cluster),
        joblib.parallel_config(backend="dask"),
    ):
        assert count_threads(None) == count_threads(-1) == joblib.cpu_count()
        with get_task_stream() as tasks:
            assert_array_equal(ensemble.fit(X, y).feature_importances_, importances)
        assert len({task["worker"] for task in tasks.data}) == 2
        assert_array_equal(search.fit(X, y).cv_results_["mean_test_score"], scores)


def test_each_kernel_has_one_signature(tmp_path):
    X, y = mixed_frame(1500)
    for table in (X, X[["plan", "active"]], np.arange(1500)[:, None] % [300, 7, 11]):
        for make in SELECTORS + CLASSIFIERS:
            fitted = make(epsilon="auto" if table is X else 0).fit(table, y)
        rough.KnowledgeDistanceSelector().fit(table)
        # What joblib hands to a worker is read-only.
        joblib.dump((rough.DecisionTable(table, y), fitted), tmp_path / "stored")
        mapped, fitted = joblib.load(tmp_path / "stored", mmap_mode="r")
        assert mapped.split_core() == rough.DecisionTable(table, y).split_core()
        assert len(fitted.predict(table)) == len(y)
    kernels = [x for x in gc.get_objects() if type(x) is Kernel and x.compiled]
    assert len(kernels) > 10
    assert [x.name for x in kernels if len(x.compiled.signatures) != 1] == []


def test_kernels_agree_with_the_jit_off():
    code = "import test_parallel as t; print(t.small_fits())"
    path = os.pathsep.join(sys.path)
    assert output(python(code, NUMBA_DISABLE_JIT="1", PYTHONPATH=path)) == small_fits()


def small_fits():
    X, y = mixed_frame(60)
    tables = X, X[["plan", "active"]], np.arange(60)[:, None] % [30, 7, 2]
    paths = [
        rough.MetricReductSelector().fit(x, y).score_path_.tolist() for x in tables
    ]
    return repr((paths, rough.RoughRuleClassifier().fit(X, y).export_text()))


def test_n_jobs_follows_joblib(monkeypatch):
    monkeypatch.setattr(_threads, "cpu_count", lambda: 8)
    assert [count_threads(n) for n in (None, 3, -1, -2, -99)] == [1, 3, 8, 7, 1]
    seen, run = [], _ensemble._run
    monkeypatch.setattr(_ensemble, "_run", lambda *x: seen.append(x[1]) or run(*x))
    with joblib.parallel_config(n_jobs=3):
        assert [count_threads(n) for n in (None, 2)] == [3, 2]
        rough.ReductEnsembleSelector(n_estimators=4).fit(*mixed_frame())
    assert seen == [3]


def test_threads_in_a_daemon_process():
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.apply(count_threads, [2]) == 2
        assert pool.apply(fit_everything, ["discrete"]) == fit_everything("discrete")


def test_a_fit_in_a_thread_that_outlives_the_main_one():
    code = (
        "import threading, test_parallel as t; threading.Thread(target=lambda: "
        "(threading.main_thread().join(), print(t.fit_everything('numeric')[0]))"
        ").start()"
    )
    printed = output(python(code, PYTHONPATH=os.pathsep.join(sys.path)))
    assert printed == str(fit_everything("numeric")[0])


def test_kernels_compiled_for_a_generic_processor_agree():
    code = "import test_parallel as t; print(t.hash_of_fits())"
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
    X, y = synthetic.numeric(20_000, 15)
    selector = rough.MetricReductSelector(epsilon=0.4)
    selector.fit(X[:2000, :4], y[:2000])
    tracemalloc.start()
    with sklearn.config_context(working_memory=4):
        selector.fit(X[:, :4], y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert selector.full_score_ > 0.2  # so there are 80 million conflicting pairs
    assert peak < len(y) ** 2 / 8 / 3  # far less than a bit for each pair
