"""All that a run found out, with no rows and no models: what the report is made from."""

from dataclasses import dataclass, fields, replace
from functools import cached_property

from .blend.learner import BlendSummary
from .core.findings import Finding, ranked
from .core.params import Params
from .core.text import listed
from .curves.summary import CurvesSummary, TermEffect
from .eda.explore import EdaSummary
from .evaluation.analysis import ErrorSummary
from .evaluation.metrics import ROUNDING
from .glm.summary import GlmSummary
from .linear.gd import DescentSummary
from .linear.ols import OlsSummary
from .linear.sweep import SweepSummary
from .model.features import Feature, is_fixed_effect
from .model.target import Target
from .preprocessing.prepare import SplitSummary
from .reading.receipt import IngestSummary
from .refit import RefitSummary
from .subjects.unseen import SubjectSummary

# Findings that one wild cell raises, with advice that would then mislead.
SYMPTOMS = ("no-signal", "overfit", "influential")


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

    @cached_property
    def features(self) -> dict[str, Feature]:
        return {feature.name: feature for feature in self.split.preprocessor.features}

    @cached_property
    def feature_columns(self) -> set[str]:
        return {feature.column for feature in self.features.values()}

    @property
    def fixed_effects(self) -> set[str]:
        """Columns whose levels stay out of git."""
        return {f.column for f in self.features.values() if is_fixed_effect(f)}

    @property
    def no_signal(self) -> bool:
        return self.errors.best == self.errors.shown == "baseline"

    @property
    def exact(self) -> bool:
        """Whether the explained model's errors are only rounding."""
        scores = self.errors.metrics
        return scores[self.errors.shown]["cv_rmse"] < ROUNDING * scores["baseline"]["cv_rmse"]

    @property
    def effects(self) -> list[TermEffect]:
        """The terms of curves, unless they would be noise, or leftovers beside an exact fit."""
        return [] if self.no_signal or self.exact else self.curves.terms

    @property
    def unfitted(self) -> int:
        """How many rows are scored, but kept out of every fit."""
        return self.split.train_rows + self.split.test_rows - self.refit.rows

    @property
    def refitted_rows(self) -> str:
        return "all fitted rows" if self.unfitted else "all rows"

    @property
    def outcomes(self) -> tuple[str, str]:
        """What a yes-or-no target's 0 and 1 stand for."""
        return self.split.preprocessor.schema.outcomes or ("0", "1")

    @property
    def prediction_name(self) -> str:
        name, binary = self.target.name, self.target.family_name == "binomial"
        return f"probability that {name} is {self.outcomes[1]}" if binary else name

    @property
    def line_scale(self) -> str:
        """What the family's straight-line model is a straight line in."""
        prefix = {"log": "log ", "logit": "log odds of "}.get(self.target.family.link)
        return prefix + self.target.name if prefix else self.target.least_squares_name

    @property
    def findings(self) -> list[Finding]:
        """Most serious first."""
        summaries = (getattr(self, stage.name) for stage in fields(self)[1:])
        findings = [found for summary in summaries for found in summary.findings]
        series = self.split.preprocessor.series
        in_time = any(found.kind == "time-split" for found in findings)
        unfitted = [found for found in self.split.findings if found.kind == "wild-value"]

        def outdated(found: Finding) -> bool:
            """An earlier stage cannot know what a later one finds."""
            if found.kind == "wild-value" and found not in unfitted:
                return any(
                    found.columns == each.columns and set(found.rows) <= set(each.rows)
                    for each in unfitted
                )
            if found.kind == "leak" and series:
                # A steady trend is no leak: a forecast's dates are known beforehand.
                return set(found.columns) <= set(series.columns)
            if found.kind == "no-signal":
                return any(each.kind == "noisy-intercepts" for each in self.refit.findings)
            return found.kind == "time-order" and in_time

        if any(found.kind == "wild-value" for found in findings):
            findings = [found for found in findings if found.kind not in SYMPTOMS]
        return ranked(self._with_lines(found) for found in findings if not outdated(found))

    def _with_lines(self, found: Finding) -> Finding:
        lines = {row: self.ingest.receipt.line_of(row) for row in found.rows}
        told = listed(f"_row {row} is line {line}" for row, line in lines.items() if line)
        return (
            replace(found, quote=f"{found.quote} In the file, {told}.".lstrip()) if told else found
        )
