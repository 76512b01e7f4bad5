import numpy as np
import pandas as pd
import pytest
from conftest import BOSTON
from numpy.testing import assert_allclose
from sklearn.linear_model import ElasticNet, Lasso, Ridge
from sklearn.model_selection import cross_val_score, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from slopewise.factors.factor import factor_of
from slopewise.linear import admm, penalised, trials
from slopewise.linear.penalised import L1_SHARE, solve_paths, sparse_path
from slopewise.linear.problem import problem_of

TIGHT = {"tol": 1e-13, "max_iter": 200_000}


@pytest.mark.parametrize(
    ("name", "model"),
    [
        ("ridge", Ridge(2)),
        ("lasso", Lasso(0.2, **TIGHT)),
        ("elastic-net", ElasticNet(0.2, **TIGHT)),
    ],
)
def test_scores_are_a_scaled_pipelines(boston, name, model):
    train = train_test_split(pd.read_csv(BOSTON), test_size=0.2, random_state=42)[0]
    x, pipeline = train.drop(columns="MEDV"), make_pipeline(StandardScaler(), model)
    ours = boston.csv("sweep/scores.csv").set_index(["model", "alpha"]).loc[name, model.alpha]
    assert ours.cv_r2 == pytest.approx(cross_val_score(pipeline, x, train.MEDV).mean(), abs=1e-9)
    assert ours.train_r2 == pytest.approx(
        pipeline.fit(x, train.MEDV).score(x, train.MEDV), abs=1e-9
    )
    assert ours.nonzero == np.count_nonzero(model.coef_)


@pytest.mark.parametrize("share", [1, 0.5])
@pytest.mark.parametrize("seed", range(15))
def test_the_optimality_conditions_hold_row_by_row(seed, share):
    random = np.random.default_rng(seed)
    rows, width = random.integers(8, 80), random.integers(2, 60)
    x = random.normal(size=(rows, width)) + random.choice([0, 10]) * random.normal(size=(rows, 1))
    x = np.column_stack([x, x[:, 0], x[:, 0] + x[:, 1]])
    y = x[:, :2].sum(axis=1) + random.normal(size=rows)
    alphas = np.geomspace(1e-4, 30, random.integers(1, 12))
    problem = problem_of(factor_of(np.column_stack([np.ones(rows), x, y])))
    z = StandardScaler().fit_transform(x)
    for alpha, coef in zip(alphas, sparse_path(problem, alphas, share)[0], strict=True):
        gradient = z.T @ (y - y.mean() - z @ coef) / rows - alpha * (1 - share) * coef
        assert np.abs(gradient).max() <= alpha * share * 1.0001
        assert_allclose(gradient[coef != 0], alpha * share * np.sign(coef[coef != 0]), 1e-4)


def many_terms(rows, width, rho=0.0, noise=1.0, seed=0):
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, width)) + rho * random.normal(size=(rows, 1))
    return x, x[:, :5].sum(axis=1) + noise * random.normal(size=rows)


@pytest.mark.parametrize("exact", [True, False])
@pytest.mark.parametrize("checks", [admm.MOST_CHECKS, 1])
@pytest.mark.parametrize(("rows", "rho"), [(40, 0), (40, 3), (200, 3)])
def test_many_terms_meet_the_conditions_however_far_admm_gets(
    monkeypatch, rows, rho, checks, exact
):
    monkeypatch.setattr(penalised, "MANY_TERMS", 10)
    monkeypatch.setattr(admm, "MOST_CHECKS", checks)
    x, y = many_terms(rows, 60, rho)
    x = np.column_stack([x, x[:, 0], np.ones(rows)])
    z, alphas = StandardScaler().fit_transform(x), np.geomspace(1e-4, 30, 7)
    problem = problem_of(factor_of(np.column_stack([np.ones(rows), x, y])))
    paths = solve_paths(problem, dict.fromkeys(L1_SHARE, alphas), exact)
    for alpha, slopes in zip(alphas, paths["ridge"].slopes, strict=True):
        assert_allclose(slopes, Ridge(alpha, solver="svd").fit(z, y).coef_, atol=1e-8)
    for model in ("lasso", "elastic-net"):
        for alpha, slopes in zip(alphas, paths[model].slopes, strict=True):
            l1, slack = alpha * L1_SHARE[model], 1e-5 if exact else 1e-3
            gradient = z.T @ (y - y.mean() - z @ slopes) / rows - (alpha - l1) * slopes
            assert np.abs(gradient).max() <= l1 * (1 + slack)
            assert_allclose(gradient[slopes != 0], l1 * np.sign(slopes[slopes != 0]), slack)


@pytest.mark.parametrize(("noise", "ends_early"), [(1, True), (0, False)])
def test_ending_the_grid_early_loses_nothing(run, monkeypatch, noise, ends_early):
    def lasso(settings):
        done = run(table, "y", settings, ["ingest", "split_scale", "regularization_sweep"])
        return done.csv("sweep/scores.csv").query("model == 'lasso'").set_index("alpha").cv_r2

    x, y = many_terms(100, 80, noise=noise)
    table = pd.DataFrame(x).add_prefix("x").assign(y=y)
    full = lasso({})
    monkeypatch.setattr(trials, "MANY_TERMS", 10)
    # Room for two of the six problems.
    monkeypatch.setattr(trials, "HELD_PROBLEM_CELLS", 2 * 80 * 80)
    staged = lasso({})
    assert (len(staged) < len(full)) == ends_early
    assert staged.idxmax() == full.idxmax()
    assert_allclose(staged, full[staged.index], atol=1e-7)
    assert list(lasso({"sweep.alphas": list(full.index)}).index) == list(full.index)


def test_many_folds_give_the_same_fit_on_any_number_of_threads(run, monkeypatch):
    fits = []
    for threads in "13":
        monkeypatch.setenv("SLOPEWISE_THREADS", threads)
        done = run(
            BOSTON, "MEDV", {"split.folds": 9}, ["ingest", "split_scale", "regularization_sweep"]
        )
        fits.append(done.json("data/work/fits/lasso.json"))
    assert fits[0] == fits[1]


def wide():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 40))).add_prefix("x")
    return table.assign(y=3 * table.x39), "y", {"sweep.alphas": [1e-5], "split.test_size": 0}


def test_more_columns_than_rows(run):
    done = run(*wide())
    coef = done.json("data/work/models/lasso.json")["model"]["weights"]
    assert_allclose(coef, [0] * 39 + [3], atol=1e-4)
    assert done.metrics("best")["model"] == "lasso"
    assert "cv_r2" in done.metrics("ridge")
    assert done.metrics("ols") == {"status": "too-wide"}
    assert not [f for f in done.findings("unconverged") if "lasso" in f["message"]]


def test_a_solver_that_stops_short_is_reported(run, monkeypatch):
    monkeypatch.setattr(penalised, "JITTER", 1e-3)
    assert any("lasso did not" in f["message"] for f in run(*wide()).findings("unconverged"))


@pytest.mark.parametrize("scale", [1e-6, 1e7])
def test_the_grid_reaches_as_far_as_the_data_needs(run, scale):
    table = pd.read_csv(BOSTON)
    scores = run(table.assign(MEDV=table.MEDV * scale), "MEDV").csv("sweep/scores.csv")
    for _, one in scores.groupby("model"):
        assert {0.1, 1, 10} < set(one.alpha)
        assert one.cv_r2.max() > 0.724
        assert one.train_r2.iloc[-1] < 0.01
