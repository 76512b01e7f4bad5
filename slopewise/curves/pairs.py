"""Find the pairs of features that the residuals call for."""

import numpy as np

from ..core.arrays import Floats
from .basis import MarginalBasis
from .terms import Smooth, pair
from .working import dispersion_of

# The broadest functions of each basis rank its pairs. To save time, a pair gets as many columns
# as about the root of the rows, up to MOST_COLUMNS, and twice that only if its odds are strong.
RANKED, MOST_COLUMNS = 6, 60
# In degrees of freedom: a column whose prior promises less is not worth its time.
FAINT = 0.02
# How many pairs are thought likely before looking, shared out by the features' importance.
EXPECTED_PAIRS = 30
# In log odds. A doubtful pair is let in, because its penalty can still shrink it away.
LEAST_ODDS, STRONG_ODDS = -1.0, 50.0
# On top of that, the share of the squared error that a pair must promise, to be worth its time.
WORTH = 0.0002


def _evidence(
    bases: list[MarginalBasis], residual: Floats, weight: Floats
) -> tuple[Floats, Floats]:
    """Each pair's gain in log evidence and the prior variance that gives it, in triu order.

    Products of the broadest basis functions are taken as uncorrelated, so two matrix products
    score every pair at once.
    """
    count = len(bases)
    columns = np.zeros((count, RANKED, len(residual)), np.float32)
    spectra = np.zeros((count, RANKED))
    for i, basis in enumerate(bases):
        used = min(RANKED, len(basis.spectrum))
        columns[i, :used] = basis.columns[len(basis.parametric) :][:used]
        spectra[i, :used] = basis.spectrum[:used]
    flat = columns.reshape(count * RANKED, -1)
    first, second = np.triu_indices(count, 1)

    def by_pair(amounts: Floats) -> Floats:
        sums = ((flat * amounts.astype(np.float32)) @ flat.T).reshape(count, RANKED, count, RANKED)
        return np.asarray(sums[first, :, second].reshape(len(first), -1), float)

    gradient, noise = weight * residual, dispersion_of(residual, weight)
    moment = by_pair(gradient)
    np.square(flat, out=flat)
    # Half of each variance comes from the rows' own errors, so that one outlier is no evidence.
    variance = by_pair((weight * noise + gradient**2) / 2) + 1e-20
    prior = (spectra[first, :, None] * spectra[second, None]).reshape(len(first), -1)
    sizes = noise / len(residual) * 4.0 ** np.arange(9)
    signal = sizes[:, None, None] * prior * variance / noise**2
    gains = (moment**2 / variance * signal / (1 + signal) - np.log1p(signal)).sum(axis=2) / 2
    return gains.max(axis=0), sizes[gains.argmax(axis=0)]


def likely_pairs(
    shares: dict[MarginalBasis, float], residual: Floats, weight: Floats
) -> list[Smooth]:
    """Most likely first. `shares` is each basis's part in the fit so far."""
    bases = list(shares)
    if len(bases) < 2:
        return []
    gain, size = _evidence(bases, residual, weight)
    first, second = np.triu_indices(len(bases), 1)
    chance = (np.array(list(shares.values())) + 1e-3) ** 0.75
    chance /= chance.sum()
    odds = gain + np.log(np.minimum(2 * EXPECTED_PAIRS * chance[first] * chance[second], 1))
    widths = min(int(0.8 * len(residual) ** 0.5) + 1, MOST_COLUMNS) * (1 + (odds > STRONG_ODDS))
    least = FAINT * dispersion_of(residual, weight) / len(residual)
    return [
        pair(bases[first[i]], bases[second[i]], widths[i], size[i], least)
        for i in np.argsort(-odds, kind="stable")
        if odds[i] > LEAST_ODDS + WORTH * len(residual) / 2
    ]
