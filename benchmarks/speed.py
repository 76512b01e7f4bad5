"""Time `dvc repro` beside the peer script: python -m benchmarks.speed [CASE ...]."""

import argparse
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

import yaml

from .projects import ROOT, STAGES, call, make_project, set_params, write_table
from .timing import Cost, measure, median


def repro(folder: Path, **env: str) -> Cost:
    return measure(folder, "dvc", "repro", **env)


def from_nothing(folder: Path, settings: dict, repeats: int, **env: str) -> tuple[Cost, Path]:
    """Each run is in a new project, so that no hash is remembered. The last one is kept."""
    costs, project = [], None
    for _ in range(repeats):
        if project:
            shutil.rmtree(project)
        project = make_project(Path(mkdtemp(dir=folder)), settings)
        costs.append(repro(project, **env))
    return median(costs), project


def peer(folder: Path, table: Path, target: str, form: str, repeats: int) -> Cost:
    command = [sys.executable, str(ROOT / "benchmarks/peer.py"), str(table), target, form]
    return median([measure(folder, *command) for _ in range(repeats)])


def synthetic(folder: Path, rows: int, columns: int) -> dict:
    write_table(table := folder / f"{rows}x{columns}.csv", rows, columns)
    return {"data.path": table, "data.target": "y", "curves.enabled": False}


def show(case: str, ours: Cost, name: str, theirs: Cost) -> None:
    ratio = ours.seconds / theirs.seconds
    said = f"{1 / ratio:.1f}× faster" if ratio < 1 else f"{ratio:.2f}× its time"
    print(f"| {case} | {ours} | {name}: {theirs} | {said} |", flush=True)


def large(folder: Path, repeats: int) -> None:
    settings = synthetic(folder, 2_000_000, 20)
    ours, project = from_nothing(folder, settings, repeats)
    tuned = peer(folder, settings["data.path"], "y", "tuned", repeats)
    show("2M × 20", ours, "tuned", tuned)
    for name, value in (("gd.epochs", lambda n: 600 + n), ("sweep.alphas", lambda n: [0.1, 2 + n])):
        costs = []
        for attempt in range(repeats):
            set_params(project, {name: value(attempt)})
            costs.append(repro(project))
        show(f"2M × 20, after changing `{name}`", median(costs), "tuned", tuned)
    show("2M × 20", ours, "textbook", peer(folder, settings["data.path"], "y", "textbook", 1))


def wide(folder: Path, repeats: int) -> None:
    settings = synthetic(folder, 200_000, 200)
    ours = from_nothing(folder, settings, repeats)[0]
    show("200k × 200", ours, "tuned", peer(folder, settings["data.path"], "y", "tuned", repeats))


def huge(folder: Path, repeats: int) -> None:
    tenth = from_nothing(folder, synthetic(folder, 2_000_000, 20), repeats)[0]
    ours = from_nothing(folder, synthetic(folder, 20_000_000, 20), 1)[0]
    show("20M × 20", ours, "our 2M", tenth)


def boston(folder: Path, repeats: int) -> None:
    ours, project = from_nothing(folder, {}, repeats)
    textbook = peer(folder, ROOT / "data/boston.csv", "MEDV", "textbook", repeats)
    show("Boston, all stages", ours, "textbook", textbook)

    bare = folder / "bare"
    bare.mkdir()
    call(bare, "git", "init", "-q")
    shutil.copytree(project / ".dvc", bare / ".dvc", ignore=shutil.ignore_patterns("cache", "tmp"))
    chain = {
        name: {"cmd": f"echo {name} > {name}", "deps": STAGES[:index][-1:], "outs": [name]}
        for index, name in enumerate(STAGES)
    }
    (bare / "dvc.yaml").write_text(yaml.safe_dump({"stages": chain}))
    repro(bare)
    turns = [(repro(project), repro(bare)) for _ in range(7 * repeats)]
    ours, theirs = (median(list(costs)) for costs in zip(*turns, strict=True))
    show("Nothing changed", ours, "bare DVC", theirs)


if __name__ == "__main__":
    cases = {case.__name__: case for case in (boston, large, wide, huge)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=cases, help=f"any of {', '.join(cases)}")
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    print("| Case | slopewise | Peer | Result |\n|---|---|---|---|")
    for name in given.cases:
        with TemporaryDirectory() as scratch:
            cases[name](Path(scratch), given.repeats)
