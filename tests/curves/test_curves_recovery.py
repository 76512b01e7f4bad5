"""Planted effects come back."""

import numpy as np
import pandas as pd
import pytest
from curve_tools import Curves, fitted, numbers, rmse, uniform
from numpy.testing import assert_allclose
from scipy.signal import lfilter

from slopewise.curves import drawing, findings, search, train


def planted(frame):
    return np.sin(3 * frame.a) + 2 * frame.b * frame.c + (frame.kind == "up")


def table(rows, seed=0):
    frame, noise = uniform(rows, "abcd", seed)
    frame["kind"] = np.random.default_rng(seed).choice(["up", "down"], rows)
    return frame.assign(y=planted(frame) + 0.2 * noise)


def test_curves_levels_and_a_pair_are_recovered_and_ranked(run):
    curves, new = Curves(run, table(1200)), table(500, seed=1)
    start, parts = curves.parts(new)

    assert curves.model.link == "identity"
    assert rmse(parts["a"] - np.sin(3 * new.a)) < 0.07
    assert rmse(parts["b:c"] - 2 * new.b * new.c) < 0.07
    assert rmse(parts["kind"] - np.where(new.kind == "up", 0.5, -0.5)) < 0.05
    assert_allclose(start + parts.sum(axis=1), curves.predict(new), atol=1e-12)
    # The standard deviations of sin 3a, 2bc and a fair coin.
    expected = {"a": 0.723, "b:c": 2 / 3, "kind": 0.5}
    assert dict(list(curves.importance.items())[:3]) == pytest.approx(expected, rel=0.08)
    assert max(list(curves.importance.values())[3:]) < 0.06

    rows = curves.run.rows("train")
    start, parts = curves.parts(rows)
    assert start == pytest.approx(rows.y.mean())
    assert_allclose(parts.mean(), 0, atol=1e-12)


def test_a_pair_of_related_features_leaves_their_average_effect_to_the_curves(run):
    frame, noise = uniform(1000, "ab")
    frame["b"] = (frame.a + frame.b).round(6)
    curves = Curves(run, frame.assign(y=3 * frame.a * frame.b + 0.1 * noise))
    # At a given a, 3ab averages 3a², which runs from 0 to 3.
    by_a = curves.parts(frame)[1]["a:b"].groupby(pd.qcut(frame.a, 5)).mean()
    assert by_a.abs().max() < 0.25
    assert rmse(curves.predict(frame) - 3 * frame.a * frame.b) < 0.1


def test_effects_that_multiply_get_the_log_link(run):
    frame, noise = uniform(800, "abc")
    mean = np.exp(2 * frame.a + np.cos(3 * frame.b) + frame.c)
    curves = Curves(run, frame.assign(y=mean * np.exp(0.1 * noise)))
    start, parts = curves.parts(frame)

    assert curves.notes["link"] == "log" and curves.run.findings("curves-log")
    assert rmse(curves.predict(frame) / mean - 1) < 0.05
    assert_allclose(start * parts.prod(axis=1), curves.predict(frame))


def test_a_log_target_predicts_means_and_not_geometric_means(run):
    frame = pd.DataFrame({"kind": ["a", "a", "b", "b"] * 200, "y": [10, 1000, 20, 2000] * 200})
    curves = Curves(run, frame, {"features.log_target": True, "split.test_size": 0})
    assert curves.model.link == "log"
    assert_allclose(curves.predict(frame[1:3]), [505, 1010], rtol=0.03)


def test_a_missing_value_that_tells_something_gets_its_own_effect(run):
    frame, noise = uniform(400, "ab")
    frame["y"] = frame.a + 0.1 * noise
    frame.loc[:59, ["a", "y"]] = np.column_stack([np.full(60, np.nan), 5 + 0.1 * noise[:60]])
    new = pd.DataFrame({"a": [np.nan, 0.5], "b": 0.0})
    assert_allclose(Curves(run, frame).predict(new), [5, 0.5], atol=0.1)


def test_a_few_missing_values_get_their_effect_on_a_wide_table():
    frame, noise = uniform(1000, [f"x{n}" for n in range(300)])
    gap = frame.index < 10
    frame = frame.assign(x0=frame.x0.mask(gap), y=np.where(gap, 3, frame.x0) + 0.3 * noise)
    assert fitted(frame)[0].predict(numbers(frame))[gap].mean() == pytest.approx(3, abs=0.3)


def test_a_map_finer_than_any_pair_is_found(run):
    frame, noise = uniform(5000, ["east", "north"])
    truth = np.sin(14 * frame.east + 9 * frame.north**2) * np.cos(15 * frame.north)
    curves = Curves(run, frame.assign(y=truth + 0.2 * noise), {"split.folds": 2})
    held = curves.run.rows("test")._row
    assert rmse((curves.predict(frame) - truth)[held]) < 0.4 * truth.std()


def shops(rows, count):
    frame, noise = uniform(rows, "a")
    random = np.random.default_rng(5)
    shop, effects = random.integers(count, size=rows), random.normal(size=count)
    truth = frame.a**2 + effects[shop]
    return frame.assign(shop=[f"shop {n}" for n in shop], y=truth + noise), truth


def test_many_levels_are_shrunk_about_as_well_as_theory_allows(run):
    frame, truth = shops(3000, 600)
    curves = Curves(run, frame, {"split.test_size": 0})
    # With equal variances, the best estimate from n rows has an error variance of 1 / (n + 1).
    best = np.mean(1 / (frame.groupby("shop").y.transform("size") + 1)) ** 0.5
    assert rmse(curves.predict(frame) - truth) < 1.1 * best
    unseen = curves.predict(pd.DataFrame({"a": [0.0], "shop": ["new"]}))
    assert abs(unseen[0]) < 0.25


