"""What a run keeps, so that it can be compared later."""

import numpy as np

from ..core.arrays import Floats
from ..dataset import Dataset
from ..evaluation.validation import Validation
from ..model.target import Target
from ..project.record import RECORD_FORMAT, Record


def _loss_name(target: Target) -> str:
    """With its constant, so that unlike losses never pair."""
    constants = {
        "quantile": f" at {target.quantile:.12g}",
        "huber": f" at scale {target.spread:.6g}",
    }
    return target.family.loss_name + constants.get(target.family_name, "")


def record_of(data: Dataset, validation: Validation, best: str) -> Record:
    def by_model(sums: Floats) -> dict[str, list[float]]:
        # Rounding can leave a perfect fit's deviance just below zero.
        return dict(zip(validation.models, np.maximum(sums, 0).tolist(), strict=True))

    target = data.target
    # Unchecked, so that an overflow here cannot stop a run.
    return Record.model_construct(
        format=RECORD_FORMAT,
        fingerprint=validation.fingerprint,
        rows=validation.blocks.rows.tolist(),
        squared_errors=by_model(validation.blocks.squared),
        best=best,
        weights=validation.blocks.weight.tolist() if target.weights else None,
        loss=None if target.gaussian else _loss_name(target),
        losses=None if target.gaussian else by_model(validation.blocks.loss),
        time_split=data.folds.forward,
    )
