"""Test RMSE of `curves` beside boosted trees and published figures. docs/curves.md has the method.

python -m benchmarks.accuracy [SHARED] [--only NAME ...]
"""

import argparse
import json
import time
from dataclasses import replace
from pathlib import Path
from statistics import geometric_mean, mean
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.metrics import root_mean_squared_error
from threadpoolctl import threadpool_limits

from slopewise.core.params import params_from
from slopewise.core.statistics import commonest
from slopewise.core.table import Memory
from slopewise.dataset import Batch, Dataset, Folds, PlacedRows, join
from slopewise.forecast.train import fit_curves_model
from slopewise.model.features import Category
from slopewise.model.model import Model
from slopewise.model.saved import SavedModel
from slopewise.predicting.frames import LoadedModel
from slopewise.preprocessing.prepare import split_and_prepare
from slopewise.reading.ingest import ingest

from .projects import ROOT

SEEDS = (42, 1, 2)
# Other layouts of a table that is already counted.
REPEATS = ("boston_housing.data", "boston_kaggle_na.csv", "auto-mpg.data")
HGB_LEVELS = 255
CATBOOST = {"tabarena": "catboost-tuned", "general": "catboost-default"}


def prepared(given: dict[str, Any], frame: pd.DataFrame | None) -> tuple[Dataset, PlacedRows]:
    """The training rows, with no validation, and the test rows."""
    params = params_from(given)
    read = ingest(params.data, Memory(), frame)
    train, test, _ = split_and_prepare(read.table, read.schema, params, lambda _: (Memory(),) * 2)
    return replace(train.data, folds=Folds(0)), test


def curves_of(data: Dataset) -> tuple[Model, float]:
    """With its CPU seconds."""
    started = time.process_time()
    return fit_curves_model(data).fits["curves"].model, time.process_time() - started


def by_trees(data: Dataset, test: Batch) -> np.ndarray:
    """On the very features that curves gets. HGB takes 255 levels, so the rarest become one."""
    train = join(data.batches())
    frames = pd.DataFrame(train.values), pd.DataFrame(test.values)
    for feature in (feature for feature in data.features if isinstance(feature, Category)):
        kept = commonest(feature.counts, HGB_LEVELS - 1)
        for frame in frames:
            codes = frame[feature.name]
            frame[feature.name] = codes.where(codes.isin(kept), -1).astype("category")
    return HistGradientBoostingRegressor(random_state=0).fit(frames[0], train.y).predict(frames[1])


def beside_trees(file: Path, entry: dict[str, Any], seed: int) -> tuple[float, float]:
    """The ratio of test RMSEs on a random split, and the CPU seconds of curves."""
    encoding = "gbk" if entry["encoding"] == "gbk" else "utf-8"
    table = {"path": str(file), "target": entry["target"], "encoding": encoding}
    given = {"features": {"drop": entry["drop"]}, "split": {"seed": seed, "time": False}}
    data, rows = prepared(given | {"data": table | {"family": "gaussian"}}, None)
    (model, seconds), test = curves_of(data), join(data.on(rows).batches())
    ours = root_mean_squared_error(test.y, model.predict(test.values))
    return ours / root_mean_squared_error(test.y, by_trees(data, test)), seconds


def on_last_rows(file: Path, entry: dict[str, Any]) -> tuple[float, float]:
    """The RMSE on the rows that index.json holds back, and the CPU seconds."""
    table, target = pd.read_csv(file, dtype=str, keep_default_na=False), entry["target"]
    train, test = table[: -entry["test_rows"]], table[-entry["test_rows"] :]
    data = prepared({"data": {"target": target}, "split": {"test_size": 0}}, train)[0]
    model, seconds = curves_of(data)
    predicted = LoadedModel(SavedModel("curves", data.preprocessor, model, None, None)).predict(
        test
    )
    return root_mean_squared_error(test[target].astype(float), predicted.prediction), seconds


def entries(folder: Path, only: list[str]) -> list[dict[str, Any]]:
    index = json.loads((folder / "index.json").read_bytes())
    return [entry for entry in index if not only or any(name in entry["file"] for name in only)]


def print_row(label: str, ratios: list[float | None], seconds: float | None = None) -> None:
    cells = ["" if ratio is None else f"{ratio:.3f}" for ratio in ratios]
    print(f"| {label} | {' | '.join(cells)} | {'' if seconds is None else f'{seconds:.1f}'} |")


def print_means(label: str, rows: list[list[float | None]]) -> None:
    if rows:
        means = [None if None in each else geometric_mean(each) for each in zip(*rows, strict=True)]
        print_row(f"**{label}**", means)


def published(folder: Path, only: list[str]) -> None:
    print("| Table | ÷ 1.0.0 | ÷ CatBoost | ÷ EBM | CPU s |\n|---|--:|--:|--:|--:|")
    for name, catboost in CATBOOST.items():
        rows = []
        for entry in (entry for entry in entries(folder, only) if entry["set"] == name):
            rmse, seconds = on_last_rows(folder / entry["file"], entry)
            peers = map(entry["rmse"].get, ("slopewise-1.0", catboost, "ebm"))
            rows.append([peer and rmse / peer for peer in peers])
            print_row(f"`{entry['file'].removesuffix('.csv.gz')}`", rows[-1], seconds)
        print_means(f"Geometric mean, {name}", rows)


def as_saved(folder: Path, only: list[str]) -> None:
    print("\n| Table | ÷ HGB | CPU s |\n|---|--:|--:|")
    rows: list[list[float | None]] = []
    for entry in entries(folder, only):
        if entry["file"] not in REPEATS and not entry["file"].startswith("nist"):
            trials = [beside_trees(folder / entry["file"], entry, seed) for seed in SEEDS]
            ratios, seconds = zip(*trials, strict=True)
            rows.append([geometric_mean(ratios)])
            print_row(f"`{entry['file']}`", rows[-1], mean(seconds))
    print_means("Geometric mean", rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", nargs="?", type=Path, default=ROOT.parent / "shared")
    parser.add_argument("--only", nargs="+", default=[], help="tables whose names hold these")
    asked = parser.parse_args()
    # As in a stage.
    with threadpool_limits(1, "blas"):
        published(asked.shared / "accuracy", asked.only)
        as_saved(asked.shared / "data", asked.only)
