"""Tables on which a plausible fit gives a wrong answer."""

import json

import numpy as np
import pandas as pd
import pytest
from conftest import BOSTON, contents
from numpy.testing import assert_allclose

import slopewise
from benchmarks.projects import ROOT, STAGES
from slopewise.core.errors import UserError

RELEASED = ROOT / "tests/released"
LINEAR = {"curves": {"enabled": False}}
LOG = LINEAR | {"features": {"log_target": True}}


def kinds(result):
    return [found.kind for found in result.findings]


@pytest.fixture(scope="module")
def stores():
    random = np.random.default_rng(0)
    size = np.repeat(np.linspace(1, 10, 40).round(2), 100)
    table = pd.DataFrame({"store": [f"s{n // 100}" for n in range(4000)], "size": size})
    return table.assign(y=(random.random(4000) < 0.05 + 0.09 * size) * 1)


@pytest.mark.parametrize("family", ["gaussian", "auto"])
def test_equal_rows_keep_their_frequency(stores, family):
    params = {"split": {"group": "store"}, "data": {"family": family}}
    rows = pd.DataFrame({"size": [1.5, 9.5]})
    predicted = slopewise.fit(stores, "y", params).predict(rows, "curves").prediction
    assert_allclose(predicted, 0.05 + 0.09 * rows["size"], atol=0.06)


def test_honest_repeats_are_no_copies(stores):
    result = slopewise.fit(stores, "y", LINEAR | {"data": {"family": "gaussian"}})
    assert "repeats" in kinds(result)
    explainable = (0.09 * stores["size"]).var() / stores.y.var()
    assert result.metrics.loc["best", "cv_r2"] == pytest.approx(explainable, abs=0.03)


def test_copies_are_found_although_the_target_has_two_values():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(200, 2))).assign(y=random.choice([3, 5], 200))
    assert "duplicates" in kinds(slopewise.fit(pd.concat([table, table[:50]]), "y", LINEAR))


@pytest.mark.parametrize(("column", "cell"), [("RM", 999999), ("MEDV", 2400), ("NOX", -538)])
def test_a_wild_cell_is_the_first_finding(run, small_parts, column, cell):
    table = pd.read_csv(BOSTON)
    table.loc[301, column] = cell
    first = run(table, "MEDV").json("reports/findings.json")[0]
    assert first["columns"] == [column]
    assert f"{cell} in " in first["message"]
    assert "301" in first["message"]


@pytest.mark.parametrize("seed", range(5))
def test_a_long_tail_is_not_wild(seed):
    table = pd.DataFrame(np.random.default_rng(seed).lognormal(size=(500, 4)), columns=[*"abcy"])
    assert "wild-value" not in kinds(slopewise.fit(table, "y", LINEAR))


def test_no_prediction_of_a_log_target_explodes():
    random = np.random.default_rng(0)
    area = np.append(random.lognormal(4, 0.4, 999), 1500)
    table = pd.DataFrame({"area": area, "rent": 90 * area * random.lognormal(0, 0.2, 1000)})
    table.loc[999, "rent"] = 25_000
    result = slopewise.fit(table, "rent", LOG | {"split": {"test_size": 0}})
    scores = result.metrics.cv_rmse
    assert scores.max() < 1.5 * scores["baseline"]
    rows = pd.DataFrame({"area": [60, 5000]})
    predicted = result.predict(rows, "ols")
    assert predicted.prediction[1] < 3 * table.rent.max()
    assert list(predicted.warnings.str.contains("capped")) == [False, True]
    assert_allclose(result.explain(rows, "ols").prod(axis=1), predicted.prediction)


@pytest.mark.parametrize("params", [LOG, LINEAR])
def test_a_target_that_is_never_negative_has_no_negative_bound(params):
    random = np.random.default_rng(0)
    x = random.normal(size=200)
    table = pd.DataFrame({"x": x, "y": np.exp(2 * x + random.normal(size=200) / 2)})
    assert 0 <= slopewise.fit(table, "y", params).predict(table, "ols").lower.min() < table.y.min()
    below = slopewise.fit(table.assign(y=table.y - 1), "y", LINEAR)
    assert below.predict(table, "ols").lower.min() < -1


