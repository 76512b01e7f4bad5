"""Each family's planted mean or quantile comes back, from a sample as from every row."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from curve_tools import Curves, dataset, fitted, numbers, rmse, uniform
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import expit, logit
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.metrics import log_loss, mean_poisson_deviance

import slopewise
from slopewise.curves import drawing
from slopewise.curves.train import fit_curves
from slopewise.model.features import Category

ROWS = 6000
NEW = uniform(2000, "abc", seed=9)[0] * 0.95


@pytest.fixture(params=["whole", "sampled"])
def either_path(request, monkeypatch):
    if request.param == "sampled":
        monkeypatch.setattr(drawing, "SEARCH_ROWS", ROWS // 4)


def planted(frame):
    return np.sin(3 * frame.a) + frame.b * frame.c


def predicted(frame, settings=None):
    return fitted(frame, settings)[0].predict(numbers(NEW))


@pytest.mark.parametrize("level", [0, 6])
def test_counts_give_the_rate_per_unit_of_exposure(either_path, level):
    frame, random = uniform(ROWS, "abc")[0], np.random.default_rng(1)
    # The exposure follows a feature, whose curve would otherwise take it up.
    frame["years"] = np.exp(frame.b + random.uniform(-1, 1, ROWS))
    frame["y"] = random.poisson(frame.years * np.exp(level + planted(frame)))
    model = fitted(frame, {"data.exposure": "years"})[0]

    error = np.log(model.predict(numbers(NEW))) - level - planted(NEW)
    assert rmse(error) < (0.02 if level else 0.09)
    expected = model.predict(numbers(frame), np.log(frame.years.to_numpy()))
    assert expected.sum() == pytest.approx(frame.y.sum())


def test_yes_or_no_gives_the_log_odds(either_path):
    frame = uniform(ROWS, "abc")[0]
    frame["y"] = 1 * (np.random.default_rng(1).random(ROWS) < expit(2 * planted(frame) - 1))
    assert rmse(logit(predicted(frame)) - (2 * planted(NEW) - 1)) < 0.25


def test_rare_events_are_all_seen_though_most_rows_are_not(monkeypatch):
    monkeypatch.setattr(drawing, "SEARCH_ROWS", 2000)
    frame = uniform(20_000, "abc")[0]
    frame["y"] = 1 * (np.random.default_rng(1).random(20_000) < expit(planted(frame) - 4))
    # An even sample would hold 50 events, too few to show the pair.
    model = fitted(frame)[0]
    assert "b:c" in model.recipe.names
    assert rmse(logit(model.predict(numbers(NEW))) - planted(NEW) + 4) < 0.3


def test_gamma_gives_the_mean_of_a_skewed_target(either_path):
    frame = uniform(ROWS, "abc")[0]
    frame["y"] = np.exp(5 + planted(frame)) * np.random.default_rng(1).exponential(size=ROWS)
    assert rmse(np.log(predicted(frame, {"data.family": "gamma"})) - 5 - planted(NEW)) < 0.11


def test_huber_is_not_drawn_to_a_tenth_of_wild_rows(either_path):
    frame, noise = uniform(ROWS, "abc")
    frame["y"] = planted(frame) + 0.2 * noise + 50 * (np.arange(ROWS) % 10 == 0)
    # The mean lies 5 too high.
    assert rmse(predicted(frame, {"data.family": "huber"}) - planted(NEW)) < 0.08


@pytest.mark.parametrize("quantile", [0.1, 0.5, 0.9])
def test_a_quantile_follows_the_spread_as_well_as_the_mean(either_path, quantile):
    frame, noise = uniform(ROWS, "abc")
    frame["y"] = planted(frame) + (0.6 + frame.c / 2) * noise
    ours = predicted(frame, {"data.family": "quantile", "data.quantile": quantile})

    truth = stats.norm(planted(NEW), 0.6 + NEW.c / 2)
    assert rmse(ours - truth.ppf(quantile)) < 0.11
    below = truth.cdf(ours)
    assert below.mean() == pytest.approx(quantile, abs=0.015)
    assert below[NEW.c < -0.5].mean() == pytest.approx(quantile, abs=0.05)


def test_a_quantile_holds_on_new_rows_when_many_levels_are_learned_by_heart(either_path):
    random = np.random.default_rng(0)
    # The search sees four rows of each.
    shops = min(ROWS, drawing.SEARCH_ROWS) // 4
    shop = random.integers(shops, size=2 * ROWS)
    y = random.normal(size=shops)[shop] + random.normal(size=2 * ROWS)
    settings = {"data.family": "quantile", "data.quantile": 0.9, "split.test_size": 0.5}
    frame = pd.DataFrame({"shop": shop, "y": y})
    data, test = dataset(frame, settings | {"features.categorical": ["shop"]})
    model = fit_curves(data).fits["curves"].model
    assert 0.88 < np.mean(test.y < model.predict(test.values)) < 0.92


def test_separation_gives_finite_and_confident_probabilities(either_path):
    frame = uniform(ROWS, "abc")[0]
    model, summary = fitted(frame.assign(y=1 * (frame.a > 0.2)))
    clear = NEW[abs(NEW.a - 0.2) > 0.1]
    assert_allclose(model.predict(numbers(clear)), clear.a > 0.2, atol=0.02)
    assert np.isfinite(summary.terms[0].high).all()


def test_levels_that_never_count_and_one_that_counts_a_lot(either_path):
    random = np.random.default_rng(0)
    rates = np.array([*[0] * 10, 300, *[3] * 89])
    shop = random.integers(100, size=ROWS)
    frame = pd.DataFrame({"shop": shop, "y": random.poisson(rates[shop])})
    model = fitted(frame, {"data.family": "poisson", "features.categorical": ["shop"]})[0]
    never, often, usual = np.split(model.predict({"shop": np.arange(100)}), [10, 11])
    assert never.max() < 0.5 and 270 < often < 330 and rmse(usual - 3) < 0.4


@pytest.mark.parametrize("family", ["poisson", "binomial", "gamma", "huber", "quantile"])
def test_fold_models_of_five_rows_are_sane(run, family):
    y = [1, 1, 1, 1, 2] if family == "gamma" else [0, 0, 0, 0, 1]
    frame = pd.DataFrame({"a": [0.5, 2, 3.5, 7, 9], "y": y})
    curves = Curves(run, frame, {"split.test_size": 0, "data.family": family})
    for model in (curves.model, *curves.fit.folds):
        assert_allclose(model.predict(curves.values(frame)), min(y) + 0.5, atol=1)


def test_an_offset_adds_under_the_identity_link(either_path):
    frame, noise = uniform(ROWS, "abc")
    frame["known"] = np.exp(4 * frame.a + np.roll(noise, 1))
    frame["y"] = planted(frame) + np.log(frame.known) + 0.1 * noise
    data = dataset(frame, {"features.drop": ["known"]})[0]
    target = replace(data.target, exposure="known")
    data = replace(data, preprocessor=replace(data.preprocessor, target=target))
    model = fit_curves(data).fits["curves"].model
    assert rmse(model.predict(numbers(NEW), np.full(len(NEW), 7.0)) - 7 - planted(NEW)) < 0.03


@pytest.mark.parametrize("family", ["gaussian", "binomial", "poisson"])
def test_weights_undo_a_sampling_that_favours_one_outcome(either_path, family):
    frame, random = uniform(2 * ROWS, "abc")[0], np.random.default_rng(1)
    frame["y"] = 1 * (random.random(len(frame)) < expit(2 * frame.a))
    # Where b > 0, only one no in four is kept, and it stands for four.
    frame["w"] = np.where((frame.b > 0) & (frame.y == 0), 4, 1)
    frame = frame[random.random(len(frame)) < 1 / frame.w]
    model = fitted(frame, {"data.family": family, "data.weights": "w"})[0]

    assert rmse(model.predict(numbers(NEW)) - expit(2 * NEW.a)) < 0.04
    assert_allclose(model.contributions(numbers(frame)) @ frame.w, 0, atol=1e-8)


def test_rows_of_no_weight_teach_nothing(either_path):
    frame, noise = uniform(ROWS, "abc")
    frame["w"] = 1 * (np.arange(ROWS) % 3 > 0)
    frame["y"] = np.where(frame.w, planted(frame) + 0.1 * noise, 1000 * frame.b)
    assert rmse(predicted(frame, {"data.weights": "w"}) - planted(NEW)) < 0.03


def test_copies_keep_their_frequency():
    frame, noise = uniform(1500, "abc")
    frame["y"] = np.sign(noise) + 0.01 * noise
    # Where a > 0, the rows near 1 come four times, and the mean is (4 - 1) / 5.
    frame = frame.loc[frame.index.repeat(np.where((frame.a > 0) & (noise > 0), 4, 1))]
    assert dataset(frame)[0].sample(10).copy_set is not None
    ours = predicted(frame)
    assert_allclose([ours[NEW.a < -0.3].mean(), ours[NEW.a > 0.3].mean()], [0, 0.6], atol=0.1)


@pytest.mark.parametrize("family", ["auto", "gaussian"])
@pytest.mark.parametrize("group", ["store", None])
def test_equal_rows_of_forty_stores_keep_their_frequency(family, group):
    store = np.arange(4000) // 100
    size = 0.5 + store % 10
    y = 1 * (np.random.default_rng(0).random(4000) < 0.05 + 0.09 * size)
    frame = pd.DataFrame({"store": [f"store {n}" for n in store], "size": size, "y": y})
    settings = {"split.group": group} if group else {"features.drop": ["store"]}
    model = fitted(frame, settings | {"data.family": family})[0]
    assert_allclose(model.predict({"size": np.array([1.5, 9.5])}), [0.185, 0.905], atol=0.04)


def test_defaults_are_predicted_better_than_by_boosted_trees(shared):
    data, test = dataset(shared.parent / "studies" / "default.csv", target="default")
    model, train = fit_curves(data).fits["curves"].model, data.sample(data.rows)
    trees = HistGradientBoostingClassifier(random_state=0).fit(pd.DataFrame(train.values), train.y)

    theirs = log_loss(test.y, trees.predict_proba(pd.DataFrame(test.values)))
    assert log_loss(test.y, model.predict(test.values)) < theirs
    assert model.predict(train.values)[train.values["balance"] > 2200].mean() > 0.8


def motor_deviances(table, seed):
    data, test = dataset(table, {"data.exposure": "Exposure", "split.seed": seed}, "ClaimNb")
    model, train = fit_curves(data).fits["curves"].model, data.sample(data.rows)
    levels = [isinstance(feature, Category) for feature in data.features]
    trees, years = (
        HistGradientBoostingRegressor(loss="poisson", random_state=0, categorical_features=levels),
        np.exp(train.offset),
    )
    trees.fit(pd.DataFrame(train.values), train.y / years, sample_weight=years)

    theirs = trees.predict(pd.DataFrame(test.values)) * np.exp(test.offset)
    ours = model.predict(test.values, test.offset)
    return mean_poisson_deviance(test.y, ours), mean_poisson_deviance(test.y, theirs)


def test_motor_claims_are_predicted_as_well_as_by_boosted_trees(shared):
    """Over three splits, as the luck of one sample is as large as the gap."""
    table = shared.parent / "studies" / "motor_claims.csv.gz"
    ours, theirs = np.mean([motor_deviances(table, seed) for seed in (42, 1, 2)], axis=0)
    assert ours < theirs


def test_a_yes_or_no_series_starts_from_a_probability():
    """Its trend is an offset in log odds, which no rate per exposure may stand in for."""
    random = np.random.default_rng(2)
    frame = pd.DataFrame({"day": pd.date_range("2022-01-01", periods=60)})
    frame["x"] = random.normal(size=60)
    frame["y"] = 1 * (random.random(60) < 1 / (1 + np.exp(2 - frame.x)))
    result = slopewise.fit(frame, "y", {"split": {"time": "day"}})
    assert result.predict(frame, "curves").prediction.between(0, 1).all()


def test_curves_with_no_terms_doubt_no_row():
    frame, _ = uniform(400, ["a", "b"])
    frame = pd.concat([frame.assign(y=outcome) for outcome in (0, 1)]).assign(a=lambda f: f.a + 50)
    result = slopewise.fit(frame, "y", {"split": {"test_size": 0}})
    assert (result.explain(frame, "curves").iloc[:, 1:].abs() < 1e-3).all(axis=None)
    assert (result.predict(frame, "curves").warnings == "").all()


def test_a_median_of_zero_is_not_below_zero():
    frame, _ = uniform(400, ["a", "b"])
    random = np.random.default_rng(0)
    frame["y"] = (random.random(400) < 0.2) * random.gamma(2, np.exp(frame.a))
    result = slopewise.fit(frame, "y", {"data": {"family": "quantile"}})
    assert (result.predict(frame, "curves").warnings == "").all()
