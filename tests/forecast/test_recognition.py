"""Which tables are series, and what tells their time."""

import numpy as np
import pandas as pd
import pytest
from conftest import SHARED
from series_tools import fit, kinds, monthly, recognised

from slopewise.core.arrays import Labels
from slopewise.core.errors import UserError
from slopewise.model.clock import Clock

MONTHS = pd.period_range("2015-01", periods=48, freq="M")
QUARTERS = pd.period_range("2005Q1", periods=48, freq="Q")
HOURS = pd.date_range("2020-02-28", periods=48, freq="h")
WEEKS = pd.date_range("2020-08-03", periods=48, freq="7D")
CHINESE = ["一", "二", "三", "四", "五", "六", "七", "八", "九", "十", "十一", "十二"]
# The columns by role, and the times that they mean.
SPELLINGS = {
    "numbers": ({"year": MONTHS.year, "month": MONTHS.month}, MONTHS),
    "names": ({"year": MONTHS.year, "month": MONTHS.strftime("%B")}, MONTHS),
    "chinese": (
        {"year": MONTHS.year, "month": [f"{CHINESE[m - 1]}月" for m in MONTHS.month]},
        MONTHS,
    ),
    "quarters": ({"year": QUARTERS.year, "quarter": QUARTERS.strftime("Q%q")}, QUARTERS),
    "2005Q1": ({"period": QUARTERS.astype(str)}, QUARTERS),
    "Q1 2005": ({"period": QUARTERS.strftime("Q%q %Y")}, QUARTERS),
    "年第1季度": ({"period": [f"{q.year}年第{q.quarter}季度" for q in QUARTERS]}, QUARTERS),
    "2015M01": ({"period": MONTHS.strftime("%YM%m")}, MONTHS),
    "201501": ({"period": 100 * MONTHS.year + MONTHS.month}, MONTHS),
    "2015.083": ({"period": np.round(MONTHS.year + (MONTHS.month - 1) / 12, 3)}, MONTHS),
    "2020-W32": ({"period": WEEKS.strftime("%G-W%V")}, WEEKS.to_period("D")),
    "hours": (
        {"year": HOURS.year, "month": HOURS.month, "day": HOURS.day, "hour": HOURS.hour},
        HOURS.to_period("h"),
    ),
}


def walk(count, seed=0):
    return 100 + np.random.default_rng(seed).normal(size=count).cumsum()


@pytest.mark.parametrize(("columns", "times"), SPELLINGS.values(), ids=SPELLINGS)
def test_a_clock_is_found_and_read_as_pandas_would(columns, times):
    assert recognised(pd.DataFrame(columns | {"y": walk(48)})) == (list(columns), [])
    rows = {
        role: Labels(np.arange(48), list(cells))
        if isinstance(cells[0], str)
        else np.array(cells, float)
        for role, cells in columns.items()
    }
    seconds = (times.to_timestamp() - pd.Timestamp(0)).total_seconds()
    np.testing.assert_array_equal(Clock({role: role for role in columns}).read(rows), seconds)


@pytest.mark.parametrize(
    "columns",
    [
        {"年份": MONTHS.year, "月份": MONTHS.month},
        {"年度": [f"{year}年" for year in range(1970, 2018)]},
        {"Year": range(1970, 2018)},
        {"Date": HOURS.strftime("%Y-%m-%d"), "Time": HOURS.strftime("%H:%M")},
        {"day": HOURS.normalize(), "hr": HOURS.hour},
    ],
    ids=lambda columns: " ".join(columns),
)
def test_headers_name_the_clock(columns):
    assert recognised(pd.DataFrame(columns | {"y": walk(48)})) == (list(columns), [])


def test_a_season_alone_is_a_series_and_noise_is_not():
    table = pd.DataFrame({"date": QUARTERS.to_timestamp()})
    noise = np.random.default_rng(0).normal(size=48)
    assert recognised(table.assign(y=noise + np.tile([9, -9, 4, -4], 12))) == (["date"], [])
    assert recognised(table.assign(y=noise)) is None


