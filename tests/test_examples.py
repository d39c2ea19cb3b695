"""The scripts in examples/ run, offline."""

import runpy
import sys
from pathlib import Path

import matplotlib
import pandas as pd
import pytest

from tables import mixed_frame

pytestmark = pytest.mark.slow

EXAMPLES = Path(__file__).parents[1] / "examples"
EXPECTED = {
    "compare_selectors.py": "Saved compare_selectors.png",
    "before_boosting.py": "AUC 0.8",
    "confirmed_columns.py": "Confirmed: ['contract'",
    "rows_in_time_order.py": "Confirmed: ['discount']",
    "costs_and_forced_columns.py": "a cheaper column",
    "credit_scorecard.py": "is refused for: ",
    "dask_parquet.py": "Chosen: ['contract'",
    "grouped_rows.py": "With groups: ['dose', 'weight']",
    "rules_to_sql.py": "The database agrees: True",
    "epsilon_grid_search.py": "Saved epsilon_grid_search.png",
    "pipeline_step.py": "AUC 0.8",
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


def customers():
    X, y = mixed_frame()
    joined = pd.Timestamp("2022-01-01") + pd.to_timedelta(X.index * 37 % 700, "D")
    return X.assign(joined=joined, name=[f"Customer {i}" for i in X.index], outcome=y)


def write(text):
    Path("table.csv").write_text(text, encoding="utf-8")
    return "quickstart.py", "table.csv", "outcome"


@pytest.mark.parametrize(
    "spell",
    [
        lambda X: X.to_csv(index=False, sep=";", decimal=",", date_format="%d.%m.%Y"),
        lambda X: X.to_csv(index=False, sep="\t", na_rep="?") + "\n\t\t\n",
        lambda X: X.rename(columns=lambda x: f" {x.upper()} ").to_csv(index=False),
        lambda X: "\ufeff" + X.iloc[:, ::-1].assign(empty=None).to_csv(index=False),
    ],
)
def test_quickstart_gives_an_untidy_file_the_rules_of_the_clean_one(run, spell):
    clean = run(*write(customers().to_csv(index=False)))
    assert "plan = free -> leaves" in clean
    assert sorted(run(*write(spell(customers()))).lower().splitlines()) == sorted(
        clean.lower().splitlines()
    )


@pytest.mark.parametrize(
    ("before", "after", "message"),
    [
        ("Report,,,\n", "", "gave ['Report', "),
        ("", "Total,1,,2,,,,,\n", "Line 202 has no 'outcome': ['Total', '1'"),
    ],
)
def test_quickstart_shows_the_line_that_is_in_the_way(
    run, capsys, before, after, message
):
    with pytest.raises(SystemExit, match="1"):
        run(*write(before + customers().to_csv(index=False) + after))
    assert message in capsys.readouterr().err
