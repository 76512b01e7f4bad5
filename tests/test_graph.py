"""dvc.yaml and the layers, held against the real imports."""

import ast
import graphlib
from collections import Counter

import pyarrow as pa
import pytest
import yaml
from conftest import BOSTON

from benchmarks.projects import ROOT
from benchmarks.projects import STAGES as ORDER

GRAPH = yaml.safe_load((ROOT / "dvc.yaml").read_bytes())["stages"]
STAGES = {name: stage.get("do", stage) for name, stage in GRAPH.items()}


def imported(file):
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.ImportFrom):
            start = file.parents[node.level - 1] if node.level else ROOT
            base = start.joinpath(*(node.module or "").split("."))
            for module in (base, *(base / alias.name for alias in node.names)):
                if (found := module.with_suffix(".py")).is_file():
                    yield found


def unit(file):
    """A sub-package, or a module outside any."""
    return "/".join(file.relative_to(ROOT).parts[:2])


@pytest.mark.parametrize("name", STAGES)
def test_deps_are_what_a_stage_imports(name):
    files = [ROOT / f"{STAGES[name]['cmd'].split()[-1].replace('.', '/')}.py"]
    for file in files:
        files += set(imported(file)) - set(files)
    # It only sets the process up, and every dep slows every `dvc repro`.
    files.remove(ROOT / "stages/boot.py")
    code = {dep for dep in STAGES[name]["deps"] if dep.startswith(("stages/", "slopewise/"))}
    assert code == set(map(unit, files))


def test_imports_point_one_way():
    needs = {}
    for file in set((ROOT / "slopewise").rglob("*.py")) - {ROOT / "slopewise/__init__.py"}:
        needs.setdefault(unit(file), set()).update(set(map(unit, imported(file))) - {unit(file)})
    assert next(graphlib.TopologicalSorter(needs).static_order()) == "slopewise/core"
    assert {name for name in needs if "slopewise/project" in needs[name]} <= {
        "slopewise/cli",
        "slopewise/compare",
    }


def defined(file):
    """Its classes and constants. A type variable means the same wherever it stands."""
    for node in ast.parse(file.read_bytes()).body:
        if isinstance(node, ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.Assign | ast.AnnAssign) and "TypeVar(" not in ast.unparse(node):
            names = (each for each in ast.walk(node) if isinstance(each, ast.Name))
            yield from (name.id for name in names if isinstance(name.ctx, ast.Store))


def test_no_two_classes_or_constants_share_a_name():
    names = Counter(n for file in (ROOT / "slopewise").rglob("*.py") for n in set(defined(file)))
    assert [name for name, count in names.items() if count > 1 and not name.islower()] == []


def test_only_error_analysis_and_refit_open_the_test_rows(run):
    """Each stage runs with the files that it must not open made unreadable."""
    done = run(BOSTON, "MEDV", {"curves.enabled": True}, ["ingest", "eda", "split_scale"])
    sealed = [*done.folder.glob("data/work/test/*"), *done.folder.glob("data/work/table/*")]
    sealed = {
        file: file.read_bytes() for file in [*sealed, *done.folder.glob("data/work/split/test/*")]
    }
    assert len(sealed) == 3
    opened = []
    for stage in ORDER[ORDER.index("split_scale") + 1 :]:
        for file in sealed:
            file.write_bytes(b"sealed")
        try:
            done.again({}, [stage])
        except pa.ArrowInvalid:
            opened.append(stage)
            for file in sealed:
                file.write_bytes(sealed[file] if "test" in file.parent.name else b"sealed")
            done.again({}, [stage])
    assert opened == ["error_analysis", "refit"]
    declared = [name for name, stage in STAGES.items() if "data/work/test" in stage["deps"]]
    assert declared == ["error-analysis", "refit"]
