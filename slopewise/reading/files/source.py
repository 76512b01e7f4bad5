"""A table that is open for reading, whatever the form of its file."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time
from functools import cached_property, partial

import pyarrow as pa
import pyarrow.compute as pc

from ...core.arrays import Ints
from ...core.errors import UserError
from ...core.findings import Finding
from ...core.parts import PART_CELLS
from ..limits import FLOAT_DIGITS, check_width
from .header import Header, Request, tidy, unique_names

# Why a line of a text file is no row.
COMMENT, RAGGED = "commented out", "too many or too few cells"
# Every pass pays for each column of each part. From this many columns that outweighs the work on
# their rows, so parts are twice as large.
MANY_COLUMNS = 100


@dataclass(frozen=True)
class Block:
    """Some rows, with their cells as the file has them."""

    columns: list[pa.Array]
    # Whether they end their file, and how many of the last were footnotes padded to full width.
    last: bool
    footnotes: int = 0
    # The line of the file, or the row of the sheet, on which each starts.
    lines: Ints | None = None
    # The lines among them that are no rows, by the reason; and what is amiss in the first ragged.
    left_out: Counter[str] = field(default_factory=Counter)
    ragged: str = ""


@dataclass(frozen=True)
class Source:
    header: Header
    # Each call goes through the file again. Each item parses one block, on any thread.
    blocks: Callable[[], Iterator[Callable[[], Block]]]
    separator: str | None = None
    notes: list[Finding] = field(default_factory=list)

    @cached_property
    def names(self) -> list[str]:
        return unique_names(self.header.cells)

    @property
    def findings(self) -> list[Finding]:
        """Whole once the blocks have been gone through."""
        return [*self.notes, *self.header.findings]

    @property
    def unnamed(self) -> set[str]:
        return {
            name for name, cell in zip(self.names, self.header.cells, strict=True) if not tidy(cell)
        }


def block_rows(width: int) -> int:
    cells = 2 * PART_CELLS if width >= MANY_COLUMNS else PART_CELLS
    return max(1, cells // max(width, 1))


def stored_header(written: list[str], request: Request, file: str) -> Header:
    """For a format that stores its columns' names."""
    if not written:
        raise UserError(f"{file} has no columns. Save the table again.")
    check_width(len(written), file)
    names = request.names_for(len(written))
    applies = not request.new_rows or tuple(written) == request.replaced
    return Header(list(names if names and applies else written), written, 0, [])


def as_blocks(batches: Iterable[list[pa.Array]], width: int) -> Iterator[Callable[[], Block]]:
    """At least one, with the last marked as such."""
    rest = iter(batches)
    columns = next(rest, [pa.array([], pa.string())] * width)
    for following in rest:
        yield partial(Block, columns, False)
        columns = following
    yield partial(Block, columns, True)


def spell(value: object) -> str:
    """A typed cell as text."""
    if isinstance(value, float):
        return "" if value != value else repr(float(value)).removesuffix(".0")
    if isinstance(value, datetime) and value.time() == time() and value.tzinfo is None:
        value = value.date()
    if isinstance(value, date):
        return value.isoformat().replace("T", " ")
    return "" if value is None else str(value)


def _beyond_doubt(value: object) -> str:
    """With a fourth decimal, no rule takes the point of 1.234 to separate thousands."""
    text = spell(value)
    doubtful = isinstance(value, float) and text[-4:-3] == "." and 1 <= abs(value) < 1000
    return text + "0" if doubtful else text


def percent(fraction: float) -> str:
    """As a spreadsheet shows it, with all its digits: 0.14 is 14%, not 14.000000000000002%."""
    return _beyond_doubt(float(f"{100 * fraction:.15g}")) + "%"


def array_of(values: Sequence[object]) -> pa.Array:
    """Python values as numbers if they all are, and otherwise as text."""
    if set(map(type, values)) <= {float, type(None)}:
        return pa.array(values, pa.float64())
    return pa.array([v if type(v) is str else _beyond_doubt(v) for v in values], pa.string())


def readable(cells: pa.Array) -> pa.Array:
    """Any Arrow array as strings, float64, durations or timestamps in milliseconds."""
    kind, types = cells.type, pa.types
    if types.is_dictionary(kind):
        return readable(cells.dictionary_decode())
    if types.is_timestamp(kind) or types.is_date(kind):
        return cells.cast(pa.timestamp("ms", getattr(kind, "tz", None)), safe=False)
    if types.is_floating(kind) or types.is_null(kind):
        return cells.cast(pa.float64())
    if types.is_decimal(kind):
        return readable(cells.cast(pa.string()).cast(pa.float64()))
    if types.is_duration(kind):
        return cells
    # Longer integers are codes, and would lose digits.
    if types.is_integer(kind) and all(
        abs(x or 0) < 10**FLOAT_DIGITS for x in pc.min_max(cells).as_py().values()
    ):
        return cells.cast(pa.float64())
    try:
        return cells.cast(pa.string())
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return array_of(cells.to_pylist())
