import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import r2_score

from slopewise import load
from slopewise.model.features import month_and_day


def test_planted_terms_come_back_by_name(run):
    random = np.random.default_rng(0)
    a, b = random.normal(size=(2, 400))
    fuel, code = random.choice(["Petrol", "Diesel", "CNG"], 400), random.choice([2, 10, 5], 400)
    gap = random.random(400) < 0.1
    y = 1 + 2 * a + 3 * (fuel == "Diesel") + 4 * a * (fuel == "Petrol") + 5 * (code == 10)
    y += np.where(gap, 7, b) + random.normal(size=400) / 1e9
    table = pd.DataFrame(
        {"a": a, "b": np.where(gap, np.nan, b), "fuel": fuel, "code": code, "y": y}
    )
    settings = {"features.categorical": ["code"], "features.interactions": [["A", "fuel"]]}
    done = run(table, "y", settings)
    assert done.coefficients.estimate.to_dict() == pytest.approx(
        {
            "intercept": 1,
            "a": 2,
            "b": 1,
            "b=(missing)": 7 - done.rows("train").b.mean(),
            "fuel=Diesel": 3,
            "fuel=Petrol": 0,
            "code=5": 0,
            "code=10": 5,
            "a:fuel=Diesel": 0,
            "a:fuel=Petrol": 4,
        },
        abs=1e-7,
    )


def test_rare_levels_are_pooled_and_unseen_ones_are_average(run):
    kind = ["a"] * 200 + ["b"] * 100 + [f"rare{n // 2}" for n in range(20)]
    y = np.select([np.equal(kind, "a"), np.equal(kind, "b")], [0, 10], 50) + np.arange(320) / 1e6
    done = run(pd.DataFrame({"kind": kind, "y": y}), "y", {"split.test_size": 0})
    assert list(done.coefficients.index) == ["intercept", "kind=b", "kind=(other)"]
    assert done.findings("rare-levels")[0]["columns"] == ["kind"]
    predicted = load(done.folder, "ols").predict(pd.DataFrame({"kind": ["rare3", "new"]}))
    assert_allclose(predicted.prediction, [50, y.mean()], rtol=1e-4)


def test_dates_give_a_trend_a_season_and_a_weekday(run):
    when = pd.date_range("2018-01-01", periods=1200)
    years = (when - when[0]).days / 365.2425
    table = pd.DataFrame(
        {"when": when, "y": 6 * years + 3 * (when.month == 7) + (when.day_of_week == 5)}
    )
    estimate = run(table, "y").coefficients.estimate
    assert list(estimate[["when", "when month=07", "when weekday=6 Sat"]]) == pytest.approx(
        [6, 3, 1]
    )
    monthly = table.assign(when=when.to_period("M").astype(str))
    assert not run(monthly, "y").coefficients.index.str.contains("weekday").any()
    assert list(run(table[:20], "y").coefficients.index) == ["intercept", "when"]


def test_a_log_target_predicts_the_mean(run):
    prices = np.tile([10, 1000, 20, 2000], 25) * (1 + np.arange(100) / 1e9)
    table = pd.DataFrame({"group": ["a", "a", "b", "b"] * 25, "price": prices})
    done = run(table, "price", {"features.log_target": True, "split.test_size": 0})
    predicted = load(done.folder, "ols").predict(pd.DataFrame({"group": ["a", "b"]}))
    assert_allclose(predicted.prediction, [505, 1010], rtol=1e-6)


@pytest.mark.parametrize("time", [None, "x"])
def test_log_scores_are_in_the_targets_units(run, small_parts, time):
    random = np.random.default_rng(1)
    x = random.normal(size=900)
    table = pd.DataFrame({"x": x, "y": np.exp(x + random.normal(size=900) / 2)})
    done = run(table, "y", {"features.log_target": True, "split.time": time})
    train, expected = done.rows("train"), []
    for fold in range(5):
        seen = train[train._fold < fold] if time else train[train._fold != fold]
        held, line = train[train._fold == fold], np.poly1d(np.polyfit(seen.x, np.log(seen.y), 1))
        scale = seen.y.sum() / np.exp(line(seen.x)).sum()
        expected.append(r2_score(held.y, scale * np.exp(line(held.x))))
    assert_allclose(done.csv("ols/folds.csv").valid_r2, expected, rtol=1e-8)
    assert done.metrics("ols")["cv_r2"] == pytest.approx(np.mean(expected))
    ridge = done.csv("sweep/scores.csv").query("model == 'ridge'")
    assert done.metrics("ridge")["cv_r2"] == pytest.approx(ridge.cv_r2.max())


def test_columns_named_like_ours(run):
    random = np.random.default_rng(2)
    table = pd.DataFrame(random.normal(size=(80, 4)), columns=["lower", "_row", "a.b", "actual"])
    errors = run(table, "actual").csv("errors.csv")
    assert list(errors)[6:] == ["lower_2", "_row_2", "a.b", "actual_2"]
    assert_allclose(errors.lower_2, table.lower[errors._row])


@pytest.mark.parametrize("days", [40, 80_000])
def test_months_and_days_are_those_of_pandas(days):
    seconds = np.random.default_rng(0).uniform(-days, days, 500) * 86_400
    dates = pd.to_datetime(seconds, unit="s")
    month, day = month_and_day(seconds)
    assert (month + 1).tolist() == list(dates.month) and (day + 1).tolist() == list(dates.day)
