"""Time zones, and months and quarters as Chinese tables write them: in training and in new rows."""

import json
from datetime import datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_allclose

import slopewise
from slopewise.core.errors import UserError
from slopewise.reading.frame import to_array
from slopewise.reading.fresh import read_all

from .test_frames import typed

DAYS = pd.date_range("2022-01-01", periods=400)
WEEKENDS = 100 + 30 * (DAYS.day_of_week >= 5) + np.random.default_rng(0).normal(size=400)
MONTHS = pd.date_range("2015-01-01", periods=36, freq="MS")
PADDED, UNPADDED = list(MONTHS.strftime("%Y.%m")), [f"{m.year}.{m.month}" for m in MONTHS]


def frame_of(cells, name="x"):
    return pd.DataFrame({name: cells, "y": np.arange(len(cells)) ** 2 % 97})


def as_new(trained, cells):
    """The times that new `cells` give after training on others, and the reasons to doubt them."""
    schema = typed(frame_of(trained))[0]
    (seconds,), why, _ = read_all([to_array(pd.Series(cells))], [[schema["x"]]], schema)[0]
    return [str(time) for time in pd.to_datetime(seconds, unit="s")], why.names if why else []


@pytest.mark.parametrize("zone", ["Asia/Shanghai", "America/New_York", "Asia/Kolkata", "+08:00"])
def test_a_frame_and_its_files_give_the_times_that_they_show(read, tmp_path, small_blocks, zone):
    frame = frame_of(DAYS.tz_localize(zone))
    frame.to_parquet(tmp_path / "t.parquet")
    schema, cells = typed(frame)
    assert cells["x"] == list(DAYS) == typed(frame.astype(object))[1]["x"]
    for got in read(tmp_path / "t.parquet"), read(frame.to_csv(index=False)):
        assert got.cells["x"] == list(DAYS)
        assert got.schema["x"].rule == schema["x"].rule
        assert "own zone's clock" in got.said("dates")


def test_several_zones_each_keep_their_local_time(columns):
    zones = ["EST", "CST", "JST", "IST", "UTC", "+05:30", "-0800", ""]
    got = columns({"x": [f"2023-01-25 12:00 {zone}" for zone in zones]})
    assert set(got.cells["x"]) == {datetime(2023, 1, 25, 12)}


@pytest.mark.parametrize(
    ("trained", "new", "hour"),
    [
        (["+08:00"], "", 12),
        (["+08:00"], "Z", 20),
        (["+08:00"], " EST", 1),
        ([" JST"], " UTC", 21),
        (["Z"], "+01:00", 11),
        (["-05:00"], "-04:00", 12),
        (["-05:00", "-04:00"], "-05:00", 12),
        (["-05:00", "+08:00"], "+10:00", 12),
        ([""], "+08:00", 12),
    ],
)
def test_new_times_are_put_on_the_training_clock(trained, new, hour):
    cells = [f"2023-01-0{day} 09:00{zone}" for day in (1, 2, 3) for zone in trained]
    (time,), why = as_new(cells, [f"2023-06-10 12:00{new}"])
    assert (pd.Timestamp(time).hour, why) == (hour, [])


def test_midnights_from_another_zone_keep_their_day_in_both_seasons():
    days = DAYS.tz_localize("Europe/Berlin")
    times, why = as_new(days, days.tz_convert("UTC"))
    assert list(pd.to_datetime(times).normalize()) == list(DAYS)
    assert "another time zone" in why[0]


def test_an_unknown_zone_is_named(read, tmp_path):
    stamps = pa.array([0, 10**9], pa.timestamp("s", "Mars/Olympus"))
    pq.write_table(pa.table({"x": stamps, "y": [1, 2]}), tmp_path / "t.parquet")
    with pytest.raises(UserError, match="Mars/Olympus"):
        read(tmp_path / "t.parquet")


@pytest.mark.parametrize("dtype", [None, object, "timestamp[us, tz=Asia/Shanghai][pyarrow]"])
def test_the_estimator_follows_the_clock(dtype):
    days = pd.Series(DAYS.tz_localize("Asia/Shanghai"), dtype=dtype)
    model = slopewise.CurvesRegressor().fit(pd.DataFrame({"d": days}), WEEKENDS)
    friday_on = DAYS[6:10]
    zoned = friday_on.tz_localize("Asia/Shanghai")
    for new in friday_on, zoned, zoned.tz_convert("UTC"), zoned.astype(str):
        assert_allclose(model.predict(pd.DataFrame({"d": new})), [100, 130, 130, 100], atol=1.5)


