"""Forecast each series' last rows from its earlier ones, with only the table and the target set.

python -m benchmarks.series ../shared
"""

import argparse
import json
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import slopewise


class Score(NamedTuple):
    best: str
    mae: float
    rmse: float
    # The error on the held-out rows, and the share of the last rows inside their interval.
    claimed: float
    coverage: float
    seconds: float


def score(table: pd.DataFrame, target: str, test_rows: int) -> Score:
    past, future = table[:-test_rows], table[-test_rows:]
    with TemporaryDirectory() as folder:
        past.to_csv(path := Path(folder) / "past.csv", index=False)
        start = time.process_time()
        result = slopewise.fit(path, target)
        seconds = time.process_time() - start
    rows, actual = result.predict(future.drop(columns=target)), future[target]
    error = rows["prediction"] - actual
    return Score(
        result.best,
        float(error.abs().mean()),
        float((error**2).mean() ** 0.5),
        float(result.metrics.loc["best", "test_mae"]),
        float(actual.between(rows["lower"], rows["upper"]).mean()),
        seconds,
    )


def _line(folder: Path, entry: dict[str, Any]) -> dict[str, Any]:
    found = score(pd.read_csv(folder / entry["file"]), entry["target"], entry["test_rows"])
    return {
        "table": entry["file"],
        **found._asdict(),
        "real/claimed": found.mae / found.claimed,
        "mae/AutoETS": found.mae / entry.get("mae", {}).get("autoets", np.nan),
        "rmse/CatBoost": found.rmse / entry.get("rmse", {}).get("catboost-default", np.nan),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path, help="holds series/ and accuracy/")
    parser.add_argument("--only", default="", help="a part of a file's name")
    args = parser.parse_args()
    lines = [
        _line(folder, entry)
        for folder in (args.shared / "series", args.shared / "accuracy")
        for entry in json.loads((folder / "index.json").read_bytes())
        if entry.get("set", "future") == "future" and args.only in entry["file"]
    ]
    table = pd.DataFrame(lines).set_index("table")
    print(table.round(3).to_string(na_rep=""))
    if len(beside := table.dropna(subset="mae/AutoETS")):
        means = np.exp(np.log(beside[["mae/AutoETS", "real/claimed"]]).mean())
        print(f"\nGeometric means of the {len(beside)} series:\n{means.round(3).to_string()}")
        print(f"Mean coverage: {beside['coverage'].mean():.0%}")


if __name__ == "__main__":
    main()
