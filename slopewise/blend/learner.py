"""The blend learner. scikit-learn is imported only if blend is on."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ..core.errors import UserError
from ..core.findings import Finding
from ..core.text import listed
from ..dataset import Dataset
from ..learning import Learned
from ..model.model import Fit, Status
from . import CORRECTIONS, MOST_BLEND_ROWS


@dataclass(frozen=True)
class BlendSummary:
    findings: list[Finding] = field(default_factory=list)
    # The weight of each of the CORRECTIONS. Empty if blend is switched off.
    mix: list[float] = field(default_factory=list)


def _findings(data: Dataset, mix: list[float]) -> list[Finding]:
    used = [
        f"{name} ({weight:.2f})" for name, weight in zip(CORRECTIONS, mix, strict=True) if weight
    ]
    message = f"blend adds to the curves: {listed(used) or 'nothing'}."
    if data.rows > MOST_BLEND_ROWS:
        message += f" These were fitted to a seeded sample of {MOST_BLEND_ROWS:,} rows."
    if used:
        message += " Its file holds values of training rows: share it only as you would the table."
    return [Finding("blend-mix", "note", [], message)]


def blend_if_asked(
    data: Dataset, curves: Fit | Status, asked: bool, mix: Sequence[float] = ()
) -> Learned[BlendSummary]:
    """A dataset without folds needs the `mix` that was chosen before."""
    if not asked:
        return Learned({"blend": "disabled"}, BlendSummary())
    if isinstance(curves, str):
        raise UserError("curves.blend builds on curves. Set curves.enabled: true, or blend: false.")
    from .train import fit_blend

    fit, chosen = fit_blend(data, curves, mix)
    return Learned({"blend": fit}, BlendSummary(_findings(data, chosen), chosen))
