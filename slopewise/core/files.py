"""Small JSON and text files, with the same bytes on every run."""

import dataclasses
import json
import math
from collections.abc import Hashable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from pydantic import TypeAdapter

Content = TypeVar("Content")


def write_text(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8", newline="\n")


def _plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return value.tolist()


def write_json(path: Path, value: object) -> None:
    """Dataclasses and arrays become objects and lists; floats keep every digit."""
    write_text(
        path, json.dumps(value, default=_plain, ensure_ascii=False, separators=(",", ":")) + "\n"
    )


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


@cache
def _checker(kind: Any) -> TypeAdapter[Any]:
    """It takes longer to build than most files take to check."""
    return TypeAdapter(kind)


def read_as(kind: type[Content], path: Path) -> Content:
    """What `write_json` wrote of a dataclass, checked against its fields' types."""
    content: Content = _checker(cast(Hashable, kind)).validate_python(read_json(path))
    return content


def rounded(value: Any) -> Any:
    """Floats at 12 significant digits, so that git shows no diff for rounding noise."""
    if isinstance(value, float):
        return float(f"{value:.12g}") if math.isfinite(value) else None
    if isinstance(value, dict):
        return {name: rounded(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [rounded(item) for item in value]
    return value if isinstance(value, str | int | None) else rounded(_plain(value))


def write_summary(path: Path, value: object) -> None:
    """JSON for git to hold: rounded, and laid out for diffs."""
    write_text(path, json.dumps(rounded(value), indent=1, ensure_ascii=False) + "\n")
