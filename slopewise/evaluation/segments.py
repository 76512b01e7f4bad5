"""Kinds of row on which the model is too high or too low, beyond what many tries would find."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..core.arrays import Floats, Ints
from ..core.findings import Finding
from ..core.parallel import on_threads
from ..core.statistics import commonest, slots_of
from ..core.text import number
from ..model.features import Category, Feature, is_fixed_effect
from ..model.unusual import written
from .evidence import Evidence, threshold
from .metrics import CURVED

# A smaller segment's mean error has no dependable standard error.
FEWEST_SEGMENT_ROWS, FEWEST_SEGMENT_BLOCKS = 15, 5
# Each try raises the bar for all, so only common levels and pairs of leading features are tried.
TRIED_LEVELS, PAIRED_FEATURES = 30, 5
# A number is cut at these quantiles, which set its ends apart. In a pair it is only halved, and a
# category keeps so many levels.
SEGMENT_QUANTILES, PAIRED_LEVELS = (0.1, 0.3, 0.5, 0.7, 0.9), 4
# Few blocks give a shaky variance, so it is raised by (blocks + this) / (blocks - 1).
FEW_BLOCKS_ALLOWANCE = 6
MOST_SEGMENTS = 5
# Of the RMSE: a smaller bias may be real, and is not worth a reader's time.
SMALLEST_EFFECT = 0.2


class Cut(NamedTuple):
    """The rows by segment: `codes` index `labels`, or are len(labels) for none."""

    columns: list[str]
    labels: list[str]
    codes: Ints


@dataclass(frozen=True)
class Segment:
    columns: list[str]
    label: str
    share: float
    rows: int
    # The mean of actual - predicted.
    bias: float


def _cut(feature: Feature, evidence: Evidence, fine: bool) -> Cut:
    values, name = evidence.batch.values[feature.name], feature.name
    if isinstance(feature, Category):
        common = commonest(feature.counts, TRIED_LEVELS if fine else PAIRED_LEVELS)
        slots = slots_of(common, len(feature.levels) + 1)
        return Cut(
            [feature.column], [f"{name} is {feature.levels[c]}" for c in common], slots[values]
        )
    gaps = np.isnan(values)
    known = np.sort(values[~gaps]) if not gaps.all() else np.zeros(1)
    shares = np.array(SEGMENT_QUANTILES if fine else [0.5])
    edges = np.unique(known[(shares * len(known)).astype(int)])
    ends = np.unique([0, *np.searchsorted(known, edges, "right"), len(known)])
    spans = [
        (written(feature, known[a], 5), written(feature, known[b - 1], 5))
        for a, b in itertools.pairwise(ends)
    ]
    labels = [f"{name} is {low}" + f" to {high}" * (high != low) for low, high in spans]
    codes = np.where(gaps, len(labels), np.searchsorted(edges, values))
    return Cut([feature.column], [*labels, f"{name} is missing"], codes)


def _cuts(features: list[Feature], leading: list[Feature], evidence: Evidence) -> Iterator[Cut]:
    yield from on_threads(lambda feature: _cut(feature, evidence, True), features)
    halves = [_cut(feature, evidence, False) for feature in leading[:PAIRED_FEATURES]]
    for a, b in itertools.combinations(halves, 2):
        labels = [f"{x} and {y}" for x in a.labels for y in b.labels]
        inside = (a.codes < len(a.labels)) & (b.codes < len(b.labels))
        codes = np.where(inside, a.codes * len(b.labels) + b.codes, len(labels))
        yield Cut(list(dict.fromkeys(a.columns + b.columns)), labels, codes)


def _z_scores(cut: Cut, error: Floats, block: Ints) -> Floats:
    """By segment; NaN where it is too small to try."""
    size, blocks = len(cut.labels) + 1, int(block.max()) + 1
    cell = cut.codes * blocks + block
    rows, sums = (np.bincount(cell, w, size * blocks).reshape(size, -1) for w in (None, error))
    count, total = rows.sum(axis=1), sums.sum(axis=1)
    mean, clusters = total / np.maximum(count, 1), np.count_nonzero(rows, axis=1)
    clustered = np.sum((sums - rows * mean[:, None]) ** 2, axis=1)
    clustered *= (clusters + FEW_BLOCKS_ALLOWANCE) / np.maximum(clusters - 1, 1)
    own = np.bincount(cut.codes, error**2, size) - total * mean
    # A segment that happens to lack outliers has too small a variance of its own.
    variance = np.max([clustered, own, count * error.var()], axis=0)
    tried = (
        (count >= FEWEST_SEGMENT_ROWS) & (clusters >= FEWEST_SEGMENT_BLOCKS) & (count < len(error))
    )
    return np.asarray(total / np.sqrt(np.where(tried, variance, np.nan)))[:-1]


def find_segments(
    features: list[Feature], leading: list[Feature], evidence: Evidence
) -> list[Segment]:
    """Clearest first. Pairs of the `leading` features are tried too."""
    if evidence.exact:
        return []
    # A finding may not name a fixed effect's level.
    features, leading = (
        [f for f in some if not is_fixed_effect(f)] for some in (features, leading)
    )
    error, tries, candidates = evidence.error, 0, []
    for cut in _cuts(features, leading, evidence):
        z = np.abs(_z_scores(cut, error, evidence.batch.block))
        tries += int(np.sum(~np.isnan(z)))
        candidates += [(z[code], cut, code) for code in np.flatnonzero(z > threshold(1))]
    segments: list[Segment] = []
    told = np.zeros(len(error), bool)
    for clarity, cut, code in sorted(candidates, key=lambda each: -each[0]):
        if clarity < threshold(tries) or len(segments) == MOST_SEGMENTS:
            break
        rows = cut.codes == code
        bias = float(error[rows].mean())
        if abs(bias) >= SMALLEST_EFFECT * error.std() and told[rows].mean() < 0.5:
            told |= rows
            segments.append(
                Segment(cut.columns, cut.labels[code], float(rows.mean()), int(rows.sum()), bias)
            )
    return segments


def segment_findings(segments: list[Segment], model: str) -> list[Finding]:
    def told(segment: Segment) -> str:
        # A bend along one column has a check of its own, and no setting suits every kind of it.
        pair = segment.columns[1:] and model not in CURVED
        advice = "Try features.interactions, or a column" if pair else "Look for a column"
        return (
            f"Where {segment.label} ({segment.share:.0%} of rows), {model} is too "
            f"{'low' if segment.bias > 0 else 'high'} by {number(abs(segment.bias))} on average. "
            f"{advice} that tells those rows apart."
        )

    return [Finding("segment", "note", segment.columns, told(segment)) for segment in segments]
