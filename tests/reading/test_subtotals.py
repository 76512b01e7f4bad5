"""Subtotals and column numbers, as yearbooks have them, and real rows that resemble them."""

import numpy as np
import pytest

HEADER = ["name", "area", "sold", "price", "sales"]
REGIONS = ["华北", "东北", "华东", "中南", "西南", "西北"]


def shops(count=30, seed=0):
    random = np.random.default_rng(seed)
    area, sold = random.integers(50, 300, count), random.integers(100, 900, count)
    price = random.uniform(20, 50, count).round(1)
    names = [f"shop {chr(97 + n % 26)}{chr(97 + n // 26 % 26)}" for n in range(count)]
    return [list(row) for row in zip(names, area, sold, price, (price * sold).round(), strict=True)]


def total(label, rows):
    area, sold, sales = (sum(row[at] for row in rows) for at in (1, 2, 4))
    return [label, area, sold, round(sales / sold, 1), sales]


def above(labels, groups):
    pairs = zip(labels, groups, strict=False)
    return [row for label, group in pairs for row in (total(label, group), *group)]


def text(rows):
    return "".join(",".join(map(str, row)) + "\n" for row in [HEADER, *rows])


SHOPS = shops()
GROUPS = np.split(np.array(SHOPS, object), [5, 8, 15, 16, 24])
THIRDS = [total(name, SHOPS[at : at + 10]) for name, at in (("东", 0), ("中", 10), ("西", 20))]
LAYOUTS = {
    "labelled above": above(["小计"] * 6, GROUPS),
    "labelled below": [row for group in GROUPS for row in (*group, total("小计", group))],
    "labelled regions": [total("合计", SHOPS), *above([f"{r}小计" for r in REGIONS], GROUPS)],
    "some labelled": [*SHOPS[:15], *above(["Subtotal"] * 2, [SHOPS[15:24], SHOPS[24:]])],
    "regions": above(REGIONS, GROUPS),
    "regions below": above(REGIONS, [group[::-1] for group in GROUPS[::-1]])[::-1],
    "the country first": [total("全国", SHOPS), *above(REGIONS, GROUPS)],
    "the country last": [*above(REGIONS, GROUPS), total("全国", SHOPS)],
    "three levels": [
        *(total("全国", SHOPS), total("北方", SHOPS[:15]), *above(REGIONS[:3], GROUPS[:3])),
        *(total("南方", SHOPS[15:]), *above(REGIONS[3:], GROUPS[3:])),
    ],
    "rows in no group": [
        total("全国", SHOPS),
        *SHOPS[:2],
        *above(REGIONS, [SHOPS[2:5], *GROUPS[1:]]),
    ],
    "thirds first": [total("全国", SHOPS), *THIRDS, *SHOPS],
    "thirds last": [total("全国", SHOPS), *SHOPS, *THIRDS],
    "a total of more than is listed": [total("总计", shops(31)), *SHOPS],
}


@pytest.mark.parametrize("target", ["price", "sales"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_subtotals_are_left_out(read, layout, target):
    got = read(text(LAYOUTS[layout]), target)
    assert got.cells == read(text(SHOPS), target).cells
    assert got.receipt["dropped"] == {"total or average": len(LAYOUTS[layout]) - len(SHOPS)}


@pytest.mark.parametrize("layout", ["labelled regions", "the country first", "thirds first"])
def test_a_row_with_no_target_is_still_part_of_its_sum(read, layout):
    rows = [[*row[:3], "" if row[0] == "shop da" else row[3], row[4]] for row in LAYOUTS[layout]]
    assert read(text(rows), "price").cells == read(text(SHOPS[:3] + SHOPS[4:]), "price").cells


def test_labelled_subtotals_in_a_long_file(read):
    rows = shops(6000)
    groups = [rows[at : at + 6] for at in range(0, 6000, 6)]
    assert read(text(above(["小计"] * 1000, groups)), "price").receipt["rows_used"] == 6000


@pytest.mark.parametrize("at", [0, 2, 12, 27, 29])
@pytest.mark.parametrize("name", ["Total", "Average", "Acme Total"])
def test_a_real_row_named_like_a_total_stays(read, name, at):
    rows = [[name, *row[1:]] if place == at else row for place, row in enumerate(SHOPS)]
    assert read(text(rows), "price").receipt["dropped"] == {}
    groups = [rows[start : start + 6] for start in range(0, 30, 6)]
    assert read(text(above(["小计"] * 5, groups)), "price").cells == read(text(rows), "price").cells


FIBONACCI = [round(1.618034**n / 5**0.5) for n in range(2, 26)]


@pytest.mark.parametrize(
    "x",
    [
        [1, 2, 3] * 8,
        [60, 10, 20, 30] * 6,
        [n * dose for n in (7, 11, 13, 17, 19, 23, 29, 31) for dose in (1, 2, 3)],
        [n // 2 * 17 + 5 for n in range(24)],
        FIBONACCI,
        [2**n for n in range(24)],
    ],
)
def test_real_rows_that_add_up_stay(columns, x):
    cells = {"kind": ["Partial", "Theft", "Full"] * 8, "x": x, "twice": [2 * n for n in x]}
    assert columns(cells).receipt["dropped"] == {}


def test_a_level_whose_code_adds_up_stays(columns):
    cells = {"loss": ["Partial", "Theft", "Total"] * 8, "code": [1, 2, 3] * 8}
    assert columns(cells).receipt["dropped"] == {}


@pytest.mark.parametrize(
    "row",
    [
        ["甲", 1, 2, 3, 4],
        ["栏次", "(1)", "(2)", "(3)", "(4)"],
        ["栏  次", -6, -7, -8, -9],
        ["甲", "乙", 1, 2, "3=1×2"],
        ["", "（1）", "（2）", "（3）", "（4）"],
        ["(1)", "(2)", "(3)", "(4)", "(5)"],
    ],
)
def test_the_row_that_numbers_the_columns_is_left_out(read, row):
    got = read(text([row, *SHOPS[:20], HEADER, row, *SHOPS[20:]]), "price")
    assert got.cells == read(text(SHOPS), "price").cells
    assert got.receipt["dropped"] == {"column numbers": 2, "repeated header": 1}
    assert read(text([row, *LAYOUTS["the country first"]]), "price").cells == got.cells


@pytest.mark.parametrize(
    "rows",
    [
        [["Ann", 1, 2, 3, 4]],
        [["甲", 1, 2, 3, 5]],
        [["甲", 1, 2, 3, 4], ["乙", 4, 2, 3, 1]],
        [["甲", 1, 2, 3, 4], ["甲", 2, 2, 5, 1]],
        [["Ann", "(1)", "(2)", "(3)", "(4)"], ["Bo", "(7)", "(2)", "(5)", "(12)"]],
    ],
)
def test_a_real_row_that_counts_stays(read, rows):
    assert read(text([*rows, *SHOPS]), "price").receipt["dropped"] == {}


def test_the_largest_pack_is_no_total_of_the_smaller_ones(read):
    prices = {f"brand {at}": 1.2 + 1.7 * at for at in range(6)}
    rows = [
        f"{brand},{size},{size * each:.1f},{4 + size % 7 / 10}"
        for brand, each in prices.items()
        for size in (5, 10, 15, 20, 50)
    ]
    assert not read("\n".join(["brand,pack,price,y", *rows])).receipt["dropped"]
