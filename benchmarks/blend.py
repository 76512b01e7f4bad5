"""blend against CatBoost's published errors: python -m benchmarks.blend FOLDER [FILE...]

Each table's last rows are held back, as its index.json says. The rest go through the stages with
`curves.blend: true`, and the refitted models predict them. Each set ends with its geometric mean.
"""

import json
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import slopewise

from .projects import ROOT, STAGES, call, set_params

PEERS = {"tabarena": "catboost-tuned", "general": "catboost-default", "future": "catboost-default"}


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


def main(shared: Path, files: list[str]) -> None:
    entries = json.loads((shared / "index.json").read_bytes())
    print("| Table | `best` | `blend` | `train-blend`, CPU s | File, MB |\n|---|--:|--:|--:|--:|")
    for name, peer in PEERS.items():
        ratios = []
        for entry in entries:
            if entry["set"] == name and (not files or entry["file"] in files):
                with TemporaryDirectory() as folder:
                    found = measure(shared / entry["file"], entry, Path(folder))
                ratios.append([found["best"], found["blend"]])
                cells = "{best:.3f} | {blend:.3f} | {seconds:.0f} | {megabytes:.1f}".format(**found)
                print(f"| {entry['file'].removesuffix('.csv.gz')} | {cells} |", flush=True)
        if ratios:
            best, blend = np.exp(np.log(ratios).mean(axis=0))
            print(f"| **{name}, over {peer}** | {best:.3f} | **{blend:.3f}** | | |")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
