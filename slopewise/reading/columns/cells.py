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
from .amounts import Amount, parse_amount
from .dates import Date, parse_date
from .plain import PLAIN, doubtful_points, flags, mostly_plain, only, plain_numbers
from .shapes import Bytes, buffers, by_shape, shape_of

# "No value" among numbers and dates. Among words, these are levels like any other.
MARKERS = frozenset(
    r"""na|n/a|n.a.|n.a|nan|-nan|nat|<na>|null|(null)|nil|none|missing|unknown|not available|
    not applicable|no data|tbd|\n|?|??|-|--|---|–|—|——|.|..|...|…|/|\|*|inf|-inf|+inf|infinity|
    -infinity|∞|-∞|#n/a|#value!|#div/0!|#ref!|#name?|#num!|#null!|无|暂无|暂无数据|暂无信息|
    暂无资料|无数据|未知|不详|缺失|空|待定|面议|价格待定""".replace("\n    ", "").split("|")
)
_PADDING = " \t\r\n\v\f\0\x1a\xa0\u2007\u2009\u200b\u200e\u200f\u202f\u3000\ufeff"


def trimmed(cell: str) -> str:
    return cell.strip(_PADDING)


def form_of(shape: str) -> Date | Amount | None:
    return parse_date(shape) or parse_amount(shape)


def is_value(cell: str) -> bool:
    """Whether a cell looks like a number or a date."""
    return len(cell) < 64 and form_of(shape_of(trimmed(cell))) is not None


@lru_cache(maxsize=16)
def missing_codes(missing: tuple[str, ...]) -> tuple[list[str], list[float]]:
    """data.missing as text in lower case, and as numbers, so that -200 covers -200.0."""
    words = [trimmed(code).lower() for code in missing]
    return words, [float(word) for word in words if re.match(PLAIN, word)]


def _among(text: pa.Array, words: Sequence[str] | frozenset[str]) -> Bools:
    return flags(pc.is_in(pc.utf8_lower(text), pa.array(list(words), pa.string())))


class Cells:
    """The arrays hold one entry per row or, where that saves work, one per distinct cell."""

    def __init__(self, raw: pa.Array, missing: Sequence[str] = ()) -> None:
        """`raw` holds strings, floats or timestamps; `missing` are codes for no value."""
        self.raw = raw
        self.text: pa.Array | None = None
        # Each row's entry, if entries are distinct cells.
        self.codes: Ints | None = None
        # The entries that are more than plain numbers, by shape, and with their unit as spelled.
        self.amounts: list[tuple[Amount, Ints, str]] = []
        self.dates: list[tuple[Date, Ints, Bytes]] = []
        self.stamps: Floats | None = None
        if pa.types.is_timestamp(raw.type):
            self.stamps = raw.cast(pa.int64()).to_numpy(zero_copy_only=False).astype(float)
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
            self._recognise()
        if missing:
            self._blank_out(*missing_codes(tuple(missing)))

    def _recognise(self) -> None:
        odd = np.flatnonzero(self.filled & ~self.plain)
        if self.text is None or not len(odd):
            return
        text = self.text.take(odd)
        if b"\xef\xbc" in buffers(text)[1].tobytes():
            wide = pc.match_substring_regex(text, "[０-９]")
            text = pc.if_else(wide, pc.utf8_normalize(text, "NFKC"), text)
        for form, which, cells in by_shape(text, form_of):
            if isinstance(form, Date):
                self.dates.append((form, odd[which], cells))
                continue
            values = form.values(cells)
            self.numbers[odd[which]] = np.where(np.isfinite(values), values, np.nan)
            # m2 and m3 have one shape.
            after, left = cells[:, form.after.start : form.after.stop], np.ones(len(cells), bool)
            while left.any():
                first = left.argmax()
                same = (after == after[first]).all(axis=1)
                self.amounts.append((form, odd[which[same]], form.unit(cells[first].tobytes())))
                left &= ~same

    def _blank_out(self, codes: list[str], numbers: list[float]) -> None:
        coded = np.isin(self.numbers, numbers) | np.isin(self.numbers_with("."), numbers)
        if self.text is not None and not self.clean:
            coded |= _among(self.text, codes)
        if coded.any():
            self.filled, self.plain = self.filled & ~coded, self.plain & ~coded
            self.numbers, self.clean = np.where(coded, np.nan, self.numbers), False
            self.amounts = [(form, at[~coded[at]], unit) for form, at, unit in self.amounts]
            self.dates = [(form, at[~coded[at]], of[~coded[at]]) for form, at, of in self.dates]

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
        return only(self.raw.cast(pa.string()) if self.text is None else self.text, self.filled)

    @cached_property
    def markers(self) -> Bools:
        found = self.filled & np.isnan(self.numbers)
        if found.any():
            found[found] = _among(self.spelled.filter(found), MARKERS)
        return found

    @cached_property
    def weights(self) -> Ints:
        """How many rows each entry stands for."""
        return np.ones(len(self.raw), int) if self.codes is None else np.bincount(self.codes)

    def count(self, entries: Bools | Ints) -> int:
        return int(self.weights[entries].sum())

    def spellings(self, entries: Bools) -> Counter[str]:
        """The rows of each distinct cell among `entries`, which are not empty."""
        coded = self.spelled.filter(entries).dictionary_encode()
        rows = np.bincount(coded.indices.to_numpy(), self.weights[entries]).astype(int)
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

    def times(self, order: str | None) -> Floats:
        """With no `order`, a date like 01/02/2023 is read only if one order alone fits it."""
        if self.stamps is not None:
            return self.stamps
        times = np.full(len(self.numbers), np.nan)
        for form, entries, cells in self.dates:
            if form.ordered or order:
                times[entries] = form.values(cells, order or "")
            else:
                one, other = form.values(cells, "dmy"), form.values(cells, "mdy")
                times[entries] = np.where(np.abs(one - other) > 0, np.nan, np.fmin(one, other))
        return times
