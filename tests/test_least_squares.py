import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from conftest import BOSTON
from numpy.testing import assert_allclose
from scipy import stats
from statsmodels.stats.outliers_influence import variance_inflation_factor

from slopewise.dataset import Folds
from slopewise.factors.factor import PackedFactor, factor_of, merge
from slopewise.factors.folds import FoldFactors
from slopewise.factors.products import factor_from_products
from slopewise.factors.triangular import lower_times
from slopewise.linear import clusters
from slopewise.linear.coefficients import Coefficient
from slopewise.linear.solve import solve

OLS = ["ingest", "split_scale", "train_ols"]
NIST = ["Norris", "Pontius", "Filip", "Longley", *(f"Wampler{n}" for n in range(1, 6))]


@pytest.mark.parametrize("name", NIST)
def test_nist_to_seven_digits(run, shared, name):
    certified = json.loads((shared / "nist/certified.json").read_bytes())[name]
    settings = {"features.degree": certified["degree"], "split.test_size": 0}
    table = run(shared / "nist" / certified["file"], "y", settings).coefficients
    assert_allclose(table.estimate, np.array(certified["coefficients"], float), rtol=1e-7)
    assert_allclose(table.std_error, np.array(certified["coefficient_sd"], float), 1e-6, 1e-8)


@pytest.mark.parametrize("name", ["Norris", "Pontius", "Longley", "Wampler4"])
def test_nist_when_each_row_comes_many_times(run, shared, name):
    """Enough rows for cross-products to be tried. They may not cost a digit."""
    certified = json.loads((shared / "nist/certified.json").read_bytes())[name]
    table = pd.concat([pd.read_csv(shared / "nist" / certified["file"])] * 700)
    settings = {"features.degree": certified["degree"], "split.test_size": 0, "split.folds": 2}
    ours = run(table, "y", settings, OLS).coefficients.estimate
    assert_allclose(ours, np.array(certified["coefficients"], float), rtol=1e-9)


@pytest.mark.parametrize("apart", [1, 0.03, 1e-3, 1e-7, 0])
def test_cross_products_give_the_factor_or_decline(apart):
    a, b, y = np.random.default_rng(0).normal(size=(3, 500))
    rows = np.column_stack([a**0, 1e6 + a, 0 * a, a + apart * b, 0 * a + 3, y])
    centres = np.append(0, rows[:, 1:].mean(axis=0))
    factor = factor_from_products((rows - centres).T @ (rows - centres), centres, 500)
    assert (factor is None) == (apart < 0.01)
    if factor:
        theirs = sm.OLS(y, rows[:, [0, 1, 3]] - [0, 1e6, 0]).fit(method="qr")
        solution = solve(factor)
        assert solution.kept == [0, 1, 3]
        assert_allclose(solution.coef[[1, 3]], theirs.params[1:], rtol=1e-10)
        assert solution.residual_length**2 == pytest.approx(theirs.ssr, rel=1e-12)


@pytest.mark.parametrize("forward", [False, True])
@pytest.mark.parametrize(("count", "rows", "width"), [(3, 9, 4), (29, 3, 20), (15, 40, 150)])
def test_each_fit_gets_the_factor_of_its_own_folds(count, rows, width, forward):
    folds, random = Folds(count, forward), np.random.default_rng(count)
    cells = {fold: random.normal(size=(rows, width)) for fold in folds.trains_on(None)}
    factors = FoldFactors({k: PackedFactor.of(factor_of(x)) for k, x in cells.items()}, {})
    fits = folds.training_folds
    for seen, factor in zip(fits, factors.for_fits(fits), strict=True):
        x = np.vstack([cells[fold] for fold in seen])
        assert factor.rows == len(x)
        assert not np.tril(factor.r, -1).any()
        assert_allclose(factor.r.T @ factor.r, x.T @ x, atol=1e-10)


def test_folds_may_be_factored_in_several_passes(run, monkeypatch, small_parts):
    monkeypatch.setattr("slopewise.factors.folds.PART_FACTOR_CELLS", 1)
    done = run(BOSTON, "MEDV", {}, OLS)
    train = done.rows("train")
    theirs = sm.OLS(train.MEDV, design(train, "MEDV")).fit()
    assert_allclose(done.coefficients.std_error, theirs.bse, rtol=1e-9)


