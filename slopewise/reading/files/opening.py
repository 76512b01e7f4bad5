"""Open a file of any supported form, or a folder of them as one table."""

from functools import partial
from pathlib import Path

from ...core.errors import UserError
from ...core.names import nearest
from .delimited import open_delimited
from .folder import open_folder
from .formats import TABLE_NAME, format_of
from .header import Request
from .jsonl import open_jsonl
from .parquet import open_parquet
from .records import TextFile
from .source import Source
from .stata import open_stata


def _open_file(path: Path, request: Request) -> Source:
    match format_of(path):
        case "parquet":
            return open_parquet(path, request)
        case "jsonl":
            return open_jsonl(path, request)
        case "stata":
            return open_stata(path, request)
        case "workbook":
            from .workbook import open_workbook

            return open_workbook(path, request)
    setting = "--encoding, or save it in that one" if request.new_rows else "data.encoding"
    file = TextFile(path, request.data.encoding, setting)
    source = open_delimited(file, request)
    if request.assumed_encoding:
        file.refuse_utf8()
    return source


def open_table(path: Path, request: Request) -> Source:
    if path.is_dir():
        return open_folder(path, partial(_open_file, request=request), request.decoded)
    if not path.is_file():
        names = (each.name for each in path.parent.glob("*"))
        beside = sorted(filter(TABLE_NAME.fullmatch, names))
        fix = nearest(path.name, beside) if beside else "Check the path."
        setting = "" if request.new_rows else "data.path: "
        raise UserError(f"{setting}there is no file {path.as_posix()!r}. {fix}")
    return _open_file(path, request)
