"""What every learner returns, and how its out-of-fold errors become scores."""

from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from .core.arrays import Floats
from .core.statistics import Moments
from .model.model import Fit, Status

Summary = TypeVar("Summary")


@dataclass(frozen=True)
class Learned(Generic[Summary]):
    """`summary` holds no model: it has the findings, what was chosen, and what to draw."""

    fits: dict[str, Fit | Status]
    summary: Summary


@dataclass(frozen=True)
class FoldScores:
    """`squared_errors` is (folds, candidates): summed over each fold's held-out rows."""

    squared_errors: Floats
    targets: list[Moments]

    @property
    def r2(self) -> Floats:
        """(folds, candidates). NaN where a fold's target is constant."""
        return np.array(list(map(Moments.r2, self.targets, self.squared_errors)))

    @property
    def mse(self) -> Floats:
        """(folds, candidates)."""
        return np.asarray(self.squared_errors / [[fold.weight or np.nan] for fold in self.targets])

    @property
    def _defined_r2(self) -> Floats:
        defined = ~np.isnan((r2 := self.r2)[:, 0])
        return r2[defined] if defined.any() else r2

    @property
    def cv_r2(self) -> Floats:
        return np.asarray(self._defined_r2.mean(axis=0))

    @property
    def cv_r2_std(self) -> Floats:
        return np.asarray(self._defined_r2.std(axis=0))

    @property
    def cv_mse(self) -> Floats:
        return np.asarray(self.squared_errors.sum(axis=0) / sum(t.weight for t in self.targets))
