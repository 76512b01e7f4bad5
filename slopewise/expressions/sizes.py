"""How large a value an expression can make. DuckDB's memory limit does not count such values.

Sizes are in cells: multiples of the longest text that the expression reads.
"""

import math
import re

from . import functions
from .tree import Node, children, constant

# A cell counts as at least so many bytes, which a number or a date fits as text.
LEAST_CELL = 32
# Of a list beside the text that it was split from, and of a date beside its format.
_EXPANSION = 4


def _set_by_argument(name: str, arguments: list[str | None], sizes: list[float]) -> float:
    """`arguments` are the constants, and None for the others."""
    given = arguments[functions.SIZED_BY[name]] or ""
    if name == "repeat":
        return sizes[0] * int(given)
    if name in functions.COUNTED:
        return sizes[0] + int(given) / LEAST_CELL
    if name == "replace":
        return sizes[0] * max(1, len(given) / max(len(arguments[1] or ""), 1))
    if name == "regexp_replace":
        options = arguments[3] if arguments[3:] else ""
        every = options is None or "g" in options
        return sizes[0] * (1 + (len(given) if every else given.count("\\"))) + sizes[2]
    if name == "concat_ws":
        return sum(sizes) + len(sizes) * sizes[0]
    if name == "array_to_string":
        return sizes[0] * (1 + len(given))
    # A format. A field's width is a size too, and * or {:{}} takes it from a column.
    if re.search(r"\d{3}|\*|\{[^}]*\{", given):
        return math.inf
    return sum(sizes) * max(1, len(re.findall("[%{]", given)))


def size_of(node: Node, name: str, sizes: list[float]) -> float:
    """`name` is the node's function or type, and `sizes` are its children's."""
    if (value := constant(node)) is not None:
        return len(value) / LEAST_CELL
    if name in functions.SIZED_BY:
        return _set_by_argument(name, [*map(constant, children(node))], sizes)
    if name in functions.BOUNDED or name == "array_constructor":
        return max(sum(sizes), 1)
    if name in functions.EXPANDING:
        return _EXPANSION * sum(sizes)
    return 1 if node["class"] == "FUNCTION" else max([1, *sizes])
