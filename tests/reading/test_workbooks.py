"""What a sheet holds beside its values: merges, formats, formulas and stray cells."""

import re
from dataclasses import replace

import pytest

from slopewise.core.errors import UserError
from slopewise.reading.fresh import open_new

from .sheets import empty_cells, empty_rows, ods, rewritten, xlsx

X, Y = [n * 7 % 23 for n in range(30)], [n * n % 31 + 2 for n in range(30)]
ROWS = [["x", "y"], *map(list, zip(X, Y, strict=True))]
EXPECTED = {"x": X, "y": Y}
SHEET = "xl/worksheets/sheet1.xml"


def test_ods_merges_and_percentages(read, tmp_path):
    merged = (
        '<table:table-cell office:value-type="string" table:number-rows-spanned="2">'
        "<text:p>Bonn</text:p></table:table-cell>"
    )
    share = '<table:table-cell office:value-type="percentage" office:value="0.14"/>'
    rows = [["town", "share", "y"], [merged, share, 1], ["<table:covered-table-cell/>", "7%", 2]]
    path = ods(tmp_path / "t.ods", [empty_rows(2), *([None, *row] for row in rows)])
    assert read(path).cells == {"town": ["Bonn", "Bonn"], "share": [14, 7], "y": [1, 2]}


def test_a_percentage_is_read_as_it_is_shown(read, tmp_path):
    rows = [["share", "y"], [0.14, 1], [0.01234, 2], ["7%", 4], [1, 5], [12, 7]]
    formats = {"A2": "0%", "A3": "0.0%;[Red]-0.0%", "A5": "0.00%", "A6": '0"%"'}
    got = read(path := xlsx(tmp_path / "t.xlsx", rows, formats=formats))
    assert got.cells["share"] == [14, 1.234, 7, 100, 12]
    plain = read("share,y\n0.2,1\n0.5,2\n").schema
    old = replace(plain, layout=replace(plain.layout, shown_percents=False))
    block = next(open_new(path, old, ["share"], None).blocks())()
    assert block.columns[0].to_pylist()[:2] == ["0.14", "0.01234"]


@pytest.mark.parametrize("column", ["A", "B"])
@pytest.mark.parametrize("first", [2, 20])
def test_formulas_with_no_stored_result(read, tmp_path, column, first):
    cells = {f"{column}{row}": "=1+ROW()" for row in range(first, 32)}
    with pytest.raises(UserError, match=rf"\({column}\).*no stored result. Open .* and save it"):
        read(xlsx(tmp_path / "t.xlsx", ROWS, cells=cells))


def with_results(path, result):
    return rewritten(path, SHEET, lambda xml: re.sub(rb"<v ?/>|<v></v>", result, xml))


def test_formulas_whose_results_are_stored_or_not_needed(read, tmp_path):
    path = xlsx(tmp_path / "t.xlsx", [*ROWS, ["Total", "=SUM(B2:B31)"]])
    assert read(path).cells == EXPECTED
    cells = {f"A{row}": "=3" for row in range(2, 32)}
    assert read(with_results(xlsx(path, ROWS, cells=cells), b"<v>3</v>")).cells["x"] == [3] * 30
    # As XlsxWriter saves them.
    with pytest.raises(UserError, match="no stored result"):
        read(with_results(xlsx(path, ROWS, cells=cells), b"<v>0</v>"))


def test_ods_formulas_with_no_stored_result(read, tmp_path):
    formula = '<table:table-cell table:formula="of:=1+1"/>'
    with pytest.raises(UserError, match=r"'y'.*no stored result"):
        read(ods(tmp_path / "t.ods", [["x", "y"], *([x, formula] for x in X)]))


@pytest.mark.parametrize("address", ["XFD1048576", "CQ1048576"])
def test_a_far_cell_is_refused_before_it_takes_the_memory(read, tmp_path, address):
    path = xlsx(tmp_path / "t.xlsx", ROWS, cells={address: "x"})
    # Not every program writes the sheet's size.
    rewritten(path, SHEET, lambda xml: re.sub(rb"<dimension[^>]*>", b"", xml))
    with pytest.raises(UserError, match=f"row 1,048,576 and column {address[:-7]}. Delete"):
        read(path)


@pytest.mark.parametrize("target", [b"worksheets/sheet1.xml", b"/xl/worksheets/sheet1.xml"])
def test_a_sheet_is_found_by_either_kind_of_link(read, tmp_path, target):
    path = xlsx(tmp_path / "t.xlsx", ROWS, cells={"XFD1048576": "x"})
    links = "xl/_rels/workbook.xml.rels"
    rewritten(path, links, lambda xml: re.sub(rb'[^"]*sheet1.xml', target, xml))
    with pytest.raises(UserError, match="far from the others"):
        read(path)


@pytest.mark.parametrize("part", [SHEET, "xl/workbook.xml", "xl/styles.xml"])
def test_a_damaged_workbook(read, tmp_path, part):
    path = rewritten(xlsx(tmp_path / "t.xlsx", ROWS), part, lambda xml: xml[: len(xml) // 2])
    with pytest.raises(UserError, match="cannot be read as a workbook"):
        read(path)


def test_a_far_cell_in_ods(read, tmp_path):
    with pytest.raises(UserError, match="row 900,032 and column CR"):
        read(ods(tmp_path / "t.ods", [*ROWS, empty_rows(900_000), [empty_cells(95), "x"]]))


def test_far_cells_that_do_no_harm(read, tmp_path):
    path = tmp_path / "t.xlsx"
    assert read(xlsx(path, ROWS, formats={"XFD1048576": "0.0"})).cells == EXPECTED
    assert read(xlsx(path, ROWS, cells={"XFD40": "x"})).cells == EXPECTED
    assert read(xlsx(path, ROWS, cells={"F5000": "x"})).cells == EXPECTED
    got = read(xlsx(path, ROWS, notes={"A1": "Notes", "XFD1048576": "x"}))
    assert got.cells == EXPECTED
    assert "'Notes'" in got.said("layout")
