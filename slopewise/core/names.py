"""Match the names that a user types to the names that exist."""

from collections.abc import Collection
from difflib import get_close_matches

from .errors import UserError
from .text import key, listed


def nearest(name: str, known: Collection[str]) -> str:
    """A sentence that offers the closest of `known`, or lists them."""
    by_key = {key(other): other for other in known}
    if close := get_close_matches(key(name), by_key, n=1, cutoff=0.5):
        return f"Did you mean {by_key[close[0]]!r}?"
    return f"Choose from {listed(map(repr, known), 15)}."


def match(name: str, columns: Collection[str], setting: str) -> str:
    """The column that `name` means, whatever its case and padding."""
    if name in columns:
        return name
    found = [column for column in columns if key(column) == key(name)]
    if len(found) > 1:
        raise UserError(
            f"{setting}: {name!r} could be {listed(map(repr, found))}. Spell it exactly."
        )
    if not found:
        raise UserError(f"{setting}: there is no column {name!r}. {nearest(name, columns)}")
    return found[0]


def unused(name: str, taken: Collection[str]) -> str:
    """`name`, or the first of `name_2`, `name_3`... that is free."""
    free, count = name, 1
    while free in taken:
        count += 1
        free = f"{name}_{count}"
    return free
