"""The factor of many rows by way of their cross-products, which take a third of QR's time."""

import numpy as np

from ..core.arrays import Floats
from ..dataset import Batch, Dataset
from .columns import RUN_CELLS, augmented, by_level, chunks, few_in_use
from .factor import Factor
from .triangular import lower_inverse

# Cross-products lose as many digits as their columns' variance inflation has: this leaves 12.
MOST_VIF = 1e4
# Centres need only be near the means, which so many rows tell.
CENTRING_ROWS = 200


def rough_centres(data: Dataset) -> Floats:
    """For [1 | X | y], from the first part. Poor ones show as variance inflation."""
    rows = next(data.batches())
    some = augmented(data, rows.take(slice(None, None, len(rows) // CENTRING_ROWS + 1)))[1:]
    # A column of mostly zeros is near enough to centred, and keeps its zeros.
    return np.append(0, some.mean(axis=1) * (np.mean(some != 0, axis=1) > 0.5))


def cross_products(data: Dataset, centres: Floats, rows: Batch) -> Floats:
    """Of [1 | X | y] less `centres`, weighted."""
    products = np.zeros((len(centres), len(centres)))
    for chunk in chunks(data.design, by_level(data.design, rows), RUN_CELLS):
        columns = augmented(data, chunk)
        columns -= centres[:, None]
        if chunk.sample_weight is not None:
            columns *= np.sqrt(chunk.sample_weight)
        if (used := few_in_use(columns)) is not None:
            columns = columns[used]
        # Unlike `@`, np.dot lets other threads run however small its result is.
        products[... if used is None else np.ix_(used, used)] += np.dot(columns, columns.T)
    return products


def factor_from_products(products: Floats, centres: Floats, rows: int) -> Factor | None:
    """By Cholesky, from `cross_products`.

    None if any column, y included, follows so nearly from the others that digits would be lost.
    """
    # A column of zeros, such as a level that these rows lack, has a factor of zeros.
    used = np.flatnonzero(np.diag(products))
    some = products[np.ix_(used, used)]
    try:
        lower = np.asarray(np.linalg.cholesky(some), float)
    except np.linalg.LinAlgError:
        return None
    inflation = np.sum(lower_inverse(lower) ** 2, axis=0) * np.diag(some)
    if not np.all(inflation <= MOST_VIF):
        return None
    r = np.zeros(products.shape)
    r[np.ix_(used, used)] = lower.T
    r[0] += r[0, 0] * centres
    return Factor(r, rows)
