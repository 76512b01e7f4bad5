"""Files that releases wrote. They are never regenerated: every later release must open them."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.interpolate import RegularGridInterpolator

from slopewise import load
from slopewise.core.params import Params, parse_params
from slopewise.predicting.files import predict_file
from slopewise.project.record import parse_record

RELEASED = Path(__file__).with_name("released")


def test_a_linear_model():
    """It was fitted to this very formula, with no noise."""
    rows = pd.DataFrame(
        {
            "面积": ["50平米", "120.5㎡", "80"],
            "town": ["lyon", "东城", "None"],
            "listed": ["02/01/2023", "01/02/2023", "12/01/2023"],
            "age": ["10", "", "0"],
        }
    )
    area, days = np.array([50, 120.5, 80]), np.array([0, 30, 10])
    expected = 1000 + 20 * area + [0, 5 * 120.5, 300] + 2 * days + [-100, -150, 0]
    predicted = load(RELEASED / "ols.json").predict(rows)
    for column in ("prediction", "lower", "upper"):
        assert_allclose(predicted[column], expected, rtol=1e-8)
    assert list(predicted.warnings) == ["", "age: missing value", ""]


def test_a_tiny_target_of_format_1_is_warned_of_below_zero(tmp_path):
    saved = json.loads((RELEASED / "ols.json").read_bytes())
    model = saved["model"]
    model |= {"base": 1e-9 * model["base"], "weights": [1e-9 * w for w in model["weights"]]}
    (tmp_path / "tiny.json").write_text(json.dumps(saved))
    rows = pd.DataFrame({"面积": 80, "town": "lyon", "listed": "02/01/2023", "age": [0, 1000]})
    warnings = load(tmp_path / "tiny.json").predict(rows).warnings
    assert list(warnings.str.contains("below zero")) == [False, True]


def test_a_curves_model():
    """Against SciPy's reading of the file's grids."""
    saved = json.loads((RELEASED / "curves.json").read_bytes())
    model, band = saved["model"], saved["band"]
    rows = pd.DataFrame({"a": [0, 2.5, 4.2], "b": [5, 0.3, 3], "kind": ["u", "v", "u"]})
    link, weights = model["base"], model["weights"]
    for term in model["recipe"]["terms"]:
        axes = [model["recipe"]["axes"][axis] for axis in term]
        sides = [np.arange(max(a["slots"], default=len(a["knots"])) + 1) for a in axes]
        places = [
            np.take(axis["slots"], rows.kind.map({"u": 0, "v": 1}))
            if axis["slots"]
            else np.interp(rows[axis["feature"]], axis["knots"], side[:-1])
            for axis, side in zip(axes, sides, strict=True)
        ]
        shape = [len(side) for side in sides]
        grid, weights = np.split(weights, [np.prod(shape)])
        link += RegularGridInterpolator(sides, grid.reshape(shape))(np.transpose(places))
    expected = model["scale"] * np.exp(link)
    predicted = load(RELEASED / "curves.json").predict(rows)
    assert_allclose(predicted.prediction, expected, rtol=1e-12)
    assert_allclose(predicted.upper, expected + np.interp(expected, band["at"], band["above"]))


def test_results_for_compare():
    """Of these targets, in two folds, in order."""
    y = np.array([3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8]).reshape(2, 6)
    errors = (y - y.mean(axis=1, keepdims=True)[::-1]).reshape(6, 2)
    record = parse_record((RELEASED / "compare.json").read_bytes(), "version 1")
    assert record.squared_errors["baseline"] == pytest.approx(np.sum(errors**2, axis=1))
    assert list(record.rows) == [2] * 6


def test_params():
    assert parse_params((RELEASED / "params.yaml").read_bytes()) == Params()
    params = parse_params((RELEASED / "params-every-key.yaml").read_bytes())
    expected = {
        "data": {
            "path": "data/raw/租金.xlsx",
            "target": "租金",
            "encoding": "gbk",
            "separator": ";",
            "decimal": ",",
            "dayfirst": True,
            "sheet": "2023",
            "names": ("No", "面积", "town", "listed", "租金"),
            "missing": ("-200", "Ask For Price"),
        },
        "features": {
            "drop": ("No",),
            "keep": ("town",),
            "categorical": ("面积",),
            "degree": 2,
            "interactions": (("town", "面积"),),
            "log_target": True,
        },
        "split": {
            "test_size": 0.25,
            "seed": 7,
            "folds": 4,
            "shuffle": False,
            "group": "town",
            "time": "listed",
        },
        "gd": {"learning_rate": 0.001, "epochs": 80, "batch_size": 32},
        "sweep": {"alphas": (0.5, 100)},
        "curves": {"enabled": False},
        "errors": {"model": "elastic-net", "worst": 3, "coverage": 0.8},
        "predict": {"files": {"june": "data/june.csv"}},
    }
    for section, keys in expected.items():
        assert {key: getattr(getattr(params, section), key) for key in keys} == keys


@pytest.mark.parametrize("name", ["ols", "curves"])
def test_models_of_a_messy_table_read_new_rows_as_they_did(name, tmp_path):
    """They split multipliers, put two-digit years from 1950, and have lap times as levels."""
    model, rows = RELEASED / f"messy/{name}.json", RELEASED / "messy/rows.csv"
    expected = pd.read_csv(RELEASED / f"messy/{name}-predictions.csv")
    predict_file(model, rows, tmp_path / "out.csv")
    frame = pd.read_csv(rows, dtype=str, keep_default_na=False)
    alone = pd.concat(load(model).predict(frame[at : at + 1]) for at in range(len(frame)))
    for got in (pd.read_csv(tmp_path / "out.csv"), load(model).predict(frame), alone):
        assert_allclose(got[expected.columns], expected, rtol=1e-12)


def test_a_saved_model_reads_no_cell_that_its_training_could_not():
    model = load(RELEASED / "messy/ols.json")
    row = pd.read_csv(RELEASED / "messy/rows.csv", dtype=str, keep_default_na=False)[:1]

    def predicted(**cells):
        return model.predict(row.assign(**cells))["prediction"][0]

    for cell in ("<5", "5+", "5 p", "5†", "0:05", "5k"):
        assert predicted(age=cell) == predicted(age="") != predicted(age="5")
    assert predicted(listed="07/07/2023 23:00 EST") == predicted(listed="07/07/2023 23:00")


@pytest.mark.parametrize("name", ["counts", "outcomes", "series", "blend", "subjects"])
def test_models_of_format_2_predict_as_they_did(name):
    """Between them: links, an exposure, expressions, a clock, a remainder and subjects."""
    case = json.loads((RELEASED / "1.1.0/predictions.json").read_bytes())[name]
    got = load(RELEASED / f"1.1.0/{name}.json").predict(pd.DataFrame(case["rows"]))
    assert_allclose(got[["prediction", "lower", "upper"]], np.array(case["predicted"], float), 1e-9)


def test_results_for_compare_with_weights_and_a_loss():
    """Of these counts and weights, in two folds, in order."""
    y, weight = np.array([3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8]), np.tile([0.5, 1.5], 6)
    mu = (weight * y).reshape(2, 6).mean(axis=1)[::-1].repeat(6)
    deviance = 2 * weight * (y * np.log(y / mu) - y + mu)
    record = parse_record((RELEASED / "1.1.0/compare.json").read_bytes(), "1.1.0")
    assert record.losses["baseline"] == pytest.approx(deviance.reshape(6, 2).sum(axis=1))
    assert (record.loss, record.weights) == ("Poisson deviance", [2] * 6)


def test_the_params_of_a_later_release():
    assert parse_params((RELEASED / "1.1.0/params.yaml").read_bytes()) == Params()
