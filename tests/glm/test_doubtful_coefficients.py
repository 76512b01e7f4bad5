"""Coefficients whose usual errors would claim too much, or too little."""

import numpy as np
import pandas as pd
import pytest
from glm_tools import fit, kinds
from numpy.testing import assert_allclose
from scipy import stats
from statsmodels.discrete.conditional_models import ConditionalLogit

from slopewise.report.conclusion import conclude

BY_CITY = {"cluster": "city", "drop": ["city"]}


def cities(treated, count=30, seed=0):
    """The treated cities lie 2 higher, as a few cities might by chance."""
    random = np.random.default_rng(seed)
    city = np.repeat(np.arange(count), 1200 // count)
    table = pd.DataFrame({"city": city, "pilot": city < treated, "x": random.normal(size=1200)})
    level = random.normal(0, 0.8, count)
    level[:treated] = 2 + np.linspace(-0.2, 0.2, treated)
    return table.astype(float).assign(y=table.x + level[city] + random.normal(size=1200))


def terms(result):
    return result.coefficients.set_index("term")


@pytest.mark.parametrize("family", ["gaussian", "huber"])
@pytest.mark.parametrize(("treated", "count"), [(1, 30), (29, 30), (1, 2)])
def test_a_flag_that_sets_one_cluster_apart_has_no_interval(treated, count, family):
    table = cities(treated, count).assign(pilot=lambda t: t.pilot + 1)
    result = fit(table, data={"family": family}, features=BY_CITY)
    assert terms(result).loc["pilot", ["t", "p", "ci_low", "ci_high"]].isna().all()
    assert terms(result).ci_low["x"] > 0
    assert "pilot (1 cluster)" in kinds(result)["few-clusters"].message


@pytest.mark.parametrize(("treated", "freedom"), [(2, 1), (5, 4), (6, 29)])
def test_few_treated_clusters_set_the_degrees_of_freedom(treated, freedom):
    line = terms(fit(cities(treated), features=BY_CITY)).loc["pilot"]
    reach = stats.t.ppf(0.975, freedom) * max(line.std_error, line.robust_std_error)
    assert line.ci_high - line.estimate == pytest.approx(reach)


def test_levels_and_products_count_the_clusters_of_their_thinner_side():
    table = cities(1)
    table["zone"] = np.select([table.city < 10, table.city < 29], ["a", "b"], "c")
    result = fit(table, features=BY_CITY | {"interactions": [["x", "zone"]]})
    untested = terms(result).query("p.isna()").index
    assert set(untested) == {"pilot", "zone=c", "x:zone=c"}


def test_a_cluster_that_is_a_feature_keeps_its_own_intervals():
    table = cities(0).drop(columns="pilot")
    result = fit(table, features={"cluster": "city", "categorical": ["city"]})
    assert result.coefficients.p.notna().all()
    assert "few-clusters" not in kinds(result)


def test_rows_with_no_cluster_are_counted():
    table = cities(10)
    assert "cluster-gaps" not in kinds(fit(table, features=BY_CITY))
    table["city"] = table.city.where(table.city < 15)
    found = kinds(fit(table, features=BY_CITY))["cluster-gaps"]
    assert found.severity == "warning"
    assert "600 rows" in found.message


def short_panel(people, rows, seed=0):
    random = np.random.default_rng(seed)
    person = np.repeat(np.arange(people), rows)
    table = pd.DataFrame({"person": person, "x": random.normal(size=len(person))})
    return table, random.normal(0, 0.5, people)[person], random


@pytest.mark.parametrize(("people", "rows", "warned"), [(200, 2, True), (12, 40, False)])
def test_odds_ratios_of_a_short_panel_are_not_quoted(people, rows, warned):
    table, level, random = short_panel(people, rows)
    table["y"] = (random.logistic(size=len(table)) < 2 * table.x + level).astype(int)
    result = fit(table, features={"fixed_effects": ["person"]})
    said = [each.message for each in result.findings if each.kind == "short-panel"]
    assert any("overstates" in message for message in said) == warned
    assert bool(conclude(result._study).slopes) != warned
    unbiased = ConditionalLogit(table.y, table[["x"]], groups=table.person).fit(disp=0).params.x
    # With two rows to a level, the ratio is known to be exactly 2.
    assert terms(result).estimate["x"] / unbiased == pytest.approx(2 if warned else 1, abs=0.06)


def test_noisy_intercepts_are_not_blamed_on_the_columns():
    table, level, random = short_panel(200, 3)
    table["y"] = 0.4 * table.x + level + random.normal(size=len(table))
    result = fit(table, features={"fixed_effects": ["person"]})
    assert result.best == "baseline"
    assert terms(result).p["x"] < 1e-6
    assert "no-signal" not in kinds(result)
    assert "does go with x" in kinds(result)["noisy-intercepts"].message
    assert "would be noise" not in result._repr_html_()
    table["y"] -= 0.4 * table.x
    assert "no-signal" in kinds(fit(table, features={"fixed_effects": ["person"]}))


def test_slopes_by_level_of_a_fixed_effect_are_listed_without_its_names():
    table, _, random = short_panel(3, 200)
    table["y"] = table.x * np.array([-1, 2, 4])[table.person] + random.normal(0, 0.1, 600)
    table["person"] = table.person.map("Zq{}".format)
    result = fit(table, features={"fixed_effects": ["person"], "interactions": [["person", "x"]]})
    slopes = terms(result).estimate.drop("intercept")
    expected = {"x": -1, "person=(level 2):x": 3, "person=(level 3):x": 5}
    assert slopes.to_dict() == pytest.approx(expected, abs=0.05)
    assert "Zq" not in result.coefficients.to_csv()


def counts(rows=800):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"x": random.normal(size=rows), "heads": random.uniform(1e4, 9e4, rows)})
    return table.assign(y=random.poisson(1e-4 * table.heads * np.exp(0.3 * table.x)))


