import json
import re

import pytest
from conftest import BOSTON, contents

from benchmarks.projects import call, set_params
from slopewise import load
from slopewise.core.errors import UserError
from slopewise.core.params import MODELS

pytestmark = pytest.mark.xdist_group("repo")


def repro(folder):
    return re.findall(r"Running stage '(.*)'", call(folder, "dvc", "repro").stdout)


def test_only_what_changed_runs_again(project):
    before = contents(project)
    assert repro(project) == []
    set_params(project, {"gd.epochs": 50})
    assert repro(project) == ["train-gd", "error-analysis", "refit", "report"]
    set_params(project, {"gd.epochs": 500})
    assert set(repro(project)) <= {"error-analysis", "refit", "report"}
    assert contents(project) == before
    assert call(project, "git", "status", "--porcelain").stdout == ""
    assert (project / "data/boston.csv").read_bytes() == BOSTON.read_bytes()


def test_a_fresh_clone_shows_and_diffs(clone):
    shown = call(clone, "dvc", "metrics", "show")
    # The documented paths and keys, `status` among them, take this much; any other would add.
    assert max(len(line.rstrip()) for line in shown.stdout.splitlines()) <= 146
    assert (len(shown.stdout.strip().splitlines()), shown.stderr) == (2 + len(MODELS), "")
    diff = json.loads(call(clone, "dvc", "metrics", "diff", "main", "origin/no-b", "--json").stdout)
    r2 = diff["reports/metrics/ols.json"]["test_r2"]
    assert [r2["old"], r2["new"]] == pytest.approx([0.669, 0.689], abs=5e-4)
    plots = json.loads(call(clone, "dvc", "plots", "diff", "main", "origin/no-b", "--json").stdout)
    assert not plots.get("errors")
    losses = plots["data"]["reports/gd/loss.csv"][0]["content"]["data"]["values"]
    assert {point["rev"] for point in losses} == {"main", "origin/no-b"}
    effects = plots["data"]["curves"][0]["content"]["data"]["values"]
    assert {p["rev"] for p in effects if p.get("term") == "RM"} == {"main", "origin/no-b"}


def test_git_holds_no_rows(repo):
    held = call(repo, "git", "ls-files", "data", "reports").stdout.split()
    assert [path for path in held if path.startswith("data/")] == ["data/boston.csv"]
    assert not {"reports/errors.csv", "reports/index.html"} & set(held)
    assert not any(str(repo) in (repo / path).read_text("utf-8") for path in [*held, "dvc.lock"])


def test_an_experiment(project):
    identity = {
        f"GIT_{who}_{what}": "tests"
        for who in ("AUTHOR", "COMMITTER")
        for what in ("NAME", "EMAIL")
    }
    call(project, "dvc", "exp", "run", "-n", "brief", "-S", "gd.epochs=5", **identity)
    assert len((project / "reports/gd/loss.csv").read_text().splitlines()) == 6
    verdicts = call(project, "python", "-m", "stages", "compare", "main", "brief", "--json").stdout
    assert json.loads(verdicts)["gd"]["verdict"] == "worse"


def test_the_predict_stage(project):
    set_params(project, {"predict.files": {"2024": "data/boston.csv"}})
    assert repro(project) == ["predict@2024"]
    assert len((project / "data/predictions/2024.csv").read_text().splitlines()) == 507


def test_predict_refuses_another_branchs_models_and_the_training_table(project):
    def predict(*more):
        return call(project, "python", "-m", "stages", "predict", "new.csv", *more, check=False)

    (project / "new.csv").write_bytes(BOSTON.read_bytes())
    assert "would change the input" in predict("-o", "data/boston.csv").stderr
    call(project, "git", "checkout", "-q", "weak")
    assert "switch of branch" in predict().stderr
    with pytest.raises(UserError, match="switch of branch"):
        load(project)
    repro(project)
    assert predict().returncode == 0
