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
    "quickstart.py": "Reduct: ['Price', 'Power', 'Size']",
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
    assert "plan " in clean.split("points  for")[1]
    assert sorted(run(*write(spell(customers()))).lower().splitlines()) == sorted(
        clean.lower().splitlines()
    )


def test_quickstart_shows_the_line_that_is_in_the_way(run, capsys):
    with pytest.raises(SystemExit, match="1"):
        run(*write("Report,,,\n" + customers().to_csv(index=False)))
    assert "among ['Report', " in capsys.readouterr().err


def test_quickstart_leaves_out_a_line_of_totals(run):
    clean = customers().to_csv(index=False)
    assert run(*write(clean + "Total,1,,2,,,,,\n")) == run(*write(clean))


def test_quickstart_has_a_flag_for_each_remedy(run, capsys):
    fees = [f"{'$€'[k % 2]}{k % 30}" for k in range(200)]
    arguments = write(customers().assign(fee=fees).to_csv(index=False))
    with pytest.raises(SystemExit, match="1"):
        run(*arguments)
    message = capsys.readouterr().err
    assert "add 'fee' after --categorical" in message
    assert "--drop" in message
    assert "fee" not in run(*arguments, "--drop", "FEE")
    assert "fee" in run(*arguments, "--categorical", "fee", "--groups", "joined")


def test_quickstart_scores_a_numeric_target(run):
    X = customers()
    rent = (20 * X["age"] + 300 * (X["plan"] == "free")).map("${:,.2f}".format)
    printed = run(*write(X.assign(outcome=rent).to_csv(index=False)))
    assert "R2 of 0.9" in printed
    assert "points" not in printed


def test_quickstart_takes_the_format_of_dates_and_the_markers_of_a_target(run, capsys):
    X = customers().assign(joined=[f"0{k % 9 + 1}/0{k % 7 + 1}/24" for k in range(200)])
    X["outcome"] = (X["age"] / 3).mask(X.index < 20, -200)
    arguments = write(X.to_csv(index=False))
    with pytest.raises(SystemExit, match="1"):
        run(*arguments)
    assert "After --date, give its name and its format" in capsys.readouterr().err
    printed = run(*arguments, "--date", "joined", "%d/%m/%y", "--missing", "-200")
    assert "180 rows" in printed
