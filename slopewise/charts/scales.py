"""From data to pixels, and round ticks along the way."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..core.arrays import Floats


@dataclass(frozen=True)
class Span:
    """The stretch of values that an axis shows. With `log`, its ends are powers of ten."""

    low: float
    high: float
    log: bool = False

    def place(self, values: ArrayLike, start: float, end: float) -> Floats:
        at = np.asarray(values, float)
        at = np.log10(np.maximum(at, 1e-300)) if self.log else at
        return np.asarray(start + (end - start) * (at - self.low) / (self.high - self.low))

    def ticks(self, about: int = 5) -> list[tuple[float, str]]:
        first, last = math.ceil(self.low), math.floor(self.high)
        if self.log and 0.9 < self.high - self.low < 2.5:
            values = [size * 10.0**n for n in range(first - 1, last + 1) for size in (1, 2, 5)]
            return [(v, _label(v, v)) for v in values if self.low <= math.log10(v) <= self.high]
        if self.log and last > first:
            powers = range(first, last + 1, math.ceil((last - first + 1) / (about + 2)))
            return [(10.0**n, f"{10.0**n:g}" if abs(n) < 5 else f"1e{n}") for n in powers]
        low, high = (10**self.low, 10**self.high) if self.log else (self.low, self.high)
        rough = (high - low) / (about + 1)
        unit = 10.0 ** math.floor(math.log10(rough))
        step = unit * next(size for size in (1, 2, 5, 10) if unit * size >= rough)
        values = [n * step for n in range(math.ceil(low / step), math.floor(high / step) + 1)]
        return [(value, _label(value, step)) for value in values]


def _label(value: float, step: float) -> str:
    if value == 0:
        return "0"
    if not 1e-5 < step < 1e11:
        return f"{value:.10g}"
    for size, suffix in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if step >= (5e3 if suffix == "k" else size / 10) and abs(value) >= size:
            return f"{value / size:.10g}{suffix}"
    return f"{value:.{max(0, -math.floor(math.log10(step)))}f}"


def span_of(values: ArrayLike, log: bool = False, margin: float = 0.04) -> Span:
    known = np.asarray(values, float)
    known = known[np.isfinite(known)]
    known = np.log10(known[known > 0]) if log else known
    low, high = (float(known.min()), float(known.max())) if len(known) else (0.0, 1.0)
    if high - low <= 1e-9 * abs(high):
        return Span(low - (abs(low) / 10 or 1), high + (abs(high) / 10 or 1), log)
    return Span(low - margin * (high - low), high + margin * (high - low), log)
