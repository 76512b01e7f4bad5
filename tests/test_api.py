"""slopewise.fit against the pipeline, and what it leaves alone."""

import doctest
import pickle
import sys

import pandas as pd
import pytest
from conftest import BOSTON
from numpy.testing import assert_allclose

import slopewise
from benchmarks.projects import ROOT, call
from slopewise import api
from slopewise.core.errors import UserError

HOMES = pd.read_csv(BOSTON)


@pytest.fixture(scope="module")
def result():
    return slopewise.fit(HOMES, "MEDV")


def test_the_numbers_are_the_pipelines(result, boston):
    for model, scores in result.metrics.iterrows():
        stored = {key: value for key, value in boston.metrics(model).items() if key != "model"}
        assert scores.dropna().to_dict() == pytest.approx(stored, rel=1e-10)
    table = boston.csv("final/coefficients.csv").assign(reference="")
    pd.testing.assert_frame_equal(result.coefficients, table, rtol=1e-10)
    assert [found.public for found in result.findings] == boston.json("reports/findings.json")
    loaded = slopewise.load(boston.folder)
    pd.testing.assert_frame_equal(result.predict(HOMES), loaded.predict(HOMES))
    pd.testing.assert_frame_equal(result.explain(HOMES), loaded.explain(HOMES))


def test_settings_reach_the_fit_as_in_a_project(run):
    settings = {"gd.batch_size": 50, "gd.epochs": 20, "split.folds": 3, "features.log_target": True}
    params = {"curves": {"enabled": False}}
    for name, value in settings.items():
        params.setdefault(name.split(".")[0], {})[name.split(".")[1]] = value
    ours, staged = slopewise.fit(BOSTON, "medv", params), run(BOSTON, "MEDV", settings)
    for model in ("gd", "lasso"):
        assert ours.metrics.loc[model].to_dict() == pytest.approx(staged.metrics(model), rel=1e-10)


def test_a_result_saves_and_pickles(result, tmp_path):
    result.save(tmp_path / "ridge.json", "ridge")
    expected = result.predict(HOMES, "ridge").prediction
    assert_allclose(slopewise.load(tmp_path / "ridge.json").predict(HOMES).prediction, expected)
    assert_allclose(pickle.loads(pickle.dumps(result)).predict(HOMES, "ridge").prediction, expected)


def test_the_training_table_is_never_written_over(tmp_path):
    HOMES.to_csv(table := tmp_path / "homes.csv", index=False)
    result = slopewise.fit(table, "MEDV", {"curves": {"enabled": False}})
    with pytest.raises(UserError, match="training table"):
        result.save(table)


@pytest.mark.parametrize(
    ("target", "params", "said"),
    [("MEDVV", None, "Did you mean 'MEDV'"), ("MEDV", {"split": {"fold": 3}}, "split.folds")],
)
def test_a_slip_gets_the_pipelines_message(target, params, said):
    with pytest.raises(ValueError, match=said):
        slopewise.fit(HOMES, target, params)


def test_the_process_and_the_folder_are_left_as_they_were(tmp_path):
    code = f"""
import gc, os, sys, warnings
import matplotlib, numpy, pandas, pyarrow, scipy.linalg, sklearn.base, threadpoolctl
threadpoolctl.threadpool_limits(2)
def state():
    threads = {{pool["filepath"]: pool["num_threads"] for pool in threadpoolctl.threadpool_info()}}
    style = repr(dict.items(matplotlib.rcParams))
    return dict(os.environ), threads, style, gc.get_threshold(), numpy.geterr(), pyarrow.cpu_count()
before = state()
import slopewise
homes = pandas.read_csv({str(BOSTON)!r})
warnings.simplefilter("error")
slopewise.fit(homes, "MEDV", {{"gd": {{"batch_size": 99, "epochs": 5}}}})._repr_html_()
slopewise.CurvesRegressor().fit(homes.drop(columns="MEDV"), homes.MEDV)
assert state() == before
assert "dvc" not in sys.modules and "matplotlib.pyplot" not in sys.modules
"""
    done = call(tmp_path, sys.executable, "-c", code, PYTHONPATH=str(ROOT))
    assert (done.stdout, done.stderr, list(tmp_path.iterdir())) == ("", "", [])


def test_the_docstrings_examples(result, tmp_path, monkeypatch):
    (tmp_path / "data").mkdir()
    HOMES.to_csv(tmp_path / "data/boston.csv", index=False)
    monkeypatch.chdir(tmp_path)
    names = {"slopewise": slopewise, "homes": HOMES, "result": result}
    failed, tried = doctest.testmod(api, extraglobs=names)
    assert tried > 5 and not failed
