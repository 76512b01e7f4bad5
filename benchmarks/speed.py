"""Time slopewise beside scripts that do the same job.

python -m benchmarks.speed expert boston --expert ../shared/expert.py
"""

import argparse
import json
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

import yaml

from .floor import hollow_out
from .projects import ROOT, STAGES, call, make_project, set_params, write_table
from .timing import Cost, measure, median

FIT = "import json, sys, slopewise; slopewise.fit(*sys.argv[1:3], json.loads(sys.argv[3]))"


def repro(folder: Path, **env: str) -> Cost:
    return measure(folder, "dvc", "repro", **env)


def in_python(folder: Path, settings: dict) -> Cost:
    """`slopewise.fit` on the file, in a new process."""
    params: dict[str, dict] = {}
    for name, value in settings.items():
        section, key = name.split(".")
        params.setdefault(section, {})[key] = value
    table, target = str(params["data"].pop("path")), params["data"].pop("target")
    command = [sys.executable, "-c", FIT, table, target, json.dumps(params)]
    return measure(folder, *command, PYTHONPATH=str(ROOT))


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


def floor(folder: Path, settings: dict, finished: Path) -> Cost:
    project = make_project(Path(mkdtemp(dir=folder)), settings)
    hollow_out(project, finished, settings["data.path"])
    cost = repro(project)
    shutil.rmtree(project)
    return cost


def expert(folder: Path, given: argparse.Namespace) -> None:
    """All take turns, so that a slow spell of the machine falls on each alike."""
    settings, costs = synthetic(folder, given.rows, 20), []
    script = [sys.executable, str(given.expert.resolve()), str(settings["data.path"]), str(folder)]
    for _ in range(given.repeats):
        costs.append(turn := [measure(folder, *script), in_python(folder, settings)])
        for curves in (False, True):
            cost, project = from_nothing(folder, settings | {"curves.enabled": curves}, 1)
            turn.append(cost)
            if curves:
                turn.append(floor(folder, settings, project))
            shutil.rmtree(project)
    theirs, *ours = (median(list(each)) for each in zip(*costs, strict=True))
    cases = ["curves off, `slopewise.fit`", "curves off", "defaults", "hollow stages"]
    for case, cost in zip(cases, ours, strict=True):
        show(f"{given.rows:,} × 20, {case}", cost, "expert", theirs)


def large(folder: Path, given: argparse.Namespace) -> None:
    settings, repeats = synthetic(folder, given.rows, 20), given.repeats
    case = f"{given.rows:,} × 20"
    ours, project = from_nothing(folder, settings, repeats)
    tuned = peer(folder, settings["data.path"], "y", "tuned", repeats)
    show(case, ours, "tuned", tuned)
    for name, value in (("gd.epochs", lambda n: 600 + n), ("sweep.alphas", lambda n: [0.1, 2 + n])):
        costs = []
        for attempt in range(repeats):
            set_params(project, {name: value(attempt)})
            costs.append(repro(project))
        show(f"{case}, after changing `{name}`", median(costs), "tuned", tuned)


def textbook(folder: Path, given: argparse.Namespace) -> None:
    settings = synthetic(folder, given.rows, 20)
    ours = from_nothing(folder, settings, given.repeats)[0]
    theirs = peer(folder, settings["data.path"], "y", "textbook", 1)
    show(f"{given.rows:,} × 20", ours, "textbook", theirs)


def wide(folder: Path, given: argparse.Namespace) -> None:
    settings, repeats = synthetic(folder, given.rows // 10, 200), given.repeats
    ours = from_nothing(folder, settings, repeats)[0]
    tuned = peer(folder, settings["data.path"], "y", "tuned", repeats)
    show(f"{given.rows // 10:,} × 200", ours, "tuned", tuned)


def huge(folder: Path, given: argparse.Namespace) -> None:
    tenth = from_nothing(folder, synthetic(folder, given.rows, 20), given.repeats)[0]
    ours = from_nothing(folder, synthetic(folder, 10 * given.rows, 20), 1)[0]
    show(f"{10 * given.rows:,} × 20", ours, "a tenth of the rows", tenth)


def boston(folder: Path, given: argparse.Namespace) -> None:
    ours, project = from_nothing(folder, {}, given.repeats)
    theirs = peer(folder, ROOT / "data/boston.csv", "MEDV", "textbook", given.repeats)
    show("Boston, all stages", ours, "textbook", theirs)
    settings = {"data.path": ROOT / "data/boston.csv", "data.target": "MEDV"}
    fitted = median([in_python(folder, settings) for _ in range(given.repeats)])
    show("Boston, `slopewise.fit` with its imports", fitted, "`dvc repro`", ours)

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
    turns = [(repro(project), repro(bare)) for _ in range(3 * given.repeats)]
    ours, theirs = (median(list(costs)) for costs in zip(*turns, strict=True))
    show("Nothing changed", ours, "bare DVC", theirs)


if __name__ == "__main__":
    cases = {case.__name__: case for case in (expert, boston, large, textbook, wide, huge)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=cases, help=f"any of {', '.join(cases)}")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--rows", type=int, default=2_000_000)
    parser.add_argument("--expert", type=Path, help="a script to run with TABLE.csv OUT_FOLDER")
    given = parser.parse_args()
    if "expert" in given.cases and not given.expert:
        parser.error("the case `expert` needs --expert")
    print("| Case | slopewise | Peer | Result |\n|---|---|---|---|")
    for name in given.cases:
        with TemporaryDirectory() as scratch:
            cases[name](Path(scratch), given)
