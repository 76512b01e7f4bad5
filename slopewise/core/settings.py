"""The kinds of value that a setting can hold, read from untyped YAML nodes."""

import math
import re
from collections.abc import Callable
from typing import Any, NamedTuple

import yaml


class Mismatch(Exception):
    """The node is not of the kind asked for."""


class Kind(NamedTuple):
    expected: str
    read: Callable[[yaml.Node], Any]


def is_null(node: yaml.Node) -> bool:
    plain = isinstance(node, yaml.ScalarNode) and not node.style
    return plain and node.value.lower() in ("", "~", "null")


def shown(node: yaml.Node) -> str:
    if isinstance(node, yaml.SequenceNode):
        return f"[{', '.join(map(shown, node.value[:8]))}]"
    return repr(node.value) if isinstance(node, yaml.ScalarNode) else "a mapping"


def _scalar(expected: str, parse: Callable[[str], Any], fits: Callable[[Any], bool]) -> Kind:
    def read(node: yaml.Node) -> Any:
        try:
            if isinstance(node, yaml.ScalarNode) and fits(value := parse(node.value)):
                return value
        except ValueError:
            pass
        raise Mismatch

    return Kind(expected, read)


def _list(expected: str, item: Kind, fewest: int = 0, most: float = math.inf) -> Kind:
    def read(node: yaml.Node) -> tuple[Any, ...]:
        nodes = node.value if isinstance(node, yaml.SequenceNode) else [node]
        if not fewest <= len(nodes) <= most:
            raise Mismatch
        return tuple(map(item.read, nodes))

    return Kind(expected, read)


def whole(low: int, high: int) -> Kind:
    return _scalar(f"a whole number from {low} to {high:,}", int, lambda x: low <= x <= high)


def real(where: str, fits: Callable[[float], bool]) -> Kind:
    return _scalar(f"a number {where}", float, fits)


def choice(*options: str) -> Kind:
    return _scalar(f"one of {', '.join(map(repr, options))}", str, options.__contains__)


def or_auto(kind: Kind) -> Kind:
    """`auto` reads as None."""
    return Kind(f"auto, or {kind.expected}", lambda n: None if n.value == "auto" else kind.read(n))


def _files(node: yaml.Node) -> dict[str, str]:
    if not isinstance(node, yaml.MappingNode):
        raise Mismatch
    # A name becomes a file's name.
    name = _scalar("", str, lambda text: re.fullmatch(r"\w[\w .-]*", text) is not None)
    # DVC passes over a name that YAML reads as a number.
    if any(not label.style and str(label.value)[:1].isdigit() for label, _ in node.value):
        raise Mismatch
    return {name.read(label): TEXT.read(path) for label, path in node.value}


_FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}

TEXT = _scalar("one piece of text", str, lambda _: True)
FLAG = _scalar("true or false", lambda text: _FLAGS.get(text.lower()), lambda x: x is not None)
POSITIVE = real("above 0", lambda x: 0 < x < math.inf)
NAMES = _list("a list, such as [a, b]", TEXT)
PAIRS = _list("a list of pairs, such as [[a, b]]", _list("", TEXT, 2, 2))
ALPHAS = _list("a list of 1 to 500 numbers above 0", POSITIVE, 1, 500)
FILES = Kind(
    "`name: path` entries. A name is a plain word, and needs quotes if a digit leads", _files
)
