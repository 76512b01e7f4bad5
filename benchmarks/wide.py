"""Wide designs, many folds and a second thread: python -m benchmarks.wide [CASE ...]."""

import argparse
import sys
import time
import warnings
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import ElasticNetCV, LassoCV, RidgeCV
from sklearn.model_selection import PredefinedSplit
from sklearn.preprocessing import StandardScaler

from .projects import call, make_project
from .speed import from_nothing, repro, synthetic
from .timing import Cost, measure

SIGNALS = ["sparse", "dense", "correlated"]


def write_wide(path: Path, rows: int, columns: int, signal: str) -> None:
    """Every column matters if `signal` is dense, and else one in 50. Noise is a tenth of `y`."""
    random = np.random.default_rng(0)
    x = random.normal(size=(columns, rows))
    if signal == "correlated":
        for column in range(1, columns):
            x[column] += 0.9 * x[column - 1]
    slopes = random.normal(size=columns)
    if signal != "dense":
        slopes[np.arange(columns) % 50 > 0] = 0
    y = slopes @ x
    y += random.normal(size=rows) * y.std() / 3
    pd.DataFrame(x.T).add_prefix("x").assign(y=y).to_parquet(path)


def wide_project(folder: Path, rows: int, columns: int, signal: str, folds: int = 5) -> Path:
    write_wide(table := folder / "wide.parquet", rows, columns, signal)
    settings = {"data.path": table, "data.target": "y", "curves.enabled": False}
    return make_project(folder / "project", settings | {"split.folds": folds})


def stage(project: Path, name: str) -> Cost:
    return measure(project, sys.executable, "-m", f"stages.{name}")


def by_scikit_learn(project: Path) -> tuple[float, float]:
    """Seconds inside the three `fit` calls, on every core, and lasso's validation R²."""
    train = pd.read_parquet(project / "data/work/train")
    x, y = StandardScaler().fit_transform(train.filter(regex="^x")), train.y.to_numpy()
    folds = PredefinedSplit(train["_fold"])
    started = time.perf_counter()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        RidgeCV(np.logspace(-4, 7, 34)).fit(x, y)
        lasso = LassoCV(cv=folds).fit(x, y)
        ElasticNetCV(cv=folds).fit(x, y)
    return time.perf_counter() - started, 1 - lasso.mse_path_.mean(axis=1).min() / y.var()


def sweep(signal: str, folder: Path, scale: float) -> None:
    rows, columns = int(3000 * scale), int(2499 * scale)
    project = wide_project(folder, rows, columns, signal)
    for name in ("ingest", "split_scale"):
        call(project, sys.executable, "-m", f"stages.{name}")
    ours, (seconds, theirs) = stage(project, "regularization_sweep"), by_scikit_learn(project)
    r2 = pd.read_csv(project / "reports/sweep/scores.csv").query("model == 'lasso'").cv_r2.max()
    print(
        f"| The sweep, {rows:,} × {columns:,}, {signal} | {ours}; lasso's R² {r2:.3f} "
        f"| scikit-learn: {seconds:.2f} s; {theirs:.3f} | {ours.seconds / seconds:.2f}× its time |"
    )


def folds(folder: Path, scale: float) -> None:
    rows, columns = int(5000 * scale), int(1000 * scale)
    project = wide_project(folder, rows, columns, "sparse", folds=100)
    case = f"100 folds, {rows:,} × {columns:,}"
    print(f"| {case} | {repro(project)} | | |", flush=True)
    table = pd.read_parquet(file := folder / "wide.parquet")
    counts = np.random.default_rng(0).poisson(np.exp(table.y / table.y.std() / 2))
    table.assign(y=counts).to_parquet(file)
    print(f"| {case}, Poisson | {repro(project)} | | |")


def threads(folder: Path, scale: float) -> None:
    settings = synthetic(folder, rows := int(2_000_000 * scale), 20) | {"features.degree": 2}
    one, two = (from_nothing(folder, settings, 1, SLOPEWISE_THREADS=n)[0] for n in "12")
    gain = one.seconds / two.seconds
    print(f"| {rows:,} × 20, degree 2, two threads | {two} | one: {one} | {gain:.2f}× as fast |")


if __name__ == "__main__":
    cases = {"threads": threads, "folds": folds} | {name: partial(sweep, name) for name in SIGNALS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=cases, help=f"any of {', '.join(cases)}")
    parser.add_argument("--scale", type=float, default=1, help="of the tables' sizes")
    given = parser.parse_args()
    print("| Case | slopewise | Peer | Result |\n|---|---|---|---|")
    for case in given.cases:
        with TemporaryDirectory() as scratch:
            cases[case](Path(scratch), given.scale)
