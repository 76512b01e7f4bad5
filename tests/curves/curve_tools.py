"""Fit curves on a made-up table, and read the models back."""

import numpy as np
import pandas as pd

from slopewise.core.arrays import Labels
from slopewise.project.project import Project

ON = {"curves.enabled": True}
CURVES_ONLY = ["ingest", "split_scale", "train_curves"]


def uniform(rows, names, seed=0):
    """A frame of columns from -1 to 1, and a column of standard normal noise."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({name: random.uniform(-1, 1, rows).round(6) for name in names})
    return frame, random.normal(size=rows)


class Curves:
    def __init__(self, run, frame, settings=None, stages=CURVES_ONLY):
        self.run = run(frame, "y", ON | (settings or {}), stages)
        self.load()

    def load(self):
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
        return self.model.predict(self.values(frame))

    def parts(self, frame):
        start, parts = self.model.explain(self.values(frame))
        return start, pd.DataFrame(parts.T, columns=self.model.recipe.names)


def rmse(errors):
    return float(np.sqrt(np.mean(np.square(errors))))
