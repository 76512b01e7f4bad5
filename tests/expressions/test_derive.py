"""data.derive and data.where, from the file to the features."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from derive_tools import cars, features, fit, of_kind, read
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

from benchmarks.projects import ROOT
from slopewise.core.errors import UserError
from slopewise.core.params import parse_params
from slopewise.reading.files import source

DERIVE = {"age": "2021 - year", "brand": "split_part(name, ' ', 1)", "log_km": "ln(km)"}


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(source, "PART_CELLS", 150)


def assert_same_results(ours, theirs):
    assert_frame_equal(ours.metrics, theirs.metrics, rtol=1e-6)
    ours, theirs = (each.coefficients.set_index("term").estimate for each in (ours, theirs))
    assert set(ours.index) == set(theirs.index)
    assert_allclose(ours[theirs.index], theirs, rtol=1e-6, atol=1e-6)


def test_cardekho_equals_pandas(shared):
    derive = DERIVE | {"log_km": "ln(km_driven)"}
    settings = {"features.drop": ["name", "torque"]}
    ours = fit(
        shared / "cardekho.csv",
        "selling_price",
        settings | {"data.derive": derive, "data.where": "fuel <> 'LPG'"},
    )
    raw = pd.read_csv(shared / "cardekho.csv")
    made = raw.assign(
        age=2021 - raw.year, brand=raw.name.str.split().str[0], log_km=np.log(raw.km_driven)
    ).drop(columns="year")
    theirs = fit(made[raw.fuel != "LPG"], "selling_price", settings)
    assert_same_results(ours, theirs)
    predicted = ours.predict(raw)
    assert_allclose(predicted.prediction, theirs.predict(made).prediction, rtol=1e-6)
    assert predicted.warnings.str.contains("data.where").equals(raw.fuel == "LPG")


def test_the_ningbo_flats_equal_pandas(shared):
    derive = {
        "室": r"regexp_extract(房屋户型, '(\d+)室', 1)",
        "总层数": r"regexp_extract(所在楼层, '共(\d+)层', 1)",
        "区": "split_part(所在区域, ' ', 1)",
        "每室面积": "建筑面积 / 室",
        "挂牌天数": "date_diff('day', 挂牌时间, DATE '2024-01-01')",
    }
    settings = {"features.drop": ["单价", "房源核验码", "房屋户型", "所在楼层", "挂牌时间"]}
    settings["split.time"] = False
    ours = fit(file := shared / "ningbo_homes_utf8.csv", "总价", settings | {"data.derive": derive})
    raw = pd.read_csv(file, dtype=str, keep_default_na=False)
    rooms = raw.房屋户型.str.extract(r"(\d+)室")[0].astype(float)
    made = raw.assign(
        室=rooms,
        总层数=raw.所在楼层.str.extract(r"共(\d+)层")[0].astype(float),
        区=raw.所在区域.str.split().str[0],
        每室面积=raw.建筑面积.str.rstrip("㎡").astype(float) / rooms.replace(0, np.nan),
        挂牌天数=(pd.Timestamp("2024") - pd.to_datetime(raw.挂牌时间, errors="coerce")).dt.days,
    )
    # In the order of ours, which decides which of two redundant terms is left out.
    made = made[[column.name for column in ours._study.ingest.receipt.columns]]
    theirs = fit(made, "总价", settings)
    assert_same_results(ours, theirs)
    for rows in (raw, pd.read_csv(file)):
        assert_allclose(ours.predict(rows).prediction, theirs.predict(made).prediction, rtol=1e-6)


def test_the_parts_change_nothing(small_blocks):
    table = cars()
    found, rows = read(table, derive=DERIVE, where="fuel <> 'LPG' AND age > 2")
    expected = table[(table.fuel != "LPG") & (table.year < 2019)]
    assert len(found.table.parts) > 5
    assert_allclose(rows.log_km, np.log(expected.km))
    assert rows.brand.tolist() == expected.name.str.split().str[0].tolist()
    assert [formula.name for formula in found.schema.derived if formula.rescales] == ["age"]
    assert found.receipt.dropped == {"outside data.where": len(table) - len(expected)}


def test_the_stage_gives_the_same_table_and_leaves_no_drafts(run, small_blocks):
    data = {"derive": DERIVE, "where": "fuel <> 'LPG'"}
    done = run(cars(), "price", {f"data.{key}": value for key, value in data.items()}, ["ingest"])
    assert {file.name[:5] for file in (done.folder / "data/work/table").iterdir()} == {"part-"}
    _, rows = read(done.folder / "table.csv", **data)
    assert_frame_equal(done.rows("table"), rows, check_dtype=False)


def test_text_is_typed_like_a_files_and_can_be_used_again(small_blocks):
    table = pd.DataFrame(
        {
            "户型": ["2室1厅", "3室2厅", "车位", "1室0厅"] * 30,
            "建筑 面积(m²)": [f"{60 + row}平米" for row in range(120)],
            "备注": [f"挂牌 2020年{row % 12 + 1}月5日" for row in range(120)],
            "总价": [f"{100 + row * 7 % 50}万" for row in range(120)],
        }
    )
    derive = {
        "每室面积": '"建筑 面积(m²)" / 室',
        "室": r"regexp_extract(户型, '(\d+)室', 1)",
        "挂牌": "substr(备注, 4)",
        "月": "month(挂牌)",
        "大": "室 >= 2",
        "大面积": '大::INT * "建筑 面积(M²)"',
    }
    found, rows = read(table, "总价", derive=derive)
    kinds = [found.schema[name].kind for name in derive]
    assert kinds == ["number", "number", "date", "number", "category", "number"]
    area, rooms = 60.0 + np.arange(120), np.tile([2, 3, np.nan, 1], 30)
    assert_allclose(rows["每室面积"], area / rooms)
    assert_allclose(rows["月"], np.arange(120) % 12 + 1)
    assert rows["大"].fillna("").tolist() == ["true", "true", "", "false"] * 30
    assert_allclose(rows["大面积"], area * np.tile([1, 1, np.nan, 0], 30))
    # Only where the fault is, and not in the columns that follow from it.
    (missing,) = of_kind(found, "derived-missing")
    assert missing.message.startswith("室 is missing in 30 rows")


def test_data_missing_is_about_the_files_cells_alone():
    derive = {"a": "year - year - 200", "b": "a::INT::TEXT"}
    _, rows = read(cars(), derive=derive, missing=[-200])
    assert (rows[["a", "b"]] == -200).all(axis=None)


def test_a_late_row_decides_a_type(small_blocks):
    table = cars().assign(code=[f"a{row % 3}" for row in range(60)] + ["ax", "ay", "az"] * 60)
    found, rows = read(table, derive={"last": "right(code, 1)"})
    assert found.schema["last"].kind == "category"
    assert rows["last"].tolist() == table.code.str[1].tolist()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ln(x)", [None, None, np.log(4), None]),
        ("8 / x", [None, -8, 2, None]),
        ("sqrt(x)", [0, None, 2, None]),
        ("x ^ 0.5", [0, None, 2, None]),
        ("(x ^ 0.5 > 1)::INT", [0, None, 1, None]),
        ("exp(1000 * x)", [1, 0, None, None]),
        ("(100 * x)::TINYINT", [0, -100, None, None]),
        ("(100 * x)::TINYINT / 2 + (100 * x)::TINYINT / 2", [0, -100, None, None]),
        ("coalesce(ln(x), -1)", [-1, -1, np.log(4), -1]),
        ("word::DOUBLE", [1, None, None, 2]),
    ],
)
def test_a_row_that_fails_is_missing_and_counted(text, expected):
    table = pd.DataFrame({"x": [0, -1, 4, None], "word": ["1", "a", "b", "2"], "price": range(4)})
    found, rows = read(pd.concat([table] * 3), derive={"new": text})
    assert_allclose(rows.new, np.array(expected * 3, float))
    assert found.receipt.columns[-1].missing == 3 * expected.count(None)
    assert found.receipt.columns[-1].expression == text
    failed = 3 * expected[:3].count(None)
    said = [finding.message for finding in of_kind(found, "derived-missing")]
    assert [f"in {failed} rows" in message for message in said] == [True] * bool(failed)


@pytest.mark.parametrize(
    ("data", "said"),
    [
        ({"derive": {"KM": "km / 1000"}}, "data.derive.KM: there is a column 'km' already"),
        ({"derive": {"_row": "km"}}, "'_row' already"),
        ({"derive": {"a": "km", "A": "year"}}, "'a' already"),
        ({"derive": {"a": "a + 1"}}, "a reads a"),
        ({"derive": {"a": "ln(kms)"}}, "data.derive.a: there is no column 'kms'.*'km'"),
        ({"derive": {"a": "fuel::INT"}}, "data.derive.a: it gives no value in any row.*convert"),
        ({"derive": {"a": "regexp_extract(name, '(')"}}, r"data.derive.a.*missing \)"),
        ({"where": "fuel = 'petrol'"}, "data.where keeps none.*case included"),
        ({"where": "km"}, "expected a condition"),
        ({"derive": {"y": "1"}, "target": "y"}, "reads no column"),
        ({"derive": {"y": "ln(prise)"}, "target": "y"}, "no column 'prise'.*'price'"),
        ({"derive": {"y": "upper(name)"}, "target": "y"}, "'y' holds text"),
        ({"derive": {"y": "make_date(year::INT, 1, 1)"}, "target": "y"}, "'y' holds dates"),
    ],
)
def test_bad_settings(data, said):
    with pytest.raises(UserError, match=said):
        read(cars(), **data)


def test_params_as_people_write_them():
    text = "data:\n  derive:\n    now: 2021\n    'no': 1e3\n    gone: null\n    age: now - year\n"
    derive = parse_params(text).data.derive
    assert derive == {"now": "2021", "no": "1e3", "age": "now - year"}
    _, rows = read(cars(), derive=derive)
    assert_allclose(rows.age, 2021 - cars().year)
    for wrong in ("[a, b]", "{2024: km}", "{a: [1, 2]}"):
        with pytest.raises(UserError, match=r"data\.derive is .*`name: expression`"):
            parse_params(f"data: {{derive: {wrong}}}")


def test_where_counts_null_apart_and_keeps_the_files_lines(tmp_path):
    (file := tmp_path / "a.csv").write_text(
        "x,z,y\n1,5,1\n9,6,2\n,7,3\n2,8,\n3,9,5\n9,1,6\n4,2,7\n"
    )
    found, rows = read(file, "y", where="x < 5")
    assert rows.y.tolist() == [1, 5, 7]
    dropped = {"no target": 1, "outside data.where": 2, "data.where is NULL": 1}
    assert (found.receipt.rows_read, found.receipt.dropped) == (7, dropped)
    assert [found.receipt.line_of(row) for row in range(3)] == [2, 6, 8]
    assert found.receipt.columns[0].missing == 0


def test_a_condition_that_leaves_out_nothing_is_a_warning():
    (finding,) = of_kind(read(cars(), where="fuel <> 'lpg'")[0], "where")
    assert finding.severity == "warning"


def test_a_derived_target_in_a_file_as_people_save_it(tmp_path):
    body = [
        f"flat {row % 4},{50 + row}平米,{'' if row == 3 else 100 + row**2}" for row in range(30)
    ]
    lines = ["Flats,,", "kind,area,price", *body[:9], "kind,area,price", ",,", *body[9:]]
    total = sum(100 + row**2 for row in range(30) if row != 3)
    lines += [f"Total,{sum(range(50, 80))},{total}", "Source: a survey,,"]
    (file := tmp_path / "a.csv").write_text("\n".join(lines), encoding="utf-8")
    rest = np.delete(np.arange(30), 3)

    found, rows = read(file, "unit", derive={"unit": "price / area"})
    assert_allclose(rows.unit, (100 + rest**2) / (50 + rest))
    others = {"repeated header": 1, "total or average": 1, "footnote": 1}
    assert found.receipt.dropped == others | {"no target": 1}
    # A gap in a source is no reason to drop a row.
    found, rows = read(file, "sold", derive={"sold": "kind <> '' AND price IS NOT NULL"})
    assert rows.sold.tolist() == [row != 3 for row in range(30)]
    assert found.receipt.dropped == others


@pytest.mark.parametrize("text", ["fuel = 'Diesel'", "if(fuel = 'Diesel', 'yes', 'no')"])
def test_a_yes_or_no_target(text):
    table = cars()
    result = fit(table, "diesel", {"data.derive": {"diesel": text}})
    made = table.assign(diesel=(table.fuel == "Diesel") * 1).drop(columns="fuel")
    assert_same_results(result, fit(made, "diesel"))
    assert "test_auc" in result.metrics


def test_the_sources_of_a_target_and_of_weights_are_left_out_unless_kept():
    derive = {"per_km": "price / km", "w": "1 / (2022 - year)", "log_km": "ln(km)"}
    settings = {"data.derive": derive, "data.weights": "w"}
    assert features(fit(cars(), "per_km", settings)) == ["name", "fuel"]
    ours = fit(table := cars(), "per_km", settings | {"features.keep": ["km"]})
    assert features(ours) == ["name", "km", "fuel", "log_km"]
    made = table.assign(per_km=table.price / table.km, w=1 / (2022 - table.year))
    made = made.assign(log_km=np.log(made.km)).drop(columns=["price", "year"])
    assert_same_results(ours, fit(made, "per_km", {"data.weights": "w"}))
    assert len(ours.predict(table[["name", "km", "fuel"]])) == len(table)


def test_a_derived_exposure_group_and_time():
    table = cars(400).assign(claims=np.random.default_rng(1).poisson(2, 400))
    derive = {"years": "2021 - year", "model": "name || fuel"}
    settings = {"data.exposure": "years", "split.group": "model", "split.folds": 3}
    ours = fit(table, "claims", settings | {"data.derive": derive})
    made = table.assign(years=2021 - table.year, model=table.name + table.fuel).drop(columns="year")
    assert_same_results(ours, theirs := fit(made, "claims", settings))
    assert_allclose(ours.predict(table, "glm").prediction, theirs.predict(made, "glm").prediction)
    day = {"day": "make_date(year::INT, 1, 1)"}
    ours = fit(table, settings={"data.derive": day, "split.time": "day"})
    made = table.assign(day=pd.to_datetime(table.year.astype(str)))
    assert_same_results(ours, fit(made, settings={"split.time": "day"}))


@pytest.mark.parametrize(
    ("derive", "settings", "used"),
    [
        ({"age": "2021 - year"}, {}, ["km", "age"]),
        ({"age": "2021 - year", "months": "12 * age"}, {}, ["km", "months"]),
        ({"miles": "km / 1.609344"}, {}, ["year", "miles"]),
        ({"age": "2021 - year"}, {"features.keep": ["year"]}, ["year", "km", "age"]),
        ({"age": "2021 - year"}, {"features.drop": ["name", "fuel", "age"]}, ["year", "km"]),
        ({"age": "least(2021 - year, 12)"}, {}, ["year", "km", "age"]),
        ({"age": "nullif(2021 - year, 5)"}, {}, ["year", "km", "age"]),
        ({"both": "year + km"}, {}, ["year", "km", "both"]),
    ],
)
def test_a_rescaling_takes_its_sources_place(derive, settings, used):
    settings = {"data.derive": derive, "features.drop": ["name", "fuel"]} | settings
    assert features(fit(cars(), settings=settings)) == used


@pytest.mark.parametrize(
    ("target", "derive"),
    [
        ("price", {"leak": "price / km"}),
        ("price", {"half": "price / 2", "leak": "half > 200"}),
        ("y", {"y": "ln(price)", "leak": "y * 2"}),
        ("y", {"y": "ln(price)", "leak": "price / km"}),
    ],
)
def test_a_feature_derived_from_the_target_is_refused(target, derive):
    settings = {"data.derive": derive, "features.drop": [*derive.keys() & {"half"}]}
    with pytest.raises(UserError, match=r"data\.derive\.leak is derived from .*features\.drop"):
        fit(cars(), target, settings)
    settings["features.drop"].append("leak")
    assert features(fit(cars(), target, settings)) == ["name", "year", "km", "fuel"]


@pytest.mark.parametrize(
    ("target", "where", "serious"),
    [
        ("price", "price < 450", True),
        ("price", "per_km < 0.02", True),
        ("price", "km < 90000", False),
        ("per_km", "price < 450", True),
        ("per_km", "km < 90000", False),
    ],
)
def test_choosing_rows_by_the_target_is_serious(target, where, serious):
    settings = {"data.derive": {"per_km": "price / km"}, "data.where": where}
    settings |= {"features.keep": ["km"], "features.drop": ["per_km"] * (target == "price")}
    found = of_kind(fit(cars(), target, settings), "target-filter")
    assert [finding.severity for finding in found] == ["serious"] * serious


def test_duckdb_is_imported_only_for_an_expression(tmp_path):
    cars().to_csv(tmp_path / "a.csv", index=False)
    code = (
        "import sys, pandas, slopewise; path = sys.argv[1]; quick = {'curves': {'enabled': False}};"
        "slopewise.fit(path, 'price', quick).save(path + '.json');"
        "slopewise.load(path + '.json').predict(pandas.read_csv(path));"
        "print('duckdb' in sys.modules);"
        "slopewise.fit(path, 'price', quick | {'data': {'where': 'km > 9000'}});"
        "print('duckdb' in sys.modules)"
    )
    said = subprocess.check_output([sys.executable, "-c", code, tmp_path / "a.csv"], cwd=ROOT)
    assert said.split() == [b"False", b"True"]
