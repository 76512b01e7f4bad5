"""Every format that the manual names gives the same table, to train on and to predict."""

import bz2
import gzip
import io
import json
import lzma
import pickle
import sqlite3
import struct
import subprocess
import sys
import tarfile
import zipfile
from dataclasses import replace
from datetime import datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlwt

import slopewise
from slopewise.core.errors import UserError
from slopewise.predicting.files import predict_file
from slopewise.reading.files import jsonl, parquet
from slopewise.reading.fresh import open_new

from .sheets import ods, xlsx

AREA = np.arange(40) * 7 % 23 + 40.5
TOWN = ["宁波", "Le Mans", "Bonn", "Bonn"] * 10
FRAME = pd.DataFrame({"town": TOWN, "area": AREA, "y": 3 * AREA + 5 * np.isin(TOWN, "Bonn")})
ROWS = [list(FRAME), *FRAME.to_numpy().tolist()]
EXPECTED = FRAME.to_dict("list")
CSV = FRAME.to_csv(index=False).encode()
LINES = FRAME.to_json(orient="records", lines=True).encode()


def zipped(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def xls(path):
    sheet = (book := xlwt.Workbook()).add_sheet("homes")
    for (row, column), cell in np.ndenumerate(np.array(ROWS, object)):
        sheet.write(row, column, cell)
    book.save(path)


def folder(path):
    path.mkdir()
    FRAME[:25].to_parquet(path / "a.parquet.gzip", compression="gzip")
    FRAME[25:].to_parquet(path / "b.parquet.gzip", compression="gzip")


FORMATS = {
    "t.csv": CSV,
    "t.tsv": CSV.replace(b",", b"\t"),
    "t.csv.gz": gzip.compress(CSV),
    "t.csv.bz2": bz2.compress(CSV),
    "t.csv.xz": lzma.compress(CSV),
    "t.csv.zip": zipped({"t.csv": CSV}),
    "mac.zip": zipped({"d/t.csv": CSV, "d/README.txt": "Homes", "__MACOSX/d/._t.csv": "\0"}),
    "t.jsonl": LINES,
    "windows.ndjson": b"\xef\xbb\xbf" + LINES.replace(b"\n", b"\r\n\r\n"),
    "t.jsonl.gz": gzip.compress(LINES),
    "t.dta": lambda path: FRAME.to_stata(path, write_index=False, version=118),
    "t.parquet": FRAME.to_parquet,
    "t.xlsx": lambda path: xlsx(path, ROWS),
    "t.xls": xls,
    "t.ods": lambda path: ods(path, ROWS),
    "parts": folder,
}


def saved(path, content):
    path.write_bytes(content) if isinstance(content, bytes) else content(path)
    return path


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "ols.json"
    slopewise.fit(FRAME, "y", {"curves": {"enabled": False}}).save(path, "ols")
    return path


@pytest.mark.parametrize("name", FORMATS)
def test_each_format_is_read_and_predicted(read, model, tmp_path, name):
    path = saved(tmp_path / name, FORMATS[name])
    assert read(path).cells == EXPECTED
    predict_file(model, path, out := tmp_path / "out.csv")
    np.testing.assert_allclose(pd.read_csv(out)["prediction"], FRAME["y"])


def tar(path):
    with tarfile.open(path, "w:gz") as archive:
        archive.addfile(tarfile.TarInfo("t.csv"))


def database(path):
    FRAME.to_sql("homes", connection := sqlite3.connect(path))
    connection.close()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"$FL2@(#) IBM SPSS STATISTICS\0\0", "an SPSS file, which slopewise does not read"),
        (gzip.compress(b"X\n\0\0\0\x03\0\x04"), "an R data file"),
        (pickle.dumps(FRAME), "pickle"),
        (lambda path: pa.ipc.new_file(str(path), pa.schema({"y": pa.int8()})).close(), "Feather"),
        (database, "SQLite"),
        (b"%PDF-1.7\n", "PDF"),
        (FRAME.to_html().encode(), "web page"),
        (FRAME.to_json().encode(), "JSON document"),
        (FRAME.to_json(orient="records").encode(), "JSON document"),
        (FRAME.to_json(orient="split", indent=2).encode(), "JSON document"),
        (FRAME.to_json(orient="table").encode(), "JSON document"),
        (zipped({"word/document.xml": ""}), "Word"),
        (zipped({"train.csv": CSV, "test.csv": CSV}), "'train.csv' and 'test.csv'.*Unpack"),
        (zipped({"t.parquet": FRAME.to_parquet()}), "Unpack"),
        (tar, "Unpack"),
        (bz2.compress(CSV)[:-9], "damaged"),
        (b"<stata_dta><header><release>118", "Stata"),
        (LINES + b'{"y": 3, "area"\n', "line 41 is not one whole JSON object"),
        (LINES + b"[1, 2]\n", "line 41"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_read_is_named(read, tmp_path, content, message):
    with pytest.raises(UserError, match=message):
        read(saved(tmp_path / "t.dat", content))


@pytest.mark.parametrize("first", ["ORCID", "[a]", "<5", "BZh", "{x}", "X"])
def test_text_that_starts_like_another_format(read, first):
    assert read(f"{first},y\n1,2\n3,5\n").cells == {first: [1, 3], "y": [2, 5]}


def test_json_lines_may_differ(read, monkeypatch):
    monkeypatch.setattr(jsonl, "_CHUNK_BYTES", 500)
    rows = [{"y": n, "at": {"floor": n % 7}, "lift": n % 2 == 0} for n in range(60)]
    rows[40] |= {"y": "on request"}
    rows[41] = {"late": "007", **rows[41]}
    got = read("".join(json.dumps(row) + "\n" for row in rows))
    kept = [n for n in range(60) if n != 40]
    assert got.cells == {
        "y": kept,
        "at.floor": [n % 7 for n in kept],
        "lift": ["false" if n % 2 else "true" for n in kept],
        "late": ["007" if n == 41 else None for n in kept],
    }


def test_stata_labels_dates_and_gaps(read, tmp_path):
    days = [datetime(2023, 1, 5), datetime(1959, 2, 6), datetime(2023, 1, 7)]
    frame = pd.DataFrame({"sex": [1, 2, 1], "day": days, "x": [1.5, None, 2], "y": [1, 2, 4]})
    labels, dates = {"sex": {1: "male", 2: "female"}}, {"day": "td"}
    frame.to_stata(tmp_path / "t.dta", write_index=False, value_labels=labels, convert_dates=dates)
    assert read(tmp_path / "t.dta").cells == {
        "sex": ["male", "female", "male"],
        "day": days,
        "x": [1.5, None, 2],
        "y": [1, 2, 4],
    }


def test_a_folder_does_not_count_a_table_twice(read, tmp_path):
    saved(tmp_path / "t.csv", CSV), saved(tmp_path / "t.csv.zip", FORMATS["t.csv.zip"])
    with pytest.raises(UserError, match="same table twice"):
        read(tmp_path)


def test_partitions_are_decoded_as_arrow_does(read, tmp_path):
    cities = ["New York", None, "宁波", "a/b=c", "100%"]
    pd.DataFrame({"the city": cities, "y": range(5)}).to_parquet(
        tmp_path, partition_cols="the city"
    )
    got = read(tmp_path).table.sort_by("y").to_pydict()
    assert got == {"y": list(range(5)), "the city": cities}


def test_only_a_named_index_is_a_column(read, tmp_path):
    frame = pd.concat([FRAME[:20], FRAME[20:].reset_index(drop=True)])
    frame.to_parquet(path := tmp_path / "t.parquet")
    assert read(path).cells == EXPECTED
    frame.set_index("town", append=True).to_parquet(path)
    assert read(path).cells == EXPECTED


@pytest.mark.parametrize("frequency", ["M", "Q", "D"])
def test_periods_are_dates(read, tmp_path, frequency):
    periods = pd.PeriodIndex(["2023-01-01", None, "2023-04-01"], freq=frequency)
    pd.DataFrame({"when": periods, "y": [1, 2, 4]}).to_parquet(tmp_path / "t.parquet")
    starts = [datetime(2023, 1, 1), None, datetime(2023, 4, 1)]
    assert read(tmp_path / "t.parquet").cells["when"] == starts


def test_periods_are_dates_where_pandas_has_not_declared_them(tmp_path):
    frame = pd.DataFrame({"when": pd.period_range("2023-01", periods=3, freq="M"), "y": [1, 2, 4]})
    frame.to_parquet(path := tmp_path / "t.parquet")
    code = (
        "import sys; from slopewise.core import params, table; "
        "from slopewise.reading.ingest import ingest; "
        "read = ingest(params.DataParams(path=sys.argv[1], target='y'), table.Memory()); "
        "print(read.table.parts[0].read()['when'][2])"
    )
    assert subprocess.check_output([sys.executable, "-c", code, path]).startswith(b"2023-03-01")


def test_the_end_of_time_in_spark_timestamps(read, tmp_path):
    days = [datetime(9999, 12, 31), datetime(1, 1, 1), datetime(2023, 1, 5, 8)]
    table = pa.table({"until": pa.array(days, pa.timestamp("us")), "y": [1, 2, 4]})
    pq.write_table(table, tmp_path / "t.parquet", use_deprecated_int96_timestamps=True)
    assert read(tmp_path / "t.parquet").cells["until"] == days


def test_an_old_model_gets_parquet_as_it_was_trained(read, tmp_path):
    month = pd.period_range("1970-02", periods=2, freq="M")
    frame = pd.DataFrame({"month": month, "y": [1, 2], "city": "New York"})
    frame.to_parquet(tmp_path, partition_cols="city")
    schema = read(tmp_path).schema
    old = replace(schema, layout=replace(schema.layout, decoded=False))
    block = next(open_new(tmp_path, old, ["month", "city"], None).blocks())()
    assert [cells.to_pylist() for cells in block.columns] == [[1, 2], [1, 2], ["New%20York"] * 2]


def repeated_text(path, length, rows):
    text = pa.DictionaryArray.from_arrays(np.zeros(rows, np.int32), ["x" * length])
    pq.write_table(pa.table({"t": text, "y": np.arange(rows) % 11}), path, store_schema=False)
    return path


def test_text_that_is_stored_once_for_many_rows(read, tmp_path, monkeypatch):
    with pytest.raises(UserError, match="repeats long text"):
        read(repeated_text(tmp_path / "t.parquet", 30_000, 50_000))
    monkeypatch.setattr(parquet, "_BLOCK_BYTES", 100_000)
    got = read(repeated_text(tmp_path / "t.parquet", 1_000, 1_000))
    assert got.cells["y"] == [row % 11 for row in range(1_000)]
    assert max(pq.read_metadata(part).num_rows for part in got.parts) <= 100


def record(kind, content=b""):
    """Of an .xlsb file: its type and its length, seven bits to a byte, and its content."""
    head = [kind] if kind < 128 else [kind & 127 | 128, kind >> 7]
    return bytes([*head, len(content)]) + content


def wide(text):
    return struct.pack("<I", len(text)) + text.encode("utf-16-le")


def test_xlsb(read, tmp_path):
    cells = b""
    for index, row in enumerate(ROWS):
        cells += record(0, struct.pack("<I", index) + bytes(21))
        for column, cell in enumerate(row):
            kind, value = (6, wide(cell)) if isinstance(cell, str) else (5, struct.pack("<d", cell))
            cells += record(kind, struct.pack("<II", column, 0) + value)
    size = record(148, struct.pack("<4I", 0, len(ROWS) - 1, 0, 2))
    sheet = record(156, struct.pack("<II", 0, 1) + wide("rId1") + wide("homes"))
    link = '<Relationship Id="{}" Type="{}" Target="{}"/>'.format
    kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/"
    links = "<Relationships>{}</Relationships>".format
    parts = {
        "[Content_Types].xml": "<Types/>",
        "_rels/.rels": links(link("rId1", kinds + "officeDocument", "xl/workbook.bin")),
        "xl/_rels/workbook.bin.rels": links(link("rId1", kinds + "worksheet", "worksheets/s.bin")),
        "xl/workbook.bin": record(131) + record(143) + sheet + record(144) + record(132),
        "xl/worksheets/s.bin": record(129) + size + record(145) + cells + record(146) + record(130),
    }
    assert read(saved(tmp_path / "t.xlsb", zipped(parts))).cells == EXPECTED
