"""What the curves stage decided, in words."""

from ..core.findings import Finding
from ..model.training import Training
from .screen import most_features
from .train import Trained


def findings_of(training: Training, trained: Trained) -> list[Finding]:
    said = {}
    if trained.fit.model.log and not training.log:
        said["curves-log"] = (
            f"The curves model multiplies its effects: that predicted {training.target} better "
            "in cross-validation than adding them."
        )
    if trained.sampled_rows:
        said["curves-sample"] = (
            f"The curves model chose its knots, pairs and penalties on a seeded sample of "
            f"{trained.sampled_rows:,} rows, then updated its effects on all {training.rows:,}."
        )
    if trained.fold_models < training.folds:
        said["curves-folds"] = (
            f"To save time, the {training.folds} folds share {trained.fold_models} curves models. "
            "Each sees none of the folds that it predicts, and so fewer rows than a linear "
            "model does: the cross-validated error of curves is a little too high."
        )
    if len(training.features) > (most := most_features(trained.sampled_rows or training.rows)):
        said["curves-features"] = (
            f"The curves model uses only the {most} of {len(training.features):,} "
            f"features that say most about {training.target} on their own."
        )
    return [Finding(kind, "note", [], message) for kind, message in said.items()]
