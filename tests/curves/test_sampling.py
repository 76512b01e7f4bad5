"""A large table's sample must stand for all of its rows, whatever their order and weights."""

import numpy as np
import pandas as pd
import pytest
from curve_tools import dataset, fitted, numbers, rmse, uniform

from slopewise.curves import drawing
from slopewise.curves.screen import screened
from slopewise.dataset import join


@pytest.fixture(autouse=True)
def small_searches(monkeypatch):
    monkeypatch.setattr(drawing, "SEARCH_ROWS", 1000)


@pytest.mark.parametrize("visits", [2, 3, 4])
def test_a_sample_falls_in_step_with_no_cycle(visits):
    frame, noise = uniform(2000, ["x"])
    frame["visit"] = np.arange(2000) % visits
    truth = np.sin(3 * frame.x) + 5 * (frame.visit == 1)
    model, _ = fitted(frame.assign(y=truth + noise / 2))
    assert rmse(model.predict(numbers(frame)) - truth) < 0.1


@pytest.mark.parametrize("rare", [1, 0, np.nan])
@pytest.mark.parametrize("seed", range(3))
def test_a_rare_value_with_a_large_effect_is_learned(rare, seed):
    frame, noise = uniform(20_000, ["x"], seed)
    flagged = np.isin(np.arange(20_000), np.random.default_rng(seed).choice(20_000, 12))
    frame["flag"] = np.where(flagged, rare, rare != 1)
    truth = np.sin(3 * frame.x) + 50 * flagged
    model, _ = fitted(frame.assign(y=truth + noise))
    assert rmse((model.predict(numbers(frame)) - truth)[flagged]) < 5


@pytest.mark.parametrize("seed", range(3))
def test_heavy_rows_of_small_levels_do_not_overshoot(seed):
    frame, noise = uniform(6000, ["x"], seed)
    random, shares = np.random.default_rng(seed), 1 / np.arange(1, 21) ** 1.7
    level = random.choice(20, 6000, p=shares / shares.sum())
    truth = 5 * (np.sin(2 * frame.x) + random.normal(size=20)[level])
    frame = frame.assign(kind=[f"k{chr(97 + each)}" for each in level], y=truth + noise)
    frame["w"] = np.exp(random.normal(0, 2, 6000))
    model, _ = fitted(frame, {"data.weights": "w"})
    errors = model.predict({"x": frame.x.to_numpy(), "kind": level}) - truth
    assert errors.groupby(level).mean().abs().max() < 3


@pytest.mark.parametrize("seed", range(3))
def test_the_weights_of_a_sample_make_up_for_its_chances(seed):
    random = np.random.default_rng(seed)
    frame, _ = uniform(20_000, ["x"], seed)
    frame["w"] = np.exp(2 * frame.x + random.normal(size=20_000))
    frame["flag"] = 1.0 * (random.random(20_000) < 0.002)
    frame["y"] = random.poisson(np.exp(frame.x - 4))
    data, _ = dataset(frame, {"data.weights": "w", "data.family": "poisson", "split.test_size": 0})
    rows = drawing.thinned(data, drawing.draw(data))
    assert 500 < len(rows) < 1100
    for name, cells, slack in [("x", rows.values["x"], 0.1), ("y", rows.y, 0.2)]:
        whole = np.average(frame[name], weights=frame.w)
        assert np.average(cells, weights=rows.weight) == pytest.approx(whole, rel=slack)
    assert rows.values["flag"].sum() >= 4
    assert np.average(rows.values["flag"], weights=rows.weight) < 0.006


def test_screening_sees_a_column_of_mostly_ones():
    frame, noise = uniform(1000, ["a", "b"])
    frame["open"] = 1.0 * (np.arange(1000) % 20 > 0)
    data, _ = dataset(frame.assign(y=frame.a + 10 * frame.open + noise))
    assert [each.name for each in screened(data.features, join(data.batches()), 1)] == ["open"]


def test_a_category_keeps_its_levels_among_many_numbers():
    frame, noise = uniform(900, [f"x{index}" for index in range(70)])
    level = np.arange(900) % 31
    truth = frame.x0 + np.random.default_rng(1).normal(0, 3, 31)[level]
    kinds = pd.Series(level).map("kind {:02d}x".format)
    model, _ = fitted(frame.assign(kind=kinds, y=truth + noise))
    assert rmse(model.predict(numbers(frame) | {"kind": level}) - truth) < 0.6


@pytest.mark.parametrize("rows", [800, 6000])
@pytest.mark.parametrize("family", ["gaussian", "poisson"])
def test_fixed_effects_give_the_curve_within_levels(family, rows):
    """Between firms, x goes with more y. Within a firm it goes with less."""
    random, firm = np.random.default_rng(0), np.arange(rows) % 100
    own = random.normal(size=100)[firm]
    x = own + 0.4 * random.normal(size=rows)
    line = 3 * own - x
    y = (
        random.poisson(np.exp(3 + line / 4))
        if family == "poisson"
        else line + random.normal(size=rows)
    )
    frame = pd.DataFrame({"firm": firm, "x": x, "y": y})
    model, _ = fitted(frame, {"features.fixed_effects": ["firm"], "data.family": family})
    low, high = model.predict({"firm": np.zeros(2, int), "x": np.array([-1.0, 1.0])})
    slope = 2 * np.log(high / low) if family == "poisson" else (high - low) / 2
    assert slope == pytest.approx(-1, abs=0.25)
