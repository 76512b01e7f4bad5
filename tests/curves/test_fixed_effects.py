"""Fixed effects are absorbed, and give what a column for each level would."""

import numpy as np
import pandas as pd
import pytest
from curve_tools import fitted, numbers, rmse

from slopewise.curves import drawing, fitting

BOTH = {"features.fixed_effects": ["firm", "period"], "split.time": False}


def panel(firms, visits):
    """Unbalanced: each firm is seen in three of twelve periods. x goes with both effects."""
    random, firm = np.random.default_rng(0), np.arange(firms * visits) % firms
    period = firm % 10 + random.integers(3, size=len(firm))
    own, shock = random.normal(size=firms)[firm], random.normal(size=12)[period]
    x = own + shock + 0.4 * random.normal(size=len(firm))
    size = random.normal(size=firms)[firm]
    frame = pd.DataFrame({"firm": firm, "period": period, "x": x, "size": size})
    return frame, 3 * own + 2 * shock - x, random


def values(frame):
    return numbers(frame) | {name: frame[name].to_numpy() for name in ("firm", "period")}


def test_two_fixed_effects_predict_as_least_squares_on_their_indicators():
    frame, line, random = panel(100, 10)
    # Rows that shared a size too would count as near-copies, of which only one is fitted.
    frame = frame.drop(columns="size").assign(y=line + 0.1 * random.normal(size=len(frame)))
    design = np.column_stack([frame.x, np.eye(100)[frame.firm], np.eye(12)[frame.period]])
    expected = design @ np.linalg.lstsq(design, frame.y, rcond=None)[0]
    assert rmse(fitted(frame, BOTH)[0].predict(values(frame)) - expected) < 0.02


def test_levels_add_no_columns(monkeypatch):
    widths, root = [], fitting.posterior_root
    monkeypatch.setattr(fitting, "posterior_root", lambda g, r: widths.append(len(g)) or root(g, r))
    frame, line, random = panel(600, 3)
    fitted(frame.assign(y=line + random.normal(size=len(frame))), BOTH)
    assert max(widths) < 300


@pytest.mark.parametrize("family", ["gaussian", "poisson"])
def test_a_new_level_gets_the_average_intercept(family):
    frame, line, random = panel(60, 20)
    frame["y"] = random.poisson(np.exp(3 + line / 4))
    model = fitted(frame, BOTH | {"data.family": family})[0]
    parts = model.contributions(values(frame.assign(firm=60)))
    assert abs(parts[model.recipe.names.index("firm")]).max() < 0.02


def test_what_is_constant_within_levels_gets_little_effect_beyond_the_sample(monkeypatch):
    monkeypatch.setattr(drawing, "SEARCH_ROWS", 4000)
    frame, line, random = panel(500, 25)
    frame["y"] = random.poisson(np.exp(line / 4 - 1))
    model = fitted(frame, BOTH | {"data.family": "poisson"})[0]
    moved = model.predict(values(frame.assign(size=-frame["size"]))) / model.predict(values(frame))
    # Two firms differ by about 1 in the logarithm.
    assert rmse(np.log(moved)) < 0.2
