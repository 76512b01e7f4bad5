"""Each family's loss as Newton's method needs it: a function of eta, with two derivatives.

`families` scores predictions, which it clips. These stay exact far out, where separation leads.
"""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from ..core.arrays import Floats
from ..families import HUBER_T, LARGEST_LOG


class Derivatives(NamedTuple):
    """By row. In IRLS's terms, w is `curvature` and z is eta + score / curvature."""

    loss: Floats
    # Minus the first derivative.
    score: Floats
    curvature: Floats


class Objective(Protocol):
    def __call__(self, y: Floats, eta: Floats) -> Derivatives: ...


def poisson(y: Floats, eta: Floats) -> Derivatives:
    mu = np.exp(np.minimum(eta, LARGEST_LOG))
    return Derivatives(mu - y * np.minimum(eta, LARGEST_LOG), y - mu, mu)


def binomial(y: Floats, eta: Floats) -> Derivatives:
    sign = 2 * y - 1
    margin = sign * eta
    odds = np.exp(-np.abs(margin))
    likelier = 1 / (1 + odds)
    wrong = np.where(margin > 0, odds * likelier, likelier)
    return Derivatives(np.log1p(odds) - np.minimum(margin, 0), sign * wrong, odds * likelier**2)


def gamma(y: Floats, eta: Floats) -> Derivatives:
    """The curvature is the observed one, whose expectation is 1."""
    log_ratio = np.minimum(np.log(y) - eta, LARGEST_LOG)
    ratio = np.exp(log_ratio)
    return Derivatives(ratio - log_ratio, ratio - 1, ratio)


# Beyond its threshold Huber's loss is straight. This share of the classical IRLS weight keeps a
# step finite for a level whose rows all lie there.
STRAIGHT_CURVATURE = 0.02


@dataclass(frozen=True)
class HuberLoss:
    scale: float

    def __call__(self, y: Floats, eta: Floats) -> Derivatives:
        error, threshold = y - eta, HUBER_T * self.scale
        score, size = np.clip(error, -threshold, threshold), np.abs(error)
        beyond = STRAIGHT_CURVATURE * threshold / np.maximum(size, threshold)
        return Derivatives(
            score * (error - score / 2), score, np.where(size > threshold, beyond, 1)
        )


@dataclass(frozen=True)
class BarrierPinball:
    """The pinball loss with its corner rounded over `width`, as a logarithmic barrier rounds it.

    Its minimum follows the central path of quantile regression's linear programme.
    """

    quantile: float
    width: float

    def __call__(self, y: Floats, eta: Floats) -> Derivatives:
        error, width, tilt = y - eta, self.width, self.quantile - 0.5
        root = np.sqrt(error**2 + width**2)
        total = root + width
        loss = tilt * error + (root - width * np.log(total / width)) / 2
        return Derivatives(loss, tilt + error / (2 * total), width / (2 * root * total))


@dataclass(frozen=True)
class KernelPinball:
    """The exact pinball loss, with Powell's kernel estimate of its curvature, for the errors."""

    quantile: float
    bandwidth: float

    def __call__(self, y: Floats, eta: Floats) -> Derivatives:
        error = y - eta
        score = np.where(error < 0, self.quantile - 1, self.quantile)
        density = np.exp(-((error / self.bandwidth) ** 2) / 2) / np.sqrt(2 * np.pi)
        return Derivatives(error * score, score, density / self.bandwidth)


LIKELIHOODS: dict[str, Objective] = {"poisson": poisson, "binomial": binomial, "gamma": gamma}
