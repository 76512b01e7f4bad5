"""Numbers and users' text, made fit to show."""

import math
import re
import unicodedata
from collections.abc import Iterable

from .years import PRINTED_YEARS

_CONTROLS = re.compile(
    "[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def printable(text: str) -> str:
    """One line, with nothing that steers a terminal, reorders text or is illegal in XML."""
    return _CONTROLS.sub(" ", text)


def key(text: str) -> str:
    """What two spellings share when they differ only in case, padding or character width."""
    return " ".join(printable(unicodedata.normalize("NFKC", text)).casefold().split())


def listed(items: Iterable[object], most: int = 6) -> str:
    """`a, b and c`, with a long list cut short."""
    words = [str(item) for item in items]
    if len(words) > most:
        words[most:] = [f"{len(words) - most:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def are_years(low: float, high: float) -> bool:
    """Whether values in this range should go without commas: a year reads badly as 2,014."""
    return low >= PRINTED_YEARS[0] and high <= PRINTED_YEARS[1]


def number(value: float, digits: int = 3, sign: str = "", commas: bool = True) -> str:
    """At least `digits` significant digits, with an exponent only at the extremes."""
    if value == 0:
        return "0"
    if not 1e-4 <= abs(value) < 1e12:
        return f"{value:{sign}.{digits}g}"
    places = max(0, digits - 1 - math.floor(math.log10(abs(value))))
    text = f"{value:{sign}{',' * commas}.{places}f}"
    return text.rstrip("0").rstrip(".") if places else text
