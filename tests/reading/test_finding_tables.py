"""A table among comments, headers of several rows, boxes and other tables."""

import random

import pytest

from slopewise.core.errors import UserError
from slopewise.core.params import DataParams
from slopewise.core.table import Memory
from slopewise.reading import ingest, lines
from slopewise.reading.fresh import open_new

from .sheets import xlsx

HEADER = ["town", "area", "y"]
BODY = [[["Bonn", "Ulm", "Kiel"][n % 3], 40.5 + n * 7 % 41, n * n % 37 + 50] for n in range(40)]
EXPECTED = {name: list(cells) for name, *cells in zip(HEADER, *BODY, strict=True)}
TABLE = [HEADER, *BODY]
OTHER = [["step", "volts", "amps", "ohms"], *([n, n / 8, n / 4, 2.5] for n in range(420))]
ALIKE = [["site", "depth", "flow"], *(["Inn", n / 8, n] for n in range(30))]
SETTINGS = [[f"setting {n}", n] for n in range(300)]


def text(rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


@pytest.fixture(params=["csv", "tsv", "padded", "xlsx"])
def save(request, tmp_path):
    def save(rows):
        if request.param == "xlsx":
            return xlsx(tmp_path / "t.xlsx", [[c if c != "" else None for c in r] for r in rows])
        if request.param == "padded":
            rows = [[*row, *[""] * (max(map(len, rows)) - len(row))] for row in rows]
        path = tmp_path / "t.txt"
        path.write_text(text(rows, "\t" if request.param == "tsv" else ","), encoding="utf-8")
        return path

    return save


def new_cells(path, schema, wanted):
    """The cells that prediction gets, by column."""
    source = open_new(path, schema, wanted, None)
    blocks = [parse() for parse in source.blocks()]
    return {
        name: [cell for block in blocks for cell in block.columns[at].to_pylist()]
        for at, name in enumerate(source.names)
        if name in wanted
    }


AROUND = {
    "a long table above": [*OTHER, ["SWEEP"], *TABLE],
    "a table below": [*TABLE, [], *OTHER],
    "a table of the same width below": [*TABLE, [], *ALIKE],
    "tables on both sides": [*ALIKE, [], *TABLE, [], *ALIKE],
    "many settings above": [*SETTINGS, [], *TABLE],
    "a look-up box above": [["Pick a town:", "", "Bonn"], [], HEADER, BODY[3], [], *TABLE],
    "a look-up box below": [*TABLE, [], HEADER, BODY[3]],
    "a box of figures above": [["", "area", "y"], ["Typical", 61, 66], [], *TABLE],
    "a box of other columns": [["y", "rate"], [55, 0.2], [70, 0.3], [], *TABLE],
    "a header on each page": [*TABLE[:4], [], HEADER, *BODY[3:38], [], HEADER, *BODY[38:]],
}


@pytest.mark.parametrize("layout", AROUND)
def test_only_the_table_is_read(read, save, layout):
    got = read(path := save(AROUND[layout]))
    assert got.cells == EXPECTED
    towns = new_cells(path, got.schema, ["town", "area"])["town"]
    assert [town for town in towns if town not in (None, "", "town")] == EXPECTED["town"]


def test_another_table_is_not_left_out_silently(read, save):
    found = read(save([*TABLE, [], *ALIKE])).findings
    assert any(f.severity == "warning" and "starts on line 43" in f.message for f in found)
    with pytest.raises(UserError, match="another table between"):
        read(save([*TABLE, [], *ALIKE, [], *TABLE]))


@pytest.mark.parametrize(
    "odd",
    [["Jena", "n/a", "?"], ["Jena", "sold", "sold"], ["Jena", "", "ask"], ["Ulm", "big", "ask"]],
)
def test_a_row_of_words_after_a_gap_ends_no_table(read, save, odd):
    assert read(save([*TABLE[:20], [], odd, *TABLE[20:]])).cells == EXPECTED


def test_a_far_header_has_its_own_separator(read):
    preamble = "".join(f"Step {n}: the level of y was checked\n" for n in range(150))
    preamble += "".join(f"gain {n} = {n}\n" for n in range(150))
    assert read(preamble + text(TABLE, ";")).cells == EXPECTED


PLOTS = [[f"P{n % 4}", 300 + n * 7 % 31, n % 5 + 0.5, 500 + n * 3 % 17, n % 7] for n in range(30)]
LOWER = ["Rain", "Yield"] * 2
STACKS = {
    "groups above": [["Plot", "2022", "", "2023", ""], ["", *LOWER]],
    "groups as numbers": [["Trial"], [], ["", 2022, "", 2023, ""], ["Plot", *LOWER]],
    "merged down": [["Plot", 2022, "", 2023, ""], ["Plot", *LOWER]],
    "pandas": [["", 2022, 2022, 2023, 2023], ["", *LOWER], ["Plot", "", "", "", ""]],
}


@pytest.mark.parametrize("stack", STACKS)
def test_a_group_tells_repeated_names_apart(read, save, stack):
    got = read(path := save([*STACKS[stack], *PLOTS]), "2023 Yield")
    names = ["Plot", "2022 Rain", "2022 Yield", "2023 Rain", "2023 Yield"]
    assert got.cells == dict(zip(names, map(list, zip(*PLOTS, strict=True)), strict=True))
    assert new_cells(path, got.schema, names[:4])["Plot"] == got.cells["Plot"]
    with pytest.raises(UserError, match=r"'Yield' is ambiguous.*'2022 Yield' and '2023 Yield'"):
        read(path, "Yield")
    # As a model from 1.0.0 knows them.
    old = new_cells(path, got.schema, ["Rain", "Rain_2"])
    assert list(map(float, filter(None, old["Rain_2"]))) == got.cells["2023 Rain"]


def test_years_below_their_group(read, save):
    path = save([["Plot", "Rain", "", "Yield", ""], ["", 2022, 2023, 2022, 2023], *PLOTS])
    assert read(path, "Yield 2023").cells["Yield 2023"] == [row[4] for row in PLOTS]
    with pytest.raises(UserError, match="ambiguous"):
        read(path, "Yield")


def test_three_header_rows(read, save):
    upper = [["", "North", "", "", "", "South", "", "", ""], ["", *["Wet", "", "Dry", ""] * 2]]
    path = save([*upper, ["Plot", *LOWER * 2], *(row + row[:0:-1] for row in PLOTS)])
    assert read(path, "South Dry Yield").cells["South Dry Yield"] == [row[1] for row in PLOTS]


def test_names_on_two_rows_in_new_rows(read, tmp_path):
    (path := tmp_path / "t.csv").write_text(text([["town", "", "y"], ["", "area", ""], *BODY]))
    assert new_cells(path, read(path).schema, ["town", "area"])["town"] == EXPECTED["town"]


@pytest.mark.parametrize("separator", [",", " "])
@pytest.mark.parametrize("order", [[0, 1, 2], [1, 2, 0]])
@pytest.mark.parametrize("mark", ["#", "# ", "##"])
def test_rows_that_are_commented_out(read, separator, order, mark):
    rows = [[row[at] for at in order] for row in TABLE]
    for at in 1, 9, 43:
        rows.insert(at, [f"{mark}{rows[5][0]}", *rows[5][1:]])
    rows.insert(20, ["# checked", "twice", "on", 3, "May"])
    assert read(text(rows, separator)).cells == EXPECTED


@pytest.mark.parametrize(
    "cells",
    [
        [f"#{1001 + n * 3}" for n in range(30)],
        ["#FF0000", "red", "blue", "red", "#00FF00"] * 6,
        ["#1 seed", *["host", "guest"] * 14, "#2 seed"],
        ["#N/A", *range(28), "####"],
    ],
)
def test_cells_that_start_with_a_hash_stay(columns, cells):
    assert columns({"x": cells}).receipt["rows_used"] == 30


def test_a_new_row_is_never_taken_for_a_comment(read, tmp_path):
    (path := tmp_path / "t.csv").write_text(text([*TABLE, ["#Ulm", 50, 60]]))
    assert new_cells(path, read(path).schema, ["town"])["town"] == [*EXPECTED["town"], "#Ulm"]


PROSE = ["# Made-up record", "#", "# y is the price of the area in each town", '# the "best']
PROSE += ["# of 12 13", "# Contact: nobody", ""]


@pytest.mark.parametrize("separator", [",", "\t", "   "])
@pytest.mark.parametrize("repeats", [1, 60])
def test_comments_in_words_above_the_table(read, tmp_path, separator, repeats):
    prose, path = "\n".join(PROSE) * repeats, tmp_path / "t.txt"
    assert read(prose + text(TABLE, separator)).cells == EXPECTED
    assert read(f"{prose}# {text(TABLE, separator)}").cells["y"] == EXPECTED["y"]
    path.write_text(prose + text(BODY, separator))
    got = read(path, names=tuple(HEADER))
    assert got.cells == EXPECTED
    assert new_cells(path, got.schema, ["town", "area"])["town"] == EXPECTED["town"]


def test_a_cell_like_the_target_is_no_header(read):
    assert read("x,,y\n1.5,y,2\n2.5,n,7\n").cells["y"] == [2, 7]


def test_a_column_named_with_a_hash(read):
    assert read("# of rooms,y\n1,2,\n3,5,\n").cells == {"# of rooms": [1, 3], "y": [2, 5]}
    table = text([["#", "kind", "y"], *([n + 1, "yn"[n % 2], n * n] for n in range(9))])
    assert list(read(table).cells) == ["#", "kind", "y"]
    assert read(table + table).receipt["rows_used"] == 18
    with pytest.raises(UserError, match="Did you mean 'kind'"):
        read(table, "kinds")


@pytest.mark.parametrize(
    ("separator", "name"), [(" ", '"{}"'), (",", '"{}"'), ("\t", "{}"), ("\t", "gene_{}")]
)
def test_row_names_as_r_writes_them(read, tmp_path, separator, name):
    rows = [[name.format(count), *row] for count, row in enumerate(BODY, 1)]
    (path := tmp_path / "t.txt").write_text(text([HEADER, *rows], separator))
    got = read(path)
    assert {name: got.cells[name] for name in HEADER} == EXPECTED
    assert got.schema["column_1"].identifier
    assert new_cells(path, got.schema, ["town", "area"])["town"] == EXPECTED["town"]


def test_decimal_commas_are_not_row_names(read):
    with pytest.raises(UserError, match="line 2 has 3 cells"):
        read("id,y\n1,2,5\n2,3,5\n3,7,25\n4,1,5\n")


@pytest.mark.usefixtures("small_blocks")
def test_ragged_rows_are_counted_and_may_be_skipped(read, tmp_path, monkeypatch):
    rows = [HEADER, *[*BODY[:7], ["Ulm", 1, 2, 3], ["Ulm", 9], *BODY[7:]] * 20]
    (path := tmp_path / "t.csv").write_text(text(rows))
    with pytest.raises(UserError, match=r"line 9 has 4 cells.* has 40 such rows.*data\.bad_lines"):
        read(path)
    got = read(path, bad_lines="skip")
    assert got.cells["y"] == EXPECTED["y"] * 20
    assert got.receipt["dropped"] == {"too many or too few cells": 40}
    with pytest.raises(UserError, match="line 9 has 4 cells"):
        new_cells(path, got.schema, ["town"])
    monkeypatch.setattr(ingest, "_MOST_RAGGED", 5)
    with pytest.raises(UserError, match="at least"):
        read(path)


def test_skipping_every_row_is_an_error(read):
    with pytest.raises(UserError, match="No row fits"):
        read("x,y\n1,2,3\n4,5,6\n", bad_lines="skip")


def test_empty_columns_do_not_count(read):
    assert read(text([[*row, *[""] * 16_381] for row in TABLE])).cells == EXPECTED
    named = [[*HEADER, *(f"Column{n}" for n in range(5_100))], *(r + [""] * 5_100 for r in BODY)]
    assert read(text(named)).cells["y"] == EXPECTED["y"]


def test_what_is_left_out_is_not_quoted_for_git(read):
    secret = "call 555-0101"
    rows = [[secret], [f"# {secret}"], *TABLE, [secret, 1, 2, 3], *BODY, [], [secret], *ALIKE]
    found = read(text(rows), bad_lines="skip").findings
    assert len(found) >= 3
    assert not any("555" in finding.message for finding in found)


def receipt_of(path):
    read = ingest.ingest(DataParams(path=str(path), target="y", bad_lines="skip"), Memory())
    return read.receipt, [y for part in read.table.parts for y in part.read()["y"].to_pylist()]


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("seed", range(4))
def test_each_row_knows_its_line(tmp_path, seed, end):
    """Each row's target is the line that it starts on."""
    extras = ["", "a,", "a,oops", '"two\nlines",{}', "# note", "a,1,2", "x,y"][: 1 + 2 * seed]
    choose, written = random.Random(seed).choice, ["Title", "", "x,y"]
    while len(written) < 700:
        written += choose(["a,{}"] * 20 + extras).format(len(written) + 1).split("\n")
    (path := tmp_path / "t.csv").write_bytes(end.join(written).encode())
    receipt, y = receipt_of(path)
    assert [receipt.line_of(row) for row in range(len(y) + 1)] == [*y, None]


def test_lines_of_a_sheet_and_past_the_limit(tmp_path, monkeypatch):
    rows = [[], [], ["x", "y"], *([1, None if line % 3 else line] for line in range(4, 40))]
    receipt, y = receipt_of(path := xlsx(tmp_path / "t.xlsx", rows))
    assert [receipt.line_of(row) for row in range(len(y))] == y
    monkeypatch.setattr(lines, "MOST_RUNS", 5)
    receipt, _ = receipt_of(path)
    assert [receipt.line_of(row) for row in range(len(y))] == y[:5] + [None] * (len(y) - 5)
