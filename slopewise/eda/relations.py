"""How columns go with each other and with the target."""

import numpy as np

from ..core.arrays import Floats, Labels
from ..core.findings import Finding
from ..core.text import listed

# From this correlation, each of two columns inflates the other's variance over five times.
COLLINEAR = 0.9
# In fewer rows, columns correlate that well by chance.
FEWEST_COLLINEAR_ROWS = 10
# With fewer rows to a level, levels may keep apart by chance.
ROWS_PER_BIN = 10
# In mean steps between neighbouring targets: a wider gap parts kinds of row, and is no cut.
WIDEST_CUT = 5


def centred(columns: Floats) -> tuple[Floats, Floats]:
    """Rows of `columns` about their means with 0 for a gap, and 1 wherever there is no gap."""
    present = np.isfinite(columns)
    filled = np.where(present, columns, 0)
    means = filled.sum(axis=1) / np.maximum(present.sum(axis=1), 1)
    return (filled - means[:, None]) * present, present.astype(float)


def correlations(columns: Floats) -> Floats:
    """Pearson's r between the rows of `columns`, each pair over the cells that both have."""
    x, present = centred(columns)
    count, sums = present @ present.T, x @ present.T
    spread = x**2 @ present.T - sums**2 / count
    # What is left of a constant column is rounding.
    varies = spread > 1e-24 * count * np.fmax.reduce(columns**2, axis=1)[:, None]
    spread[~varies | (count < 3)] = np.nan
    products = x @ x.T - sums * sums.T / count
    return np.asarray(np.clip(products / np.sqrt(spread * spread.T), -1, 1))


def explained_by_levels(labels: Labels, y: Floats, repeats: float | None = None) -> float:
    """R² of each level's mean, adjusted for the number of levels.

    It is 0 unless more rows than `repeats`, by default half of them, repeat an earlier row's level.
    """
    counts = np.bincount(labels.codes + 1)
    left = y - (np.bincount(labels.codes + 1, y) / np.maximum(counts, 1))[labels.codes + 1]
    freedom = len(y) - np.count_nonzero(counts)
    if freedom <= (repeats or len(y) / 2):
        return 0.0
    return float(1 - left @ left / freedom / y.var(ddof=1))


def are_bins(cells: Floats | Labels, y: Floats) -> bool:
    """Whether the levels are ranges of the target that touch and never overlap, as deciles do."""
    values = np.where(cells.codes < 0, np.nan, cells.codes) if isinstance(cells, Labels) else cells
    filled = ~np.isnan(values)
    levels, level = np.unique(values[filled], return_inverse=True)
    if not 1 < len(levels) <= len(level) / ROWS_PER_BIN:
        return False
    order = np.argsort(y[filled])
    steps, cuts = np.diff(y[filled][order]), np.diff(level[order]) != 0
    within = steps[~cuts & (steps > 0)]
    if cuts.sum() >= len(levels) or not steps[cuts].all() or not len(within):
        return False
    return bool(np.median(steps[cuts]) <= WIDEST_CUT * within.mean())


def collinear(names: list[str], r: Floats, rows: int) -> list[Finding]:
    first, second = np.nonzero(np.triu(np.abs(r) >= COLLINEAR, 1))
    if not len(first) or rows < FEWEST_COLLINEAR_ROWS:
        return []
    order = np.argsort(-np.abs(r[first, second]), kind="stable")
    pairs = list(zip(first[order].tolist(), second[order].tolist(), strict=True))
    told = listed(f"{names[a]} with {names[b]} (r = {r[a, b]:.2f})" for a, b in pairs)
    message = (
        f"Some columns nearly repeat each other: {told}. Predictions do not suffer, but the data "
        "cannot tell their effects apart. To read one alone, put the other in features.drop."
    )
    columns = list(dict.fromkeys(names[index] for pair in pairs for index in pair))
    return [Finding("collinear", "note", columns, message)]
