"""A 95% band holds the true curve at 90% or more of its points, and is no wider than it need be."""

import numpy as np
import pandas as pd
import pytest
from curve_tools import fitted, uniform
from scipy.special import expit

from slopewise.curves import drawing

CURVES = {
    "wave": lambda x: np.sin(3 * x),
    "line": lambda x: x / 2,
    "faint": lambda x: np.cos(4 * x) / 10,
    "none": lambda x: 0 * x,
}
DRAWS = {
    "gaussian": lambda random, eta: random.normal(eta),
    "poisson": lambda random, eta: random.poisson(np.exp(eta)),
    "binomial": lambda random, eta: 1 * (random.random(len(eta)) < expit(eta)),
    "gamma": lambda random, eta: random.gamma(2, np.exp(eta)),
    "quantile": lambda random, eta: random.normal(eta),
}


@pytest.mark.parametrize(
    ("family", "rows", "copies"),
    [*((family, 600, 1) for family in DRAWS), ("gaussian", 4000, 1), ("gaussian", 300, 3)],
)
def test_a_band_holds_the_true_curve(monkeypatch, family, rows, copies):
    monkeypatch.setattr(drawing, "SEARCH_ROWS", 1000)
    held, widths = [], []
    for seed in range(12):
        frame = uniform(rows, CURVES, seed)[0]
        eta = sum(curve(frame[name]) for name, curve in CURVES.items())
        frame["y"] = DRAWS[family](np.random.default_rng(100 + seed), eta)
        for term in fitted(pd.concat([frame] * copies), {"data.family": family})[1].terms:
            if curve := CURVES.get(term.name):
                truth = curve(term.margins[0].knots) - curve(frame[term.name]).mean()
                held += list((term.low <= truth) & (truth <= term.high))
                widths += list(term.high - term.low)
    assert 0.9 <= np.mean(held) < 0.995
    # A curve of 10 free parameters, at the log odds' noise of 2, would need about this.
    assert np.mean(widths) < 2 * 1.96 * 2 * (10 / rows) ** 0.5


@pytest.mark.parametrize("count", [10, 200])
def test_a_band_holds_the_true_levels_and_names_none_that_one_row_has(count):
    held = []
    for seed in range(8):
        random = np.random.default_rng(seed)
        shop, effects = np.append(random.integers(count, size=2000), count), random.normal(size=201)
        y = effects[shop] + random.normal(size=len(shop))
        frame = pd.DataFrame({"shop": shop, "y": y})
        (term,) = fitted(frame, {"features.categorical": ["shop"]})[1].terms
        shown = list(map(int, term.margins[0].levels))
        truth = effects[shown] - effects[shop].mean()
        held += list((term.low <= truth) & (truth <= term.high))
        assert count not in shown
    assert np.mean(held) >= 0.9
