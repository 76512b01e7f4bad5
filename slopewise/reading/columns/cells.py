"""One column of a block of rows, with each cell recognised but no rule for the column applied."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ...core.arrays import Bools, Floats, Ints, Labels
from ...core.errors import UserError
from ...core.schema import Rule
from ...core.text import key
from .amounts import Amount, parse_amount
from .dates import HOUR_MS, Date, parse_date
from .durations import ELAPSED, Duration, parse_duration
from .plain import PLAIN_NUMBER, doubtful_points, flags, mostly_plain, only, plain_numbers
from .shapes import LONGEST_VALUE, Bytes, buffers, by_shape, shape_of

# "No value" among numbers and dates. Among words, these are levels like any other.
MARKERS = frozenset(
    r"""na|n/a|n.a.|n.a|nan|-nan|nat|<na>|null|(null)|nil|none|missing|unknown|not available|
    not applicable|no data|tbd|\n|?|??|-|--|---|–|—|——|.|..|...|…|/|\|*|inf|-inf|+inf|infinity|
    -infinity|∞|-∞|#n/a|#value!|#div/0!|#ref!|#name?|#num!|#null!|无|暂无|暂无数据|暂无信息|
    暂无资料|无数据|未知|不详|缺失|空|待定|面议|价格待定|
    :|: c|: u|: z""".replace("\n    ", "").split("|")
)
_PADDING = " \t\r\n\v\f\0\x1a\xa0\u2007\u2009\u200b\u200e\u200f\u202f\u3000\ufeff"
# Where a cell has this sign, this pattern has a more usual spelling.
_NORMAL_FORMS = [
    ("（", "（([^（）]*)）", r"(\1)"),
    ("分", r"([时点])(\d分)", r"\10\2"),
    ("秒", r"分(\d秒)", r"分0\1"),
]


def trimmed(cell: str) -> str:
    return cell.strip(_PADDING)


def form_of(shape: str) -> Date | Amount | Duration | None:
    return parse_date(shape) or parse_amount(shape) or parse_duration(shape)


def is_value(cell: str) -> bool:
    """Whether a cell looks like a number or a date. `65+` and `08:00` also head columns."""
    form = form_of(shape_of(trimmed(cell))) if len(cell) < LONGEST_VALUE else None
    return isinstance(form, Date) or (isinstance(form, Amount) and not form.bounded)


def with_single_precision(missing: tuple[str, ...]) -> tuple[str, ...]:
    """data.missing, and what a float32 makes of its numbers: -999.9 is -999.9000244140625."""
    with np.errstate(over="ignore"):
        stored = {float(np.float32(code)) for code in missing_codes(missing)[1]}
    # A short one, as 99999999 turned to 100000000, may be a real value.
    return (*missing, *(repr(code) for code in sorted(stored) if float(f"{code:.9g}") != code))


@lru_cache(maxsize=16)
def missing_codes(missing: tuple[str, ...]) -> tuple[list[str], list[float]]:
    """data.missing as text in lower case, and as numbers, so that -200 covers -200.0."""
    words = [trimmed(code).lower() for code in missing]
    return words, [float(word) for word in words if re.match(PLAIN_NUMBER, word)]


@lru_cache(maxsize=16)
def _as_array(words: frozenset[str]) -> pa.Array:
    return pa.array(list(words), pa.string())


def _among(text: pa.Array, words: frozenset[str]) -> Bools:
    return flags(pc.is_in(pc.utf8_lower(text), _as_array(words)))


def _milliseconds(stamps: pa.Array) -> Floats:
    return np.asarray(stamps.cast(pa.int64()).to_numpy(zero_copy_only=False), float)


def _wall_clock(stamps: pa.Array) -> pa.Array:
    try:
        # By pandas, as older releases of Arrow know no zone such as +08:00.
        return pa.array(stamps.to_pandas().dt.tz_localize(None)) if stamps.type.tz else stamps
    except (pa.ArrowInvalid, KeyError):
        raise UserError(
            f"The time zone {stamps.type.tz!r} is not known. Save the dates with a zone such as "
            "Asia/Shanghai or +08:00, or with none."
        ) from None


class Cells:
    """The arrays hold one entry per row or, where that saves work, one per distinct cell."""

    def __init__(
        self,
        raw: pa.Array,
        missing: Sequence[str] = (),
        outcomes: Sequence[str] | None = None,
        normalised: bool = True,
    ) -> None:
        """`raw` holds strings, floats, timestamps or durations.

        `missing` are codes for no value. `outcomes` and `normalised` are as in a Rule.
        """
        # The unit of the plain numbers.
        self.plain_unit = ELAPSED if pa.types.is_duration(raw.type) else ""
        if self.plain_unit:
            raw = pa.array(raw.to_numpy(zero_copy_only=False) / np.timedelta64(1, "s"))
        self.raw = raw
        self.text: pa.Array | None = None
        # Each row's entry, if entries are distinct cells.
        self.codes: Ints | None = None
        # The entries that are more than plain numbers, by shape, and with their unit as spelled.
        self.amounts: list[tuple[Amount, Ints, str]] = []
        self.durations: list[tuple[Duration, Ints]] = []
        self.dates: list[tuple[Date, Ints, Bytes]] = []
        self.stamps: Floats | None = None
        # As `raw`, but with any times as their clock shows them.
        self._shown = raw
        if pa.types.is_timestamp(raw.type):
            self._shown = _wall_clock(raw)
            self.stamps = _milliseconds(self._shown)
            self.numbers: Floats = np.full(len(raw), np.nan)
        elif pa.types.is_floating(raw.type):
            self.numbers = raw.to_numpy(zero_copy_only=False)
        elif plain := mostly_plain(raw):
            self.text, self.numbers = plain
        else:
            coded = raw.dictionary_encode(null_encoding="encode")
            self.text = pc.utf8_trim(coded.dictionary, _PADDING)
            self.codes, self.numbers = coded.indices.to_numpy(), plain_numbers(self.text)
        self.plain: Bools = np.isfinite(self.numbers)
        # The usual case, in which most questions need no look at the cells.
        self.clean = self.codes is None and (
            np.count_nonzero(self.plain) == len(raw) - raw.null_count
        )
        if not self.clean:
            self.numbers = np.where(self.plain, self.numbers, np.nan)
            self._recognise(normalised)
        if missing:
            self._blank_out(*missing_codes(tuple(missing)))
        if outcomes and not self.clean:
            self._read_outcomes(outcomes)

    def _recognise(self, normalised: bool) -> None:
        odd = np.flatnonzero(self.filled & ~self.plain)
        if self.text is None or not len(odd):
            return
        text = self.text.take(odd)
        held = buffers(text)[1].tobytes()
        if b"\xef\xbc" in held:
            wide = pc.match_substring_regex(text, "[０-９]")
            text = pc.if_else(wide, pc.utf8_normalize(text, "NFKC"), text)
        for sign, pattern, usual in _NORMAL_FORMS if normalised else ():
            if sign.encode() in held:
                text = pc.replace_substring_regex(text, pattern, usual)
        for form, which, cells in by_shape(text, form_of):
            if isinstance(form, Date):
                self.dates.append((form, odd[which], cells))
                continue
            values = form.values(cells)
            real = np.isfinite(values)
            self.numbers[odd[which]] = np.where(real, values, np.nan)
            if isinstance(form, Duration):
                self.durations.append((form, odd[which[real]]))
                continue
            # m2 and m3 have one shape.
            after, left = cells[:, form.after.start : form.after.stop], np.ones(len(cells), bool)
            while left.any():
                first = left.argmax()
                same = (after == after[first]).all(axis=1)
                self.amounts.append((form, odd[which[same]], form.unit(cells[first].tobytes())))
                left &= ~same

    def _blank_out(self, codes: list[str], numbers: list[float]) -> None:
        coded = np.isin(self.numbers, numbers) | np.isin(self.numbers_with("."), numbers)
        # The code 99 is neither 1:39 nor 99+.
        for _, entries in self.durations:
            coded[entries] = False
        for form, entries, _ in self.amounts:
            coded[entries] &= not (form.bounded or form.marked)
        if self.text is not None and not self.clean:
            coded |= _among(self.text, frozenset(codes))
        if coded.any():
            self.filled, self.plain = self.filled & ~coded, self.plain & ~coded
            self.numbers, self.clean = np.where(coded, np.nan, self.numbers), False
            self._forget(coded)

    def _read_outcomes(self, outcomes: Sequence[str]) -> None:
        numbers = {key(word): number for number, word in enumerate(outcomes)}
        coded = self.spelled.dictionary_encode()
        known = [numbers.get(key(word), np.nan) for word in coded.dictionary.to_pylist()]
        read = np.array([*known, np.nan])[coded.indices.fill_null(-1).to_numpy()]
        found = ~np.isnan(read)
        self.numbers, self.plain = np.where(found, read, self.numbers), self.plain | found
        self._forget(found)

    def _forget(self, gone: Bools) -> None:
        self.amounts = [(form, at[~gone[at]], unit) for form, at, unit in self.amounts]
        self.durations = [(form, at[~gone[at]]) for form, at in self.durations]
        self.dates = [(form, at[~gone[at]], of[~gone[at]]) for form, at, of in self.dates]

    @cached_property
    def bounded(self) -> Bools:
        found = np.zeros(len(self.numbers), bool)
        for form, entries, _ in self.amounts:
            found[entries] = form.bounded
        return found

    @cached_property
    def filled(self) -> Bools:
        if self.clean:
            return self.plain
        if self.text is None:
            return np.asarray(~np.isnan(self.raw.to_numpy(zero_copy_only=False)))
        return flags(self.text.is_valid()) & (np.diff(buffers(self.text)[0]) > 0)

    @cached_property
    def spelled(self) -> pa.Array:
        """The entries as text, null where they are empty."""
        return only(self._shown.cast(pa.string()) if self.text is None else self.text, self.filled)

    @cached_property
    def markers(self) -> Bools:
        found = self.filled & np.isnan(self.numbers)
        if found.any():
            found[found] = _among(self.spelled.filter(found), MARKERS)
        return found

    @cached_property
    def repeats(self) -> Ints:
        """How many rows each entry stands for."""
        return np.ones(len(self.raw), int) if self.codes is None else np.bincount(self.codes)

    def count(self, entries: Bools | Ints) -> int:
        return int(self.repeats[entries].sum())

    def spellings(self, entries: Bools) -> Counter[str]:
        """The rows of each distinct cell among `entries`, which are not empty."""
        coded = self.spelled.filter(entries).dictionary_encode()
        rows = np.bincount(coded.indices.to_numpy(), self.repeats[entries]).astype(int)
        return Counter(dict(zip(coded.dictionary.to_pylist(), rows.tolist(), strict=True)))

    def labels(self) -> Labels:
        coded = self.spelled.dictionary_encode()
        codes = coded.indices.fill_null(-1).to_numpy()
        return Labels(self.per_row(codes), coded.dictionary.to_pylist())

    def per_row(self, entries: NDArray[Any]) -> NDArray[Any]:
        return entries if self.codes is None else entries[self.codes]

    def doubtful(self, mark: str) -> Bools:
        """The entries in which `mark` may separate either thousands or decimals."""
        found = np.zeros(len(self.numbers), bool)
        if mark == "." and self.text is not None:
            found = self.plain & doubtful_points(self.text, self.numbers)
        for form, entries, _ in self.amounts:
            if form.doubt == mark:
                found[entries] = np.abs(self.numbers[entries]) >= 1
        return found

    def numbers_with(self, decimal: str) -> Floats:
        if decimal == "." and not self.amounts:
            return self.numbers
        numbers, thousands = self.numbers.copy(), self.doubtful("," if decimal == "." else ".")
        numbers[thousands] = np.rint(numbers[thousands] * 1000)
        return numbers

    def offsets(self, rule: Rule) -> Floats:
        """Of the times, in hours east of UTC. NaN for those with no zone."""
        if self.stamps is not None and self.raw.type.tz:
            return (self.stamps - _milliseconds(self.raw)) / HOUR_MS
        offsets = np.full(len(self.numbers), np.nan)
        for form, entries, cells in self.dates:
            offsets[entries] = form.offsets(cells, rule)
        return offsets

    def times(self, rule: Rule) -> Floats:
        """As shown. With no order in `rule`, 01/02/2023 is read only if one order alone fits."""
        if self.stamps is not None:
            return self.stamps
        times = np.full(len(self.numbers), np.nan)
        for form, entries, cells in self.dates:
            if form.ordered or rule.order:
                times[entries] = form.values(cells, rule.order or "ymd", rule)
            else:
                one, other = form.values(cells, "dmy", rule), form.values(cells, "mdy", rule)
                times[entries] = np.where(np.abs(one - other) > 0, np.nan, np.fmin(one, other))
        return times
