"""Interpolation in a model's grids, against NumPy and SciPy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.interpolate import RegularGridInterpolator

from slopewise.model.grids import MANY_ROWS, Axis, Grids, locate


@pytest.mark.parametrize("rows", [50, MANY_ROWS + 50])
def test_few_rows_and_many_are_interpolated_alike(rows):
    random, knots = np.random.default_rng(0), [-1.0, -0.2, 0.1, 1.5]
    a, b = random.normal(size=(2, rows))
    a[::7], level = np.nan, random.integers(3, size=rows)
    curve, steps, pair = random.normal(size=5), random.normal(size=2), random.normal(size=(5, 5))
    axes = [Axis("a", knots, []), Axis("b", knots, []), Axis("c", [], [1, 0, 1])]
    parts = Grids(axes, [[0], [2], [0, 1]]).contributions(
        {"a": a, "b": b, "c": level}, np.concatenate([curve, steps, pair.ravel()])
    )

    inside = np.clip(np.nan_to_num([a, b]), knots[0], knots[-1]).T
    surface = RegularGridInterpolator((knots, knots), pair[:4, :4])(inside)
    assert_allclose(parts[0], np.where(np.isnan(a), curve[4], np.interp(a, knots, curve[:4])))
    assert_allclose(parts[1], steps[[1, 0, 1]][level])
    assert_allclose(parts[2], np.where(np.isnan(a), np.interp(b, knots, pair[4, :4]), surface))


def test_sums_are_the_transpose_of_reading():
    random = np.random.default_rng(1)
    a, b, amounts = random.normal(size=(3, 200))
    a[::7] = np.nan
    located = locate([Axis("a", [-1, 0, 2], []), Axis("b", [0, 1], [])], {"a": a, "b": b})
    expected = [amounts @ located.read(unit.reshape(4, 3)) for unit in np.eye(12)]
    assert_allclose(located.sums(amounts).ravel(), expected, atol=1e-12)
