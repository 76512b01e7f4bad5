"""The final table of each family, against statsmodels."""

import numpy as np
import pytest
import statsmodels.api as sm
from conftest import contents
from glm_tools import LIKELIHOODS, assert_agrees, design, drawn, fit, kinds, study
from numpy.testing import assert_allclose

from benchmarks.projects import STAGES
from slopewise.glm import rows as design_rows
from slopewise.glm import train

EVERY_FAMILY = [*LIKELIHOODS, "huber", "quantile"]


def reference(family, table, *without, **given):
    x = design(table, "y", *without)
    if family == "gaussian":
        return sm.WLS(table.y, x, given.get("var_weights", 1))
    return sm.GLM(table.y, x, LIKELIHOODS[family], **given)


def test_claims_per_policy():
    table = study("claims.csv")
    result = fit(table, "Claims", {"exposure": "Holders"})
    x = design(table, "Claims", "Holders")
    assert_agrees(result, sm.GLM(table.Claims, x, LIKELIHOODS["poisson"], exposure=table.Holders))


def test_default_is_a_logit_of_yes():
    table = study("default.csv")
    result, x = fit(table, "default"), design(table, "default")
    assert_agrees(result, sm.GLM(table.default == "Yes", x, LIKELIHOODS["binomial"]))
    assert result.predict(table[table.balance > 2200]).prediction.mean() >= 0.8


def test_hours_with_sampling_weights():
    table = study("hours.csv")
    result = fit(table, "whrswk", {"weights": "wght"})
    assert_agrees(result, sm.WLS(table.whrswk, design(table, "whrswk", "wght"), table.wght))


@pytest.mark.parametrize("family", ["gaussian", *LIKELIHOODS])
@pytest.mark.filterwarnings("ignore:cov_type not fully supported")
@pytest.mark.parametrize("clustered", [False, True])
def test_weights_of_any_size_with_some_zero(family, clustered):
    table, random = drawn(family), np.random.default_rng(1)
    table["w"] = 1e4 * random.gamma(2, size=len(table)) * (random.random(len(table)) > 0.05)
    table["shop"] = random.integers(30, size=len(table))
    features = {"drop": ["shop"], "cluster": "shop" if clustered else None}
    result = fit(table, "y", {"family": family, "weights": "w"}, features=features)
    # statsmodels' sandwich divides by the weights.
    weights = np.maximum(table.w / table.w.mean(), 1e-14)
    model = reference(family, table, "w", "shop", var_weights=weights)
    assert_agrees(result, model, clusters=table.shop if clustered else None)


@pytest.mark.parametrize("family", ["poisson", "gamma"])
def test_exposure(family):
    table = drawn(family)
    table["years"] = np.random.default_rng(2).uniform(0.01, 5, len(table))
    result = fit(table, "y", {"family": family, "exposure": "years"})
    assert_agrees(result, reference(family, table, "years", exposure=table.years))


@pytest.mark.parametrize("family", LIKELIHOODS)
def test_redundant_badly_scaled_and_missing_columns(family):
    table, random = drawn(family), np.random.default_rng(3)
    table["twin"] = table.a + 1e-5 * (apart := random.normal(size=len(table)))
    table.loc[::9, "b"] = np.nan
    messy = table.assign(b=1e9 + 1e3 * table.b, tiny=1e-9 * random.normal(size=len(table)))
    result = fit(messy.assign(double=2 * table.a), "y", {"family": family})
    assert "double" in kinds(result)["redundant"].columns

    # The same model in columns that statsmodels can solve.
    tame = table.assign(twin=apart, b=table.b.fillna(table.b.mean()), tiny=1e9 * messy.tiny)
    tame["b=(missing)"] = table.b.isna()
    theirs = reference(family, tame).fit(tol=1e-13)
    ours = result.coefficients.set_index("term")
    for term, scale in {"twin": 1e-5, "b": 1e3, "tiny": 1e-9, "b=(missing)": 1}.items():
        assert ours.estimate[term] * scale == pytest.approx(theirs.params[term], rel=1e-6)
        assert ours.std_error[term] * scale == pytest.approx(theirs.bse[term], rel=1e-6)


