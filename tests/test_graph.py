"""dvc.yaml and the layers, held against the real imports."""

import ast
import graphlib

import pytest
import yaml

from benchmarks.projects import ROOT

GRAPH = yaml.safe_load((ROOT / "dvc.yaml").read_bytes())["stages"]
STAGES = {name: stage.get("do", stage) for name, stage in GRAPH.items()}


def imported(file):
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.ImportFrom) and node.level:
            base = file.parents[node.level - 1].joinpath(*(node.module or "").split("."))
            for module in (base, *(base / alias.name for alias in node.names)):
                if (found := module.with_suffix(".py")).is_file():
                    yield found


def unit(file):
    """A sub-package of lib, or a module outside it."""
    return "/".join(file.relative_to(ROOT).parts[:3])


@pytest.mark.parametrize("name", STAGES)
def test_deps_are_what_a_stage_imports(name):
    files = [ROOT / f"{STAGES[name]['cmd'].split()[-1].replace('.', '/')}.py"]
    for file in files:
        files += set(imported(file)) - set(files)
    # It only sets the process up, and every dep slows every `dvc repro`.
    files.remove(ROOT / "stages/boot.py")
    assert {dep for dep in STAGES[name]["deps"] if dep.startswith("stages/")} == set(
        map(unit, files)
    )


def test_imports_point_one_way():
    needs = {}
    for file in (ROOT / "stages/lib").glob("*/*.py"):
        needs.setdefault(unit(file), set()).update(set(map(unit, imported(file))) - {unit(file)})
    assert next(graphlib.TopologicalSorter(needs).static_order()) == "stages/lib/core"


def test_only_error_analysis_opens_the_test_rows():
    assert [n for n, stage in STAGES.items() if "data/work/test" in stage["deps"]] == [
        "error-analysis"
    ]
    whole = [name for name, stage in STAGES.items() if "data/work/table" in stage["deps"]]
    assert whole == ["eda", "split-scale"]
