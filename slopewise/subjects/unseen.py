"""Score the models again on folds that keep each subject whole. The split itself stays."""

from dataclasses import dataclass, field, replace
from functools import cache, partial

import numpy as np

from ..core.arrays import Floats, Ints, Labels, sampled
from ..core.findings import Finding
from ..core.params import SplitParams
from ..core.text import number
from ..dataset import Batch, Dataset, Folds, join
from ..eda.relations import explained_by_levels
from ..evaluation.analysis import ErrorSummary
from ..evaluation.evidence import Evidence
from ..evaluation.metrics import ROUNDING
from ..evaluation.spread import band_of
from ..evaluation.validation import VALIDATION_ROWS, out_of_fold
from ..factors.folds import FoldFactors, factor_folds
from ..learners import Choices, fit_again
from ..model.band import Band
from ..model.features import Category
from ..model.model import Fit
from ..splitting.assign import assign
from ..splitting.copies import find_units
from .candidates import CODE_NAME, FEWEST_REPEATS, FEWEST_SUBJECTS, candidates

# A model leans on subjects if its error on new ones is this many times that on known ones.
LEANS = 1.25
# From here, the usual scores mislead.
LEANS_HARD = 2.0
# With fewer folds, each would lack so many subjects that its model is worse for that alone.
FEWEST_SUBJECT_FOLDS = 5


@dataclass(frozen=True)
class SubjectSummary:
    """With no `column`, no model leans on subjects."""

    findings: list[Finding] = field(default_factory=list)
    column: str | None = None
    count: int = 0
    # By model, for a subject that training never saw.
    unseen_rmse: dict[str, float] = field(default_factory=dict)
    bands: dict[str, Band] = field(default_factory=dict)

    def scores(self, model: str) -> dict[str, float]:
        """What this adds to a model's metrics."""
        return {"unseen_rmse": self.unseen_rmse[model]} if model in self.unseen_rmse else {}


def _by_subject(data: Dataset, column: str) -> tuple[Dataset, Ints]:
    """The same rows in folds of whole subjects, and each row's subject.

    Learners are told nothing else, so that they lean on subjects just as the real models do.
    """
    subject = find_units(data.source.table, [data.target.name], column)
    folds = min(max(data.folds.count, FEWEST_SUBJECT_FOLDS), FEWEST_SUBJECTS)
    fold = assign(subject, SplitParams(test_size=0, seed=data.seed, folds=folds), "subject").fold
    return replace(data, source=data.source.placed_by("fold", fold), folds=Folds(folds)), subject


def _held_out(data: Dataset, column: str | None, fit: Fit, batch: Batch) -> tuple[Batch, Floats]:
    batch = batch.take(sampled(batch.row, VALIDATION_ROWS / data.rows))
    unseen = {
        feature.name: np.full(len(batch), len(feature.levels))
        for feature in data.features
        if feature.column == column and isinstance(feature, Category)
    }
    predicted = out_of_fold([fit], replace(batch, values=batch.values | unseen))[0]
    return replace(batch, values={}), predicted


def _validated(
    data: Dataset, factors: FoldFactors, choices: Choices, column: str | None, model: str
) -> Evidence | None:
    """Some rows as `model` predicts them out of fold, taking each level of `column` as new."""
    if isinstance(fit := fit_again(model, data, factors, choices), str):
        return None
    work = partial(_held_out, data, column, fit)
    rows, predicted = zip(*data.map(work, "Scoring subjects"), strict=True)
    return Evidence(join(rows), np.concatenate(predicted))


def _seen_rmse(data: Dataset, errors: ErrorSummary, choices: Choices) -> float:
    """On the rows that a Trial scores. cv_rmse also holds unfitted ones, such as a typo."""
    if data.source.scored is not data.source and (
        again := _validated(data, factor_folds(data), choices, None, errors.best)
    ):
        return again.rmse
    return errors.metrics[errors.best]["cv_rmse"]


class Trial:
    """One column taken as the subject."""

    def __init__(self, data: Dataset, column: str, choices: Choices) -> None:
        self.data, self.subject = _by_subject(data, column)
        self.column, factors = column, factor_folds(self.data)
        # By model: some rows, as predicted by fits that never saw their subject.
        self.unseen = cache(partial(_validated, self.data, factors, choices, column))

    def shared_error(self) -> float:
        """The variance of what ridge misses about whole subjects: all that leaning could gain."""
        if (ridge := self.unseen("ridge")) is None:
            return 0.0
        error = ridge.error
        subject = self.subject[
            np.searchsorted(self.data.source.placement.numbers("row"), ridge.batch.row)
        ]
        return explained_by_levels(Labels(subject, []), error, FEWEST_REPEATS) * float(error.var())


def _finding(trial: Trial, count: int, model: str, seen: float, unseen: float) -> Finding:
    column = trial.column
    message = (
        f"The rows come from {count:,} values of {column}, and {model} leans on which one a row "
        f"has. Its RMSE is {number(seen)} for one that training saw, and {number(unseen)} for a "
        "new one. "
    )
    if column in trial.data.fixed_effects:
        message += "That is what a fixed effect does: a new one has no intercept of its own."
        return Finding("repeated-subjects", "note", [column], message)
    message += f"If you will predict new ones, set split.group: {column}."
    (typed,) = (each for each in trial.data.preprocessor.schema.columns if each.name == column)
    if typed.kind == "number" and not CODE_NAME.search(column):
        message += (
            f" But if {column} is a measurement, it only gives away subjects that have no ID: add "
            "one and name that, as until then the intervals for new subjects are too narrow."
        )
    if "cluster" not in trial.data.source.placed:
        message += (
            " The coefficients' intervals are too narrow unless features.cluster or split.group "
            "names the subject."
        )
    hard = unseen > LEANS_HARD * seen
    return Finding("repeated-subjects", "serious" if hard else "warning", [column], message)


def _summary(trial: Trial, errors: ErrorSummary, seen: float, best: Evidence) -> SubjectSummary:
    count = int(trial.subject.max()) + 1
    finding = _finding(trial, count, errors.best, seen, best.rmse)
    summary = SubjectSummary([finding], trial.column, count)
    for model in errors.metrics:
        # A remainder learns subjects by heart, so on new ones blend is no better than its curves.
        like = "curves" if model == "blend" else model
        if (unseen := trial.unseen(like)) is None:
            continue
        summary.unseen_rmse[model] = unseen.rmse
        if usual := errors.bands.get(model):
            rows = unseen.batch
            summary.bands[model] = band_of(
                trial.data.target, rows, usual.coverage, unseen.predicted
            )
    return summary


def score_subjects(data: Dataset, errors: ErrorSummary, choices: Choices) -> SubjectSummary:
    """A split by group or in time has already said which rows belong together."""
    if "group" in data.source.placed or data.folds.forward or errors.best == "baseline":
        return SubjectSummary()
    if not (columns := candidates(data)):
        return SubjectSummary()
    seen = _seen_rmse(data, errors, choices)
    # Errors that are rounding cannot be compared.
    least = max(LEANS * seen, ROUNDING * errors.metrics["baseline"]["cv_rmse"])
    trials = (Trial(data, column, choices) for column in columns)
    # Fitting the best model again may take long, so only one column gets that far.
    trial = next((each for each in trials if each.shared_error() + seen**2 > least**2), None)
    if trial and (best := trial.unseen(errors.best)) and best.rmse > least:
        return _summary(trial, errors, seen, best)
    return SubjectSummary()
