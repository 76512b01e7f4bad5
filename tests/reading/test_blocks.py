"""Files of many blocks: late rows count, and threads change nothing."""

from datetime import datetime

import pyarrow.parquet as pq
import pytest

from slopewise.core.errors import UserError
from slopewise.reading.files.parsing import Parser

pytestmark = pytest.mark.usefixtures("small_blocks")
EARLY = 600


@pytest.mark.parametrize(
    ("early", "late", "first", "last"),
    [
        ("2", ["2.6"], 2, 2.6),
        ("2", ["oops"], 2, None),
        ("", ["red"], None, "red"),
        ("1", ["red"] * 200, "1", "red"),
        ("12345", ["01234"], "12345", "01234"),
        ("1.250", ["2,5"], 1250, 2.5),
        ("1,250", ["2,5"], 1.25, 2.5),
        ("01/02/2023", ["31/01/2023"], datetime(2023, 2, 1), datetime(2023, 1, 31)),
        ("01/02/2023", ["01/31/2023"], datetime(2023, 1, 2), datetime(2023, 1, 31)),
        ("Paris", ["PARIS"], "Paris", "Paris"),
        ("5 kg", ["7 lb"], 5, None),
    ],
)
def test_a_late_cell_decides_for_all_rows(columns, early, late, first, last):
    got = columns({"x": [early] * EARLY + late})
    cells = got.table.column(0).to_pylist()
    assert (cells[0], cells[-1], len(cells)) == (first, last, EARLY + len(late))
    assert len(got.parts) > 2


def test_a_clean_file_is_parsed_once(columns, monkeypatch):
    lines, parse = [], Parser.parse
    monkeypatch.setattr(
        Parser, "parse", lambda self, chunk: lines.append(chunk.line) or parse(self, chunk)
    )
    columns({"x": [row / 8 for row in range(EARLY)], "c": ["a", "b", "c"] * (EARLY // 3)})
    assert len(lines) == len(set(lines)) > 2


def test_parts_are_bounded_never_empty_and_the_same_on_any_threads(columns, monkeypatch):
    # Long rows first, so that later blocks of as many bytes hold more rows.
    cells = {"x": ["a" * 50] * 1000 + ["b"] * 2000, "y": [""] * 400 + list(range(2600))}
    written = []
    for threads in "13":
        monkeypatch.setenv("SLOPEWISE_THREADS", threads)
        got = columns(cells)
        written.append([part.read_bytes() for part in got.parts])
    assert written[0] == written[1]
    assert got.cells["y"] == list(range(2600))
    assert all(0 < 2 * pq.read_metadata(part).num_rows <= 1.25 * 300 for part in got.parts)


@pytest.mark.parametrize("stray", ["", '5" pipe,0\n'])
def test_line_breaks_in_cells_survive_the_cuts(read, stray):
    rows = "".join(f'{stray}"a,1\n""b"",2\n",{row + 1}\n' for row in range(EARLY))
    got = read("x,y\n" + rows)
    assert [y for y in got.cells["y"] if y] == list(range(1, EARLY + 1))


def test_late_faults_name_their_line(read):
    rows = "x,y\n" + "".join(f"a,{row}\n" for row in range(3000))
    with pytest.raises(UserError, match="line 3,002 has 3 cells"):
        read(rows + "a,1,2\na,3\n")
    with pytest.raises(UserError, match=r"data\.encoding"):
        read(rows.encode() + b"\xff,1\n")


def test_the_total_of_a_long_file_is_left_out(read):
    rows = "".join(f"{'ab'[row % 2]},{row}\n" for row in range(EARLY))
    assert read(f"x,y\n{rows}Total,{sum(range(EARLY))}\n").cells["y"] == list(range(EARLY))
