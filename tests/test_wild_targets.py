"""A typo in the target is kept out of the fits. A real extreme is not."""

import numpy as np
import pandas as pd
import pytest

import slopewise
from slopewise.splitting.wild import _beyond_tail

ROWS = 400
QUICK = {"curves": {"enabled": False}, "gd": {"epochs": 20}, "sweep": {"alphas": [1.0]}}
# Unshuffled, the last fifth of the rows are the test rows.
TRAINING_ROW, TEST_ROW = 7, ROWS - 7


def houses():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"area": random.uniform(40, 200, ROWS), "age": random.uniform(0, 9, ROWS)})
    truth = 3000 * table.area
    return table.assign(price=(truth + random.normal(0, 20_000, ROWS)).round()), truth


def fit(table, **split):
    return slopewise.fit(table, "price", QUICK | {"split": {"shuffle": False} | split})


@pytest.mark.parametrize(
    ("rows", "factor"),
    [([TRAINING_ROW], 1000), ([TEST_ROW], 1000), ([TRAINING_ROW, 8, TEST_ROW], -100)],
)
def test_typos_reach_no_model_and_are_named_once(rows, factor):
    table, truth = houses()
    table.loc[rows, "price"] *= factor
    result = fit(table)
    assert (result.predict(table).prediction - truth).abs().max() < 10_000
    (found,) = (each for each in result.findings if each.kind == "wild-value")
    assert (found.severity, found.rows) == ("serious", tuple(rows))
    assert "split.fit_wild" in found.message
    # They are scored all the same.
    assert result.metrics.loc["best", ["cv_rmse", "test_rmse"]].max() > 500_000


def test_fit_wild_fits_every_row():
    table, _ = houses()
    table.loc[TRAINING_ROW, "price"] *= 1000
    predicted = fit(table, fit_wild=True).predict(table, "ols").prediction
    assert predicted.mean() == pytest.approx(table.price.mean())


def test_a_giant_that_another_column_explains_is_fitted():
    table, _ = houses()
    table.loc[TRAINING_ROW, ["area", "price"]] = 100_000, 300_000_000
    assert fit(table)._study.refit.rows == ROWS


def test_the_largest_of_heavy_tailed_claims_is_fitted():
    table, _ = houses()
    table["price"] = 1000 / np.random.default_rng(0).permutation(np.linspace(0.001, 1, ROWS))
    table.loc[table.price.idxmax(), "price"] *= 5
    result = fit(table, test_size=0)
    assert "wild-value" in {found.kind for found in result.findings}
    assert result._study.refit.rows == ROWS


@pytest.mark.parametrize(("shape", "zeros"), [(0.7, 0), (1.5, 0), (1.0, 0.9)])
def test_a_pareto_tail_is_hardly_ever_taken_for_typos(shape, zeros):
    random = np.random.default_rng(0)
    claims = random.pareto(shape, (1000, 500)) * (random.random((1000, 500)) >= zeros)
    assert sum(_beyond_tail(y).any() for y in claims) <= 3


def test_test_rows_have_no_say_in_which_training_rows_are_fitted():
    table, _ = houses()
    table.loc[TRAINING_ROW, "price"] *= 1000
    alone = fit(table).metrics.cv_rmse
    table.loc[ROWS - 10 :, "price"] *= 1000
    assert fit(table).metrics.cv_rmse.equals(alone)


@pytest.mark.parametrize(("kinds", "fitted"), [(3, ROWS), (ROWS // 2, ROWS - 1)])
def test_a_level_of_its_own_explains_a_giant_where_levels_are_seldom_new(kinds, fitted):
    table, _ = houses()
    table["kind"] = [f"k{at}" for at in np.random.default_rng(0).integers(kinds, size=ROWS)]
    table.loc[TRAINING_ROW, ["kind", "price"]] = "palace", 300_000_000
    assert fit(table)._study.refit.rows == fitted


@pytest.mark.parametrize("usual", [np.nan, np.arange(ROWS) % 2 + 1.0])
def test_a_number_that_only_a_giant_has_explains_it(usual):
    table = houses()[0].assign(tier=usual)
    table.loc[TRAINING_ROW, ["tier", "price"]] = 3, 300_000_000
    assert fit(table)._study.refit.rows == ROWS
