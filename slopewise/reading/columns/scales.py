"""One quantity written on several scales: `70%` and `0.89`, `58.3` and `1:02.5`.

Each function takes a column's quantities as they are spelled, and returns the one that some of
them make together, if any, and the others.
"""

import re
from dataclasses import dataclass

from ...core.schema import Rule
from .durations import CLOCK, DURATIONS, ELAPSED, SECONDS, TWO_FIELDS
from .tally import Tally
from .units import unflagged, unit_key

# Two sets of numbers are alike if they come within this factor of one another.
_ALIKE = 3
# So few times of day, such as shifts, say more as levels than as numbers.
_FEW_TIMES = 24
# A fraction may pass 1: up to this or, beside larger percentages, to twice the largest of them.
_LARGEST_FRACTION = 1.5
_IN_HOURS = re.compile(r"(?i)hour|\bhrs?\b|h:mm|小时")


@dataclass(frozen=True)
class Quantity:
    """Its unit as most often spelled, and the keys of the units that it is written in."""

    shown: str
    keys: list[str]
    count: int
    rule: Rule

    def variety(self, tally: Tally) -> int:
        """How many different numbers it has, if they are few."""
        return len({x for key in self.keys for x in tally.sample(f"in {key}")})


Merged = tuple[list[Quantity], list[Quantity]]


def merged(found: list[Quantity], members: list[Quantity], shown: str, rule: Rule) -> Merged:
    keys = [key for each in members for key in each.keys]
    whole = Quantity(shown, keys, sum(each.count for each in members), rule)
    return [whole], [each for each in found if each not in members]


def alike(one: tuple[float, float], other: tuple[float, float]) -> bool:
    """For two ranges of sizes. Zeros alone, which have no range, are like anything."""
    if not one[1] or not other[1]:
        return True
    return one[0] <= _ALIKE * other[1] and other[0] <= _ALIKE * one[1]


def flags_among(tally: Tally) -> set[str]:
    """The units, as spelled, that end in a remark on the number, as Eurostat's `14.1 p` does."""
    flags = {
        unit
        for unit in tally.units
        if unflagged(unit) != unit
        and alike(tally.sizes(unit_key(unflagged(unit))), tally.sizes(unit_key(unit)))
    }
    # One letter after most numbers is their unit.
    share = 4 if len(flags) > 1 else 1
    return {unit for unit in flags if share * tally.units[unflagged(unit)] >= tally.units[unit]}


def _of_day(tally: Tally) -> bool:
    """Whether the clocks stay within a day, and run past its noon."""
    hours = [
        tally.sizes(unit)[1] / size
        for unit, size in ((TWO_FIELDS, 60), (CLOCK, 3600))
        if tally.units[unit]
    ]
    return not tally.units[ELAPSED] and all(12 <= most <= 24 for most in hours)


def _are_slots(tally: Tally, clocks: Quantity) -> bool:
    """A few times that repeat, or a timetable's quarters of an hour."""
    minutes = [*tally.sample(f"in {TWO_FIELDS}"), *(x / 60 for x in tally.sample(f"in {CLOCK}"))]
    variety = clocks.variety(tally)
    on_quarters = _of_day(tally) and not any(x % 15 for x in minutes)
    few = variety <= _FEW_TIMES or on_quarters
    return few and 2 * variety <= clocks.count and (_of_day(tally) or clocks.keys == [TWO_FIELDS])


def as_durations(name: str, tally: Tally, found: list[Quantity], is_target: bool) -> Merged:
    """In seconds or, where two fields are hours and minutes, in minutes."""
    clocks = [each for each in found if each.shown in DURATIONS]
    if not clocks:
        return [], found
    only_two = [each.shown for each in clocks] == [TWO_FIELDS]
    hours = _of_day(tally) or (only_two and bool(_IN_HOURS.search(name)))
    seconds = 60 if hours and tally.units[TWO_FIELDS] else 1
    shortest = min((tally.sizes(each.shown) for each in clocks), key=lambda sizes: sizes[0])
    bare = alike(shortest, tally.sizes("")) and not (hours and tally.sizes("")[1])
    members = clocks + [q for q in found if q.keys[0] in SECONDS or (bare and not q.shown)]
    # Beside times that all run to hours, a new row's 3:45 could be either.
    minutes = tally.units[TWO_FIELDS] or shortest[0] < 3600
    rule = Rule(
        bare=1 if bare else None,
        seconds=seconds,
        two_fields="h:mm" if hours else "m:ss" if minutes else None,
    )
    timed, rest = merged(found, members, "s" if seconds == 1 else "min", rule)
    if 2 * timed[0].count < tally["numbers"] or (_are_slots(tally, timed[0]) and not is_target):
        return [], [each for each in found if each not in clocks]
    return timed, rest


def as_percents(tally: Tally, found: list[Quantity]) -> Merged:
    """A spreadsheet's 0.89 beside the text 70%."""
    members = [each for each in found if each.keys[0] in ("", "%") and each.count > 2]
    (low, high), percents = tally.sizes(""), tally.sizes("%")
    largest = max(_LARGEST_FRACTION, percents[1] / 50)
    fractions = 0 < high <= largest and high * _ALIKE < percents[1]
    if len(members) < 2 or not fractions or not alike((100 * low, 100 * high), percents):
        return [], found
    return merged(found, members, "%", Rule(units=("", "%"), bare=100))
