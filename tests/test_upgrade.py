"""Projects that earlier releases made, under this one: as they are, and upgraded."""

import io
import json
import shutil
import subprocess
import tarfile
from pathlib import Path

import pandas as pd
import pytest
from conftest import BOSTON, commit
from dvc.utils.serialize import loads_yaml

from benchmarks.projects import ROOT, call
from slopewise import __version__, load
from slopewise.cli import release, upgrading
from slopewise.cli.creating import create
from slopewise.cli.upgrading import upgrade
from slopewise.core.errors import UserError
from slopewise.core.params import SECTIONS

pytestmark = pytest.mark.xdist_group("upgrade")
FIRST_RELEASE = "c3d19a9"
OWN_STAGE = """
  # Counts the scores.
  count:
    cmd: python -m stages.count
    deps: [reports/metrics]
    outs: [data/count]
"""
SPARE_STAGE = "  spare:\n    cmd: python spare.py\n"


def installed(folder, *arguments, check=True):
    """The `slopewise` command, which never runs the folder's copy."""
    command = ["python", "-P", "-m", "slopewise", *arguments]
    done = call(folder, *command, check=check, PYTHONPATH=str(ROOT))
    assert "Traceback" not in done.stderr
    return done


def edit(file, old, new):
    text = file.read_text("utf-8")
    assert old in text
    file.write_text(text.replace(old, new, 1), "utf-8")


