"""What is predicted, and how its rows count."""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Floats
from ..families import (
    LARGEST_LOG,
    Binomial,
    Family,
    FamilyName,
    Gamma,
    Gaussian,
    Huber,
    LinkName,
    Poisson,
    Quantile,
)


@dataclass(frozen=True)
class Target:
    name: str
    family_name: FamilyName = "gaussian"
    # features.log_target: least squares fits the logarithm. This is no log link.
    log_transform: bool = False
    # Of the training rows.
    low: float = -np.inf
    high: float = np.inf
    # Columns, if any. The weights are divided by their mean in the training rows.
    weights: str | None = None
    mean_weight: float = 1.0
    exposure: str | None = None
    quantile: float = 0.5
    # A robust standard deviation of the target itself, so that Huber's loss is the same
    # function for every model and branch.
    spread: float = 1.0
    # A logarithm that the target is not expected to pass. Straight lines in the log stop there.
    log_ceiling: float = LARGEST_LOG

    @property
    def family(self) -> Family:
        families: dict[FamilyName, Family] = {
            "gaussian": Gaussian(),
            "poisson": Poisson(),
            "binomial": Binomial(),
            "gamma": Gamma(),
            "huber": Huber(self.spread),
            "quantile": Quantile(self.quantile, self.spread),
        }
        return families[self.family_name]

    @property
    def gaussian(self) -> bool:
        return self.family_name == "gaussian"

    def links(self, y: Floats) -> list[LinkName]:
        """Those that a learner may choose from. Least squares has two if `y` can have a log."""
        if self.log_transform:
            return ["log"]
        if self.gaussian and y.min() >= 0 and y.any():
            return ["identity", "log"]
        return [self.family.link]

    @property
    def predicts_mean(self) -> bool:
        """Whether errors should average zero."""
        return self.family_name not in ("huber", "quantile")

    @property
    def variance_power(self) -> int:
        """The variance is taken to be in proportion to the mean to this power."""
        return {"poisson": 1, "gamma": 2}.get(self.family_name, 2 * self.log_transform)

    @property
    def floor(self) -> float | None:
        """The least that an interval may reach: 0 for a target that was never negative."""
        return 0.0 if self.low >= 0 else None

    @property
    def least_squares_name(self) -> str:
        return "log " * self.log_transform + self.name

    @property
    def columns(self) -> list[str]:
        return [self.name, *filter(None, [self.weights, self.exposure])]
