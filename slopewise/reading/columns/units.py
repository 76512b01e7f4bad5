"""Units in cells: which spellings mean the same, and which are known to be units at all."""

import re
from functools import lru_cache

from ...core.text import key

# Spellings of one unit. Units of different sizes are never converted.
_SAME = [
    "m2 sqm sqmt sqmeter sqmetre squaremeter squaremetre 平 平米 平方 平方米",
    "sqft ft2 sf sqfeet squarefeet squarefoot",
    "sqyd sqyrd sqyard squareyard",
    "km kilometer kilometre 公里 千米",
    "m meter metre 米",
    "mi mile",
    "ft feet foot",
    "in inch inche",
    "kg kilogram 公斤 千克",
    "kmpl km/l",
    "year yr",
    "month mo",
    "hour hr",
    "min minute",
    "sec second",
    "$ us$ usd dollar 美元",
    "€ eur euro 欧元",
    "£ gbp",
    "¥ rmb cny 元 块",
    "₹ rs inr rupee",
    "万 万元",
    "亿 亿元",
    "lakh lac",
    "crore cr",
    "million mn",
    "% percent pct",
    "th st nd rd",
]
_USUAL_SPELLING = {spelling: line.split()[0] for line in _SAME for spelling in line.split()}
_KNOWN = re.compile(
    r"m2|m3|sqft|sqyd|acre|ha|km|cm|mm|mi|ft|in|kg|mg|lb|oz|ton|ml|cc|kmpl|mpg|mph|kph|[bk]?hp|ps|"
    r"kwh?|nm|rpm|[kmgt]b|[kmg]?hz|mah|year|month|week|day|hour|min|sec|lakh|crore|million|"
    r"billion|thousand|[%‰°$€£¥₹₩₽₺₫฿₱].*|[万亿千].*|个月|小时|分钟|[年天岁层楼人次吨克斤升亩]"
)
# Known units that any words may follow.
_OPEN = re.compile(r"[%‰$€£¥₹₩₽₺₫฿₱万亿千].|°..")
_MULTIPLIERS = {
    1e3: "k 千 thousand",
    1e4: "w 万 萬",
    1e5: "l lakh lak lack lach",
    1e6: "m 百万 million mio",
    1e7: "千万 crore",
    1e8: "亿 億",
    1e9: "b bn billion",
    1e12: "万亿 trillion",
}
_SIZES = {word: size for size, words in _MULTIPLIERS.items() for word in words.split()}
_MULTIPLIER = re.compile(
    r"万亿|[百千]?万|[萬亿億]|千(?![米克瓦卡])|(?<![A-Za-z°])"
    r"([kKmMBwWL]"
    r"|(?i:la[ck]h?s?|cr|crores?|mn|mio|bn|thousands?|([mb]|tr)illions?))(?![A-Za-z\d²³])"
)
# Those of Eurostat, such as b (break), e (estimated) and p (provisional), and r (revised).
_FLAG = re.compile(r"(?:(?P<unit>.+) )?(?P<flag>[bcdefinprsuz]{1,3}|[EPR])")

CURRENCY = (
    r"[A-Z]{0,2}[$＄]|[€£¥￥₹₩₽₺₫฿₱]|(?i:rs\.?|rp\.?|rm|kr\.?|usd|eur|gbp|cny|rmb|inr|jpy|cad|aud|"
    r"chf|hkd|sgd|nzd|aed|sar|pkr|brl|mxn|rub|krw|twd|zar|sek|nok|dkk|pln|egp|ngn|idr|php|thb)"
)


def _word(word: str) -> str:
    singular = word.removesuffix("s") if len(word) > 2 else word
    return _USUAL_SPELLING.get(singular, singular)


@lru_cache(maxsize=4096)
def unit_key(unit: str) -> str:
    """What the spellings of one unit share: `Sq. Ft.` and `sqft`, `元/平米` and `元/㎡`."""
    # Case is all that tells mW from MW.
    text = key(re.sub("^m(?=W|Pa|J)", "milli", unit)).replace(" per ", "/").replace(".", "")
    money = re.match(r"(\S+) (?=\w)", text)
    sign = _word(money[1]) if money and _word(money[1]) in "$€£¥₹" else ""
    rest = text[money.end() :] if money and sign else text
    return sign + "/".join(map(_word, rest.replace(" ", "").split("/")))


def is_known(unit: str) -> bool:
    """Whether a unit's key is beyond doubt, unlike the `WD` of `4WD`."""
    return bool(_KNOWN.fullmatch(unit.split("/")[0]) or re.fullmatch(CURRENCY, unit))


@lru_cache(maxsize=4096)
def multiplier_of(unit: str) -> tuple[float, str]:
    """The size of a unit's multiplier, or 1, and the key of the rest: `万公里` is 10,000 km."""
    found = _MULTIPLIER.search(unit.split("/")[0])
    if not found:
        return 1, unit_key(unit)
    rest = f"{unit[: found.start()].strip()} {unit[found.end() :].strip()}".strip()
    return _SIZES[unit_key(found[0])], unit_key(rest)


def is_scale(unit: str) -> bool:
    """Whether a unit surely has a multiplier. L and m are litres and metres, except of money."""
    size, rest = multiplier_of(unit)
    return size > 1 and not (re.search(r"\b[Lm]\b", unit) and not split_currency(rest)[0])


def split_currency(unit: str) -> tuple[str, str]:
    """A unit's key as its currency, if any, and the rest."""
    found = re.match(rf"[$€£¥₹]|(?:{CURRENCY})(?=/|$)", unit)
    return (found[0], unit[found.end() :]) if found else ("", unit)


def is_known_throughout(unit: str) -> bool:
    """Whether a unit, as spelled, has no words but multipliers, currencies and known units."""
    rest = split_currency(multiplier_of(unit)[1] if is_scale(unit) else unit_key(unit))[1]
    return all(not part or (is_known(part) and not _OPEN.match(part)) for part in rest.split("/"))


def scale_in_name(name: str) -> str:
    """The unit that ends a column's name, if it has a multiplier: `万元` of `总价(万元)`."""
    found = re.search(r"(?:[(（\[]([^()（）]+)[)）\]]|[/_]([百千万亿]+元?))$", name)
    unit = re.sub(r"^(单位[:：]|in )", "", found[1] or found[2]).strip() if found else ""
    return unit if is_scale(unit) and is_known_throughout(unit) else ""


def unflagged(unit: str) -> str:
    """What follows a number, without any last letters that may be a flag."""
    found = _FLAG.fullmatch(unit)
    if not found or is_known(unit_key(found["flag"])) or is_scale(found["flag"]):
        return unit
    return found["unit"] or ""


def writes_points(unit: str) -> bool:
    """Whether a unit, as spelled, belongs to places where the decimal mark is a point."""
    return bool(
        re.search(r"[\u4e00-\u9fff]", unit)
        or re.match(r"[$£¥₹]|(sqft|sqyd|mi|ft|lb|cc|bhp|lakh|crore)\b", unit_key(unit))
    )
