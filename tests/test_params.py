from pathlib import Path

import numpy as np
import pytest
from dvc.utils.serialize import loads_yaml

from slopewise.core.errors import UserError
from slopewise.core.params import SECTIONS, Params, params_from, params_text, parse_params


def test_a_new_projects_params_are_every_default():
    assert parse_params(params_text()) == parse_params("") == params_from(None) == Params()
    written = loads_yaml(params_text())
    assert {name: [*keys] for name, keys in written.items()} == {
        name: [*keys] for name, keys in SECTIONS.items()
    }


def test_names_stay_as_written():
    text = "features: {drop: [No, 010, 'null', Garden?, a:b, 1.50, true]}\ndata: {missing: [NULL]}"
    params = parse_params(text)
    assert params.features.drop == ("No", "010", "null", "Garden?", "a:b", "1.50", "true")
    assert params.data.missing == ("NULL",)
    assert {type(name) for name in params.features.drop} == {str}


@pytest.mark.parametrize("number", ["1e-3", "1.0e3", ".5", "010", "08", "0o10", "0x10", "1_000"])
def test_numbers_are_dvcs(number):
    text = f"gd: {{learning_rate: {number}}}"
    assert parse_params(text).gd.learning_rate == loads_yaml(text)["gd"]["learning_rate"]


def test_short_forms():
    text = "features: {drop: B, log_target: Yes}\nsplit: {shuffle: off, seed: '7'}\ngd:\n"
    params = parse_params(text + "sweep: {alphas: 2}")
    assert (params.features.drop, params.features.log_target) == (("B",), True)
    assert (params.split.shuffle, params.split.seed, params.sweep.alphas) == (False, 7, (2,))


def test_from_python_values():
    params = params_from(
        {
            "data": {"path": Path("a.csv"), "target": 2024, "missing": [-200], "sheet": None},
            "split": {"folds": np.int64(10), "test_size": np.float32(0.5)},
            "sweep": {"alphas": np.logspace(0, 1, 2)},
        }
    )
    assert (params.data.path, params.data.target) == ("a.csv", "2024")
    assert (params.data.missing, params.sweep.alphas) == (("-200",), (1, 10))
    assert (params.split.folds, params.split.test_size) == (10, 0.5)
    with pytest.raises(UserError, match=r"split\.folds is 1; expected a whole number from 2"):
        params_from({"split": {"folds": 1}})
    with pytest.raises(UserError, match=r"Did you mean 'split\.folds'\?$"):
        params_from({"split": {"fold": 3}})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("gd: {epoch: 5}", "Did you mean 'gd.epochs'"),
        ("splt: {}", "Did you mean 'split'"),
        ("gd: {epochs: many}", "gd.epochs is 'many'; expected a whole number"),
        ("gd: {learning_rate: nan}", "auto, or a number above 0"),
        ("split: {test_size: 20}", "from 0 to below 1"),
        ("sweep: {alphas: [1, -1]}", "above 0"),
        ("features: {interactions: [a, b]}", "list of pairs"),
        ("errors: {model: forest}", "'ridge'"),
        ("predict: {files: {../up: x.csv}}", "name: path"),
        ("predict: {files: {2024: x.csv}}", "needs quotes"),
        ("predict:\n  files:", "Set it to {}"),
        ("data: [", "not valid YAML"),
        ("data: 5", "key: value"),
        ("gd: {epochs: true}", "gd.epochs is 'true'; expected a whole number"),
        ("gd: {epochs: 2.5}", "a whole number from 1 to 100,000"),
        ("gd: {scale: perhaps}", "true or false"),
        ("data: {bad_lines: drop}", "one of 'stop', 'skip'"),
        ("data: {target: [a, b]}", r"is \['a', 'b'\]; expected one piece of text"),
        ("gd:\n  epochs: 5\n  epochs: 6", 'line 3.*duplicate key "epochs"'),
        ("gd: {momentum: 1}", "slopewise upgrade"),
    ],
)
def test_a_bad_param(text, message):
    with pytest.raises(UserError, match=message):
        parse_params(text)
