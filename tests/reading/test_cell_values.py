"""Numbers, units, dates and levels, as people spell them."""

from datetime import datetime

import pytest

from slopewise.core.errors import UserError

MANY = [str(n * 7 + 11) for n in range(40)]


@pytest.mark.parametrize(
    ("cells", "numbers", "unit"),
    [
        (["1", "+2.50", "-3e2", ".5", "3504.", " 7 "], [1, 2.5, -300, 0.5, 3504, 7], ""),
        (["0.1234567890123456789", "1e-300"], [0.1234567890123456789, 1e-300], ""),
        (["1,234.5", "12", "1,000,000"], [1234.5, 12, 1e6], ""),
        (["1.234,5", "12,25", "1.000", "2,125"], [1234.5, 12.25, 1000, 2.125], ""),
        (["1\xa0234,5", "1 000 000", "1'250"], [1234.5, 1e6, 1250], ""),
        (["0,125", "1,250", "1,5E+03"], [0.125, 1.25, 1500], ""),
        (["1,656", "896", "920"], [1656, 896, 920], ""),
        (["−3.75", "(1,200.50)", "4.5-", "１２.５"], [-3.75, -1200.5, -4.5, 12.5], ""),
        (["$215,000", "$105,000", "-$5,000", "($7,500)"], [215e3, 105e3, -5e3, -7500], "$"),
        (["USD 1200", "1300 USD", "1400"], [1200, 1300, 1400], "USD"),
        (["Rs. 5,00,000", "₹85,000", "Rs 1,20,000/-"], [5e5, 85e3, 12e4], "Rs."),
        (["1.200,- €", "950,50 €"], [1200, 950.5], "€"),
        (["45%", "7.5 %", "0"], [45, 7.5, 0], "%"),
        (["1,656 sqft", "1,329 Sq. Ft.", "2,110 sq ft"], [1656, 1329, 2110], "sqft"),
        (["59.11平米", "89㎡", "100 m²", "70平方米", "45m2"], [59.11, 89, 100, 70, 45], "平米"),
        (["21036元/平米", "18,679元/㎡"], [21036, 18679], "元/平米"),
        (["239万", "145.5万元", "约300万"], [239, 145.5, 300], "万"),
        (["2015年", "1998年", "2015年"], [2015, 1998, 2015], "年"),
        (["2015年建", "1998年建", "2001年建"], [2015, 1998, 2001], "年建"),
        (["共16层", "共6层", "共33层"], [16, 6, 33], "共 层"),
        (["4.1/5", "3.8 /5", "2.9/5"], [4.1, 3.8, 2.9], "/5"),
        (["5.5 Lakh*", "12 Lakh"], [5.5, 12], "Lakh"),
        (["1 year", "2 years", "10 yrs"], [1, 2, 10], "year"),
        (["45,000 kms", "40 kms", "28,000 kms"], [45e3, 40, 28e3], "kms"),
        (["5.5 L/100km", "7 L/100km", "6.1 L/100km"], [5.5, 7, 6.1], "L/100km"),
        (["1248 CC", "1498 cc", "null CC", "796 CC"], [1248, 1498, None, 796], "CC"),
        (["1", "NA", "None", "?", "-", "暂无数据", "#DIV/0!", ""], [1] + [None] * 7, ""),
        (["1", "inf", "2", "NaN", "1e999", "3"], [1, None, 2, None, None, 3], ""),
        (["NA", "NA", "NA"], [None] * 3, ""),
        (["", "", ""], [None] * 3, ""),
    ],
)
def test_numbers(columns, cells, numbers, unit):
    got = columns({"x": cells})
    assert (got.schema["x"].kind, got.schema["x"].unit) == ("number", unit)
    assert got.cells["x"] == numbers


@pytest.mark.parametrize(
    "cells",
    [
        ["4WD", "2WD", "4WD", "2WD"],
        ["2室1厅", "3室2厅", "2房间1卫"],
        ["1Story", "2Story", "1.5Fin", "2.5Unf"],
        ["3G", "4G", "5G", "4G"],
        ["007", "012", "345"],
        ["020", "120", "160", "190"],
        ["1234567890123456789", "1234567890123456780"],
        ["1", "2", "3", "4+"],
        ["1", "2", "2", "3", "Studio"],
        ["10-20", "20-30"],
        [f"{n}-speed" for n in range(4, 16)],
        [f"{n}{seat}" for n in range(1, 16) for seat in "AB"],
        [f"{n}/{top}" for n in range(1, 12) for top in range(12, 20)],
        ["1.2.10", "1.3.11"],
        ["低楼层 (共16层)", "高楼层 (共6层)"],
        ["None", "NA", "Stone"],
        ["=1+1", "<b>x</b>", "two words"],
    ],
)
def test_categories_keep_their_text(columns, cells):
    got = columns({"x": cells * 10})
    assert got.schema["x"].kind == "category"
    assert got.cells["x"] == cells * 10


