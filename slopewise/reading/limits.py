"""How much a table may hold. Past a limit it is refused at once."""

from ..core.errors import UserError

# Columns that hold something.
MOST_FILLED_COLUMNS = 5_000
# With the empty ones. A spreadsheet may write all its 16,384 columns.
MOST_WRITTEN_COLUMNS = 20_000
# So many empty columns with no name are still read, in case a late row fills one.
SPARE_COLUMNS = 100
CELL_BYTES = 1_000_000
ROW_BYTES = 32_000_000
# A column with more distinct values is free text.
MOST_CATEGORY_LEVELS = 200_000
# A float holds every whole number of so many digits. Longer ones are codes.
FLOAT_DIGITS = 15
# In the empty rows and columns between a sheet's cells. Each takes about 40 bytes.
MOST_EMPTY_CELLS = 10_000_000
# Text may pass this size only in a file that is not a thousand times smaller.
_TEXT_BYTES, _TEXT_PER_FILE_BYTE = 1_000_000_000, 1_000


def check_width(width: int, file: str, limit: int = MOST_WRITTEN_COLUMNS) -> None:
    if width > limit:
        raise UserError(
            f"{file} has {width:,} columns; the limit is {MOST_FILLED_COLUMNS:,}. Remove some, "
            "or swap rows and columns if each column is one case."
        )


def check_expansion(text_bytes: int, file_bytes: int, file: str) -> None:
    if text_bytes > max(_TEXT_BYTES, _TEXT_PER_FILE_BYTE * file_bytes):
        raise UserError(
            f"{file} repeats long text in many rows, about {text_bytes:,} bytes in all; the limit "
            f"is {_TEXT_BYTES:,}. Save it without that column."
        )


def cell_too_long(where: str) -> UserError:
    return UserError(
        f"{where} has a cell longer than the limit of {CELL_BYTES:,} bytes. Shorten it, or close "
        "the quote that runs on."
    )
