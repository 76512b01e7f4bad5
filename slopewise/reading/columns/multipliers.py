"""One quantity written with several multipliers: `950K` and `1.2M`, `8000` and `1.2万`."""

import re
from collections import Counter
from dataclasses import replace

from ...core.schema import Rule
from .scales import Merged, Quantity, alike, merged
from .tally import Tally
from .units import is_scale, multiplier_of, scale_in_name, split_currency

# Numbers on one scale leave no gap of more than this factor, as 990 and 1.2K do not.
_WIDEST_GAP = 100
# A gap of this factor has room for a multiplier that was left off, as 7295 and 1.09亿 have for 万.
_ROOM = 1000
# Fewer values that repeat, as the screens 2K, 4K and 1080 do, are names.
_FEW_NAMES = 10
_LAKH, _CRORE = 1e5, 1e7
# A period, a foreign currency or a bound is spelled out to set a cell apart from the bare ones.
_SETS_APART = re.compile("[/每元币镑$€£₹]|以[上下]")


def _size(one: Quantity) -> float:
    return multiplier_of(one.shown)[0]


def _span(tally: Tally, some: list[Quantity]) -> tuple[float, float]:
    """The least and the greatest of their numbers, multiplied out."""
    ends = [end * _size(each) for each in some for end in tally.sizes(each.keys[0])]
    return min(ends), max(ends)


def _unscaled(tally: Tally, plain: Quantity, scaled: list[Quantity]) -> bool:
    """Whether numbers with no multiplier need none, as 8000 beside 1.2万, and have not lost it."""
    own, least = tally.sizes(plain.keys[0]), _span(tally, scaled)[0]
    # Whatever writes both K and M leaves the numbers below 1,000 bare.
    if least <= _WIDEST_GAP * own[1] or not own[1] or {1e3, 1e6} <= set(map(_size, scaled)):
        return True
    # A letter alone may be watts or metres.
    letters = all(len(each.shown) == 1 and each.shown.isascii() for each in scaled)
    if letters or (not plain.shown and least > _ROOM * own[1]):
        return False
    return not any(alike(own, tally.sizes(each.keys[0])) for each in scaled)


def _is_plain_or_scaled(tally: Tally, one: Quantity, found: list[Quantity]) -> bool:
    """L is a lakh only beside crores, and m a million only if it goes on where thousands end."""
    size = multiplier_of(one.shown)[0]
    if size == 1 or is_scale(one.shown):
        return True
    others = {multiplier_of(q.shown)[0]: tally.sizes(q.keys[0]) for q in found if is_scale(q.shown)}
    if size == _LAKH:
        return _CRORE in others
    return 1e3 in others and tally.sizes(one.keys[0])[0] * _WIDEST_GAP <= others[1e3][1]


def _lends_unit(tally: Tally, base: str, kin: list[Quantity], bare: Quantity) -> bool:
    """Whether bare numbers are in the unit `base`, which its `kin` spell out."""
    own, plain = tally.sizes(""), [each for each in kin if _size(each) == 1]
    if not base or not own[1]:
        return True
    if sum(each.count for each in plain) > bare.count:
        return alike(own, _span(tally, plain))
    # As 8000 beside 1.2万公里, where only the large numbers have words.
    return not _SETS_APART.search(base) and own[1] <= _span(tally, kin)[0]


def _as_named(scale: str, tally: Tally, found: list[Quantity]) -> list[Quantity] | None:
    """With bare numbers in the `scale` that the column's name gives, if they fit the others so.

    None if they fit both with it and without.
    """
    bare = next((each for each in found if not each.shown), None)
    scaled = [each for each in found if is_scale(each.shown)]
    if not (scale and bare and scaled and tally.sizes("")[1]):
        return found
    named = replace(bare, shown=scale)
    (low, high), (least, most) = _span(tally, [named]), _span(tally, scaled)
    if low > _WIDEST_GAP * most or least > _WIDEST_GAP * high:
        return found
    if tally.sizes("")[1] <= least <= _WIDEST_GAP * tally.sizes("")[1]:
        return None
    return [named if each is bare else each for each in found]


def _kin(tally: Tally, usable: list[Quantity]) -> tuple[list[Quantity], set[str]]:
    """Those in the unit of the commonest that has a multiplier, and that unit's keys."""
    rests = {each.shown: multiplier_of(each.shown)[1] for each in usable}
    # Where 万 is written, only yuan goes without saying.
    chinese = any(re.search("[千万亿]", shown) for shown in rests)
    money = {
        shown: ("", rest) if chinese and not rest.startswith("¥") else split_currency(rest)
        for shown, rest in rests.items()
    }
    # Words that one row alone has after its number are a remark.
    bases = Counter(money[each.shown][1] for each in usable)
    sound = (q for q in usable if max(q.count, bases[money[q.shown][1]]) > 1)
    first = next((each for each in sound if _size(each) > 1), None)
    if first is None:
        return [], set()
    currency = next((sign for sign, _ in money.values() if sign), "")
    base = money[first.shown][1]
    spelled = [q for q in usable if q.shown and money[q.shown] in (("", base), (currency, base))]
    kin = [
        q for q in usable if q in spelled or (not q.shown and _lends_unit(tally, base, spelled, q))
    ]
    # A new row may leave the unit off, unless that marks another quantity here.
    apart = any(not rests[each.shown] and each not in kin for each in usable)
    return kin, {base, currency + base} | (set() if apart else {""})


def with_multipliers(name: str, tally: Tally, found: list[Quantity], is_target: bool) -> Merged:
    """In the commonest multiplier."""
    scale = scale_in_name(name)
    named = _as_named(scale, tally, found) or []
    kin, units = _kin(tally, [each for each in named if _is_plain_or_scaled(tally, each, named)])
    scaled = [each for each in kin if _size(each) > 1]
    if not scaled:
        return [], found
    unscaled = all(_unscaled(tally, each, scaled) for each in kin if each not in scaled)
    members = kin if unscaled else scaled
    sizes: Counter[float] = Counter()
    for each in members:
        sizes[_size(each)] += each.count
    if len(sizes) < 2 and all(each in found for each in members):
        return [], found
    size = sizes.most_common(1)[0][0]
    shown = next(each.shown for each in members if _size(each) == size)
    units |= {each.keys[0] for each in scaled if not is_scale(each.shown)}
    # With no bare number to go by, a new row's is in the scale that the name gives.
    bare = next((_size(each) for each in members if not each.keys[0]), multiplier_of(scale)[0])
    rule = Rule(units=tuple(sorted(units)), multiplier=size, bare=bare / size if unscaled else None)
    whole, rest = merged(named, members, shown, rule)
    variety, letters = whole[0].variety(tally), all(len(each.shown) == 1 for each in scaled)
    few = variety < min(_FEW_NAMES, whole[0].count / 2)
    if letters and scaled[0].shown.isascii() and few and not is_target:
        return [], found
    return whole, [each for each in found if each.keys in [other.keys for other in rest]]
