"""Fixed effects, reference levels and clusters."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from glm_tools import LIKELIHOODS, assert_agrees, design, drawn, fit, kinds, study
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge

import slopewise
from slopewise.core.errors import UserError


def panel(people=130, seed=0):
    """`x` goes with a person's own level, so only a within-person fit finds its slope of 1."""
    random = np.random.default_rng(seed)
    person = random.permutation(np.repeat(np.arange(people), 6))
    level = random.normal(size=people)[person]
    x = level + random.normal(size=len(person))
    y = x + 3 * level + random.normal(size=len(person))
    return pd.DataFrame({"x": x, "person": [f"Zq{at:03d}" for at in person], "y": y})


def test_the_beer_tax_within_states():
    table = study("fatalities.csv")
    result = fit(table, "frate", features={"fixed_effects": ["state"], "cluster": "state"})
    model = sm.OLS(table.frate, design(table, "frate"))
    assert_agrees(result, model, ["intercept", "beertax"], table.state)
    assert list(result.coefficients.term) == ["intercept", "beertax"]
    assert result.coefficients.estimate[1] == pytest.approx(-0.656, abs=5e-4)


def test_the_union_premium_within_people_and_years():
    result = fit(study("wagepan.csv"), "lwage", features={"fixed_effects": ["nr", "year"]})
    table = result.coefficients.set_index("term")
    assert list(table.index) == ["intercept", "expersq", "married", "union"]
    assert table.estimate["union"] == pytest.approx(0.080, abs=5e-4)


def test_counts_within_people_some_of_whom_have_none():
    table = panel(40)
    table["y"] = np.random.default_rng(1).poisson(np.exp(table.y / 3 - 1))
    some = table[table.groupby("person").y.transform("sum") > 0]
    assert len(some) < len(table)
    result = fit(table, "y", {"family": "poisson"}, features={"fixed_effects": ["person"]})
    assert_agrees(result, sm.GLM(some.y, design(some, "y"), LIKELIHOODS["poisson"]), ["x"])
    assert "Zq" not in kinds(result)["separation"].message


def test_a_column_that_the_fixed_effects_absorb_is_the_one_left_out():
    table = panel(20)
    table.insert(0, "height", table.groupby("person").x.transform("max"))
    result = fit(table, features={"fixed_effects": ["person"]})
    assert list(result.coefficients.term) == ["intercept", "x"]
    assert "height (follows from levels of person)" in kinds(result)["redundant"].message


def test_the_sweep_does_not_shrink_fixed_effects():
    table = panel(20)
    result = fit(table, features={"fixed_effects": ["person"]}, sweep={"alphas": [50]})
    within = table[["x", "y"]] - table.groupby("person").transform("mean")
    x = within[["x"]] / table.x.std(ddof=0)
    expected = table.y - within.y + Ridge(50).fit(x, within.y).predict(x)
    assert_allclose(result.predict(table, "ridge").prediction, expected, rtol=1e-7)


def test_fixed_effects_alone_predict_each_levels_mean():
    table = panel(20).drop(columns="x")
    result = fit(table, features={"fixed_effects": ["person"]})
    means = table.groupby("person").y.transform("mean")
    assert_allclose(result.predict(table, "lasso").prediction, means, rtol=1e-7)


def test_no_file_in_git_holds_a_level(run):
    table = panel(12)
    table["z"] = table.x * (table.person == "Zq003")
    table["y"] += 9 * table.z
    settings = {"features.fixed_effects": ["person"], "features.drop": ["z"]}
    done = run(table, "y", settings | {"curves.enabled": True})
    for model in ("ols", "curves"):
        done.again({"errors.model": model}, ["error_analysis", "refit", "report"])
        for file in (done.folder / "reports").rglob("*.*"):
            if file.name not in ("index.html", "errors.csv"):
                assert "Zq0" not in (text := file.read_text(encoding="utf-8")), file
                assert "(level " not in text, file


def test_pooling_many_rows_is_said_in_the_summary(run):
    done = run(panel(), "y")
    assert "not within-level effects" in " ".join(done.printed.split())
    assert "features.fixed_effects" in done.printed
    assert not done.again({"features.fixed_effects": ["person"]}).findings("pooled-levels")


@pytest.mark.parametrize(
    ("people", "features", "said"),
    [
        (3000, {"fixed_effects": ["person"]}, r"'person' has [\d,]+ levels.* limit is 2,500"),
        (20, {"fixed_effects": ["x"]}, "every row has its own value of 'x'"),
        (20, {"fixed_effects": ["person"], "drop": ["person"]}, "features.drop"),
        (20, {"reference": {"person": "Zq99"}}, "Did you mean"),
        (20, {"reference": {"x": 1}}, "features.categorical"),
        (1, {"cluster": "person"}, "one value"),
    ],
)
def test_what_cannot_be_done_is_refused_with_its_reason(people, features, said):
    with pytest.raises(UserError, match=said):
        fit(panel(people), features=features)


@pytest.mark.parametrize(("levels", "asked"), [("pqr", "R"), ([1.0, 2.0, 10.0], 10)])
def test_a_reference_level(levels, asked):
    table = drawn("gaussian")
    x = design(table.assign(kind=pd.Categorical(table.kind, list("rpq"))), "y")
    table["kind"] = table.kind.map(dict(zip("pqr", levels, strict=True)))
    features = {"reference": {"kind": asked}, "categorical": ["kind"]}
    ours = fit(table, features=features).coefficients[3:]
    assert_allclose(ours.estimate, sm.OLS(table.y, x).fit().params[["kind=p", "kind=q"]])
    assert set(ours.reference) == {str(asked).lower()}


def test_clusters_change_no_split_and_no_model():
    table = drawn("poisson")
    plain, clustered = fit(table), fit(table, features={"cluster": "kind"})
    pd.testing.assert_frame_equal(plain.metrics, clustered.metrics)
    model = sm.GLM(table.y, design(table, "y"), LIKELIHOODS["poisson"])
    assert_agrees(clustered, model, clusters=table.kind)


def test_levels_that_are_held_out_whole_leave_the_curve_within_them():
    random, state = np.random.default_rng(0), np.arange(1000) // 20
    own = random.normal(size=50)[state]
    table = pd.DataFrame({"state": state, "x": 2 * own + random.normal(size=1000)})
    table["y"] = table.x - 3 * own + random.normal(size=1000)
    params = {"features": {"fixed_effects": ["state"]}, "split": {"group": "state"}}
    result = slopewise.fit(table, "y", params)
    low, high = result.predict(pd.DataFrame({"state": 0, "x": [-2, 2]}), "curves").prediction
    assert (high - low) / 4 == pytest.approx(1, abs=0.15)
    assert "new-levels" in [found.kind for found in result.findings]
    at_random = slopewise.fit(table, "y", {"features": params["features"]}).findings
    (leaning,) = (found for found in at_random if found.kind == "repeated-subjects")
    assert leaning.severity == "note" and "split.group" not in leaning.message
