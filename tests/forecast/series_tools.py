"""Made-up series whose future is known."""

import numpy as np
import pandas as pd

import slopewise
from slopewise.core.params import params_from
from slopewise.core.table import Memory
from slopewise.reading.ingest import ingest
from slopewise.splitting.timing import split_in_time

# The other models play no part in these tests.
QUICK = {"gd": {"epochs": 5}, "sweep": {"alphas": [1.0]}}


def monthly(months=96, seed=0, noise=1.0):
    """A line and a season, with the noiseless `truth`."""
    t = np.arange(months)
    truth = 200 + 1.5 * t + 20 * np.sin(t * np.pi / 6) + 15 * (t % 12 == 11)
    y = truth + noise * np.random.default_rng(seed).normal(size=months)
    return pd.DataFrame({"date": pd.date_range("2010", periods=months, freq="MS"), "y": y}), truth


def fit(table, **sections):
    return slopewise.fit(table, "y", QUICK | sections)


def forecast(table, ahead, **sections):
    """The result of the earlier rows, and its predictions for the last `ahead`."""
    result = fit(table[:-ahead], **sections)
    return result, result.predict(table[-ahead:].drop(columns="y"))


def kinds(result):
    return {finding.kind for finding in result.findings}


def recognised(table, target="y", **split):
    """The series' clock columns and keys; None if the split is not in time."""
    frame = table if isinstance(table, pd.DataFrame) else None
    path = "the frame" if frame is not None else str(table)
    params = params_from({"data": {"path": path, "target": target}, "split": split})
    read = ingest(params.data, Memory(), frame)
    timing = split_in_time(read.table, read.schema, params.split)
    return timing and (timing.series.clock.columns, timing.series.keys)