@pytest.mark.parametrize("trouble", ["none", "drift", "one fold collinear", "late level"])
def test_cross_products_add_up_over_parts(run, small_parts, trouble):
    """The centres come from the first part, and each fold takes the way that suits it."""
    random, place = np.random.default_rng(0), np.arange(6000)
    table = pd.DataFrame(random.normal(size=(6000, 2)), columns=["a", "b"])
    table["kind"] = random.choice(["p", "q"], 6000)
    if trouble == "drift":
        table["a"] += 1e3 + place
    elif trouble == "one fold collinear":
        table.loc[:2100, "b"] = 2 * table.a
    elif trouble == "late level":
        table.loc[3900:, "kind"] = "r"
    table["y"] = table.a % 3 + table.b + random.normal(size=6000)
    settings = {"split.shuffle": False, "split.folds": 3, "split.test_size": 0}
    done = run(table, "y", settings, OLS)
    train = done.rows("train")
    theirs = sm.OLS(train.y, design(train, "y")).fit(method="qr")
    assert_allclose(done.coefficients.estimate, theirs.params, rtol=1e-9)
    assert_allclose(done.coefficients.std_error, theirs.bse, rtol=1e-9)


def design(train, target):
    """Built with pandas: filled means, indicators, and dummies less the first."""
    columns = {"intercept": np.ones(len(train))}
    for name, cells in train.drop(columns=[target, "_row", "_fold"]).items():
        if cells.dtype != float:
            columns |= {f"{name}={level}": cells == level for level in sorted(set(cells))[1:]}
            continue
        columns[name] = cells.fillna(cells.mean())
        if cells.hasnans:
            columns[f"{name}=(missing)"] = cells.isna()
    return pd.DataFrame(columns).astype(float)


@pytest.mark.parametrize(
    ("file", "target"),
    [(None, "MEDV"), ("california.csv", "median_house_value"), ("insurance.csv", "charges")],
)
def test_the_table_is_statsmodels(run, request, file, target):
    done = run(request.getfixturevalue("shared") / file if file else BOSTON, target)
    train, ours = done.rows("train"), done.coefficients
    x = design(train, target)
    theirs = sm.OLS(train[target], x).fit(method="qr")
    assert list(ours.index) == list(x)
    expected = {
        "estimate": theirs.params,
        "std_error": theirs.bse,
        "robust_std_error": sm.OLS(train[target], x).fit().HC3_se,
        "t": theirs.tvalues,
        "ci_low": theirs.conf_int()[0],
        "ci_high": theirs.conf_int()[1],
    }
    for column, values in expected.items():
        assert_allclose(ours[column], values, rtol=1e-8, err_msg=column)
    assert_allclose(ours.p, theirs.pvalues, rtol=1e-8, atol=1e-100)
    vif = [variance_inflation_factor(x.to_numpy(), j) for j in range(1, x.shape[1])]
    assert_allclose(ours.vif[1:], vif, rtol=1e-8)
    assert done.notes("ols")["f_test"]["statistic"] == pytest.approx(theirs.fvalue, rel=1e-8)


def test_groups_cluster_the_errors(run, monkeypatch, small_parts):
    monkeypatch.setattr(clusters, "CLUSTER_CELLS", 50)
    random = np.random.default_rng(1)
    group = random.integers(40, size=600)
    x = random.normal(size=(2, 600)) + random.normal(size=40)[group]
    y = x[0] + random.normal(size=40)[group] + random.normal(size=600)
    table = pd.DataFrame({"a": x[0], "b": x[1], "shop": group, "y": y})
    done = run(table, "y", {"split.group": "shop"}, OLS)
    train = done.rows("train")
    model = sm.OLS(train.y, sm.add_constant(train[["a", "b"]]))
    theirs = model.fit(cov_type="cluster", cov_kwds={"groups": train.shop.astype(int)})
    assert_allclose(done.coefficients.robust_std_error, theirs.bse, rtol=1e-9)
    critical = stats.t.ppf(0.975, train.shop.nunique() - 1)
    cautious = pd.DataFrame(done.notes("ols")["cautious"].values(), columns=Coefficient._fields)
    robust = cautious[cautious.robust_std_error > cautious.std_error]
    assert len(robust)
    assert_allclose(robust.ci_high - robust.estimate, critical * robust.robust_std_error)


