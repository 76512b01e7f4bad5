import numpy as np
import pandas as pd
import pytest
from conftest import BOSTON
from numpy.testing import assert_allclose
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_predict

from slopewise import load
from slopewise.dataset import Batch
from slopewise.evaluation import held_out
from slopewise.evaluation.evidence import Evidence
from slopewise.evaluation.intervals import fit_band
from slopewise.evaluation.metrics import choose_best
from slopewise.evaluation.segments import find_segments
from slopewise.model.features import Category, Number

CHECKS = {"curvature", "uneven-spread", "heavy-tails", "autocorrelation", "overfit"}


def linear(rows=1500, seed=0):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(rows, 3)), columns=[*"abc"])
    return table.assign(y=20 + 2 * table.a - table.b), random


@pytest.mark.parametrize(
    ("kind", "error"),
    [
        (None, lambda t, r: r.normal(size=len(t))),
        ("curvature", lambda t, r: t.c**2 / 3 + r.normal(size=len(t))),
        ("uneven-spread", lambda t, r: r.uniform(-1, 1, len(t)) * (1 + (t.y > 20))),
        ("heavy-tails", lambda t, r: r.standard_t(2.5, len(t))),
        ("autocorrelation", lambda t, r: np.sin(t.index / 20) + r.normal(size=len(t))),
    ],
)
def test_each_check_finds_its_own_fault_and_no_other(run, kind, error):
    table, random = linear(seed=1)
    table = table.assign(y=table.y + error(table, random), day=table.index)
    done = run(table.sample(frac=1, random_state=0), "y", {"split.time": "day"})
    assert {check for check in CHECKS if done.findings(check)} == {kind} - {None}
    # Errors that go together would mislead the other checks.
    listed = {kind} if kind == "autocorrelation" else CHECKS
    assert {check["kind"] for check in done.notes("errors")["checks"]} == listed


def test_a_planted_segment_is_found(run):
    table, random = linear()
    table["kind"] = random.choice(["flat", "house"], len(table))
    table["y"] += 3 * (table.kind == "house") * np.sign(table.a) + random.normal(size=len(table))
    first = run(table, "y").notes("errors")["segments"][0]
    assert set(first["columns"]) == {"a", "kind"}
    assert first["share"] == pytest.approx(0.25, abs=0.05)


@pytest.mark.parametrize("skewed", [False, True])
def test_well_specified_data_rarely_has_a_segment(skewed):
    features = [Number(name, name, "", 0, -9, 9, 0) for name in "abcdef"]
    features.append(Category("kind", "kind", "", [*"uvwxyz"], [1] * 6))
    alarms = 0
    for seed in range(100):
        random = np.random.default_rng(seed)
        x, kind = random.normal(size=(6, 400)), random.integers(6, size=400)
        y = x.sum(axis=0) + (random.exponential(size=400) if skewed else random.normal(size=400))
        predicted = cross_val_predict(LinearRegression(), np.hstack([x.T, np.eye(6)[kind]]), y)
        row = np.arange(400)
        batch = Batch(
            dict(zip("abcdef", x, strict=True)) | {"kind": kind}, y, row, row // 80, row // 4
        )
        alarms += bool(find_segments(features, features, Evidence(batch, predicted)))
    assert alarms <= 10


def assert_covers(predicted, actual, lower, upper):
    inside = pd.Series((lower <= actual) & (actual <= upper))
    assert 0.88 <= inside.mean() <= 0.92
    assert (
        inside.groupby(pd.qcut(pd.Series(predicted).rank(method="first"), 5)).mean().min() >= 0.84
    )
    assert np.all(((lower <= predicted) & (predicted <= upper)) | (predicted < 0))


@pytest.mark.parametrize("seed", range(5))
def test_the_band_widens_with_the_error(seed):
    random = np.random.default_rng(seed)
    predicted = random.lognormal(3, 0.8, 24_000)
    actual = predicted * random.lognormal(-0.05, 0.3, 24_000)
    band = fit_band(predicted[:4000], actual[:4000], 0.9)
    assert_covers(predicted[4000:], actual[4000:], *band.around(predicted[4000:]))


