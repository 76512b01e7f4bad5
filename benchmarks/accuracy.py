"""Test RMSE beside boosted trees and EBM, on the same typed rows. docs/curves.md has the method.

python -m benchmarks.accuracy [DATA] [--only NAME ...] [--no-ebm] [--scale]
"""

import argparse
import contextlib
import hashlib
import json
import multiprocessing
import os
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from pathlib import Path
from statistics import geometric_mean, mean
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor
from slopewise.model.training import join, load_training

from slopewise.core.parts import list_parts, read_part
from slopewise.model.features import Category
from slopewise.project import paths

from .projects import ROOT, STAGES, call, set_params, write_table
from .timing import measure

SEEDS = (42, 1, 2)
# Other layouts of a table that is already counted.
REPEATS = ("boston_housing.data", "boston_kaggle_na.csv", "auto-mpg.data")
EBM_SECONDS, HGB_LEVELS = 600, 255
CACHE = Path(tempfile.gettempdir()) / "slopewise-accuracy"

Side = tuple[pd.DataFrame, np.ndarray]


def children_cpu() -> float:
    return os.times().children_user + os.times().children_system


def run_stage(folder: Path, stage: str, **extra: str) -> float:
    """Its CPU seconds, start-up included."""
    before = children_cpu()
    call(folder, sys.executable, "-m", f"stages.{stage}", PYTHONPATH=str(ROOT), **extra)
    return children_cpu() - before


@contextlib.contextmanager
def split_project(settings: dict[str, Any]) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as name:
        set_params(Path(name), settings)
        run_stage(Path(name), "ingest")
        run_stage(Path(name), "split_scale")
        yield Path(name)


def metrics_of(folder: Path, model: str) -> dict[str, Any]:
    return json.loads((folder / f"reports/metrics/{model}.json").read_bytes())


def typed_rows(folder: Path) -> tuple[Side, Side]:
    """The training and test rows, with the very features that the pipeline's models get."""
    with contextlib.chdir(folder):
        training = load_training()
        train, test = (
            join([training.batch(read_part(part)) for part in list_parts(side)])
            for side in (paths.TRAIN, paths.TEST)
        )
    kinds = {f.name: "category" for f in training.features if isinstance(f, Category)}
    frames = [pd.DataFrame(batch.values).astype(kinds) for batch in (train, test)]
    return (frames[0], train.y), (frames[1], test.y)


def pool_levels(train: Side, test: Side) -> tuple[Side, Side]:
    """HGB refuses more than 255 levels: the commonest 254 stay, and the rest become one."""
    frames = train[0].copy(), test[0].copy()
    for name in train[0].select_dtypes("category"):
        kept = train[0][name].value_counts().index[: HGB_LEVELS - 1].tolist()
        for frame in frames:
            codes = frame[name].astype(int)
            frame[name] = codes.where(codes.isin(kept), -1).astype("category")
    return (frames[0], train[1]), (frames[1], test[1])


def fit_peer(peer: str, train: Side, test: Side) -> dict[str, float]:
    if peer == "hgb":
        model = HistGradientBoostingRegressor(random_state=0)
        train, test = pool_levels(train, test)
    else:
        from interpret.glassbox import ExplainableBoostingRegressor

        model = ExplainableBoostingRegressor(n_jobs=1)
    cpu, wall = time.process_time(), time.perf_counter()
    model.fit(*train)
    cpu, wall = time.process_time() - cpu, time.perf_counter() - wall
    rmse = float(np.sqrt(np.mean((model.predict(test[0]) - test[1]) ** 2)))
    return {"rmse": rmse, "cpu": cpu, "wall": wall}


def limit_cpu() -> None:
    """End this process once it has used EBM_SECONDS, however busy the machine is."""

    def watch() -> None:
        while time.process_time() < EBM_SECONDS:
            time.sleep(1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def peer_result(peer: str, train: Side, test: Side) -> dict[str, float] | None:
    """Cached by the rows. None if it did not finish in time."""
    digest = hashlib.sha256()
    for frame, y in (train, test):
        digest.update(frame.to_numpy(float).tobytes() + y.tobytes())
    file = CACHE / f"{peer}-{digest.hexdigest()[:20]}.json"
    if not file.exists():
        result = None
        pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), limit_cpu)
        with pool, contextlib.suppress(BrokenProcessPool):
            result = pool.submit(fit_peer, peer, train, test).result()
        CACHE.mkdir(exist_ok=True)
        file.write_text(json.dumps(result), encoding="utf-8")
    return json.loads(file.read_text(encoding="utf-8"))


