"""Whether a column holds numbers, dates or text, and in which units."""

import math
import re
from collections import Counter
from dataclasses import dataclass
from statistics import median
from typing import Literal

from .tally import Tally
from .units import is_known, is_scale, unit_key

_DATED = re.compile(r"(?i:(?<![a-z])(?<!to[ _-])date(?![a-z])|datum|fecha)|[a-z](?<!To)Date|日期")
_MOST_UNITS = 5


@dataclass(frozen=True)
class Unit:
    """As it is most often spelled, and the keys that are read as it. "" is a bare number."""

    shown: str
    keys: list[str]
    count: int


def _takes_bare(tally: Tally, unit: Unit, bare: Unit) -> bool:
    """Whether bare numbers are in the one unit that is spelled out beside them."""
    sizes = [[abs(x) for x in tally.sample(f"in {each.keys[0]}") if x] for each in (unit, bare)]
    if not all(sizes):
        return True
    apart = abs(math.log10(median(sizes[0]) / median(sizes[1])))
    if is_scale(unit.shown):
        # A stray 160 among 150万 and 170万, and not 850 among 1.2k and 900k.
        return apart < 0.6 and 50 * bare.count < unit.count
    likely = unit.keys[0] in "$€£¥₹" or (unit.count > bare.count and unit.keys != ["%"])
    return apart < (2.5 if likely else 0.6)


def units_of(tally: Tally, is_target: bool = False) -> list[Unit]:
    """Most common first. What follows a number and is not among them makes the cell a word."""
    counts: Counter[str] = Counter()
    shown: dict[str, str] = {}
    for spelling, count in (+tally.units).most_common():
        counts[unit_key(spelling)] += count
        shown.setdefault(unit_key(spelling), spelling)
    # An unknown unit has to be common, and to follow many different numbers: 4WD does not.
    unknown = [
        unit
        for unit, count in counts.items()
        if unit and not is_known(unit) and count >= max(2, 0.01 * counts.total())
    ]
    variety = max((len(tally.sample(f"in {unit}")) for unit in unknown), default=0)
    alone = len(unknown) == 1 and counts[unknown[0]] >= 0.7 * counts.total()
    varied = variety >= 10 or (alone and (is_target or variety >= max(3, counts.total() / 2)))
    # Several letters, as in the seats 12A and 12B, are no units; K, M and B may be.
    letters = not alone and any(re.fullmatch("[ac-jln-z]", unit) for unit in unknown)
    trusted = unknown if varied and not letters and len(unknown) <= _MOST_UNITS else []
    # A few cells such as 12k among others have a unit; a column of 2K and 4K does not.
    few = [unit for unit, count in counts.items() if 2 * count < counts.total()]
    scales = [unit for unit in few if is_scale(shown[unit])]
    units = [
        Unit(shown[unit], [unit], count)
        for unit, count in counts.most_common()
        if not unit or is_known(unit) or unit in trusted + scales
    ]
    if len(units) == 2 and "" in counts:
        bare, unit = sorted(units, key=lambda each: each.shown)
        if _takes_bare(tally, unit, bare):
            units = [Unit(unit.shown, unit.keys, unit.count + bare.count)]
    if len(units) == 1:
        return [Unit(units[0].shown, sorted({*units[0].keys, ""}), units[0].count)]
    return units


def are_codes(tally: Tally) -> bool:
    """Digits that would not survive as numbers: 007, or more than a float holds."""
    shortest, longest = tally.span("length")
    numbers, padded = tally["numbers"], tally["padded"]
    if tally["whole"] == numbers and padded and (shortest == longest or 10 * padded >= numbers):
        return True
    return 10 * tally["long"] >= numbers > 0


def kind_of(name: str, tally: Tally, units: list[Unit]) -> Literal["number", "date", "text"]:
    """A column with no values at all is one of numbers."""
    known = tally["filled"] - tally["markers"]
    if not known:
        states = len(tally.sample("markers")) + (tally["filled"] < tally["rows"])
        return "text" if tally["markers"] and states > 1 else "number"
    if tally["dates"] and tally["dates"] + tally["serial"] >= min(0.8 * known, max(2, known - 1)):
        return "date"
    # 时间 is also a duration, so its numbers must be dates from 1980 to 2035, or like 20230105.
    low, high = tally.span("numbers")
    recent = name.endswith("时间") and (29_221 <= low <= high <= 49_674 or low > 1e7)
    if tally["serial"] == known == tally.units[""] and (recent or _DATED.search(name)):
        return "date"
    numbers = sum(unit.count for unit in units)
    others, words = known - numbers, tally.sample("words")
    if not numbers or are_codes(tally):
        return "text"
    variety = len({x for unit in units for key in unit.keys for x in tally.sample(f"in {key}")})
    if variety > 20:
        # Measurements, even if most rows say "on request" in their place.
        fits = numbers >= others or (len(words) <= 3 and others == tally["words"])
        return "number" if fits else "text"
    # 1, 2, 3 and "4+" are grades, and lose nothing as levels.
    grades = others >= 3 and (not words or any(re.search(r"\d", word) for word in words))
    fits = others <= (0.01 if grades else 0.1) * known or (others <= 2 and numbers > others)
    return "number" if fits or (2 * variety > numbers > 2 * others) else "text"
