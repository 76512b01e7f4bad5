"""What train-glm found."""

from dataclasses import dataclass

from ..core.findings import Finding
from ..learning import Learned


@dataclass(frozen=True)
class GlmSummary:
    findings: list[Finding]


# Least squares is the Gaussian family's straight-line model.
GAUSSIAN = Learned({"glm": "same-as-ols"}, GlmSummary([]))
