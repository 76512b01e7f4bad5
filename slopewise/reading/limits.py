"""How much a table may hold. Past a limit it is refused at once."""

from ..core.errors import UserError

MOST_COLUMNS = 5_000
CELL_BYTES = 1_000_000
ROW_BYTES = 32_000_000
# A column with more distinct values is free text.
MOST_LEVELS = 200_000


def check_width(width: int, file: str) -> None:
    if width > MOST_COLUMNS:
        raise UserError(
            f"{file} has {width:,} columns; the limit is {MOST_COLUMNS:,}. Remove some, or swap "
            "rows and columns if each column is one case."
        )


def cell_too_long(where: str) -> UserError:
    return UserError(
        f"{where} has a cell longer than the limit of {CELL_BYTES:,} bytes. Shorten it, or close "
        "the quote that runs on."
    )