def test_a_model_saved_without_the_newer_rules_reads_as_it_did(tmp_path):
    z = np.arange(400) * 37 % 101 - 50
    frame = pd.DataFrame({"d": DAYS.tz_localize("Asia/Shanghai"), "z": z, "y": WEEKENDS + z})
    result = slopewise.fit(frame, "y", {"split": {"time": False}, "curves": {"enabled": False}})
    result.save(path := tmp_path / "model.json", "ols")
    saturday = pd.DataFrame({"d": frame.d[[7, 7]].array, "z": ["0", "（40）"]})
    assert_allclose(slopewise.load(path).predict(saturday).prediction, [130, 90], atol=1.5)

    saved = json.loads(path.read_text("utf-8"))
    for column in saved["schema"]["columns"]:
        for field in ("offsets", "months", "normalised"):
            del column["rule"][field]
    path.write_text(json.dumps(saved), "utf-8")
    got = slopewise.load(path).predict(saturday)
    # In UTC it is still Friday.
    assert got.prediction[0] == pytest.approx(100, abs=1.5)
    assert "unreadable cell" in got.warnings[1]


@pytest.mark.parametrize(
    "cells",
    [
        PADDED,
        UNPADDED,
        np.array(PADDED, float),
        np.array(PADDED, np.float32),
        [cell.rstrip("0") for cell in PADDED],
    ],
)
def test_months_written_as_numbers(cells, small_blocks):
    assert typed(frame_of(cells))[1]["x"] == list(MONTHS)


def test_one_year_of_padded_months_needs_a_name():
    assert typed(frame_of(PADDED[:12], "月份"))[1]["月份"] == list(MONTHS[:12])
    assert typed(frame_of(PADDED[:12], "grams"))[0]["grams"].kind == "number"


@pytest.mark.parametrize(
    "cells",
    [
        [f"{2013 + month / 12:.3f}" for month in range(36)],
        [f"{2013 + month / 12:.2f}" for month in range(36)],
        [2013 + quarter / 4 for quarter in range(36)],
        [f"{2013 + tenth / 10:.1f}" for tenth in range(36)],
        [f"{2013 + tenth / 10:.2f}" for tenth in range(36) if tenth % 10],
        [f"{year}.{tenth}" for year in (2013, 2014) for tenth in range(1, 10)],
        [f"{year}.0{quarter}" for year in (2013, 2014) for quarter in range(1, 5)],
        [cell[1:] for cell in UNPADDED],
        [*UNPADDED, "2015.37"],
    ],
)
def test_fractions_of_a_year_and_measurements_stay_numbers(cells):
    assert typed(frame_of(cells, "date"))[1]["date"] == [float(cell) for cell in cells]


def test_a_dropped_zero_that_nothing_settles_is_refused(columns):
    floats = [float(cell) for cell in UNPADDED]
    with pytest.raises(UserError, match="January or October"):
        typed(frame_of(floats))
    with pytest.raises(UserError, match="January or October"):
        columns({"x": floats})


def test_new_months_follow_the_training_table():
    january, october, may = (f"2020-{month}-01 00:00:00" for month in ("01", "10", "05"))
    assert as_new(PADDED, [2020.01, 2020.1, 2020.05]) == ([january, october, may], [])
    assert as_new(UNPADDED, ["2020.1", "2020.10", "2020-05"]) == ([january, october, may], [])
    assert as_new(UNPADDED, [2020.1, 2020.5]) == (
        ["NaT", may],
        ["'2020.1' may be January or October"],
    )


def test_quarters_in_chinese_numerals_are_read_as_those_in_figures():
    rise = 2 * np.arange(64) + 30 * (np.arange(64) % 4 == 3) + WEEKENDS[2::7].repeat(2)[:64]

    def fitted(numerals):
        quarters = [f"{year}年第{each}季度" for year in range(2008, 2024) for each in numerals]
        result = slopewise.fit(frame := pd.DataFrame({"季度": quarters, "y": rise}), "y")
        return [found.kind for found in result.findings], list(result.predict(frame).prediction)

    kinds, predicted = fitted("一二三四")
    assert "time-split" in kinds
    assert (kinds, predicted) == fitted("1234")


def test_full_width_brackets_are_a_minus(columns):
    assert columns({"x": ["（500）", "250", "（1,200.5）"]}).cells["x"] == [-500, 250, -1200.5]
