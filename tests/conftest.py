import contextlib
import importlib
import io
import json
import shutil
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
import pytest

from benchmarks.projects import ROOT, STAGES, call, make_project, set_params
from slopewise.core.table import Folder
from slopewise.project.project import Project

SHARED = ROOT.parent / "shared" / "data"
BOSTON = ROOT / "data" / "boston.csv"


def recut(folder, rows):
    """Cut the typed table into parts of that many rows, as a large table would be."""
    table = pq.read_table(parts := folder / "data/work/table")
    store = Folder(parts)
    store.collect(store.put(str(at), table.slice(at, rows)) for at in range(0, len(table), rows))


class Run:
    """The stages, run in this process in a scratch folder, and readers for what they wrote."""

    part_rows = None

    def __init__(self, folder, table, target, settings=None, stages=STAGES):
        """`table` is a path or a frame. Curves are off unless `settings` turn them on."""
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        if isinstance(table, pd.DataFrame):
            table.to_csv(self.folder / "table.csv", index=False)
            table = "table.csv"
        given = {"data.path": table, "data.target": target, "curves.enabled": False}
        self.again(given | (settings or {}), stages)

    def again(self, settings, stages=STAGES):
        set_params(self.folder, settings)
        if "ingest" in stages:
            for made in ("data/work", "reports"):
                shutil.rmtree(self.folder / made, ignore_errors=True)
        with contextlib.chdir(self.folder), contextlib.redirect_stdout(io.StringIO()) as out:
            for stage in stages:
                importlib.import_module(f"stages.{stage}").main(Project())
                if stage == "ingest" and self.part_rows:
                    recut(self.folder, self.part_rows)
        self.printed = out.getvalue()
        return self

    def text(self, path):
        return (self.folder / path).read_text(encoding="utf-8")

    def json(self, path):
        return json.loads(self.text(path))

    def csv(self, path):
        return pd.read_csv(self.folder / "reports" / path)

    def rows(self, side):
        """`table`, `train` or `test`."""
        return pd.read_parquet(self.folder / "data/work" / side)

    def metrics(self, model):
        return self.json(f"reports/metrics/{model}.json")

    def notes(self, stage):
        return self.json(f"data/work/notes/{stage}.json")

    def findings(self, kind):
        """From whichever stages have run."""
        stages = (file.stem for file in sorted((self.folder / "data/work/notes").iterdir()))
        return [f for stage in stages for f in self.notes(stage)["findings"] if f["kind"] == kind]

    @property
    def coefficients(self):
        return self.csv("ols/coefficients.csv").set_index("term")


@pytest.fixture
def run(tmp_path_factory):
    """run(table, target, settings, stages), each call in a new folder."""
    return lambda *args, **kwargs: Run(tmp_path_factory.mktemp("run"), *args, **kwargs)


@pytest.fixture
def small_parts(monkeypatch):
    monkeypatch.setattr(Run, "part_rows", 97)


@pytest.fixture(scope="session")
def boston(tmp_path_factory):
    """A finished default run, to read and not to change."""
    return Run(tmp_path_factory.mktemp("boston"), BOSTON, "MEDV", {"curves.enabled": True})


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("the real tables in ../shared/data are absent")
    return SHARED


def commit(folder, message="Results"):
    call(folder, "git", "add", "--all")
    call(folder, "git", "-c", "user.name=tests", "-c", "user.email=", "commit", "-qm", message)


@pytest.fixture(scope="session")
def repo(tmp_path_factory):
    """Boston under real DVC, to copy and not to change: `main`, `no-b` and `weak`, each run."""
    folder = make_project(tmp_path_factory.mktemp("repo"))
    for branch, drop in (("main", []), ("no-b", ["B"]), ("weak", ["LSTAT", "RM"])):
        if drop:
            call(folder, "git", "checkout", "-qb", branch, "main")
        set_params(folder, {"features.drop": drop})
        call(folder, "dvc", "repro")
        commit(folder)
    call(folder, "git", "checkout", "-q", "main")
    call(folder, "dvc", "repro")
    return folder


@pytest.fixture
def project(repo, tmp_path):
    return shutil.copytree(repo, tmp_path / "project")


@pytest.fixture
def clone(repo, tmp_path):
    """With no DVC cache and no work files."""
    call(tmp_path, "git", "clone", "-q", str(repo), "clone")
    return tmp_path / "clone"


def contents(folder):
    """Every byte that the stages wrote, by path."""
    files = (file for made in ("data/work", "reports") for file in (folder / made).rglob("*"))
    return {file.relative_to(folder): file.read_bytes() for file in files if file.is_file()}
