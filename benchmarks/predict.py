"""Time prediction beside a scikit-learn pipeline: python -m benchmarks.predict."""

import argparse
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from slopewise import load

from .projects import ROOT, STAGES, call, set_params, write_table
from .timing import measure

PEER_FILE = """
import pickle, pandas as pd
with open("peer.pickle", "rb") as file:
    pipeline = pickle.load(file)
rows = pd.read_csv("new.csv")
rows.assign(prediction=pipeline.predict(rows)).to_csv("peer.csv", index=False)
"""


def fit(folder: Path, table: Path, target: str) -> None:
    set_params(folder, {"data.path": table, "data.target": target})
    for stage in STAGES:
        call(folder, sys.executable, "-m", f"stages.{stage}", PYTHONPATH=str(ROOT))


def fit_peer(frame: pd.DataFrame, target: str) -> Pipeline:
    """The same job as `ols`, without its intervals and warnings."""
    x = frame.drop(columns=target)
    numbers = list(x.select_dtypes("number"))
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(add_indicator=True), StandardScaler()), numbers),
        (OneHotEncoder(handle_unknown="ignore"), [name for name in x if name not in numbers]),
    )
    return make_pipeline(columns, LinearRegression()).fit(x, frame[target])


def median_time(predict: Callable[[pd.DataFrame], object], frames: list[pd.DataFrame]) -> float:
    times = []
    for frame in frames:
        start = time.perf_counter()
        predict(frame)
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def time_frames(folder: Path, peer: Pipeline, frame: pd.DataFrame, rows: int) -> None:
    singles = [frame.iloc[[at % len(frame)]] for at in range(300)]
    many = frame.iloc[np.arange(rows) % len(frame)].reset_index(drop=True)
    print(f"{frame.shape[1]} columns:")
    models = {name: load(folder, name) for name in ("ols", "curves")} | {"scikit-learn": peer}
    for name, model in models.items():
        one, batch = median_time(model.predict, singles), median_time(model.predict, [many] * 3)
        print(f"  {name:13} one row {1000 * one:5.2f} ms   {rows:,} rows {batch:5.2f} s")


def time_files(folder: Path, peer: Pipeline, rows: int) -> None:
    write_table(folder / "new.csv", rows)
    pd.to_pickle(peer, folder / "peer.pickle")
    print(f"A file of {rows:,} rows, start-up included:")
    model = "data/work/models/ols.json"
    commands = {
        "ols": ["-m", "stages", "predict", "new.csv", "-o", "out.csv", "--model", model],
        "scikit-learn": ["-c", PEER_FILE],
    }
    for name, command in commands.items():
        print(f"  {name:13} {measure(folder, sys.executable, *command, PYTHONPATH=str(ROOT))}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--table", type=Path, help="a CSV or TSV file (default: a synthetic one)")
    parser.add_argument("--target", default="y")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        table = given.table.resolve() if given.table else folder / "train.csv"
        if not given.table:
            write_table(table, 20_000)
        fit(folder, table, given.target)
        frame = pd.read_csv(table, sep=None, engine="python")
        peer = fit_peer(frame, given.target)
        time_frames(folder, peer, frame, given.rows)
        if not given.table:
            time_files(folder, peer, given.rows)


if __name__ == "__main__":
    main()
