"""Series with zeros, wild rows and sudden changes, whose future is planted."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from series_tools import fit, forecast

import slopewise
from slopewise.evaluation.forecasts import stray_series
from slopewise.forecast.holidays import find_holidays
from slopewise.forecast.timeline import Timeline
from slopewise.model.features import CALENDAR, DAY, YEAR, Category, Number

TWO_FOLDS = {"folds": 2, "time": "date"}
COUNTS = {"data": {"family": "poisson"}, "split": {"time": "date"}}


def daily(y, **columns):
    return pd.DataFrame({"date": pd.date_range("2021", periods=len(y)), "y": y, **columns})


def sales(days):
    day = np.arange(days)
    return 100 + 0.1 * day + 20 * (day % 7 > 4)


def noise(count, seed=0):
    return np.random.default_rng(seed).normal(size=count)


def test_counts_that_start_with_zeros_are_not_chased():
    mean = 4 * np.exp(np.linspace(-4, 0.5, 60))
    tables = (daily(np.random.default_rng(seed).poisson(mean)) for seed in range(6))
    losses = [fit(table, **COUNTS).metrics.loc["curves", "cv_loss"] for table in tables]
    # The true mean has a deviance of about 1.
    assert np.mean(losses) < 2.5


@pytest.mark.parametrize("seed", range(4))
def test_another_column_does_not_run_off_among_the_first_few_events(seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=60)
    table = daily(rng.poisson(4 * np.exp(np.linspace(-3, 1, 60) + 0.3 * x)), x=x)
    assert fit(table, **COUNTS).metrics.loc["curves", "cv_loss"] < 5


def test_a_model_that_ran_off_in_an_early_fold_is_not_best(monkeypatch):
    from slopewise.forecast import fit as fitting

    def running_off(data, timeline, rows, *others, honest=fitting.fit_series):
        model = honest(data, timeline, rows, *others)
        return fitting.replace(model, base=model.base + 1e6 * (len(rows) < 25))

    table = daily(sales(100) + noise(100))
    assert fit(table).best == "curves"
    monkeypatch.setattr(fitting, "fit_series", running_off)
    assert fit(table).best != "curves"


@pytest.mark.parametrize("seed", range(2))
def test_days_that_a_column_says_were_shut_make_no_holidays(seed):
    is_open = np.random.default_rng(seed).random(1205) < 0.93
    truth = is_open * sales(1205)
    table = daily(truth * np.exp(0.03 * noise(1205)), open=1 * is_open)
    predicted = forecast(table, 365, split=TWO_FOLDS)[1]["prediction"]
    assert_allclose(predicted[is_open[840:]], truth[840:][is_open[840:]], rtol=0.15)


def test_a_yearly_closing_is_still_a_holiday_in_noisy_counts():
    table = daily(np.random.default_rng(0).poisson(10, 1460))
    shut = table.date.dt.strftime("%m-%d") == "12-25"
    table.loc[shut, "y"] = 0
    predicted = forecast(table, 365, data={"family": "poisson"}, split=TWO_FOLDS)[1]["prediction"]
    assert predicted[shut[-365:].to_numpy()].item() < 1


@pytest.mark.parametrize(("back", "factor"), [(1, 0.3), (1, 0), (1, 10), (2, 10), (5, 10)])
def test_one_wild_row_at_the_end_does_not_take_over(back, factor):
    truth = sales(900)
    table = daily(truth + 3 * noise(900))
    table.loc[840 - back, "y"] *= factor
    _, rows = forecast(table, 60, split=TWO_FOLDS)
    assert_allclose(rows["prediction"], truth[840:], atol=3)
    assert np.all(rows["upper"] - rows["lower"] < 20)


@pytest.mark.parametrize(("days", "confirming"), [(60, 2), (60, 3), (400, 5)])
def test_a_shift_that_the_last_rows_confirm_is_followed(days, confirming):
    truth = 100 + 40 * (np.arange(days + 3) >= days - confirming)
    _, rows = forecast(daily(truth + 3 * noise(days + 3)), 3, split=TWO_FOLDS)
    assert_allclose(rows["prediction"], 140, atol=8)


def test_a_random_walk_is_followed_through_a_large_last_step():
    steps = noise(151)
    steps[149] = 3
    table = daily(100 + steps.cumsum())
    _, rows = forecast(table, 1, split=TWO_FOLDS)
    assert rows["prediction"].item() == pytest.approx(table.y[149], abs=0.8)


def test_the_intervals_of_nights_hold_zero_and_those_of_days_do_not(tmp_path):
    hours = pd.date_range("2021-02", periods=24 * 70, freq="h")
    sun = np.maximum(0, 100 * np.sin((hours.hour - 6) * np.pi / 12))
    table = pd.DataFrame({"date": hours, "y": np.round(sun * np.exp(0.1 * noise(len(sun))), 1)})
    fit(table[:-168]).save(path := tmp_path / "model.json")
    rows = slopewise.load(path).predict(table[-168:])
    assert list(rows["lower"] == 0) == list(rows["y"] == 0)
    assert rows["upper"][rows["y"] == 0].max() < 5


def test_a_series_that_leaves_its_intervals_is_named():
    def warned(drop):
        frames = [
            daily(sales(100) + 3 * noise(100, seed), shop=shop)
            for seed, shop in enumerate(["north", "south", "east", "west"])
        ]
        frames[3].loc[82:, "y"] -= drop
        findings = fit(pd.concat(frames)).findings
        return [
            each.message for each in findings if each.columns == ["shop"] and "90%" in each.text
        ]

    assert not warned(0)
    (message,) = warned(30)
    assert "where shop is west." in message


def shops(count, fixed_effect=False):
    names = [f"shop {code}" for code in range(count)]
    return Category("shop", "shop", "", names, [50] * count, fixed_effect=fixed_effect)


@pytest.mark.parametrize("count", [3, 8, 50])
@pytest.mark.parametrize("walks", [False, True])
def test_chance_seldom_names_a_series(count, walks):
    errors = np.random.default_rng(0).normal(size=(300, count, 24))
    errors = errors.cumsum(axis=2) / np.sqrt(np.arange(1, 25)) if walks else errors
    distances = (dict(enumerate(np.abs(each) / 1.645)) for each in errors)
    assert np.mean([bool(stray_series(shops(count), each, 0.9)) for each in distances]) < 0.04


def test_a_series_that_falls_away_is_named_among_dozens_that_wander():
    walks = 500 + noise((30, 60)).cumsum(axis=1)
    walks[7, 48:] -= 30
    findings = fit(pd.concat(daily(y, shop=f"s{at}") for at, y in enumerate(walks))).findings
    assert any("where shop is s7." in each.message for each in findings)


@pytest.mark.parametrize(("back", "factor"), [(1, 0.3), (1, 10), (2, 10), (30, 1000)])
def test_one_wild_row_does_not_take_over_its_series_among_several(back, factor):
    truth = np.outer([1, 1.5, 2, 0.7], sales(134))
    y = truth + 3 * noise(truth.shape)
    y[0, 120 - back] *= factor
    table = pd.concat(daily(each, shop=shop) for shop, each in zip("abcd", y, strict=True))
    rows = fit(table[table.index < 120], split=TWO_FOLDS).predict(table[table.index >= 120])
    assert_allclose(rows["prediction"], truth[:, 120:].ravel(), atol=4)


def test_a_shift_that_one_series_confirms_is_followed():
    y = 100 + 3 * noise((4, 63))
    y[0, 52:] += 40
    table = pd.concat(daily(each, shop=shop) for shop, each in zip("abcd", y, strict=True))
    rows = fit(table[table.index < 60], split=TWO_FOLDS).predict(table[table.index >= 60])
    assert_allclose(rows["prediction"], np.repeat([140, 100, 100, 100], 3), atol=6)


def test_orders_on_few_days_are_forecast_at_their_mean():
    rng = np.random.default_rng(0)
    y = (rng.random((20, 114)) < 0.2) * rng.gamma(4, 25, (20, 114))
    table = pd.concat(daily(each, shop=f"s{at}") for at, each in enumerate(y))
    result = fit(table[table.index < 100], split=TWO_FOLDS)
    predicted = result.predict(table[table.index >= 100], "curves")["prediction"]
    assert predicted.mean() == pytest.approx(0.2 * 100, rel=0.25)


def test_noise_seldom_makes_a_holiday():
    day = np.arange(4 * 365)
    weekday = Category("weekday", "date", "weekday", list(CALENDAR["weekday"]), [1] * 7)
    seasons = {"weekday": weekday, "day of year": Number("day", "date", "day of year", 0, 0, 0, 0)}
    values = {"time": 2000 + day * DAY / YEAR, "weekday": day % 7, "day": 1.0 * (day % 365)}
    timeline, weight = Timeline("time", DAY / YEAR, seasons), np.ones(len(day))
    found = [find_holidays(timeline, values, each, weight) for each in noise((200, len(day)))]
    assert sum(map(bool, found)) <= 10


def test_the_level_of_a_fixed_effect_is_only_quoted():
    distances = {code: np.full(20, 5.0 * (code == 2)) for code in range(5)}
    (finding,) = stray_series(shops(5, fixed_effect=True), distances, 0.9)
    assert "shop 2" not in finding.message
    assert "shop 2" in finding.quote


@pytest.mark.parametrize("seed", range(2))
def test_fixed_effects_of_firms_and_years_hold_in_a_forecast(seed):
    rng, (firm, year) = np.random.default_rng(seed), np.divmod(np.arange(800), 10)
    own, shock = rng.normal(size=80)[firm], rng.normal(size=10)[year]
    x = 2 * own + shock + rng.normal(size=800)
    y = x - 4 * own + 2 * shock + rng.normal(size=800)
    table = pd.DataFrame({"firm": firm, "year": 2000 + year, "x": x, "y": y})
    settings = {"features": {"fixed_effects": ["firm", "year"]}, "split": {"time": "year"}}
    parts = fit(table, **settings).explain(table, "curves")
    assert np.polyfit(x, parts.x, 1)[0] == pytest.approx(1, abs=0.15)
    assert "year trend" in parts
