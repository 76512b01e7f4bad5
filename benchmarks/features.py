"""Time each feature at two sizes, ten times apart: python -m benchmarks.features [CASE ...].

Each goes through `dvc repro`, `slopewise run` and `slopewise.fit`, unless --ways names fewer.
"""

import argparse
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from .projects import call, make_project, write_table
from .speed import in_python, repro
from .timing import Cost, measure, median


def with_shops(table: pd.DataFrame, count: int | None = None) -> pd.DataFrame:
    """By default, one shop to twenty rows."""
    shop = np.random.default_rng(1).integers(count or len(table) // 20, size=len(table))
    return table.assign(shop=np.char.add("shop ", shop.astype(str)))


def with_500_shops(table: pd.DataFrame) -> pd.DataFrame:
    return with_shops(table, 500)


def with_days(table: pd.DataFrame) -> pd.DataFrame:
    days = np.random.default_rng(1).integers(1500, size=len(table))
    return table.assign(day=np.datetime_as_string(np.datetime64("2020-01-01") + days))


def with_subjects(table: pd.DataFrame) -> pd.DataFrame:
    """Each of 80 shops has a level of its own, which the model can only learn by heart."""
    table = with_shops(table, 80)
    levels = np.random.default_rng(2).normal(scale=30, size=80)
    return table.assign(y=table.y + levels[table.shop.factorize()[0]])


def as_counts(table: pd.DataFrame) -> pd.DataFrame:
    rate = np.exp((table.y - table.y.mean()) / table.y.std() / 2)
    return table.assign(y=np.random.default_rng(1).poisson(rate))


def as_series(table: pd.DataFrame) -> pd.DataFrame:
    """Hourly, with a daily cycle and a level that wanders."""
    hour, steps = np.arange(len(table)), np.random.default_rng(1).normal(size=len(table))
    y = table.y + 20 * np.sin(2 * np.pi * hour / 24) + steps.cumsum()
    return table.assign(y=y, time=np.datetime_as_string(np.datetime64("2000-01-01T00") + hour, "m"))


def with_weights(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(w=np.random.default_rng(1).uniform(0.5, 2, len(table)).round(3))


def messy(table: pd.DataFrame, folder: Path) -> Path:
    table["y"] = (table.y * 1000).map("${:,.0f}".format)
    table["x0"] = table.x0.map("{:.2f}平米".format).where(table.x1 > 35, "暂无数据")
    table["day"] = pd.to_datetime(table.day).dt.strftime("%d %b %Y")
    table.to_csv(folder / "messy.csv", index=False, sep=";")
    return folder / "messy.csv"


def workbook(table: pd.DataFrame, folder: Path) -> Path:
    table.to_excel(folder / "table.xlsx", index=False)
    return folder / "table.xlsx"


def plain(table: pd.DataFrame, folder: Path) -> Path:
    # pandas would take longer to write it than the run takes.
    options = pyarrow.csv.WriteOptions(quoting_style="none")
    pyarrow.csv.write_csv(pa.Table.from_pandas(table), folder / "table.csv", options)
    return folder / "table.csv"


class Case(NamedTuple):
    settings: dict
    change: Callable[[pd.DataFrame], pd.DataFrame] = lambda table: table
    write: Callable[[pd.DataFrame, Path], Path] = plain
    # The larger size.
    rows: int = 1_000_000
    # Whether to time `slopewise predict` on the same file.
    predicts: bool = False


FIVE = {
    "shifted": "2021 - x0",
    "log_x1": "ln(x1)",
    "ratio": "x2 / x3",
    "side": "split_part(region, 't', 1)",
    "code": r"regexp_extract(kind || ascii(kind), '(\d+)', 1)",
}
CURVES = {"curves.enabled": True}
CASES = {
    "plain": Case({}, predicts=True),
    "no refit": Case({"errors.refit": False}),
    "messy CSV": Case({}, with_days, messy, predicts=True),
    "Excel": Case({}, write=workbook, rows=100_000),
    "many levels": Case({}, with_shops),
    "degree 2": Case({"features.degree": 2}),
    "log target": Case({"features.log_target": True}),
    "mini-batches": Case({"gd.batch_size": 256, "gd.epochs": 20}),
    "group split": Case({"split.group": "shop"}, with_shops),
    "time split": Case({"split.time": "day"}, with_days),
    "five expressions": Case({"data.derive": FIVE}),
    "weights": Case({"data.weights": "w"}, with_weights),
    "Poisson": Case({"data.family": "poisson"}, as_counts),
    "fixed effects": Case({"features.fixed_effects": ["shop"]}, with_500_shops),
    "subjects": Case({}, with_subjects),
    "curves": Case(CURVES, predicts=True),
    "curves, no refit": Case(CURVES | {"errors.refit": False}),
    "series": Case(CURVES, as_series, rows=100_000),
    "blend": Case(
        CURVES | {"curves.blend": True, "errors.model": "blend"}, rows=100_000, predicts=True
    ),
}
COMMAND = [sys.executable, "-m", "stages"]
WAYS = {"stage": "`dvc repro`", "command": "`slopewise run`", "python": "`slopewise.fit`"}


def after_a_run(project: Path, name: str, file: Path) -> dict[str, Cost]:
    costs = {}
    if CASES[name].predicts:
        costs["`slopewise predict`"] = measure(
            project, *COMMAND, "predict", str(file), "-o", "out.csv"
        )
    if name == "plain":
        call(project, "git", "add", "--all")
        call(
            project, "git", "-c", "user.name=benchmark", "-c", "user.email=", "commit", "-m", "Run"
        )
        costs["`slopewise compare`"] = measure(project, *COMMAND, "compare", "HEAD")
    return costs


def time_way(folder: Path, name: str, way: str, file: Path) -> dict[str, Cost]:
    settings = {"data.path": file, "data.target": "y", "curves.enabled": False}
    settings |= CASES[name].settings
    if way == "python":
        return {WAYS[way]: in_python(folder, settings)}
    project = make_project(folder / "project", settings)
    if way == "stage":
        costs = {WAYS[way]: repro(project), **after_a_run(project, name, file)}
    else:
        costs = {WAYS[way]: measure(project, *COMMAND, "run")}
    shutil.rmtree(project)
    return costs


def time_case(name: str, rows: int, ways: list[str], repeats: int) -> dict[str, Cost]:
    case, costs = CASES[name], {}
    with TemporaryDirectory() as scratch:
        write_table(file := Path(scratch) / "table.csv", rows, seed=1)
        table = pd.read_csv(file, engine="pyarrow")
        file = case.write(case.change(table.assign(y=table.y + 200)), Path(scratch))
        for way in ways:
            runs = [time_way(Path(scratch), name, way, file) for _ in range(repeats)]
            costs |= {what: median([run[what] for run in runs]) for what in runs[0]}
    return costs


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=CASES, help=f"any of: {'; '.join(CASES)}")
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=list(WAYS))
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument("--scale", type=float, default=1, help="multiplies every case's rows")
    given = parser.parse_args()
    print(
        "| Feature | Through | Rows | A tenth of them | All | Growth |\n|---|---|---|---|---|---|"
    )
    for name in given.cases:
        size = int(CASES[name].rows * given.scale)
        small, big = (time_case(name, n, given.ways, given.repeats) for n in (size // 10, size))
        for what, cost in big.items():
            growth = cost.seconds / small[what].seconds
            print(
                f"| {name} | {what} | {size:,} | {small[what]} | {cost} | {growth:.1f}× |",
                flush=True,
            )
