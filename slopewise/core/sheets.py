"""CSV files that are safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from .files import rounded, write_text

# A cell runs as a formula if it starts like one and is not a signed number or a lone dash.
FORMULA = r"^(\s*[=+\-@]|[\t\r])"
SIGNED = r"^ *([+\-][0-9.,]*([eE][+\-]?[0-9]+)?%?|-+) *$"


def inert(text: str) -> str:
    return f"'{text}" if re.match(FORMULA, text) and not re.match(SIGNED, text) else text


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A small table for git to hold. An undefined figure is an empty cell."""
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows(
        [inert(cell) if isinstance(cell, str) else rounded(cell) for cell in row]
        for row in [header, *rows]
    )
    # DVC pastes these cells, unescaped, into a script on its plots page.
    write_text(path, re.sub("<(?=[/!])", "< ", out.getvalue()))