def test_a_rate_has_the_interval_of_its_count():
    table = counts()
    by_count = terms(fit(table, data={"exposure": "heads"}))
    table["y"] /= table.heads
    by_rate = terms(fit(table, data={"weights": "heads", "family": "poisson"}))
    assert_allclose(by_rate.ci_low["x"], by_count.ci_low["x"], atol=0.005)
    table["y"] *= 1000
    per_thousand = terms(fit(table, data={"weights": "heads", "family": "poisson"}))
    assert per_thousand.t["x"] == pytest.approx(by_rate.t["x"])


@pytest.mark.parametrize(("model", "rates"), [("ols", False), ("glm", True), ("baseline", True)])
def test_least_squares_says_that_it_leaves_the_exposure_out(model, rates):
    table = counts()
    result = fit(table, data={"exposure": "heads"}, errors={"model": model})
    assert ("exposure" in kinds(result)) != rates
    assert ("heads: left out" in result.predict(table[:1]).warnings[0]) != rates
    assert ("per unit of heads" in result._repr_html_()) == (model == "glm")
    assert "over-dispersion" not in kinds(result) or model == "baseline"


def test_a_probability_by_least_squares_warns_above_one():
    table, _, random = short_panel(1, 500)
    table["y"] = (random.logistic(size=500) < 3 * table.x).astype(int)
    result = fit(table[["x", "y"]])
    new = result.predict(pd.DataFrame({"x": [0, 2.2]}), "ols")
    assert new.prediction[1] > 1
    assert ["above 1" in said for said in new.warnings] == [False, True]


def test_leaving_out_the_source_of_weights_is_a_warning():
    data = {"derive": {"w": "1 / heads"}, "weights": "w", "family": "gaussian"}
    found = kinds(fit(counts(), data=data))["source"]
    assert (found.severity, found.columns) == ("warning", ["heads"])


def test_rows_on_their_median_are_told_from_those_below():
    table, _, random = short_panel(1, 1000)
    table["y"] = np.where(np.arange(1000) % 4, 0, random.gamma(3, 100, 1000))
    result = fit(table[["x", "y"]], data={"family": "quantile"}, split={"shuffle": False})
    assert "0% of those rows lie below their prediction and 75% on it" in result._repr_html_()


