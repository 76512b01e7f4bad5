"""Figures that scikit-learn and a row-by-row descent give for the default run."""

import numpy as np
import pandas as pd
import pytest
from conftest import BOSTON
from numpy.testing import assert_allclose
from sklearn.datasets import make_regression
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

from slopewise import load


def six_places(value):
    return pytest.approx(value, abs=6e-7)


def test_least_squares(boston):
    expected = {
        "test_r2": 0.668759,
        "test_rmse": 4.928602,
        "test_mae": 3.189092,
        "test_mse": 24.291119,
        "cv_r2": 0.724436,
        "cv_r2_std": 0.063534,
    }
    assert {key: boston.metrics("ols")[key] for key in expected} == six_places(expected)
    assert boston.coefficients.estimate["RM"] == six_places(4.438835)


def test_scaled_weights_are_scikit_learns(boston):
    train = train_test_split(pd.read_csv(BOSTON), test_size=0.2, random_state=42)[0]
    x = StandardScaler().fit_transform(train.drop(columns="MEDV"))
    theirs = LinearRegression().fit(x, train.MEDV)
    assert_allclose(boston.coefficients.standardized, [theirs.intercept_, *theirs.coef_], 1e-10)


def test_gradient_descent(boston):
    loss = boston.csv("gd/loss.csv").mse
    assert len(loss) == 500
    assert [loss.iloc[0], loss.iloc[-1]] == six_places([606.555396, 21.665713])
    assert boston.metrics("gd")["test_r2"] == six_places(0.665113)


@pytest.mark.parametrize(("rate", "stable"), [(0.33, True), (0.332, False), (1e9, False)])
def test_descent_is_stable_below_its_limit(run, rate, stable):
    done = run(BOSTON, "MEDV", {"gd.learning_rate": rate, "gd.epochs": 3000})
    loss = done.csv("gd/loss.csv").mse
    if stable:
        assert done.metrics("gd")["cv_r2"] == pytest.approx(0.724436, abs=1e-3)
        assert not done.findings("diverged")
    else:
        assert done.metrics("gd") == {"status": "diverged"}
        assert "0.3318" in done.findings("diverged")[0]["message"]
        assert loss.iloc[-1] > loss.iloc[-2]
        assert np.isfinite(loss).all()


def test_ridge_along_the_default_grid(boston):
    scores = boston.csv("sweep/scores.csv").set_index(["model", "alpha"]).cv_r2["ridge"]
    assert list(scores[[0.1, 1, 10]]) == six_places([0.724445, 0.724508, 0.724055])


def test_lasso_drops(run):
    dropped = run(BOSTON, "MEDV", {"sweep.alphas": [0.5]}).findings("lasso-drops")[0]["columns"]
    assert dropped == ["ZN", "INDUS", "NOX", "AGE", "RAD", "TAX"]


def test_degree_two_overfits(run, boston):
    done = run(BOSTON, "MEDV", {"features.degree": 2})
    ols = done.metrics("ols")
    assert [ols["train_r2"], ols["test_r2"]] == six_places([0.940932, 0.805583])
    assert {"RM^2", "RM:LSTAT"} < set(done.coefficients.index)
    assert "CHAS^2" in done.findings("redundant")[0]["message"]
    assert "ols" in done.findings("overfit")[0]["message"]
    assert not boston.findings("overfit")


def test_worst_rows(run):
    done = run(BOSTON, "MEDV", {"errors.model": "ols", "errors.worst": 3})
    errors = done.csv("errors.csv")
    assert list(errors._row[:3]) == [371, 412, 365]
    assert (errors.predicted < errors.actual)[:3].all()
    assert errors.abs_error.is_monotonic_decreasing
    first, _, third = done.notes("errors")["worst"]
    assert first["unusual"] == ["MEDV is at its cap"]
    assert third["drivers"][0].startswith("RM = 3.561: -")
    assert "outside the training range" in third["unusual"][0]


def test_findings(boston):
    assert boston.findings("collinear")[0]["columns"] == ["RAD", "TAX"]
    assert " 50," in boston.findings("capped-target")[0]["message"]
    assert not boston.findings("leak") + boston.findings("identifier")


def test_the_example_with_a_known_truth(run):
    x, y = make_regression(n_samples=5000, n_features=2, noise=5.0, random_state=114514)
    table = pd.DataFrame({"x1": x[:, 0], "x2": x[:, 1], "y": y})
    done = run(table, "y", {"split.test_size": 0, "split.shuffle": False, "split.folds": 10})
    assert list(done.coefficients.estimate[1:]) == six_places([12.582442, 7.766147])
    folds = done.csv("ols/folds.csv")
    summary = [how(folds[side]) for side in ("valid_r2", "train_r2") for how in (np.mean, np.std)]
    assert_allclose(summary, [0.894, 0.009, 0.895, 0.001], atol=5e-4)
    predicted = load(done.folder, "ols").predict(pd.DataFrame({"x1": [42], "x2": [24]}))
    assert predicted.prediction[0] == pytest.approx(714.80981, abs=1e-5)
    assert done.notes("ols")["plane"]["names"] == ["x1", "x2"]
    assert "test_r2" not in done.metrics("ols")
    errors = done.csv("errors.csv")
    assert len(errors) == 5000
    assert np.sqrt(np.mean(errors.abs_error**2)) == pytest.approx(done.metrics("ols")["cv_rmse"])
