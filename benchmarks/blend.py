"""blend against CatBoost's published errors: python -m benchmarks.blend FOLDER [FILE...]

Each table's last rows are held back, as its index.json says. The rest go through the stages with
`curves.blend: true`, and the refitted models predict them. Each set ends with its geometric mean.
Then come some tables of the `data` folder beside FOLDER, against HistGradientBoosting.
"""

import os
import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.metrics import root_mean_squared_error
from threadpoolctl import threadpool_limits

import slopewise
from slopewise.blend.learner import blend_if_asked
from slopewise.dataset import Folds, join
from slopewise.forecast.train import fit_curves_model

from .accuracy import SEEDS, by_trees, entries, prepared
from .projects import ROOT, STAGES, call, set_params

PEERS = {"tabarena": "catboost-tuned", "general": "catboost-default", "future": "catboost-default"}
AS_SAVED = [
    "boston.csv",
    "auto-mpg.csv",
    "real_estate_valuation.xlsx",
    "ames.txt",
    "cardekho.csv",
    "beijing_rent_gbk.csv",
    "ningbo_homes_utf8.csv",
    "bike_day.csv",
    "bike_hour.csv",
]
# A table with fewer rows is split with each of the SEEDS, since one split says little.
FEW_ROWS = 5000
FOLDS = 5


def cpu_seconds(folder: Path, stage: str) -> float:
    before = os.times()
    call(folder, sys.executable, "-m", f"stages.{stage}", PYTHONPATH=str(ROOT))
    after = os.times()
    return sum(after[2:4]) - sum(before[2:4])


def measure(file: Path, entry: dict, folder: Path) -> dict[str, float]:
    table = pd.read_csv(file, dtype=str, keep_default_na=False)
    table[: -entry["test_rows"]].to_csv(folder / "table.csv", index=False)
    set_params(
        folder, {"data.path": "table.csv", "data.target": entry["target"], "curves.blend": True}
    )
    seconds = {stage: cpu_seconds(folder, stage) for stage in STAGES if stage != "report"}
    test, models = table[-entry["test_rows"] :], folder / "data/work/models"
    figures = {}
    for model in ("best", "blend"):
        predicted = slopewise.load(models / f"{model}.json").predict(test).prediction
        rmse = np.sqrt(np.mean((predicted - test[entry["target"]].astype(float)) ** 2))
        figures[model] = rmse / entry["rmse"][PEERS[entry["set"]]]
    megabytes = (models / "blend.json").stat().st_size / 1e6
    return figures | {"seconds": seconds["train_blend"], "megabytes": megabytes}


def published(shared: Path, files: list[str]) -> None:
    print("| Table | `best` | `blend` | `train-blend`, CPU s | File, MB |\n|---|--:|--:|--:|--:|")
    for name, peer in PEERS.items():
        ratios = []
        for entry in entries(shared, files):
            if entry["set"] == name:
                with TemporaryDirectory() as folder:
                    found = measure(shared / entry["file"], entry, Path(folder))
                ratios.append([found["best"], found["blend"]])
                cells = "{best:.3f} | {blend:.3f} | {seconds:.0f} | {megabytes:.1f}".format(**found)
                print(f"| {entry['file'].removesuffix('.csv.gz')} | {cells} |", flush=True)
        if ratios:
            best, blend = geometric_means(ratios)
            print(f"| **{name}, over {peer}** | {best:.3f} | **{blend:.3f}** | | |")


def beside_trees(file: Path, entry: dict, seed: int) -> list[float]:
    """The test RMSEs of curves and of blend over that of the trees. A series is split in time."""
    encoding = "gbk" if entry["encoding"] == "gbk" else "utf-8"
    table = {"path": str(file), "target": entry["target"], "encoding": encoding}
    given = {"features": {"drop": entry["drop"]}, "split": {"seed": seed, "folds": FOLDS}}
    data, rows = prepared(given | {"data": table | {"family": "gaussian"}}, None)
    data = replace(data, folds=Folds(FOLDS, forward=bool(data.preprocessor.series)))
    curves, test = fit_curves_model(data).fits["curves"], join(data.on(rows).batches())
    fits = curves, blend_if_asked(data, curves, True).fits["blend"]
    trees = root_mean_squared_error(test.y, by_trees(data, test))
    return [root_mean_squared_error(test.y, fit.model.predict(test.values)) / trees for fit in fits]


def geometric_means(rows: list) -> np.ndarray:
    return np.exp(np.log(rows).mean(axis=0))


def as_saved(folder: Path, files: list[str]) -> None:
    print("\n| Table | `curves` | `blend` |\n|---|--:|--:|")
    ratios = []
    for entry in (entry for entry in entries(folder, files) if entry["file"] in AS_SAVED):
        file, seeds = folder / entry["file"], SEEDS if entry["rows"] < FEW_ROWS else SEEDS[:1]
        ratios.append(geometric_means([beside_trees(file, entry, seed) for seed in seeds]))
        print("| {} | {:.3f} | {:.3f} |".format(file.stem, *ratios[-1]), flush=True)
    if ratios:
        print("| **Geometric mean** | {:.3f} | **{:.3f}** |".format(*geometric_means(ratios)))


if __name__ == "__main__":
    folder, files = Path(sys.argv[1]), sys.argv[2:]
    published(folder, files)
    # As in a stage.
    with threadpool_limits(1, "blas"):
        as_saved(folder.resolve().parent / "data", files)
