"""Change settings in the text of params.yaml, keeping its comments."""

import json
import re
from dataclasses import fields

from ..core import settings
from ..core.errors import UserError
from ..core.params import Params, parse_params


def read_setting(assignment: str) -> tuple[str, object]:
    """`section.key=value`, checked and typed."""
    if not (found := re.fullmatch(r"(\w+)\.(\w+)=(.*)", assignment, re.DOTALL)):
        raise UserError(f"--set {assignment!r}: expected section.key=value, such as split.seed=1.")
    section, key, value = found.groups()

    def parsed(text: str) -> Params:
        return parse_params(f"{section}:\n  {key}: {text}")

    kinds = {
        f"{part.name}.{each.name}": each.metadata["kind"]
        for part in fields(Params)
        for each in fields(getattr(Params(), part.name))
    }
    # A name or a separator is taken as typed, though YAML would make something else of it.
    literal = kinds.get(f"{section}.{key}") is settings.TEXT or key == "decimal"
    if literal and not re.fullmatch(r"null|([\"']).*\1", value):
        value = json.dumps(value, ensure_ascii=False)
    typed = getattr(getattr(parsed(value), section), key)
    return f"{section}.{key}", "auto" if typed is None and value == "auto" else typed


def with_setting(text: str, name: str, value: object) -> str:
    """Text is quoted: unquoted, DVC reads `010` as a number and crashes on a date."""
    section, key = name.split(".")
    line = rf"(?ms)(^{section}:.*?^  {key}: )[^\n#]*(#[^\n]*)?$"
    written = json.dumps(value, ensure_ascii=False)

    def replaced(found: re.Match[str]) -> str:
        comment = found[2] or ""
        return f"{found[1]}{written.ljust(19 - len(key))}  {comment}".rstrip()

    return re.sub(line, replaced, text, count=1)
