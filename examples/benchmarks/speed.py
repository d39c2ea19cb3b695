"""Time the selectors and their peers in one run, and record peak memory.

    python examples/benchmarks/speed.py [SECTION ...] [--PEER PYTHON ...]

Every measurement has a process of its own, so that its peak memory is its own. It
times the whole fit, warm, with n_jobs=-1, and takes the best of three where a run is
short. Peers need ``pip install lightgbm fast-select``. scikit-rough needs an
environment of its own, with scikit-rough==0.1.3 and scikit-learn==1.7.2, and so does
fuzzy-rough-learn, with numpy==1.26.4. Public sets need SKLEARN_ROUGH_DATA (see
suite.py). Whatever is absent is left out. Unix only.
"""

import argparse
import json
import os
import resource
import signal
import subprocess
import sys
import tempfile
import time
import timeit
from functools import cache, partial
from importlib.util import find_spec

import numpy as np
import pandas as pd

import suite
import workloads

THREE = ["MetricReduct", "NeighborhoodEntropy", "KnowledgeDistance"]
WITHOUT_Y = [f"{name} without y" for name in THREE[1:]]
OWN = {
    "MetricReduct": "metric",
    "NeighborhoodEntropy": "entropy",
    "KnowledgeDistance": "distance",
}
PAPERS = [f"{name}, own heuristic" for name in THREE]
PACKAGES = {"ReliefF": "fast_select", "LightGBM": "lightgbm"}
APART = ("scikit-rough", "fuzzy-rough-learn")  # each has an environment of its own
PEER_PYTHONS = {}


def by_equality(name):
    X, y = suite.load(name)
    return suite.as_codes(X).astype(int), np.unique(y, return_inverse=True)[1]


def as_array(name):
    X, y = suite.load(name)
    return X.to_numpy(), y


def many_classes(table, n):
    X, _ = table(n)
    return X, np.random.default_rng(0).integers(0, 500, n)


def one_gap(n):
    X, y = workloads.incomplete(n, 0)
    X[0, workloads.TRUE_COLUMNS[0]] = np.nan
    return X, y


def many_categories(table, n):
    X, y = table(n)
    X = pd.DataFrame(X)
    X[0] = pd.Categorical(np.random.default_rng(0).integers(0, 10_000, n))
    return X, y


def duplicates(table, n):
    """200 distinct rows, under labels that conflict."""
    X, y = table(n)
    return X[np.random.default_rng(0).integers(0, 200, n)], y


