"""Time train-glm on counts beside the same six fits by glum: python -m benchmarks.glm."""

import argparse
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from glum import GeneralizedLinearRegressor

from slopewise.project.project import Project

from .projects import call, make_project
from .timing import measure, median


def write_counts(path: Path, rows: int, columns: int, seed: int = 0) -> None:
    """Correlated numbers, and a Poisson count `y` that follows them."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(columns, rows))
    x[1:] += 0.4 * x[:-1]
    y = random.poisson(np.exp(random.normal(size=columns) * 0.7 / columns**0.5 @ x))
    pd.DataFrame(x.T).add_prefix("x").assign(y=y).to_parquet(path)


def by_glum(folder: Path) -> tuple[float, np.ndarray]:
    """Seconds inside `fit` alone, on every core with the rows in memory, and each fit's slopes."""
    train = pd.read_parquet(folder / "data/work/train")
    x, y, fold = train.filter(regex="^x").to_numpy(), train.y.to_numpy(), train["_fold"].to_numpy()
    seconds, slopes = 0.0, []
    for held_out in (-1, *np.unique(fold)):
        # glum is quickest with each column contiguous.
        seen = np.asfortranarray(x[fold != held_out]), y[fold != held_out]
        started = time.perf_counter()
        model = GeneralizedLinearRegressor(family="poisson", alpha=0).fit(*seen)
        seconds += time.perf_counter() - started
        slopes.append(model.coef_)
    return seconds, np.array(slopes)


def compare(folder: Path, rows: int, columns: int, repeats: int) -> None:
    write_counts(table := folder / "counts.parquet", rows, columns)
    settings = {"data.path": table, "data.target": "y", "data.family": "poisson"}
    project = make_project(folder / "project", settings)
    for stage in ("ingest", "split_scale"):
        call(project, sys.executable, "-m", f"stages.{stage}")
    stage = [sys.executable, "-m", "stages.train_glm"]
    ours = median([measure(project, *stage) for _ in range(repeats)])
    runs = [by_glum(project) for _ in range(repeats)]
    theirs = float(np.median([seconds for seconds, _ in runs]))
    fit = Project(project).fits(["glm"])["glm"]
    apart = np.abs([model.coef for model in (fit.model, *fit.folds)] - runs[0][1]).max()
    print("| Case | train-glm | glum | Result | Largest difference in a slope |")
    print("|---|---|---|---|---|")
    print(
        f"| {rows:,} × {columns} counts | {ours} | {theirs:.2f} s "
        f"| {theirs / ours.seconds:.1f}× as fast | {apart:.0e} |"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--columns", type=int, default=40)
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    with TemporaryDirectory() as scratch:
        compare(Path(scratch), given.rows, given.columns, given.repeats)
