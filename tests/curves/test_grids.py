import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.interpolate import RegularGridInterpolator

from slopewise.curves import banded
from slopewise.curves.groups import whiten
from slopewise.curves.variances import posterior_root
from slopewise.model.grids import Axis, Grids, locate

A, B = Axis("a", [0.0, 1.0, 4.0, 5.0], []), Axis("b", [-2.0, 0.0, 3.0], [])


def points(rows):
    random = np.random.default_rng(0)
    return {"a": random.uniform(-1, 6, rows), "b": random.uniform(-3, 4, rows)}


@pytest.mark.parametrize("rows", [1, 50, 3000])
def test_a_pair_interpolates_as_scipy_does_and_is_flat_outside(rows):
    grid, values = np.random.default_rng(1).normal(size=(A.size, B.size)), points(rows)
    inside = np.column_stack([values["a"].clip(0, 5), values["b"].clip(-2, 3)])
    expected = RegularGridInterpolator([A.knots, B.knots], grid[:-1, :-1])(inside)

    assert_allclose(Grids([A, B], [[0, 1]]).total(values, grid.ravel()), expected, atol=1e-12)
    assert_allclose(locate([A, B], values).read(grid), expected, atol=1e-12)


@pytest.mark.parametrize("count", [2, 33, 200, 300])
def test_a_curve_interpolates_as_numpy_does_on_and_between_its_knots(count):
    random = np.random.default_rng(count)
    knots, grid = np.sort(random.lognormal(size=count)), random.normal(size=count + 1)
    a = np.concatenate([knots, random.lognormal(0, 2, 2000), [-np.inf, np.inf]])
    total = Grids([Axis("a", knots.tolist(), [])], [[0]]).total({"a": a}, grid)
    assert_allclose(total, np.interp(a, knots, grid[:-1]), atol=1e-12)


@pytest.mark.parametrize("copies", [1, 500])
@pytest.mark.parametrize(("knots", "weights"), [([0.0, 2.0], [1, 5, 9]), ([2.0], [5, 9])])
def test_a_missing_number_has_a_place_of_its_own(copies, knots, weights):
    values = {"a": np.tile([np.nan, 2.0, np.inf], copies)}
    total = Grids([Axis("a", knots, [])], [[0]]).total(values, np.array(weights, float))
    assert total.tolist() == [9, 5, 5] * copies


def test_the_banded_solve_is_dense_penalised_least_squares():
    values, random = points(200), np.random.default_rng(2)
    values["a"][:9] = np.nan
    y, weight, cells = random.normal(size=200), random.uniform(size=200), locate([A, B], values)
    unit = np.eye(A.size * B.size).reshape(A.size, B.size, -1)
    x = Grids([A, B], [[0, 1]])
    x = np.column_stack([x.total(values, one) for one in np.eye(A.size * B.size)])
    known = unit[:-1, :-1]
    pulls = [np.diff(known, axis=0), np.diff(known, axis=1), banded.ANCHOR**0.5 * known]
    pulls = np.vstack([p.reshape(-1, x.shape[1]) for p in [*pulls, unit[-1], unit[:-1, -1]]])
    expected = np.linalg.solve(x.T * weight @ x + 3 * pulls.T @ pulls, x.T @ (weight * y))

    solved = banded.solve(banded.products(cells, y, weight), 3 * banded.penalty([A, B]))
    assert_allclose(solved, expected, atol=1e-10)


@pytest.mark.parametrize("knots", [5, 100])
def test_a_curves_solve_and_variances_are_those_of_the_dense_system(knots):
    axis, random = Axis("a", np.linspace(0, 5, knots).tolist(), []), np.random.default_rng(4)
    values, y = points(300), random.normal(size=300)
    x = np.column_stack([Grids([axis], [[0]]).total(values, one) for one in np.eye(axis.size)])
    known = np.eye(axis.size)[:-1]
    pulls = np.vstack([np.diff(known, axis=0), banded.ANCHOR**0.5 * known, np.eye(axis.size)[-1]])
    inverse = np.linalg.inv(x.T @ x + pulls.T @ pulls)

    effect = banded.fine_effect([axis], 1, banded.products(locate([axis], values), y, np.ones(300)))
    assert_allclose(effect.grid, inverse @ x.T @ y, atol=1e-10)
    assert_allclose(effect.variance, inverse.diagonal())


@pytest.mark.parametrize("columns", [1, 30, 203])
def test_the_posterior_root_inverts_the_penalised_system(columns):
    random = np.random.default_rng(5)
    x, ratios = random.normal(size=(columns, 100)), 10 ** random.uniform(-30, 0, columns)
    root = posterior_root(x @ x.T, ratios)
    assert_allclose(root @ (x @ x.T + np.diag(1 / ratios)) @ root.T, np.eye(columns), atol=1e-3)


def test_whitening_gives_generalised_least_squares():
    random = np.random.default_rng(3)
    x, weight = random.normal(size=(2, 6)), random.uniform(1, 2, 6)
    group = np.array([0, 0, 0, 1, 2, 2])
    covariance = np.diag(1 / weight) + 2.5 * (group[:, None] == group)

    white = whiten(x * weight**0.5, weight**0.5, np.array([0, 3, 4]), 2.5)
    assert_allclose(white @ white.T, x @ np.linalg.inv(covariance) @ x.T, rtol=1e-5)
