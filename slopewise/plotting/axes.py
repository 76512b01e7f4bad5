"""What the panels share: colours, labels, ticks and marks. Users' text is never read as TeX."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.dates import AutoDateLocator
from matplotlib.ticker import Formatter, LogLocator, MaxNLocator, NullLocator
from numpy.typing import ArrayLike

from ..core.arrays import Floats
from ..core.text import are_years, number
from ..model.features import DAY, YEAR
from .text import labels, width, wrapped

# Okabe and Ito's colours, which the colour-blind can tell apart.
BLUE, RED, GREEN, ORANGE = PALETTE = "#0072b2", "#d55e00", "#009e73", "#e69f00"
GREY, SILVER, PALE = "#5b6775", "#c3cad2", "#b9d7ea"
NO_TEX: dict[str, Any] = {"parse_math": False, "usetex": False}
# In ems: the room for a line across a panel, up its side, and for the name of a row.
ACROSS, UPWARD, BESIDE = 29, 15, 13
# More than this only blacken a small panel, and swell its file.
MOST_DOTS = 500


def _told_apart(tries: Sequence[list[str]]) -> list[str]:
    return next((texts for texts in tries if len(set(texts)) == len(texts)), tries[-1])


class _Numbers(Formatter):
    """As the report writes them, with enough digits to differ."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        return number(x)

    def format_ticks(self, values: list[float]) -> list[str]:
        if not len(values):
            return []
        commas = not are_years(min(values), max(values))
        # A locator's zero may be off by rounding.
        noise = 1e-9 * np.diff(values).min() if len(values) > 1 else 0
        values = [value if abs(value) > noise else 0 for value in values]
        return _told_apart([[number(v, n, commas=commas) for v in values] for n in (6, 10, 15)])


class _Dates(Formatter):
    """Days since 1970, cut to the largest unit that loses nothing."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        return self.format_ticks([x])[0]

    def format_ticks(self, values: list[float]) -> list[str]:
        times = np.round(np.multiply(values, DAY)).astype("datetime64[s]")
        cuts = (times.astype(f"datetime64[{unit}]") for unit in "YMDms")
        return [str(time).replace("T", "\n") for time in next(c for c in cuts if all(c == times))]


class _FewTicks(MaxNLocator):
    """Only those in view: making ticks is most of a panel's cost."""

    def tick_values(self, vmin: float, vmax: float) -> list[float]:
        low, high = sorted((vmin, vmax))
        return [tick for tick in super().tick_values(vmin, vmax) if low <= tick <= high]


def numbered(axis: Axis, most: int = 4) -> None:
    axis.set_major_locator(_FewTicks(most, steps=[1, 2, 2.5, 5, 10], integer=True, min_n_ticks=3))
    axis.set_major_formatter(_Numbers())


def logarithmic(ax: Axes, side: str) -> None:
    """`side` is x or y."""
    ax.set(**{f"{side}scale": "log"})
    axis = ax.xaxis if side == "x" else ax.yaxis
    axis.set_major_locator(LogLocator(numticks=5))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(_Numbers())


def dated(ax: Axes, years: Floats) -> Floats:
    """Put dates along the x axis. Returns the places on it of `years`, which have fractions."""
    ax.xaxis.set_major_locator(AutoDateLocator(minticks=2, maxticks=5))  # type: ignore[no-untyped-call]
    ax.xaxis.set_major_formatter(_Dates())
    return (years - 1970) * YEAR / DAY


def frame(ax: Axes, title: str, x_label: str, y_label: str = "") -> None:
    """Name a panel, and give it few ticks."""
    # With its height given, matplotlib need not measure everything to place the title.
    ax.set_title(wrapped(title, ACROSS - 4), y=1, **NO_TEX)
    ax.set_xlabel(wrapped(x_label, ACROSS), **NO_TEX)
    ax.set_ylabel(wrapped(y_label, UPWARD), **NO_TEX)
    numbered(ax.xaxis)
    numbered(ax.yaxis, 5)


def named_rows(ax: Axes, names: Sequence[str]) -> Floats:
    """List `names` down the y axis. Returns their places, further apart where they wrap."""
    texts = labels(names, BESIDE)
    heights = np.array([text.count("\n") + 1.0 for text in texts])
    places: Floats = np.cumsum(heights) - heights / 2
    ax.set_yticks(places, texts, **NO_TEX)
    ax.set_ylim(heights.sum() + 0.2, -0.2)
    ax.tick_params(axis="y", length=0)
    return places


def legend(ax: Axes, marks: Sequence[Artist], names: Sequence[str]) -> None:
    texts = labels(names, ACROSS - 3)
    # Each entry's mark and margins take 3 ems.
    columns = max(int(ACROSS // (max(map(width, texts)) + 3)), 1)
    # matplotlib passes over a label that starts with an underscore, so they are set afterwards.
    key = ax.legend(marks, ["x"] * len(marks), ncols=columns, frameon=False, handlelength=1.4)
    for entry, text in zip(key.get_texts(), texts, strict=True):
        entry.set(text=text, **NO_TEX)


def dots(ax: Axes, x: Floats, y: Floats, colour: str = BLUE) -> None:
    """An even sample of many points, with the most extreme ones."""
    kept = np.arange(0, len(x), len(x) // MOST_DOTS + 1)
    if len(kept) < len(x):
        kept = np.union1d(kept, [np.argmin(x), np.argmax(x), np.argmin(y), np.argmax(y)])
    opacity = 0.45 if len(kept) > 60 else 0.8
    ax.plot(x[kept], y[kept], "o", color=colour, markersize=4, markeredgewidth=0, alpha=opacity)


def guide(ax: Axes, x: ArrayLike, y: ArrayLike, colour: str = GREY) -> Artist:
    return ax.plot(x, y, "--", color=colour, linewidth=1)[0]


def zero_line(ax: Axes, side: str) -> None:
    """Where `side`, x or y, is zero."""
    (ax.axvline if side == "x" else ax.axhline)(0, color=GREY, linewidth=0.8)


def bars(ax: Axes, names: Sequence[str], sizes: ArrayLike) -> None:
    places = named_rows(ax, names)
    ax.hlines(places, 0, sizes, color=BLUE, linewidth=8).sticky_edges.x.append(0)
    ax.autoscale_view(scaley=False)


def ranges(ax: Axes, names: Sequence[str], middle: Floats, low: Floats, high: Floats) -> None:
    """A dot for each name, on its interval."""
    places = named_rows(ax, names)
    zero_line(ax, "x")
    ax.hlines(places, low, high, color=PALE, linewidth=4)
    ax.plot(middle, places, "o", color=BLUE, markersize=5)
