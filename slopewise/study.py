"""All that a run found out, with no rows and no models: what the report is made from."""

from dataclasses import dataclass, fields

from .blend.learner import BlendSummary
from .core.findings import Finding, ranked
from .core.params import Params
from .curves.summary import CurvesSummary
from .eda.explore import EdaSummary
from .evaluation.analysis import ErrorSummary
from .glm.summary import GlmSummary
from .linear.gd import DescentSummary
from .linear.ols import OlsSummary
from .linear.sweep import SweepSummary
from .model.target import Target
from .preprocessing.prepare import SplitSummary
from .reading.ingest import Receipt
from .refit import RefitSummary
from .subjects.unseen import SubjectSummary


@dataclass(frozen=True)
class IngestSummary:
    findings: list[Finding]
    receipt: Receipt


@dataclass(frozen=True)
class Study:
    """After `params`, one summary for each stage, under the name of its notes."""

    params: Params
    ingest: IngestSummary
    eda: EdaSummary
    split: SplitSummary
    gd: DescentSummary
    ols: OlsSummary
    sweep: SweepSummary
    glm: GlmSummary
    curves: CurvesSummary
    blend: BlendSummary
    errors: ErrorSummary
    subjects: SubjectSummary
    refit: RefitSummary

    @property
    def target(self) -> Target:
        return self.split.preprocessor.target

    @property
    def findings(self) -> list[Finding]:
        """Most serious first."""
        summaries = (getattr(self, stage.name) for stage in fields(self)[1:])
        findings = [found for summary in summaries for found in summary.findings]
        # Exploring comes before the split, and cannot know that its advice has been taken.
        in_time = any(found.kind == "time-split" for found in findings)
        return ranked(found for found in findings if not (in_time and found.kind == "time-order"))
