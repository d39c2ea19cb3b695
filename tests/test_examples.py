"""The scripts in examples/ run, offline."""

import runpy
import sys
from pathlib import Path

import matplotlib
import pytest

from tables import mixed_frame

pytestmark = pytest.mark.slow

EXAMPLES = Path(__file__).parents[1] / "examples"
EXPECTED = {
    "compare_selectors.py": "ensemble  ",
    "epsilon_grid_search.py": "Saved epsilon_grid_search.png",
    "pipeline_step.py": "Accuracy: 0.9",
    "quickstart.py": "-> malignant",
    "rules_from_an_incomplete_table.py": "From JSON: grant",
    "worked_examples.py": "D(C, C - Price) = 17/72",
}


@pytest.fixture
def run(monkeypatch, tmp_path, capsys):
    def run_script(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *arguments])
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        return capsys.readouterr().out

    matplotlib.use("agg")
    monkeypatch.chdir(tmp_path)
    return run_script


@pytest.mark.parametrize("name", sorted(path.name for path in EXAMPLES.glob("*.py")))
def test_example(run, name):
    assert EXPECTED[name] in run(name)


def test_quickstart_on_a_file(run, capsys):
    X, y = mixed_frame()
    X.assign(outcome=y).to_csv("table.csv", index=False, na_rep="?")
    assert "plan = free -> leaves" in run("quickstart.py", "table.csv", "outcome")
    with pytest.raises(SystemExit, match="1"):
        run("quickstart.py", "table.csv", "Outcome")
    assert "no column 'Outcome'" in capsys.readouterr().err