def test_none_is_a_level_beside_empty_cells(columns):
    assert columns({"x": ["None", "", "Brick", " "]}).cells["x"] == ["None", None, "Brick", None]


def test_levels_take_their_commonest_spelling(columns):
    cells = ["PARIS ", "Paris", "Paris", "Ｐaris", "Zu\u0308rich", "Zürich", "Paris."]
    got = columns({"x": cells, "ok": ["TRUE", "true", "False", "FALSE", "True", "", "false"]})
    assert got.cells["x"] == ["Paris"] * 4 + ["Zürich"] * 2 + ["Paris."]
    assert got.cells["ok"] == ["true", "true", "false", "false", "true", None, "false"]
    assert "'Paris' and 'Paris.'" in got.said("levels")


def test_a_few_words_among_numbers_are_missing_and_named(columns):
    got = columns({"x": [*MANY, "oops", "oops", "12 or so"]})
    assert got.cells["x"] == [*map(float, MANY), None, None, None]
    assert all(part in got.said("unreadable") for part in ("x:", "3 ", "'oops'", "'12 or so'"))


def test_numbers_may_be_outnumbered_by_one_phrase(columns):
    got = columns({"x": MANY + ["Ask For Price"] * 90})
    assert got.cells["x"] == [*map(float, MANY)] + [None] * 90


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["23.4 kmpl", "17.3 km/kg"], {"x (kmpl)": [23.4, None], "x (km/kg)": [None, 17.3]}),
        (["45%", "0.3"], {"x (%)": [45, None], "x": [None, 0.3]}),
        (["1200", "900", "2 Acres"], {"x": [1200, 900, None], "x (Acres)": [None, None, 2]}),
        (["3 m2", "4 m3"], {"x (m2)": [3, None], "x (m3)": [None, 4]}),
    ],
)
def test_units_are_never_merged(columns, cells, expected):
    got = columns({"x": cells})
    assert {name: got.cells[name] for name in expected} == expected
    assert {column.name for column in got.schema.find("x", "")} == set(expected)
    assert got.said("mixed-units")


def test_a_target_of_two_units_is_refused(columns):
    with pytest.raises(UserError, match=r"mixes units: kg \(2\) and lb \(1\)"):
        columns({"y": ["5 kg", "1 lb", "7 kg"]})


@pytest.mark.parametrize(
    ("cells", "delimiter"),
    [(["1,234", "2,500"], ","), (["1.234", "2.500"], ";"), (["12.500 €", "9.900 €"], ",")],
)
def test_a_doubtful_mark_follows_the_table_or_is_asked_for(columns, cells, delimiter):
    with pytest.raises(UserError, match=r"'x'.*data\.decimal"):
        columns({"x": cells}, delimiter)
    mark = "," if "," in cells[0] else "."
    other = "." if mark == "," else ","
    whole = [float("".join(filter(str.isdigit, cell))) for cell in cells]
    assert columns({"x": cells}, delimiter, decimal=other).cells["x"] == whole
    assert columns({"x": cells, "z": [f"1{other}5", "2"]}, delimiter).cells["x"] == whole
    assert columns({"x": cells}, delimiter, decimal=mark).cells["x"] == [n / 1000 for n in whole]


def test_three_decimals_in_an_ordinary_csv_are_decimals(columns):
    assert columns({"x": ["1.234", "2.500"]}).cells["x"] == [1.234, 2.5]


