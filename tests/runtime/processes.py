"""Run Python in another process."""

import os
import subprocess
import sys

SMALL_FIT = (
    "import sklearn_rough as r; "
    "X = [[0, 0], [0, 1], [1, 0], [1, 1]]; "
    "print(r.MetricReductSelector(heuristic='metric').fit(X, [0, 1, 0, 1]).score_path_)"
)
SMALL_FIT_PRINTS = "[0.5 0. ]"


def python(code, cwd=None, **environment):
    command, pipe = [sys.executable, "-B", "-c", code], subprocess.PIPE
    return subprocess.Popen(
        command, stdout=pipe, text=True, cwd=cwd, env=os.environ | environment
    )


def output(process):
    text = process.communicate()[0]
    assert process.returncode == 0
    return text.strip()
