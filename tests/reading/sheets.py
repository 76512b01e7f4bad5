"""Workbooks for tests."""

import zipfile
from xml.sax.saxutils import escape

import openpyxl

_OASIS = "urn:oasis:names:tc:opendocument:xmlns"
_MEDIA = "application/vnd.oasis.opendocument.spreadsheet"


def xlsx(path, rows, merged=(), cells=None, formats=None, notes=None):
    """`cells` and `formats` are by address. `notes` are the cells of a second sheet."""
    book = openpyxl.Workbook()
    sheet = book.active
    for row in rows:
        sheet.append(row)
    for area in merged:
        sheet.merge_cells(area)
    for address, value in (cells or {}).items():
        sheet[address] = value
    for address, code in (formats or {}).items():
        sheet[address].number_format = code
    if notes:
        other = book.create_sheet("Notes")
        for address, value in notes.items():
            other[address] = value
    book.save(path)
    return path


def _ods_cell(value):
    """Text that starts with < is the cell's own XML."""
    if value is None:
        return "<table:table-cell/>"
    if not isinstance(value, str):
        return f'<table:table-cell office:value-type="float" office:value="{value}"/>'
    if value.startswith("<"):
        return value
    text = f"<text:p>{escape(value)}</text:p>"
    return f'<table:table-cell office:value-type="string">{text}</table:table-cell>'


def ods(path, rows):
    """A row that is text is its own XML. LibreOffice ends a sheet with its empty rows, as here."""
    spaces = " ".join(f'xmlns:{name}="{_OASIS}:{name}:1.0"' for name in ("office", "table", "text"))
    body = "".join(
        row
        if isinstance(row, str)
        else f"<table:table-row>{''.join(map(_ods_cell, row))}</table:table-row>"
        for row in [*rows, empty_rows(10_000)]
    )
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", _MEDIA)
        archive.writestr(
            "META-INF/manifest.xml",
            f'<manifest:manifest xmlns:manifest="{_OASIS}:manifest:1.0"><manifest:file-entry '
            f'manifest:full-path="/" manifest:media-type="{_MEDIA}"/></manifest:manifest>',
        )
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="homes">{body}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return path


def empty_cells(count):
    return f'<table:table-cell table:number-columns-repeated="{count}"/>'


def empty_rows(count):
    start = f'<table:table-row table:number-rows-repeated="{count}">'
    return f"{start}{empty_cells(1024)}</table:table-row>"


def rewritten(path, part, change):
    """The workbook, with `change` applied to the bytes of one part."""
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, change(content) if name == part else content)
    return path
