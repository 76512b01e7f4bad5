"""Maximum likelihood for the Poisson, binomial and gamma families, and a way out of separation."""

from dataclasses import dataclass, field, replace

import numpy as np

from ..core.arrays import Floats
from ..factors.baseline import best_constant
from ..factors.factor import Factor
from ..families import apply_link
from .newton import Iterate, Stopping, minimise
from .objectives import LIKELIHOODS
from .rows import Coordinates, DesignRows

# Σ (Δ eta)² of the last step. Newton's method about squares it, so either leaves far less.
EXACT_MOVEMENT, ROUGH_MOVEMENT = 1e-10, 0.1
# A step is flat below this share of a usual row's curvature. Along it, the fitted means are then
# within 1e-8 of their limit, and so are the coefficients that have one.
FLAT = 1e-8
# The directions with less than this share of it are then unbounded, and so is each coefficient
# that they move by this many of its units as they move eta by 1 on the typical row.
UNBOUNDED, MOVED = 1e-5, 0.01
# Of the normal prior that then holds it: for a dummy, or for one standard deviation of a number.
# Effects beyond e^5 are rare.
PRIOR_STD = 2.5


@dataclass(frozen=True)
class Separation:
    """Of the final fit."""

    # The theta at which the likelihood had all but reached its limit.
    limit: Floats
    # The columns of [1 | X] that have no finite coefficient, and those that ran off fastest.
    unbounded: list[int] = field(default_factory=list)
    leading: list[int] = field(default_factory=list)


def _units(coordinates: Coordinates, whole: Factor) -> Floats:
    """A natural change in each column of [1 | X]."""
    design = coordinates.design
    numeric = [any(b.kind == "value" for b in design.bases_of(j)) for j in range(design.width)]
    return np.array([0, *np.where(numeric, whole.scales, 1)])


def _prior(coordinates: Coordinates, units: Floats, columns: list[int]) -> Floats:
    root = coordinates.to_coef[columns] * units[columns, None] / PRIOR_STD
    return np.asarray(root.T @ root)


def _projected(theta: Floats, fit: Iterate, x: Floats) -> Floats:
    """The same eta on the fit's rows, for which `x` stands in, from the columns that it keeps."""
    return np.asarray(fit.basis @ ((x @ theta) @ x @ fit.basis))


def _separation(
    fit: Iterate, coordinates: Coordinates, factor: Factor, units: Floats, usual: float
) -> Separation:
    curvatures, axes = np.linalg.eigh(fit.hessian)
    flat = coordinates.to_coef @ fit.basis @ axes[:, curvatures < UNBOUNDED * usual]
    moves = np.linalg.norm(flat, axis=1) * np.array([1, *units[1:]]) * factor.weight**0.5
    unbounded = moves > MOVED
    speed = np.abs(coordinates.to_coef @ fit.step) * units * unbounded
    leading = np.flatnonzero(speed > speed.max() / 3)
    return Separation(fit.theta, np.flatnonzero(unbounded).tolist(), leading.tolist())


def _hold(fit: Iterate, columns: list[int], rows: DesignRows, factor: Factor, start: float) -> None:
    """Set the fit to find these coefficients again, from zero, with the others as they are."""
    coef = rows.coordinates.to_coef @ fit.theta
    coef[columns] = 0
    if 0 in columns:
        coef[0] = start - coef[1:] @ factor.means[:-1]
    fit.theta, fit.basis = rows.coordinates.to_theta @ coef, rows.coordinates.basis(columns, factor)


def maximise_likelihood(
    rows: DesignRows, fits: list[Iterate], factors: list[Factor], exact: bool
) -> Separation:
    """`fits` and their `factors` start with the final one."""
    target, coordinates, whole = rows.data.target, rows.coordinates, factors[0]
    objective, units = LIKELIHOODS[target.family_name], _units(coordinates, whole)
    mean = whole.means[-1]
    usual = {"poisson": min(mean, 1), "binomial": mean * (1 - mean)}.get(target.family_name, 0.0)
    stop = Stopping(movement=EXACT_MOVEMENT if exact else ROUGH_MOVEMENT, flat=FLAT * usual)

    rate = best_constant(target, rows.data.targets()) if target.exposure else mean
    start = float(apply_link(target.family.link, np.array(rate)))
    first = replace(fits[0], theta=coordinates.to_theta[:, 0] * start)
    if sample := rows.sample():
        # A sample often separates where the table does not.
        first.prior = _prior(coordinates, units, coordinates.kept)
        minimise(sample, objective, [first], replace(stop, movement=1))
    for fit, factor in zip(fits, factors, strict=True):
        fit.theta = _projected(first.theta, fit, factor.r[:, :-1] @ coordinates.to_coef)
    minimise(rows, objective, fits, stop)

    found, held = Separation(fits[0].theta), []
    for fit, factor in zip(fits, factors, strict=True):
        if fit.outcome != "separated":
            continue
        separation = _separation(fit, coordinates, factor, units, usual)
        found = separation if fit is fits[0] else found
        if separation.unbounded:
            _hold(fit, separation.unbounded, rows, factor, start)
            fit.prior = _prior(coordinates, units, separation.unbounded)
            held.append(fit)
    if held:
        minimise(rows, objective, held, stop)
    return found
