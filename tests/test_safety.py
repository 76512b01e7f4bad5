"""A project loses no table, and gives no old model's predictions as new."""

import os
import shutil

import pandas as pd
import pytest
from conftest import BOSTON, commit
from test_upgrade import edit, installed

from benchmarks.projects import call
from slopewise import load
from slopewise.core.errors import UserError
from slopewise.project import models
from slopewise.project.revisions import Commit, Workspace
from slopewise.project.staleness import changes_since_run

pytestmark = pytest.mark.xdist_group("safety")
TABLE = "data/raw/homes.csv"
IDENTITY = {f"GIT_{a}_{b}": "tests" for a in ("AUTHOR", "COMMITTER") for b in ("NAME", "EMAIL")}


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """What `slopewise new` made and printed, to copy and not to change."""
    folder = tmp_path_factory.mktemp("made")
    shutil.copy(BOSTON, folder / "homes.csv")
    start = ["new", "project", "--data", "homes.csv", "--target", "MEDV"]
    done = installed(folder, *start, "--set", "curves.enabled=false", "gd.epochs=20")
    return folder / "project", done.stdout + done.stderr


@pytest.fixture
def mine(made, tmp_path):
    shutil.copy(BOSTON, tmp_path / "new.csv")
    return shutil.copytree(made[0], tmp_path / "project")


def test_a_run_ends_with_our_summary(made, mine):
    for chatter in ("dvc push", "git add", "Updating lock", "autostage"):
        assert chatter not in made[1]
    assert "Running stage 'ingest'" in made[1]
    assert installed(mine, "run").stdout.splitlines() == [
        "Nothing has changed since the last run.",
        "Report: reports/index.html",
    ]
    edit(mine / "params.yaml", "files: {}", "files: {june: ../new.csv}")
    edit(mine / "params.yaml", "worst: 10", "worst: 3")
    *_, report, predictions = filter(None, installed(mine, "run").stdout.splitlines())
    assert report.startswith("Report: reports/index.html")
    assert predictions == "Predictions: data/predictions/june.csv"


def test_an_old_table_comes_back(mine):
    assert call(mine, "git", "status", "--porcelain").stdout == ""
    assert call(mine, "git", "ls-files", "data").stdout.split() == [
        "data/.gitignore",
        "data/raw.dvc",
    ]
    pd.read_csv(BOSTON)[:300].to_csv(mine / TABLE, index=False)
    installed(mine, "run", "ingest")
    commit(mine)
    call(mine, "git", "checkout", "-q", "HEAD~")
    call(mine, "dvc", "checkout")
    assert (mine / TABLE).read_bytes() == BOSTON.read_bytes()
    call(mine, "dvc", "exp", "run", "--temp", "-S", "data.missing=[0.00632]", "ingest", **IDENTITY)
    shutil.rmtree(mine / "data/raw")
    assert "put a copy at data.path" in installed(mine, "run", check=False).stderr


def test_predict_never_replaces_a_training_table(mine, tmp_path):
    kept = shutil.copy(mine / "data/work/models/ols.json", tmp_path / "kept.json")
    os.link(mine / TABLE, tmp_path / "linked.csv")
    shutil.copy(BOSTON, tmp_path / "outside.csv")
    # Not the model's own table, so that only its place can save it.
    (mine / "data/raw/earlier.csv").write_text("a,b\n1,2\n")
    for start, out in [
        (mine, TABLE),
        (tmp_path, f"project/{TABLE}"),
        (tmp_path, "project/data/raw/earlier.csv"),
        (tmp_path, "linked.csv"),
        (tmp_path, "outside.csv"),
    ]:
        before = (start / out).read_bytes()
        given = ["predict", str(tmp_path / "new.csv"), "--model", str(kept), "-o", out]
        assert "would change the input" in installed(start, *given, check=False).stderr
        assert (start / out).read_bytes() == before
    for _ in range(2):
        installed(mine, "predict", "../new.csv", "-o", "predictions.csv")
    assert call(mine, "git", "status", "--porcelain").stdout == ""


@pytest.mark.parametrize(
    ("old", "new", "refused"),
    [
        ('"MEDV"', "RM", ["best", "ols", "gd"]),
        ("degree: 1", "degree: 2", ["best", "ols", "gd"]),
        ("coverage: 0.9", "coverage: 0.5", ["best", "ols", "gd"]),
        ("epochs: 20", "epochs: 30", ["best", "gd"]),
        ("worst: 10", "worst: 3", []),
        ("model: best", "model: ridge", []),
        ("seed: 42", "seed: null", []),
    ],
)
def test_a_model_of_other_params_is_refused(mine, old, new, refused):
    edit(mine / "params.yaml", old, new)
    for name in ("best", "ols", "gd"):
        if name in refused:
            with pytest.raises(UserError, match=f"fitted before .*{new.split(':')[0]}"):
                load(mine, name)
        else:
            assert len(load(mine, name).predict(pd.read_csv(BOSTON))) == 506
    load(mine / "data/work/models/best.json")


@pytest.mark.parametrize(
    ("old", "new", "last"), [('"MEDV"', "RM", "ingest"), ("degree: 1", "degree: 2", "split-scale")]
)
def test_so_it_is_after_a_run_that_stopped_half_way(mine, old, new, last):
    edit(mine / "params.yaml", old, new)
    installed(mine, "run", last)
    done = installed(mine, "predict", "../new.csv", check=False)
    assert (done.returncode, done.stdout) == (1, "")
    assert "Run `slopewise run`" in done.stderr


