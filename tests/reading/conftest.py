import csv
import io
from dataclasses import asdict, dataclass

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from slopewise.core.params import DataParams
from slopewise.core.schema import Schema
from slopewise.core.table import Folder
from slopewise.reading.files import source
from slopewise.reading.ingest import ingest


@dataclass
class Read:
    schema: Schema
    findings: list
    receipt: dict
    parts: list

    @property
    def table(self):
        return pa.concat_tables(pq.read_table(part) for part in self.parts)

    @property
    def cells(self):
        return self.table.to_pydict()

    def said(self, kind):
        return " ".join(found.text for found in self.findings if found.kind == kind)


@pytest.fixture
def read(tmp_path_factory):
    """read(text, bytes or path, target, **data settings)"""

    def read(content, target="y", **settings):
        folder = tmp_path_factory.mktemp("read")
        path = content
        if isinstance(content, str | bytes):
            path = folder / "t.csv"
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        found = ingest(
            DataParams(path=str(path), target=target, **settings), Folder(folder / "table")
        )
        parts = [part.path for part in found.table.parts]
        return Read(found.schema, found.findings, asdict(found.receipt), parts)

    return read


@pytest.fixture
def columns(read):
    """Read these columns of cells, beside a target `y` unless they include one."""

    def columns(cells, delimiter=",", **settings):
        rows = len(next(iter(cells.values())))
        cells = cells | {"y": cells.get("y") or [row * row % 97 + 3 for row in range(rows)]}
        text = io.StringIO()
        csv.writer(text, delimiter=delimiter).writerows([cells, *zip(*cells.values(), strict=True)])
        return read(text.getvalue(), **settings)

    return columns


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(source, "PART_CELLS", 300)
