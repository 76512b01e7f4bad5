"""The model to beat: the mean of the training rows."""

import numpy as np

from ..dataset import Dataset
from ..model.model import Fit, Model
from .folds import FoldFactors


def fit_baseline(data: Dataset, factors: FoldFactors) -> Fit:
    flat = np.zeros(data.design.width)
    means = (factors.target_in(folds).mean for folds in data.folds.training_folds)
    model, *by_fold = (Model(data.design, flat, mean) for mean in means)
    return Fit(model, by_fold)
