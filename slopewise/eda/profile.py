"""One pass over the table: exact counts and moments, and a sample for all the rest."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pyarrow as pa

from ..core.arrays import Floats, Ints, Labels, Rows, sampled
from ..core.parts import from_numpy, plain_text, to_rows
from ..core.schema import Schema
from ..core.statistics import ColumnStatistics, Moments, known, level_counts, moments_of, skew
from ..core.table import Part, Table

# Bounds on the sample: enough for a histogram and for rare piles, yet quick to search for leaks.
PROFILE_ROWS, PROFILE_CELLS, FEWEST_PROFILE_ROWS = 50_000, 1_500_000, 2000
HISTOGRAM_BINS, PROFILE_LEVELS = 24, 12


@dataclass
class Profile(ColumnStatistics[str]):
    # In file order. The whole table, if it is small.
    sample: Rows = field(default_factory=dict)

    def numbers(self, name: str) -> Floats:
        return np.asarray(self.sample[name])

    def varies(self, name: str) -> bool:
        return (
            self.moments[name].varies
            if name in self.moments
            else len(self.levels.get(name, ())) > 1
        )


def _profile_part(
    categories: set[str], share: float, item: tuple[Part, int]
) -> tuple[Profile, pa.Table]:
    part, start = item
    table, profile = part.read(), Profile(part.rows)
    for name, cells in to_rows(table).items():
        if not isinstance(cells, Labels):
            profile.moments[name] = moments_of(cells)
        elif name in categories:
            profile.levels[name] = level_counts(cells)
    drawn = sampled(start + np.arange(len(table)), share)
    return profile, plain_text(table.take(from_numpy(drawn)))


def profile_table(table: Table, schema: Schema) -> Profile:
    most = min(PROFILE_ROWS, PROFILE_CELLS // len(schema.columns))
    share = max(most, FEWEST_PROFILE_ROWS) / table.rows
    categories = {column.name for column in schema.columns if column.kind == "category"}
    work = partial(_profile_part, categories, share)
    total, samples = Profile(), []
    for some, sample in table.map(work, table.numbered_parts, "Exploring"):
        samples.append(sample)
        total.add(some)
    total.sample = to_rows(pa.concat_tables(samples))
    return total


@dataclass(frozen=True)
class NumberProfile:
    """Of numbers, or of dates in seconds. The quartiles and the histogram are the sample's."""

    moments: Moments
    quartiles: Floats
    skew: float
    edges: Floats
    counts: Ints


@dataclass(frozen=True)
class CategoryProfile:
    levels: int
    # With their counts. Never a level that a single row has.
    commonest: list[tuple[str, int]]


def describe_numbers(profile: Profile) -> dict[str, NumberProfile]:
    described = {}
    for name, moments in profile.moments.items():
        if len(values := known(profile.numbers(name))):
            edges = np.unique(np.linspace(values.min(), values.max(), HISTOGRAM_BINS + 1))
            edges = edges if len(edges) > 1 else edges[0] + np.array([-0.5, 0.5])
            counts = np.histogram(values, edges)[0]
            quartiles = np.quantile(values, [0.25, 0.5, 0.75])
            described[name] = NumberProfile(moments, quartiles, skew(values), edges, counts)
    return described


def describe_categories(profile: Profile) -> dict[str, CategoryProfile]:
    return {
        name: CategoryProfile(
            len(counts), [each for each in counts.most_common(PROFILE_LEVELS) if each[1] > 1]
        )
        for name, counts in profile.levels.items()
    }
