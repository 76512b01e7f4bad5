"""`CurvesRegressor`, as scikit-learn and its users expect it."""

import datetime
import doctest
import pickle
import sys

import numpy as np
import pandas as pd
import pytest
from curve_tools import fitted, numbers, rmse, uniform
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from benchmarks.projects import ROOT, call
from slopewise import CurvesRegressor, estimator
from slopewise.preprocessing import frames

NOT_REPEATS = {"check_sample_weight_equivalence_on_dense_data": "a weight is no extra evidence"}


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("family", ["gaussian", "poisson", "quantile"])
def test_it_passes_scikit_learns_checks(family):
    check_estimator(CurvesRegressor(family), expected_failed_checks=NOT_REPEATS)


def test_the_example_in_its_docstring_runs():
    result = doctest.testmod(estimator)
    assert result.attempted and not result.failed


def paired(rows=600):
    frame, noise = uniform(rows, "abc")
    return frame, np.sin(3 * frame.a) + 2 * frame.b * frame.c + 0.1 * noise


def test_it_is_the_pipelines_model():
    frame, y = paired()
    expected = fitted(frame.assign(y=y))[0].predict(numbers(frame))
    assert_allclose(CurvesRegressor().fit(frame, y).predict(frame), expected, atol=1e-4)


def messy(rows, seed):
    random = np.random.default_rng(seed)
    day = pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(1000, size=rows), "D")
    frame = pd.DataFrame(
        {
            "城市": random.choice(["北京", "宁波", None], rows),
            "code": pd.Categorical(random.choice([7, 30, 100], rows)),
            "day": day,
            "size": pd.array(random.choice([1, 2, 3, None], rows), "Int64"),
            "wait": pd.to_timedelta(random.random(rows), "h"),
            "y": random.random(rows) < 0.5,
        }
    )
    truth = frame["城市"].map({"北京": 3, "宁波": 0}).fillna(-1) + 2 * (frame.code == 30)
    truth += (day.day_of_week == 6) + frame["size"].fillna(-2).astype(float) + frame.y
    return frame, (truth + frame.wait / pd.Timedelta(1, "h") - 5).to_numpy(float)


def test_categories_dates_and_gaps_are_learned_however_the_rows_are_parted(monkeypatch):
    monkeypatch.setattr(frames, "PART_CELLS", 1000)
    (frame, truth), (new, expected) = messy(1500, 0), messy(500, 1)
    before = frame.copy()
    model = CurvesRegressor().fit(frame, truth + np.random.default_rng(2).normal(0, 0.1, 1500))

    predicted = model.predict(new)
    assert rmse(predicted - expected) < 0.03
    pd.testing.assert_frame_equal(frame, before)
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(new), predicted)
    assert_allclose(model.explain(new).sum(axis=1), predicted)
    assert_allclose(model.predict(new[7:8]), predicted[7])
    # The same cells in other dtypes.
    other = new.astype({"code": float, "size": float, "城市": "category", "y": int})
    assert_allclose(model.predict(other.assign(day=new.day.dt.date)), predicted)
    assert_allclose(model.predict(new.astype(object)), predicted)
    unknown = model.predict(new.assign(城市="上海", day=pd.NaT))
    assert np.isfinite(unknown).all() and model.predict(new[:0]).shape == (0,)


def test_a_list_of_mixed_rows_keeps_its_numbers():
    rows = [[n / 100, "ab"[n % 2], datetime.date(2020, 1, 1 + n % 3)] for n in range(100)]
    model = CurvesRegressor().fit(rows, [row[0] - (row[1] == "b") for row in rows])
    assert_allclose(model.predict([[0.555, "b", None]]), -0.445, atol=0.01)


