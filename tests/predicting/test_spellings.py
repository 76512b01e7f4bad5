"""However a new row's cell is written or typed, it gives one prediction: here y = 10 + 2 x."""

from datetime import time

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from slopewise import load
from slopewise.predicting.files import predict_file
from slopewise.project.models import find_model

X = np.arange(20, 1400, 23)


def fitted(run, cells, x=X):
    return load(run(pd.DataFrame({"x": cells, "y": 10 + 2 * x}), "y").folder, "ols")


def read_as(model, cells):
    """The x that each cell is taken for, and its warnings, which are the same alone."""
    frame = pd.DataFrame({"x": cells})
    together = model.predict(frame)
    alone = pd.concat(model.predict(frame[at : at + 1]) for at in range(len(frame)))
    pd.testing.assert_frame_equal(alone, together)
    among_many = model.predict(pd.concat([frame] * 70))[: len(frame)]
    pd.testing.assert_frame_equal(among_many, together)
    return (together["prediction"] - 10) / 2, list(together["warnings"])


def test_durations(run):
    model = fitted(run, [f"{x // 60}:{x % 60:02}.0" for x in X])
    for cells in (
        ["1:30", "0:10:00.5"],
        ["0 days 00:01:30", "10m 0.5s"],
        [90, 600.5],
        pd.to_timedelta([90, 600.5], "s"),
        pd.Series(pd.to_timedelta([90, 600.5], "s"), dtype=object),
        [time(0, 1, 30), time(0, 10, 0, 500_000)],
    ):
        x, warnings = read_as(model, cells)
        assert_allclose(x, [90, 600.5])
        assert warnings == ["", ""]


def test_times_of_day(run):
    model = fitted(run, [f"{x // 60:02}:{x % 60:02}" for x in X])
    for cells in (
        ["8:30", "1:15 PM"],
        [time(8, 30), time(13, 15)],
        pd.to_timedelta([510, 795], "m"),
    ):
        assert_allclose(read_as(model, cells)[0], [510, 795])


def test_shifts_are_levels_however_they_are_typed(run):
    model = fitted(run, ["08:00", "16:30"] * 20, np.array([1, 5] * 20))
    x, warnings = read_as(model, [time(8), time(16, 30), "8:00"])
    assert_allclose(x, [1, 5, 1])
    assert warnings == [""] * 3


def test_multipliers_and_bounds(run):
    model = fitted(
        run, [f"{x / 1000}0M" if x > 999 else f"{x}K" for x in X[:-1]] + ["<9K"], np.r_[X[:-1], 9]
    )
    x, warnings = read_as(model, ["235K", "0.235M", "235,000", "<235K", "0.001B", "5m"])
    assert_allclose(x[:5], [235, 235, 235, 235, 1000])
    assert warnings == [""] * 5 + ["x: another unit in '5m' (expected K)"]


def test_a_bare_fraction_among_percentages_is_doubted(run):
    model = fitted(run, [f"{x}%" for x in X % 9 * 5], X % 9 * 5)
    x, warnings = read_as(model, ["14%", 14, 0.14, "0.14%"])
    assert_allclose(x, [14, 14, 0.14, 0.14])
    assert warnings == ["", "", "x: '0.14' read as a percentage, not as a fraction", ""]


def workbook(path, rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cell in book.active["A"]:
        cell.number_format = "0%"
    book.save(path)
    return path


@pytest.mark.parametrize("trained_on", ["14%", "0.14", "workbook"])
def test_a_workbook_that_shows_a_percentage(run, tmp_path, trained_on):
    x = np.arange(3, 90, 2)
    table = pd.DataFrame(
        {"x": [f"{n}%" for n in x] if trained_on == "14%" else x / 100, "y": 10 + 2 * x}
    )
    if trained_on == "workbook":
        table = workbook(tmp_path / "t.xlsx", [["x", "y"], *table.to_numpy().tolist()])
    folder = run(table, "y").folder
    new = workbook(tmp_path / "new.xlsx", [["x", "note"], [0.14, "a"]])
    predict_file(find_model(folder, "ols"), new, tmp_path / "out.csv")
    assert_allclose(pd.read_csv(tmp_path / "out.csv")["prediction"], [38])
    if trained_on != "0.14":
        assert_allclose(read_as(load(folder, "ols"), ["14%"])[0], [14])


def test_levels_that_pandas_blanks(run, tmp_path):
    levels = ["Brick", "None", "Stone", "None", "Brick", "None"] * 20
    levels[1], levels[3], levels[9], levels[11] = "", "NA", "", "N/A"
    table = pd.DataFrame({"wall": levels, "x": range(120)})
    table["y"] = 10 + 2 * table["x"] + np.tile([50, 0, 80, 9, 45, 1], 20)
    table.to_csv(path := tmp_path / "t.csv", index=False)
    folder = run(path, "y").folder
    predict_file(find_model(folder, "ols"), path, tmp_path / "out.csv")
    from_frame = load(folder, "ols").predict(pd.read_csv(path))
    assert_allclose(from_frame["prediction"], pd.read_csv(tmp_path / "out.csv")["prediction"])
    assert not from_frame["warnings"].str.contains("wall").any()


def test_ames_through_pandas(run, shared, tmp_path):
    folder = run(path := shared / "ames.txt", "SalePrice").folder
    predict_file(find_model(folder, "ols"), path, tmp_path / "out.csv")
    from_file = pd.read_csv(tmp_path / "out.csv")
    from_frame = load(folder, "ols").predict(pd.read_csv(path, sep="\t"))
    assert_allclose(from_frame["prediction"], from_file["prediction"], rtol=1e-9)
    assert list(from_frame["warnings"]) == list(from_file["warnings"].fillna(""))
