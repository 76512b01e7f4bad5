"""Saved models replay data.derive on raw rows, and flag those outside data.where."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import slopewise
from slopewise.core.errors import UserError
from slopewise.expressions import queries

QUICK = {"curves": {"enabled": False}, "gd": {"epochs": 20}, "sweep": {"alphas": [1]}}
DERIVE = {
    "rooms": r"regexp_extract(户型, '(\d+)室', 1)",
    "per_room": "面积 / rooms",
    "south": "facing = 'South'",
    "south_area": "south::INT * 面积",
    "no_lift": "lift = 'NA'",
    "zone": "'z' || left(postcode, 2)",
    "days": "date_diff('day', listed, DATE '2021-01-01')",
}
SOURCES = ["户型", "facing", "lift", "postcode", "listed"]


def flats(rows=200):
    """With the price that an exact line in the derived columns gives."""
    random = np.random.default_rng(0)
    rooms, area, days = (random.integers(*span, rows) for span in [(1, 5), (40, 160), (1, 900)])
    facing = random.choice(["South", "south", "North"], rows, p=[0.5, 0.1, 0.4])
    lift, postcode = random.choice(["NA", "yes"], rows), random.choice(["0210", "2100"], rows)
    price = 50 + 9 * rooms + 2 * area / rooms + (facing != "North") * (5 + area / 2) + days / 8
    table = {
        "户型": [f"{each}室1厅" for each in rooms],
        "面积": [f"{each}平米" for each in area],
        "facing": facing,
        "lift": lift,
        "postcode": postcode,
        "listed": (pd.Timestamp("2021") - pd.to_timedelta(days, "D")).strftime("%d %b %Y"),
        "use": random.choice(["home", "shop"], rows, p=[0.9, 0.1]),
        "price": price - 7 * (lift == "NA") + 11 * (postcode == "0210"),
    }
    return pd.DataFrame(table)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("derived")
    flats().to_csv(folder / "flats.csv", index=False)
    params = QUICK | {
        "data": {"derive": DERIVE | {"unused": "length(use)"}, "where": "use <> 'shop'"},
        "features": {"drop": [*SOURCES, "use", "unused"]},
        "split": {"time": False},
    }
    slopewise.fit(folder / "flats.csv", "price", params).save(folder / "model.json", "ols")
    return folder


@pytest.fixture(scope="module")
def model(files):
    return slopewise.load(files / "model.json")


@pytest.mark.parametrize("options", [{}, {"dtype": str, "keep_default_na": False}])
def test_raw_rows_predict_however_pandas_read_them(model, files, options):
    rows = pd.read_csv(files / "flats.csv", **options).drop(columns="price")
    predicted = model.predict(rows)
    assert_allclose(predicted.prediction, flats().price, rtol=1e-8)
    outside = predicted.warnings.str.contains("data.where: outside")
    assert outside.tolist() == (rows.use == "shop").tolist()
    for row in (0, 7):
        assert_allclose(model.predict(rows[row : row + 1]).prediction, flats().price[row], 1e-8)


def test_explain_names_the_derived_columns(model):
    parts = model.explain(flats())
    assert set(parts) == {"base", "面积", *DERIVE}
    assert_allclose(parts.sum(axis=1), flats().price, rtol=1e-8)


def test_only_the_columns_behind_the_features_are_needed(model):
    rows = flats()[[*SOURCES, "面积"]]
    assert not model.predict(rows).warnings.str.contains("data.where").any()
    with pytest.raises(UserError, match="lacks the column '户型'"):
        model.predict(rows.drop(columns="户型").assign(rooms=2))


def test_doubts_name_the_cell_and_the_derived_column(model):
    rows = flats()[:1].assign(use="home", facing="South").loc[[0] * 6].reset_index(drop=True)
    rows.loc[1, "facing"], rows.loc[2, "户型"], rows.loc[3, "户型"] = " SOUTH", "车位", "9室"
    rows.loc[4, "listed"], rows.loc[5, "use"] = "soon", None
    predicted = model.predict(rows)
    warnings = predicted.warnings.tolist()
    assert warnings[:2] == ["", ""]
    assert predicted.prediction[1] == predicted.prediction[0]
    assert warnings[2] == "rooms: missing value; per_room: missing value"
    assert "rooms: outside the training range (1 to 4)" in warnings[3]
    assert warnings[4] == "days: missing value; listed: unreadable cell 'soon'"
    assert warnings[5].startswith("data.where: cannot tell")


def test_a_condition_on_the_target_flags_only_rows_that_fail_it():
    table = flats()[["面积", "price"]]
    result = slopewise.fit(table, "price", QUICK | {"data": {"where": "price < 300"}})
    rows = pd.DataFrame({"面积": [90] * 3, "price": [200, 900, None]})
    assert result.predict(rows).warnings.str.contains("data.where").tolist() == [0, 1, 0]
    assert not result.predict(rows[["面积"]]).warnings.str.len().any()


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("(SELECT 1)", "subquery"),
        ("random()", "random"),
        ("repeat(facing, 999999999)", "times as long"),
        ("nothing + 1", "no column 'nothing'"),
    ],
)
@pytest.mark.parametrize("place", ["derived", "where"])
def test_a_saved_expression_is_checked_on_load(files, tmp_path, monkeypatch, place, text, said):
    saved = json.loads((files / "model.json").read_bytes())
    formula = saved["schema"]["where"] if place == "where" else saved["schema"]["derived"][0]
    formula["expression"] = text
    (file := tmp_path / "changed.json").write_text(json.dumps(saved))
    monkeypatch.setattr(queries, "select", lambda *_: pytest.fail("it was run"))
    with pytest.raises(UserError, match=f"changed.json holds an expression that is ref.*{said}"):
        slopewise.load(file)


def test_a_model_holds_no_levels_of_a_dropped_source(files):
    assert "North" not in (files / "model.json").read_text(encoding="utf-8")


def test_a_row_is_derived_the_same_alone_as_among_many():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(0, 2, (700, 3)), columns=["t", "T", "price"])
    derive = {"a": "(100 * t)::TINYINT", "b": "abs((100 * t)::TINYINT)", "c": "ln(b)"}
    for more in ({}, {"d": "sqrt(T)"}):
        result = slopewise.fit(table, "price", QUICK | {"data": {"derive": derive | more}})
        together = result.predict(table, "ols")
        for rows in (table[:1], table[1:2], table[:50]):
            alone = result.predict(rows, "ols")
            assert_allclose(alone.prediction, together.prediction[rows.index], atol=1e-12)
            assert alone.warnings.equals(together.warnings[rows.index])
