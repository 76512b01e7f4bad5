"""Find the pairs of features that the residuals call for."""

import itertools

import numpy as np

from ..core.arrays import Floats
from .basis import Bases, BasisColumns
from .terms import Smooth, pair
from .working import dispersion_of

# The broadest functions of each basis rank its pairs. To save time, a pair gets as many columns
# as about the root of the rows, up to MOST_COLUMNS, and twice that only if its evidence is strong.
RANKED, MOST_COLUMNS, STRONG_EVIDENCE = 6, 60, 50.0
# To bound time and memory, the new pairs are narrowed to this many columns in all. But with fewer
# than FEWEST_COLUMNS, one could not follow its features beyond their trends.
ROUND_COLUMNS, FEWEST_COLUMNS = 600, 12
# How many pairs are thought likely before looking.
EXPECTED_PAIRS = 30
# In log odds. A doubtful pair is let in, because its penalty can still shrink it away.
LEAST_ODDS = -1.0
# On top of that, the share of the squared error that a pair must promise, to be worth its time.
WORTH = 0.0005


def _evidence(bases: BasisColumns, residual: Floats, weight: Floats) -> tuple[Floats, Floats]:
    """Each pair's gain in log evidence and the prior variance that gives it, in triu order.

    Products of the broadest basis functions are taken as uncorrelated, so two matrix products
    score every pair at once.
    """
    count = len(bases)
    columns = np.zeros((count, RANKED, len(residual)), np.float32)
    spectra = np.zeros((count, RANKED))
    for i, basis in enumerate(bases):
        used = min(RANKED, len(basis.spectrum))
        columns[i, :used] = bases[basis][:used]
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
    bases: BasisColumns, taken: list[Bases], most: int, residual: Floats, weight: Floats
) -> list[Smooth]:
    """At `most` so many new ones, the likeliest first."""
    if not (pairs := list(itertools.combinations(bases, 2))):
        return []
    gain, size = _evidence(bases, residual, weight)
    gain[[two in taken or two[::-1] in taken for two in pairs]] = -np.inf
    least = LEAST_ODDS + np.log(max(len(pairs) / EXPECTED_PAIRS, 1)) + WORTH * len(residual) / 2
    likely = [i for i in np.argsort(-gain, kind="stable")[:most] if gain[i] > least]
    usual = min(int(0.8 * len(residual) ** 0.5) + 1, MOST_COLUMNS)
    terms = [pair(pairs[i], usual * (1 + (gain[i] > STRONG_EVIDENCE)), size[i]) for i in likely]
    share = ROUND_COLUMNS / max(sum(term.width for term in terms), 1)
    return [term.only(slice(max(FEWEST_COLUMNS, int(share * term.width)))) for term in terms]
