"""Open a file of any supported form, or a folder of them as one table."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import pyarrow as pa

from ...core.errors import UserError
from ...core.findings import Finding
from ...core.names import nearest
from ...core.text import counted, key, listed
from .delimited import open_delimited
from .header import Request
from .parquet import open_parquet
from .records import TextFile
from .source import Block, Source

_TABLE = re.compile(
    r"(?i)(?!readme|licen[sc]e).*\.(csv|tsv|tab|txt|data?|parquet|pq|xls[xmb]?|ods)(\.gz)?"
)


def _open_file(path: Path, request: Request) -> Source:
    # Not by the name: many a web site's .xls export is text.
    with path.open("rb") as file:
        magic = file.read(4)
    if magic == b"PAR1":
        return open_parquet(path, request)
    if magic in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        from .workbook import open_workbook

        return open_workbook(path, request)
    setting = "--encoding, or save it in that one" if request.new_rows else "data.encoding"
    text = TextFile(path, request.data.encoding, magic[:2] == b"\x1f\x8b", setting)
    return open_delimited(text, request)


def _in_order(path: Path) -> list[str]:
    """part-2 before part-10."""
    return [re.sub(r"\d+", lambda digits: digits[0].zfill(20), part) for part in path.parts]


def _with_partitions(source: Source, file: Path) -> Source:
    """Folders such as year=2023 hold a column's value."""
    pairs = (part.split("=", 1) for part in file.parent.parts if "=" in part)
    extra = {name: value for name, value in pairs if name not in source.names}

    def parse(inner: Callable[[], Block]) -> Block:
        block = inner()
        more = [pa.repeat(value, len(block.columns[0])) for value in extra.values()]
        return replace(block, columns=[*block.columns, *more])

    header = replace(source.header, cells=[*source.header.cells, *extra])
    return replace(
        source, header=header, blocks=lambda: (partial(parse, b) for b in source.blocks())
    )


def _places(source: Source, first: Source, file: Path, first_file: Path) -> list[int | None]:
    """Where the first file's columns are in this one."""
    loose = {key(name): name for name in first.names}
    own = {n if n in first.names else loose.get(key(n), n): at for at, n in enumerate(source.names)}
    if odd := (own.keys() ^ set(first.names)) - source.unnamed - first.unnamed:
        raise UserError(
            f"{file.as_posix()} and {first_file.as_posix()} have different columns: only one has "
            f"{listed(map(repr, sorted(odd)))}. Make them agree, or move one out of the folder."
        )
    return [own.get(name) for name in first.names]


def _arranged(parse: Callable[[], Block], places: list[int | None]) -> Block:
    block = parse()
    empty = pa.nulls(len(block.columns[0]), pa.string())
    return replace(block, columns=[empty if at is None else block.columns[at] for at in places])


def _open_folder(folder: Path, request: Request) -> Source:
    inside = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    seen = [path for path in inside if not any(part[0] in "._~" for part in path.parts)]
    files = sorted((path for path in seen if _TABLE.fullmatch(path.name)), key=_in_order)
    if not files:
        raise UserError(f"The folder {folder.name} has no CSV, TSV, Excel or Parquet files.")
    first = _with_partitions(_open_file(folder / files[0], request), files[0])

    def blocks() -> Iterator[Callable[[], Block]]:
        yield from first.blocks()
        for file in files[1:]:
            source = _with_partitions(_open_file(folder / file, request), file)
            places = _places(source, first, file, files[0])
            yield from (partial(_arranged, parse, places) for parse in source.blocks())

    message = f"The table is {counted(len(files), 'file')}, joined in the order of their names."
    if others := sorted(path.as_posix() for path in set(seen) - set(files)):
        message += f" Not read: {listed(others)}."
    return replace(
        first, blocks=blocks, notes=[Finding("layout", "note", [], message), *first.notes]
    )


def open_table(path: Path, request: Request) -> Source:
    if path.is_dir():
        return _open_folder(path, request)
    if not path.is_file():
        beside = sorted(each.name for each in path.parent.glob("*") if _TABLE.fullmatch(each.name))
        fix = nearest(path.name, beside) if beside else "Check the path."
        setting = "" if request.new_rows else "data.path: "
        raise UserError(f"{setting}there is no file {path.as_posix()!r}. {fix}")
    return _open_file(path, request)