@pytest.mark.parametrize("slack", [0.3, 8])
def test_a_total_that_holds_the_target_is_a_leak(slack):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.uniform(0, 600, (300, 4)), columns=["a", "b", "c", "other"])
    table["rent"] = random.uniform(1000, 3000, 300)
    total = table[["rent", *"abc"]].sum(axis=1) + slack * random.normal(size=300)
    leak = slopewise.fit(table.assign(total=total), "rent", LINEAR).findings[0]
    assert (leak.kind, leak.columns[0]) == ("leak", "total")
    assert "other" not in leak.columns


def test_a_column_named_like_a_pair_keeps_its_own_term():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 3)), columns=["a", "a:b", "b"])
    table["y"] = table.a + 2 * table["a:b"] + 3 * table.b + 4 * table.a * table.b
    result = slopewise.fit(table, "y", LINEAR | {"features": {"interactions": [["a", "b"]]}})
    parts = result.explain(table, "ols").drop(columns="base")
    truth = np.column_stack([table.a, 2 * table["a:b"], 3 * table.b, 4 * table.a * table.b])
    assert_allclose(parts, truth - truth.mean(axis=0), atol=1e-9)
    assert parts.columns.is_unique and result.coefficients.term.is_unique


def test_only_a_gap_that_training_seldom_had_is_a_warning():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(400, 3)), columns=["often", "seldom", "y"])
    table.loc[::3, "often"] = table.loc[::100, "seldom"] = np.nan
    rows = pd.DataFrame({"often": [np.nan, 0], "seldom": [0, np.nan]})
    warnings = slopewise.fit(table, "y", LINEAR).predict(rows, "ols").warnings
    assert list(warnings) == ["", "seldom: missing value"]


def test_a_stage_run_by_hand_leaves_nothing_of_the_last_run(run, small_parts):
    done = run(BOSTON, "MEDV", {"split.group": "TAX"})
    by_hand = [stage for stage in STAGES if stage != "ingest"]
    done.again({"split.group": None, "split.test_size": 0}, by_hand)
    fresh = run(BOSTON, "MEDV", {"split.test_size": 0})
    assert contents(done.folder) == contents(fresh.folder)


@pytest.mark.parametrize(
    "damage",
    [
        lambda saved: saved["model"]["weights"].pop(),
        lambda saved: saved["model"]["weights"].__setitem__(0, None),
        lambda saved: saved["model"].update(base=float("nan")),
        lambda saved: saved["model"]["recipe"]["terms"].append([999]),
        lambda saved: saved["model"]["recipe"]["terms"].reverse(),
        lambda saved: saved["band"]["above"].pop(),
        lambda saved: saved["features"].pop(),
        lambda saved: saved["schema"]["columns"].pop(0),
        lambda saved: saved.pop("band"),
    ],
)
@pytest.mark.parametrize("model", ["ols", "curves"])
@pytest.mark.parametrize("released", [False, True])
def test_a_damaged_model_is_refused(boston, tmp_path, damage, model, released):
    folder = RELEASED if released else boston.folder / "data/work/models"
    damage(saved := json.loads((folder / f"{model}.json").read_bytes()))
    (tmp_path / "model.json").write_text(json.dumps(saved))
    with pytest.raises(UserError, match="not a slopewise model"):
        slopewise.load(tmp_path / "model.json")


@pytest.mark.parametrize(
    ("low", "high", "said"), [(1.7e12 - 4, 1.7e12 + 4, "Subtract"), (0.3, 0.1 + 0.2, "constant")]
)
def test_a_target_that_hardly_varies_gets_a_message(low, high, said):
    table = pd.DataFrame({"x": np.random.default_rng(0).normal(size=60), "y": [low, high] * 30})
    with pytest.raises(UserError, match=said):
        slopewise.fit(table, "y")


def test_too_many_columns_are_refused_before_they_are_explored(run):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(12, 2600)).round(2)).add_prefix("c")
    with pytest.raises(UserError, match=r"Remove 99 columns.*features.drop"):
        run(table, "c0", {}, ["ingest", "eda"])


def test_git_holds_no_level_that_one_row_has(run):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"x": random.normal(size=60), "who": ["a", "b"] * 29 + ["a", "Secret"]})
    table["y"] = table.x + 3 * (table.who == "a") + random.normal(size=60)
    done = run(table, "y", {"split.test_size": 0, "curves.enabled": True})
    files = {
        path.name: data for path, data in contents(done.folder).items() if "reports" in path.parts
    }
    assert {name for name in files if b"Secret" in files[name]} <= {"errors.csv", "index.html"}
    assert b"who=b" in files["coefficients.csv"]
