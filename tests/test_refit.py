"""The models that predict have seen every row; the scores have not."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from conftest import BOSTON
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.linear_model import ElasticNet, Lasso, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import slopewise

TABLE = pd.read_csv(BOSTON)
X, Y = TABLE.drop(columns="MEDV"), TABLE.MEDV


def test_the_final_coefficients_are_statsmodels_on_the_whole_table(boston):
    ours, theirs = boston.csv("final/coefficients.csv"), sm.OLS(Y, sm.add_constant(X)).fit()
    assert list(ours) == [*boston.csv("ols/coefficients.csv"), "reference"]
    assert_allclose(ours.estimate, theirs.params, rtol=1e-8)
    assert_allclose(ours.std_error, theirs.bse, rtol=1e-8)
    assert_allclose(ours.robust_std_error, theirs.HC3_se, rtol=1e-8)
    larger = np.maximum(theirs.bse, theirs.HC3_se)
    assert_allclose(ours.ci_high, theirs.params + stats.t.ppf(0.975, 492) * larger, rtol=1e-7)
    assert_allclose(slopewise.load(boston.folder, "ols").predict(X).prediction, theirs.predict())


@pytest.mark.parametrize(
    ("name", "peer"),
    [("ridge", Ridge()), ("lasso", Lasso(tol=1e-12)), ("elastic-net", ElasticNet(tol=1e-12))],
)
def test_a_penalised_model_keeps_its_alpha(boston, name, peer):
    scores = boston.csv("sweep/scores.csv").query("model == @name")
    peer.set_params(alpha=scores.alpha[scores.cv_r2.idxmax()], max_iter=100_000)
    model = make_pipeline(StandardScaler(), peer)
    predicted = slopewise.load(boston.folder, name).predict(X).prediction
    assert_allclose(predicted, model.fit(X, Y).predict(X), atol=1e-5)

    train = boston.rows("train")
    model.fit(train[list(X)], train.MEDV)
    ours = boston.csv("sweep/coefficients.csv").query("model == @name")[1:]
    assert_allclose(ours.standardized, peer.coef_, atol=1e-5)
    assert_allclose(ours.estimate, peer.coef_ / model[0].scale_, atol=1e-5)


def test_levels_that_only_test_rows_have_are_learned():
    x = np.random.default_rng(0).normal(size=200)
    table = pd.DataFrame({"x": x, "kind": ["a", "b"] * 80 + ["late"] * 40})
    table["y"] = x + 5 * (table.kind == "late") + np.sin(np.arange(200)) / 10
    params = {"split": {"shuffle": False}}
    refitted = slopewise.fit(table, "y", params)
    kept = slopewise.fit(table, "y", params | {"errors": {"refit": False}})
    pd.testing.assert_frame_equal(refitted.metrics, kept.metrics)
    assert list(refitted.coefficients.reference) == ["", "", "a", "a"]
    for model in ("ols", "gd", "curves"):
        assert_allclose(refitted.predict(table[-9:], model).prediction, table.y[-9:], atol=0.4)
        assert kept.predict(table[-9:], model).warnings.str.contains("unseen level").all()


@pytest.mark.parametrize(
    "change", ["none", "no test rows", "gaps", "test gaps", "other level", "weights", "train_where"]
)
def test_all_rows_count_whether_or_not_the_training_factors_serve(change):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"x": random.normal(size=200), "kind": list("abcd") * 50, "w": 1.0})
    table["y"] = table.x**2 + (table.kind == "b") + random.normal(size=200)
    params = {"split": {"shuffle": False}, "features": {"degree": 2}, "curves": {"enabled": False}}
    if change == "no test rows":
        params["split"]["test_size"] = 0
    elif change == "gaps":
        table.loc[::7, "x"] = np.nan
    elif change == "test gaps":
        table.loc[190:, "x"] = np.nan
    elif change == "other level":
        table.loc[190:, "kind"] = "aa"
    elif change == "weights":
        table["w"], params["data"] = np.linspace(1, 9, 200), {"weights": "w"}
    elif change == "train_where":
        params["split"]["train_where"] = "x < 1"
    result = slopewise.fit(table, "y", params)

    rows = table.query(params["split"].get("train_where", "w > 0"))
    filled = rows.x.fillna(rows.x.mean())
    x = pd.get_dummies(rows.kind, drop_first=True).assign(x=filled, square=filled**2)
    x = (x.assign(gap=rows.x.isna()) if rows.x.hasnans else x).astype(float)
    theirs = sm.WLS(rows.y, sm.add_constant(x), rows.w).fit()
    assert_allclose(np.sort(result.coefficients.estimate), np.sort(theirs.params), rtol=1e-8)
    assert_allclose(np.sort(result.coefficients.std_error), np.sort(theirs.bse), rtol=1e-8)


def test_the_refit_gives_a_date_no_hours_that_were_never_scored():
    random = np.random.default_rng(0)
    # 24 hours need 192 rows: the table has as many, and its training rows have not.
    times = pd.Timestamp("2023-05-01") + pd.to_timedelta(random.integers(0, 900_000, 200), "s")
    table = pd.DataFrame(random.normal(size=(200, 2)), columns=["x", "y"]).assign(t=times)
    lines = {"curves": {"enabled": False}}
    assert list(slopewise.fit(table, "y", lines).coefficients.term) == ["intercept", "x", "t"]
    whole = slopewise.fit(table, "y", lines | {"split": {"test_size": 0}})
    assert "t hour=05" in set(whole.coefficients.term)
