"""Fit curves on a made-up table, and read the models back."""

from dataclasses import replace

import numpy as np
import pandas as pd

from slopewise.core.arrays import Labels
from slopewise.core.params import params_from
from slopewise.core.table import Memory
from slopewise.curves.train import fit_curves
from slopewise.dataset import Folds, join
from slopewise.preprocessing.prepare import split_and_prepare
from slopewise.project.project import Project
from slopewise.reading.ingest import ingest

ON = {"curves.enabled": True}
CURVES_ONLY = ["ingest", "split_scale", "train_curves"]


def uniform(rows, names, seed=0):
    """A frame of columns from -1 to 1, and a column of standard normal noise."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({name: random.uniform(-1, 1, rows).round(6) for name in names})
    return frame, random.normal(size=rows)


class Curves:
    def __init__(self, run, frame, settings=None):
        self.run = run(frame, "y", ON | (settings or {}), CURVES_ONLY)
        project = Project(self.run.folder)
        self.data, self.fit = project.train(), project.fits(["curves"])["curves"]
        self.model, self.notes = self.fit.model, self.run.notes("curves")
        self.importance = {term["name"]: term["importance"] for term in self.notes["terms"]}

    def values(self, frame):
        rows = {}
        for name, cells in frame.items():
            if pd.api.types.is_numeric_dtype(cells):
                rows[name] = cells.to_numpy(float)
            else:
                codes, names = pd.factorize(cells)
                rows[name] = Labels(codes, list(names))
        return self.data.preprocessor.encode(rows)

    def predict(self, frame):
        """Per unit of exposure."""
        return self.model.predict(self.values(frame))

    def parts(self, frame):
        start, parts = self.model.explain(self.values(frame))
        return start, pd.DataFrame(parts.T, columns=self.model.recipe.names)


def rmse(errors):
    return float(np.sqrt(np.mean(np.square(errors))))


def dataset(table, settings=None, target="y"):
    """In memory, with no validation, and the test rows. `table` is a frame or a path."""
    frame = table if isinstance(table, pd.DataFrame) else None
    given = {"data": {"path": "frame" if frame is not None else str(table), "target": target}}
    for name, value in (settings or {}).items():
        section, key = name.split(".")
        given.setdefault(section, {})[key] = value
    params = params_from(given)
    read = ingest(params.data, Memory(), frame)
    train, test, _ = split_and_prepare(read.table, read.schema, params, lambda _: (Memory(),) * 2)
    data = replace(train.data, folds=Folds(0))
    return data, join(data.on(test).batches()) if test.parts else None


def fitted(table, settings=None):
    """The model of every row, and its summary."""
    learned = fit_curves(dataset(table, {"split.test_size": 0} | (settings or {}))[0])
    return learned.fits["curves"].model, learned.summary


def numbers(frame):
    """A model's values, for a frame of numbers."""
    return {name: np.asarray(cells, float) for name, cells in frame.items()}
