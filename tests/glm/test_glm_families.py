"""Scores, baselines, predictions and findings outside the Gaussian family."""

import sys

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from conftest import contents
from glm_tools import LIKELIHOODS, assert_agrees, design, drawn, fit, kinds, study
from numpy.testing import assert_allclose
from scipy import optimize, special, stats
from sklearn import linear_model, metrics
from sklearn.model_selection import KFold, train_test_split

import slopewise
from benchmarks.projects import ROOT, STAGES, call
from slopewise.core.errors import UserError

LOSSES = {
    "poisson": metrics.mean_poisson_deviance,
    "gamma": metrics.mean_gamma_deviance,
    "binomial": lambda *given, **named: 2 * metrics.log_loss(*given, **named),
    "quantile": lambda *given, **named: metrics.mean_pinball_loss(*given, alpha=0.8, **named),
}


def weighted(family, rows=600):
    table = drawn(family, rows)
    return table.assign(w=np.random.default_rng(5).gamma(1, size=rows))


def predictions(family, train, held):
    x, new = design(train, "y", "w"), design(held, "y", "w")
    if family != "quantile":
        return sm.GLM(train.y, x, LIKELIHOODS[family], var_weights=train.w).fit().predict(new)
    model = linear_model.QuantileRegressor(quantile=0.8, alpha=0, fit_intercept=False)
    return model.fit(x, train.y, train.w).predict(new)


def splits(table):
    train, test = train_test_split(table, test_size=0.2, random_state=42)
    return train, test, [(train.iloc[a], train.iloc[b]) for a, b in KFold(5).split(train)]


@pytest.mark.parametrize("family", LOSSES)
def test_losses_are_scikit_learns(family):
    table = weighted(family)
    result = fit(table, "y", {"family": family, "quantile": 0.8, "weights": "w"})
    (train, test, folds), ours, loss = splits(table), result.metrics.loc["glm"], LOSSES[family]
    predicted = predictions(family, train, test)
    assert ours.test_loss == pytest.approx(loss(test.y, predicted, sample_weight=test.w), rel=1e-5)
    out_of_fold = np.concatenate([predictions(family, *fold) for fold in folds])
    expected = loss(train.y, out_of_fold, sample_weight=train.w)
    assert ours.cv_loss == pytest.approx(expected, rel=1e-5)
    if family == "binomial":
        area = metrics.roc_auc_score(test.y, predicted, sample_weight=test.w)
        assert ours.test_auc == pytest.approx(area)


def test_weights_reach_every_least_squares_model():
    table = weighted("gaussian")
    result = fit(table, "y", {"weights": "w"}, sweep={"alphas": [0.05]}, gd={"epochs": 3000})
    train, test, _ = splits(table)
    x, new, w = design(train, "y", "w"), design(test, "y", "w"), train.w / train.w.mean()
    x, new = x.drop(columns="intercept"), new.drop(columns="intercept")
    mean = np.average(x, axis=0, weights=w)
    scale = np.average((x - mean) ** 2, axis=0, weights=w) ** 0.5
    for name, model in {
        "ols": linear_model.LinearRegression(),
        "gd": linear_model.LinearRegression(),
        "ridge": linear_model.Ridge(0.05),
        "lasso": linear_model.Lasso(0.05, tol=1e-12),
        "elastic-net": linear_model.ElasticNet(0.05, tol=1e-12),
    }.items():
        predicted = model.fit(x / scale, train.y, w).predict(new / scale)
        for key, score in (
            ("test_r2", metrics.r2_score),
            ("test_mae", metrics.mean_absolute_error),
        ):
            expected = score(test.y, predicted, sample_weight=test.w)
            assert result.metrics.loc[name, key] == pytest.approx(expected, rel=1e-6), name


def test_intervals_cover_by_weight():
    random = np.random.default_rng(6)
    heavy, x = random.random(6000) < 0.1, random.normal(size=6000)
    y = x + random.normal(size=6000) * np.where(heavy, 5, 1)
    table = pd.DataFrame({"x": x, "w": np.where(heavy, 50, 1), "y": y})
    new = fit(table[:4000], "y", {"weights": "w"}).predict(table[4000:])
    assert 0.85 < np.average(new.y.between(new.lower, new.upper), weights=new.w) < 0.95


def test_the_baseline_is_the_familys_best_constant():
    def constant(table, **data):
        return fit(table, "y", data).predict(table, "baseline").prediction

    counts = drawn("poisson").assign(years=np.linspace(0.5, 3, 600) ** 2)
    rate = counts.y.sum() / counts.years.sum()
    assert_allclose(constant(counts, exposure="years"), rate * counts.years)
    table = drawn("huber", 601)
    assert_allclose(constant(table, family="quantile", quantile=0.9), np.sort(table.y)[540])
    threshold = 1.345 * stats.median_abs_deviation(table.y, scale="normal")
    least = optimize.minimize_scalar(lambda at: special.huber(threshold, table.y - at).sum())
    assert_allclose(constant(table, family="huber"), least.x, rtol=1e-6)


