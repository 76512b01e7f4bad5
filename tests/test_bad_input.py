import numpy as np
import pandas as pd
import pytest
from conftest import BOSTON

from benchmarks.projects import ROOT, call, set_params
from slopewise.core.errors import UserError


def same(table):
    return table


@pytest.mark.parametrize(
    ("change", "settings", "message"),
    [
        (same, {"data.path": "nowhere.csv"}, "nowhere.csv"),
        (same, {"data.target": "MEDB"}, "Did you mean 'MEDV'"),
        (lambda t: t.assign(MEDV=pd.qcut(t.RM, 4, ["low", "fair", "dear", "top"])), {}, "MEDV"),
        (lambda t: t.assign(MEDV=3), {}, "MEDV"),
        (lambda t: t[:4], {}, "Too few rows"),
        (same, {"features.drop": ["LSTA"]}, "features.drop.*Did you mean 'LSTAT'"),
        (same, {"features.drop": ["medv"]}, "names the target"),
        (lambda t: t[["RM", "MEDV"]], {"features.drop": ["RM"]}, "No column is left"),
        (same, {"features.drop": ["RM"], "features.interactions": [["RM", "B"]]}, "not a feature"),
        (same, {"features.degree": 5}, "degree: 5 on 13 numeric columns makes 8,567 terms"),
        (lambda t: t.assign(MEDV=t.MEDV - 10), {"features.log_target": True}, "above 0"),
        (lambda t: t.assign(B=t.B.where(t.RM < 8, 1.79e308)), {}, "too large"),
        (same, {"split.group": "CHAS"}, "2 split.group values"),
        (lambda t: t.assign(B=t.B.where(t.RM < 8)), {"split.time": "B"}, "missing in 13 rows"),
        (same, {"errors.model": "curves"}, "disabled"),
    ],
)
def test_a_table_that_cannot_be_fitted(run, change, settings, message):
    with pytest.raises(UserError, match=message):
        run(change(pd.read_csv(BOSTON)), "MEDV", settings)


def test_a_stage_ends_with_one_line_and_no_traceback(tmp_path):
    set_params(tmp_path, {"data.path": BOSTON, "data.target": "价格"})
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = ["python", "-m", "stages.ingest"]
    done = call(tmp_path, *command, check=False, PYTHONPATH=str(ROOT), **ascii_only)
    assert done.returncode == 1
    assert done.stderr.startswith("slopewise: data.target")
    assert done.stderr.count("\n") == 1


@pytest.mark.parametrize("seed", range(60))
def test_awkward_small_tables_give_a_report_or_a_clear_error(run, seed):
    random = np.random.default_rng(seed)
    rows = random.choice([4, 7, 12, 30, 90])
    makers = [
        lambda: random.normal(size=rows) * 10.0 ** random.integers(-12, 12),
        lambda: random.integers(2, size=rows),
        lambda: np.where(np.arange(rows) == 0, 5.0, 1.0),
        lambda: random.lognormal(0, 4, rows),
        lambda: np.where(random.random(rows) < 0.7, np.nan, random.integers(1, 3, rows)),
        lambda: random.choice(["a", "b", "c", "", *map("k{}".format, range(rows // 4))], rows),
        lambda: pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(900, size=rows), "D"),
    ]
    table = pd.DataFrame({f"x{n}": random.choice(makers)() for n in range(random.integers(1, 6))})
    table["y"] = makers[random.integers(4)]()
    options = {
        "features.degree": 2,
        "features.log_target": True,
        "split.test_size": 0,
        "split.folds": 2,
        "split.time": "x0",
        "split.group": "x0",
        "gd.batch_size": 3,
    }
    settings = {name: value for name, value in options.items() if random.random() < 0.2}
    try:
        done = run(table, "y", settings | {"curves.enabled": True, "gd.epochs": 20})
    except UserError as error:
        assert any(word in str(error) for word in ("split.", "features.", "target"))
    else:
        assert np.isfinite(done.metrics("best")["cv_rmse"])
        # A probability has no bounds.
        bounds = ["lower", "upper"] if done.notes("errors")["bands"] else []
        assert np.isfinite(done.csv("errors.csv")[["predicted", *bounds]]).all(axis=None)
        assert "nan" not in done.printed.split()
