"""Numbers as people write them: `$1,200`, `1.234,5`, `(3.75)`, `Rs. 5,00,000`, `89平米`."""

import re
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pyarrow as pa

from ...core.arrays import Floats
from .shapes import Bytes, places, strings
from .units import CURRENCY, is_known, unit_key

_MINUS = "-−–—－"
_WORD = r"[^\W\d_]"
_LETTER = rf"(?:{_WORD}|[%％‰°℃℉$€£¥￥₹₩₽₺₫฿₱㎀-㏟\"″])"
_AMOUNT = re.compile(
    rf"""(?:约|[~≈]\s*|(?P<bound>[<>＜＞]=?|[≤≥⩽⩾≦≧])\s*)?
    (?P<open>\()?(?P<sign>[+{re.escape(_MINUS)}])?\s*
    (?P<before>{CURRENCY}|[\u4e00-\u9fff]{{1,8}}[:：]?)?\s*
    (?P<inner>[({re.escape(_MINUS)}])?
    (?P<digits>0+(?:[.,，'’\s]0+)*\.?|[.,]0+)(?P<exponent>[eE][+-]?0+)?
    (?:[,./]-|(?P<trailing>-)(?!\s*{_WORD})|(?P<plus>\+))?\s*
    (?P<after>/00?|/?{_LETTER}(?:{_LETTER}|[./ ·]|(?<=[mMt])0(?=$|/)|(?<=/)000(?=\ ?k)){{0,19}})?
    (?P<more>\+)?\)?\*?(?P<mark>\s*(?:[*†‡]+|\[\w{{1,2}}\]|\([bcdeprs]\)))?""",
    re.VERBOSE,
)
_DIGITS = re.compile(
    r"(?:0*|0{1,3}(?P<group>[^0])000(?:(?P=group)000)*|0{1,2}(?P<lakhs>,00)+,000)"
    r"(?:(?P<mark>[.,])0*)?"
)
# Names that hold a number, such as 11号线, 12栋 and 宝马320, unlike 面积89 and 得分:7.
_NUMBERED = re.compile("[号栋幢期路区组班环线]|单元")
_MEASURED = re.compile("[:：价积数量分龄率额费约]$")
_MONEY = re.compile(rf"(?:[%％万亿元kKMB]|{CURRENCY})*")


@dataclass(frozen=True)
class Amount:
    """Where the parts of one shape of number are."""

    # The bytes that spell it for a machine, once the one at `point` is made a point.
    literal: list[int]
    point: int | None
    negative: bool
    before: range
    after: range
    # The decimal mark that the shape proves, or the mark that it leaves in doubt, as `1,234` does.
    proves: str
    doubt: str
    # As `<0.1` and `90+` are, and as `14.1†` and `14.1 [2]` are with a footnote's mark.
    bounded: bool
    marked: bool

    def values(self, cells: Bytes) -> Floats:
        """A mark in doubt is read as the decimal mark."""
        spelled = cells.take(self.literal, axis=1)
        if self.point is not None:
            spelled[:, self.point] = ord(".")
        text = strings(np.arange(len(cells) + 1) * len(self.literal), spelled)
        return np.asarray(text.cast(pa.float64()).to_numpy() * (-1 if self.negative else 1))

    def unit(self, cell: bytes) -> str:
        parts = (cell[part.start : part.stop].decode() for part in (self.before, self.after))
        return " ".join(parts).strip()


@lru_cache(maxsize=4096)
def parse_amount(shape: str) -> Amount | None:
    found = _AMOUNT.fullmatch(shape)
    if not found or shape.count("(") != shape.count(")"):
        return None
    before, after = found["before"] or "", found["after"] or ""
    worded = bool(re.match("[\u4e00-\u9fff]", before))
    if _NUMBERED.match(after) or (worded and not after and not _MEASURED.search(before)):
        return None
    # Brackets are a minus around money, and only brackets around `(821 reviews)`.
    aside = bool(found["open"]) and (worded or not _MONEY.fullmatch(after))
    if aside and not worded and is_known(unit_key(after)):
        return None
    digits = found["digits"].replace("，", ",")
    doubt = digits[-4] if re.fullmatch(r"0{1,3}[.,]000", digits) and not found["exponent"] else ""
    parts = _DIGITS.fullmatch(digits)
    if not parts or (parts["mark"] and parts["mark"] == parts["group"]):
        return None
    group = "," if parts["lakhs"] else parts["group"]
    mark = (
        doubt or parts["mark"] or (digits[-4] if found["exponent"] and group in (".", ",") else "")
    )
    span, spelled = places(found, "digits"), shape.encode()
    literal = [at for at in span if spelled[at] == ord("0")]
    point = None
    if mark:
        point = digits[: digits.rindex(mark)].count("0")
        literal.insert(point, span.start)
    signs = [found[name] for name in ("open", "sign", "inner", "trailing")[aside:]]
    return Amount(
        [*literal, *places(found, "exponent")],
        point,
        negative=any(sign not in (None, "+") for sign in signs),
        before=places(found, "before"),
        after=places(found, "after"),
        proves="" if doubt else mark or {",": ".", ".": ","}.get(group, ""),
        doubt=doubt,
        bounded=bool(found["bound"] or found["plus"] or found["more"]),
        marked=bool(found["mark"]),
    )
