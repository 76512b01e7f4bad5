"""Files, headers and rows that are not data."""

import gzip
import re
from datetime import date, datetime
from decimal import Decimal

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlwt

from slopewise.core.errors import UserError
from slopewise.reading import limits

ROWS = [["town", "area", "y"], ["宁波", 89.5, 10], ["Le Mans", 120, 25], ["Bonn", 45, 40]]
ROWS += [["Bonn", 60.25, 17], ["宁波", 71, 8]]
CLEAN = "".join(",".join(map(str, row)) + "\n" for row in ROWS)
HEADER, BODY = CLEAN.split("\n", 1)
EXPECTED = {name: list(cells) for name, *cells in zip(*ROWS, strict=True)}
QUOTED = CLEAN.replace("Le Mans", '"Le Mans"')

FORMS = {
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "aligned": " " + QUOTED.replace(",", "   ").replace("\n", " \n "),
    "spaces before quotes": QUOTED.replace(",", ", ").replace("\n", "\n "),
    "BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "CR CR LF": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN.strip(),
    "end-of-file mark": CLEAN + "\x1a",
    "blank rows": CLEAN.replace("\nBonn", "\n\n   \n,,\nBonn") + ",,\n",
    "separators at line ends": CLEAN.replace("\n", ",\n"),
    "separators after rows only": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "a separator after the header only": HEADER + ",\n" + BODY,
    "padded names": CLEAN.replace("town,area,y", " town , area\xa0,y "),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "title": "Prices, by town\n\n" + CLEAN,
    "padded title": "y,,\nExported,2023-01-05,\n,,\n" + CLEAN,
    "group names": "place,figures,\n" + CLEAN,
    "names on two rows": "town,,y\n,area,\n" + BODY,
    "units row": f"{HEADER}\n,m2,EUR\n{BODY}",
    "repeated header": CLEAN.replace("Bonn,45", f"{HEADER}\nBonn,45"),
    "comments": "# made by hand\n" + CLEAN.replace("Bonn,45", "# checked\nBonn,45"),
    "footnote": CLEAN + "\nSource: the land registry, 2023\n",
    "padded footnote": CLEAN + "Source: the land registry,,\n",
    "total": CLEAN + "Total,385.75,100\n",
    "total and average": CLEAN + "合计,385.75,100\nAverage,77.15,20\n",
    "total on top": f"{HEADER}\nTotal,385.75,100\n{BODY}",
    "scores": CLEAN + "平均分,77.2,20\n",
    "statistics": CLEAN + "Class Average,77.15,20\nStd Dev,27,9\nCount,5,5\n",
    "the whole country": f"{HEADER}\n全国,385.75,100\n{BODY}",
    "all regions": CLEAN + "All regions,385.75,100\n",
    "a label above": "Response:,y,\nDate:,2020,\n" + CLEAN,
    "unlabelled total": CLEAN + ",,100\n",
    "subtotals": CLEAN.replace("Bonn,45", "Subtotal,209.5,35\nBonn,45")
    + "Subtotal,176.25,65\nGrand Total,385.75,100\n",
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_clean_table(read, form):
    assert read(FORMS[form]).cells == EXPECTED


def test_the_receipt_accounts_for_every_row(read):
    got = read(CLEAN + "Bonn,,9\nBonn,50,\nBonn,50,Ask For Price\nTotal,,109\nIn euros\n")
    assert (got.receipt["rows_read"], got.receipt["rows_used"]) == (10, 6)
    reasons = ["no target", "unreadable target", "total or average", "footnote"]
    assert got.receipt["dropped"] == dict.fromkeys(reasons, 1)
    assert [column["missing"] for column in got.receipt["columns"]] == [0, 1, 0]
    assert got.receipt["path"] == "t.csv"
    assert "'Ask For Price'" in got.said("dropped-rows")


@pytest.mark.parametrize("label", ["Average", "Total"])
def test_a_level_that_sounds_like_a_total_stays(columns, label):
    cells = ["Good", "Poor", label, "Good", label, "Poor", "Good", label] * 5
    assert columns({"x": cells}).cells["x"] == cells


@pytest.mark.parametrize("encoding", ["gbk", "utf-16", "utf-16-le"])
def test_the_encoding_is_a_setting(read, encoding):
    assert read(CLEAN.encode(encoding), encoding=encoding).cells == EXPECTED
    with pytest.raises(UserError, match=r"data\.encoding.*gbk"):
        read(CLEAN.encode(encoding))


def test_files_without_a_header(read):
    assert read(BODY, names=("town", "area", "y")).cells == EXPECTED
    assert read("a,b,c\n" + BODY, names=("town", "area", "y")).cells == EXPECTED
    got = read(BODY, "column_3")
    assert list(got.cells.values()) == list(EXPECTED.values())
    assert "no header" in got.said("layout")


def test_odd_names(read):
    got = read('a,a,,_row,"two\nlines",2020,cost $ (in $)\n1,2,3,4,5,6,7\n2,3,4,5,6,7,9\n', "2020")
    assert list(got.cells) == [
        "a",
        "a_2",
        "column_3",
        "_row_2",
        "two lines",
        "2020",
        "cost $ (in $)",
    ]
    assert read("x,_fold\n1,2\n3,4\n", " _FOLD").schema.target == "_fold_2"


def test_one_column(read):
    assert read("sale price\n1,200.5\n300\n", "sale price").cells == {"sale price": [1200.5, 300]}


def test_quotes(read):
    got = read('x,y\n"a, ""b""",1\n5" pipe,2\n"two\nlines",3\n#4,4\n')
    assert got.cells["x"] == ['a, "b"', '5" pipe', "two lines", "#4"]


@pytest.mark.parametrize(
    ("content", "settings", "message"),
    [
        ("", {}, "is empty"),
        (HEADER, {}, "no rows"),
        (CLEAN, {"target": "aera"}, "Did you mean 'area'"),
        (CLEAN, {"target": "town"}, "holds text, such as '宁波'"),
        ("x,y\n1,2023-01-05\n2,2023-01-06\n", {}, "holds dates"),
        ("x,y\n1,5\n2,5.0\n", {}, "constant"),
        ("x,y\n1,\n2,NA\n", {}, "has no values"),
        (BODY, {}, r"no header.*data\.names"),
        (BODY, {"names": ("a", "y")}, "2 names, but t.csv has 3 columns"),
        (CLEAN, {"encoding": "utf-9"}, r"data\.encoding"),
        (CLEAN, {"separator": "::"}, r"data\.separator"),
        (CLEAN.replace("Bonn,45", "Bonn,4,5"), {}, "line 4 has 4 cells"),
        (CLEAN.replace("Bonn,45", "Bonn"), {}, "line 4 has 2 cells"),
        (CLEAN + "Bonn,4", {}, "line 7 has 2 cells"),
        ("x,y\n1,2,3\n4,5,6\n", {}, "line 2 has 3 cells"),
        ('y,x\n1,a\n2,"b\n3,c\n4,d\n', {}, "line 3: a quote"),
        ('y,x\n1,"a"\n2,"b\n3,"c"\n4,"d\n', {}, "line 3: a quote"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-12], {}, "damaged"),
        (b"PK\x03\x04 and no more", {}, "workbook"),
        (b"PAR1 and no more", {}, "Parquet"),
    ],
)
def test_errors_name_the_cause(read, content, settings, message):
    with pytest.raises(UserError, match=message):
        read(content, **settings)


