"""One pass over the table: exact counts and moments, and a sample for all the rest."""

from collections import Counter
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from ..core.arrays import Floats, Labels, Rows, sampled
from ..core.parallel import each
from ..core.parts import plain_text, read_part, row_starts, to_rows
from ..core.schema import Schema

SAMPLE_ROWS, SAMPLE_CELLS = 50_000, 1_500_000


@dataclass(frozen=True)
class Moments:
    known: int = 0
    mean: float = 0.0
    # The sum of squares about the mean.
    squares: float = 0.0
    low: float = np.inf
    high: float = -np.inf

    def merged(self, other: "Moments") -> "Moments":
        known, step = self.known + other.known, other.mean - self.mean
        share = other.known / max(known, 1)
        return Moments(
            known,
            self.mean + step * share,
            self.squares + other.squares + step * self.known * step * share,
            min(self.low, other.low),
            max(self.high, other.high),
        )


def known(values: Floats) -> Floats:
    gaps = np.isnan(values)
    return values[~gaps] if gaps.any() else values


def moments_of(values: Floats) -> Moments:
    if not len(values := known(values)):
        return Moments()
    with np.errstate(over="ignore", invalid="ignore"):
        mean = float(values.mean())
        squares = float((centred := values - mean) @ centred)
    return Moments(len(values), mean, squares, float(values.min()), float(values.max()))


@dataclass
class Profile:
    rows: int
    moments: dict[str, Moments]
    levels: dict[str, Counter[str]]
    # In file order. The whole table, if it is small.
    sample: Rows

    def numbers(self, name: str) -> Floats:
        return np.asarray(self.sample[name])


def _profile_part(
    item: tuple[Path, int], categories: set[str], share: float
) -> tuple[Profile, pa.Table]:
    table = read_part(item[0])
    profile = Profile(len(table), {}, {}, {})
    for name, cells in to_rows(table).items():
        if not isinstance(cells, Labels):
            profile.moments[name] = moments_of(cells)
        elif name in categories:
            counts = np.bincount(cells.codes + 1)[1:].tolist()
            profile.levels[name] = Counter(dict(zip(cells.names, counts, strict=False)))
    return profile, plain_text(table.take(sampled(item[1] + np.arange(len(table)), share)))


def profile_table(parts: list[Path], schema: Schema) -> Profile:
    *starts, rows = row_starts(parts)
    share = max(2000, min(SAMPLE_ROWS, SAMPLE_CELLS // len(schema.columns))) / rows
    categories = {column.name for column in schema.columns if column.kind == "category"}
    work = partial(_profile_part, categories=categories, share=share)
    total, samples = Profile(rows, {}, {}, {}), []
    for some, sample in each(work, list(zip(parts, starts, strict=True)), "Exploring"):
        samples.append(sample)
        for name, moments in some.moments.items():
            total.moments[name] = total.moments.get(name, Moments()).merged(moments)
        for name, counts in some.levels.items():
            total.levels.setdefault(name, Counter()).update(counts)
    total.sample = to_rows(pa.concat_tables(samples))
    return total


def describe(profile: Profile, schema: Schema) -> dict[str, dict[str, object]]:
    """Summary statistics by column. The quartiles are the sample's."""
    described: dict[str, dict[str, object]] = {}
    for name, counts in profile.levels.items():
        described[name] = {"levels": len(counts), "commonest": counts.most_common(3)}
    for name, moments in profile.moments.items():
        values = known(profile.numbers(name))
        if not len(values):
            continue
        if schema[name].kind == "date":
            first, last = (
                np.datetime64(int(s // 86_400), "D") for s in (moments.low, moments.high)
            )
            described[name] = {"first": str(first), "last": str(last)}
            continue
        described[name] = {
            "mean": moments.mean,
            "std": (moments.squares / max(moments.known - 1, 1)) ** 0.5,
            "low": moments.low,
            "quartiles": np.quantile(values, [0.25, 0.5, 0.75]),
            "high": moments.high,
        }
    return described


def skew(values: Floats) -> float:
    centred = values - values.mean()
    return float(np.mean((centred / (centred.std() or 1)) ** 3))
