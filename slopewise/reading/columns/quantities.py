"""The quantities in a column of numbers: one for each unit, however the unit is written."""

import math
import re
from collections import Counter
from dataclasses import replace
from statistics import median

from ...core.schema import Rule
from .multipliers import with_multipliers
from .scales import Quantity, as_durations, as_percents, flags_among
from .tally import Tally
from .units import is_known, is_known_throughout, is_scale, unflagged, unit_key

_MOST_UNITS = 5
# Bare numbers share a unit if their median is within so many powers of ten of its numbers': further
# if it is likely to have been left off, as a currency or the unit of most cells is.
_SAME_SIZE, _LIKELY_SIZE = 0.6, 2.5
# They share a multiplier only as strays, one to so many: 160 among 150万 and 170万.
_STRAY_ONE_IN = 50
# What follows fewer of the numbers may be a remark. An unknown unit must also follow so many
# different numbers; fewer will do if it is the only one, and follows most.
_COMMON_UNIT, _VARIED_NUMBERS, _SOLE_UNIT = 0.01, 10, 0.7


def _takes_bare(tally: Tally, unit: Quantity, bare: Quantity) -> bool:
    """Whether bare numbers are in the one unit that is spelled out beside them."""
    sizes = [[abs(x) for x in tally.sample(f"in {each.keys[0]}") if x] for each in (unit, bare)]
    if not all(sizes):
        return True
    apart = abs(math.log10(median(sizes[0]) / median(sizes[1])))
    if is_scale(unit.shown):
        return apart < _SAME_SIZE and _STRAY_ONE_IN * bare.count < unit.count
    likely = unit.keys[0] in "$€£¥₹" or (unit.count > bare.count and unit.keys[0] != "%")
    return apart < (_LIKELY_SIZE if likely else _SAME_SIZE)


def _as_spelled(tally: Tally) -> list[Quantity]:
    """One for each thing that follows a number, most common first. Flags are no such thing."""
    counts: Counter[str] = Counter()
    keys: dict[str, list[str]] = {}
    shown, flags = {"": ""}, flags_among(tally)
    for spelling, count in (+tally.units).most_common():
        own = unflagged(spelling) if spelling in flags else spelling
        counts[unit := unit_key(own)] += count
        shown.setdefault(unit, own)
        keys.setdefault(unit, [unit]).extend([unit_key(spelling)] * (spelling in flags))
    return [
        Quantity(shown[unit], keys[unit], count, Rule(units=(unit,)))
        for unit, count in counts.most_common()
    ]


def _believed(tally: Tally, found: list[Quantity], is_target: bool) -> list[Quantity]:
    """Those that are units, unlike the `WD` of `4WD` or a remark after a number."""
    total = sum(tally.units.values())
    fewest = max(2, _COMMON_UNIT * total)
    common = [each for each in found if each.count >= fewest or each.count == total]
    unknown = [each for each in common if each.shown and not is_known(each.keys[0])]
    variety = max((each.variety(tally) for each in unknown), default=0)
    alone = len(unknown) == 1 and unknown[0].count >= max(2, _SOLE_UNIT * total)
    mostly_distinct = variety >= max(3, total / 2)
    varied = variety >= _VARIED_NUMBERS or (alone and (is_target or mostly_distinct))
    # Several letters, as in the seats 12A and 12B, are no units; K, M and B may be.
    letters = not alone and any(re.fullmatch("[ac-jln-z]", each.keys[0]) for each in unknown)
    trusted = unknown if varied and not letters and len(unknown) <= _MOST_UNITS else []

    def believed(each: Quantity) -> bool:
        # A few cells such as 12k among others have a unit; a column of 2K and 4K does not.
        if is_known_throughout(each.shown):
            return not each.shown or is_known(each.keys[0]) or 2 * each.count < total
        # A unit becomes part of a column's name, so it is never one row's own words.
        scaled = is_scale(each.shown) and 2 * each.count < total
        return each in common and (is_known(each.keys[0]) or scaled)

    return [each for each in found if each in trusted or believed(each)]


def quantities_of(name: str, tally: Tally, is_target: bool = False) -> list[Quantity]:
    """Most common first. What follows a number and is not among them makes the cell a word."""
    timed, rest = as_durations(name, tally, _as_spelled(tally), is_target)
    multiplied, rest = with_multipliers(name, tally, rest, is_target)
    percents, rest = as_percents(tally, rest)
    merged, rest = [*timed, *multiplied, *percents], _believed(tally, rest, is_target)
    if not merged and len(rest) == 2:
        bare, unit = sorted(rest, key=lambda each: each.shown)
        if not bare.shown and _takes_bare(tally, unit, bare):
            rest = [replace(unit, count=unit.count + bare.count)]
    if not merged and len(rest) == 1:
        rule = Rule(units=tuple(sorted({*rest[0].rule.units, ""})))
        return [replace(rest[0], keys=[*rest[0].keys, ""], rule=rule)]
    return sorted(merged + rest, key=lambda each: -each.count)