def test_a_quantile_has_its_share_of_new_rows_below_it():
    table = drawn("quantile", 12_000)
    result = fit(table[:8000], "y", {"family": "quantile", "quantile": 0.9})
    # Least squares has the smaller squared error, but not the smaller pinball loss.
    assert result.best == "glm"
    assert result.metrics.cv_rmse["ols"] < result.metrics.cv_rmse["glm"]
    new = result.predict(table[8000:])
    assert 0.88 < np.mean(new.y < new.prediction) < 0.92


def test_in_the_gaussian_family_glm_is_ols(run):
    table = drawn("gaussian")
    done = run(table, "y", {"errors.model": "glm"}, STAGES[:-1])
    assert done.metrics("glm") == {"status": "same-as-ols"}
    assert done.notes("errors")["shown"] == "ols"
    model = slopewise.load(done.folder / "data/work/models/glm.json")
    fitted = sm.OLS(table.y, design(table, "y")).fit().fittedvalues
    assert_allclose(model.predict(table).prediction, fitted)


@pytest.mark.parametrize("family", ["gaussian", "poisson"])
def test_the_stage_loads_numpy_only_if_it_has_a_model_to_fit(run, family):
    done = run(drawn(family), "y", stages=["ingest", "split_scale", "train_glm"])
    expected = contents(done.folder)
    for file in done.folder.rglob("glm.json"):
        file.unlink()
    command = sys.executable, "-X", "importtime", "-m", "stages.train_glm"
    imported = call(done.folder, *command, PYTHONPATH=str(ROOT)).stderr
    assert contents(done.folder) == expected
    assert ("numpy" in imported) == (family != "gaussian")


@pytest.mark.parametrize("family", LIKELIHOODS)
def test_predictions_and_bounds_are_possible_values(family):
    table = drawn(family)
    extreme = pd.DataFrame({"a": [1e6, -1e6], "b": 0.0, "kind": "p"})
    new = fit(table, "y", {"family": family}).predict(pd.concat([table, extreme]), "glm")
    assert new.prediction.between(0, 1 if family == "binomial" else 50 * table.y.max()).all()
    assert new.lower.isna().all() if family == "binomial" else (new.lower >= 0).all()


def test_the_cap_is_on_the_rate():
    table = drawn("poisson").assign(years=np.linspace(1e-4, 2e-4, 600))
    ours = fit(table, "y", {"exposure": "years"}).predict(table, "glm").prediction
    x = design(table, "y", "years")
    assert_allclose(ours, sm.GLM(table.y, x, LIKELIHOODS["poisson"], exposure=table.years).fit().mu)


def test_complete_separation_is_named_and_finite():
    table = drawn("binomial", 300).assign(y=lambda t: (t.a > 0.2).astype(int))
    result = fit(table)
    assert kinds(result)["separation"].columns == ["a"]
    new = result.predict(table, "glm")
    assert np.isfinite(new.prediction).all()
    assert np.mean((new.prediction > 0.5) == table.y) > 0.97
    assert result.coefficients.std_error.isna().all()
    assert result.metrics.cv_loss["glm"] < 0.3


@pytest.mark.parametrize("family", ["poisson", "binomial"])
@pytest.mark.parametrize("level", ["p", "r"])
def test_a_level_with_no_events_leaves_the_other_coefficients_exact(family, level):
    # Far from zero, as a year is, `b` makes the intercept uncertain for another reason.
    table = drawn(family).assign(y=lambda t: t.y * (t.kind != level), b=lambda t: t.b + 2000)
    result, rest = fit(table, "y", {"family": family}), table[table.kind != level]
    assert kinds(result)["separation"].columns == ["kind"]
    assert_agrees(result, sm.GLM(rest.y, design(rest, "y"), LIKELIHOODS[family]), ["a", "b"])
    assert result.predict(table[table.kind == level], "glm").prediction.between(1e-6, 0.1).all()


def test_more_terms_than_rows():
    random = np.random.default_rng(7)
    table = pd.DataFrame(random.normal(size=(30, 40))).add_prefix("x")
    result = fit(table.assign(y=random.poisson(1, 30)), "y", {"family": "poisson"})
    assert "glm" not in result.metrics.index
    assert result.coefficients.empty
    assert any("glm" in found.message for found in result.findings if found.kind == "too-wide")


