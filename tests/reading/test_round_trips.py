"""Seeded properties: any form reads back the same, and any bytes give a table or a clear error."""

import csv
import gzip
import io
import random
from datetime import datetime, timedelta

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from slopewise.core.errors import UserError

LEVELS = ["北京", "Le Mans", 'say "hi"', "a,b;c|d", "None", "3室2厅", "4WD", "Zürich"]
DATES = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d %b %Y", "%Y/%m/%d %H:%M"]


def make_table(rng):
    rows = rng.randint(30, 200)

    def gappy(cells):
        return [None if rng.random() < 0.1 else cell for cell in cells]

    return {
        "town": gappy(rng.choices(LEVELS, k=rows)),
        "面积": gappy(rng.randint(-(10**8), 10**8) / 100 for _ in range(rows)),
        "sold on": gappy(datetime(2019, 1, 1) + timedelta(rng.randrange(999)) for _ in range(rows)),
        "rooms": gappy(rng.randint(1, 6) for _ in range(rows)),
        "y": [rng.randint(100, 10**7) / 100 for _ in range(rows)],
    }


def as_text(table, rng):
    decimal, dates = rng.choice(".,"), rng.choice(DATES)
    group = rng.choice(["", "\xa0", {".": ",", ",": "."}[decimal]])
    money, gap = rng.choice(["{}", "{} €", "USD {}", "{}元"]), rng.choice(["", "NA", "暂无数据"])

    def spelled(name, cell):
        if cell is None:
            return "" if name == "town" else gap
        if isinstance(cell, float):
            return money.format(f"{cell:,.2f}".translate({ord(","): group, ord("."): decimal}))
        return cell.strftime(dates) if isinstance(cell, datetime) else cell

    text, end = io.StringIO(), rng.choice(["\n", "\r\n", "\r"])
    text.write(rng.choice(["", f"Sales report{end}{end}"]))
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    writer = csv.writer(text, delimiter=rng.choice(",;\t|"), lineterminator=end, quoting=quoting)
    writer.writerow(table)
    writer.writerows(map(spelled, table, row) for row in zip(*table.values(), strict=True))
    return text.getvalue()


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("seed", range(40))
def test_text_reads_back(read, seed):
    rng = random.Random(seed)
    table, encoding = make_table(rng), rng.choice(["utf-8", "utf-8-sig", "gb18030", "utf-16"])
    content = rng.choice([bytes, gzip.compress])(as_text(table, rng).encode(encoding))
    assert read(content, encoding=encoding).cells == table


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("seed", range(4))
def test_typed_files_read_back(read, tmp_path, seed):
    table, book = make_table(random.Random(seed)), openpyxl.Workbook()
    for row in [list(table), *zip(*table.values(), strict=True)]:
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    pq.write_table(pa.table(table), tmp_path / "t.parquet")
    assert read(tmp_path / "t.xlsx").cells == read(tmp_path / "t.parquet").cells == table


def damaged(rng):
    pieces = [b",", b";", b"\t", b" ", b'"', b"\n", b"\r", b"\0", b"-", b".", b"1", b"e9", b"y"]
    pieces += [b"/", b"Total", "万".encode(), b"NA", b"(", b"$", b"2023-01-05", b"1,234"]
    if rng.random() < 0.1:
        return rng.choice([b"", b"PAR1", b"PK\x03\x04", b"\x1f\x8b"]) + rng.randbytes(200)
    if rng.random() < 0.4:
        return rng.choice([b"", b"y\n", b"x,y\n"]) + b"".join(
            rng.choices(pieces, k=rng.randrange(40))
        )
    content = bytearray(as_text(make_table(rng), rng).encode()[: rng.randrange(900)])
    for _ in range(rng.randrange(4)):
        at = rng.randrange(len(content) + 1)
        content[at : at + rng.randrange(3)] = rng.choice(pieces)
    return bytes(content)


@pytest.mark.parametrize("seed", range(6))
def test_any_bytes_give_a_table_or_a_clear_error(read, seed):
    rng = random.Random(seed)
    for _ in range(50):
        try:
            got = read(damaged(rng))
        except UserError as error:
            assert len(str(error)) < 2000
        else:
            assert len(got.table) == got.receipt["rows_used"] > 0
            assert got.table[got.schema.target].null_count == 0