def test_steps_are_cut_where_newton_overshoots():
    table = drawn("poisson")
    table.loc[:14, ["kind", "y"]] = [["z", 5_000_000 + 1000 * row] for row in range(15)]
    table.loc[:14, ["a", "b"]] = 0.0
    result = fit(table, "y", {"family": "poisson"})
    assert_agrees(result, reference("poisson", table))
    assert not {"unconverged", "separation"} & set(kinds(result))


def robust_reference(family, table, target, quantile):
    y, x = table[target], design(table, target)
    return sm.RLM(y, x).fit() if family == "huber" else sm.QuantReg(y, x).fit(quantile)


@pytest.mark.parametrize(
    ("family", "quantile"),
    [("huber", 0.5), ("quantile", 0.1), ("quantile", 0.5), ("quantile", 0.9)],
)
@pytest.mark.parametrize("name", ["engel.csv", "wild"])
def test_huber_and_quantiles(name, family, quantile):
    table, target = (drawn(family), "y") if name == "wild" else (study(name), "foodexp")
    if name == "wild":
        table.loc[5, "y"] = 1e7
    result = fit(table, target, {"family": family, "quantile": quantile})
    theirs = robust_reference(family, table, target, quantile)
    ours = result.coefficients.set_index("term").loc[theirs.params.index]
    assert np.all(np.abs(ours.estimate - theirs.params) < 0.1 * theirs.bse)
    if quantile == 0.5:
        assert_allclose(ours.std_error, theirs.bse, rtol=0.15)


@pytest.mark.parametrize("family", ["huber", "quantile"])
def test_a_whole_weight_counts_as_that_many_rows(family):
    table = drawn(family, 401)
    times = np.random.default_rng(4).integers(4, size=len(table))
    result = fit(table.assign(w=times), "y", {"family": family, "quantile": 0.7, "weights": "w"})
    theirs = robust_reference(family, table.loc[table.index.repeat(times)], "y", 0.7)
    ours = result.coefficients.set_index("term").loc[theirs.params.index]
    assert np.all(np.abs(ours.estimate - theirs.params) < 0.1 * theirs.bse)


@pytest.fixture
def as_if_large(monkeypatch, small_parts):
    monkeypatch.setattr(design_rows, "HELD_CELLS", 0)
    monkeypatch.setattr(design_rows, "START_CELLS", 600)
    monkeypatch.setattr(train, "EXACT_WORK", 0)


def test_separation_is_found_in_passes_too(as_if_large):
    table = drawn("poisson").assign(y=lambda t: t.y * (t.kind != "r"))
    result = fit(table, "y", {"family": "poisson"})
    assert "kind=r" in kinds(result)["separation"].message
    assert_agrees(result, reference("poisson", table[table.kind != "r"]), ["a", "b", "kind=q"])


@pytest.mark.parametrize("family", EVERY_FAMILY)
def test_passes_over_parts_give_the_fit_in_memory(family, run, request):
    table = drawn(family, 400)
    held = fit(table, "y", {"family": family})
    request.getfixturevalue("as_if_large")
    stages = [stage for stage in STAGES if stage not in ("eda", "report")]
    done = run(table, "y", {"data.family": family}, stages)
    ours, tolerance = done.csv("final/coefficients.csv"), 1e-7 if family in LIKELIHOODS else 0.03
    assert np.all(np.abs(ours.estimate - held.coefficients.estimate) < tolerance * ours.std_error)
    assert done.metrics("glm")["cv_loss"] == pytest.approx(held.metrics.cv_loss["glm"], rel=2e-3)
    if family == "poisson":
        assert contents(done.folder) == contents(done.again({}, stages).folder)


def test_folds_may_be_fitted_in_several_waves(run, monkeypatch, tmp_path):
    monkeypatch.setattr(train, "WAVE_CELLS", 1)
    drawn("poisson").to_csv(file := tmp_path / "counts.csv", index=False)
    done = run(file, "y", {"data.family": "poisson", "split.folds": 12}, STAGES[:-2])
    rows = done.rows("train")
    x, errors = design(rows, "y", "_row", "_fold"), []
    for fold in range(12):
        held = rows["_fold"] == fold
        theirs = sm.GLM(rows.y[~held], x[~held], LIKELIHOODS["poisson"]).fit()
        errors += list(rows.y[held] - theirs.predict(x[held]))
    assert_allclose(done.metrics("glm")["cv_rmse"], np.mean(np.square(errors)) ** 0.5, rtol=1e-6)
