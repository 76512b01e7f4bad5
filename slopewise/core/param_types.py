"""The pydantic types of params. An error gives a type's description as what it expected."""

import re
from collections.abc import Collection, Mapping
from itertools import islice
from numbers import Real
from os import PathLike
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic import BeforeValidator, Field
from pydantic.fields import FieldInfo

from .text import printable
from .yaml12 import Unquoted


def _text(value: object) -> object:
    """A column may be called 2024, and a missing code is -200."""
    return str(value) if isinstance(value, str | Real | PathLike) else value


def _number(value: object) -> object:
    value = value.value if isinstance(value, Unquoted) else value
    if isinstance(value, bool):
        raise ValueError("pydantic would take true for 1")
    return value


def _several(value: object) -> object:
    """A lone value stands for a list of one."""
    is_list = isinstance(value, Collection) and not isinstance(value, str | Mapping)
    return value if is_list else [value]


def _auto(value: object) -> object:
    return None if isinstance(value, str) and value == "auto" else value


def _false_or_text(value: object) -> object:
    """YAML's false, as against a column that is called 'false'."""
    plain = value.value if isinstance(value, Unquoted) else value
    return plain if isinstance(plain, bool) else _text(value)


def _file_stem(name: object) -> object:
    # DVC passes over a name that YAML does not read as text.
    if isinstance(name, Unquoted) or not re.fullmatch(r"\w[\w .-]*", str(name)):
        raise ValueError("not a plain word")
    return name


def _derived(given: object) -> object:
    """Null removes an entry, as `dvc exp run -S` can do nothing else."""
    if not isinstance(given, Mapping):
        return given
    # DVC fails on keys of mixed types.
    if any(isinstance(name, Unquoted) or not str(name).strip() for name in given):
        raise ValueError("not a name")
    plain = {n: text.value if isinstance(text, Unquoted) else text for n, text in given.items()}
    return {" ".join(printable(str(n)).split()): given[n] for n in given if plain[n] is not None}


def _bounded(description: str, **bounds: Any) -> FieldInfo:
    bounded: Any = Field(description=description, **bounds)
    return FieldInfo.from_annotation(Annotated[Any, bounded, BeforeValidator(_number)])  # type: ignore[arg-type]


def whole(low: int, high: int) -> FieldInfo:
    return _bounded(f"a whole number from {low} to {high:,}", ge=low, le=high)


def real(where: str, **bounds: float) -> FieldInfo:
    """`bounds` are pydantic's gt, ge, lt and le, and `where` says them in words."""
    return _bounded(f"a number {where}", allow_inf_nan=False, **bounds)


Text = Annotated[str, BeforeValidator(_text), Field(description="one piece of text")]
TextOrFalse = Annotated[
    str | Literal[False], BeforeValidator(_false_or_text), Field(description="a column, or false")
]
Flag = Annotated[bool, Field(description="true or false")]
Positive = Annotated[float, real("above 0", gt=0)]
Names = Annotated[
    tuple[Text, ...], BeforeValidator(_several), Field(description="a list, such as [a, b]")
]
Pairs = Annotated[
    tuple[Annotated[tuple[Text, ...], Field(min_length=2, max_length=2)], ...],
    Field(description="a list of pairs, such as [[a, b]]"),
]
Levels = Annotated[dict[Text, Text], Field(description="`column: level` entries")]
Rate = Annotated[
    Positive | None, BeforeValidator(_auto), Field(description="auto, or a number above 0")
]
Alphas = Annotated[
    Annotated[tuple[Positive, ...], Field(min_length=1, max_length=500), BeforeValidator(_several)]
    | None,
    BeforeValidator(_auto),
    Field(description="auto, or a list of 1 to 500 numbers above 0"),
]
Expressions = Annotated[
    dict[str, Text],
    BeforeValidator(_derived),
    Field(
        description="`name: expression` lines. Put single quotes around a name that is a number, "
        "and around an expression that starts with a bracket"
    ),
]
Files = Annotated[
    dict[Annotated[str, BeforeValidator(_file_stem)], Text],
    Field(description="`name: path` entries. A name is a plain word; a number needs quotes"),
]


def expected(annotation: Any) -> str:
    """What a param of this type may hold, in words."""
    parts = get_args(annotation)
    if get_origin(annotation) is Literal:
        return f"one of {', '.join(map(repr, parts))}"
    described = [part.description for part in parts if isinstance(part, FieldInfo)]
    # With no description, it is `X | None`.
    return [*filter(None, described)][-1] if any(described) else expected(parts[0])


def shown(value: object) -> str:
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(shown, islice(value, 8)))}]"
    return "a mapping" if isinstance(value, Mapping) else repr(value)
