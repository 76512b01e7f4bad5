"""YAML as DVC reads it: version 1.2, by DVC's own parser, where a column `No` is not false."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import YAMLError

from .errors import UserError


class Unquoted(str):
    """A scalar as it was written, such as `010`, with the `value` that DVC gives it: 10."""

    value: object


class _AsWritten(SafeConstructor):
    def unquoted(self, node: Any) -> Unquoted:
        scalar = Unquoted(node.value)
        scalar.value = SafeConstructor.yaml_constructors[str(node.tag)](self, node)
        return scalar


for _tag in ("null", "bool", "int", "float", "timestamp"):
    _AsWritten.add_constructor(f"tag:yaml.org,2002:{_tag}", _AsWritten.unquoted)


@contextmanager
def _reader(where: str) -> Iterator[YAML]:
    try:
        yield YAML(typ="safe", pure=True)
    except (YAMLError, ValueError, TypeError) as error:
        mark = getattr(error, "problem_mark", None)
        line = f" at line {mark.line + 1}" if mark else ""
        problem = getattr(error, "problem", None) or error
        raise UserError(f"{where} is not valid YAML{line}: {problem}. Mend it first.") from None


def read_yaml(text: str | bytes, where: str, as_written: bool = False) -> Any:
    """With `as_written`, a scalar that YAML would not read as text is an `Unquoted`."""
    with _reader(where) as reader:
        if as_written:
            reader.Constructor = _AsWritten
        return reader.load(text)


def compose_yaml(text: str, where: str) -> Any:
    """The tree of nodes, each of which knows its place in the text."""
    with _reader(where) as reader:
        return reader.compose(text)
