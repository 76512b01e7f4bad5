"""What a column holds, counted a block at a time in bounded memory."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np
import pyarrow.compute as pc

from ...core.arrays import Bools, Floats, Ints
from ...core.schema import Order, Rule
from ...core.years import MONTH_YEARS
from ..limits import FLOAT_DIGITS, MOST_CATEGORY_LEVELS
from .cells import Cells
from .dates import COMPACT_DATES, ORDERS, SERIAL_DATES, from_numbers
from .months import month_spellings
from .plain import doubtful_points, flags
from .shapes import buffers
from .units import unit_key

KEPT_VALUES = 32
# They are looked for among a block's first cells, and first numbers, of their kind, to save time.
_SAMPLED_CELLS, _SAMPLED_NUMBERS = 256, 1024
# The shortest telephone numbers.
PHONE_DIGITS = 7
# Unix seconds and milliseconds up to 2039, and 2023010514 to 20230105143000, have so many digits
# and start below 22.
_STAMP_DIGITS, _STAMP_LEAD = (10, 12, 13, 14), 0.22


@dataclass
class Tally:
    # Rows by trait; the functions below say what each one counts.
    counts: Counter[str] = field(default_factory=Counter)
    # The least and the greatest value, and the first few distinct ones, by trait.
    ranges: dict[str, tuple[float, float]] = field(default_factory=dict)
    samples: dict[str, dict[Any, None]] = field(default_factory=dict)
    # Numbers by their unit as spelled, "" for none.
    units: Counter[str] = field(default_factory=Counter)
    # The two-digit years of its dates, under each order of day, month and year.
    years: set[tuple[Order, int]] = field(default_factory=set)
    # Only for a column that is being read as text, and until there are too many.
    levels: Counter[str] = field(default_factory=Counter)

    def __getitem__(self, trait: str) -> int:
        return self.counts[trait]

    def sample(self, trait: str) -> list[Any]:
        return list(self.samples.get(trait, ()))

    def span(self, trait: str) -> tuple[float, float]:
        return self.ranges.get(trait, (0.0, 0.0))

    def sizes(self, unit: str) -> tuple[float, float]:
        """The least and the greatest size, other than 0, of the numbers in a unit, by its key."""
        return self.span(f"in {unit}")

    def keep(self, trait: str, values: Any) -> None:
        kept = self.samples.setdefault(trait, {})
        if len(kept) < KEPT_VALUES:
            kept.update(islice(dict.fromkeys(values).items(), KEPT_VALUES))

    def widen(self, trait: str, low: float, high: float) -> None:
        least, greatest = self.ranges.get(trait, (low, high))
        self.ranges[trait] = (min(least, low), max(greatest, high))

    def cover(self, trait: str, values: Floats | Ints) -> None:
        if len(values):
            self.widen(trait, float(values.min()), float(values.max()))

    def add(self, other: "Tally") -> None:
        self.counts.update(other.counts)
        self.units.update(other.units)
        self.years |= other.years
        for trait, values in other.samples.items():
            self.keep(trait, values)
        for trait, (low, high) in other.ranges.items():
            self.widen(trait, low, high)
        if len(self.levels) <= MOST_CATEGORY_LEVELS:
            self.levels.update(other.levels)


def _note(tally: Tally, trait: str, cells: Cells, entries: Bools) -> None:
    if entries.any():
        tally.counts[trait] += cells.count(entries)
        tally.keep(trait, cells.spelled.take(np.flatnonzero(entries)[:_SAMPLED_CELLS]).to_pylist())


def _integers(tally: Tally, values: Floats) -> None:
    """The traits of IDs and row numbers. Values are `distinct` within their block."""
    tally.counts["whole"] = len(values)
    head = values[:KEPT_VALUES].tolist()
    if 2 * len(set(head)) > len(head):
        tally.counts["steps"] = int(np.count_nonzero(np.diff(values) == 1))
        tally.counts["distinct"] = 1 + int(np.count_nonzero(np.diff(np.sort(values))))


def _long_integers(tally: Tally, values: Floats) -> None:
    """Those of each length, such as `11 digits`; the `round` ones; and the possible `stamps`."""
    digits = np.searchsorted(10.0 ** np.arange(FLOAT_DIGITS + 1), values, side="right")
    tally.counts.update({f"{n} digits": int(rows) for n, rows in enumerate(np.bincount(digits))})
    tally.counts["round"] = int(np.count_nonzero(values % 100 == 0))
    stamps = np.isin(digits, _STAMP_DIGITS) & (values < _STAMP_LEAD * 10.0**digits)
    tally.counts["stamps"] = int(np.count_nonzero(stamps))


def _codes(tally: Tally, cells: Cells) -> None:
    """Digits that are `padded` with zeros, or too `long` for a float."""
    if cells.text is None:
        return
    starts, data = buffers(cells.text)
    lengths = np.diff(starts)
    tally.cover("length", lengths[cells.plain])
    padded = cells.plain & (lengths > 1) & (data.take(starts[:-1], mode="clip") == ord("0"))
    for trait, entries in ("padded", padded), ("long", cells.plain & (lengths > FLOAT_DIGITS)):
        if entries.any():
            digits = flags(pc.ascii_is_decimal(cells.text))
            tally.counts[trait] += cells.count(entries & digits)


def _marks(tally: Tally, cells: Cells) -> None:
    """Cells that prove a decimal mark (`.` and `,`), and cells that leave it in doubt (`.?`)."""
    if cells.text is None:
        return
    if cells.clean:
        head = cells.numbers[:KEPT_VALUES]
        fractions = cells.plain[:KEPT_VALUES] & (head != np.floor(head))
        if fractions.any() and (
            np.abs(head[fractions]).min() < 1
            or (head[fractions] != head[fractions].round(3)).any()
            or (fractions & ~doubtful_points(cells.text.slice(0, KEPT_VALUES), head)).any()
        ):
            tally.counts["."] += len(cells.raw)
            return
    points = cells.plain
    if (buffers(cells.text)[1] == ord(".")).any():
        points = points & flags(pc.match_substring(cells.text, "."))
        doubtful = cells.doubtful(".")
        _note(tally, ".?", cells, doubtful)
        tally.counts["."] += cells.count(points & ~doubtful)
    if cells.amounts:
        _note(tally, ",?", cells, cells.doubtful(","))
        commas = np.zeros(len(cells.numbers), bool)
        for form, entries, unit in cells.amounts:
            commas[entries] = form.proves == "," and not unit
        _note(tally, "bare commas", cells, commas)
    for form, entries, _ in cells.amounts:
        # No number starts with 0 thousands.
        proof = entries[np.abs(cells.numbers[entries]) < 1] if form.doubt else entries
        tally.counts[form.doubt or form.proves] += cells.count(proof)
    if tally[".?"] or tally[",?"]:
        size = np.abs(cells.numbers)
        unmarked = ~(cells.doubtful(".") | cells.doubtful(","))
        tally.cover("hundreds", size[unmarked & (size >= 100) & (size < 1000)])


def _units(tally: Tally, cells: Cells, values: Floats) -> None:
    """The numbers in each unit: how many, a sample and their sizes."""
    if cells.clean:
        low, high = tally.span("numbers")
        tally.units[cells.plain_unit] = len(values)
        tally.keep(f"in {cells.plain_unit}", values[:KEPT_VALUES].tolist())
        tally.widen(f"in {cells.plain_unit}", max(low, 0), max(high, -low))
        return
    # For sizes, 85,000 is far more often thousands than not.
    sizes = np.abs(cells.numbers_with("."))
    for entries, unit in [
        (np.flatnonzero(cells.plain), cells.plain_unit),
        *((entries, unit) for _, entries, unit in cells.amounts),
        *((entries, form.unit) for form, entries in cells.durations),
    ]:
        if len(entries):
            tally.units[unit] += cells.count(entries)
            tally.keep(f"in {unit_key(unit)}", cells.numbers[entries[:_SAMPLED_NUMBERS]].tolist())
            own = sizes[entries]
            tally.cover(f"in {unit_key(unit)}", own if own.all() else own[own > 0])
    _note(tally, "bounded", cells, cells.bounded)
    tally.counts["marked"] = sum(cells.count(at) for form, at, _ in cells.amounts if form.marked)


def _numbers(tally: Tally, cells: Cells) -> None:
    values = cells.per_row(cells.numbers)
    if not cells.clean or cells.raw.null_count:
        values = values[~np.isnan(values)]
    if not len(values):
        return
    tally.counts["numbers"] = len(values)
    tally.cover("numbers", values)
    _units(tally, cells, values)
    low, high = tally.span("numbers")
    if all(map(float.is_integer, values[:4].tolist())) and (values == np.floor(values)).all():
        _integers(tally, values)
        if high >= 10 ** (PHONE_DIGITS - 1):
            _long_integers(tally, cells.per_row(cells.numbers)[cells.per_row(cells.plain)])
    if tally["whole"] or high >= 10**FLOAT_DIGITS:
        _codes(tally, cells)
    if cells.dates or (low > SERIAL_DATES[0] and high < COMPACT_DATES[1]):
        tally.counts["serial"] = int(np.count_nonzero(~np.isnan(from_numbers(values))))
    if low > MONTH_YEARS[0] and high < MONTH_YEARS[1] and not tally["whole"]:
        months = month_spellings(cells)
        tally.counts["months"] = months.total()
        tally.keep("months", months)
    _marks(tally, cells)


def _dates(tally: Tally, cells: Cells) -> Bools:
    """Count the dates that each order of day and month fits. Returns the entries that any fits."""
    unordered, short = np.zeros((2, len(cells.numbers)), bool)
    for form, entries, _ in cells.dates:
        unordered[entries], short[entries] = not form.ordered, form.short_year
        tally.counts["short year"] += form.short_year * cells.count(entries)
        if form.zone and len(entries):
            tally.keep("zones", [form.zone])
    offsets = cells.offsets(Rule())
    tally.cover("offsets", offsets[~np.isnan(offsets)])
    if not unordered.any() and not short.any():
        return ~np.isnan(cells.times(Rule()))
    times = {order: cells.times(Rule(order=order)) for order in ORDERS}
    for order, read in times.items():
        dated = read[short & ~np.isnan(read)].astype("datetime64[ms]").astype("datetime64[Y]")
        tally.years.update((order, (1970 + n) % 100) for n in np.unique(dated.astype(int)).tolist())
        tally.counts[order] += cells.count(unordered & ~np.isnan(read))
        tally.cover(order, read[unordered & ~np.isnan(read)])
    _note(tally, "either order", cells, np.abs(times["dmy"] - times["mdy"]) > 0)
    _note(tally, "dmy only", cells, np.isnan(times["mdy"]) & ~np.isnan(times["dmy"]))
    _note(tally, "mdy only", cells, np.isnan(times["dmy"]) & ~np.isnan(times["mdy"]))
    return np.asarray(~np.isnan(list(times.values())).all(axis=0))


def _levels(tally: Tally, cells: Cells, listed: bool) -> None:
    tally.counts["bytes"] = int(np.diff(buffers(cells.spelled)[0]) @ cells.repeats)
    tally.keep("text", cells.spelled.take(np.flatnonzero(cells.filled)[:KEPT_VALUES]).to_pylist())
    if listed:
        tally.levels = cells.spellings(cells.filled)


def tally_of(cells: Cells, as_text: bool, with_levels: bool) -> Tally:
    tally = Tally()
    tally.counts["rows"] = len(cells.raw)
    _numbers(tally, cells)
    tally.counts["filled"] = tally["numbers"] if cells.clean else cells.count(cells.filled)
    if not cells.clean:
        words = cells.filled & np.isnan(cells.numbers) & ~cells.markers
        if cells.dates or cells.stamps is not None:
            dates = _dates(tally, cells)
            _note(tally, "dates", cells, dates)
            words &= ~dates
        _note(tally, "markers", cells, cells.markers)
        _note(tally, "words", cells, words)
    if as_text:
        _levels(tally, cells, with_levels)
    return tally
