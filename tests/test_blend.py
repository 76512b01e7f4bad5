"""blend: its parts against scikit-learn, and the whole on planted signal and on noise."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern

import slopewise
from slopewise.blend import kernels, train
from slopewise.blend.trees import as_forest, fit_trees
from slopewise.core.errors import UserError
from slopewise.project.project import Project

ON = {"curves": {"blend": True}}


@pytest.fixture(autouse=True, scope="module")
def quick():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(kernels, "TUNING_ROWS", 150)
        yield


def three_way(rows, seed=0):
    """No curve or pair says anything about the product, whose standard deviation is 1."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.uniform(-1, 1, (rows, 3)), columns=[*"abc"])
    return table, 27**0.5 * table.a * table.b * table.c, random


@pytest.fixture(scope="module")
def planted():
    table, product, random = three_way(600)
    table = table.assign(kind=random.choice([*"uvwx"], 600), gappy=table.a.where(table.b > -0.5))
    table["y"] = 2 * table.a + product + random.normal(size=600) / 5
    return table, slopewise.fit(table, "y", ON)


@pytest.mark.parametrize("seed", range(3))
def test_plain_arrays_predict_as_scikit_learns_forests(seed):
    random = np.random.default_rng(seed)
    x, new = random.normal(size=(2, 80, 4))
    first, second = (fit_trees(x, z, np.ones(80), seed, 0.1) for z in (x[:, 0] * x[:, 1], x[:, 2]))
    expected = 0.3 * first.predict(new) + 0.6 * second.predict(new)
    assert_allclose(as_forest([(first, 0.3), (second, 0.6)]).predict(new), expected, atol=1e-4)


def test_the_kernel_is_scikit_learns_gaussian_process():
    random = np.random.default_rng(0)
    x, new = random.normal(size=(2, 120, 3))
    z = np.sin(2 * x[:, 0]) * x[:, 1] + random.normal(size=120) / 10
    scales, penalty = kernels._tuned(x, z)
    assert scales[2] < scales[:2].min() / 3
    peer = GaussianProcessRegressor(Matern(1 / scales, nu=1.5), alpha=penalty, optimizer=None)
    ours = kernels.fit_kernel(x, z, np.ones(120), x).predict(new, x)
    assert_allclose(ours, peer.fit(x, z).predict(new), atol=1e-6)
    logs = random.normal(size=4) / 2
    numeric = approx_fprime(logs, lambda at: kernels._cost(at, x, z)[0], 1e-6)
    assert_allclose(kernels._cost(logs, x, z)[1], numeric, rtol=1e-3, atol=1e-3)


def test_it_finds_what_three_features_do_together_and_is_never_best(planted):
    _, result = planted
    rmse = result.metrics.test_rmse
    assert rmse["blend"] < 0.5 * rmse["curves"]
    assert result.best != "blend"
    (said,) = (found.message for found in result.findings if found.kind == "blend")
    gain = 1 - result.metrics.cv_rmse["blend"] / result.metrics.cv_rmse[result.best]
    assert f"{gain:.1%} lower" in said


def test_it_is_the_curves_and_one_remainder_in_a_file(planted, tmp_path):
    table, result = planted
    result.save(file := tmp_path / "blend.json", "blend")
    loaded = slopewise.load(file)
    parts, predicted = loaded.explain(table), loaded.predict(table)
    pd.testing.assert_frame_equal(parts.drop(columns="remainder"), result.explain(table, "curves"))
    assert_allclose(parts.sum(axis=1), predicted.prediction, atol=1e-9)
    assert_allclose(predicted.prediction, result.predict(table, "blend").prediction)
    assert (predicted.lower < predicted.prediction).all()

    saved = json.loads(file.read_bytes())
    splits = saved["model"]["remainder"]["forest"]["inputs"]
    splits.reverse()
    file.write_text(json.dumps(saved))
    with pytest.raises(UserError, match="not a slopewise model"):
        slopewise.load(file)


def test_a_line_with_noise_leaves_nothing_to_gain():
    table, _, random = three_way(300)
    result = slopewise.fit(table.assign(y=table.a + random.normal(size=300)), "y", ON)
    assert result.metrics.cv_rmse["blend"] > 0.98 * result.metrics.cv_rmse["ols"]
    assert any("nothing to gain" in found.message for found in result.findings)


@pytest.mark.parametrize("family", ["poisson", "binomial", "gamma", "huber", "quantile"])
def test_it_lowers_each_familys_loss(family):
    table, product, random = three_way(1000)
    table["weight"], data = random.uniform(0.5, 2, 1000), {"family": family, "weights": "weight"}
    if family == "poisson":
        table["years"], data["exposure"] = random.uniform(1, 9, 1000), "years"
        table["y"] = random.poisson(table.years * np.exp(product / 2))
    elif family == "binomial":
        table["y"] = random.binomial(1, 1 / (1 + np.exp(-4 * product)))
    else:
        table["y"] = np.exp(product / 2) * random.gamma(50, 1 / 50, 1000)
    result = slopewise.fit(table, "y", ON | {"data": data, "errors": {"refit": False}})
    assert result.metrics.cv_loss["blend"] < 0.9 * result.metrics.cv_loss["curves"]
    predicted, parts = result.predict(table, "blend").prediction, result.explain(table, "blend")
    if family == "binomial":
        assert_allclose(1 / (1 + np.exp(-parts.sum(axis=1))), predicted)
    elif family in ("poisson", "gamma"):
        assert_allclose(parts.prod(axis=1), predicted)


def test_a_fold_model_learns_nothing_from_its_own_rows(run, monkeypatch):
    # Other folds choose the mix, with models that saw these rows.
    monkeypatch.setattr(train, "_mix", lambda _: np.full(4, 0.25))
    table, product, _ = three_way(200)
    settings = {"curves.enabled": True, "curves.blend": True, "split.folds": 3}
    stages = ["ingest", "split_scale", "train_curves", "train_blend"]
    before = run(table.assign(y=product), "y", settings, stages)
    hidden = before.rows("train").query("_fold == 1")._row
    after = run(
        table.assign(y=product.mask(product.index.isin(hidden), -product)), "y", settings, stages
    )
    values = {name: table[name].to_numpy() for name in table}
    first, second = (Project(done.folder).fits(["blend"])["blend"] for done in (before, after))
    assert_allclose(first.folds[1].predict(values), second.folds[1].predict(values), atol=1e-9)
    assert not np.allclose(first.model.predict(values), second.model.predict(values))


def test_it_needs_the_curves():
    table, product, _ = three_way(50)
    with pytest.raises(UserError, match=r"curves\.enabled"):
        slopewise.fit(table.assign(y=product), "y", {"curves": {"blend": True, "enabled": False}})
