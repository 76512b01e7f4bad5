"""split.train_where, and the split that neither it nor a derived column may move."""

import json

import numpy as np
import pandas as pd
import pytest
from derive_tools import cars, fit, of_kind
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import slopewise
from benchmarks.projects import STAGES
from slopewise.core.errors import UserError

UNREPORTED = [stage for stage in STAGES if stage != "report"]
QUICK = {"gd.epochs": 20, "sweep.alphas": [0.1, 1]}


def with_outliers(table):
    table = table.copy()
    table.loc[table.index[5::40], ["km", "price"]] = 2e6, 900
    return table


def line(rows):
    return np.column_stack([np.ones(len(rows)), rows.year, rows.km])


def test_rows_are_scored_but_never_fitted(run, small_parts):
    table = with_outliers(cars()[["year", "km", "price"]])
    done = run(table, "price", QUICK | {"split.train_where": "km < 1e6"}, UNREPORTED)
    train, test = done.rows("train"), done.rows("test")
    assert len(train) + len(test) == len(table)
    assert (train.km > 1e6).any()
    assert (test.km > 1e6).any()

    def coef(rows):
        rows = rows[rows.km < 1e6]
        return np.linalg.lstsq(line(rows), rows.price, rcond=None)[0]

    def mse(rows, coef):
        return np.mean((rows.price - line(rows) @ coef) ** 2)

    assert_allclose(done.coefficients.estimate, coef(train), rtol=1e-7)
    final = done.csv("final/coefficients.csv").estimate
    assert_allclose(final, coef(table), rtol=1e-7)
    scores, kept = done.metrics("ols"), train[train.km < 1e6]
    assert_allclose(scores["test_mse"], mse(test, coef(train)), rtol=1e-6)
    assert_allclose(scores["train_r2"], 1 - mse(kept, coef(train)) / kept.price.var(ddof=0), 1e-5)
    folds = [(train[train._fold == k], coef(train[train._fold != k])) for k in range(5)]
    record = done.json("reports/compare.json")
    assert sum(record["rows"]) == len(train)
    assert_allclose(
        sum(record["squared_errors"]["ols"]), sum(len(r) * mse(r, c) for r, c in folds), rtol=1e-6
    )
    assert done.notes("refit")["rows"] == len(table) - 6


@pytest.mark.parametrize(
    "settings",
    [
        {"curves.enabled": True},
        {"gd.batch_size": 16, "data.weights": "w", "split.group": "name", "split.folds": 3},
        {"features.log_target": True, "split.test_size": 0},
        {"data.family": "huber"},
        {"split.time": "year", "curves.enabled": True, "split.folds": 2},
    ],
)
def test_nothing_in_the_unfitted_rows_reaches_a_model(settings, tmp_path):
    table = cars(400).assign(w=1.0 + np.arange(400) % 3, odd=np.arange(400) % 10 == 3)
    other = table.copy()
    other.loc[table.odd, ["km", "price", "fuel", "w"]] = np.nan, -50, "Steam", 40
    other.loc[table.odd, "price"] -= np.arange(40)
    settings = {"split.train_where": "odd = 'false'", "features.drop": ["odd"]} | settings
    models = []
    for rows in (table, other):
        result = fit(rows, settings=settings)
        for name in result.metrics.index.drop("best"):
            result.save(tmp_path / "model.json", name)
            saved = json.loads((tmp_path / "model.json").read_bytes())
            models.append([saved[part] for part in ("features", "target", "model")])
        models.append(result.coefficients.to_json())
    assert models[: len(models) // 2] == models[len(models) // 2 :]


def series():
    random = np.random.default_rng(0)
    days = pd.date_range("2015-01-01", periods=150, freq="MS")
    level = 100 + np.cumsum(random.normal(0, 3, 150))
    return pd.DataFrame({"day": days, "km": random.integers(1, 99, 150), "price": level.round(2)})


def few_values():
    """Its repeats are chance, which more columns would make look like copies."""
    random = np.random.default_rng(0)
    return pd.DataFrame({name: random.integers(1, 9, 300) for name in ("km", "b", "price")})


@pytest.mark.parametrize(
    ("table", "settings"),
    [
        (pd.concat([cars(150), cars(150)[:60]]), {}),
        (cars(), {"data.weights": "km", "data.family": "huber"}),
        (few_values(), {}),
        (series(), {}),
    ],
    ids=["copies", "weights", "chance", "series"],
)
def test_the_split_never_moves(run, table, settings):
    derive = {f"k{power}": f"km ^ {power}" for power in (2, 3, 4)}
    derive |= {"date": "DATE '2020-01-01' + km::INT", "n": "km + 1"}
    if "day" in table:
        derive["t"] = "epoch(day)"
    done = run(table, "price", QUICK | settings, UNREPORTED)
    before, rows = done.json("reports/compare.json"), done.rows("train")[["_row", "_fold"]]
    for change in ({"data.derive": derive}, {"split.train_where": "_row % 7 <> 3"}):
        after = done.again(change, UNREPORTED).json("reports/compare.json")
        assert after["fingerprint"] == before["fingerprint"]
        assert after["squared_errors"]["ols"] != before["squared_errors"]["ols"]
        assert_frame_equal(done.rows("train")[["_row", "_fold"]], rows)


def test_null_keeps_a_row_and_is_counted():
    table = with_outliers(cars())
    table.loc[[1, 2, 3], "km"] = np.nan
    result = fit(table, settings={"split.train_where": "km < 1e6"})
    first, second = (finding.message for finding in of_kind(result, "train-where"))
    assert "keeps 6 rows out" in first
    assert "NULL in 3 rows" in second
    assert result._study.refit.rows == len(table) - 6


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"split.train_where": "km < 0"}, "leaves 0 training rows"),
        ({"split.train_where": "_row > 60", "split.shuffle": False}, "none in fold 1.*data.where"),
        ({"split.train_where": "year > 2012", "split.time": "year"}, "none in the earliest"),
        ({"split.train_where": "fuel = 3"}, "no value in any row"),
        ({"split.train_where": "kms < 5"}, "Did you mean 'km'"),
        ({"split.train_where": "km < avg(km)"}, r"avg\(\) reads other rows"),
    ],
)
def test_conditions_that_cannot_be_met(settings, said):
    with pytest.raises(UserError, match=f"^split.train_where.*{said}"):
        fit(cars(), settings=settings)


def test_a_typo_that_is_left_out_does_not_choose_the_model():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"area": random.uniform(40, 200, 500)})
    truth = 3000 * table.area
    table["price"] = truth + random.normal(0, 30_000, 500)
    table.loc[[7, 8], "price"] *= 1000
    result = slopewise.fit(table, "price", {"split": {"train_where": "price < 1000000"}})
    assert (result.predict(table).prediction - truth).abs().max() < 15_000
