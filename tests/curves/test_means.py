"""Targets whose mean a robust or a logarithmic fit could miss."""

import numpy as np
import pandas as pd
import pytest
from curve_tools import fitted, numbers, uniform

from slopewise import load
from slopewise.curves import drawing, train

CURVES = {"curves.enabled": True, "split.test_size": 0}


def group_means(done, table, by):
    predicted = load(done.folder, "curves").predict(table).prediction
    return predicted.groupby(table[by]).mean(), table.y.groupby(table[by]).mean()


def test_rare_large_values_count_in_full(run):
    random = np.random.default_rng(0)
    age, smoker = random.uniform(18, 80, 2000), random.random(2000) < 0.2
    claim = 5000 * (smoker & (random.random(2000) < 0.1))
    y = 1000 + (age - 45) ** 2 + random.normal(0, 100, 2000) + claim
    table = pd.DataFrame({"age": age, "smoker": smoker, "y": y})
    ours, actual = group_means(run(table, "y", CURVES), table, "smoker")
    assert np.diff(ours) == pytest.approx(np.diff(actual), rel=0.15)


@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_a_huge_tables_mean_is_that_of_all_rows_and_not_of_its_sample(monkeypatch, seed, log):
    monkeypatch.setattr(drawing, "SEARCH_ROWS", 2000)
    monkeypatch.setattr(train, "HUGE", 10_000)
    frame, noise = uniform(40_000, "ab", seed)
    frame["y"] = (2 + np.sin(3 * frame.a)) * np.exp(1.3 * noise)
    model = fitted(frame, {"data.family": "gaussian", "features.log_target": log})[0]
    # The mean of the 4,000 rows that are drawn has a standard error of 3.5%.
    assert model.predict(numbers(frame)).mean() == pytest.approx(frame.y.mean(), rel=0.004)


@pytest.mark.parametrize("seed", range(4))
def test_a_group_that_is_always_zero(run, seed):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(1000, 3)), columns=[*"abc"])
    table["open"] = random.integers(2, size=1000)
    table["y"] = table.open * np.exp(3 + table.a / 2) * random.gamma(9, 1 / 9, 1000)
    done = run(table, "y", CURVES)
    ours, actual = group_means(done, table, "open")
    assert list(ours) == pytest.approx(list(actual), abs=1)
    assert done.metrics("curves")["cv_rmse"] < 0.85 * done.metrics("ols")["cv_rmse"]


def test_a_row_where_the_curve_has_ended_is_warned_of(run):
    area = np.append(np.random.default_rng(0).uniform(30, 200, 999), 2000)
    done = run(pd.DataFrame({"area": area, "y": 3 * area + np.sin(area)}), "y", CURVES)
    rows = pd.DataFrame({"area": [100, 1500, 2500]})
    inside, thin, outside = load(done.folder, "curves").predict(rows).warnings
    assert (inside, "beyond its curve" in thin, "outside the" in outside) == ("", True, True)
    assert load(done.folder, "ols").predict(rows).warnings[1] == ""


def test_a_row_that_is_extreme_in_every_feature_is_capped_and_flagged(run):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.uniform(-1, 1, (500, 10))).add_prefix("x")
    y = np.exp(table.sum(axis=1) + random.normal(0, 0.1, 500))
    done = run(table.assign(y=y), "y", CURVES)
    # The factors alone would give about exp(9), where the largest target is about exp(5).
    extreme = load(done.folder, "curves").predict(table[:1] * 0 + 0.9)
    assert extreme.prediction[0] == pytest.approx(1.5 * y.max()) and extreme.warnings[0]
