"""Which line of the user's file each row of the typed table came from."""

from bisect import bisect_right

import numpy as np

from ..core.arrays import Ints

# A run's first row and that row's line, or 0 if unknown. Each further row is on the next line.
LineRuns = list[tuple[int, int]]
# Each row that is left out starts a run, and the receipt must stay small.
MOST_RUNS = 10_000


def runs_of(lines: Ints | None) -> LineRuns:
    if lines is None or not lines.any():
        return [(0, 0)]
    starts = np.flatnonzero(np.diff(lines, prepend=-1) != 1)[: MOST_RUNS + 2]
    return list(zip(starts.tolist(), lines[starts].tolist(), strict=True))


def line_in(runs: LineRuns, row: int) -> int | None:
    at = bisect_right(runs, row, key=lambda run: run[0])
    start, line = runs[at - 1] if at else (0, 0)
    return line + row - start if line else None


def lines_in(runs: LineRuns, rows: Ints) -> Ints:
    """As `line_in` for many rows, with 0 where it is unknown."""
    starts, lines = np.array([(0, 0), *runs]).T
    at = np.searchsorted(starts, rows, "right") - 1
    return np.where(lines[at] > 0, lines[at] + rows - starts[at], 0)


def extend(runs: LineRuns, more: LineRuns, rows: int) -> None:
    """Add the runs of the rows that follow the first `rows`."""
    for start, line in more if len(runs) <= MOST_RUNS else ():
        if line != (line_in(runs, rows + start) or 0):
            runs.append((rows + start, line if len(runs) < MOST_RUNS else 0))
        if len(runs) > MOST_RUNS:
            return
