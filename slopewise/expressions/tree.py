"""DuckDB's parse tree, whose JSON differs between its releases."""

from collections.abc import Iterator
from typing import Any

Node = dict[str, Any]
_TYPE_FIELDS = ("cast_type", "type_expr")


def _nodes_in(branch: Any) -> Iterator[Node]:
    if isinstance(branch, dict) and "class" in branch:
        yield branch
    elif isinstance(branch, dict | list):
        for each in branch.values() if isinstance(branch, dict) else branch:
            yield from _nodes_in(each)


def children(node: Node) -> list[Node]:
    """A function's are its arguments, in order."""
    return list(_nodes_in([branch for name, branch in node.items() if name not in _TYPE_FIELDS]))


def constant(node: Node) -> str | None:
    """What a constant holds, as text. None for anything else."""
    if node["class"] != "CONSTANT":
        return None
    held = node["literal"].get("text", "") if "literal" in node else node["value"].get("value", "")
    return str(held)


def cast_type(node: Node) -> str:
    """The type that a CAST gives, in lower case: `list` for a list of any type."""
    described = next(node[name] for name in _TYPE_FIELDS if node.get(name))
    details = described.get("type_info") or {}
    named = details.get("expr", described).get("type_name") or details.get("user_type_name")
    return str(named or described["id"]).lower()
