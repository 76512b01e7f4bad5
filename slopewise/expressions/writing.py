"""Write SQL, and the lines of params.yaml that hold it, for users to paste. It needs no DuckDB."""

import json
import math
import re
from collections.abc import Iterable, Mapping

from ..core.names import unused
from ..core.schema import Schema
from ..core.text import key, listed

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


def _condition_line(param: str, section: str, condition: str, present: str | None) -> str:
    """The `present` condition stays in force."""
    if present:
        # A comment at its end would swallow the rest.
        ended = present.strip() + "\n" * ("--" in present)
        condition = f"({ended}) AND ({condition})"
    return f"set `{param}: {_yaml(condition)}` under {section}"


def where_line(condition: str, schema: Schema) -> str:
    """Advice to leave the other rows out of the study."""
    present = schema.where.expression if schema.where else None
    return _condition_line("where", "data", condition, present)


def train_where_advice(rows: str, condition: str, schema: Schema) -> str:
    """A sentence on how to fit without `rows`, unless that advice has been taken."""
    if f"({condition})" in f"({schema.train_where})":
        return f"split.train_where keeps {rows} out of the fit, but not out of the scores."
    line = _condition_line("train_where", "split", condition, schema.train_where)
    return f"To fit without {rows}, {line}."


def derive_line(expressions: Mapping[str, str], schema: Schema) -> str:
    """Advice to derive columns, under these names if they are free."""
    taken = {key(n) for column in schema.columns for n in (column.name, column.source)}
    entries = [
        f"{_yaml(name + unused(key(name), taken).removeprefix(key(name)), True)}: "
        f"{_yaml(expression, True)}"
        for name, expression in expressions.items()
    ]
    if schema.derived:
        return f"add {listed((f'`{entry}`' for entry in entries), len(entries))} to data.derive"
    return f"set `derive: {{{', '.join(entries)}}}` under data"


def quoting_advice(text: str, columns: Iterable[str]) -> str:
    """A sentence, if `text` seems to name one of `columns` without the quotes that it needs.

    Or if it holds punctuation that SQL does not know.
    """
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
        # As a Chinese keyboard or a word processor types them.
        sign = re.search("[‘’“”（），]", bare)
        return f"SQL takes only plain quotes, brackets and commas, not {sign[0]}." if sign else ""
    name = sql_name(max(found, key=len))
    return (
        f"The name {name} needs its double quotes, and YAML needs single quotes around the whole."
    )
