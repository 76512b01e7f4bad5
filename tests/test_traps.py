import json

import numpy as np
import pandas as pd
import pytest
from conftest import SHARED
from scipy import stats

from slopewise.core.statistics import Moments

EDA = ["ingest", "eda"]


def homes(rows=300):
    random = np.random.default_rng(0)
    area, rate = random.uniform(30, 200, rows).round(1), random.uniform(1e4, 5e4, rows).round()
    return pd.DataFrame({"area": area, "age": random.integers(40, size=rows), "price": area * rate})


@pytest.mark.parametrize(
    ("added", "columns"),
    [
        (lambda t: {"fee": (0.03 * t.price).round()}, {"fee"}),
        (lambda t: {"rate": (t.price / t.area).round()}, {"area", "rate"}),
        (lambda t: {"rate": (t.price / t.area).where(t.age > 15)}, {"area", "rate"}),
        (lambda t: {"rate": t.price / t.area * np.where(t.index == 7, 1e3, 1)}, {"area", "rate"}),
        (lambda t: {"log": np.log(t.price).round(3)}, {"log"}),
        (
            lambda t: {
                "a": (x := t.age**2 * 1e4),
                "b": (z := t.index % 7 * 1e6),
                "c": t.price - x - z,
            },
            {"a", "b", "c"},
        ),
        (lambda t: {"yield": t.area / t.price}, {"area", "yield"}),
        (lambda t: {"loan": (x := t.age * 1e5), "cash": t.price - x}, {"loan", "cash"}),
        (lambda t: {"cut": (x := t.age * 1e5), "asked": t.price + x}, {"cut", "asked"}),
    ],
)
def test_leaks(run, added, columns):
    table = homes().pipe(lambda t: t.assign(**added(t)))
    done = run(table, "price", {}, EDA)
    assert [set(found["columns"]) for found in done.findings("leak")] == [columns]
    assert "?" in done.findings("leak")[0]["message"]
    assert not done.again({"features.drop": sorted(columns)}, EDA).findings("leak")


def test_one_huge_row_is_no_leak(run):
    table = homes()
    table.loc[0, ["area", "price"]] = [1e5, 3e9]
    assert not run(table, "price", {}, EDA).findings("leak")


def test_a_leak_leads_the_summary_and_keeps_its_column(run):
    done = run(homes().assign(fee=lambda t: 0.03 * t.price), "price")
    assert done.printed.strip().startswith("leak: fee")
    assert done.json("reports/findings.json")[0]["kind"] == "leak"
    assert "fee" in done.coefficients.index


@pytest.mark.parametrize("code", [-200, -999, 9999, -99.99, 999.9])
def test_missing_codes(run, code):
    table = homes()
    table.loc[::20, "area"] = code
    done = run(table, "price", {}, EDA)
    assert done.findings("missing-code")[0]["columns"] == ["area"]
    assert not done.again({"data.missing": [code]}, EDA).findings("missing-code")


def test_time_order(run):
    table = homes().assign(sold=pd.date_range("2020-01-01", periods=300))
    done = run(table, "price", {}, EDA)
    assert done.findings("time-order")[0]["columns"] == ["sold"]
    assert not done.again({"split.time": "sold"}, EDA).findings("time-order")
    assert not run(table.sample(frac=1, random_state=0), "price", {}, EDA).findings("time-order")


def test_identifiers_are_left_out_unless_kept(run):
    done = run(homes().reset_index(names="No"), "price")
    assert done.findings("identifier")[0]["columns"] == ["No"]
    assert "No" not in done.coefficients.index
    assert "No" in done.again({"features.keep": ["no"]}).coefficients.index


def test_summary_statistics(run, small_parts):
    table = homes(1000)
    table.loc[::7, "area"] = np.nan
    done = run(table, "price", {}, EDA)
    numbers, theirs = done.notes("eda")["numbers"], table.area.describe()
    ours = Moments(**numbers["area"]["moments"])
    figures = [ours.count, ours.mean, ours.std, ours.low, *numbers["area"]["quartiles"], ours.high]
    assert figures == pytest.approx(list(theirs))
    assert numbers["price"]["skew"] == pytest.approx(stats.skew(table.price))
    strongest = done.notes("eda")["relations"][0]
    assert strongest["name"] == "area"
    assert strongest["strength"] == pytest.approx(table.area.corr(table.price))


INDEX = json.loads((SHARED / "index.json").read_bytes()) if SHARED.is_dir() else []
LEAKS = {"bike": {"casual", "registered"}, "ningbo": {"单价", "建筑面积"}}
IDENTIFIERS = {
    "bike": {"instant"},
    "ames": {"Order", "PID"},
    "real": {"No"},
    "ningbo": {"房源核验码"},
}


@pytest.mark.parametrize(
    "entry", [e for e in INDEX if "nist" not in e["file"]], ids=lambda e: e["file"]
)
def test_real_tables_run_with_their_traps_named_and_no_false_alarm(run, shared, entry):
    settings = {"data.names": entry.get("column_names")}
    settings["data.encoding"] = "gbk" if entry["encoding"] == "gbk" else "utf-8"
    done = run(shared / entry["file"], entry["target"], settings)
    family = entry["file"].replace(".", "_").split("_")[0]
    for kind, expected in (("leak", LEAKS), ("identifier", IDENTIFIERS)):
        named = {column for found in done.findings(kind) for column in found["columns"]}
        assert named == expected.get(family, set())
    assert bool(done.findings("capped-target")) == (family in ("boston", "california"))
    assert not done.findings("missing-code") + done.findings("wild-value")
    assert not done.findings("exposure")
    assert done.metrics("best")["test_rmse"] < 0.9 * done.metrics("baseline")["test_rmse"]


def test_a_number_that_is_filled_only_after_the_event_is_a_leak(run):
    random = np.random.default_rng(0)
    left = random.random(300) < 0.2
    table = pd.DataFrame({"x": random.normal(size=300), "y": 1 * left})
    table["days"] = np.where(left, random.integers(1, 300, 300), np.nan)
    table["often empty"] = np.where(random.random(300) < 0.5, table.x**2, np.nan)
    assert [found["columns"] for found in run(table, "y", {}, EDA).findings("leak")] == [["days"]]


@pytest.mark.parametrize(("bins", "as_text"), [(10, True), (10, False), (2, True)])
def test_ranges_of_the_target_are_a_leak_and_no_subjects(run, bins, as_text):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"x": random.normal(size=600)})
    table["y"] = np.exp((table.x + random.normal(size=600)) / 4)
    band = pd.qcut(table.y, bins, labels=False)
    done = run(table.assign(band=band.map("band {}".format) if as_text else band), "y")
    assert [found["columns"] for found in done.findings("leak")] == [["band"]]
    assert "repeated-subjects" not in done.text("reports/findings.json")


def test_kinds_of_row_that_lie_apart_are_no_leak(run):
    random = np.random.default_rng(0)
    large = random.random(300) < 0.5
    table = pd.DataFrame({"kind": np.where(large, "lorry", "car"), "x": random.normal(size=300)})
    assert not run(table.assign(y=8 * large + random.normal(size=300)), "y", {}, EDA).findings(
        "leak"
    )
