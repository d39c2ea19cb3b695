"""Whatever happens to the cache of compiled kernels, fits are right."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest

import sklearn_rough

from processes import SMALL_FIT, SMALL_FIT_PRINTS, output, python

pytestmark = pytest.mark.slow

# One small kernel, with a helper and a tuple type from its own module.
ONE_KERNEL = """
import numpy as np
from sklearn_rough._granules._terms import Form, Term, evaluate_rows
ones, out = np.ones(1, np.uint32), np.empty(1, np.int64)
evaluate_rows(Term(int(Form.IS_IMPURE), 1), 2 * ones, ones, ones, 0 * ones, out)
print(out[0], len(evaluate_rows.compiled.stats.cache_hits))
"""
COMPILED, LOADED = "1 0", "1 1"


@pytest.fixture
def package(tmp_path):
    """A copy of the package, which Python imports when it runs in `tmp_path`."""
    return shutil.copytree(
        Path(sklearn_rough.__file__).parent,
        tmp_path / "sklearn_rough",
        ignore=shutil.ignore_patterns("__pycache__"),
    )


def test_two_processes_fill_it_together_with_only_what_they_need(tmp_path):
    def start():
        return python(SMALL_FIT, NUMBA_CACHE_DIR=str(tmp_path))

    def stored():
        return {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.nbc")}

    assert list(map(output, [start(), start()])) == [SMALL_FIT_PRINTS] * 2
    assert output(start()) == SMALL_FIT_PRINTS  # mends what a race may have left
    before = stored()
    assert {path.name.split(".")[0] for path in before} == {
        "_partition_kernels",
        "_terms",
    }
    assert output(start()) == SMALL_FIT_PRINTS
    assert stored() == before


def test_an_upgrade_over_a_warm_cache(package):
    def fit():
        code = "X = [[0, 0], [0, 1], [1, 0], [1, 1]]; import sklearn_rough as r; "
        code += (
            "print(r.MetricReductSelector(heuristic='metric', n_features_to_select=1)"
        )
        code += ".fit(X * 2 + [[0, 0]], [0, 1, 0, 1] * 2 + [1]).reduct_)"
        return output(python(code, package.parent, NUMBA_CACHE_DIR=""))

    assert fit() == "[1]"
    n_files = len(list(package.rglob("*.nb[ic]")))
    # The kernel that scores candidates draws on this file, but its own stays the same.
    terms = package / "_granules" / "_terms.py"
    source = terms.read_text().replace("- term.same_table[entry]", "")
    terms.write_text(re.sub(r"\bTerm\b", "Renamed", source) + "Term = Renamed\n")
    assert fit() == "[0]"
    assert len(list(package.rglob("*.nb[ic]"))) == n_files


def test_damage_costs_one_compile(tmp_path):
    def run():
        return output(python(ONE_KERNEL, NUMBA_CACHE_DIR=str(tmp_path)))

    assert run() == COMPILED
    (index,), (code,) = tmp_path.rglob("*.nbi"), tmp_path.rglob("*.nbc")
    index.write_bytes(b"")
    assert run() == COMPILED
    content = bytearray(code.read_bytes())
    content[200:400] = bytes(200)  # still a valid pickle
    code.write_bytes(content)
    assert [run(), run()] == [COMPILED, LOADED]


@pytest.mark.skipif(sys.platform == "win32", reason="needs resource limits")
def test_a_full_disk(tmp_path):
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))"
    assert output(python(full + ONE_KERNEL, NUMBA_CACHE_DIR=str(tmp_path))) == COMPILED


@pytest.mark.parametrize("zipped", [False, True])
def test_nowhere_to_write(package, tmp_path, zipped):
    # Permissions do not bind root, so files stand where the folders would be made.
    for module in package.rglob("__init__.py"):
        module.with_name("__pycache__").touch()
    place = str(tmp_path)
    if zipped:
        place = shutil.make_archive(
            str(tmp_path / "lib"), "zip", tmp_path, package.name
        )
    nowhere = str(package / "__init__.py" / "folder")
    variables = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], nowhere)
    code = ONE_KERNEL + "import sklearn_rough; print(sklearn_rough.__file__)"
    printed = output(python(code, package / "datasets", PYTHONPATH=place, **variables))
    file = os.path.join(place, package.name, "__init__.py")
    assert printed.splitlines() == [COMPILED, file]
    assert not list(tmp_path.rglob("*.nbi"))