def test_the_first_screen_counts_the_rows_that_are_not_fitted():
    result = fit(cities(10), split={"train_where": "city < 20"})
    assert "train_where keeps 400 rows out" in result._repr_html_()
    assert "on all rows" not in result._repr_html_()


def test_a_frames_category_of_numbers_is_a_category():
    table = cities(2, 4).drop(columns="pilot").astype({"city": int}).astype({"city": "category"})
    assert {"city=1", "city=2", "city=3"} <= set(fit(table).coefficients.term)
    # It overrules no other setting.
    by_group = fit(table, split={"group": "city", "folds": 2})
    assert list(by_group.coefficients.term) == ["intercept", "x"]


@pytest.mark.parametrize("first", ["area", "region"])
def test_what_is_constant_within_shops_gets_no_coefficient_beside_them(first):
    random = np.random.default_rng(0)
    shop = random.integers(7, size=700)
    traits = {"area": random.integers(80, 300, 7), "region": np.array(list("nnsssww"))}
    table = pd.DataFrame({first: traits[first][shop], "x": random.normal(size=700)})
    table["shop"] = [f"s{at}" for at in shop]
    table["y"] = table.x + 20 * random.normal(size=7)[shop] + random.normal(size=700)
    listed = list(fit(table).coefficients.term)
    assert listed == ["intercept", "x", *(f"shop=s{at}" for at in range(1, 7))]


def schools(shared, seed):
    """`x` is the same throughout a school, whose pupils share `shared` of their noise."""
    random = np.random.default_rng(seed)
    school = np.repeat(np.arange(40), 30)
    table = pd.DataFrame({"school": school + 101, "x": random.normal(size=40)[school]})
    noise = shared * random.normal(size=40)[school] + random.normal(size=len(school))
    return table.assign(y=table.x + noise)


@pytest.mark.parametrize("family", ["gaussian", "huber"])
@pytest.mark.parametrize("seed", range(3))
def test_rows_that_err_together_are_named_and_independent_ones_are_not(family, seed):
    settings = {"data": {"family": family}, "features": {"drop": ["school"]}}
    result = fit(schools(1, seed), **settings)
    assert "features.cluster: school" in kinds(result)["unclustered"].message
    assert not conclude(result._study).slopes
    assert "unclustered" not in kinds(fit(schools(0, seed), **settings))
    settings["features"]["cluster"] = "school"
    assert "unclustered" not in kinds(fit(schools(1, seed), **settings))


def wandering(steps):
    """30 cities in 20 months, where x and the noise each add up so many `steps`."""
    random = np.random.default_rng(0)
    draws = random.normal(size=(2, 30, 20))
    x, noise = sum(np.roll(draws, by, 2) for by in range(steps))
    table = pd.DataFrame({"city": np.repeat([f"c{at}" for at in range(30)], 20), "x": x.ravel()})
    return table.assign(y=table.x + noise.ravel())


@pytest.mark.parametrize(("steps", "warned"), [(1, False), (9, True)])
def test_fixed_effects_leave_errors_that_drift_within_a_level(steps, warned):
    result = fit(wandering(steps), features={"fixed_effects": ["city"]})
    assert ("unclustered" in kinds(result)) == warned


def test_a_panel_is_checked_for_autocorrelation_within_each_series():
    months = np.tile(pd.date_range("2020", periods=20, freq="MS"), 30)
    found = kinds(fit(wandering(9).assign(month=months)))
    assert {"time-split", "autocorrelation"} <= set(found)


def test_two_periods_of_independent_counts_are_seldom_called_unclustered():
    warned = 0
    for seed in range(10):
        table, level, random = short_panel(40, 2, seed)
        table["y"] = random.poisson(np.exp(2.5 + 0.4 * table.x + level))
        result = fit(table, data={"family": "poisson"}, features={"fixed_effects": ["person"]})
        warned += "unclustered" in kinds(result)
    assert warned <= 1
