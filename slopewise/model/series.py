"""What makes a table a series in time, and the features through which a model sees that."""

from dataclasses import dataclass, field

import numpy as np

from ..core.arrays import Labels, Rows
from .clock import Clock
from .features import MISSING, labels_of

# A forecast reaches this many times the length of the past. Beyond that it stays level.
REACH = 5
# In steps: a shorter past counts as this long.
SHORTEST_PAST = 20


def reach_of(first: float, last: float, step: float) -> float:
    """The last time to which a trend is continued."""
    return last + REACH * max(last - first, SHORTEST_PAST * step)


def joined_labels(rows: Rows, columns: list[str]) -> Labels:
    """Each row's values in these columns, as one label."""
    first, *others = (labels_of(rows[column], "") for column in columns)
    for other in others:
        width = len(other.names) + 1
        pairs = (first.codes.astype(np.int64) + 1) * width + other.codes + 1
        pairs, codes = np.unique(pairs, return_inverse=True)
        left, right = [MISSING, *first.names], [MISSING, *other.names]
        first = Labels(codes, [f"{left[p // width]} / {right[p % width]}" for p in pairs.tolist()])
    return first


@dataclass(frozen=True)
class Series:
    clock: Clock
    # The columns that tell several series apart.
    keys: list[str] = field(default_factory=list)
    # The rest is learned from the training rows. By name: the feature that holds the time, in
    # years if the clock is dated; that of each season, by its part; and that of the keys.
    time: str = ""
    seasons: dict[str, str] = field(default_factory=dict)
    key: str | None = None
    # The usual distance between two times.
    step: float = 1.0

    @property
    def columns(self) -> list[str]:
        return self.clock.columns + self.keys

    @property
    def features(self) -> list[str]:
        return [self.time, *self.seasons.values(), *filter(None, [self.key])]

    def only(self, columns: set[str]) -> "Series":
        """Not yet learned, and with only these columns beside the clock's first."""
        roles = self.clock.roles.items()
        kept = {role: name for role, name in roles if name in columns | {self.clock.columns[0]}}
        return Series(Clock(kept), [name for name in self.keys if name in columns])

    def combined(self, rows: Rows) -> Rows:
        """As its features read them: the clock under its first column's name, and the keys too."""
        keys: Rows = {self.keys[0]: joined_labels(rows, self.keys)} if self.keys else {}
        return {self.clock.columns[0]: self.clock.read(rows)} | keys
