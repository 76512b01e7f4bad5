"""What the curves learner decided, in words."""

from ..core.findings import Finding
from ..dataset import Dataset
from ..model.model import Model
from .screen import MOST_CURVES


def findings_of(
    data: Dataset, model: Model, sampled_rows: int | None, fold_models: int
) -> list[Finding]:
    said, target = {}, data.target.name
    if model.link == "log" and data.target.gaussian and not data.target.log_transform:
        said["curves-log"] = (
            f"The curves model multiplies its effects: that predicted {target} better "
            "in cross-validation than adding them."
        )
    if sampled_rows:
        said["curves-sample"] = (
            f"The curves model chose its knots, pairs and penalties on a seeded sample of "
            f"{sampled_rows:,} rows, then updated its effects on all {data.rows:,}."
        )
    if fold_models < data.folds.count:
        said["curves-folds"] = (
            f"To save time, the {data.folds.count} folds share {fold_models} curves models. "
            "Each sees none of the folds that it predicts, and so fewer rows than a linear "
            "model does: the cross-validated error of curves is a little too high."
        )
    if len(data.features) > MOST_CURVES:
        said["curves-features"] = (
            f"The curves model uses only the {MOST_CURVES} of {len(data.features):,} "
            f"features that say most about {target} on their own."
        )
    return [Finding(kind, "note", [], message) for kind, message in said.items()]