def test_a_missing_file_gets_the_nearest_name(read, tmp_path):
    (tmp_path / "homes.csv").touch()
    with pytest.raises(UserError, match=r"data\.path.*Did you mean 'homes\.csv'"):
        read(tmp_path / "home.csv")


def test_limits(read):
    names = ",".join(f"x{n}" for n in range(limits.MOST_FILLED_COLUMNS))
    with pytest.raises(UserError, match="5,001 columns"):
        read(f"{names},y\n{'1,' * limits.MOST_FILLED_COLUMNS}1\n")
    with pytest.raises(UserError, match="'town' has a cell longer"):
        read(CLEAN + "x" * (limits.CELL_BYTES + 1) + ",1,2\n")


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_sheets(read, tmp_path):
    path = workbook(tmp_path / "t.xlsx", notes=[["Read me"]], homes=[["Title"], [], *ROWS])
    assert read(path).cells == EXPECTED
    workbook(path, old=ROWS[:3], new=ROWS)
    with pytest.raises(UserError, match=r"'old' and 'new'.*data\.sheet"):
        read(path)
    assert read(path, sheet="New").cells == EXPECTED
    with pytest.raises(UserError, match="Did you mean 'new'"):
        read(path, sheet="neww")


def test_workbook_cells_keep_their_meaning_beside_text(read, tmp_path):
    rows = [["when", "x", "town", "y"], [date(2023, 1, 5), 1.234, "Bonn", 1]]
    rows += [["2023/1/6", "2,5", None, 2], [datetime(2023, 1, 7, 8, 30), "1.234,5", "Ulm", 4]]
    book = openpyxl.load_workbook(path := workbook(tmp_path / "t.xlsx", homes=rows))
    book["homes"].merge_cells("C2:C3")
    book.save(path)
    assert read(path).cells == {
        "when": [datetime(2023, 1, 5), datetime(2023, 1, 6), datetime(2023, 1, 7, 8, 30)],
        "x": [1.234, 2.5, 1234.5],
        "town": ["Bonn", "Bonn", "Ulm"],
        "y": [1, 2, 4],
    }