@pytest.mark.parametrize("family", ["poisson", "binomial"])
def test_a_discrete_target_raises_no_false_alarm(family):
    table = drawn(family, 2000)
    table.loc[7, ["a", "y"]] = 5.0, table.y.max()
    result = fit(table)
    assert family in kinds(result)["family"].message
    assert set(kinds(result)) <= {"family", "over-dispersion", "lasso-drops"}


def test_least_squares_on_yes_or_no_gives_no_advice_about_typos():
    table = drawn("gaussian", 2000).assign(y=lambda t: (t.y > 5) * 1)
    result = fit(table, "y", {"family": "gaussian"})
    assert "data.family: binomial" in kinds(result)["family"].message
    assert not any("typo" in found.message for found in result.findings)


def test_a_rare_column_that_often_goes_with_a_rare_event_is_no_leak():
    table = drawn("binomial", 4000)
    table["flag"], table["y"] = (table.index < 60) * 1, table.index.isin(range(10, 75)) * 1
    assert "leak" not in kinds(fit(table))
    assert kinds(fit(table.assign(flag=table.y)))["leak"].columns == ["flag"]


def test_counts_that_start_at_one_are_not_capped():
    table = drawn("poisson", 2000)
    table["y"] = 1 + table.y * 3 * (table.index % 3 == 0) + table.index % 2 * (table.y > 2)
    assert "capped-target" not in kinds(fit(table, "y", {"family": "poisson"}))
    assert "capped-target" in kinds(fit(table, "y", {"family": "gaussian"}))


@pytest.mark.parametrize(
    ("y", "family"),
    [
        ([0, 1, 1], "binomial"),
        ([True, False, False], "binomial"),
        (["是", "否", "否"], "binomial"),
        ([0, 0, 1, 1, 2, 7], "poisson"),
        ([1, 1, 2, 2, 3, 8], "gaussian"),
        ([0, 1, 2, 3, 4, 5], "gaussian"),
        ([0, 20, 30, 40, 50, 900], "gaussian"),
        ([0, 0, 0.5, 1, 2, 7], "gaussian"),
    ],
)
def test_the_family_that_auto_takes(run, y, family):
    table = drawn("gaussian", 60).assign(y=y * (60 // len(y)))
    done = run(table, "y", stages=["ingest", "split_scale"])
    assert done.notes("split")["preprocessor"]["target"]["family_name"] == family


def test_weights_and_exposure_are_never_features():
    table = weighted("poisson").assign(years=np.linspace(1, 2, 600) ** 2)
    result = fit(table, "y", {"weights": "w", "exposure": "years"}, features={"keep": ["w"]})
    assert list(result.coefficients.term) == ["intercept", "a", "b", "kind=q", "kind=r"]


def test_a_fold_of_no_weight_is_refused():
    table = drawn("poisson").assign(w=lambda t: (t.index > 200) * 1)
    with pytest.raises(UserError, match="is 0 in every row of a fold"):
        fit(table, "y", {"weights": "w"}, split={"shuffle": False})


@pytest.mark.parametrize(
    ("settings", "column", "value"),
    [
        ({"data.family": "poisson"}, "y", -1),
        ({"data.family": "binomial"}, "y", 2),
        ({"data.weights": "w"}, "w", -1),
        ({"data.weights": "w"}, "w", np.nan),
        ({"data.exposure": "w"}, "w", -1),
        ({"data.exposure": "w"}, "w", np.nan),
    ],
)
def test_a_bad_value_is_named_by_its_line(run, settings, column, value):
    table = weighted("binomial", 60).astype({"y": float})
    table.loc[3, "y"], table.loc[20, column] = np.nan, value
    with pytest.raises(UserError, match=rf"'{column}' is \S+ on line 22 of the file"):
        run(table, "y", settings)


@pytest.mark.parametrize(
    ("name", "target", "column"),
    [("claims.csv", "Claims", "Holders"), ("motor_claims.csv.gz", "ClaimNb", "Exposure")],
)
def test_an_exposure_is_noticed(run, name, target, column):
    (found,) = run(study(name), target, stages=["ingest", "eda"]).findings("exposure")
    assert (found["severity"], found["columns"]) == ("serious", [column])


def test_no_signal_names_a_least_squares_model_that_has_one():
    """So many columns separate the outcomes, which ruins glm but no penalised model."""
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(200, 60))).add_prefix("x")
    table["y"] = 1 * (table.x0 + random.normal(size=200) / 3 > 0)
    result = slopewise.fit(table, "y", {"curves": {"enabled": False}})
    (said,) = (each.message for each in result.findings if each.kind == "no-signal")
    named = said.split("errors.model: ")[1].removesuffix(".")
    assert result.best == "baseline"
    assert result.metrics.cv_loss[named] < result.metrics.cv_loss["baseline"]
