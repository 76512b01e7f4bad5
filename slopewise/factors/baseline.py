"""The model to beat: the mean of the training rows."""

import numpy as np

from ..model.model import Model
from ..model.saved import Fit
from ..model.training import Training
from .factor import merge
from .folds import Folds, sights


def fit_baseline(training: Training, folds: Folds) -> Fit:
    means = (merge(folds.target[fold] for fold in seen).means[-1] for seen in sights(training))
    flat = np.zeros(training.design.width)
    model, *by_fold = (Model(training.design, flat, float(mean)) for mean in means)
    return Fit(model, by_fold)
