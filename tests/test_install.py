"""The wheel, `slopewise new` and the README's commands, away from the checkout."""

import json
import os
import re
import shlex
import shutil
import site
import subprocess
import sys
import venv
import zipfile
from pathlib import Path

import pytest
from conftest import BOSTON, commit

from benchmarks.projects import ROOT, call
from slopewise.cli.editing import read_setting
from slopewise.core.errors import UserError
from slopewise.core.params import params_text, parse_params

pytestmark = pytest.mark.xdist_group("install")
BIN = "Scripts" if os.name == "nt" else "bin"


@pytest.fixture(scope="module")
def download(tmp_path_factory):
    """The project's files with no .git, as in a ZIP."""
    made = shutil.ignore_patterns(
        ".git", ".venv", ".*_cache", "__pycache__", "cache", "tmp", "work"
    )
    return shutil.copytree(ROOT, tmp_path_factory.mktemp("zip") / "slopewise", ignore=made)


def install(folder, what):
    """A new environment with `what` in it. It borrows this one's libraries, to be quick."""
    venv.create(folder)
    python = folder / BIN / "python"
    where = [python, "-c", "import site; print(site.getsitepackages()[-1])"]
    packages = Path(subprocess.check_output(where, text=True).strip())
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    subprocess.run([python, "-m", "pip", "install", "-q", "--no-deps", what], check=True)
    return folder / BIN / "slopewise"


@pytest.fixture(scope="module")
def wheel(download, tmp_path_factory):
    out = tmp_path_factory.mktemp("dist")
    call(download, "python", "-m", "build", "--wheel", "-o", str(out))
    return next(out.iterdir())


@pytest.fixture(scope="module")
def slopewise(wheel, tmp_path_factory):
    return install(tmp_path_factory.mktemp("environment"), str(wheel))


def as_newcomer(folder, *command, code=0):
    """With no environment active, no git identity and an ASCII locale."""
    env = {"PATH": os.defpath, "HOME": str(folder), "GIT_CONFIG_NOSYSTEM": "1", "LC_ALL": "C"}
    env |= {"PYTHONCOERCECLOCALE": "0"}
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, encoding="utf-8")
    assert done.returncode == code, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done


def fits_in_python(slopewise, folder):
    code = """
import numpy, pandas, slopewise
x = pandas.DataFrame({"x": numpy.random.default_rng(0).uniform(0, 9, 200)})
y = 1 + 2 * x.x + numpy.random.default_rng(1).normal(0, 0.01, 200)
print(slopewise.__file__)
print(slopewise.fit(x.assign(y=y), "y").predict(pandas.DataFrame({"x": [4]})).prediction[0])
print(slopewise.CurvesRegressor().fit(x, y).predict(pandas.DataFrame({"x": [4]}))[0])
"""
    printed = as_newcomer(folder, slopewise.with_name("python"), "-c", code).stdout
    file, *predictions = printed.splitlines()
    assert Path(file).is_relative_to(slopewise.parents[1])
    assert list(map(float, predictions)) == pytest.approx([9, 9], abs=0.05)


def test_the_wheel_holds_one_package(wheel):
    names = zipfile.ZipFile(wheel).namelist()
    assert {name.split("/")[0] for name in names if ".dist-info" not in name} == {"slopewise"}
    assert "slopewise/cli/release-1.0.0.json" in names
    assert sum(name.endswith(".py") for name in names) == len(
        [*ROOT.glob("stages/*.py"), *ROOT.glob("slopewise/**/*.py")]
    )


def test_a_failed_start_is_mended_and_then_predicts(slopewise, tmp_path):
    (tmp_path / "房价 表.csv").write_text(BOSTON.read_text().replace("MEDV", "价格"), "gbk")
    folder = tmp_path / "我的 项目"
    start = [slopewise, "new", folder.name, "--data", "房价 表.csv", "--target", "价格"]
    assert "data.encoding" in as_newcomer(tmp_path, *start, "--set", "gd.epochs=9", code=1).stderr
    assert "already has files" in as_newcomer(tmp_path, *start, code=1).stderr

    params = (folder / "params.yaml").read_text("utf-8")
    assert "# the column to predict" in params
    (folder / "params.yaml").write_text(params.replace("utf-8", "gbk"), "utf-8")
    assert "reports/index.html" in as_newcomer(folder / "data", slopewise, "run").stdout
    assert len((folder / "reports/gd/loss.csv").read_text().splitlines()) == 10
    commit(folder)
    assert call(folder, "git", "ls-files", "data").stdout == "data/.gitignore\ndata/raw.dvc\n"
    assert "up to date" in call(folder, "dvc", "repro").stdout
    assert "index.html" in call(folder, "dvc", "plots", "show").stdout

    as_newcomer(folder, slopewise, "predict", "../房价 表.csv", "-o", "out.csv", "--model", "ols")
    lines = (folder / "out.csv").read_text("utf-8").splitlines()
    assert len(lines) == 507
    code = (
        "import pandas, slopewise; first = pandas.read_csv('out.csv').iloc[:1, :13];"
        "print(slopewise.load('.', 'ols').predict(first).prediction[0])"
    )
    in_python = as_newcomer(folder, slopewise.with_name("python"), "-c", code).stdout
    assert float(in_python) == pytest.approx(float(lines[1].split(",")[14].strip('"')))