def test_codes_for_no_value(columns):
    cells = {
        "x": ["-200", "-200.0", "5", "6"],
        "c": ["a", "Absent", "b", "a"],
        "y": [1, 2, 3, -200],
    }
    got = columns(cells, missing=("-200", "absent"))
    assert got.cells == {"x": [None, None, 5], "c": ["a", None, "b"], "y": [1, 2, 3]}
    assert got.receipt["dropped"] == {"no target": 1}


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        *((cell, "2023-01-25") for cell in ["2023-01-25", "2023/1/25", "2023.01.25", "25/01/2023"]),
        *((cell, "2023-01-25") for cell in ["1/25/2023", "25.01.2023", "25.01.23", "1/25/23"]),
        *((cell, "2023-01-25") for cell in ["25 Jan 2023", "25-JAN-23", "January 25th, 2023"]),
        *(
            (cell, "2023-01-25")
            for cell in ["2023年1月25日", "Wed, 25 Jan 2023", "20230125T000000"]
        ),
        *(
            (cell, "2023-09-01")
            for cell in ["2023-09", "2023年9月", "Sept 2023", "Sep-23", "9/2023"]
        ),
        ("25/12/99", "1999-12-25"),
        ("2023-01-25 14:05", "2023-01-25 14:05"),
        ("2023-01-25T14:05:09.250999Z", "2023-01-25 14:05:09.250"),
        ("2023-01-25T14:05:09+08:00", "2023-01-25 14:05:09"),
        ("1/25/2023 2:05 PM", "2023-01-25 14:05"),
        ("1/25/2023 12:05:00 AM", "2023-01-25 00:05"),
        ("2023年1月25日 下午2:05", "2023-01-25 14:05"),
        ("2023年1月25日 3时5分", "2023-01-25 03:05"),
        ("2023年1月25日3点5分7秒", "2023-01-25 03:05:07"),
        ("Tue Dec 16 2014 12:30:00 GMT-0800 (PST)", "2014-12-16 12:30"),
    ],
)
def test_dates(columns, cell, expected):
    got = columns({"x": [cell, "暂无数据", "0000-00-00", cell]})
    moment = datetime.fromisoformat(expected)
    assert got.cells["x"] == [moment, None, None, moment]


def test_a_doubtful_date_follows_the_table_or_is_asked_for(columns):
    cells = {"x": ["01/02/2023", "03/04/2023"]}
    with pytest.raises(UserError, match=r"'01/02/2023'.*data\.dayfirst"):
        columns(cells)
    assert columns(cells, dayfirst=True).cells["x"][0] == datetime(2023, 2, 1)
    assert columns(cells, dayfirst=False).cells["x"][0] == datetime(2023, 1, 2)
    assert columns(cells | {"z": ["31/01/2023", ""]}).cells["x"][0] == datetime(2023, 2, 1)
    with pytest.raises(UserError, match="day first and with the month first"):
        columns({"x": ["31/01/2023", "01/31/2023", "01/02/2023"]})


def test_two_digit_years_may_come_first(columns):
    got = columns({"x": ["23/01/01", "23/02/15", "22/12/31"]})
    assert got.cells["x"] == [datetime(2023, 1, 1), datetime(2023, 2, 15), datetime(2022, 12, 31)]


def test_numbers_are_dates_only_with_a_reason(columns):
    serials, days = ["44931", "44932.5"], [datetime(2023, 1, 5), datetime(2023, 1, 6, 12)]
    got = columns({"sale date": serials, "日期": ["20230105", "20230106"], "n": ["44931", "45000"]})
    assert got.cells["sale date"] == days
    assert got.cells["日期"] == [days[0], datetime(2023, 1, 6)]
    assert got.cells["n"] == [44931, 45000]
    assert "n is read as numbers, but" in got.said("dates")
    assert columns({"x": ["2023-01-05", serials[1]]}).cells["x"] == days


@pytest.mark.parametrize("form", ["{}号线", "中山路{}号", "宝马{}", "万科城{}期"])
def test_names_that_hold_a_number_are_categories(columns, form):
    assert columns({"x": [form.format(n % 15) for n in range(90)]}).schema["x"].kind == "category"


@pytest.mark.parametrize("form", ["(共{}层)", "({} reviews)", "新车含税价{}万", "面积{}"])
def test_words_around_a_measurement(columns, form):
    assert columns({"x": [form.format(n) for n in range(40)]}).cells["x"] == list(range(40))


@pytest.mark.parametrize(
    "cells", [["149300元", "172000元", "16.0", "151000元"], ["5 mW", "7 MW", "6 mW", "8 MW"] * 3]
)
def test_a_target_in_units_far_apart_is_refused(columns, cells):
    with pytest.raises(UserError, match=r"data\.target"):
        columns({"x": [n % 3 for n in range(len(cells))], "y": cells})


def test_a_stray_bare_number_takes_the_columns_scale(columns):
    cells = [f"{100 + n}万" for n in range(60)] + ["160"]
    assert columns({"x": cells}).cells["x"] == list(range(100, 161))


def test_thousands_points_in_one_column_settle_the_others(columns):
    got = columns(
        {"km": ["131.000 km", "17.000 km", "9.500 km"], "y": ["647 €", "33.050 €", "850 €"]}
    )
    assert got.cells == {"km": [131_000, 17_000, 9500], "y": [647, 33_050, 850]}


@pytest.mark.parametrize("name", ["行驶时间", "sales to date"])
def test_an_amount_is_no_date(columns, name):
    assert columns({name: [20_000, 41_000, 60_000]}).schema[name].kind == "number"
