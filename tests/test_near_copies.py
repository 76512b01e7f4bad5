"""One thing recorded several times stays on one side of the split. Honest repeats do not."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from sklearn.model_selection import train_test_split

import slopewise

SPLIT = ["ingest", "split_scale"]


def homes(count, seed=0):
    """The noise has a standard deviation of 60, so the least mean absolute error is 48."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame({"area": random.uniform(40, 160, count).round(2)})
    table["floor"] = random.integers(1, 30, count)
    table["lat"] = random.uniform(30, 31, count).round(4)
    table["district"] = random.choice([*"ESWN"], count)
    return table.assign(y=(200 + 3 * table.area + random.normal(0, 60, count)).round(1))


def scraped(table, times, extra=()):
    random, scrapes = np.random.default_rng(1), []
    for month in range(1, times + 1):
        y = (table.y * random.normal(1, 0.02, len(table))).round(1)
        more = {"date": f"2024-{month:02}-01", "views": random.poisson(9 * month, len(table))}
        scrapes.append(table.assign(y=y, **{name: more[name] for name in extra}))
    return pd.concat(scrapes, ignore_index=True)


def folds(done):
    rows = pd.concat([done.rows("train"), done.rows("test").assign(_fold=99)])
    return rows.sort_values("_row")._fold.reset_index(drop=True)


@pytest.mark.parametrize("extra", [[], ["date"], ["views"], ["date", "views"]])
@pytest.mark.parametrize(("count", "times", "width"), [(60, 2, 0), (200, 6, 10), (4000, 2, 0)])
def test_the_rows_of_a_listing_stay_together(run, count, times, width, extra):
    flags = pd.DataFrame(np.random.default_rng(2).integers(2, size=(count, width))).add_prefix("f")
    done = run(scraped(homes(count).join(flags), times, extra), "y", {}, SPLIT)
    assert folds(done).groupby(np.tile(np.arange(count), times)).nunique().eq(1).all()
    (found,) = done.findings("near-copies")
    assert found["columns"] == [*extra, "y"] and f"only {count:,} things" in found["message"]
    assert not done.findings("repeats")


def test_the_claimed_error_is_that_of_new_homes():
    result, new = slopewise.fit(scraped(homes(300), 3, ["date"]), "y"), homes(2000, 5)
    predicted = result.predict(new.assign(date="2024-03-01"))
    assert (predicted.prediction - new.y).abs().mean() == pytest.approx(48, rel=0.1)
    assert result.metrics.cv_rmse["best"] == pytest.approx(60, rel=0.15)
    assert new.y.between(predicted.lower, predicted.upper).mean() > 0.85


def test_dropped_and_derived_columns_move_no_row(run, small_parts):
    table = scraped(homes(300), 2, ["views"])
    derive = {f"v{power}": f"views ^ {power}" for power in (2, 3, 4)}
    plain = run(table, "y", {}, SPLIT)
    changed = run(table, "y", {"features.drop": ["lat", "area"], "data.derive": derive}, SPLIT)
    assert plain.findings("near-copies") and folds(plain).equals(folds(changed))


def test_another_split_is_left_as_asked(run):
    done = run(scraped(homes(100), 2), "y", {"split.shuffle": False}, SPLIT)
    assert list(done.rows("test")._row) == list(range(160, 200))
    done = run(scraped(homes(100), 2, ["date"]), "y", {"split.group": "floor"}, SPLIT)
    assert not done.findings("near-copies")


def honest(kind):
    random = np.random.default_rng(0)
    grid = pd.DataFrame(product(range(12), repeat=2), columns=[*"ab"])
    cars = homes(100).drop(columns="y")
    settings, noise = {
        "doses": (pd.DataFrame({"a": np.arange(10).repeat(5)}), 0.01),
        "discrete": (pd.DataFrame(random.integers(4, size=(600, 4)), columns=[*"abcd"]), 0.01),
        "grid": (pd.concat([grid] * 3), 0.01),
        "replicates": (pd.concat([cars.assign(a=cars.lat / 10)] * 3), 1),
        "stores": (pd.concat([cars.assign(a=cars.floor)] * 40), 0.01),
        "makes": (pd.concat([cars] * 3).assign(a=random.uniform(0, 9, 300)), 0.01),
    }[kind]
    return settings.assign(y=np.sin(settings.a) + random.normal(0, noise, len(settings)))


@pytest.mark.parametrize("kind", ["doses", "discrete", "grid", "replicates", "stores", "makes"])
def test_honest_repeats_are_split_one_by_one(run, kind):
    done = run(table := honest(kind), "y", {}, SPLIT)
    expected = train_test_split(np.arange(len(table)), test_size=0.2, random_state=42)[1]
    assert set(done.rows("test")._row) == set(expected)


@pytest.mark.parametrize("seed", range(3))
def test_replicates_of_a_bent_relation_are_no_near_copies(run, seed):
    random = np.random.default_rng(seed)
    table = pd.concat([pd.DataFrame(random.uniform(0, 9, (60, 2)), columns=[*"ab"])] * 4)
    table["y"] = random.poisson(np.exp(1 + 0.6 * table.a + 0.1 * table.b))
    assert not run(table, "y", {}, SPLIT).findings("near-copies")


def test_the_robust_errors_are_clustered_by_listing():
    table = scraped(homes(200), 3)
    result = slopewise.fit(table, "y", {"curves": {"enabled": False}})
    clusters = {"groups": np.tile(np.arange(200), 3)}
    theirs = smf.ols("y ~ area + floor + lat + district", table).fit("pinv", "cluster", clusters)
    ours = result.coefficients.set_index("term").robust_std_error
    assert ours["area"] == pytest.approx(theirs.bse["area"])


@pytest.mark.parametrize(("slope", "fixed"), [(10, []), (0, ["lat"])])
def test_a_panel_of_steady_subjects_is_no_table_of_near_copies(run, slope, fixed):
    table, random = pd.concat([homes(100)] * 4, ignore_index=True), np.random.default_rng(1)
    table["x"] = random.normal(size=400)
    table["y"] += slope * table.x + random.normal(size=400)
    assert not run(table, "y", {"features.fixed_effects": fixed}, SPLIT).findings("near-copies")
    assert run(table.drop(columns="x"), "y", {}, SPLIT).findings("near-copies")
