"""Turn `--set section.key=value` into text for params.yaml."""

import json
import re

from ..core.errors import UserError
from ..core.param_types import Text
from ..core.params import SECTIONS, parse_params


def quoted(value: object) -> str:
    """As YAML. Text is quoted: unquoted, DVC reads `010` as a number and crashes on a date."""
    return json.dumps(value, ensure_ascii=False)


def read_setting(assignment: str) -> tuple[str, str]:
    """`section.key`, and its checked value as YAML."""
    if not (found := re.fullmatch(r"(\w+)\.(\w+)=(.*)", assignment, re.DOTALL)):
        raise UserError(f"--set {assignment!r}: expected section.key=value, such as split.seed=1.")
    section, key, value = found.groups()
    known = SECTIONS.get(section, {}).get(key)
    # A name or a separator is taken as typed, though YAML would make something else of it.
    as_typed = key in ("decimal", "time") or (known and known.type in (Text, Text | None))
    if as_typed and not re.fullmatch(r"null|false|([\"']).*\1", value):
        value = quoted(value)
    typed = getattr(getattr(parse_params(f"{section}:\n  {key}: {value}"), section), key)
    return f"{section}.{key}", "auto" if typed is None and value == "auto" else quoted(typed)