@pytest.mark.parametrize("quick_to_hash", [0, 10**9])
def test_a_model_of_an_earlier_table_predicts_and_says_so(mine, monkeypatch, quick_to_hash):
    monkeypatch.setattr(models, "_QUICK_TO_HASH", quick_to_hash)
    assert models.check_model(mine, "best") is None
    edit(mine / TABLE, "0.00632", "0.00633")
    with pytest.warns(UserWarning, match=f"{TABLE} has changed"):
        load(mine)
    done = installed(mine, "predict", "../new.csv")
    assert (len(done.stdout.splitlines()), f"{TABLE} has changed" in done.stderr) == (507, True)


def test_a_lock_that_is_cut_anywhere_gives_a_clear_message(mine):
    whole = (mine / "dvc.lock").read_bytes()
    for length in range(0, min(map(whole.index, (b"work/models", b"compare.json"))), 211):
        (mine / "dvc.lock").write_bytes(whole[:length])
        with pytest.raises(UserError, match=r"dvc\.lock"):
            load(mine)
        try:
            assert changes_since_run(Workspace(mine)) == ["dvc.lock"]
        except UserError as error:
            assert "damaged" in str(error)
    # A hash that is cut short may look like a number that is none.
    (mine / "dvc.lock").write_bytes(whole[: whole.index(b"md5: ")] + b"md5: 08")
    with pytest.raises(UserError, match="damaged"):
        load(mine)
    for word in (b"cmd:", b"md5"):
        (mine / "dvc.lock").write_bytes(whole[: whole.index(word) + 2])
        assert "dvc.lock in the workspace is damaged" in installed(mine, "run", check=False).stderr


def test_load_leaves_dvc_unimported(mine):
    """Importing DVC replaces the process's standard streams."""
    code = "import slopewise, sys; slopewise.load('.'); print('dvc' in sys.modules)"
    assert call(mine, "python", "-c", code).stdout == "False\n"


@pytest.mark.skipif(os.name == "nt", reason="the signal is POSIX's")
def test_ctrl_c_in_a_stage_that_is_still_importing(mine):
    edit(mine / "stages/ingest.py", "def main(", "raise KeyboardInterrupt\ndef main(")
    done = installed(mine, "run", check=False)
    assert (done.returncode, "interrupted" in done.stderr) == (130, True)


def test_an_unquoted_date_is_named(mine):
    edit(mine / "params.yaml", "missing: []", "missing: [1900-01-01]")
    assert "data.missing has a date" in installed(mine, "run", check=False).stderr


def test_a_monorepo_that_git_distrusts(mine, tmp_path, monkeypatch):
    shutil.move(mine / ".git", tmp_path / ".git")
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    for command in (["run"], ["compare", "HEAD"]):
        assert "dubious ownership" in installed(mine, *command, check=False).stderr
    assert not (mine / ".git").exists()


@pytest.mark.parametrize("attributes", ["* -text\n", "* text=auto eol=lf\n"])
def test_staleness_is_dvcs(tmp_path, attributes):
    """The second attributes are release 1.0.0's, under which git stores other line ends."""
    graph = "stages:\n  score:\n    cmd: echo 1 > reports/compare.json\n    deps: [t.csv, a/code]\n"
    for name, text in {
        "dvc.yaml": graph
        + "    params: [gd, split.seed]\n    outs:\n    - reports/compare.json: {cache: false}\n",
        "params.yaml": "gd: {rate: 1e-5, names: [No, 010, 'on', 1:30]}\nsplit: {seed: 1, other: 2}",
        ".gitattributes": attributes,
        "t.csv": "x,y\r\n1,2\r\n",
        "reports/.keep": "",
        "a/.dvcignore": "!kept.bak\n",
        **dict.fromkeys(
            ["a/code/fit.py", "a/code/old.bak", "a/code/kept.bak", "a/code/x/y"], "1\n"
        ),
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(text.encode())
    call(tmp_path, "git", "init", "-q")
    shutil.copytree(
        BOSTON.parents[1] / ".dvc", tmp_path / ".dvc", ignore=lambda *_: ["cache", "tmp"]
    )

    def agreed():
        changed = changes_since_run(Workspace(tmp_path))
        assert bool(changed) == bool(call(tmp_path, "dvc", "status", "-q", check=False).returncode)
        commit(tmp_path)
        assert changes_since_run(Commit(tmp_path, "HEAD")) == changed
        return changed

    call(tmp_path, "dvc", "repro")
    assert agreed() == []
    (tmp_path / ".dvcignore").write_text("*.bak\nx/\n")
    assert agreed() == ["a/code"]
    call(tmp_path, "dvc", "repro")
    edit(tmp_path / "params.yaml", "other: 2", "other: 3")
    assert agreed() == []
    (tmp_path / "t.csv").write_bytes(b"x,y\r\n1,3\r\n")
    (tmp_path / "a/code/kept.bak").write_text("2\n")
    assert sorted(agreed()) == ["a/code", "t.csv"]
    assert changes_since_run(Commit(tmp_path, "HEAD~")) == []
