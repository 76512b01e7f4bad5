"""One quantity on several scales, and numbers with a bound or a flag."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from slopewise.core.errors import UserError

PLAIN = [f"{5 + n * 0.3:.1f}" for n in range(40)]


@pytest.mark.parametrize("name", ["x", "y"])
@pytest.mark.parametrize(
    ("cells", "numbers", "unit"),
    [
        (["2.9K", "5.2M", "640K"], [2.9, 5200, 640], "K"),
        (["2.9k", "850", "64k", "1.1B"], [2.9, 0.85, 64, 1.1e6], "k"),
        (["2.9k", "1.2m", "640k", "12"], [2.9, 1200, 640, 0.012], "k"),
        (["1.2万+", "8000", "3万"], [1.2, 0.8, 3], "万"),
        (["1.2万", "8000", "3万"], [1.2, 0.8, 3], "万"),
        (["1.2w", "8000", "9,500"], [12_000, 8000, 9500], ""),
        (["950万", "1.2亿", "3千万", "80万"], [950, 12_000, 3000, 80], "万"),
        (["1.2万公里", "8000公里", "3万公里"], [1.2, 0.8, 3], "万公里"),
        (["1.2万/月", "8000元/月", "9500元/月"], [12_000, 8000, 9500], "元/月"),
        (["5 Lakh", "1 Crore", "7 Lac", "₹85,000"], [5, 100, 7, 0.85], "Lakh"),
        (["45 L", "1.2 Cr", "80 L"], [45, 120, 80], "L"),
        (["$900", "$950", "$1.2M"], [900, 950, 1.2e6], "$"),
        (["£900k", "£1.2m", "£3m"], [0.9, 1.2, 3], "£ m"),
        (["800 million", "1.5 billion", "20 million"], [800, 1500, 20], "million"),
        (["12K views", "1.5M views", "950 views", "3K views"], [12, 1500, 0.95, 3], "K views"),
        (["70%", "0.89", "92%", "0.12", "5%", "1"], [70, 89, 92, 12, 5, 100], "%"),
        (["1:36.878", "1:05.2", "58.25"], [96.878, 65.2, 58.25], "s"),
        (["59:30", "1:02:15", "48:00"], [3570, 3735, 2880], "s"),
        (["3:45", "4:02", "2:58"], [225, 242, 178], "s"),
        (["26:03:04", "0:00:59", "-1:00:00"], [93_784, 59, -3600], "s"),
        (
            ["2h 50m", "19h", "45m", "1小时30分", "PT1M5.5S"],
            [10_200, 68_400, 2700, 5400, 65.5],
            "s",
        ),
        (["1 day, 2:00:00", "0 days 00:01:30.5", "-1 days +23:00:00"], [93_600, 90.5, -3600], "s"),
        (["08:15", "13:45", "23:10"], [495, 825, 1390], "min"),
        (["12:05 AM", "2:05 pm", "下午3:00"], [300, 50_700, 54_000], "s"),
    ],
)
def test_one_quantity_is_one_column(columns, name, cells, numbers, unit):
    got = columns({"z": [n % 2 for n in range(len(cells))], name: cells})
    assert [column.unit for column in got.schema.find(name, "")] == [unit]
    assert_allclose(got.cells[name], numbers, rtol=1e-15)
    assert name in got.said("unit")


@pytest.mark.parametrize(
    ("one", "other"),
    [("{}K", "{}m"), ("{}0 K", "{} kW"), ("{} M", "{} KM"), ("{}万", "{}"), ("${}K", "€{}M")],
)
def test_only_multipliers_of_one_unit_merge(columns, one, other):
    sizes = list(range(20, 50))
    got = columns({"x": [form.format(n) for form in (one, other) for n in sizes]})
    first, second = (got.table[column.name].drop_null() for column in got.schema.find("x", ""))
    assert len(first) == len(second) == len(sizes)


def test_litres_are_not_lakhs(columns):
    assert columns({"x": ["1.5 L", "2 L", "1.6", "3.2 L", "0.9 L"]}).cells["x"][:3] == [1.5, 2, 1.6]


def test_a_split_name_is_answered_with_the_new_one(columns):
    schema = columns({"km": ["1.2万", "8000", "3万"]}).schema
    with pytest.raises(UserError, match=r"features\.drop: .*'km \(万\)'.* Write 'km'"):
        schema.find("km (万)", "features.drop")


@pytest.mark.parametrize(
    "cells",
    [
        ["2K", "4K", "4K", "1080"],
        ["08:00", "16:00", "00:00"],
        [f"{hour:02}:{half}" for hour in range(24) for half in ("00", "30")],
        ["1:10", "1:20", "1:50"],
        ["< 1 year", "2 years", "3 years", "10+ years"],
        ["<18", "18-40", ">40"],
        ["1", "2", "2b", "3", "3c"],
    ],
)
def test_a_few_names_that_repeat_stay_levels(columns, cells):
    assert columns({"x": cells * 10}).cells["x"] == cells * 10


@pytest.mark.parametrize(("cell", "bound"), [("<0.1", 0.1), ("≤ 2", 2), (">=50", 50), ("90+", 90)])
def test_a_bound_is_read_as_its_number(columns, cell, bound):
    got = columns({"x": PLAIN + [cell] * 60, "y": [cell] * 60 + PLAIN})
    assert got.cells["x"] == [*map(float, PLAIN)] + [bound] * 60
    assert got.cells["y"] == [bound] * 60 + [*map(float, PLAIN)]
    assert "y: 60 cells" in got.said("capped-target")
    assert "x: 60 cells" in got.said("bounds")


def test_a_bound_keeps_its_unit_and_may_be_called_missing(columns):
    cells = {"x": ["<0,5 mg/L", "1,2 mg/L", "0,7 mg/L", "3,4 mg/L"]}
    assert columns(cells).cells["x"] == [0.5, 1.2, 0.7, 3.4]
    assert columns(cells, missing=("<0,5 mg/L",)).cells["x"] == [None, 1.2, 0.7, 3.4]


@pytest.mark.parametrize("flags", [[" p", " b", " ep"], [" e"], ["r", "E"], ["†", " [2]", " (p)"]])
@pytest.mark.parametrize("step", [2, 15])
def test_flags_are_set_aside(columns, flags, step):
    cells = [cell + flags[n % len(flags)] * (n % step == 1) for n, cell in enumerate(PLAIN)]
    got = columns({"x": [*cells, ":", "7"], "y": [*cells, "7", ": c"]})
    assert got.cells == {"x": [*map(float, PLAIN), None], "y": [*map(float, PLAIN), 7]}
    assert got.schema["y"].unit == got.said("unreadable") == ""
    assert "y:" in got.said("flags")


def test_a_flag_may_follow_a_unit(columns):
    cells = [f"{cell}%" + " p" * (n % 5 == 0) for n, cell in enumerate(PLAIN)]
    assert columns({"x": PLAIN, "y": cells}).cells["y"] == [*map(float, PLAIN)]


@pytest.mark.parametrize("seed", range(5))
def test_random_amounts_read_back(columns, seed):
    amounts = np.exp(np.random.default_rng(seed).uniform(5, 18, 200)).round()
    cells = [
        f"{n / 1e6}M" if n >= 1e6 else f"{n / 1e3:.4f}K" if n >= 1e3 else f"{n:.0f}"
        for n in amounts
    ]
    got = columns({"x": cells})
    size = {"K": 1e3, "M": 1e6}[got.schema["x"].unit]
    assert_allclose(np.multiply(got.cells["x"], size), amounts)


@pytest.mark.parametrize("is_target", [False, True])
@pytest.mark.parametrize(
    ("name", "cells", "numbers", "unit"),
    [
        ("总价(万)", ["7295", "1.09亿", "860"], [7295, 10_900, 860], "万"),
        ("总价（万元）", ["7295", "1.5亿", "2亿"], [0.7295, 1.5, 2], "亿"),
        ("总价/万元", ["160", "150万", "170", "90万"], [160, 150, 170, 90], "万元"),
        ("总价(万)", ["160", "150万", "85万", "9000元"], [160, 150, 85, 0.9], "万"),
        ("fee (in thousands)", ["950", "1.2M", "40"], [950, 1200, 40], "thousands"),
        ("播放(万)", ["8000", "1.2万", "3万"], [0.8, 1.2, 3], "万"),
        ("里程", ["8000", "1.2万公里", "3万公里"], [0.8, 1.2, 3], "万公里"),
        ("月薪", ["18000", "1.2万元", "3万元"], [1.8, 1.2, 3], "万元"),
        ("月薪", ["8000元/月", "7000", "9000元/月", "1.2万/月"], [8e3, 7e3, 9e3, 12e3], "元/月"),
    ],
)
def test_bare_numbers_join_the_others(columns, name, cells, numbers, unit, is_target):
    cells = {"z": [n % 2 for n in range(len(cells))], name: cells}
    got = columns(cells, target=name if is_target else "y")
    assert got.schema[name].unit == unit
    assert_allclose(got.cells[name], numbers)


@pytest.mark.parametrize(
    ("name", "others", "units"),
    [
        ("总价", ["1.09亿", "1.2亿"], r"no unit \(4\) and 亿 \(2\)"),
        ("播放(万)", ["1.2万", "300万"], r"no unit \(4\) and 万 \(2\)"),
        ("月薪", ["26万/年", "9万/年"], r"no unit \(4\) and 万/年 \(2\)"),
        ("月薪", ["26万/年", "96000元/年"], r"no unit \(4\) and \S+/年 \(2\)"),
        ("月薪", ["0.31万美元", "2万美元"], r"no unit \(4\) and 万美元 \(2\)"),
        (
            "月薪",
            ["2万以上"] * 2 + ["3千以下"] * 3,
            r"no unit \(4\), 千以下 \(3\) and 万以上 \(2\)",
        ),
    ],
)
def test_bare_numbers_stay_apart(columns, name, others, units):
    cells = ["8400", "7295", "3500", "9900", *others]
    with pytest.raises(UserError, match=f"mixes units: {units}"):
        columns({"z": [n % 2 for n in range(len(cells))], name: cells}, target=name)
    got = columns({name: cells})
    filled = [got.table[each.name].drop_null() for each in got.schema.find(name, "")]
    assert filled[0].to_pylist() == [8400, 7295, 3500, 9900]
    assert sum(map(len, filled)) == len(cells)


def test_dollars_are_not_yuan(columns):
    with pytest.raises(UserError, match=r"mixes units: 万 \(3\) and 万美元 \(2\)"):
        columns({"x": [4, 2, 7, 1, 9], "y": ["3万", "2万", "1.5亿", "1万美元", "4万美元"]})
