"""Panels of the curves model."""

from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes

from ..core.arrays import Floats
from ..core.text import number
from ..curves.summary import Margin, TermEffect
from ..families import LinkName
from ..model.features import Feature
from ..model.unusual import written
from .axes import (
    BLUE,
    PALE,
    PALETTE,
    SILVER,
    bars,
    dated,
    frame,
    legend,
    named_rows,
    ranges,
    zero_line,
)

MOST_RANKED = 15
# A pair has a line for each of this many levels of its second feature, or for these quantiles.
PAIR_LEVELS, PAIR_QUANTILES = 4, (0.1, 0.5, 0.9)
# The share of a curve's panel that its histogram takes.
STRIP, STRIP_BINS = 0.14, 24
# A number with no more values than this has each one marked.
FEW_KNOTS = 8


@dataclass(frozen=True)
class EffectScale:
    """Effects are drawn in the target's units or its log odds; under a log link, as percentages."""

    link: LinkName
    target: str

    @property
    def label(self) -> str:
        change = {"identity": "change in", "log": "% change in", "logit": "change in log odds of"}
        return f"{change[self.link]} {self.target}"

    def __call__(self, effect: Floats) -> Floats:
        return 100 * np.expm1(effect) if self.link == "log" else effect

    def written(self, effect: float) -> str:
        return number(float(self(np.array(effect))), sign="+") + "%" * (self.link == "log")


def importance(terms: list[TermEffect], label: str, ax: Axes) -> None:
    frame(ax, "What matters most", label)
    top = terms[:MOST_RANKED]
    bars(ax, [term.name for term in top], [term.importance for term in top])


def _band(term: TermEffect) -> tuple[Floats, Floats]:
    """Of no width, where the term has none."""
    return (term.effect,) * 2 if term.low is None or term.high is None else (term.low, term.high)


def _along(ax: Axes, feature: Feature, values: Floats) -> Floats:
    return dated(ax, values) if feature.part == "year" else values


def _strip(ax: Axes, knots: Floats, share: Floats) -> None:
    """Under a curve, a histogram of the rows, each counted around its nearest knot."""
    low, high = ax.get_ylim()
    ax.set_yticks(ax.get_yticks())
    ax.set_ylim(floor := low - STRIP * (high - low), high)
    if len(knots) <= FEW_KNOTS:
        tops = floor + (low - floor) * share / (share.max() or 1)
        ax.vlines(knots, floor, tops, color=SILVER, linewidth=8)
        return
    cuts = np.concatenate([knots[:1], (knots[1:] + knots[:-1]) / 2, knots[-1:]])
    edges = np.linspace(knots[0], knots[-1], STRIP_BINS + 1)
    rows = np.diff(np.interp(edges, cuts, np.cumsum([0, *share])))
    tops = floor + (low - floor) * rows / (rows.max() or 1)
    ax.stairs(tops, edges, baseline=floor, fill=True, color=SILVER)


def curve(term: TermEffect, feature: Feature, scale: EffectScale, ax: Axes) -> None:
    frame(ax, term.name, feature.name, scale.label)
    x = _along(ax, feature, term.margins[0].knots)
    zero_line(ax, "y")
    low, high = map(scale, _band(term))
    ax.fill_between(x, low, high, color=PALE, linewidth=0)
    ax.plot(x, scale(term.effect), "o-" if len(x) <= FEW_KNOTS else "-", color=BLUE, markersize=4)
    if len(x) > 1:
        _strip(ax, x, term.share)


def levels(term: TermEffect, feature: Feature, scale: EffectScale, ax: Axes) -> None:
    """Largest first, or in the calendar's order."""
    frame(ax, term.name, scale.label)
    order = np.arange(len(term.effect)) if feature.part else np.argsort(-term.effect, kind="stable")
    names = [term.margins[0].levels[index] for index in order]
    ranges(ax, names, *(scale(each[order]) for each in (term.effect, *_band(term))))


def _slices(margin: Margin, share: Floats) -> list[tuple[int, slice]]:
    """The places along a pair's second feature that get a line, each with those near it."""
    if margin.levels:
        common = np.sort(np.argsort(-share, kind="stable")[:PAIR_LEVELS])
        return [(place, slice(place, place + 1)) for place in common.tolist()]
    places = np.unique(np.searchsorted(np.cumsum(share), share.sum() * np.array(PAIR_QUANTILES)))
    places = places if len(places) > 1 else np.unique([0, len(share) - 1])
    cuts = [0, *((places[1:] + places[:-1] + 1) // 2), len(share)]
    return list(zip(places.tolist(), map(slice, cuts, cuts[1:]), strict=True))


def pair(term: TermEffect, features: dict[str, Feature], scale: EffectScale, ax: Axes) -> None:
    """An interaction plot. A line stops where the rows do."""
    # Along the axis goes a number if there is one, and else the longer list of levels.
    flip = np.argmax([1000 * len(each.knots) + len(each.levels) for each in term.margins])
    first, second = term.margins[::-1] if flip else term.margins
    effect, share = (each.T if flip else each for each in (scale(term.effect), term.share))
    if first.levels:
        frame(ax, term.name, scale.label)
        x = named_rows(ax, first.levels)
    else:
        frame(ax, term.name, first.feature, scale.label)
        x = _along(ax, features[first.feature], first.knots)
    zero_line(ax, "x" if first.levels else "y")
    marks, names = [], []
    for (place, near), colour in zip(_slices(second, share.sum(axis=0)), PALETTE, strict=False):
        held = share[:, near].sum(axis=1) > 0
        if first.levels:
            marks += ax.plot(effect[held, place], x[held], "o", color=colour, markersize=5)
            names.append(second.levels[place])
            continue
        held = (np.cumsum(held) > 0) & (np.cumsum(held[::-1])[::-1] > 0)
        marks += ax.plot(x[held], effect[held, place], "-" if held.sum() > 1 else "o", color=colour)
        other = features[second.feature]
        names.append(
            second.levels[place] if second.levels else written(other, second.knots[place], 3)
        )
    legend(ax, marks, [f"{second.feature} = {name}" for name in names])
