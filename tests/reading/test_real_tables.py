"""The tables in ../shared/data, against the figures listed with them."""

import contextlib
import json

import numpy as np
import pytest

from slopewise.project.project import Project
from stages import ingest

IDENTIFIERS = {
    "ames.txt": ["Order", "PID"],
    "ningbo_homes_utf8.csv": ["房源核验码"],
    "bike_day.csv": ["instant"],
    "bike_hour.csv": ["instant"],
    "real_estate_valuation.xlsx": ["No"],
}


def test_each_table_needs_only_its_path_and_target(read, shared):
    for entry in json.loads((shared / "index.json").read_text(encoding="utf-8")):
        encoding = "gbk" if entry["encoding"] == "gbk" else "utf-8"
        names = entry.get("column_names")
        got = read(shared / entry["file"], entry["target"], encoding=encoding, names=names)
        y, columns = got.cells[entry["target"]], got.schema.columns
        assert len(y) == entry["rows"], entry["file"]
        assert len({column.source for column in columns}) == entry["columns"]
        if "target_mean" in entry:
            assert np.mean(y) == pytest.approx(entry["target_mean"], rel=1e-12)
        assert [c.name for c in columns if c.identifier] == IDENTIFIERS.get(entry["file"], [])


def test_kinds(read, shared):
    cars = read(shared / "cardekho.csv", "selling_price")
    assert cars.cells["engine"][0] == 1248
    assert len(cars.table["mileage (km/kg)"].drop_null()) == 88
    assert cars.schema["name"].kind == "category"
    rents = read(shared / "beijing_rent_gbk.csv", "价格(元/月)", encoding="gbk")
    assert rents.cells["面积(㎡)"][0] == 59.11
    assert rents.schema["户型"].kind == rents.schema["小区名称"].kind == "category"
    ames = read(shared / "ames.txt", "SalePrice")
    assert ames.cells["MS SubClass"][0] == "020"
    assert sum(column["missing"] for column in ames.receipt["columns"]) == 719


def test_the_stage_replaces_old_parts_and_leaves_its_input(run, tmp_path):
    (table := tmp_path / "t.csv").write_bytes(content := b"x,y\n1,2\n3,5\n")
    done = run(table, "y", stages=["ingest"])
    (done.folder / "data/work/table/part-00007.parquet").write_bytes(b"old")
    with contextlib.chdir(done.folder):
        ingest.main(Project())
    assert done.rows("table").to_dict("list") == {"x": [1, 3], "y": [2, 5]}
    assert done.notes("ingest")["receipt"]["rows_used"] == 2
    assert table.read_bytes() == content
