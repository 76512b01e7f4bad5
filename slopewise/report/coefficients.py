"""A coefficient as the family speaks of it. Every place that shows one writes it from here."""

import math
from dataclasses import dataclass

from ..core.text import number
from ..linear.coefficients import Coefficient, is_clear
from ..linear.ols_findings import INFLATED
from ..model.target import Target
from .formats import cell

RATIOS = {"poisson": "rate ratio", "binomial": "odds ratio", "gamma": "ratio of means"}
# A larger logarithm would overflow, and says no more.
LARGEST_EXPONENT = 300


@dataclass(frozen=True)
class Wording:
    target: Target

    @property
    def ratio(self) -> str | None:
        return RATIOS.get(self.target.family_name)

    @property
    def transformed(self) -> bool:
        """Whether an effect is written otherwise than as its coefficient."""
        return bool(self.ratio) or self.target.log_transform

    @property
    def heading(self) -> str:
        return self.ratio or ("% change" if self.transformed else "estimate")

    def effect(self, coef: float) -> str:
        if not self.transformed or not math.isfinite(coef):
            return cell(coef, 3, "+")
        coef = min(coef, LARGEST_EXPONENT)
        if not self.ratio:
            return f"{number(100 * math.expm1(coef), sign='+')}%"
        # A ratio near 1 needs more digits to differ from it.
        zeros = -math.floor(math.log10(abs(coef))) - 1 if 1e-9 < abs(coef) < 0.1 else 0
        return number(math.exp(coef), 3 + zeros)

    def interval(self, line: Coefficient, step: float = 1) -> str:
        if math.isnan(line.ci_low):
            return "-"
        return f"{self.effect(line.ci_low * step)} to {self.effect(line.ci_high * step)}"


def mark(line: Coefficient) -> str:
    """† if the interval leaves the sign open; ‡ if besides, other terms overlap with this one."""
    if is_clear(line) or math.isnan(line.ci_low):
        return ""
    return "‡" if line.vif > INFLATED else "†"
