"""blend: its parts against scikit-learn, and the whole on planted signal and on noise."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import Ridge

import slopewise
from slopewise.blend import CORRECTIONS, inputs, kernels, length_scales, train, trees
from slopewise.blend.mix import MixEvidence, choose_mix
from slopewise.core.errors import UserError
from slopewise.model.features import Number
from slopewise.project.project import Project

ON = {"curves": {"blend": True}}


@pytest.fixture(autouse=True, scope="module")
def quick():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(kernels, "TUNING_ROWS", 100)
        patch.setattr(trees, "MOST_TREES", 30)
        patch.setattr(trees, "MOST_BOOSTED_TREES", 60)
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
def test_plain_arrays_predict_as_scikit_learns_trees(seed):
    random = np.random.default_rng(seed)
    x, new = random.normal(size=(2, 600, 4))
    # Where many rows share a value, boosting splits at that very value.
    x[::3, 2] = new[::3, 2] = 0.123453
    z, weight = 5 + x[:, 0] * x[:, 1] + (x[:, 2] > 0.123453), random.uniform(1, 1 + seed, 600)
    forest = trees.as_forest(
        [
            (trees.fit_extra_trees(x, z, weight, seed, 0.2), 0.3),
            (trees.fit_boosted_trees(x, z, weight, seed, 0.2), 0.6),
        ]
    )
    extra, boosted = (
        peer(600, 4, seed, 0.2).fit(x, z, sample_weight=weight if seed else None).predict(new)
        for peer in (trees.extra_trees, trees.booster)
    )
    # Thresholds are rounded, so a row may by rare chance fall on the other side of one.
    assert np.isclose(forest.predict(new), 0.3 * extra + 0.6 * boosted, atol=1e-4).mean() > 0.99


@pytest.fixture
def wave():
    """Rows, their target and new rows. The third input is idle."""
    random = np.random.default_rng(0)
    x, new = random.normal(size=(2, 240, 3)).round(2)
    return x, np.sin(2 * x[:, 0]) * x[:, 1] + random.normal(size=240) / 10, new


def test_the_kernel_is_scikit_learns_gaussian_process(wave):
    x, z, new = wave
    scales, penalty = length_scales.tuned(x, z, kernels.TUNING_ROWS, kernels.TUNING_PATCHES)
    assert scales[2] < scales[:2].min() / 3
    peer = GaussianProcessRegressor(Matern(1 / scales, nu=1.5), alpha=penalty, optimizer=None)
    kernel, centres = kernels.fit_kernel(x, z, np.ones(240), 1)
    assert_allclose(kernel.predict(new, centres), peer.fit(x, z).predict(new), atol=1e-6)


def test_with_few_centres_it_is_scikit_learns_ridge_on_nystroem_features(wave, monkeypatch):
    x, z, new = wave
    monkeypatch.setattr(kernels, "MOST_CENTRE_CELLS", 60 * 3)
    monkeypatch.setattr(kernels, "RUN", 100)
    weight, scales, penalty = np.linspace(0.5, 1.5, 240), np.array([2, 1, 0.5]), 0.4
    monkeypatch.setattr(kernels, "tuned", lambda *_: (scales, penalty))
    kernel, centres = kernels.fit_kernel(x, z, weight, 1)
    # A quarter of the rows reach twice as far.
    matern = Matern(2 / scales, nu=1.5)
    features = Nystroem(lambda a, b: matern([a], [b]).item(), n_components=60).fit(x[:60])
    peer = Ridge(penalty / 8, fit_intercept=False).fit(features.transform(x), z, weight)
    expected = peer.predict(features.transform(new[:20]))
    assert_allclose(kernel.predict(new[:20], centres), expected, atol=1e-4)


def test_the_likelihoods_gradient_is_its_slope(wave):
    x, z, _ = wave
    logs, given = np.array([0.3, -0.5, -1, -2]), (x, z, [np.arange(70), np.arange(90, 120)])
    numeric = approx_fprime(logs, lambda at: length_scales.cost(at, *given)[0], 1e-6)
    assert_allclose(length_scales.cost(logs, *given)[1], numeric, rtol=1e-3, atol=1e-3)


def learned_inputs(values, z):
    features = [Number(name, name, "", 0, -9, 9, 0) for name in values]
    grids, coef = inputs.learn_inputs(features, values, z)
    return dict(zip(grids.names, grids.contributions(values, coef), strict=True))


@pytest.mark.parametrize("sign", [1, -1])
def test_correlated_numbers_get_their_difference_as_an_input(sign):
    size, gap, other = np.random.default_rng(0).uniform(size=(3, 2000))
    values = {"a": size, "b": sign * (size + gap / 10), "c": other, "twice_c": 2 * other}
    found = learned_inputs(values, other)
    assert list(found) == [*values, "a:b"]
    assert np.corrcoef(found["a:b"], gap)[0, 1] < -0.9
    assert found["a:b"].std() == pytest.approx(1)


def test_past_the_limit_the_inputs_nearest_the_target_stay(monkeypatch):
    monkeypatch.setattr(inputs, "MOST_INPUT_CELLS", 2 * 500)
    values = dict(zip("abcd", np.random.default_rng(0).normal(size=(4, 500)), strict=True))
    assert list(learned_inputs(values, values["b"] - values["d"])) == ["b", "d"]


def mix_of(corrections, residual, trend=0.0):
    return choose_mix([MixEvidence(np.column_stack([corrections, residual]), trend)])


def test_the_mix_follows_clear_evidence_and_shares_alike_without_it():
    random = np.random.default_rng(0)
    columns, noise = random.normal(size=(5000, 4)), random.normal(size=5000)
    clear = mix_of(columns, columns @ [0.7, -1, 0, 0.2] + noise / 9)
    assert clear == pytest.approx({CORRECTIONS[0]: 0.7, CORRECTIONS[3]: 0.2}, abs=0.03)
    alike = columns[:100, :1] + columns[100:200] / 20
    shared = mix_of(alike, columns[:100, 0] + noise[:100])
    assert shared == pytest.approx(dict.fromkeys(CORRECTIONS, 0.25), abs=0.07)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("wild", "earned"), [(3, 0), (60, 1)])
def test_three_wild_rows_do_not_sway_the_mix_but_a_heavy_tail_does(wild, earned, seed):
    random = np.random.default_rng(seed)
    columns = random.normal(size=(2000, 4))
    residual = 0.5 * columns[:, 0] + random.normal(size=2000)
    # The third correction is noise, except that it is right about these rows.
    columns[:wild, 2] = residual[:wild] = 40
    mix = mix_of(columns, residual)
    assert mix[CORRECTIONS[0]] == pytest.approx(0.5, abs=0.1)
    assert mix.get(CORRECTIONS[2], 0) == pytest.approx(earned, abs=0.1)


def test_a_trend_that_stalled_in_every_fold_loses_a_seventeenth():
    trend = np.linspace(0, 1, 500)
    mix = mix_of(np.outer(-trend, [0, 0, 1, 1]), -trend, trend @ trend)
    assert mix.get("trees", 0) + mix.get("kernel", 0) == pytest.approx(1 / 17, abs=0.005)


@pytest.mark.parametrize("seed", range(3))
def test_past_setbacks_do_not_undo_the_trend_of_a_rising_series(seed):
    random, step = np.random.default_rng(seed), np.arange(300)
    # It rises by 1 a week, and twice falls back by 40.
    y = 500 + step - 40 * (step >= 105) - 40 * (step >= 165) + 3 * random.normal(size=300)
    table = pd.DataFrame({"date": pd.date_range("2015-01-05", periods=300, freq="7D"), "y": y})
    result = slopewise.fit(table[:240], "y", ON)
    curves, blend = (result.predict(table[240:], name).prediction for name in ("curves", "blend"))
    rise = curves.iloc[-1] - curves.iloc[0]
    assert rise > 20
    assert blend.iloc[-1] - blend.iloc[0] > 0.7 * rise


def test_threads_change_no_byte(planted, tmp_path, monkeypatch):
    table, _ = planted
    for threads in "13":
        monkeypatch.setenv("SLOPEWISE_THREADS", threads)
        slopewise.fit(table[:300], "y", ON).save(tmp_path / f"{threads}.json", "blend")
    assert (tmp_path / "1.json").read_bytes() == (tmp_path / "3.json").read_bytes()


def test_it_finds_what_three_features_do_together_and_is_never_best(planted):
    _, result = planted
    rmse = result.metrics.test_rmse
    assert rmse["blend"] < 0.5 * rmse["curves"]
    assert result.best != "blend"
    (said,) = (found.message for found in result.findings if found.kind == "blend")
    gain = 1 - result.metrics.cv_rmse["blend"] / result.metrics.cv_rmse[result.best]
    assert f"{gain:.1%} lower" in said


def test_it_is_the_curves_and_one_remainder_in_a_file(planted, tmp_path, monkeypatch):
    # The file must hold trees and a kernel, whichever fits best.
    monkeypatch.setattr(train, "choose_mix", lambda _: dict.fromkeys(CORRECTIONS, 0.25))
    table = planted[0][:300]
    result = slopewise.fit(table, "y", ON)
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
    monkeypatch.setattr(train, "choose_mix", lambda _: dict.fromkeys(CORRECTIONS, 0.25))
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
