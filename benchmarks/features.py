"""Time each feature at two sizes, ten times apart: python -m benchmarks.features [CASE ...]."""

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from .projects import call, write_table
from .speed import from_nothing
from .timing import Cost, measure


def messy(table: pd.DataFrame, folder: Path) -> Path:
    table["y"] = (table.y * 1000).map("${:,.0f}".format)
    table["x0"] = table.x0.map("{:.2f}平米".format).where(table.x1 > 35, "暂无数据")
    table["day"] = table.day.dt.strftime("%d %b %Y")
    table.to_csv(folder / "messy.csv", index=False, sep=";")
    return folder / "messy.csv"


def workbook(table: pd.DataFrame, folder: Path) -> Path:
    table.to_excel(folder / "table.xlsx", index=False)
    return folder / "table.xlsx"


def plain(table: pd.DataFrame, folder: Path) -> Path:
    table.to_csv(folder / "table.csv", index=False)
    return folder / "table.csv"


FIVE = {
    "shifted": "2021 - x0",
    "log_x1": "ln(x1)",
    "ratio": "x2 / x3",
    "side": "split_part(region, 't', 1)",
    "code": r"regexp_extract(kind || ascii(kind), '(\d+)', 1)",
}
# The larger size, the extra columns, the writer and the settings.
CASES = {
    "plain": (1_000_000, [], plain, {}),
    "messy CSV": (1_000_000, ["day"], messy, {}),
    "Excel": (100_000, [], workbook, {}),
    "many levels": (1_000_000, ["shop"], plain, {}),
    "degree 2": (1_000_000, [], plain, {"features.degree": 2}),
    "log target": (1_000_000, [], plain, {"features.log_target": True}),
    "mini-batches": (1_000_000, [], plain, {"gd.batch_size": 256, "gd.epochs": 20}),
    "group split": (1_000_000, ["shop"], plain, {"split.group": "shop"}),
    "time split": (1_000_000, ["day"], plain, {"split.time": "day"}),
    "five expressions": (2_000_000, [], plain, {"data.derive": FIVE}),
    "curves": (1_000_000, [], plain, {"curves.enabled": True}),
}


def make_table(folder: Path, rows: int, extra: list[str]) -> pd.DataFrame:
    write_table(folder / "table.csv", rows, seed=1)
    table, random = pd.read_csv(folder / "table.csv"), np.random.default_rng(1)
    table["y"] += 200
    if "shop" in extra:
        table["shop"] = np.char.add("shop ", random.integers(rows // 20, size=rows).astype(str))
    if "day" in extra:
        table["day"] = pd.Timestamp("2020") + pd.to_timedelta(random.integers(1500, size=rows), "D")
    return table


def time_case(folder: Path, name: str, rows: int) -> dict[str, Cost]:
    _, extra, write, settings = CASES[name]
    file = write(make_table(folder, rows, extra), folder)
    given = {"data.path": file, "data.target": "y", "curves.enabled": False} | settings
    cost, project = from_nothing(folder, given, 1)
    costs = {name: cost}
    command = [sys.executable, "-m", "stages"]
    if name in ("plain", "messy CSV", "curves"):
        costs[f"predict, {name}"] = measure(
            project, *command, "predict", str(file), "-o", "out.csv"
        )
    if "data.derive" in settings:
        costs["the same, with none"], bare = from_nothing(folder, given | {"data.derive": {}}, 1)
        shutil.rmtree(bare)
    if name == "plain":
        call(project, "git", "add", "--all")
        call(
            project, "git", "-c", "user.name=benchmark", "-c", "user.email=", "commit", "-m", "Run"
        )
        costs["compare"] = measure(project, *command, "compare", "HEAD")
    shutil.rmtree(project)
    return costs


if __name__ == "__main__":
    print("| Feature | Rows | A tenth of them | All | Growth |\n|---|---|---|---|---|")
    for case in sys.argv[1:] or CASES:
        size = CASES[case][0]
        with TemporaryDirectory() as scratch:
            small, big = (time_case(Path(scratch), case, rows) for rows in (size // 10, size))
        for feature, cost in big.items():
            growth = cost.seconds / small[feature].seconds
            print(
                f"| {feature} | {size:,} | {small[feature]} | {cost} | {growth:.1f}× |", flush=True
            )
