"""What a file is, by its first bytes and not its name: many a web site's .xls export is text."""

import bz2
import gzip
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePosixPath
from typing import Any, Literal

from ...core.errors import UserError
from ...core.text import listed

Format = Literal["parquet", "workbook", "stata", "jsonl", "text"]

# The name of a file that may be a table, where a folder or an archive holds others too.
TABLE_NAME = re.compile(
    r"(?i)(?!readme|licen[sc]e)(?P<stem>.*?)(\.(snappy|gz|zstd))?"
    r"\.(csv|tsv|tab|txt|data?|jsonl|ndjson|dta|parquet|parq|pq|xls[xmb]?|ods)"
    r"(\.(gz|gzip|bz2|xz|zip|snappy|zstd?|brotli|lz4))?"
)
# Enough to tell any format: the furthest mark, tar's, is at byte 257.
_MAGIC_BYTES = 512
_ZIP = b"PK\x03\x04"
_TEXT_START = rb"(?:\xef\xbb\xbf)?\s*"
_READ: dict[Format, bytes] = {
    "parquet": rb"PAR1",
    "workbook": _ZIP + rb"|\xd0\xcf\x11\xe0",
    "stata": rb"<stata_dta>|[\x66-\x73][\x00-\x02]\x01\x00",
    "jsonl": _TEXT_START + rb'\{ *"',
}
_NOT_READ = {
    "an SPSS file": rb"\$FL[23]",
    "a SAS file": rb"\x00{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}",
    "an R data file": rb"RD[XA][23]\n|[XB]\n\x00\x00\x00",
    "a MATLAB file": rb"MATLAB \d\.\d MAT-file",
    "an Arrow or Feather file": rb"ARROW1|FEA1",
    "an ORC file": rb"ORC[\x00-\x08\x0b-\x1f]|ORC\n[\x00-\x1f]",
    "an Avro file": rb"Obj\x01",
    "an HDF5 file": rb"\x89HDF",
    "a NumPy file": rb"\x93NUMPY",
    "a Python pickle": rb"\x80[\x02-\x05]",
    "an SQLite database": rb"SQLite format 3",
    "a DuckDB database": rb"(?s:.{8})DUCK[\x00-\x7f]\x00",
    "an Access database": rb"\x00\x01\x00\x00Standard",
    "a dBASE file": rb"\x03(?s:.)[\x01-\x0c][\x01-\x1f]",
    "a PDF document": rb"%PDF-",
    "a picture": rb"\x89PNG|\xff\xd8\xff",
    "a web page or XML file": _TEXT_START
    + rb"(?i:<(\?xml|!doctype|html|table|meta|head)\b[^,]*?>)",
    "a JSON document": _TEXT_START + rb'(\[\s*[\[{]|\{\s*\n\s*")',
}
_ARCHIVES = rb"7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd|\x04\x22\x4d\x18|(?s:.{257})ustar[\x00 ]"


def is_hidden(path: PurePosixPath | Path) -> bool:
    """Such as __MACOSX, _SUCCESS and Excel's ~$ lock files, but not the partition _type=a."""
    return any(part[0] in "._~" and "=" not in part for part in path.parts)


def not_read(path: Path, kind: str) -> UserError:
    return UserError(
        f"{path.name} is {kind}, which slopewise does not read. Save the table as CSV, Excel, "
        "Parquet or JSON lines."
    )


def _members(path: Path) -> list[str] | None:
    """The files in a ZIP archive; None for a workbook, which is one too."""
    if not zipfile.is_zipfile(path):
        return None
    with zipfile.ZipFile(path) as archive:
        names = [each.filename for each in archive.infolist() if not each.is_dir()]
    if "word/document.xml" in names:
        raise not_read(path, "a Word document")
    return None if {"[Content_Types].xml", "xl/workbook.xml", "mimetype"} & set(names) else names


def _only_table(path: Path, members: list[str]) -> str:
    seen = [name for name in members if not is_hidden(PurePosixPath(name))]
    tables = [name for name in seen if TABLE_NAME.fullmatch(PurePosixPath(name).name)] or seen
    if len(tables) != 1:
        raise UserError(
            f"{path.name} is a ZIP archive of {listed(map(repr, tables)) or 'nothing'}; expected "
            "one table. Unpack it, and give the path of a table or of a folder of tables."
        )
    return tables[0]


def _unpacked(path: Path, file: Any, opened: ExitStack) -> Any:
    magic = file.peek(10)
    if magic.startswith(b"\x1f\x8b"):
        return gzip.open(file)
    if re.match(rb"BZh\d1AY&SY", magic):
        return bz2.open(file)
    if magic.startswith(b"\xfd7zXZ"):
        return lzma.open(file)
    if magic.startswith(_ZIP) and (members := _members(path)) is not None:
        return opened.enter_context(zipfile.ZipFile(file)).open(_only_table(path, members))
    return file


@contextmanager
def open_bytes(path: Path) -> Iterator[Any]:
    """The file, or the one table that it holds packed."""
    with path.open("rb") as file, ExitStack() as opened:
        try:
            yield opened.enter_context(_unpacked(path, file, opened))
        # zipfile raises RuntimeError for a password, and for a method that it lacks.
        except (EOFError, OSError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile):
            raise UserError(
                f"{path.name} is damaged or has a password. Copy it again, or unpack it."
            ) from None


def format_of(path: Path) -> Format:
    with open_bytes(path) as file, path.open("rb") as outer:
        head = file.read(_MAGIC_BYTES)
        packed = head != outer.read(_MAGIC_BYTES)
    for kind, magic in _NOT_READ.items():
        if re.match(magic, head):
            raise not_read(path, kind)
    found = next((form for form, magic in _READ.items() if re.match(magic, head)), None)
    if re.match(_ARCHIVES, head) or (packed and found not in (None, "jsonl")):
        raise UserError(
            f"{path.name} is an archive, and only text is read from one, packed as .zip, .gz, "
            ".bz2 or .xz. Unpack it first."
        )
    return found or "text"
