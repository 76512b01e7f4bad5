"""A table's file to typed Parquet parts."""

from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from ..core.errors import UserError
from ..core.findings import Finding
from ..core.names import match
from ..core.params import Data
from ..core.parts import PART_CELLS, list_parts, part_path, write_part
from ..core.schema import Column, Schema


def _read(path: Path, data: Data) -> pa.Table:
    if path.suffix == ".parquet":
        return pq.read_table(path)
    with path.open(encoding=data.encoding) as file:
        separator = data.separator or max(",;\t|", key=file.readline().count)
    return pyarrow.csv.read_csv(
        path,
        pyarrow.csv.ReadOptions(encoding=data.encoding),
        pyarrow.csv.ParseOptions(delimiter=separator),
        pyarrow.csv.ConvertOptions(null_values=["", "NA", "?"], strings_can_be_null=True),
    )


def _typed(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type):
        return cells.cast(pa.float64(), safe=False)
    return cells.cast(pa.timestamp("ms") if pa.types.is_temporal(cells.type) else pa.string())


def ingest(data: Data, folder: Path) -> tuple[Schema, list[Finding], dict[str, Any]]:
    path = Path(data.path)
    if not path.is_file():
        raise UserError(f"data.path: there is no file {data.path!r}.")
    raw = _read(path, data)
    target = match(data.target, raw.column_names, "data.target")
    table = pa.table([_typed(cells) for cells in raw.columns], raw.column_names)
    if table[target].type != pa.float64():
        raise UserError(f"data.target: {target!r} holds text. Choose a column of numbers.")
    table = table.filter(pc.is_valid(table[target]))
    for old in list_parts(folder):
        old.unlink()
    step = PART_CELLS // table.num_columns
    for index, start in enumerate(range(0, len(table), step)):
        write_part(part_path(folder, index), table.slice(start, step))
    kinds: Any = {pa.float64(): "number", pa.string(): "category", pa.timestamp("ms"): "date"}
    columns = [Column(field.name, kinds[field.type], field.name) for field in table.schema]
    receipt = {
        "path": path.name if path.is_absolute() else data.path,
        "rows_read": len(raw),
        "rows_used": len(table),
        "dropped": {"no target": len(raw) - len(table)} if len(raw) > len(table) else {},
        "columns": [
            {
                "name": column.name,
                "kind": column.kind,
                "unit": column.unit,
                "missing": table[column.name].null_count,
                "identifier": column.identifier,
            }
            for column in columns
        ],
    }
    return Schema(target, columns), [], receipt
