"""What the curves learner hands on. It imports no solver, so a disabled stage starts at once."""

from dataclasses import dataclass, field

from ..core.arrays import Floats
from ..core.findings import Finding
from ..families import LinkName
from ..learning import Learned


@dataclass(frozen=True)
class Margin:
    """Where a term is shown along one feature: at a number's knots, or at common levels."""

    feature: str
    knots: Floats
    # Never one that a single row has.
    levels: list[str]
    # How many levels the feature has in all.
    level_count: int


@dataclass(frozen=True)
class TermEffect:
    """A term on the linear predictor's scale. The arrays have one axis for each margin."""

    name: str
    # The standard deviation of its effect, in the target's units.
    importance: float
    margins: list[Margin]
    effect: Floats
    # The share of the training rows' weight at each place.
    share: Floats
    # The effect of a missing number, if training rows had any.
    missing: float | None
    # For one feature: a pointwise 95% band around `effect`.
    low: Floats | None = None
    high: Floats | None = None


@dataclass(frozen=True)
class CurvesSummary:
    """With no `link`, curves are switched off."""

    findings: list[Finding] = field(default_factory=list)
    link: LinkName | None = None
    # How many rows chose the structure, if not all did.
    sampled_rows: int | None = None
    # Most important first.
    terms: list[TermEffect] = field(default_factory=list)


DISABLED = Learned({"curves": "disabled"}, CurvesSummary())
