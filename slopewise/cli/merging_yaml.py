"""A three-way merge of YAML files that keeps their comments.

Values are merged as trees of nodes. Comments are lifted out by the address of the line that they
are on or above, and put back at that address, since a YAML library ties a comment to what precedes
it and would drop it with that.
"""

import io
from collections.abc import Iterator
from typing import Any, NamedTuple

from ruamel.yaml import YAML
from ruamel.yaml.nodes import MappingNode, SequenceNode

from ..core.errors import UserError
from ..core.yaml12 import compose_yaml

YamlNode = Any
# The keys and list items that lead to a node. The end of the file has the empty address.
Address = tuple[str, ...]


class Remarks(NamedTuple):
    # Comments and blank lines.
    above: tuple[str, ...] = ()
    beside: str = ""


def _plain(node: YamlNode) -> object:
    if isinstance(node, MappingNode):
        return {key.value: _plain(value) for key, value in node.value}
    if isinstance(node, SequenceNode):
        return [_plain(item) for item in node.value]
    return None if node is None else node.value


def _children(node: YamlNode) -> dict[str, tuple[YamlNode, YamlNode]]:
    """Each child's first node and value, by key. The item `path: {options}` goes by its path."""
    if isinstance(node, MappingNode):
        return {key.value: (key, value) for key, value in node.value}
    items = node.value if isinstance(node, SequenceNode) else []
    return {next(iter(_children(item)), str(_plain(item))): (item, item) for item in items}


def _merged(old: YamlNode, user: YamlNode, new: YamlNode, at: Address, file: str) -> YamlNode:
    """None stands for a node that is absent."""
    if _plain(user) in (_plain(old), _plain(new)):
        return new
    if _plain(new) == _plain(old):
        return user
    # The user's items outlive a list that we no longer need.
    if new is None and isinstance(user, SequenceNode):
        new = SequenceNode(user.tag, [])
    both_added = old is None and isinstance(user, MappingNode) and at[:-1] == ("stages",)
    if (
        both_added
        or type(user) is not type(new)
        or not isinstance(user, MappingNode | SequenceNode)
    ):
        raise UserError(
            f"{file}: both you and the new release changed {'.'.join(at)}, so nothing was "
            "upgraded. Undo your change or rename your stage, upgrade, and then make it again."
        )
    was, has, comes = map(_children, (old, user, new))
    kept = []
    for name in comes | has:
        values = [side[name][1] if name in side else None for side in (was, has, comes)]
        if (value := _merged(values[0], values[1], values[2], (*at, name), file)) is not None:
            kept.append(((comes | has)[name][0], value) if isinstance(user, MappingNode) else value)
    return type(user)(user.tag, kept, flow_style=user.flow_style and new.flow_style)


def _walk(node: YamlNode, at: Address = ()) -> Iterator[tuple[Address, YamlNode, YamlNode]]:
    for name, (first, value) in _children(node).items():
        yield (*at, name), first, value
        yield from _walk(value, (*at, name))


def _remarks(text: str, root: YamlNode) -> dict[Address, Remarks]:
    starts: dict[int, Address] = {}
    # With every scalar overwritten, a # begins a comment and a blank line is one of the layout's.
    masked = list(text)
    for address, first, value in _walk(root):
        starts.setdefault(first.start_mark.line, address)
        for node in (each for each in (first, value) if isinstance(each.value, str)):
            start = node.start_mark.index
            if node.style in ("|", ">"):
                start = text.index("\n", start) + 1
            scalar = text[start : node.end_mark.index].rstrip()
            masked[start : start + len(scalar)] = ["_\n" if c == "\n" else "_" for c in scalar]
    found: dict[Address, Remarks] = {}
    above: list[str] = []
    for number, line in enumerate("".join(masked).removesuffix("\n").split("\n")):
        code, mark, comment = line.partition("#")
        if address := starts.get(number, ()):
            found[address], above = Remarks(tuple(above), (mark + comment).rstrip()), []
        elif mark or not code.strip():
            above.append((mark + comment).rstrip())
    return found | {(): Remarks(tuple(above))}


def _dumped(root: YamlNode) -> str:
    # The parser keeps a few comments and blank lines, which would come out twice.
    for _, first, value in _walk(root):
        first.comment = value.comment = None
    writer, out = YAML(typ="safe", pure=True), io.StringIO()
    writer.indent(mapping=2, sequence=4, offset=2)
    writer.width = 10_000
    writer.serialize(root, out)
    return out.getvalue()


def _with_remarks(text: str, file: str, sides: list[dict[Address, Remarks]]) -> str:
    old, user, new = sides
    lines = text.split("\n")
    line_of = {at: first.start_mark.line for at, first, _ in _walk(compose_yaml(text, file))}
    line_of[()] = len(lines) - 1
    ours = {line for remarks in old.values() for line in (*remarks.above, remarks.beside)}
    above: dict[int, list[str]] = {}
    beside: dict[int, str] = {}
    for address in new | user:
        was, has, comes = (side.get(address, Remarks()) for side in (old, user, new))
        chosen = has if has != was else comes
        if address not in line_of:
            # What the user said of a line that has gone moves up to its parent.
            chosen = Remarks(tuple(said for said in (*has.above, has.beside) if said not in ours))
            address = next(
                address[:n] for n in range(len(address), -1, -1) if address[:n] in line_of
            )
        number = line_of[address]
        above.setdefault(number, []).extend(chosen.above)
        if chosen.beside:
            beside[number] = f"{beside.get(number, '')}  {chosen.beside}"
    written = []
    for number, line in enumerate(lines):
        indent = line[: len(line) - len(line.lstrip())]
        written += [said and indent + said for said in above.get(number, [])]
        written.append(line + beside.get(number, ""))
    return "\n".join(written)


def merge_yaml(old: str, user: str, new: str, file: str) -> str:
    """`new` with the changes that `user` made to `old`. Stops where both changed one value."""
    if user in (old, new) or old == new:
        return user if old == new else new
    texts = (old, user, new)
    roots = [compose_yaml(text, file) for text in texts]
    merged = _dumped(_merged(roots[0], roots[1], roots[2], (), file))
    return _with_remarks(merged, file, list(map(_remarks, texts, roots)))
