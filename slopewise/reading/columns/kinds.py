"""Whether a column holds numbers, dates or text."""

import re
from typing import Literal

from .scales import Quantity, flags_among
from .tally import Tally

_DATED = re.compile(r"(?i:(?<![a-z])(?<!to[ _-])date(?![a-z])|datum|fecha)|[a-z](?<!To)Date|日期")
# A question with several answers offers no more than these.
_MOST_OPTIONS = 30


def are_codes(tally: Tally) -> bool:
    """Digits that would not survive as numbers: 007, or more than a float holds."""
    shortest, longest = tally.span("length")
    numbers, padded = tally["numbers"], tally["padded"]
    if tally["whole"] == numbers and padded and (shortest == longest or 10 * padded >= numbers):
        return True
    return 10 * tally["long"] >= numbers > 0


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
    many = tally["numbers"] >= 10 and tally["bare commas"] >= min(2 * len(answers), 15)
    halves = all(each[1] == 5 for each in answers)
    return ordered and many and not halves and max(map(max, answers)) <= last + 1


def kind_of(name: str, tally: Tally, units: list[Quantity]) -> Literal["number", "date", "text"]:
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
    if not numbers or are_codes(tally) or are_choices(tally):
        return "text"
    variety = len({x for unit in units for key in unit.keys for x in tally.sample(f"in {key}")})
    if variety > 20:
        # Measurements, even if most rows say "on request" in their place.
        fits = numbers >= others or (len(words) <= 3 and others == tally["words"])
        return "number" if fits else "text"
    # 1, 2, 3 and "4+" are grades, and lose nothing as levels.
    remarked = tally["bounded"] + tally["marked"] + sum(tally.units[f] for f in flags_among(tally))
    if 2 * variety <= numbers or remarked == numbers:
        numbers, others = numbers - remarked, others + remarked
    digits = remarked or not words or any(re.search(r"\d", word) for word in words)
    grades = others >= 3 and digits
    fits = others <= (0.01 if grades else 0.1) * known or (others <= 2 and numbers > others)
    return "number" if fits or (2 * variety > numbers > 2 * others) else "text"