def test_xls(read, tmp_path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("homes")
    for r, row in enumerate(ROWS):
        for c, cell in enumerate(row):
            sheet.write(r, c, cell)
    book.save(tmp_path / "t.xls")
    assert read(tmp_path / "t.xls").cells == EXPECTED


def test_parquet_types(read, tmp_path):
    stored = {
        "small": (pa.array([1, None], pa.int8()), [1, None]),
        "long": (pa.array([2**62 + 1, 2**62 + 2]), [str(2**62 + 1), str(2**62 + 2)]),
        "odd": (pa.array([1.5, float("inf")]), [1.5, None]),
        "money": (pa.array([Decimal("1.10"), None]), [1.1, None]),
        "flag": (pa.array([True, False]), ["true", "false"]),
        "level": (pa.array(["a", "b"]).dictionary_encode(), ["a", "b"]),
        "area": (pa.array(["89平米", None], pa.large_string()), [89, None]),
        "day": (pa.array([date(2023, 1, 5), None]), [datetime(2023, 1, 5), None]),
        "zoned": (
            pa.array([10**9, None], pa.timestamp("ns", "UTC")),
            [datetime(1970, 1, 1, 0, 0, 1), None],
        ),
        "list": (pa.array([["a"], None]), ["['a']", None]),
        "y": (pa.array([1.5, 2.5], pa.float32()), [1.5, 2.5]),
    }
    pq.write_table(pa.table({name: pair[0] for name, pair in stored.items()}), tmp_path / "t.pq")
    assert read(tmp_path / "t.pq").cells == {name: pair[1] for name, pair in stored.items()}


def test_a_folder_is_joined_by_column_name(read, tmp_path):
    lines = CLEAN.splitlines(keepends=True)
    (tmp_path / "part-2.csv").write_text("".join(lines[:3]), encoding="utf-8")
    workbook(tmp_path / "part-10.xlsx", homes=[row[::-1] for row in [ROWS[0], *ROWS[3:]]])
    (tmp_path / "README.txt").write_text("Homes")
    assert read(tmp_path).cells == EXPECTED
    (tmp_path / "part-11.csv").write_text("town,y\nUlm,3\n")
    with pytest.raises(UserError, match=r"part-11\.csv.*'area'"):
        read(tmp_path)


def test_partition_folders_are_columns(read, tmp_path):
    pq.write_to_dataset(pa.table({"year": [2021, 2022], "y": [1, 2]}), tmp_path, ["year"])
    assert read(tmp_path).cells == {"y": [1, 2], "year": [2021, 2022]}


@pytest.mark.parametrize("again", ["age,area,y", "y,area,age"])
def test_a_second_header_in_another_order_is_refused(read, again):
    with pytest.raises(UserError, match="another order"):
        read(f"area,age,y\n50,1,150\n60,2,180\n{again}\n4,80,240\n")


@pytest.mark.parametrize(
    "text",
    [
        "name,x,y\nAnn,1,5\nBo,4,9\nCy,2,7\nDi,6,3\nMax,3,4\n",
        "model,y\n" + "".join(f"Phone {n}{' Max' * (n % 8 > 3)},{n * n % 11}\n" for n in range(16)),
        "x,y\n" + "".join(f"{2**n},{2**n}\n" for n in range(14)),
        "grade,built,y\n" + "Good,1950,7\nPoor,1951,3\n" * 15 + "Average,,9\nGood,1960,4\n",
    ],
)
def test_rows_that_only_look_like_summaries_stay(read, text):
    assert read(text).receipt["dropped"] == {}


@pytest.mark.parametrize(
    "cells",
    [
        ["Y"] * 57 + ["N"] * 3,
        [*range(52), *["N/A"] * 8],
        ["Polo"] * 50 + ["Range Rover"] * 10,
        ["low"] * 50 + ["max"] * 10,
        ["good"] * 50 + ["average"] * 10,
        ["Phone"] * 57 + ["14 Pro Max", "15 Pro Max", "16 Pro Max"],
        ["低层"] * 55 + ["最高层"] * 5,
        ["Partial", "Theft", "Total loss"] * 20,
        ["max", "avg", "mean", "attention"] * 15,
        ["Good"] * 31 + ["Average"] + ["Poor"] * 28,
    ],
)
@pytest.mark.parametrize("y", [[2, 3, 4] * 20, [0.9 + n * 7 % 11 / 1e4 for n in range(60)]])
def test_levels_that_sound_like_statistics_stay(columns, cells, y):
    """Even where they alone leave another cell empty."""
    days = [
        "" if re.search("Total|avg|mean|Average", str(c)) else n % 9 for n, c in enumerate(cells)
    ]
    assert columns({"x": cells, "days": days, "y": y}).receipt["dropped"] == {}


def test_a_header_written_as_a_comment(read):
    assert read("# x y\n1.5 2\n3 4\n5 7\n").cells == {"x": [1.5, 3, 5], "y": [2, 4, 7]}
