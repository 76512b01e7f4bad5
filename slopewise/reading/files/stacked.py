"""Headers of several rows, such as `2022` and `2023` above `Rain, Yield, Rain, Yield`."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

from ...core.errors import UserError
from ...core.text import key, listed
from ..columns.cells import is_value
from .header import BODY_ROWS, Request, Row, filled, is_header, tidy, unique_names

# How many rows of group names may stand above the columns' own.
GROUP_ROWS = 2
_YEAR = re.compile(r"\s*(19|20)\d\d\s*")


class Stack(NamedTuple):
    """The columns' names, and the rows that they were written on."""

    names: list[str]
    rows: range


def are_labels(row: Row) -> bool:
    return not any(is_value(cell) and not _YEAR.fullmatch(cell) for cell in filter(None, row))


def _repeated(names: Row) -> set[str]:
    return {name for name, count in Counter(names).items() if name and count > 1}


def _surplus(names: Row) -> int:
    return filled(names) - len(set(names) - {""})


def _fitted(row: Row, width: int) -> list[str]:
    return [*map(tidy, row), *[""] * width][:width]


def with_groups(rows: Sequence[Row], at: int) -> Stack:
    """Row `at`, with the group's name before each repeated name that this tells apart."""
    names, first = [tidy(cell) for cell in rows[at]], at
    while first > max(0, at - GROUP_ROWS) and (repeated := _repeated(names)):
        upper = _fitted(rows[first - 1], len(names))
        # A group's name stands over its first column alone.
        groups: Iterable[str] = accumulate(upper, lambda left, cell: cell or left)
        joined = [
            f"{group} {name}" if name in repeated and group not in ("", name) else name or own
            for name, own, group in zip(names, upper, groups, strict=True)
        ]
        if _surplus(joined) >= _surplus(names):
            break
        names, first = joined, first - 1
    return Stack(names if first < at else list(rows[at]), range(first, at + 1))


def hits_at(rows: Sequence[Row], at: int, request: Request) -> int:
    """How many wanted names row `at` holds, alone or with the groups above it."""
    grouped = with_groups(rows, at).names if are_labels(rows[at]) else ()
    return max(request.hits(rows[at]), request.hits(grouped))


def _divides(upper: Row, lower: Row) -> bool:
    """Whether `lower` has a repeated name where a group of `upper` runs on."""
    if not are_labels(lower):
        return False
    names, groups = _fitted(lower, len(lower)), _fitted(upper, len(lower))
    repeated = _repeated(names)
    return any(
        name in repeated and group in ("", left)
        for name, group, left in zip(names[1:], groups[1:], groups, strict=False)
    )


def _grouped(rows: Sequence[Row], top: int) -> Stack:
    last = top
    while last + 1 < min(len(rows), top + 1 + GROUP_ROWS) and _divides(rows[last], rows[last + 1]):
        last += 1
    stack = with_groups(rows, last)
    return stack if stack.rows.start <= top else with_groups(rows, top)


def _interlocked(upper: Row, lower: Row) -> list[str] | None:
    """One header from two rows, if the `lower` names what the `upper` leaves blank."""
    if len(upper) != len(lower) or any(map(is_value, lower)):
        return None
    if not any(tidy(low) and not tidy(up) for up, low in zip(upper, lower, strict=True)):
        return None
    return [tidy(low) or up for up, low in zip(upper, lower, strict=True)]


def _refuse_shared_target(names: Row, request: Request) -> None:
    target = request.data.target
    meant = [name for name in names if f" {key(target)} " in f" {key(name)} "]
    if len(meant) > 1 and not (request.new_rows or request.data.names or request.hits(names)):
        raise UserError(
            f"data.target: {target!r} is ambiguous, because the header has several rows. "
            f"Choose from {listed(map(repr, meant))}."
        )


def stack_at(rows: Sequence[Row], top: int, request: Request) -> Stack:
    """The header that row `top` is part of."""

    def hits(stack: Stack) -> int:
        return request.hits(unique_names(stack.names))

    single, grouped = Stack(list(rows[top]), range(top, top + 1)), _grouped(rows, top)
    if len(grouped.rows) > 1:
        _refuse_shared_target(grouped.names, request)
    stack = max(grouped, single, key=hits)
    below = [row for row in rows[stack.rows.stop :][:BODY_ROWS] if filled(row)]
    if below and below[0] is rows[stack.rows.stop]:
        both = _interlocked(stack.names, below[0])
        # pandas writes the name of the index on a row of its own.
        index_name = len(stack.rows) > 1 and filled(below[0]) == 1
        if both and (index_name or is_header(below[0], below[1:])):
            longer = Stack(both, range(stack.rows.start, stack.rows.stop + 1))
            # A new row of words alone is a row, unless it holds a name that the model needs.
            stack = max([stack, longer] if request.new_rows else [longer, stack], key=hits)
    if request.new_rows and top and (both := _interlocked(rows[top - 1], rows[top])):
        stack = max(stack, Stack(both, range(top - 1, top + 1)), key=hits)
    return stack
