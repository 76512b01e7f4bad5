"""Columns that name or number the rows, and so say nothing about them."""

import re

from ...core.text import key
from ...core.years import LAST_YEAR
from ..limits import FLOAT_DIGITS
from .tally import PHONE_DIGITS, Tally

_UNNAMED = re.compile(r"column_1|unnamed: ?\d+(\.\d+)?|__index_level_\d+__|\.\.\.1|#|序号|行号")
_LAST_WORDS = re.compile(
    r"id|[pcsu]id|uuid|guid|no|nr|sno|srno|idx|key|code|ref|serial|sku|vin|url|link|phone|"
    r"(user|order|item|customer|listing|house|product|row|record|car)(id|no|num|number)"
)
_WHOLE_NAMES = re.compile(
    r"index|row|order|number|num|obs|.*(编号|序号|单号|代码|编码|[号码]|链接|电话)"
)
# These often count up by one, and are measurements all the same.
_MEASURES = re.compile(
    r"\b(year|yr|age|day|week|month|quarter|hour|minute|second|time|period|dose|size|area|[tx]\d*)"
    r"s?\b|年|月|天数|周|时间|面积"
)
# Long numbers under these names are people's, even where they repeat. Short ones may count phones.
_PERSONAL = re.compile(
    r"(\b((tele|cell)?phone|tel|mobile|fax|qq|ssn|passport)|手机|电话|座机|传真|联系方式|身份证)"
    r" ?(no|number|号码?|\d)?$"
)
# These may run to ten digits and more.
_AMOUNTS = re.compile(
    r"\b(amount|total|value|price|cost|revenue|sale|income|profit|asset|debt|budget|(market)?cap|"
    r"gdp|pop(ulation)?|volume|share|byte|size|count|usd|time(stamp)?)s?\b|"
    r"[额值价量款元]|收入|营收|支出|利润|成本|资[产本金]|负债|股[本数]|人口|时间"
)
# Under any other name, it takes so many codes of so many digits, with this share of one length.
# Amounts spread over several lengths, and even a uniform one has a tenth that are shorter.
_FEWEST_CODES, _CODE_DIGITS, _ONE_LENGTH = 10, 10, 0.95
# The share of the cells that must look like an identifier's, as a few may repeat or be mistyped.
_ID_SHARE = 0.8
# A short run may be a dose or a floor. So without a telling name, a run from 0 or 1 takes so many
# rows; any other takes more, and must start past any year.
_RUN_FROM_ONE, _RUN_FROM_ELSEWHERE = 30, 50


def _words(name: str) -> list[str]:
    return re.findall(r"[a-z\d]+|[^\W_a-z\d]+", key(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))


def _named_so(name: str) -> bool:
    words = _words(name) or [""]
    return bool(
        _UNNAMED.fullmatch(key(name))
        or _WHOLE_NAMES.fullmatch(key(name))
        or words[0] == "id"
        or re.match(r"ID[a-z]", name)
        or _LAST_WORDS.fullmatch(words[-1])
        or _LAST_WORDS.fullmatch("".join(words[-2:]))
    )


def numbers_rows(name: str, tally: Tally, rows_read: int) -> bool:
    """Whether the column counts the rows, in any order. Rows may have been dropped since."""
    count, (low, high) = tally["numbers"], tally.span("numbers")
    if count < 3 or not tally["whole"] == count == tally["rows"] == tally.units[""]:
        return False
    run = tally["distinct"] == count and count <= high - low + 1 <= rows_read
    if _named_so(name):
        # The count starts again in each file that was joined.
        again = _UNNAMED.fullmatch(key(name)) and low <= 1 and tally["steps"] >= _ID_SHARE * count
        return bool(run or again)
    if _MEASURES.search(" ".join(_words(name))):
        return False
    from_one = 0 <= low <= 1 and count >= _RUN_FROM_ONE
    from_elsewhere = low > LAST_YEAR and count >= _RUN_FROM_ELSEWHERE
    return run and (from_one or from_elsewhere)


def names_rows(name: str, tally: Tally) -> bool:
    """For a column of numbers: its name, or their length, tells IDs from measurements."""
    count, words = tally["numbers"], " ".join(_words(name))
    if not tally["whole"] == count == tally.units[""] >= 3:
        return False
    lengths = {n: tally[f"{n} digits"] for n in range(PHONE_DIGITS, FLOAT_DIGITS + 1)}
    if _PERSONAL.search(words) and sum(lengths.values()) >= _ID_SHARE * count:
        return True
    of_one_length = max(rows for n, rows in lengths.items() if n >= _CODE_DIGITS)
    measured = _AMOUNTS.search(words) or max(tally["round"], tally["stamps"]) >= _ID_SHARE * count
    coded = count >= _FEWEST_CODES and of_one_length >= _ONE_LENGTH * count and not measured
    return tally["distinct"] >= _ID_SHARE * count and (coded or _named_so(name))


def text_names_rows(name: str, tally: Tally, prose: bool) -> bool:
    """For a column of text. `prose` tells whether it is too varied to be a category."""
    cells, count = tally.sample("text"), tally["filled"] - tally["markers"]
    if not prose:
        return len(tally.levels) >= max(3, _ID_SHARE * count) and _named_so(name)
    codes = sum(bool(re.fullmatch(r"(?=.*\d)[!-9;-~]+", cell)) for cell in cells)
    return _named_so(name) or codes >= _ID_SHARE * len(cells)
