"""Families: how the mean follows the linear predictor, and what an error costs.

Each learner of a family minimises  Σ sample_weight × loss(y, mu),  where
mu = link.inverse(eta) and eta is the linear predictor, offset included.
"""

from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from .core.arrays import Floats

FamilyName = Literal["gaussian", "poisson", "binomial", "gamma", "huber", "quantile"]
LinkName = Literal["identity", "log", "logit"]

# Far beyond any real target, and low enough that sums of squared errors stay finite.
LARGEST_LOG = 150.0
# A probability stays 1e-13 from 0 and 1, so that its deviance is finite.
LARGEST_LOGIT = 30.0
# In standard deviations: Huber's threshold, which is 95% efficient under normal errors.
HUBER_T = 1.345


def inverse_link(link: LinkName, eta: Floats) -> Floats:
    if link == "log":
        return np.asarray(np.exp(np.clip(eta, -LARGEST_LOG, LARGEST_LOG)))
    if link == "logit":
        return np.asarray(1 / (1 + np.exp(-np.clip(eta, -LARGEST_LOGIT, LARGEST_LOGIT))))
    return eta


def apply_link(link: LinkName, mu: Floats) -> Floats:
    """The inverse of `inverse_link`, within the same limits."""
    with np.errstate(divide="ignore"):
        if link == "log":
            return np.asarray(np.maximum(np.log(mu), -LARGEST_LOG))
        if link == "logit":
            return np.asarray(np.clip(np.log(mu) - np.log1p(-mu), -LARGEST_LOGIT, LARGEST_LOGIT))
    return mu


def feasible(link: LinkName, mu: Floats) -> Floats:
    """Least squares may predict a mean that the family cannot have: take the nearest one."""
    if link == "identity":
        return mu
    least = np.exp(-LARGEST_LOGIT)
    return np.clip(mu, least, 1 - least if link == "logit" else None)


@dataclass(frozen=True)
class Gaussian:
    link: ClassVar[LinkName] = "identity"
    loss_name: ClassVar[str] = "squared error"

    def loss(self, y: Floats, mu: Floats) -> Floats:
        return (y - mu) ** 2

    def working(self, y: Floats, mu: Floats) -> tuple[Floats, Floats]:
        """For IRLS: each row's working residual, z - eta, and its working weight, w."""
        return y - mu, np.ones(len(y))


@dataclass(frozen=True)
class Poisson:
    link: ClassVar[LinkName] = "log"
    loss_name: ClassVar[str] = "Poisson deviance"

    def loss(self, y: Floats, mu: Floats) -> Floats:
        return 2 * (y * np.log(np.where(y > 0, y, mu) / mu) - y + mu)

    def working(self, y: Floats, mu: Floats) -> tuple[Floats, Floats]:
        return y / mu - 1, mu


@dataclass(frozen=True)
class Binomial:
    link: ClassVar[LinkName] = "logit"
    loss_name: ClassVar[str] = "binomial deviance"

    def loss(self, y: Floats, mu: Floats) -> Floats:
        return -2 * np.log(np.where(y > 0, mu, 1 - mu))

    def working(self, y: Floats, mu: Floats) -> tuple[Floats, Floats]:
        variance = mu * (1 - mu)
        return (y - mu) / variance, variance


@dataclass(frozen=True)
class Gamma:
    link: ClassVar[LinkName] = "log"
    loss_name: ClassVar[str] = "gamma deviance"

    def loss(self, y: Floats, mu: Floats) -> Floats:
        return 2 * (y / mu - 1 - np.log(y / mu))

    def working(self, y: Floats, mu: Floats) -> tuple[Floats, Floats]:
        return y / mu - 1, np.ones(len(y))


@dataclass(frozen=True)
class Huber:
    """Squared up to HUBER_T times `scale`, and linear beyond."""

    scale: float
    link: ClassVar[LinkName] = "identity"
    loss_name: ClassVar[str] = "Huber loss"

    def loss(self, y: Floats, mu: Floats) -> Floats:
        size = np.abs(y - mu)
        inner = np.minimum(size, HUBER_T * self.scale)
        return np.asarray(inner * (size - inner / 2))

    def working(self, y: Floats, mu: Floats) -> tuple[Floats, Floats]:
        threshold = HUBER_T * self.scale
        return y - mu, threshold / np.maximum(np.abs(y - mu), threshold)


@dataclass(frozen=True)
class Quantile:
    """IRLS rounds the loss's corner off within `scale` of zero; the loss itself is exact."""

    quantile: float
    scale: float
    link: ClassVar[LinkName] = "identity"
    loss_name: ClassVar[str] = "pinball loss"

    def loss(self, y: Floats, mu: Floats) -> Floats:
        return np.asarray((y - mu) * (self.quantile - (y < mu)))

    def working(self, y: Floats, mu: Floats) -> tuple[Floats, Floats]:
        # Hunter and Lange's majoriser: |e| / 2 becomes a parabola, and the tilt stays linear.
        size = np.maximum(np.abs(y - mu), self.scale)
        return y - mu + (2 * self.quantile - 1) * size, self.scale / size


Family = Gaussian | Poisson | Binomial | Gamma | Huber | Quantile


def least_dispersion(family: Family, y: Floats) -> float:
    """1 for counts and outcomes, or the smallest event of a target in fractions.

    An estimate would vanish under separation or over a run of zeros, and every penalty with it.
    """
    return float(y[y > 0].min(initial=1.0)) if isinstance(family, Poisson | Binomial) else 0.0