@pytest.mark.parametrize(
    ("file", "target", "drop"),
    [
        ("california.csv", "median_house_value", []),
        ("bike_hour.csv", "cnt", ["casual", "registered"]),
    ],
)
def test_intervals_cover_real_rows(run, shared, file, target, drop):
    settings = {"features.drop": drop, "curves.enabled": True, "split.time": False}
    done = run(shared / file, target, settings)
    for model in ("best", "ols"):
        errors = done.again({"errors.model": model}, ["error_analysis"]).csv("errors.csv")
        assert_covers(errors.predicted, errors.actual, errors.lower, errors.upper)


def test_too_few_rows_for_the_coverage_are_named(run):
    assert run(BOSTON, "MEDV", {"errors.coverage": 0.9999}).findings("coverage")


def test_noise_is_called_noise(run):
    table, random = linear(400)
    done = run(table.assign(y=random.normal(size=400)), "y")
    assert done.metrics("best")["model"] == "baseline"
    assert done.printed.strip().startswith("no-signal")


def test_the_simplest_of_equal_models_wins(run):
    table, random = linear()
    done = run(table.assign(y=table.y + random.normal(size=len(table))), "y")
    assert done.metrics("best")["model"] == "ols"


@pytest.mark.parametrize(("extra", "best"), [(5, "ols"), (4000, "ridge")])
def test_one_wild_error_is_no_tie(extra, best):
    sums = np.array([[40.0] * 100, [4.0] * 100, [4.0] * 100])
    sums[1, 0] += extra
    losses = dict(zip(["baseline", "ols", "ridge"], sums, strict=True))
    assert choose_best(losses, np.full(100, 4)) == (best, "ridge")


def test_no_percentage_of_zero(run, boston):
    table = pd.read_csv(BOSTON)
    done = run(table.assign(MEDV=table.MEDV - 5), "MEDV")
    assert done.findings("no-percentage")
    assert "% of the truth" in " ".join(boston.printed.split())
    assert "% of the truth" not in " ".join(done.printed.split())


def test_the_table_of_errors_keeps_the_worst_across_parts(run, small_parts, monkeypatch):
    table, random = linear()
    table["y"] += random.normal(size=len(table))
    done = run(table, "y")
    whole = done.csv("errors.csv")
    monkeypatch.setattr(held_out, "MOST_WORST_ROWS", 25)
    pd.testing.assert_frame_equal(done.again({}, ["error_analysis"]).csv("errors.csv"), whole[:25])
    assert_allclose(whole[[*"abcy"]], table.loc[whole._row])
    assert whole.abs_error.mean() == pytest.approx(done.metrics("ols")["test_mae"])


def test_a_typo_among_the_test_rows_is_named(run):
    table = pd.read_csv(BOSTON)
    table.loc[371, "RM"] *= 100
    assert "_row 371 alone" in run(table, "MEDV").findings("test-gap")[0]["message"]


def test_a_short_past_does_not_widen_the_intervals(run):
    day = np.arange(900)
    y = (
        100
        + day / 20
        + 20 * np.sin(2 * np.pi * day / 365.25)
        + np.random.default_rng(0).normal(size=900)
    )
    done = run(
        pd.DataFrame({"when": pd.date_range("2020", periods=900), "y": y}),
        "y",
        {"split.time": "when", "errors.model": "ols"},
    )
    errors = done.csv("errors.csv")
    assert done.findings("short-past")
    assert (errors.upper - errors.lower).median() < 10 * done.metrics("ols")["test_rmse"]


def test_a_negative_price_is_warned_of(boston):
    rows = load(boston.folder, "ols").predict(pd.read_csv(BOSTON))
    warned = rows.warnings.str.contains("below zero")
    assert warned.any()
    assert warned.equals(rows.prediction < 0)


def test_the_plotted_rows_fall_in_step_with_no_cycle(run):
    """The last 4,000 rows are tested, and every second one has a far larger target."""
    x = np.random.default_rng(0).normal(size=8000)
    table = pd.DataFrame({"x": x, "y": x + 100 * (np.arange(8000) % 2)})
    done = run(table, "y", {"split.shuffle": False, "split.test_size": 0.5})
    plotted = pd.read_csv(done.folder / "reports/fit/predicted.csv")
    assert (plotted.actual > 50).mean() == pytest.approx(0.5, abs=0.02)
