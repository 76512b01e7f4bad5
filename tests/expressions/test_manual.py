"""docs/derive.md: each useful expression against pandas, and its job under real DVC."""

import json
import re

import numpy as np
import pandas as pd
import pytest
import yaml
from conftest import commit
from derive_tools import cars, read
from numpy.testing import assert_allclose

import slopewise
from benchmarks.projects import ROOT, STAGES, call, make_project, set_params

MANUAL = (ROOT / "docs/derive.md").read_text(encoding="utf-8")
USEFUL = dict(
    re.findall(r"^\| (.*) \| `(.*)` \|$", MANUAL.split("## Useful")[1].split("##")[0], re.M)
)


def table():
    rows = cars(60).assign(
        户型=["2室1厅", "10室2厅", "车位"] * 20,
        mileage=[f"{10 + row / 2} {'kmpl' if row % 3 else 'km/kg'}" for row in range(60)],
        listed=pd.date_range("2023-01-01", periods=60, freq="3D"),
    )
    rows.loc[[0, 1], "km"] = 0, np.nan
    return rows


def word(flags):
    return flags.map({True: "true", False: "false"})


IN_PANDAS = {
    "An age": lambda t: 2021 - t.year,
    "A logarithm, of values that may be 0": lambda t: np.log1p(t.km),
    "A ratio": lambda t: t.km / (2021 - t.year),
    "A cap": lambda t: t.km.clip(upper=100_000),
    "Bands": lambda t: pd.cut(t.km, [-1, 49_999, np.inf], labels=["low", "high"]).astype(object),
    "A decade": lambda t: t.year // 10 * 10,
    "A code that means no value": lambda t: t.km.replace(0, np.nan),
    "A gap that means zero": lambda t: t.km.fillna(0),
    "The first word": lambda t: t.name.str.split().str[0],
    "Whether text holds a word": lambda t: word(t.name.str.contains("Swift")),
    "A number inside text": lambda t: pd.Series([2, 10, np.nan] * 20),
    "One of several levels": lambda t: word(t.fuel == "LPG"),
    "Days between dates": lambda t: (pd.Timestamp("2024") - t.listed).dt.days,
    "Weekends": lambda t: word(t.listed.dt.day_name().isin(["Saturday", "Sunday"])),
    "A date from its parts": lambda t: pd.to_datetime(t.year.astype(str) + "-06-30"),
    "One column from two units": lambda t: (10 + t.index / 2) * np.tile([1.4, 1, 1], 20),
}


@pytest.mark.parametrize("purpose", sorted({*USEFUL, *IN_PANDAS}))
def test_useful_expressions(purpose):
    derive = yaml.safe_load(f"new: {USEFUL[purpose]}")
    found, expected = read(table(), derive=derive)[1].new, pd.Series(IN_PANDAS[purpose](table()))
    if found.dtype == float:
        assert_allclose(found, expected)
    else:
        assert found.isna().equals(expected.isna())
        assert found.dropna().tolist() == expected.dropna().tolist()


def test_a_files_true_and_false_and_a_span_of_time():
    rows = table().assign(new=lambda rows: rows.year > 2012)
    derive = {"one": "new::BOOL::INT", "span": "listed - TIMESTAMP '2023-01-01'"}
    _, made = read(rows, derive=derive)
    assert made.one.tolist() == rows.new.tolist()
    assert_allclose(made.span, np.arange(60) * 3 * 86_400)


def test_the_quoting_example():
    text = re.search(r"  ```yaml\n(  data:\n    derive:\n      per_room.*?)  ```", MANUAL, re.S)[1]
    rows = pd.DataFrame({"Living Area": [60, 90], "rooms": [2, 2], "Zone Type": ["farm", "town"]})
    _, made = read(rows.assign(price=[1, 2]), **yaml.safe_load(text)["data"])
    assert (made.per_room.tolist(), made.rural.tolist()) == ([30, 45], ["true", "false"])


def test_the_jobs_figures(run, shared):
    settings = {"features.drop": ["name", "torque"], "data.where": "fuel <> 'LPG'"}
    stages = STAGES[: STAGES.index("refit")]
    done = run(shared / "cardekho.csv", "selling_price", settings, stages)
    assert done.notes("ingest")["receipt"]["dropped"] == {"outside data.where": 38}
    job = MANUAL.split("## One job")[1].split("##")[0]
    steps = map(yaml.safe_load, re.findall("```yaml\n(.*?)```", job, re.S))
    for step, line in zip(steps, re.findall("^ols .*", job, re.M), strict=True):
        before = done.metrics("ols")["cv_rmse"]
        change = {f"{name}.{key}": step[name][key] for name in step for key in step[name]}
        after = done.again(change, stages).metrics("ols")["cv_rmse"]
        assert line.split()[1:3] == [f"{before:,.0f}", f"{after:,.0f}"]
    assert "keeps 5 rows" in done.findings("train-where")[0]["message"]


def test_from_the_raw_file_to_a_verdict(tmp_path):
    rows = cars(400)
    rows.loc[rows.index[rows.fuel != "LPG"][:5], "km"] = 3e6
    settings = {"data.path": "cars.csv", "data.target": "price", "curves.enabled": False}
    project = make_project(tmp_path, settings | {"data.where": "fuel <> 'LPG'"})
    rows.to_csv(project / "cars.csv", index=False)

    def verdict(change):
        commit(project)
        set_params(project, change)
        call(project, "dvc", "repro")
        said = call(project, "python", "-m", "stages", "compare", "HEAD", "--json").stdout
        return json.loads(said)["ols"]

    call(project, "dvc", "repro")
    # DVC fills in no ${...} here, and takes a dot in a key.
    derive = {"log.km": "ln(km)", "品牌": "split_part(name || '${data.path}', ' ', 1)"}
    assert verdict({"data.derive": derive})["change"] < 0
    change = {"split.train_where": "km < 500000", "predict.files": {"raw": "cars.csv"}}
    after = verdict(change)
    assert after["low"] < after["change"] < after["high"]

    call(project, "python", "-m", "stages", "predict", "cars.csv", "-o", "out.csv")
    staged = (project / "data/predictions/raw.csv").read_bytes()
    assert staged == (project / "out.csv").read_bytes()
    predicted = pd.read_csv(project / "out.csv")
    assert_allclose(predicted.prediction, slopewise.load(project).predict(rows).prediction)
    assert predicted.warnings.fillna("").str.contains("data.where").equals(rows.fuel == "LPG")
    assert (predicted.prediction - rows.price)[rows.km < 5e5].std() == pytest.approx(10, rel=0.15)
