"""The order in which data.derive's columns are made. DVC ignores the order of its keys."""

import re
from collections.abc import Iterable, Mapping
from graphlib import CycleError, TopologicalSorter

from ..core.errors import UserError
from ..core.text import key
from .checking import check


def setting_of(name: str) -> str:
    return f"data.derive.{name}"


def before_unit(name: str) -> str:
    """`mileage (kmpl)` is a part of the column `mileage`."""
    return re.sub(r" \([^()]*\)$", "", name)


def among(name: str, names: Iterable[str]) -> str | None:
    """The one of `names` that gives the typed column `name`."""
    by_key = {key(each): each for each in names}
    return by_key.get(key(name)) or by_key.get(key(before_unit(name)))


def in_order(derive: Mapping[str, str], columns: Iterable[str]) -> list[str]:
    """Each after those that it reads, and otherwise by name. `columns` are the file's."""
    columns = list(columns)
    sorter = TopologicalSorter[str]()
    for name, text in derive.items():
        read = check(text, setting_of(name), [*columns, *derive]).names
        sources = (among(each, [*derive, *columns]) for each in read)
        sorter.add(name, *(source for source in sources if source and source in derive))
    try:
        sorter.prepare()
    except CycleError as error:
        circle = " reads ".join(reversed(error.args[1]))
        raise UserError(f"data.derive: {circle}, so none can be made. Break the circle.") from None
    ordered: list[str] = []
    while ready := sorted(sorter.get_ready()):
        ordered += ready
        sorter.done(*ready)
    return ordered


def names_behind(name: str, derive: Mapping[str, str]) -> list[str]:
    """The file's columns that a derived one is made from, as its expressions spell them."""
    derived, own = [name], []
    for each in derived:
        for read in check(derive[each], setting_of(each)).names:
            source = among(read, derive)
            # `price (USD)` may be the file's, or a part of a derived `price`.
            if source is None or key(source) != key(read):
                own.append(read)
            if source is not None and source not in derived:
                derived.append(source)
    return own