@pytest.mark.parametrize("huge", [400_000, 1000])
def test_rows_beyond_the_sample_still_teach(run, monkeypatch, huge):
    monkeypatch.setattr(drawing, "SEARCH_ROWS", 1000)
    monkeypatch.setattr(train, "HUGE", huge)
    frame, truth = shops(20_000, 200)
    curves = Curves(run, frame, {"split.test_size": 0})

    assert curves.notes["sampled_rows"] == 1000 and curves.run.findings("curves-sample")
    # 100 rows a shop allow an error of 0.1; the sample's 5 would give 0.4.
    assert rmse(curves.predict(frame) - truth) < 0.14
    assert rmse(curves.parts(frame)[1]["a"] - (frame.a**2 - 1 / 3)) < 0.05


@pytest.mark.parametrize("shuffle", [True, False])
def test_a_huge_tables_curve_spans_all_of_its_rows(run, monkeypatch, shuffle):
    monkeypatch.setattr(drawing, "SEARCH_ROWS", 1000)
    monkeypatch.setattr(train, "HUGE", 1000)
    frame, noise = uniform(5000, "ab")
    frame = frame.sort_values("a", ignore_index=True)
    settings = {"split.shuffle": shuffle, "split.test_size": 0}
    curves = Curves(run, frame.assign(y=np.sin(3 * frame.a) + 0.2 * noise), settings)
    assert rmse(curves.predict(frame) - np.sin(3 * frame.a)) < 0.03


def test_a_curve_finer_than_its_knots_is_found():
    frame, noise = uniform(4000, "ab")
    truth = np.sin(100 * frame.a)
    # One knot to each wave would leave nearly all of their 0.7.
    assert (
        rmse(fitted(frame.assign(y=truth + 0.3 * noise))[0].predict(numbers(frame)) - truth) < 0.2
    )


def test_a_groups_own_error_is_not_drawn_as_a_curve(run):
    frame, noise = uniform(1500, "a")
    traits, shared = uniform(50, "bcd", seed=1)
    frame = frame.join(traits.loc[np.arange(1500) % 50].reset_index(names="site"))
    frame["y"] = 3 * frame.a**2 + shared[frame.site] + 0.2 * noise
    curves, (new, _) = Curves(run, frame, {"split.group": "site"}), uniform(500, "abcd", seed=2)
    # Curves through the sites' errors would miss new sites by more than those errors, 1.
    assert rmse(curves.predict(new) - 3 * new.a**2) < 0.55


def test_groups_own_errors_are_not_learned_from_the_rows_beyond_the_sample(monkeypatch):
    monkeypatch.setattr(drawing, "SEARCH_ROWS", 1000)
    frame, noise = uniform(10_000, "a")
    traits, shared = uniform(50, "bcd", seed=1)
    frame = frame.join(traits.loc[np.arange(10_000) // 200].reset_index(names="site"))
    frame["y"] = 3 * frame.a**2 + shared[frame.site] + 0.2 * noise
    model, (new, _) = fitted(frame, {"split.group": "site"})[0], uniform(500, "abcd", seed=2)
    assert rmse(model.predict(numbers(new)) - 3 * new.a**2) < 0.55


def test_slow_errors_are_not_drawn_as_curves_of_slow_features(monkeypatch):
    def error(seed):
        *steps, shocks = np.random.default_rng(seed).normal(size=(5, 4000))
        frame = pd.DataFrame(lfilter([0.1], [1, -0.995], steps).T, columns=[*"abcd"])
        frame["y"] = frame.a + np.sin(frame.b) + lfilter([0.2], [1, -0.98], shocks)
        model = fitted(frame[:3000], {"split.shuffle": False})[0]
        return rmse((model.predict(numbers(frame)) - frame.y)[3000:])

    stiffened = sum(map(error, range(4)))
    monkeypatch.setattr(search, "MOST_STIFFENINGS", 0)
    assert stiffened < 0.95 * sum(map(error, range(4)))


@pytest.mark.parametrize(("family", "typo"), [("gaussian", 1e3), ("huber", 1e3), ("huber", 1e9)])
def test_a_typo_in_the_target_does_not_flatten_the_curve(family, typo):
    frame, noise = uniform(500, "ab")
    frame["y"] = np.sin(3 * frame.a) + 0.1 * noise + typo * (frame.index == 7)
    error = fitted(frame, {"data.family": family})[0].predict(numbers(frame)) - np.sin(3 * frame.a)
    # Least squares still predicts the mean, which the typo raises.
    assert error.std() < 0.1


def test_the_few_features_that_matter_are_found_among_many(run, monkeypatch):
    monkeypatch.setattr(train, "MOST_CURVES", 220)
    monkeypatch.setattr(findings, "MOST_CURVES", 220)
    frame, noise = uniform(300, [f"x{n}" for n in range(230)])
    truth = 3 * frame.x229**2 + 2 * frame.x7
    curves = Curves(run, frame.assign(y=truth + 0.2 * noise), {"split.folds": 2})
    assert list(curves.importance)[:2] == ["x7", "x229"]
    assert rmse((curves.predict(frame) - truth)[curves.run.rows("test")._row]) < 0.15
    assert curves.run.findings("curves-features")


def test_every_feature_of_a_wide_table_counts():
    frame, noise = uniform(900, [f"x{n}" for n in range(150)])
    truth = frame.sum(axis=1)
    model = fitted(frame.assign(y=truth + noise)[:600])[0]
    # With half of the features, the error would be about 5.
    assert rmse((model.predict(numbers(frame)) - truth)[600:]) < 1