def test_a_column_that_explains_the_resemblance_keeps_the_random_split():
    rng, days = np.random.default_rng(1), pd.date_range("2020", periods=400)
    table = pd.DataFrame({"date": days, "heat": walk(400), "a": rng.normal(size=400)})
    assert recognised(table.assign(y=table.heat + rng.normal(size=400))) is None
    # The parts of a total explain nothing.
    assert recognised(table.assign(y=table.heat + table.a)) == (["date"], [])


def test_keys_tell_several_series_apart_in_any_order_of_rows():
    levels = [MONTHS.to_timestamp(), range(1, 6), list("abc")]
    table = pd.MultiIndex.from_product(levels, names=["date", "store", "item"]).to_frame(
        index=False
    )
    rng = np.random.default_rng(2)
    table["promo"] = rng.integers(0, 2, len(table))
    table["y"] = rng.normal(size=(48, 15)).cumsum(axis=0).ravel()
    assert recognised(table.sample(frac=0.9, random_state=0)) == (["date"], ["store", "item"])
    # A few years of many subjects have no past to learn from.
    assert recognised(table[: 8 * 15]) is None


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("header", ["start", "hired"])
def test_staff_sorted_by_hiring_date_are_no_series(seed, header):
    rng = np.random.default_rng(seed)
    days = np.sort(rng.integers(0, 6000, 200)) if header == "start" else 30 * np.arange(200)
    table = pd.DataFrame({header: pd.Timestamp("2005") + pd.to_timedelta(days, "D")})
    table["grade"] = rng.integers(1, 5, 200)
    table["y"] = 60_000 + 5000 * table.grade - 3 * days + 3000 * rng.normal(size=200)
    assert recognised(table) is None


def test_readings_at_irregular_times_are_a_series():
    days = np.sort(np.random.default_rng(3).choice(2000, 300, replace=False))
    dates = pd.Timestamp("2015") + pd.to_timedelta(days, "D")
    assert recognised(pd.DataFrame({"date": dates, "y": walk(2000)[days]})) == (["date"], [])


@pytest.mark.parametrize(
    "split", [{"time": False}, {"shuffle": False}, {"group": "date"}, {"folds": 90}]
)
def test_settings_that_rule_it_out(split):
    assert recognised(monthly()[0], **split) is None


def test_the_finding_replaces_the_warning_and_false_restores_it():
    table, _ = monthly(noise=0.1)
    assert kinds(fit(table)) & {"time-split", "time-order", "leak"} == {"time-split"}
    assert kinds(fit(table, split={"time": False})) & {"time-split", "time-order"} == {"time-order"}


def test_drop_and_derive_keep_the_split():
    table = monthly()[0].assign(x=np.random.default_rng(0).normal(size=96))
    plain = fit(table).metrics.loc["baseline"]
    for sections in ({"features": {"drop": ["date"]}}, {"data": {"derive": {"half": "x / 2"}}}):
        result = fit(table, **sections)
        assert "time-split" in kinds(result)
        pd.testing.assert_series_equal(result.metrics.loc["baseline"], plain)
    # The latest fifth is held out, and the mean of the rest predicts it.
    assert plain["test_mae"] == pytest.approx((table.y[76:] - table.y[:76].mean()).abs().mean())


def test_true_is_no_setting():
    with pytest.raises(UserError, match="a column, or false"):
        fit(monthly()[0], split={"time": True})


@pytest.mark.parametrize(
    ("file", "target", "expected"),
    [
        ("data/bike_day.csv", "cnt", (["dteday"], [])),
        ("data/bike_hour.csv", "cnt", (["dteday", "hr"], [])),
        ("series/hotels.csv", "Takings", (["Date"], ["State"])),
        ("series/air_year_month.csv", "passengers", (["year", "mon"], [])),
        ("data/boston.csv", "MEDV", None),
        ("data/ames.txt", "SalePrice", None),
        ("data/cardekho.csv", "selling_price", None),
        ("accuracy/flight_fares.csv.gz", "Price", None),
        ("studies/wagepan.csv", "lwage", None),
    ],
)
def test_real_tables(file, target, expected):
    if not (path := SHARED.parent / file).exists():
        pytest.skip(f"{path} is absent")
    assert recognised(path, target) == expected
