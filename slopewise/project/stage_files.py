"""Fits and factors, as one stage hands them to the next."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from ..core.files import read_as, write_json
from ..core.statistics import Moments
from ..factors.factor import PackedFactor
from ..factors.folds import FoldFactors
from ..model.design import Design
from ..model.model import Fit, Model, Status

# Stands for the design that every linear model shares, which is stored once, with the dataset.
_SHARED = Design([], [], [])


@dataclass(frozen=True)
class _FitFile:
    status: Status | None = None
    # The final model first. Folds may share a model, so each names its place here.
    models: list[Model] = field(default_factory=list)
    folds: list[int] = field(default_factory=list)


def write_fit(path: Path, fit: Fit | Status) -> None:
    if isinstance(fit, str):
        return write_json(path, {"status": fit})
    distinct = list(dict.fromkeys([fit.model, *fit.folds]))
    models = [replace(m, recipe=_SHARED) if isinstance(m.recipe, Design) else m for m in distinct]
    return write_json(path, _FitFile(None, models, list(map(distinct.index, fit.folds))))


def read_fit(path: Path, design: Design) -> Fit | Status:
    saved = read_as(_FitFile, path)
    models = [replace(m, recipe=design) if m.recipe == _SHARED else m for m in saved.models]
    return saved.status or Fit(models[0], [models[place] for place in saved.folds])


def write_factors(path: Path, factors: FoldFactors) -> None:
    """Arrays one after another: an .npz would hold the time of writing."""
    folds = sorted(factors.packed.items())
    with path.open("wb") as file:
        np.save(file, [[fold, factor.rows, *factor.shape] for fold, factor in folds])
        for fold, factor in folds:
            np.save(file, factor.cells)
            np.save(file, list(vars(factors.targets[fold]).values()))


def read_factors(path: Path) -> FoldFactors:
    factors = FoldFactors({}, {})
    with path.open("rb") as file:
        for fold, rows, height, width in np.load(file).tolist():
            factors.packed[fold] = PackedFactor(np.load(file), (height, width), rows)
            count, *moments = np.load(file).tolist()
            factors.targets[fold] = Moments(int(count), *moments)
    return factors
