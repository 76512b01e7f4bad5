"""The functions that an expression may call, and why it may not call the others.

They are listed, because DuckDB's catalogue does not tell which take memory or time out of all
proportion to their input, and calls some consistent that read the clock.
"""

from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any

from .database import literal, lookup, parse


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Their results have a fixed size: numbers, dates, true or false.
FIXED = _words(
    """+ - * / % ^ ** @ & | << >> ~ abs acos acosh add asin asinh atan atan2 atanh cbrt ceil ceiling
    cos cosh cot degrees divide even exp factorial fdiv floor fmod gamma gcd isfinite isinf isnan
    lcm lgamma ln log10 log2 mod multiply pi pow power radians round round_even roundbankers sign
    signbit sin sinh sqrt subtract tan tanh trunc xor

    age century date_add date_diff date_part date_sub date_trunc datediff datepart datesub datetrunc
    day dayname dayofmonth dayofweek dayofyear days_in_month decade epoch epoch_ms epoch_us hour
    isodow isoyear julian last_day make_date make_time make_timestamp microsecond millisecond minute
    month monthname quarter second strptime time_bucket timezone to_centuries to_days to_decades
    to_hours to_microseconds to_milliseconds to_minutes to_months to_quarters to_seconds
    to_timestamp to_weeks to_years try_strptime week weekday weekofyear year yearweek

    ^@ ascii char_length character_length chr contains ends_with hamming instr len length
    length_grapheme md5 mismatches ord position prefix regexp_full_match regexp_matches starts_with
    strlen strpos suffix unicode

    array_contains array_length array_position list_avg list_contains list_count list_has
    list_has_all list_has_any list_position list_sum list_unique"""
)
# LIKE, ILIKE and GLOB, by their names in the parse tree.
MATCHING = _words("~~ !~~ ~~* !~~* ~~~ like_escape not_like_escape ilike_escape not_ilike_escape")
# Their results are no larger than their arguments together.
BOUNDED = _words(
    """|| concat greatest if lcase least left left_grapheme lower ltrim nfc_normalize nullif reverse
    right right_grapheme rtrim split_part strip_accents substr substring substring_grapheme
    translate trim ucase upper url_decode regexp_extract

    array_extract array_slice list_distinct list_element list_extract list_first list_last list_max
    list_median list_min list_reverse list_slice list_sort list_value"""
)
# No larger than a few times that.
EXPANDING = _words(
    """regexp_extract_all regexp_split_to_array split str_split str_split_regex strftime
    string_split string_split_regex string_to_array"""
)
COUNTED = _words("lpad repeat rpad")
# One argument, at this place, sets how much larger the result is, and so must be written out.
SIZED_BY = {
    "concat_ws": 0,
    "format": 0,
    "printf": 0,
    "array_to_string": 1,
    **dict.fromkeys(COUNTED, 1),
    "regexp_replace": 2,
    "replace": 2,
}
ALLOWED = FIXED | MATCHING | BOUNDED | EXPANDING | SIZED_BY.keys()
TYPES = _words(
    """bigint bool boolean char date datetime dec decimal double float float4 float8 hugeint int
    int2 int4 int8 integer interval long numeric real smallint string text time timestamp
    timestamptz tinyint ubigint uinteger usmallint utinyint varchar"""
) | {"timestamp with time zone"}

OTHER_ROWS = "reads other rows, and an expression may depend on its own row alone"
CHANGES = "is not the same each time, so a saved model could not repeat it. Write the value out"
# SQL's functions that need no brackets.
CLOCKS = _words("current_date current_time current_timestamp localtime localtimestamp")
_MISLEADING = {
    "log": "log() has base 10 in SQL. Write ln() for the natural logarithm, or log10()",
    "log1p": "SQL has no log1p(). Write ln(1 + x)",
    "//": "// rounds only integers, and a table's numbers are not. Write floor(a / b)",
}


def _calls(tree: Any) -> Iterator[str]:
    if isinstance(tree, dict) and "function_name" in tree:
        yield tree["function_name"].lower()
    if isinstance(tree, dict | list):
        for branch in tree.values() if isinstance(tree, dict) else tree:
            yield from _calls(branch)


def catalogued_fault(name: str, setting: str, callers: frozenset[str] = frozenset()) -> str | None:
    """What DuckDB's catalogue holds against a function, or any that it calls if it is a macro."""
    entries = lookup(
        "SELECT function_type, stability, macro_definition FROM duckdb_functions() "
        f"WHERE function_name = {literal(name)} AND database_name = 'system'",
        setting,
    )
    kinds = {kind for kind, _, _ in entries}
    if kinds & {"aggregate", "window"}:
        return OTHER_ROWS
    if kinds and not kinds & {"scalar", "macro"}:
        return "gives a table, not a value"
    if kinds and all(stability not in (None, "CONSISTENT") for _, stability, _ in entries):
        return CHANGES
    for body in (body for kind, _, body in entries if kind == "macro"):
        for inner in sorted(set(_calls(parse(body, setting))) - ALLOWED - callers - {name}):
            if fault := catalogued_fault(inner, setting, callers | {name}):
                return f"calls {inner}(), which {fault}"
    return None


def why_refused(name: str, setting: str) -> str:
    """For a function that is not ALLOWED."""
    if name in _MISLEADING:
        return _MISLEADING[name]
    if fault := catalogued_fault(name, setting):
        across = {"max": "greatest", "min": "least"}.get(name)
        return f"{name}() {fault}" + (f". Within a row, use {across}(a, b)" if across else "")
    close = get_close_matches(name, sorted(ALLOWED), n=1, cutoff=0.7)
    return f"{name}() is not one of the functions that an expression may call" + (
        f". The nearest is {close[0]}()" if close else ""
    )
