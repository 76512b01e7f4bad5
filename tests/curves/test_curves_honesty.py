"""The scores can be trusted, and odd input does no harm."""

import sys

import numpy as np
import pandas as pd
import pytest
from curve_tools import CURVES_ONLY, ON, Curves, rmse, uniform
from numpy.testing import assert_allclose, assert_array_equal

from benchmarks.projects import ROOT, STAGES, call
from slopewise.curves import drawing, train

SCORED = [stage for stage in STAGES if stage not in ("eda", "refit", "report")]


def curved(rows):
    frame, noise = uniform(rows, "ab")
    return frame.assign(y=5 + 3 * frame.a**2 + frame.a * frame.b + 0.2 * noise)


@pytest.mark.parametrize("copies", [1, 3])
def test_pure_noise_scores_no_better_than_the_baseline(run, copies):
    ratios = []
    for seed in range(3):
        frame, noise = uniform(150, "abcdefgh", seed)
        done = run(pd.concat([frame.assign(y=noise)] * copies), "y", ON, SCORED)
        ratios.append(done.metrics("curves")["cv_rmse"] / done.metrics("baseline")["cv_rmse"])
    assert 0.99 < np.mean(ratios) < 1.05


def test_best_stays_linear_on_linear_data_and_is_curves_on_curved(run):
    frame, noise = uniform(600, "abcd")
    line = frame.assign(y=frame @ [3, -2, 1, 0.5] + noise)
    assert run(line, "y", ON, SCORED).metrics("best")["model"] == "ols"
    assert run(curved(600), "y", ON, SCORED).metrics("best")["model"] == "curves"


@pytest.mark.parametrize(
    ("settings", "search_rows", "huge"),
    [
        ({}, 1000, 1000),
        ({}, 100, 1000),
        ({}, 100, 200),
        ({"split.folds": 12}, 1000, 1000),
        ({"split.time": "b"}, 1000, 1000),
    ],
)
def test_a_fold_model_owes_nothing_to_the_rows_it_predicts(
    run, monkeypatch, settings, search_rows, huge
):
    monkeypatch.setattr(drawing, "SEARCH_ROWS", search_rows)
    monkeypatch.setattr(train, "HUGE", huge)
    frame = curved(300)
    before = Curves(run, frame, settings)
    rows = before.run.rows("train")
    hidden = rows._row[~rows._fold.isin(before.data.folds.trains_on(1))]
    frame.loc[hidden, ["a", "y"]] = frame.loc[hidden, ["a", "y"]] * 7 - 20
    after = Curves(run, frame, settings)

    values = before.values(frame)
    assert_array_equal(after.fit.folds[1].predict(values), before.fit.folds[1].predict(values))
    assert not np.allclose(after.model.predict(values), before.model.predict(values))
    assert len(after.fit.folds) == after.data.folds.count


@pytest.mark.parametrize("log", [False, True])
def test_an_extreme_cell_predicts_as_the_edge_of_the_range_does(run, log):
    curves = Curves(run, curved(300), {"features.log_target": log})
    wild = curves.predict(pd.DataFrame({"a": [1e300, -1e300], "b": 0.0}))
    assert_allclose(wild, curves.predict(pd.DataFrame({"a": [1.0, -1.0], "b": 0.0})))
    assert_allclose(wild, 8, atol=0.5)


def test_a_typo_in_the_training_rows_does_not_bend_the_curve(run):
    frame = curved(400)
    frame.loc[0, "a"] = 1e12
    new = pd.DataFrame({"a": [-0.8, 0.0, 0.8], "b": 0.0})
    predicted = Curves(run, frame, {"split.test_size": 0}).predict(new)
    assert_allclose(predicted, 5 + 3 * new.a**2, atol=0.15)


@pytest.mark.parametrize(
    "columns",
    [
        {"a": [0.5, 2, 3.5, 7, 9], "y": [1, 2, 4, 8, 9]},
        {"a": [1, 1, 1, 1, 2], "y": [0, 1, 2, 3, 4]},
        {"a": [1, None, None, 2, None], "y": [0, 0, 0, 3, 4]},
        {"a": list("xxyyz"), "y": [-1, 2, 4, 8, 9]},
    ],
)
@pytest.mark.parametrize("folds", [2, 5])
def test_five_rows_of_one_feature_give_sane_models(run, columns, folds):
    frame = pd.DataFrame(columns)
    curves = Curves(run, frame, {"split.test_size": 0, "split.folds": folds})
    # In every table the target rises with the feature, so the fit must beat the mean.
    assert rmse(curves.predict(frame) - frame.y) < 0.99 * frame.y.std(ddof=0)
    reach = np.ptp(frame.y) / 2
    for model in (curves.model, *curves.fit.folds):
        predicted = model.predict(curves.values(frame))
        assert frame.y.min() - reach < predicted.min() <= predicted.max() < frame.y.max() + reach


def test_a_fold_too_small_for_the_sample_still_gives_a_model(run, monkeypatch):
    monkeypatch.setattr(drawing, "SEARCH_ROWS", 20)
    frame = curved(2000).assign(site=["small"] + ["large"] * 1999)
    settings = {"split.group": "site", "split.folds": 2, "split.test_size": 0}
    curves = Curves(run, frame, settings)
    large = curves.run.rows("train")._fold.iloc[-1]
    assert_allclose(curves.fit.folds[large].predict(curves.values(frame)), frame.y[0])


def test_the_bytes_do_not_depend_on_the_threads(run, monkeypatch):
    monkeypatch.setattr(drawing, "SEARCH_ROWS", 200)
    fits = set()
    for threads in "13":
        monkeypatch.setenv("SLOPEWISE_THREADS", threads)
        fits.add(run(curved(600), "y", ON, CURVES_ONLY).text("data/work/fits/curves.json"))
    assert len(fits) == 1


def test_smooth_curves_are_fitted_without_loading_scipy(run):
    done = run(curved(300), "y", ON, CURVES_ONLY[:-1])
    command = [sys.executable, "-X", "importtime", "-m", "stages.train_curves"]
    imports = call(done.folder, *command, PYTHONPATH=str(ROOT)).stderr
    assert "curves.search" in imports and "scipy" not in imports


def test_switched_off_it_writes_every_output_without_loading_the_learner(run):
    done = run(curved(50), "y", stages=[])
    command = [sys.executable, "-X", "importtime", "-m", "stages.train_curves"]
    imports = call(done.folder, *command, PYTHONPATH=str(ROOT)).stderr

    assert "slopewise" in imports and "curves.search" not in imports
    assert done.json("data/work/fits/curves.json")["status"] == "disabled"
