"""Rows that belong together, and new rows that hold the target."""

import re

import numpy as np
import pandas as pd
import pytest
from conftest import BOSTON

import slopewise
from slopewise.core.arrays import Labels
from slopewise.predicting.files import predict_file
from slopewise.subjects.times import tells_time


def visits(patients, seed=0, first=1):
    """Each patient has a level of their own, with a standard deviation of 8. The noise is 1."""
    random = np.random.default_rng(seed)
    patient = np.repeat(np.arange(patients), 12)
    table = pd.DataFrame({"patient": first + patient, "day": random.uniform(0, 9, len(patient))})
    table["height"] = random.normal(170, 9, patients).round(2)[patient]
    level = random.normal(0, 8, patients)[patient]
    return table.assign(score=60 + level + table.day + random.normal(size=len(patient)))


def named(result):
    return [found.columns for found in result.findings if found.kind == "repeated-subjects"]


@pytest.mark.parametrize("spelling", ["number", "text", "dropped"])
def test_the_error_for_a_new_subject_is_told(run, spelling):
    table, new = visits(30), visits(200, 1, 1000)
    if spelling == "text":
        table, new = (each.assign(patient="P" + each.patient.astype(str)) for each in (table, new))
    settings = {"curves.enabled": True, "features.drop": ["patient"] * (spelling == "dropped")}
    done = run(table, "score", settings)
    (found,) = done.findings("repeated-subjects")
    assert found["columns"] == ["patient"] and "split.group: patient" in found["message"]

    model, scores = slopewise.load(done.folder), done.metrics("best")
    known, unseen = model.predict(table), model.predict(new)
    real = np.sqrt(np.mean((unseen.prediction - new.score) ** 2))
    assert scores["cv_rmse"] < real / 2
    assert scores["unseen_rmse"] == pytest.approx(real, rel=0.35)
    assert new.score.between(unseen.lower, unseen.upper).mean() > 0.75
    assert (known.upper - known.lower).mean() < (unseen.upper - unseen.lower).mean() / 2


def messages(result):
    return [found.message for found in result.findings if found.kind == "repeated-subjects"]


@pytest.mark.parametrize("name", ["年级班级", "day_care"])
def test_a_header_may_hold_a_word_for_time(name):
    table = visits(30).drop(columns="height")
    table[name] = "C" + table.pop("patient").astype(str)
    assert named(slopewise.fit(table, "score")) == [[name]]


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("周边小区", ["花园1", "花园2"], False),
        ("小时工", ["张三", "李四"], False),
        ("年级班级", ["一年级3班", "2年级1班"], False),
        ("年级班级", [101, 612], False),
        ("day_care", [1, 40], False),
        ("patient", [1, 12], False),
        ("month_sold", [1, 12, np.nan], True),
        ("month_sold", ["Jan", "March"], True),
        ("time_slot", ["8 am", "18:30"], True),
        ("年代", [1980, 2020], True),
        ("周数", ["第1周", "第12周"], True),
        ("day_of_year", [1, 365], True),
        ("出发时段", ["清晨", "傍晚"], True),
    ],
)
def test_times_are_told_by_header_and_values(name, values, expected):
    text = isinstance(values[0], str)
    cells = Labels(np.arange(len(values)), values) if text else np.array(values, float)
    assert tells_time(name, cells) == expected


def test_a_typo_in_the_target_hides_no_subjects():
    table = visits(30)
    table.loc[1, "score"] *= 1000
    result = slopewise.fit(table, "score")
    assert result.metrics.cv_rmse["best"] > 1000
    (message,) = messages(result)
    # The noise is 1.
    assert float(re.search(r"RMSE is ([\d.]+) for", message)[1]) == pytest.approx(1, rel=0.3)


def test_the_advice_suits_the_column():
    table = visits(30).drop(columns="height")
    (by_age,) = messages(slopewise.fit(table.rename(columns={"patient": "age"}), "score"))
    assert "if age is a measurement" in by_age and "features.cluster" in by_age
    table = table.rename(columns={"patient": "id"})
    (by_id,) = messages(slopewise.fit(table, "score", {"features": {"cluster": "id"}}))
    assert "measurement" not in by_id and "features.cluster" not in by_id


def test_subjects_that_a_feature_explains_are_no_finding():
    table = visits(30)
    table["score"] = table.height + np.random.default_rng(0).normal(size=len(table))
    assert not named(slopewise.fit(table, "score"))


def test_a_split_by_group_needs_no_second_score():
    assert not named(slopewise.fit(visits(30), "score", {"split": {"group": "patient"}}))


@pytest.mark.parametrize(
    ("file", "target"),
    [("boston.csv", "MEDV"), ("winequality-red.csv", "quality"), ("insurance.csv", "charges")],
)
def test_tables_of_separate_rows_have_no_subjects(shared, file, target):
    assert not named(slopewise.fit(shared / file, target))


def test_rows_that_hold_the_target_are_scored(boston, tmp_path, capsys):
    rows = pd.read_csv(BOSTON)
    rows["MEDV"] = (rows.MEDV + 2).mask(rows.index < 6)
    rows.to_csv(new := tmp_path / "new.csv", index=False)
    predict_file(boston.folder / "data/work/models/ols.json", new, tmp_path / "out.csv")
    out, claimed = pd.read_csv(tmp_path / "out.csv")[6:], boston.metrics("ols")
    error = out.prediction - out.MEDV
    expected = [500, np.sqrt(np.mean(error**2)), claimed["test_rmse"], error.abs().mean()]
    expected += [
        claimed["test_mae"],
        error.mean(),
        0,
        100 * out.MEDV.between(out.lower, out.upper).mean(),
        90,
    ]
    said = re.findall(r"-?\d+\.?\d*", capsys.readouterr().err)
    assert list(map(float, said)) == pytest.approx(expected, rel=0.01)

    rows.drop(columns="MEDV").to_csv(new, index=False)
    predict_file(boston.folder / "data/work/models/ols.json", new, tmp_path / "out.csv")
    assert capsys.readouterr().err == ""
