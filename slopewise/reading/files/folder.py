"""A folder of tables as one table, with a column for each partition such as year=2023."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa

from ...core.errors import UserError
from ...core.findings import Finding
from ...core.text import counted, key, listed
from .formats import TABLE_NAME, is_hidden
from .source import Block, Source


def _in_order(path: Path) -> list[str]:
    """part-2 before part-10."""
    return [re.sub(r"\d+", lambda digits: digits[0].zfill(20), part) for part in path.parts]


def _partitions(file: Path, decoded: bool) -> dict[str, str | None]:
    written = dict(part.split("=", 1) for part in file.parent.parts if "=" in part)
    if not (written and decoded):
        return {**written}
    import pyarrow.dataset as ds

    names = [unquote(name) for name in written]
    hive = ds.HivePartitioning(pa.schema(dict.fromkeys(names, pa.string())))
    try:
        values = ds.get_partition_keys(hive.parse(file.as_posix()))
    except pa.ArrowInvalid as error:
        raise UserError(f"{file.parent.as_posix()}: {error}. Rename that folder.") from None
    return {name: values.get(name) for name in names}


def _with_partitions(source: Source, values: dict[str, str | None]) -> Source:
    extra = {name: value for name, value in values.items() if name not in source.names}

    def parse(inner: Callable[[], Block]) -> Block:
        block = inner()
        rows = len(block.columns[0])
        more = [pa.repeat(pa.scalar(value, pa.string()), rows) for value in extra.values()]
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
    """Without its lines, which would not say what file they are in."""
    block = parse()
    empty = pa.nulls(len(block.columns[0]), pa.string())
    columns = [empty if at is None else block.columns[at] for at in places]
    return replace(block, columns=columns, lines=None)


def _tables(seen: list[Path]) -> list[Path]:
    """rows.csv beside rows.csv.zip or rows.dta would give each row twice."""
    by_stem: dict[Path, Path] = {}
    for file in sorted(seen, key=_in_order):
        if named := TABLE_NAME.fullmatch(file.name):
            other = by_stem.setdefault(file.parent / named["stem"], file)
            if other != file:
                raise UserError(
                    f"{other.as_posix()} and {file.as_posix()} may be the same table twice. "
                    "Move one out of the folder, or rename it if they hold different rows."
                )
    return list(by_stem.values())


def open_folder(folder: Path, open_file: Callable[[Path], Source], decoded: bool) -> Source:
    inside = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    seen = [path for path in inside if not is_hidden(path)]
    files = _tables(seen)
    others = sorted(path.as_posix() for path in set(seen) - set(files))
    if not files:
        found = f" It has {listed(others)}." if others else ""
        raise UserError(
            f"The folder {folder.name} has no CSV, TSV, Excel, Parquet, JSON lines or Stata "
            f"files.{found} Give the path of one table, or of a folder of such files."
        )
    message = f"The table is {counted(len(files), 'file')}, joined in the order of their names."
    # A partition's folder is named after a level, which git must not hold.
    quote = f"Not read: {listed(others)}." if others else ""
    notes = [Finding("layout", "note", [], message, quote)]

    def source_of(file: Path) -> Source:
        return _with_partitions(open_file(folder / file), _partitions(file, decoded))

    first = source_of(files[0])
    notes += first.notes

    def blocks() -> Iterator[Callable[[], Block]]:
        for file in files:
            source = first if file == files[0] else source_of(file)
            if source is not first:
                # What a later file leaves out comes to light only now.
                later = (each for each in source.findings if each.severity != "note")
                notes.extend(each for each in later if each not in notes)
            places = _places(source, first, file, files[0])
            yield from (partial(_arranged, parse, places) for parse in source.blocks())

    return replace(first, blocks=blocks, notes=notes)
