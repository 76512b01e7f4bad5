"""Forecasts of series with a planted future, through `slopewise.fit`."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from series_tools import QUICK, fit, forecast, kinds, monthly

import slopewise
from slopewise import history
from slopewise.core.errors import UserError


def noise(count, seed=0):
    return np.random.default_rng(seed).normal(size=count)


def error(rows, truth):
    return np.abs(rows["prediction"].to_numpy() - np.asarray(truth)[-len(rows) :]).mean()


@pytest.fixture(scope="module")
def line_and_season():
    table, truth = monthly(120)
    return table, truth, *forecast(table, 24)


def test_the_trend_continues_and_the_season_repeats(line_and_season):
    _, truth, result, rows = line_and_season
    assert result.best == "curves"
    assert error(rows, truth) < 1.5
    assert set(rows["warnings"]) == {""}
    assert not kinds(result) & {"leak", "overfit", "curvature", "autocorrelation", "no-signal"}


def test_a_saved_model_predicts_the_same_and_its_parts_add_up(line_and_season, tmp_path):
    table, _, result, rows = line_and_season
    result.save(path := tmp_path / "model.json")
    model, future = slopewise.load(path), table[-24:].drop(columns="y")
    pd.testing.assert_frame_equal(model.predict(future), rows)
    assert_allclose(model.explain(future).sum(axis=1), rows["prediction"])
    content = json.loads(path.read_text())
    content["series"]["time"] = "another"
    path.write_text(json.dumps(content))
    with pytest.raises(UserError, match="not a slopewise model"):
        slopewise.load(path)


def test_doubts_about_time(line_and_season):
    dates = pd.DataFrame({"date": pd.to_datetime(["2025-01-01", "2090-01-01", "1990-01-01", None])})
    near, far, past, unknown = line_and_season[2].predict(dates)["warnings"]
    assert not near
    assert "far ahead" in far
    assert "before the training range" in past
    assert "not known" in unknown


def test_the_claimed_error_has_a_horizon_and_the_last_season_beside_it(line_and_season):
    table, _, result, _ = line_and_season
    claim, y = result._study.errors.forecast, table.y.to_numpy()
    # A fifth of 96 months is held out.
    assert (claim.horizon, claim.naive) == ("20 months", "the last year")
    assert claim.naive_mae == pytest.approx(np.abs(y[76:96] - np.tile(y[64:76], 2)[:20]).mean())
    assert claim.mae == pytest.approx(result.metrics.loc["best", "test_mae"])
    assert_allclose(claim.tracks[0].actual, y[76:96])


def test_the_order_of_rows_and_the_spelling_of_time_change_nothing(line_and_season):
    table, _, _, rows = line_and_season
    spelled = pd.DataFrame(
        {"年": table.date.dt.year, "月": table.date.dt.strftime("%b"), "y": table.y}
    )
    labelled = pd.DataFrame({"t": table.date.dt.strftime("%YM%m"), "y": table.y})
    for other in (spelled, labelled):
        again = fit(other[:96].sample(frac=1, random_state=0)).predict(other[96:].drop(columns="y"))
        assert_allclose(again["prediction"], rows["prediction"], rtol=1e-6)
        assert set(again["warnings"]) == {""}


def test_exact_growth_goes_on():
    years = np.arange(1980, 2025)
    for truth in (5.0 + 2 * (years - 2000), 100 * 1.05 ** (years - 1980)):
        _, rows = forecast(pd.DataFrame({"year": years, "y": truth}), 10)
        assert_allclose(rows["prediction"], truth[-10:], rtol=1e-3)


def test_a_forecast_starts_from_the_new_level_and_passes_over_a_typo():
    table, truth = monthly(120)
    shift = 40 * (np.arange(120) >= 80)
    assert error(forecast(table.assign(y=table.y + shift), 12)[1], truth + shift) < 8
    table.loc[100, "y"] *= 10
    assert error(forecast(table, 12)[1], truth) < 8


def test_intervals_of_random_walks_widen_and_hold():
    held, growth = [], []
    for seed in range(10):
        table = monthly(136)[0].assign(y=100 + noise(136, seed).cumsum())
        _, rows = forecast(table, 16)
        held.append(table.y[-16:].between(rows["lower"], rows["upper"]).mean())
        width = (rows["upper"] - rows["lower"]).to_numpy()
        growth.append(width[-1] / width[0])
    assert 0.8 < np.mean(held) < 0.99
    # A random walk's is √16.
    assert 2.5 < np.median(growth) < 6


def test_intervals_scale_with_the_target(line_and_season):
    table, _, _, rows = line_and_season
    _, scaled = forecast(table.assign(y=table.y * 1e20), 24)
    assert_allclose(scaled["upper"] - scaled["lower"], 1e20 * (rows["upper"] - rows["lower"]), 0.01)


def test_a_flat_start_does_not_blow_the_intervals_up():
    table = monthly(60)[0].assign(y=np.maximum(10.5 * (np.arange(60) - 30), 0) - 1)
    _, rows = forecast(table, 6)
    assert np.all(rows["upper"] - rows["lower"] < table.y.max())


def test_a_line_s_intervals_widen_too(line_and_season):
    table, _, result, _ = line_and_season
    rows = result.predict(table[-24:], "ols")
    assert np.all(np.diff(rows["upper"] - rows["lower"]) > 0)


def test_several_series_keep_their_own_trends_and_seasons():
    t, frames = np.arange(72), []
    for store, (size, slope, phase) in enumerate([(50, 1, 0), (500, -2, 2), (200, 0, 4)]):
        truth = size + slope * t + size / 10 * np.sin(t * np.pi / 6 + phase)
        frame = monthly(72)[0].assign(store=store, truth=truth, y=truth + noise(72, store))
        frames.append(frame[12 * store :])
    table = pd.concat(frames).sort_values("date", kind="stable")
    result, rows = forecast(table.drop(columns="truth"), 36)
    assert error(rows, table.truth) < 2.5
    new = result.predict(rows[["date"]][:1].assign(store=9)).iloc[0]
    assert "unseen level" in new["warnings"]
    assert new["upper"] - new["lower"] > 200


def test_days_have_weekdays_a_year_and_holidays():
    days = pd.date_range("2015", "2020-12-31")
    thanksgiving = (
        (days.month == 11) & (days.day_of_week == 3) & (days.day >= 22) & (days.day <= 28)
    )
    holiday = thanksgiving | (days.strftime("%m-%d") == "07-04")
    truth = 10 * np.cos(days.day_of_year / 58.1) - 8 * (days.day_of_week > 4) - 30 * holiday
    table = pd.DataFrame({"date": days, "y": truth + noise(len(days))})
    _, rows = forecast(table, 366, split={"folds": 2})
    assert error(rows, truth) < 0.6
    assert error(rows[holiday[-366:]], truth[holiday]) < 3


@pytest.mark.parametrize(
    ("step", "count", "cycle"),
    [("h", 600, 24), ("15min", 800, 96), ("B", 300, 5), ("W", 260, 52.18)],
)
def test_other_steps_with_gaps(step, count, cycle):
    t = np.arange(count)
    truth = 0.02 * t + 5 * np.sin(2 * np.pi * t / cycle)
    dates = pd.date_range("2018", periods=count, freq=step)
    table = pd.DataFrame({"date": dates, "y": truth + noise(count) / 2})
    _, rows = forecast(table[(t % 17 > 0) | (t > count - 50)], 40, split={"folds": 2})
    assert error(rows, truth) < 0.5


def test_other_columns_are_fitted_with_the_trend():
    table, truth = monthly(150)
    price = np.random.default_rng(5).uniform(0, 4, 150)
    bend = 6 * (price - 2) ** 2
    result, rows = forecast(table.assign(price=price, y=table.y + bend), 18)
    assert error(rows, truth + bend) < 2
    parts = result.explain(pd.DataFrame({"date": "2022-01-01", "price": [0.3, 2]}))["price"]
    assert parts[0] - parts[1] == pytest.approx(6 * 1.7**2, abs=2.5)


@pytest.mark.parametrize("family", ["poisson", "binomial"])
@pytest.mark.parametrize("others", [False, True])
def test_counts_and_outcomes(family, others):
    rng, days = np.random.default_rng(0), pd.date_range("2020", periods=700)
    x = rng.normal(size=700) * others
    eta = -1 + 1.5 * (days.day_of_week > 4) + np.arange(700) / 700 + 0.5 * x
    mean = np.exp(eta) if family == "poisson" else 1 / (1 + np.exp(-eta))
    y = rng.poisson(mean) if family == "poisson" else rng.binomial(1, mean)
    table = pd.DataFrame({"date": days, "y": y} | ({"x": x} if others else {}))
    result, rows = forecast(
        table, 60, split={"time": "date", "folds": 2}, errors={"model": "curves"}
    )
    assert "family" in kinds(result)
    assert error(rows, mean) < 0.25 * np.mean(mean[-60:])


def test_a_quantile_lies_above_its_share_of_the_future():
    table, _ = monthly(400, noise=5)
    _, rows = forecast(table, 100, data={"family": "quantile", "quantile": 0.9})
    assert 0.75 < np.mean(table.y[-100:] < rows["prediction"]) < 0.99


@pytest.mark.parametrize("months", [12, 13, 15, 25])
@pytest.mark.parametrize("split", [{}, {"test_size": 0}, {"folds": 2}])
def test_short_series(months, split):
    table = monthly(months + 2)[0].assign(y=10 + 3 * np.arange(months + 2) + noise(months + 2))
    result, rows = forecast(table, 2, split=split)
    assert "time-split" in kinds(result)
    assert error(rows, table.y) < 4


def test_a_few_rows_with_no_date_are_trained_on():
    table, truth = monthly(120)
    table.loc[[5, 90], "date"] = pd.NaT
    assert error(forecast(table, 24)[1], truth) < 2


def test_a_named_number_is_a_clock_for_sales_that_share_it():
    step = np.repeat(np.arange(40), 5)
    table = pd.DataFrame(
        {"wave": step, "x": noise(200, 1), "y": 2 * step + 3 * noise(200, 1) + noise(200)}
    )
    result, rows = forecast(table, 25, split={"time": "wave"}, errors={"model": "curves"})
    assert error(rows, table.y) < 1.5
    assert result._study.errors.forecast.horizon == "7 steps"


def test_a_long_table_keeps_its_latest_rows(monkeypatch):
    monkeypatch.setattr(history, "HISTORY_ROWS", 150)
    table, truth = monthly(600)
    result, rows = forecast(table, 12)
    assert "curves-sample" in kinds(result)
    assert error(rows, truth) < 1.5


def test_the_stages_agree_with_fit_however_the_table_is_parted(run, line_and_season, tmp_path):
    table, _, result, rows = line_and_season
    settings = {f"{section}.{key}": v for section, keys in QUICK.items() for key, v in keys.items()}
    done = run(table[:96], "y", settings | {"curves.enabled": True})
    done.part_rows = 25
    done.again({})
    assert done.json("reports/metrics/best.json")["test_mae"] == pytest.approx(
        result.metrics.loc["best", "test_mae"]
    )
    staged = slopewise.load(done.folder / "data/work/models/best.json").predict(table[96:])
    assert_allclose(staged["upper"], rows["upper"], rtol=1e-6)