def test_a_level_seen_once_has_no_robust_error(run):
    random = np.random.default_rng(2)
    table = pd.DataFrame({"x": random.normal(size=60), "kind": ["a", "b"] * 29 + ["a", "z"]})
    table["y"] = table.x + random.normal(size=60)
    ours = run(table, "y", {"split.test_size": 0}, OLS).coefficients
    rest = table[:-1]
    theirs = sm.OLS(rest.y, sm.add_constant(np.column_stack([rest.x, rest.kind == "b"]))).fit()
    assert_allclose(ours.robust_std_error[:3], theirs.HC3_se, rtol=1e-8)
    assert np.isnan(ours.robust_std_error["kind=(one row)"])
    assert list(ours.rows) == [60, 60, 29, 1]


@pytest.mark.parametrize("seed", range(25))
def test_any_chunking_and_any_redundancy(seed):
    random = np.random.default_rng(seed)
    rows, width = random.integers(20, 200), random.integers(1, 9)
    x = random.normal(size=(rows, width)) * 10.0 ** random.integers(-3, 4, width)
    x, y = np.column_stack([np.ones(rows), x]), random.normal(size=rows)
    padded, kept = [], []
    for column in range(width + 1):
        kept.append(len(padded))
        padded.append(x[:, column])
        for _ in range(random.integers(3)):
            padded.append(x[:, : column + 1] @ random.integers(-2, 3, column + 1))
    cuts = np.unique(random.integers(1, rows, random.integers(8)))
    factor = merge(map(factor_of, np.split(np.column_stack([*padded, y]), cuts)))

    solution = solve(factor)
    expected = np.linalg.lstsq(x, y)[0]
    assert solution.kept == kept
    assert_allclose(solution.coef[kept], expected, rtol=1e-7)
    assert_allclose(factor.squared_error(solution.coef), np.sum((y - x @ expected) ** 2))
    assert_allclose(factor.scales[np.array(kept[1:]) - 1], x[:, 1:].std(axis=0))


def test_redundant_columns_are_named_and_change_nothing(run):
    random = np.random.default_rng(3)
    table = pd.DataFrame(np.round(random.normal(size=(200, 3)), 2), columns=["a", "b", "y"])
    table["start"] = 1.7e9 + np.round(random.uniform(0, 1e7, 200), 1)
    table["end"] = table.start + (seconds := np.round(random.uniform(1, 60, 200), 1))
    plain = run(table, "y", {"errors.model": "ols"})
    padded = run(table.assign(both=table.a + table.b, took=seconds), "y", {"errors.model": "ols"})
    finding = padded.findings("redundant")[0]
    assert finding["columns"] == ["both", "took"]
    assert "both (follows from a and b)" in finding["message"]
    assert_allclose(padded.csv("errors.csv").predicted, plain.csv("errors.csv").predicted, 1e-5)


def test_unix_times_beside_small_numbers(run):
    rooms = np.random.default_rng(4).integers(1, 7, 50)
    table = pd.DataFrame({"sold": 1.6e9 + 8.64e6 * np.arange(50), "rooms": rooms})
    done = run(table.assign(price=100 * rooms), "price", {"features.keep": ["sold"]})
    assert done.coefficients.estimate["rooms"] == pytest.approx(100, rel=1e-10)
    assert "sold" in done.coefficients.index


def test_a_constant_column_is_left_out(run):
    table = pd.read_csv(BOSTON).assign(rate=0.1)
    done = run(table, "MEDV")
    assert done.findings("constant")[0]["columns"] == ["rate"]
    assert done.metrics("gd")["test_r2"] == pytest.approx(0.665113, abs=1e-6)


def test_influence_and_shaky_signs(run):
    random = np.random.default_rng(5)
    a, c = random.normal(size=(2, 100))
    table = pd.DataFrame({"a": a, "twin": a + random.normal(size=100) / 100, "c": c})
    table["y"] = a + c + random.normal(size=100)
    table.loc[17, "c"] = 40
    done = run(table, "y", {"split.test_size": 0}, OLS)
    cooks = sm.OLS(table.y, sm.add_constant(table[["a", "twin", "c"]])).fit().get_influence()
    assert f"17 ({cooks.cooks_distance[0][17]:.0f})" in done.findings("influential")[0]["message"]
    assert set(done.findings("unstable-sign")[0]["columns"]) <= {"a", "twin"}


@pytest.mark.parametrize("size", [1, 63, 64, 65, 200])
def test_a_triangle_multiplies_as_a_full_matrix_does(size):
    random = np.random.default_rng(size)
    lower, columns = np.tril(random.normal(size=(size, size))), random.normal(size=(size, 9))
    assert lower_times(lower, columns) == pytest.approx(lower @ columns)
