"""Whether a column holds numbers, dates or text."""

import re
from typing import Literal

from .dates import SERIAL_1980, SERIAL_END_2035
from .months import month_style
from .scales import Quantity, flags_among
from .tally import Tally

_DATED = re.compile(r"(?i:(?<![a-z])(?<!to[ _-])date(?![a-z])|datum|fecha)|[a-z](?<!To)Date|日期")
# What follows the year in 2008年第一季度, 2008年三月 or 2008年上半年 is no unit.
_PART_OF_YEAR = re.compile(r"年\s*\w+(季度?|月份?|半年|学期)")
# A question with several answers offers no more than these.
_MOST_OPTIONS = 30
# It takes so many answers to tell lists of options from decimals, and each list must come twice on
# average, unless so many cells hold one.
_FEWEST_ANSWERS, _MANY_LISTS = 10, 15
# One padded or overlong cell in so many makes a column of codes. Fewer may be slips.
_CODES_ONE_IN = 10
# A column of dates has this share of them, or all but one. The rest are slips or remarks.
_DATE_SHARE = 0.8
# More distinct numbers are measurements, even if most rows have one of a few stock phrases, such as
# "on request", in their place.
_MOST_GRADES, _STOCK_PHRASES = 20, 3
# Among fewer, this share of the cells may be stray words; less if they look like grades, as "4+".
_STRAY_WORDS, _STRAY_GRADES = 0.1, 0.01


def are_codes(tally: Tally) -> bool:
    """Digits that would not survive as numbers: 007, or more than a float holds."""
    shortest, longest = tally.span("length")
    numbers, padded = tally["numbers"], tally["padded"]
    padded_by_design = padded and (shortest == longest or _CODES_ONE_IN * padded >= numbers)
    if tally["whole"] == numbers and padded_by_design:
        return True
    return _CODES_ONE_IN * tally["long"] >= numbers > 0


def are_choices(tally: Tally) -> bool:
    """Answers to a question with numbered options, where `1,3` is the first and the third."""
    cells = [*tally.sample("bare commas"), *tally.sample("words")]
    lists = [c for c in cells if re.fullmatch(r"[1-9]\d?(, ?[1-9]\d?)+", c)]
    if not set(lists) >= set(tally.sample("bare commas")) or tally["."] or not lists:
        return False
    answers = [[int(option) for option in cell.split(",")] for cell in lists]
    # Decimals would run past the last whole number, or be halves, or repeat a digit, as 3,3 does.
    last = int(tally.span("numbers")[1]) + 1
    if last > _MOST_OPTIONS or any(len(set(each)) < len(each) for each in answers):
        return False
    if sum(len(each) > 2 for each in answers) > 1:
        return True
    ordered = last < 10 or all(each == sorted(each) for each in answers)
    repeated = tally["bare commas"] >= min(2 * len(answers), _MANY_LISTS)
    many = tally["numbers"] >= _FEWEST_ANSWERS and repeated
    halves = all(each[1] == 5 for each in answers)
    return ordered and many and not halves and max(map(max, answers)) <= last + 1


def months_in(name: str, tally: Tally) -> Literal["padded", "unpadded"] | None:
    """Rule.months, if every number is a month such as 2015.12."""
    if tally["months"] < tally["numbers"]:
        return None
    low, high = tally.span("numbers")
    return month_style(name, tally.sample("months"), int(low) == int(high))


def kind_of(name: str, tally: Tally, units: list[Quantity]) -> Literal["number", "date", "text"]:
    """A column with no values at all is one of numbers."""
    known = tally["filled"] - tally["markers"]
    if not known:
        states = len(tally.sample("markers")) + (tally["filled"] < tally["rows"])
        return "text" if tally["markers"] and states > 1 else "number"
    enough = min(_DATE_SHARE * known, max(2, known - 1))
    if tally["dates"] and tally["dates"] + tally["serial"] >= enough:
        return "date"
    if months_in(name, tally) and tally["dates"] + tally["months"] >= enough:
        return "date"
    # 时间 is also a duration, so its numbers must be dates from 1980 to 2035, or like 20230105.
    low, high = tally.span("numbers")
    recent = name.endswith("时间") and (SERIAL_1980 <= low <= high <= SERIAL_END_2035 or low > 1e7)
    if tally["serial"] == known == tally.units[""] and (recent or _DATED.search(name)):
        return "date"
    numbers = sum(unit.count for unit in units)
    others, words = known - numbers, tally.sample("words")
    periods = sum(bool(_PART_OF_YEAR.fullmatch(unit)) for unit in tally.units) > 1
    if not numbers or periods or are_codes(tally) or are_choices(tally):
        return "text"
    variety = len({x for unit in units for key in unit.keys for x in tally.sample(f"in {key}")})
    if variety > _MOST_GRADES:
        fits = numbers >= others or (len(words) <= _STOCK_PHRASES and others == tally["words"])
        return "number" if fits else "text"
    # 1, 2, 3 and "4+" are grades, and lose nothing as levels.
    remarked = tally["bounded"] + tally["marked"] + sum(tally.units[f] for f in flags_among(tally))
    if 2 * variety <= numbers or remarked == numbers:
        numbers, others = numbers - remarked, others + remarked
    digits = remarked or not words or any(re.search(r"\d", word) for word in words)
    grades = others >= 3 and digits
    stray = others <= (_STRAY_GRADES if grades else _STRAY_WORDS) * known
    one_or_two = others <= 2 and numbers > others
    mostly_distinct_numbers = 2 * variety > numbers > 2 * others
    return "number" if stray or one_or_two or mostly_distinct_numbers else "text"