def files(folder):
    found = (file for file in folder.rglob("*") if file.is_file())
    passing = {".git", "tmp", "__pycache__"}
    return {f: f.read_bytes() for f in found if not passing & set(f.relative_to(folder).parts)}


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    """A project that release 1.0.0 made and ran, to copy and not to change."""
    archive = subprocess.run(["git", "archive", FIRST_RELEASE], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip(f"commit {FIRST_RELEASE}, release 1.0.0, is not in this checkout's history")
    source = tmp_path_factory.mktemp("first")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as tar:
        tar.extractall(source, filter="data")
    shutil.copy(BOSTON, source / "homes.csv")
    start = ["new", "project", "--data", "homes.csv", "--target", "MEDV"]
    call(source, "python", "-m", "stages", *start, "--set", "curves.enabled=false", "gd.epochs=40")
    return source / "project"


@pytest.fixture
def old(first, tmp_path):
    return shutil.copytree(first, tmp_path / "old")


def test_the_first_releases_project_works_as_it_is(old):
    rows = pd.read_csv(BOSTON)
    shutil.copy(BOSTON, old / "new.csv")
    call(old, "python", "-m", "stages", "predict", "new.csv", "-o", "then.csv")
    installed(old, "predict", "new.csv", "-o", "now.csv")
    then, now = (pd.read_csv(old / f"{name}.csv").prediction for name in ("then", "now"))
    assert list(now) == pytest.approx(list(then), rel=1e-12)
    assert list(load(old).predict(rows).prediction) == pytest.approx(list(then), rel=1e-12)

    edit(old / "params.yaml", "epochs: 40", "epochs: 5")
    with pytest.raises(UserError, match=r"gd\.epochs was 40, and is 5"):
        load(old)
    ran = installed(old, "run")
    assert f"from slopewise 1.0.0, and {__version__} is installed" in ran.stderr
    compared = installed(old, "compare", "HEAD", "--json")
    assert (json.loads(compared.stdout)["gd"]["verdict"], compared.stderr) == ("worse", "")

    edit(old / "params.yaml", "gd:\n", "gd:\n  scale: false\n")
    refused = installed(old, "run", check=False).stderr
    assert "only a newer release knows gd.scale" in refused
    assert "`slopewise upgrade`" in refused


def test_an_upgrade_keeps_what_is_the_users_and_runs(old, tmp_path):
    (old / "stages/count.py").write_text("import pandas\nopen('data/count', 'w').write('8')\n")
    (old / "spare.py").write_text("from stages.lib.core import paths\n")
    for name, more in {
        "dvc.yaml": OWN_STAGE + SPARE_STAGE,
        "requirements.txt": "seaborn==0.13.2\n",
        ".gitignore": "/drafts/\n",
        "README.md": "Ask Facilities for the table.\n",
    }.items():
        (old / name).write_text((old / name).read_text() + more)
    edit(old / "params.yaml", "seed: 42", "seed: 42  # the answer")
    before = load(old).predict(rows := pd.read_csv(BOSTON)).prediction

    said = installed(old, "upgrade").stdout
    assert "spare.py (stage 'spare') imports stages.lib" in said
    assert "count.py" not in said
    assert not (old / "stages/lib").exists()
    assert not (old / "reports/figures/eda").exists()
    for path in release.this_release().hashes:
        assert (old / path).read_bytes() == (ROOT / path).read_bytes()
    graph = (old / "dvc.yaml").read_text()
    assert graph.replace(OWN_STAGE + SPARE_STAGE, "") == (ROOT / "dvc.yaml").read_text() != graph
    for name, line in {"requirements.txt": "seaborn==0.13.2\n", ".gitignore": "/drafts/\n"}.items():
        assert (old / name).read_text() == (ROOT / name).read_text() + line
    assert "Facilities" in (old / "README.md").read_text()
    params = (old / "params.yaml").read_text()
    assert "seed: 42  # the answer" in params
    assert "# false: descend on the raw columns" in params
    assert {s: {*keys} for s, keys in loads_yaml(params).items()} == {
        s: {*keys} for s, keys in SECTIONS.items()
    }
    assert loads_yaml(params)["gd"]["epochs"] == 40
    assert load(old).predict(rows).prediction.equals(before)

    once = files(old)
    assert "already has" in installed(old, "upgrade").stdout
    assert files(old) == once

    edit(old / "dvc.yaml", SPARE_STAGE, "")
    assert "upgrade" not in installed(old, "run").stderr
    assert (old / "data/count").read_text() == "8"
    commit(old)
    compared = installed(old, "compare", "HEAD~", "HEAD").stdout
    assert "No param differs" in compared
    assert "stale" not in compared
    assert "not paired" not in compared
    # Nothing of the old release's reports is left.
    outs = [
        o["path"]
        for s in loads_yaml((old / "dvc.lock").read_text())["stages"].values()
        for o in s["outs"]
    ]
    held = call(old, "git", "ls-files", "reports").stdout.split()
    assert [path for path in held if not path.startswith(tuple(outs))] == []

    for revision in ("main", "HEAD~", "main"):
        call(old, "git", "checkout", "-q", revision)
        call(old, "dvc", "checkout")
        assert (old / "data/raw/homes.csv").read_bytes() == BOSTON.read_bytes()

    call(old, "dvc", "remote", "add", "-d", "store", str(tmp_path / "store"))
    call(old, "dvc", "push")
    call(old, "dvc", "gc", "-wf")
    for store in (tmp_path / "store", old / ".dvc/cache"):
        assert BOSTON.read_bytes() in [f.read_bytes() for f in store.rglob("*") if f.is_file()]


@pytest.mark.parametrize(
    ("path", "more", "message"),
    [
        ("stages/lib/linear/gd.py", "# mine\n", "lose your edits to stages/lib/linear/gd.py"),
        (".dvc/plots/loss.json", "\n", "lose your edits to .dvc/plots/loss.json"),
        ("slopewise/__init__.py", "# mine\n", "lose your edits to slopewise/__init__.py"),
        ("dvc.yaml", "  twice:\n    cmd: x\n    outs: [reports/final]\n", "would not run"),
        ("dvc.yaml", "  eda:\n    cmd: again\n", "does not run as it is"),
        ("params.yaml", "mine:\n  key: 1\n", "unknown key 'mine'"),
    ],
)
def test_an_upgrade_that_cannot_be_whole_changes_nothing(old, path, more, message):
    (old / path).parent.mkdir(exist_ok=True)
    with (old / path).open("a") as file:
        file.write(more)
    before, folders = files(old), set(old.glob("*/"))
    with pytest.raises(UserError, match=message):
        upgrade(old)
    assert (files(old), set(old.glob("*/"))) == (before, folders)


@pytest.mark.parametrize("step", [1, 40, 150])
def test_a_full_disk_changes_nothing(old, monkeypatch, step):
    before, write, steps = files(old), Path.write_bytes, iter(range(1, 10**6))

    def write_or_fail(path, content):
        if next(steps) == step:
            raise OSError("No space left on device")
        return write(path, content)

    monkeypatch.setattr(Path, "write_bytes", write_or_fail)
    with pytest.raises(OSError, match="No space"):
        upgrade(old)
    assert files(old) == before


def test_a_killed_upgrade_is_finished_by_the_next(old, first, tmp_path):
    code = (
        "import itertools, os, pathlib; from slopewise.cli.upgrading import upgrade;"
        "rename, count = pathlib.Path.rename, itertools.count();"
        "pathlib.Path.rename = lambda *a: os._exit(9) if next(count) == 60 else rename(*a);"
        "upgrade(pathlib.Path.cwd())"
    )
    assert call(old, "python", "-P", "-c", code, check=False, PYTHONPATH=str(ROOT)).returncode == 9
    upgrade(old)
    upgrade(whole := shutil.copytree(first, tmp_path / "whole"))
    assert not (old / "stages/lib").exists()
    assert {f.relative_to(old): held for f, held in files(old).items()} == {
        f.relative_to(whole): held for f, held in files(whole).items()
    }


def test_a_later_project_is_upgraded_from_its_own_record(tmp_path, monkeypatch):
    """This release's project, under a next release that moves an output and drops a module."""
    create(project := tmp_path / "project", None, None, [])
    create(source := tmp_path / "next", None, None, [])
    (source / release.RECORD).unlink()
    (source / "slopewise/core/cluster.py").unlink()
    (source / "stages/added.py").write_text("# New.\n")
    edit(source / "dvc.yaml", "reports/index.html", "reports/page.html")
    (project / "reports").mkdir()
    (project / "reports/index.html").write_text("old")
    (project / "reports/mine.html").write_text("mine")
    monkeypatch.setattr(release, "PACKAGE", source / "slopewise")
    monkeypatch.setattr(release, "TEMPLATE", source)
    monkeypatch.setattr(release, "__version__", "1.10.0")

    assert "1.10.0 is installed" in release.behind_note(project)
    assert upgrade(project)[0] == f"Upgraded from slopewise {__version__} to 1.10.0."
    assert release.behind_note(project) is None
    assert (project / "stages/added.py").exists()
    assert not (project / "slopewise/core/cluster.py").exists()
    assert [file.name for file in (project / "reports").iterdir()] == ["mine.html"]
    monkeypatch.undo()
    with pytest.raises(UserError, match="newer than the installed"):
        upgrading.upgrade(project)


def test_the_first_releases_params_run_in_a_new_project(tmp_path):
    create(project := tmp_path / "project", None, None, [])
    shutil.copy(ROOT / "tests/released/params.yaml", project)
    installed(project, "run")
    scores = json.loads((project / "reports/metrics/ols.json").read_bytes())
    # As published for Boston with scikit-learn's split at seed 42.
    assert scores["test_r2"] == pytest.approx(0.6688, abs=1e-4)


def test_where_there_is_nothing_to_upgrade_from(tmp_path):
    with pytest.raises(UserError, match="own source"):
        upgrade(ROOT)
    create(project := tmp_path / "project", None, None, [])
    done = call(project, "python", "-m", "stages", "upgrade", check=False)
    assert (done.returncode, "own copy" in done.stderr) == (1, True)


def test_a_copy_starts_projects_without_its_users_own_files(tmp_path):
    create(project := tmp_path / "project", None, None, [])
    (project / "stages/count.py").write_text("# Mine.\n")
    (project / "dvc.yaml").write_text((project / "dvc.yaml").read_text() + OWN_STAGE)
    code = "from slopewise.cli.creating import *; create(Path('../second'), None, None, [])"
    call(project, "python", "-c", code)
    assert not (tmp_path / "second/stages/count.py").exists()
    assert (tmp_path / "second/dvc.yaml").read_text() == (ROOT / "dvc.yaml").read_text()
