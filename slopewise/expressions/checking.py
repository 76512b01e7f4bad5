"""Whether some text is one expression of its own row, judged from its parse tree alone."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from ..core.errors import UserError
from . import functions
from .database import TOTAL_FUNCTIONS, QueryError, keywords_in, parse
from .sizes import size_of
from .tree import Node, cast_type, children, constant
from .writing import quoting_advice

# Far beyond what people write, and within what DuckDB parses and plans in a moment.
MOST_CHARACTERS, MOST_DEPTH, MOST_NODES = 20_000, 100, 50_000
# Of the longest cell that an expression reads.
MOST_GROWTH = 1000
# LIKE backtracks, so its time is the cell's length to the power of this.
MOST_WILDCARDS = 3
# DuckDB writes an argument of these out again, up to so many times.
_COPIES = dict.fromkeys([*TOTAL_FUNCTIONS, "compare_in", "compare_not_in"], 5) | dict.fromkeys(
    ["split_part", "nullif", "fmod", "compare_between", "array_to_string", "array_extract"], 3
)
_TOO_DEEP = f"it is nested more than {MOST_DEPTH} deep. Derive a part of it as another column"
_PLAIN = {"CASE", "COMPARISON", "CONJUNCTION", "BETWEEN", "OPERATOR", "COLLATE"}
_NOT_ROW_WISE = {
    "SUBQUERY": f"a subquery {functions.OTHER_ROWS}",
    "STAR": "* and COLUMNS() stand for several columns. Name each",
    "LAMBDA": "a lambda or an arrow (->) cannot be used",
}


class Refusal(UserError):
    """An expression that will not do."""

    def __init__(self, setting: str, cause: str) -> None:
        super().__init__(f"{setting}: {cause}{'' if cause.endswith(('.', '?')) else '.'}")


@dataclass(frozen=True)
class Expression:
    text: str
    # The columns that it names, as it spells them, and the constants that it holds.
    names: tuple[str, ...]
    constants: frozenset[str]
    # No value on the way to its result is larger than so many cells.
    growth: float


class _Cost(NamedTuple):
    # Of the node's value, in cells; and of its tree, with every copy that DuckDB makes.
    size: float
    nodes: int


@dataclass
class _Walk:
    setting: str
    names: dict[str, None] = field(default_factory=dict)
    constants: set[str] = field(default_factory=set)
    growth: float = 1

    def cost(self, node: Node, depth: int = 0) -> _Cost:
        kind, name = node["class"], str(node.get("function_name", node["type"])).lower()
        if kind == "WINDOW":
            raise Refusal(self.setting, f"the window {name}() OVER {functions.OTHER_ROWS}")
        if kind not in {*_PLAIN, "CONSTANT", "COLUMN_REF", "CAST", "FUNCTION"}:
            other = f"a {kind.lower().replace('_', ' ')} cannot be used"
            raise Refusal(self.setting, _NOT_ROW_WISE.get(kind, other))
        if kind == "FUNCTION":
            self._check_call(node, name)
        elif kind == "CAST" and cast_type(node) not in functions.TYPES:
            raise Refusal(self.setting, f"a cast to {cast_type(node).upper()} cannot be used")
        elif kind == "COLUMN_REF":
            if node["column_names"][1:]:
                dotted = ".".join(node["column_names"])
                raise Refusal(self.setting, f"SQL reads {dotted} as a table and its column")
            self.names[node["column_names"][0]] = None
        elif (value := constant(node)) is not None:
            self.constants.add(value)
        if depth > MOST_DEPTH:
            raise Refusal(self.setting, _TOO_DEEP)
        inner = [self.cost(child, depth + 1) for child in children(node)]
        size = size_of(node, name, [each.size for each in inner])
        self.growth = max(self.growth, size)
        # Each constant of a long IN list stands once.
        copied = sum(each.nodes - 1 for each in inner) * _COPIES.get(name, 1)
        return _Cost(size, 1 + len(inner) + copied)

    def _check_call(self, node: Node, name: str) -> None:
        if name not in functions.ALLOWED:
            raise Refusal(self.setting, functions.why_refused(name, self.setting))
        arguments = children(node)
        if node["catalog"] or node["schema"] not in ("", "main"):
            raise Refusal(self.setting, f"write {name}(x), not x.{name}()")
        if any(argument["alias"] for argument in arguments):
            raise Refusal(self.setting, f"give the arguments of {name}() in order, without names")
        if name == "age" and len(arguments) < 2:
            raise Refusal(self.setting, f"age() of one date {functions.CHANGES}")
        if (place := functions.SIZED_BY.get(name)) is not None:
            given = constant(arguments[place]) if arguments[place:] else None
            counts = name in functions.COUNTED
            if given is None or (counts and not re.fullmatch("[0-9]{1,9}", given)):
                what = "a whole number, written out" if counts else "text in single quotes"
                raise Refusal(self.setting, f"argument {place + 1} of {name}() must be {what}")
        if name in functions.MATCHING:
            pattern = constant(arguments[1]) if arguments[1:] else None
            if pattern is None or len(re.findall("[%*]+(?=[^%*])", pattern)) > MOST_WILDCARDS:
                raise Refusal(
                    self.setting,
                    f"a LIKE pattern must be written out, with at most {MOST_WILDCARDS} % before "
                    "its end. Use contains() or regexp_matches()",
                )


def _only_expression(text: str, setting: str) -> Node:
    """The tree of the expression as it will be run: in brackets, which it does not break out of."""
    if not text.strip() or len(text) > MOST_CHARACTERS or re.search("[\0\ud800-\udfff]", text):
        raise Refusal(setting, f"expected an expression of 1 to {MOST_CHARACTERS:,} characters")
    branches = [word for word in keywords_in(text) if word in ("case", "when")]
    # The parser would copy the inner one for each WHEN of the outer.
    if ("case", "case") in pairwise(branches):
        raise Refusal(setting, "a CASE cannot stand between CASE and WHEN. Derive it apart")
    statements = parse(text, setting)
    if len(statements) == 1 and len(statements[0].get("select_list", ())) == 1:
        with suppress(QueryError):
            return dict(parse(bracketed(text), setting)[0]["select_list"][0])
    raise Refusal(setting, "expected one expression, with nothing after it")


def bracketed(text: str) -> str:
    """The line break ends a comment."""
    return f"({text}\n)"


@lru_cache(maxsize=1024)
def _checked(text: str, setting: str) -> Expression:
    walk = _Walk(setting)
    try:
        cost = walk.cost(_only_expression(text, setting))
    except QueryError as error:
        raise Refusal(setting, f"it is not valid SQL: {error}") from None
    except RecursionError:
        raise Refusal(setting, _TOO_DEEP) from None
    if cost.nodes > MOST_NODES:
        raise Refusal(setting, "it nests too many calls. Derive a part of it as another column")
    if walk.growth > MOST_GROWTH:
        raise Refusal(
            setting,
            f"it could make a cell more than {MOST_GROWTH:,} times as long. Use CASE in place of "
            "many replacements, or derive a part of it as another column",
        )
    return Expression(text, tuple(walk.names), frozenset(walk.constants), walk.growth)


def check(text: str, setting: str, columns: Iterable[str] = ()) -> Expression:
    """Nothing of it is run. An error calls it `setting`, and may point to one of `columns`."""
    try:
        return _checked(text, setting)
    except Refusal as error:
        raise UserError(f"{error} {quoting_advice(text, columns)}".rstrip()) from None