def test_a_grid_search_in_a_pipeline_finds_that_pairs_help():
    frame, y = paired(300)
    steps = make_pipeline(SimpleImputer(), CurvesRegressor())
    search = GridSearchCV(steps, {"curvesregressor__max_pairs": [0, 1]}, cv=2).fit(frame, y)
    assert search.best_params_ == {"curvesregressor__max_pairs": 1}
    assert cross_val_score(CurvesRegressor(), frame, y, cv=2).min() > 0.95


@pytest.mark.parametrize("most", [0, 1, 2, 5])
def test_no_more_pairs_are_fitted_than_asked(most):
    frame, noise = uniform(1500, "abcde")
    y = frame.sum(axis=1) ** 2 + 0.1 * noise
    terms = CurvesRegressor(max_pairs=most, link="identity").fit(frame, y).terms_
    assert sum(len(term.margins) == 2 for term in terms) == most


def test_a_rate_weighted_by_its_exposure_is_a_poisson_model():
    frame, random = uniform(3000, "a")[0], np.random.default_rng(1)
    years = random.uniform(0.01, 4, 3000)
    counts = random.poisson(years * np.exp(np.sin(3 * frame.a)))
    model = CurvesRegressor("poisson").fit(frame, counts / years, sample_weight=years)
    assert rmse(np.log(model.predict(frame)) - np.sin(3 * frame.a)) < 0.06
    assert model.predict(frame) @ years == pytest.approx(counts.sum())
    assert_allclose(model.explain(frame).prod(axis=1), model.predict(frame))


def test_a_quantile_is_the_one_asked_for():
    frame, noise = uniform(2000, "a")
    model = CurvesRegressor("quantile", quantile=0.9).fit(frame, frame.a + noise)
    assert rmse(model.predict(frame) - frame.a - 1.2816) < 0.1


@pytest.mark.parametrize("family", ["gaussian", "poisson", "gamma", "huber", "quantile"])
def test_nothing_to_learn_gives_the_constant(family):
    frame = uniform(50, "ab")[0]
    assert_allclose(CurvesRegressor(family).fit(frame, [3] * 50).predict(frame), 3, rtol=1e-3)
    same = pd.DataFrame({"kind": ["a"] * 5, "size": 1.0})
    predicted = CurvesRegressor(family).fit(same, [1, 2, 3, 4, 5]).predict(same)
    assert_allclose(predicted, 3, atol=0.2)


@pytest.mark.parametrize(
    ("settings", "change", "message"),
    [
        ({"family": "normal"}, {}, "'family' parameter"),
        ({"family": "poisson"}, {}, "never negative"),
        ({"family": "binomial"}, {}, "0 or 1"),
        ({"link": "log"}, {}, "never negative"),
        ({"family": "huber", "link": "log"}, {}, "its own link"),
        ({}, {"b": np.inf}, "'b' holds infinity"),
    ],
)
def test_bad_input_is_named(settings, change, message):
    frame, y = paired(30)
    with pytest.raises(ValueError, match=message):
        CurvesRegressor(**settings).fit(frame.assign(**change), y)


def test_text_where_numbers_were_is_named():
    frame, y = paired(30)
    with pytest.raises(ValueError, match="'b': expected numbers"):
        CurvesRegressor().fit(frame, y).predict(frame.assign(b="tall"))


def test_importing_and_fitting_leave_the_process_as_it_was(tmp_path):
    script = """
import os, sys, warnings, numpy as np, pandas, scipy.linalg, sklearn.base, threadpoolctl
def state():
    pools = {pool["filepath"]: pool["num_threads"] for pool in threadpoolctl.threadpool_info()}
    return dict(os.environ), pools, np.geterr(), np.random.get_state()[1].tolist()
before = state()
import slopewise
slopewise.CurvesRegressor().fit(np.arange(40.0).reshape(20, 2), np.arange(20.0))
assert state() == before and "matplotlib" not in sys.modules
"""
    call(tmp_path, sys.executable, "-c", script, PYTHONPATH=str(ROOT), OPENBLAS_NUM_THREADS="2")
    assert not list(tmp_path.iterdir())
