import json

import numpy as np
import pandas as pd
import pytest
from conftest import commit

from benchmarks.projects import call, set_params
from slopewise.compare.layouts import as_json, as_text
from slopewise.compare.verdicts import compare as compared
from slopewise.compare.verdicts import paired_change
from slopewise.core.errors import UserError
from slopewise.project.record import parse_record
from slopewise.project.revisions import Workspace

pytestmark = pytest.mark.xdist_group("repo")


def compare(folder, *arguments, check=True):
    return call(folder, "python", "-m", "stages", "compare", *arguments, check=check)


def ols_rmse(folder, revision):
    shown = call(folder, "git", "show", f"{revision}:reports/metrics/ols.json")
    return json.loads(shown.stdout)["cv_rmse"]


@pytest.mark.parametrize(
    ("first", "second", "verdict"),
    [("main", "no-b", "cannot tell"), ("main", "weak", "worse"), ("weak", "main", "better")],
)
def test_verdicts_on_a_fresh_clone(repo, clone, first, second, verdict):
    done = compare(clone, first, second, "--json")
    ols = json.loads(done.stdout)["ols"]
    assert list(ols) == ["verdict", "change", "low", "high"]
    assert ols["verdict"] == verdict
    assert ols["change"] == pytest.approx(ols_rmse(repo, second) - ols_rmse(repo, first))
    assert ols["low"] < ols["change"] < ols["high"]
    assert "stale" not in done.stderr


def test_text_and_markdown(clone):
    text = compare(clone, "no-b").stdout
    assert 'features.drop: ["B"] -> []' in text
    assert "stale" not in text
    assert "| ols | " in compare(clone, "no-b", "--md").stdout


def test_other_rows_are_not_paired(project):
    set_params(project, {"split.seed": 1})
    call(project, "dvc", "repro")
    done = compare(project, "main", "--json")
    assert "not paired" in done.stderr
    assert {(v["verdict"], v["low"]) for v in json.loads(done.stdout).values()} == {
        ("cannot tell", None)
    }


def append(file, text):
    file.write_text(file.read_text("utf-8") + text, "utf-8")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda folder: set_params(folder, {"gd.epochs": 7}), "gd.epochs"),
        (lambda folder: append(folder / "data/boston.csv", "1," * 13 + "1\n"), "data/boston.csv"),
        (lambda folder: append(folder / "slopewise/linear/gd.py", "\n"), "slopewise/linear"),
    ],
)
def test_stale_results_are_called_stale(clone, change, cause):
    change(clone)
    assert f"the workspace are stale: {cause}" in compare(clone, "main").stdout
    commit(clone)
    assert f"HEAD are stale: {cause}" in compare(clone, "no-b", "HEAD").stdout
    assert json.loads(compare(clone, "HEAD", "--json").stdout)["ols"]["stale"]


def test_a_run_that_stopped_half_way_is_stale(project):
    set_params(project, {"gd.epochs": 7})
    call(project, "dvc", "repro", "train-gd")
    assert "and data/work/fits changed" in compare(project, "main").stdout


def test_unknown_revisions_and_formats(clone):
    assert "no single revision 'nowhere'" in compare(clone, "nowhere", check=False).stderr
    (clone / "reports/compare.json").write_text('{"format": 99}')
    done = compare(clone, "main", check=False)
    assert (done.returncode, "version 99" in done.stderr) == (1, True)


@pytest.mark.parametrize(
    "damage",
    [
        {"rows": [2]},
        {"rows": [2, 0]},
        {"squared_errors": {"ols": [1, None]}},
        {"squared_errors": {"ols": [1, float("nan")]}},
        {"squared_errors": {"ols": [1, -1]}},
        {"best": "gd"},
        {"weights": [1.0]},
        {"loss": "pinball loss at 0.5"},
        {"loss": "pinball loss at 0.5", "losses": {"gd": [1, 1]}},
        {"fingerprint": None},
    ],
)
def test_damaged_results_are_refused(damage):
    saved = {"format": 1, "fingerprint": "f", "rows": [2, 2], "best": "ols"}
    saved |= {"squared_errors": {"ols": [1, 2.5]}}
    assert list(parse_record(json.dumps(saved).encode(), "main").squared_errors["ols"]) == [1, 2.5]
    with pytest.raises(UserError, match="in main is damaged"):
        parse_record(json.dumps(saved | damage).encode(), "main")


def test_the_familys_loss_is_compared_where_both_sides_have_it(run):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.uniform(1, 3, (400, 3)), columns=["a", "b", "w"])
    table["y"] = random.poisson(4 * table.a + table.b)

    def side(**settings):
        given = {name.replace("_", ".", 1): value for name, value in settings.items()}
        done = run(table, "y", {"data.weights": "w", "gd.epochs": 5} | given)
        return Workspace(done.folder), done.metrics("ols")

    (full, better), (less, worse) = (
        side(data_family="poisson", features_drop=d) for d in ([], "a")
    )
    found = compared(less, full)
    change = found.changes["ols"]
    assert [change.before, change.after] == pytest.approx([worse["cv_loss"], better["cv_loss"]])
    assert change.verdict == "better"
    assert "Out-of-fold mean Poisson deviance" in as_text(found)
    assert json.loads(as_json(found))["ols"]["loss"] == "Poisson deviance"

    plain, scores = side(data_family="gaussian")
    found = compared(less, plain)
    change = found.changes["ols"]
    assert [change.before, change.after] == pytest.approx([worse["cv_rmse"], scores["cv_rmse"]])
    assert (change.verdict, "squared errors are compared" in as_text(found)) == ("better", True)

    low, high = (side(data_family="quantile", data_quantile=q)[0] for q in (0.1, 0.9))
    assert (compared(low, high).loss, compared(low, low).loss) == (None, "pinball loss at 0.1")
    assert "is split in time" in as_text(compared(plain, side(split_time="b")[0]))


def block_errors(x, y):
    errors = np.empty(len(y))
    for held in np.split(np.arange(len(y)), 5):
        weights = np.linalg.lstsq(np.delete(x, held, axis=0), np.delete(y, held))[0]
        errors[held] = y[held] - x[held] @ weights
    return np.sum(errors.reshape(100, -1) ** 2, axis=1)


@pytest.mark.parametrize("rows", [200, 1000])
def test_luck_is_rarely_called_and_a_real_gain_mostly_is(rows):
    lucky = real = 0
    for seed in range(300):
        random = np.random.default_rng(seed)
        x = np.column_stack([np.ones(rows), random.normal(size=(rows, 5))])
        y = x[:, 1] + x[:, 2] + random.normal(size=rows)
        one, other, less = (block_errors(x[:, c], y) for c in ([0, 1, 2, 3], [0, 1, 2, 4], [0, 1]))
        sizes = np.full(100, rows // 100)
        lucky += paired_change(one, other, sizes).verdict != "cannot tell"
        real += paired_change(less, one, sizes).verdict == "better"
    assert lucky <= 0.07 * 300
    assert real >= 0.9 * 300


@pytest.mark.parametrize("typo", [1, 1000])
def test_a_typo_that_swamps_both_sides_is_mentioned(run, typo):
    table = pd.DataFrame(np.random.default_rng(0).normal(9, size=(200, 2)), columns=["x", "y"])
    table.loc[0, "y"] *= typo
    side = Workspace(run(table, "y", {"split.shuffle": False, "gd.epochs": 5}).folder)
    assert ("A few rows make most" in as_text(compared(side, side))) == (typo > 1)