def conflicts(n):
    """A hundredth of the rows repeat others, half of them but for one of 5 columns."""
    X, y = workloads.discrete(n)
    k = n // 100
    X[:k] = X[-k:]
    X[np.arange(k // 2), np.arange(k // 2) % 5] ^= 1
    return X, y


def graded(n, n_classes):
    """Ten numbers, and ordered classes that follow four of them, with noise."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, 10))
    return X, pd.qcut(X[:, :4].sum(axis=1) + rng.normal(size=n), n_classes).codes


def shuffled(X):
    return np.random.default_rng(0).permutation(sum(X.shape))


def load(workload):
    return eval(workload, {**vars(workloads), **globals()})


def method(name, options):
    """Return a function of X and y. Imports are local: a peer has its own Python."""
    if name == "scikit-rough":
        from skrough.algorithms.reducts import (
            get_approx_reduct_greedy_heuristic as search,
        )
        from skrough.disorder_measures import gini_impurity

        return lambda X, y: search(X, y, gini_impurity, epsilon=0.0, seed=0)
    if name == "scikit-rough's bireduct":
        from skrough.algorithms.bireduct_ordering import get_bireduct_ordering_heuristic

        return lambda X, y: get_bireduct_ordering_heuristic(X, y, shuffled(X))
    if name == "fuzzy-rough-learn":
        from frlearn.feature_preprocessors import FRFS

        return FRFS(owa_weights=lambda k: np.eye(1, k)[0])
    if name == "tree":
        from sklearn.tree import DecisionTreeClassifier

        return DecisionTreeClassifier().fit
    if name == "MI":
        from sklearn.feature_selection import mutual_info_classif

        return partial(mutual_info_classif, n_jobs=-1, random_state=0)
    if name == "ReliefF":
        from fast_select import ReliefF

        return ReliefF(backend="cpu", n_jobs=-1).fit
    if name == "LightGBM":
        from lightgbm import LGBMClassifier

        return LGBMClassifier(verbose=-1).fit
    if name == "forest":
        from sklearn.ensemble import RandomForestClassifier

        return RandomForestClassifier(**options).fit
    import sklearn_rough as rough

    if name == "split_core":
        return lambda X, y: rough.DecisionTable(X, y, n_jobs=-1).split_core()
    if name == "neighborhoods":
        return lambda X, y: rough.DecisionTable(X, y, n_jobs=-1).dependency()
    if name == "dominance":
        table = partial(rough.DominanceTable, n_jobs=-1, **options)
        return lambda X, y: table(X, y).dependency()
    if name == "bireduct":
        return lambda X, y: rough.DecisionTable(X, y).bireduct(shuffled(X))
    if name.startswith("Discretizer"):
        return rough.DiscernibilityDiscretizer(n_jobs=-1, **options).fit
    short, options = name.split()[0].rstrip(","), {"n_jobs": -1, **options}
    if short.startswith("Rough"):
        return getattr(rough, short + "Classifier")(**options).fit
    if name in PAPERS:
        options["heuristic"] = OWN[short]
    selector = getattr(rough, short + "Selector")(**options)
    return (lambda X, y: selector.fit(X)) if name in WITHOUT_Y else selector.fit


def measure_here(workload, name, options):
    X, y = load(workload)
    fit = method(name, options)
    n_warm = min(len(y) // 4, 25_000)  # enough to reach the kernels of a large table
    fit(X[:n_warm], y[:n_warm])
    times = []
    while len(times) < 3 and sum(times) < 5:
        start = time.perf_counter()
        fit(X, y)
        times.append(time.perf_counter() - start)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(
        json.dumps(
            [min(times), peak / (1e9 if sys.platform == "darwin" else 1e9 / 1024)]
        )
    )


@cache
def measure(workload, name, cpu=(), **options):
    """Return the seconds of a fit, and the peak gigabytes of its whole process."""
    python = PEER_PYTHONS.get(name.removesuffix("'s bireduct"), sys.executable)
    command = [python, __file__, "--here", json.dumps([workload, name, options])]
    environment = os.environ | dict(cpu)
    done = subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout.splitlines()[-1])


def compare(
    label, workload, names, peer, peer_workload=None, peer_options=None, **options
):
    if peer.startswith(APART) and not peer.startswith(tuple(PEER_PYTHONS)):
        return
    if peer in PACKAGES and not find_spec(PACKAGES[peer]):
        return
    theirs, _ = measure(peer_workload or workload, peer, **(peer_options or {}))
    for name in names:
        ours, peak = measure(workload, name, **options)
        ratio = f"{ours / theirs:.3f}x its time"
        if peer.startswith((*APART, "ReliefF")):
            ratio = f"{theirs / ours:.1f}x faster"
        yield [
            label or workload,
            name,
            ours,
            f"{peak:.2f}",
            f"{peer}, {theirs:.3f}",
            ratio,
        ]


def rough_sets():
    yield ["Work", "Ours", "Seconds", "Peak GB", "Peer, seconds", "Ratio"]
    fuzzy, own = ["FuzzyRough"], {"heuristic": "dependency"}
    yield from compare(None, "numeric(2000, 20)", fuzzy, "fuzzy-rough-learn", **own)
    yield from compare(None, "numeric(50_000)", fuzzy, "tree")
    yield from compare(
        None, "discrete(10_000)", ["bireduct"], "scikit-rough's bireduct"
    )
    for name, options in [("Discretizer", {}), ("Discretizer, exact", {"tol": 0})]:
        yield from compare(None, "numeric(100_000)", [name], "tree", **options)
    yield from compare(None, "discrete(1_000_000)", PAPERS[:2], "scikit-rough")
    for name in ("letter", "connect-4") if suite.FOLDER else ():
        yield from compare(
            name, f"by_equality({name!r})", PAPERS[:2], "scikit-rough", epsilon=0
        )


def dominance():
    yield ["Work", "Ours", "Seconds", "Peak GB", "Peer, seconds", "Ratio"]
    for work in ("graded(100_000, 2)", "graded(100_000, 5)", "graded(1_000_000, 5)"):
        yield from compare(None, work, ["dominance"], "neighborhoods")
    for work in ("graded(100_000, 2)", "graded(100_000, 5)"):
        label = f"{work}, max_error=0.01"
        yield from compare(label, work, ["dominance"], "neighborhoods", max_error=0.01)
    yield from compare(None, "graded(100_000, 5)", ["DominanceReduct"], "MetricReduct")
    yield from compare(
        None, "graded(5000, 3)", ["RoughRule"], "RoughRule", algorithm="domlem"
    )


def peers():
    yield ["Work", "Ours", "Seconds", "Peak GB", "Peer, seconds", "Ratio"]
    yield from compare(None, "numeric(10_000)", THREE, "MI")
    yield from compare(None, "numeric(10_000)", THREE, "ReliefF")
    yield from compare(None, "numeric(100_000)", THREE, "MI")
    yield from compare(None, "incomplete(100_000)", THREE[:1], "MI", "numeric(100_000)")
    if suite.FOLDER:
        for name in ("madelon", "leukemia"):
            yield from compare(name, f"as_array({name!r})", THREE + WITHOUT_Y, "MI")
        name = "credit-approval"
        yield from compare(
            name, f"suite.load({name!r})", THREE, "forest", f"by_codes({name!r})"
        )
    yield from compare(
        None, "numeric(100_000)", ["ReductEnsemble"], "forest", None, {"n_jobs": -1}
    )
    yield from compare(None, "conflicts(1_000_000)", ["split_core"], "MetricReduct")


def scale():
    yield ["Work", "Ours", "Seconds", "Peak GB", "Peer, seconds", "Ratio"]
    selectors = ["Granular", "ReductEnsemble", *THREE[:2]]
    yield from compare(None, "numeric(1_000_000)", selectors, "LightGBM")
    names = [*selectors, "RoughScorecard", "RoughRule"]
    yield from compare(None, "numeric(100_000)", names, "LightGBM")
    words = "bag_of_words(20_000, 50_000)"
    yield from compare(None, words, ["Granular"], "LightGBM", n_features_to_select=50)


def grid():
    yield ["Work", "Ours", "Seconds", "Peak GB", "Peer, seconds", "Ratio"]
    for epsilon in ("auto", 0.02, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.5):
        label = f"epsilon={epsilon}"
        yield from compare(label, "numeric(50_000)", THREE, "LightGBM", epsilon=epsilon)


def one_row():
    from lightgbm import LGBMClassifier

    from sklearn_rough import RoughScorecardClassifier

    def microseconds(model, row):
        call = partial(model.predict_proba, row)
        return 1e6 * min(timeit.repeat(call, number=200, repeat=10)) / 200

    yield ["predict_proba of one row", "Microseconds", "Times LightGBM"]
    X, y = workloads.numeric(10_000)
    frame = pd.DataFrame(X).add_prefix("x")
    theirs = microseconds(LGBMClassifier(verbose=-1).fit(X, y), X[:1])
    ours = microseconds(RoughScorecardClassifier().fit(frame, y), frame.iloc[:1])
    yield ["a scorecard, on a frame", ours, f"{ours / theirs:.2f}"]


def by_codes(name):
    X, y = suite.load(name)
    return suite.as_codes(X), y


def growth():
    yield ["Work", "Seconds", "Peak GB", "Times the line above"]
    for series in (
        [f"discrete({n:_})" for n in (10_000, 100_000, 1_000_000)],
        [f"numeric({n:_})" for n in (1000, 10_000, 100_000)],
        [f"incomplete({n:_})" for n in (1000, 10_000, 100_000)],
        [f"numeric(10_000, {m})" for m in (20, 200, 2000)],
    ):
        previous = None
        for workload in series:
            seconds, peak = measure(workload, "NeighborhoodEntropy")
            yield [
                workload,
                seconds,
                f"{peak:.2f}",
                f"{seconds / previous:.1f}" if previous else "",
            ]
            previous = seconds


def variants():
    yield ["Work", "Variant", "Seconds", "Times the plain fit"]
    plain = "NeighborhoodEntropy"
    for workload in ("discrete(100_000)", "numeric(100_000)", "incomplete(100_000)"):
        for name in WITHOUT_Y:
            seconds = measure(workload, name)[0]
            yield [
                workload,
                name,
                seconds,
                f"{seconds / measure(workload, name.split()[0])[0]:.2f}",
            ]
    seconds = measure("numeric(100_000)", plain, n_jobs=1)[0]
    yield [
        "numeric(100_000)",
        "one thread",
        seconds,
        f"{seconds / measure('numeric(100_000)', plain)[0]:.2f}",
    ]
    for target in ("haswell", "generic"):
        cpu = ("NUMBA_CPU_NAME", target), ("NUMBA_CPU_FEATURES", "")
        for workload in ("discrete(100_000)", "numeric(10_000)", "numeric(100_000)"):
            seconds = measure(workload, plain, cpu)[0]
            ratio = seconds / measure(workload, plain)[0]
            yield [workload, f"compiled for {target}", seconds, f"{ratio:.2f}"]


def cliffs():
    yield ["Work", "Hard case", "Ours", "Seconds", "Times the plain table"]
    default, own = THREE[1], PAPERS[1]
    spoilers = {
        "many_classes": "500 classes",
        "many_categories": "10,000 categories",
        "duplicates": "200 distinct rows",
    }
    cases = [
        (f"{table}(50_000)", label, f"{spoil}({table}, 50_000)", name, {})
        for table in ("discrete", "numeric")
        for spoil, label in spoilers.items()
        for name in ((default, "Granular") if spoil == "many_classes" else (default,))
    ]
    for name in (default, own):
        plain = "incomplete(400_000, 0)"
        cases += [
            (plain, "one gap", "one_gap(400_000)", name, {}),
            (plain, "0.1% missing", "incomplete(400_000, 0.001)", name, {}),
            ("incomplete(50_000)", "50% missing", "incomplete(50_000, 0.5)", name, {}),
            (
                "numeric(50_000)",
                "epsilon=0.5",
                "numeric(50_000)",
                name,
                {"epsilon": 0.5},
            ),
        ]
    cases.append(
        ("incomplete(400_000, 0)", "one gap", "one_gap(400_000)", PAPERS[0], {})
    )
    for plain, label, workload, name, options in cases:
        seconds = measure(workload, name, **options)[0]
        yield [plain, label, name, seconds, f"{seconds / measure(plain, name)[0]:.1f}"]


def ten_times():
    yield ["Work", "Seconds", "Peak GB", "With ten times the rows", "Peak GB then"]
    for workload, n, options in [
        ("incomplete({:_}, 0.001)", 200_000, {}),
        ("incomplete({:_}, 0.5)", 20_000, {}),
        *(("numeric({:_})", 20_000, {"epsilon": x}) for x in (0.1, 0.2, 0.3, 0.5)),
    ]:
        small, large = (
            measure(workload.format(rows), THREE[1], **options) for rows in (n, 10 * n)
        )
        label = f"{workload.format(n)} {options or ''}"
        yield [label, small[0], f"{small[1]:.2f}", large[0], f"{large[1]:.2f}"]


def reading():
    from sklearn_rough._table import Reading, Source

    def best(function, *args, **options):
        return min(
            timeit.repeat(partial(function, *args, **options), number=1, repeat=3)
        )

    yield ["A million rows of", "Seconds", "pandas", "Times pandas"]
    seconds = np.random.default_rng(0).integers(0, 10 * 365 * 86400, 1_000_000)
    for form in ("%Y-%m-%d", "%d/%m/%Y", "%Y-%m-%d %H:%M:%S", "%d/%m/%Y %H:%M:%S"):
        X = pd.DataFrame({"day": pd.to_datetime(seconds, unit="s").strftime(form)})
        ours = best(Reading().read, Source(X))
        theirs = best(pd.to_datetime, X["day"], format=form)
        yield [f"`{form}`", ours, f"to_datetime, {theirs:.3f}", f"{ours / theirs:.2f}"]
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(1_000_000, 10)))
    ours, theirs = best(Reading().read, Source(X)), best(X.rank, method="dense")
    yield ["10 columns of numbers", ours, f"rank, {theirs:.3f}", f"{ours / theirs:.2f}"]


def start_up():
    yield [
        "A new process",
        "Seconds, empty cache",
        "Seconds, cached",
        "Times the bare import",
    ]

    def run(code, **environment):
        start = time.perf_counter()
        subprocess.run(
            [sys.executable, "-c", code], env=os.environ | environment, check=True
        )
        return time.perf_counter() - start

    bare = min(run("import numba, sklearn.feature_selection") for _ in range(5))
    yield ["import numba, sklearn.feature_selection", "", bare, "1.00"]
    for label, estimator, values in [
        (
            "a reduct of categories",
            "MetricReductSelector",
            "integers(0, 4, (1000, 20))",
        ),
        ("a reduct of numbers", "MetricReductSelector", "random((1000, 20))"),
        ("rules", "RoughRuleClassifier", "random((1000, 20))"),
    ]:
        code = (
            f"import numpy, sklearn_rough; X = numpy.random.default_rng(0).{values}; "
            f"sklearn_rough.{estimator}().fit(X, X[:, 0] > X[:, 1])"
        )
        with tempfile.TemporaryDirectory() as cache_folder:
            first, *later = (run(code, NUMBA_CACHE_DIR=cache_folder) for _ in range(5))
        yield [
            f"import, and fit {label}",
            first,
            min(later),
            f"{min(later) / bare:.2f}",
        ]


def interrupt():
    yield ["Work", "Ours", "Slowest of 2 stops after Ctrl-C, in seconds"]
    for workload, name in [
        ("numeric(300_000)", "NeighborhoodEntropy"),
        ("numeric(300_000)", "Granular"),
        ("numeric(100_000)", "RoughRule"),
        ("numeric(50_000)", "FuzzyRough"),
    ]:
        code = (
            f"import speed; X, y = speed.load({workload!r})\n"
            f"fit = speed.method({name!r}, {{}}); fit(X[:2000], y[:2000])\n"
            "try:\n print(flush=True)\n while True: fit(X, y)\n"
            "except KeyboardInterrupt: print(flush=True)"
        )
        delays = []
        for wait in (0.7, 2.5):
            command, here = [sys.executable, "-c", code], os.path.dirname(__file__)
            with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=here) as child:
                child.stdout.readline()
                time.sleep(wait)
                start = time.perf_counter()
                child.send_signal(signal.SIGINT)
                child.stdout.readline()
                delays.append(time.perf_counter() - start)
        yield [workload, name, max(delays)]


def main():
    sections = {
        f.__name__: f
        for f in (
            scale,
            grid,
            one_row,
            rough_sets,
            dominance,
            peers,
            growth,
            variants,
            cliffs,
            ten_times,
            reading,
            start_up,
            interrupt,
        )
    }
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(sections)}")
    for peer in APART:
        parser.add_argument(f"--{peer}", dest=peer, help="its environment's Python")
    parser.add_argument("--here", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.here:
        return measure_here(*json.loads(args.here))
    PEER_PYTHONS.update({x: vars(args)[x] for x in APART if vars(args)[x]})
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's & ignores it
    for name in args.sections or sections:
        header, *rows = sections[name]()
        suite.print_table(pd.DataFrame(rows, columns=header).set_index(header[0]))
        sys.stdout.flush()


if __name__ == "__main__":
    main()
