"""The mixed model, held against the textbook's dense formulas and against statsmodels."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from slopewise.forecast.mixed import Component, MixedBlock, System, learn_variances
from slopewise.model.grids import Axis


def walk_system(time, weight, least_noise=0.0):
    knots = np.unique(time)
    covariance = np.pad(np.minimum.outer(knots, knots), (0, 1))
    block = MixedBlock([Axis("t", knots.tolist(), [])], [Component("level", covariance, 1.0)])
    return System([block], {"t": time}, weight, least_noise)


@pytest.mark.parametrize("seed", range(3))
def test_the_fit_and_the_likelihood_are_the_dense_ones(seed, monkeypatch):
    monkeypatch.setattr("slopewise.forecast.mixed.DENSE_ROWS", 16)
    rng = np.random.default_rng(seed)
    time, weight, y = (
        rng.integers(0, 15, 40) * 1.0,
        rng.uniform(0.5, 2, 40),
        rng.normal(size=(40, 2)),
    )
    system = walk_system(time, weight)

    def dense(noise, level):
        # A huge variance for the mean gives the restricted likelihood, up to a constant.
        signal = 1e7 + level * np.minimum.outer(time, time)
        covariance = signal + np.diag(noise / weight)
        alpha = np.linalg.solve(covariance, y)
        deviance = 2 * np.linalg.slogdet(covariance)[1] + 39 * np.log((y * alpha).sum(0)).sum()
        return signal @ alpha, deviance

    here, there = {"noise": 0.7, "level": 0.2}, {"noise": 0.7, "level": 0.2 * np.exp(1e-3)}
    assert_allclose(system.solve(here, y).fitted, dense(**here)[0], atol=1e-5)
    first, second = (system.deviance(each, *system.reduce(y)) for each in (here, there))
    change = dense(**there)[1] - dense(**here)[1]
    assert second.value - first.value == pytest.approx(change, rel=1e-2)
    assert first.slope[1] * 1e-3 == pytest.approx(change, rel=1e-2)


def test_the_variances_of_a_local_level_are_statsmodels():
    api = pytest.importorskip("statsmodels.api")
    rng = np.random.default_rng(0)
    y = rng.normal(size=300).cumsum() + 2 * rng.normal(size=300)
    noise, level = api.tsa.UnobservedComponents(y, "llevel").fit(disp=False).params
    found = learn_variances([(walk_system(np.arange(300.0), np.ones(300)), y[:, None])])
    assert found["level"] / found["noise"] == pytest.approx(level / noise, rel=0.1)


def test_the_residual_maker_gives_the_errors_of_fits_without_each_row():
    rng = np.random.default_rng(0)
    time, weight, y = rng.integers(0, 15, 30) * 1.0, rng.uniform(0.5, 2, 30), rng.normal(size=30)
    system, variances, rows = walk_system(time, weight), {"noise": 0.7, "level": 0.2}, np.arange(5)
    residual = y - system.solve(variances, y[:, None]).fitted[:, 0]
    found = residual[rows] / system.residual_maker(variances, rows).diagonal()
    covariance = 1e7 + 0.2 * np.minimum.outer(time, time) + np.diag(0.7 / weight)
    for row in rows:
        rest = np.arange(30) != row
        guess = covariance[row, rest] @ np.linalg.solve(covariance[rest][:, rest], y[rest])
        assert found[row] == pytest.approx(y[row] - guess, abs=1e-5)


@pytest.mark.parametrize("name", ["noise", "level"])
def test_at_the_least_noise_the_likelihood_is_that_of_a_known_scale(name):
    time, y = np.arange(20.0), np.random.default_rng(0).normal(size=(20, 1))
    system = walk_system(time, np.ones(20), least_noise=9.0)

    def dense(noise, level):
        covariance = 1e7 + 9 * (np.eye(20) + level / noise * np.minimum.outer(time, time))
        return np.linalg.slogdet(covariance)[1] + (y * np.linalg.solve(covariance, y)).sum()

    here = {"noise": 0.7, "level": 0.2}
    there = here | {name: here[name] * np.exp(1e-3)}
    first, second = (system.deviance(each, *system.reduce(y)) for each in (here, there))
    change = dense(**there) - dense(**here)
    assert second.value - first.value == pytest.approx(change, rel=1e-2)
    assert first.slope[list(here).index(name)] * 1e-3 == pytest.approx(change, rel=1e-2)
