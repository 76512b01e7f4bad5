"""Users' rows as CSV that is safe to open in a spreadsheet, a batch at a time."""

import codecs

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from .sheets import FORMULA, SIGNED, inert


def _inert(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_dictionary(cells.type):
        cells = cells.cast(pa.string())
    if not pa.types.is_string(cells.type):
        return cells
    risky = pc.match_substring_regex(cells, FORMULA)
    if not pc.any(risky).as_py():
        return cells
    risky = pc.and_not(risky, pc.match_substring_regex(cells, SIGNED))
    return pc.if_else(risky, pc.binary_join_element_wise("'", cells, ""), cells)


def csv_bytes(table: pa.Table, first: bool) -> bytes:
    """UTF-8 lines. The `first` batch has the header, and the mark that Excel needs past ASCII."""
    safe = pa.table([_inert(cells) for cells in table.columns], [*map(inert, table.column_names)])
    out = pa.BufferOutputStream()
    pyarrow.csv.write_csv(safe, out, pyarrow.csv.WriteOptions(include_header=first))
    lines: bytes = out.getvalue().to_pybytes()
    return codecs.BOM_UTF8 + lines if first and not lines.isascii() else lines
