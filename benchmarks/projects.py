"""Scratch projects and synthetic tables, for the benchmarks and the tests."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import yaml

from slopewise.core.params import params_text

ROOT = Path(__file__).resolve().parent.parent
FILES = ["dvc.yaml", ".gitignore", ".gitattributes", ".dvcignore", "data/boston.csv"]
STAGES = [
    "ingest",
    "eda",
    "split_scale",
    "train_gd",
    "train_ols",
    "regularization_sweep",
    "train_glm",
    "train_curves",
    "train_blend",
    "error_analysis",
    "refit",
    "report",
]


def environment(**extra: str) -> dict[str, str]:
    """As with this interpreter's environment activated."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    return {**os.environ, "PATH": path, **extra}


def call(folder: Path, *command: str, check: bool = True, **extra: str):
    env = environment(**extra)
    program = shutil.which(command[0], path=env["PATH"]) or command[0]
    done = subprocess.run(
        [program, *command[1:]], cwd=folder, env=env, capture_output=True, encoding="utf-8"
    )
    if check and done.returncode:
        raise RuntimeError(f"{' '.join(command)} failed:\n{done.stdout}{done.stderr}")
    return done


def set_params(folder: Path, settings: dict) -> None:
    """Keys are written `section.key`. A folder with no params.yaml starts from the defaults."""
    file = folder / "params.yaml"
    params = yaml.safe_load(file.read_bytes() if file.exists() else params_text())
    for name, value in settings.items():
        section, key = name.split(".")
        params[section][key] = str(value) if isinstance(value, Path) else value
    file.write_text(yaml.safe_dump(params, allow_unicode=True, sort_keys=False), encoding="utf-8")


def make_project(folder: Path, settings: dict | None = None) -> Path:
    """A git and DVC project with this checkout's code, that has not been run."""
    (folder / "data").mkdir(parents=True, exist_ok=True)
    for name in FILES:
        shutil.copy(ROOT / name, folder / name)
    for code in ("slopewise", "stages"):
        shutil.copytree(ROOT / code, folder / code)
    shutil.copytree(ROOT / ".dvc", folder / ".dvc", ignore=shutil.ignore_patterns("cache", "tmp"))
    set_params(folder, settings or {})
    call(folder, "git", "init", "-q", "-b", "main")
    return folder


def write_table(path: Path, rows: int, columns: int = 20, seed: int = 0) -> None:
    """A CSV of `columns` features, two of them categories, and a noisy, slightly curved `y`."""
    random = np.random.default_rng(seed)
    slopes = random.normal(size=columns - 2)
    step = 5_000_000 // columns
    with path.open("wb") as file:
        for start in range(0, rows, step):
            count = min(step, rows - start)
            x = random.normal(size=(columns - 2, count))
            x[1:] += 0.4 * x[:-1]
            kind, region = random.integers(8, size=count), random.integers(5, size=count)
            y = slopes @ x + x[0] * x[1] + np.sin(2 * x[2]) + kind / 3 + random.normal(size=count)
            table = {f"x{index}": np.round(50 + 10 * row, 5) for index, row in enumerate(x)}
            table["kind"] = np.array(list("abcdefgh"))[kind]
            table["region"] = np.array(["north", "south", "east", "west", "centre"])[region]
            table["y"] = np.round(100 + 5 * y, 4)
            options = pyarrow.csv.WriteOptions(include_header=start == 0, quoting_style="none")
            pyarrow.csv.write_csv(pa.table(table), file, options)