def settings_of(data: Path, table: dict[str, Any], seed: int) -> dict[str, Any]:
    return {
        "data.path": (data / table["file"]).absolute(),
        "data.target": table["target"],
        "data.encoding": "gbk" if table["encoding"] == "gbk" else "utf-8",
        "data.names": table.get("column_names"),
        "features.drop": table["drop"],
        "split.seed": seed,
    }


def trial(settings: dict[str, Any], with_ebm: bool) -> dict[str, Any]:
    with split_project(settings) as folder:
        stages = STAGES[STAGES.index("split_scale") + 1 : STAGES.index("report")]
        seconds = {stage: run_stage(folder, stage, SLOPEWISE_THREADS="1") for stage in stages}
        metrics = {name: metrics_of(folder, name) for name in ("best", "ols")}
        rows = typed_rows(folder)
    return {
        "model": metrics["best"]["model"],
        "best": metrics["best"]["test_rmse"],
        "ols": metrics["ols"]["test_rmse"],
        "cpu": seconds["train_curves"],
        "hgb": peer_result("hgb", *rows),
        "ebm": peer_result("ebm", *rows) if with_ebm else None,
    }


def tables_in(data: Path) -> list[dict[str, Any]]:
    index = json.loads((data / "index.json").read_bytes())
    return [t for t in index if t["file"] not in REPEATS and not t["file"].startswith("nist")]


def accuracy(data: Path, only: list[str], with_ebm: bool) -> None:
    print("| Table | `best` | ÷ HGB | OLS ÷ HGB | ÷ EBM | Stage, CPU s | EBM, CPU s |")
    print("|---|---|--:|--:|--:|--:|--:|")
    to_hgb, ols, to_ebm, time_share = [], [], [], []
    for table in tables_in(data):
        if only and not any(name in table["file"] for name in only):
            continue
        trials = [trial(settings_of(data, table, s), with_ebm and s == SEEDS[0]) for s in SEEDS]
        to_hgb.append(geometric_mean(t["best"] / t["hgb"]["rmse"] for t in trials))
        ols.append(geometric_mean(t["ols"] / t["hgb"]["rmse"] for t in trials))
        cpu, against, theirs = mean(t["cpu"] for t in trials), "", ""
        if ebm := trials[0]["ebm"]:
            to_ebm.append(trials[0]["best"] / ebm["rmse"])
            time_share.append(cpu / ebm["cpu"])
            against, theirs = f"{to_ebm[-1]:.3f}", f"{ebm['cpu']:.0f}"
        models = ", ".join(dict.fromkeys(t["model"] for t in trials))
        figures = f"{to_hgb[-1]:.3f} | {ols[-1]:.2f} | {against} | {cpu:.1f} | {theirs}"
        print(f"| `{table['file']}` | {models} | {figures} |", flush=True)
    print(f"\nGeometric means: {geometric_mean(to_hgb):.3f} of HGB's RMSE", end="")
    print(f" (OLS: {geometric_mean(ols):.2f})")
    if to_ebm:
        print(f"{geometric_mean(to_ebm):.3f} of EBM's RMSE", end="")
        print(f", in {geometric_mean(time_share):.3f} of its CPU time")


def scale(rows: int = 2_000_000) -> None:
    """The whole stage beside one HGB fit on rows already in memory, both on every core."""
    with tempfile.TemporaryDirectory() as name:
        write_table(Path(name) / "table.csv", rows)
        with split_project({"data.path": Path(name) / "table.csv", "data.target": "y"}) as folder:
            before = children_cpu()
            cost = measure(
                folder, sys.executable, "-m", "stages.train_curves", PYTHONPATH=str(ROOT)
            )
            print(f"train-curves: {cost}, {children_cpu() - before:.1f} CPU s")
            hgb = fit_peer("hgb", *typed_rows(folder))
            for stage in STAGES[STAGES.index("train_gd") : STAGES.index("report")]:
                if stage != "train_curves":
                    run_stage(folder, stage)
            print(f"train-curves: test RMSE {metrics_of(folder, 'curves')['test_rmse']:.3f}")
    print(f"HGB: {hgb['wall']:.1f} s, {hgb['cpu']:.1f} CPU s, test RMSE {hgb['rmse']:.3f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=ROOT.parent / "shared" / "data")
    parser.add_argument("--only", nargs="+", default=[], help="tables whose names hold these")
    parser.add_argument("--no-ebm", action="store_true", help="skip EBM, which takes minutes")
    parser.add_argument("--scale", action="store_true", help="time 2M × 20 instead")
    asked = parser.parse_args()
    if asked.scale:
        scale()
    else:
        accuracy(asked.data, asked.only, not asked.no_ebm)
