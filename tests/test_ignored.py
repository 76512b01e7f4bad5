"""What git may hold."""

import shutil
import subprocess

import pytest
import yaml

from benchmarks.projects import ROOT, call


@pytest.fixture(scope="module")
def ignored(tmp_path_factory):
    """The paths that a project's .gitignore hides, of those given."""
    folder = tmp_path_factory.mktemp("ignored")
    shutil.copy(ROOT / ".gitignore", folder)
    call(folder, "git", "init", "-q")
    command = ["git", "-c", "core.ignoreCase=false", "check-ignore", "-z", "--stdin"]

    def hidden(paths):
        done = subprocess.run(command, cwd=folder, input="\0".join(paths).encode(), stdout=-1)
        return done.stdout.decode().split("\0")[:-1]

    return hidden


def test_tables_are_ignored_wherever_they_lie(ignored):
    kinds = "csv tsv txt dat data xls xlsx xlsm xlsb ods parquet jsonl ndjson dta csv.gz csv.zip"
    paths = [
        f"{folder}房价.{spelled(kind)}"
        for folder in ("", "notes/", "data/", "reports/", "reports/fit/", "tests/")
        for kind in [*kinds.split(), "csv.bz2", "csv.xz", "csv.zst", "parquet.gzip"]
        for spelled in (str.lower, str.upper, str.title)
    ]
    paths += ["data/raw/no-suffix", "data/work/x.json", "reports/errors.csv", "reports/index.html"]
    assert ignored(paths) == paths


def test_reports_and_models_saved_from_python_are_ignored(ignored):
    paths = ["report.html", "房价.HTML", "model.json", "ols.json"]
    assert ignored([*paths, ".slopewise.json", "docs/page.html"]) == paths


def test_what_a_clone_needs_is_not_ignored(ignored):
    """A new file under `cache: false` in dvc.yaml needs its line in .gitignore."""
    stages = yaml.safe_load((ROOT / "dvc.yaml").read_bytes())["stages"].values()
    declared = [
        path
        for stage in stages
        for kind in ("outs", "metrics", "plots")
        for out in stage.get(kind, [])
        if isinstance(out, dict)
        for path, options in out.items()
        if options.get("cache") is False
    ]
    assert "reports/compare.json" in declared
    kept = ["data/boston.csv", "data/raw.dvc", "data/raw/a.csv.dvc", "requirements.txt"]
    assert ignored([*declared, *kept]) == []