def test_from_a_git_url(download, tmp_path):
    source = shutil.copytree(download, tmp_path / "source")
    call(source, "git", "init", "-q")
    commit(source)
    slopewise = install(tmp_path / "environment", f"git+{source.as_uri()}")
    assert re.fullmatch(
        r"slopewise \d+\.\d+\.\d+\n", as_newcomer(tmp_path, slopewise, "--version").stdout
    )
    as_newcomer(tmp_path, slopewise, "walk", code=2)
    assert "in no project" in as_newcomer(tmp_path, slopewise, "run", code=1).stderr
    printed = as_newcomer(tmp_path, slopewise, "new", "波士顿 房价").stdout
    assert printed.endswith(f"{tmp_path / '波士顿 房价/reports/index.html'}\n")
    assert call(tmp_path / "波士顿 房价", "git", "status", "--porcelain").stdout == ""
    assert call(tmp_path / "波士顿 房价", "dvc", "metrics", "diff").stdout.strip() == ""
    fits_in_python(slopewise, tmp_path)


def test_from_a_wheel_python_fits(slopewise, tmp_path):
    fits_in_python(slopewise, tmp_path)


@pytest.mark.skipif(os.name == "nt", reason="the README's commands are for a POSIX shell")
def test_the_readmes_commands_in_a_download(download, slopewise, tmp_path):
    folder = shutil.copytree(download, tmp_path / "slopewise")
    (folder / "params.yaml").write_text(params_text(), "utf-8")
    # Installing is tested above, and `make test` is what is running.
    (folder / ".venv").mkdir()
    (folder / ".venv/bin").symlink_to(Path(sys.executable).parent)
    (folder / ".venv/lib").symlink_to(Path(sys.prefix) / "lib")
    shutil.copy(Path(sys.prefix) / "pyvenv.cfg", folder / ".venv")
    shutil.copyfile(folder / "requirements.txt", folder / ".venv/requirements.txt")
    for name in ("homes.csv", "new-homes.csv"):
        (folder / name).write_text(BOSTON.read_text().replace("MEDV", "price"))
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.DOTALL)
    lines = [line for block in blocks for line in block.splitlines()]
    lines = [line for line in lines if not line.startswith(("make test", "pip install"))]
    lines.insert(1, "git add --all && git commit -qm Download")
    identity = [
        f"export GIT_{who}_{what}=tests"
        for who in ("AUTHOR", "COMMITTER")
        for what in ("NAME", "EMAIL")
    ]
    script = [
        "set -e",
        f"export PATH={shlex.quote(str(slopewise.parent))}:$PATH",
        *identity,
        *lines,
    ]
    printed = as_newcomer(folder, "bash", "-c", "\n".join(script)).stdout
    assert re.search(r"ols.json +test_r2 +0.66876 +0.689", printed)
    assert re.search(r"\nols .* cannot tell", printed)
    assert len(next(tmp_path.rglob("predictions.csv")).read_text().splitlines()) == 507
    assert json.loads((folder / "reports/metrics/best.json").read_bytes())["model"] == "curves"


@pytest.mark.parametrize(
    ("assignment", "value"),
    [
        ("data.sheet=2024-01-01", "2024-01-01"),
        ("data.separator=,", ","),
        ("data.decimal=,", ","),
        ("split.group=No # 1: a", "No # 1: a"),
        ("split.time=null", None),
        ("features.drop=[No, 面积]", ("No", "面积")),
        ("features.drop=B", ("B",)),
        ("features.interactions=[[a, b]]", (("a", "b"),)),
        ("sweep.alphas=[1e-5, 2]", (1e-5, 2)),
        ("gd.learning_rate=auto", None),
        ("curves.enabled=false", False),
    ],
)
def test_set_changes_one_line(assignment, value):
    before = params_text()
    after = params_text(dict([read_setting(assignment)]))
    section, key = assignment.split("=")[0].split(".")
    assert getattr(getattr(parse_params(after), section), key) == value
    assert len(set(before.splitlines()) - set(after.splitlines())) <= 1
    assert after.count("  # ") == before.count("  # ")


@pytest.mark.parametrize("assignment", ["epochs=5", "gd.epoch=5", "gd.epochs=-1"])
def test_a_bad_set(assignment):
    with pytest.raises(UserError, match="epoch"):
        read_setting(assignment)
