"""JSON lines: one object to a line, whose keys are the columns."""

import codecs
import json
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.json

from ...core.errors import UserError
from ...core.parallel import on_threads
from ..limits import check_width
from .formats import not_read
from .header import Request
from .records import Chunk, TextFile
from .source import Block, Source, array_of, stored_header

_CHUNK_BYTES = 1 << 22


def _flat(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, object]]:
    for name, value in record.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{name}.")
        else:
            yield prefix + name, str(value).lower() if isinstance(value, bool) else value


def _records(file: TextFile, chunk: Chunk) -> Iterator[dict[str, object]]:
    for line, text in enumerate(bytes(chunk.data).split(b"\n"), chunk.line):
        if not text.strip():
            continue
        try:
            yield dict(_flat(json.loads(text)))
        except (ValueError, AttributeError, RecursionError):
            raise UserError(
                f"{file.where(line)} is not one whole JSON object in UTF-8. Correct or remove it."
            ) from None


def _parse(file: TextFile, chunk: Chunk) -> pa.Table:
    """An object inside an object gives columns such as `address.city`."""
    options = pyarrow.json.ReadOptions(use_threads=False, block_size=len(chunk.data) + 1)
    try:
        table = pyarrow.json.read_json(pa.BufferReader(pa.py_buffer(chunk.data)), options)
        table.validate(full=True)
    except pa.ArrowException:
        # Arrow takes no words among numbers, such as "on request", and names no line.
        records = list(_records(file, chunk))
        names = dict.fromkeys(name for record in records for name in record)
        return pa.table({n: array_of([record.get(n) for record in records]) for n in names})
    while any(map(pa.types.is_struct, table.schema.types)):
        table = table.flatten()
    return table


def _block(file: TextFile, chunk: Chunk, names: list[str]) -> Block:
    table = _parse(file, chunk)
    found = dict(zip(table.column_names, table.columns, strict=True))
    empty = pa.nulls(len(table), pa.string())
    columns = [found[name].combine_chunks() if name in found else empty for name in names]
    return Block(columns, chunk.last, lines=chunk.row_lines(len(table), quoted=False))


def open_jsonl(path: Path, request: Request) -> Source:
    file = TextFile(path, "utf-8", "its encoding to UTF-8, as JSON requires")
    with file.open() as stream:
        head = stream.read(_CHUNK_BYTES)
    # What pandas' to_json writes by default: the whole table in one object.
    if b"\n" not in head.strip() and head.split(b":", 1)[-1].lstrip()[:1] in b"{[":
        raise not_read(path, "a JSON document")
    mark = codecs.BOM_UTF8 if head.startswith(codecs.BOM_UTF8) else b""
    chunks = partial(file.chunks, mark, _CHUNK_BYTES, None)
    # A key may first occur on any line.
    found: dict[str, None] = {}
    for some in on_threads(lambda chunk: _parse(file, chunk).column_names, chunks()):
        found |= dict.fromkeys(some)
        check_width(len(found), path.name)
    names = list(found)

    def blocks() -> Iterator[Callable[[], Block]]:
        return (partial(_block, file, chunk, names) for chunk in chunks())

    return Source(stored_header(names, request, path.name), blocks)
