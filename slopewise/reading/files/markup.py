"""What calamine does not tell of a sheet, read from the XML of an .xlsx or .ods file.

It is read first, because calamine takes memory for every cell up to the farthest one.
"""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO, NamedTuple
from xml.etree import ElementTree
from xml.parsers import expat
from zipfile import ZipFile

_XML_CHUNK_BYTES = 1 << 22
# The start of a cell that holds something, with its column and its row.
_CELL = rb'<(?:\w+:)?c (?=[^>]*?\br="([A-Z]+)(\d+)")%s[^>]*(?<!/)>(?!</)'
# A formula that gives a number, and its stored result.
_FORMULA = (
    _CELL % rb'(?![^>]*\bt="(?:str|b|e)")'
    + rb"\s*<(?:\w+:)?f\b[^>]*(?:/>|(?<!/)>[^<]*</[\w:]+>)\s*(?:<(?:\w+:)?v ?/?>([^<]*))?"
)
_LINKS = "/xl/_rels/workbook.xml.rels"
_PERCENT_FORMATS = {"9", "10"}
# No spreadsheet has more rows, or more columns.
_MOST_REPEATS = 1 << 20


class Area(NamedTuple):
    rows: range
    columns: range


@dataclass
class Markup:
    """Rows and columns count from 0."""

    # Those in which some cell holds something.
    rows: set[int] = field(default_factory=set)
    columns: set[int] = field(default_factory=set)
    percentages: list[Area] = field(default_factory=list)
    # Formulas whose results were never worked out.
    uncomputed: list[Area] = field(default_factory=list)
    merged: list[Area] = field(default_factory=list)


def column_letters(column: int) -> str:
    return (column_letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)


def _column(letters: bytes) -> int:
    return (
        sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(letters[::-1])) - 1
    )


def _cell(letters: bytes, digits: bytes) -> Area:
    row, column = int(digits) - 1, _column(letters)
    return Area(range(row, row + 1), range(column, column + 1))


def _whole_rows(sheet: IO[bytes]) -> Iterator[bytes]:
    rest = b""
    while data := sheet.read(_XML_CHUNK_BYTES):
        done, end, rest = (rest + data).rpartition(b"row>")
        yield done + end
    yield rest


def _percent_styles(archive: ZipFile) -> list[int]:
    if "xl/styles.xml" not in archive.namelist():
        return []
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    # A % in quotes or after a backslash is only a letter, and scales nothing.
    formats = _PERCENT_FORMATS | {
        each.get("numFmtId")
        for each in styles.iterfind("{*}numFmts/{*}numFmt")
        if "%" in re.sub(r'"[^"]*"|[\\_*].', "", each.get("formatCode", ""))
    }
    used = styles.iterfind("{*}cellXfs/{*}xf")
    return [style for style, each in enumerate(used) if each.get("numFmtId") in formats]


def _xlsx_sheet(sheet: IO[bytes], percent_styles: list[int], stale: bool) -> Markup:
    """`stale` tells that the writer asked for formulas to be worked out on opening."""
    markup, zeros, computed = Markup(), list[Area](), False
    percent = _CELL % (rb'(?=[^>]*\bs="(?:%s)")' % "|".join(map(str, percent_styles)).encode())
    for data in _whole_rows(sheet):
        cells = re.findall(_CELL % b"", data)
        markup.columns.update(map(_column, {letters for letters, _ in cells}))
        markup.rows.update(int(digits) - 1 for digits in {digits for _, digits in cells})
        if percent_styles:
            markup.percentages += [_cell(*place) for place in re.findall(percent, data)]
        for letters, digits, result in re.findall(_FORMULA, data) if b"f>" in data else ():
            if not result.strip():
                markup.uncomputed.append(_cell(letters, digits))
            elif result == b"0" and stale and not computed:
                zeros.append(_cell(letters, digits))
            else:
                computed = True
    # XlsxWriter stores 0 as the result of every formula.
    markup.uncomputed += [] if computed else zeros
    return markup


def xlsx_markup(archive: ZipFile, name: str) -> Markup:
    """Empty where the sheet does not lie where programs put it. calamine may still read it."""
    parts = {f"/{part.lower()}": part for part in archive.namelist()}
    if _LINKS not in parts:
        return Markup()
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    links = ElementTree.fromstring(archive.read(parts[_LINKS]))
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    stale = book.find("{*}calcPr[@fullCalcOnLoad='1']") is not None
    for listed in book.iterfind("{*}sheets/{*}sheet"):
        link = next((value for tag, value in listed.items() if tag.endswith("}id")), None)
        target = posixpath.normpath(posixpath.join("/xl", targets.get(link, ""))).lower()
        if listed.get("name") == name and target in parts:
            with archive.open(parts[target]) as sheet:
                return _xlsx_sheet(sheet, _percent_styles(archive), stale)
    return Markup()


class _OdsReader:
    def __init__(self) -> None:
        self.sheets: dict[str, Markup] = {}
        self.sheet, self.rows, self.columns = Markup(), range(0), range(0)
        self.computed = False

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        def times(name: str) -> int:
            return min(int(attributes.get(f"table:number-{name}", 1)), _MOST_REPEATS)

        if tag == "table:table":
            self.sheet = self.sheets[attributes.get("table:name", "")] = Markup()
            self.rows = range(0)
        elif tag == "table:table-row":
            self.rows = range(self.rows.stop, self.rows.stop + times("rows-repeated"))
            self.columns = range(0)
        elif tag in ("table:table-cell", "table:covered-table-cell"):
            self.columns = range(self.columns.stop, self.columns.stop + times("columns-repeated"))
            self._note(attributes, times("rows-spanned"))

    def _note(self, attributes: dict[str, str], spanned: int) -> None:
        kind, area = attributes.get("office:value-type"), Area(self.rows, self.columns)
        if kind:
            self.sheet.rows.update(self.rows)
            self.sheet.columns.update(self.columns)
        elif "table:formula" in attributes:
            self.sheet.uncomputed.append(area)
        self.computed |= bool(kind and "table:formula" in attributes)
        if kind == "percentage":
            self.sheet.percentages.append(area)
        if spanned > 1:
            rows = range(self.rows.start, self.rows.start + spanned)
            self.sheet.merged.append(Area(rows, self.columns))


def ods_markup(archive: ZipFile) -> dict[str, Markup]:
    reader, parser = _OdsReader(), expat.ParserCreate()
    parser.StartElementHandler = reader.start
    with archive.open("content.xml") as content:
        parser.ParseFile(content)
    # A formula that gives "" has no type either, so all must lack one.
    for sheet in reader.sheets.values() if reader.computed else ():
        sheet.uncomputed.clear()
    return reader.sheets
