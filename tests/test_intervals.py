"""Intervals for a target whose spread grows with its mean."""

import numpy as np
import pandas as pd
import pytest

import slopewise

LINES = {"curves": {"enabled": False}}


def claims(rows, years, seed):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({"x": random.normal(size=rows), "years": years(random, rows)})
    return frame.assign(y=random.poisson(2 * np.exp(0.3 * frame.x) * frame.years))


def covered(rows):
    return rows.y.between(rows.lower, rows.upper)


@pytest.mark.parametrize("family", ["poisson", "gamma"])
def test_a_small_table_covers_small_and_large_means_alike(family):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"x": random.uniform(1, 6, 5280)})
    mean = np.exp(frame.x)
    frame["y"] = random.poisson(mean) if family == "poisson" else random.gamma(10, mean / 10)
    result = slopewise.fit(frame[:280], "y", LINES | {"data": {"family": family}})
    rows = result.predict(frame[280:], "glm")
    by_size = covered(rows).groupby(pd.qcut(rows.x, 4), observed=True).mean()
    assert by_size.between(0.82, 0.97).all()


@pytest.fixture(scope="module")
def insured():
    frame = claims(2000, lambda random, rows: random.uniform(0.2, 1, rows), 0)
    return slopewise.fit(frame, "y", LINES | {"data": {"exposure": "years"}})


@pytest.mark.parametrize("years", [3, 10, 100])
def test_a_longer_exposure_is_still_covered(insured, years):
    rows = insured.predict(claims(2000, lambda _, rows: np.full(rows, years), 1))
    assert covered(rows).mean() > 0.88
    assert ((rows.upper - rows.lower) / rows.prediction).max() < 3


def test_no_exposure_gives_no_events(insured):
    row = insured.predict(pd.DataFrame({"x": [0.0], "years": [0.0]})).iloc[0]
    assert [row.prediction, row.lower, row.upper, row.warnings] == [0, 0, 0, ""]


@pytest.mark.parametrize("years", [3, 10, 30])
def test_rare_claims_are_covered_at_a_longer_exposure(years):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"x": random.normal(size=8000), "years": random.uniform(0.05, 1, 8000)})
    frame.loc[5000:, "years"] = years
    frame["y"] = random.poisson(frame.years * np.exp(0.6 * frame.x - 2.5))
    result = slopewise.fit(frame[:5000], "y", LINES | {"data": {"exposure": "years"}})
    assert covered(result.predict(frame[5000:])).mean() > 0.88


@pytest.mark.parametrize("noise", ["equal", "in percent"])
def test_least_squares_finds_how_its_errors_grow(noise):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"x": np.exp(random.uniform(4, 7, 5280))})
    frame["y"] = frame.x + random.normal(0, 10 if noise == "equal" else frame.x / 6, 5280)
    rows = slopewise.fit(frame[:280], "y", LINES).predict(frame[280:], "ols")
    by_size = covered(rows).groupby(pd.qcut(rows.x, 4), observed=True).mean()
    assert by_size.between(0.8, 0.97).all()


def test_a_far_longer_exposure_narrows_a_count_beside_its_size(insured):
    """A Poisson count of 200 is within ±12%. Short exposures leave some doubt about the rate."""
    rows = insured.predict(pd.DataFrame({"x": 0.0, "years": [3, 100]}))
    near, far = (rows.upper - rows.lower) / rows.prediction
    assert 0.23 < far < 0.8 * near


def test_rare_claims_of_unlike_rates_are_covered_at_a_far_longer_exposure():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"x": random.normal(size=6000), "years": random.uniform(0.2, 1, 6000)})
    frame.loc[4000:, "years"] = 100
    rate = 0.1 * np.exp(0.3 * frame.x) * random.gamma(2, 1 / 2, 6000)
    frame["y"] = random.poisson(rate * frame.years)
    result = slopewise.fit(frame[:4000], "y", LINES | {"data": {"exposure": "years"}})
    assert covered(result.predict(frame[4000:], "glm")).mean() > 0.85


def test_counts_in_thousands_have_the_intervals_of_whole_counts():
    frame = claims(1000, lambda random, rows: random.uniform(0.2, 1, rows), 0)
    params, rows = LINES | {"data": {"exposure": "years"}}, frame[:50].assign(years=3)
    whole = slopewise.fit(frame, "y", params).predict(rows, "glm")
    scaled = slopewise.fit(frame.assign(y=frame.y / 1000), "y", params).predict(rows, "glm")
    assert list(1000 * scaled.upper) == pytest.approx(list(whole.upper), rel=0.02)


@pytest.mark.parametrize("seed", range(3))
def test_a_share_that_comes_very_near_zero_keeps_bounds_of_its_own_size(seed):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({"x": random.normal(size=4000)})
    frame["y"] = random.beta(np.exp(frame.x), 3)
    rows = slopewise.fit(frame[:1000], "y", LINES).predict(frame[1000:])
    assert rows.upper.max() < 2
    assert 0.87 < covered(rows).mean() < 0.94
