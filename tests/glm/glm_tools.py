"""Seeded tables of each family, and statsmodels' answers for them."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose

import slopewise
from benchmarks.projects import ROOT

LIKELIHOODS = {
    "poisson": sm.families.Poisson(),
    "binomial": sm.families.Binomial(),
    "gamma": sm.families.Gamma(sm.families.links.Log()),
}


def study(name):
    if not (file := ROOT.parent / "shared" / "studies" / name).exists():
        pytest.skip("the real tables in ../shared/studies are absent")
    return pd.read_csv(file)


def fit(table, target="y", data=None, **sections):
    return slopewise.fit(
        table, target, {"data": data or {}, "curves": {"enabled": False}, **sections}
    )


def kinds(result):
    return {found.kind: found for found in result.findings}


def drawn(family, rows=600, seed=0):
    """Two numbers and a category, which `y` follows through the family's link."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(rows, 2)), columns=["a", "b"])
    table["kind"] = random.choice(list("pqr"), rows)
    eta = 0.3 + 0.6 * table.a - 0.4 * table.b + 0.5 * (table.kind == "q")
    if family == "poisson":
        table["y"] = random.poisson(np.exp(eta) * random.gamma(3, 1 / 3, rows))
    elif family == "binomial":
        table["y"] = (random.logistic(size=rows) < eta).astype(int)
    elif family == "gamma":
        table["y"] = np.exp(eta) * random.gamma(2, 0.5, rows)
    else:
        table["y"] = eta + random.standard_t(3, rows) + random.exponential(size=rows)
    return table


def design(table, *without):
    """With slopewise's names for the terms."""
    x = pd.get_dummies(table.drop(columns=list(without)), prefix_sep="=", drop_first=True)
    return x.astype(float).assign(intercept=1.0)


def assert_agrees(result, model, terms=None, clusters=None):
    """In estimates and both errors, and t uses the larger."""
    least_squares = not isinstance(model, sm.GLM)
    precision = {} if least_squares else {"tol": 1e-13, "maxiter": 60}
    robust = {"cov_type": "HC3" if least_squares else "HC0"}
    if clusters is not None:
        robust = {"cov_type": "cluster", "cov_kwds": {"groups": pd.factorize(clusters)[0]}}
    classical, robust = model.fit(**precision), model.fit(**precision, **robust)
    ours = result.coefficients.set_index("term")
    if terms is None:
        terms = list(classical.params.index)
        assert set(ours.index) == set(terms)
    ours = ours.loc[terms]
    assert_allclose(ours.estimate, classical.params[terms], rtol=1e-6)
    assert_allclose(ours.std_error, classical.bse[terms], rtol=1e-6)
    assert_allclose(ours.robust_std_error, robust.bse[terms], rtol=1e-6)
    larger = np.maximum(classical.bse, robust.bse)[terms]
    assert_allclose(ours.t, classical.params[terms] / larger, rtol=1e-6)
