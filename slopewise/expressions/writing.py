"""Write SQL, and the lines of params.yaml that hold it, for users to paste. It needs no DuckDB."""

import json
import math
import re
from collections.abc import Iterable

from ..core.names import unused
from ..core.schema import Schema

# SQL's words, which cannot name a column without quotes.
RESERVED = frozenset(
    """all analyse analyze and anti any array as asc asof asymmetric at authorization binary
    both by case cast check collate collation column columns concurrently constraint create
    cross default deferrable desc describe distinct do else end except false fetch for foreign
    freeze from full generated glob group having ilike in initially inner intersect into is
    isnull join lambda lateral leading left like limit map natural not notnull null offset on
    only or order outer overlaps pivot pivot_longer pivot_wider placing positional primary
    qualify references returning right select semi show similar some struct summarize symmetric
    table tablesample then to trailing true try_cast tuple union unique unpack unpivot using
    variadic verbose when where window with""".split()  # noqa: SIM905
)
# YAML reads these as they stand, after a key and, with no comma, between braces.
_PLAIN_YAML = re.compile(r"[^\W\d](?!.*(\$|[:#\[\]{}?]|\s$))[^\n]*")


def sql_name(name: str) -> str:
    plain = re.fullmatch(r"[^\W\d]\w*", name) and name.lower() not in RESERVED
    return name if plain else '"' + name.replace('"', '""') + '"'


def sql_number(value: float) -> str:
    """With the fewest digits that give the same float."""
    return repr(float(value)).removesuffix(".0")


def between(low: float, high: float) -> float:
    """A round number strictly between the two, to cut at without quoting a cell."""
    middle = (low + high) / 2
    first = -math.floor(math.log10(max(abs(low), abs(high)))) - 1
    rounded = (round(middle, places) for places in range(first, first + 17))
    return next((cut for cut in rounded if low < cut < high), middle) + 0.0


def _yaml(text: str, in_braces: bool = False) -> str:
    reads_as_text = text.lower() not in ("null", "true", "false")
    if _PLAIN_YAML.fullmatch(text) and reads_as_text and not (in_braces and "," in text):
        return text
    if "\n" in text:
        return json.dumps(text, ensure_ascii=False)
    return "'" + text.replace("'", "''") + "'"


def condition_line(setting: str, condition: str, present: str | None) -> str:
    """Advice to set `setting`, such as data.where, with the `present` condition still in force."""
    section, key = setting.split(".")
    if present:
        # A comment at its end would swallow the rest.
        ended = present.strip() + "\n" * ("--" in present)
        condition = f"({ended}) AND ({condition})"
    return f"set `{key}: {_yaml(condition)}` under {section}"


def derive_line(name: str, expression: str, schema: Schema) -> str:
    """Advice to derive a column, called `name` if that is free."""
    taken = {n.lower() for column in schema.columns for n in (column.name, column.source)}
    name = name + unused(name.lower(), taken).removeprefix(name.lower())
    entry = f"{_yaml(name, True)}: {_yaml(expression, True)}"
    if schema.derived:
        return f"add `{entry}` to data.derive"
    return f"set `derive: {{{entry}}}` under data"


def quoting_advice(text: str, columns: Iterable[str]) -> str:
    """A sentence, if `text` seems to name one of `columns` without the quotes that it needs."""
    bare = re.sub(r"""'[^']*'|"[^"]*\"""", " ", text)
    found = [
        match[0]
        for name in columns
        # A column of several units is called `mileage (kmpl)`.
        if name.lower() in bare.lower()
        and (match := re.search(rf"(?i)(?<!\w){re.escape(name)}( \([^()]+\))?(?!\w)", bare))
        and sql_name(match[0]) != match[0]
    ]
    if not found:
        return ""
    name = sql_name(max(found, key=len))
    return (
        f"The name {name} needs its double quotes, and YAML needs single quotes around the whole."
    )
