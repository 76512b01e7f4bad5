"""A category with so many dummies that passes leave out those that a chunk lacks."""

import numpy as np
import pandas as pd
import statsmodels.api as sm
from numpy.testing import assert_allclose


def test_estimates_and_robust_errors_are_those_of_the_full_design(run):
    random, rows = np.random.default_rng(0), 8000
    shop, w = random.integers(120, size=rows), random.uniform(0.5, 2, rows)
    x = random.normal(size=rows) + shop / 30
    # Mostly zero, and so not centred.
    z = random.exponential(size=rows) * (shop > 80)
    y = 2 * x - z + np.sin(shop) + random.normal(size=rows) * (1 + z)
    table = pd.DataFrame({"x": x, "z": z, "shop": [f"s{n}" for n in shop], "w": w, "y": y})
    settings = {"features.fixed_effects": ["shop"], "data.weights": "w"}
    settings |= {"split.test_size": 0, "split.folds": 2}
    done = run(table, "y", settings, ["ingest", "split_scale", "train_ols"])

    design = np.column_stack([x, z, np.eye(120)[shop]])
    expected = sm.WLS(y, design, w).fit()
    ours = done.coefficients.loc[["x", "z"]]
    assert_allclose(ours.estimate, expected.params[:2], rtol=1e-9)
    assert_allclose(ours.std_error, expected.bse[:2], rtol=1e-9)
    assert_allclose(ours.robust_std_error, expected.HC3_se[:2], rtol=1e-9)
