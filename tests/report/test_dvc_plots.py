"""DVC's plots page, in Chromium."""

import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from conftest import BOSTON, commit

from benchmarks.projects import ROOT, call

from .conftest import in_project, visit

pytestmark = pytest.mark.xdist_group("browser")

VEGA = {"vega": "5.20.2", "vega-lite": "5.2.0", "vega-embed": "6.18.2"}
RELEASE = "c3d19a9"
# What a chart's marks of one type show, and the panel that each is in.
MARKS = """(div, type) => [...div.querySelectorAll(`.role-mark.mark-${type} > path`)].map(path => {
    const {datum, mark} = path.__data__;
    let panel = mark.group;
    while (panel.mark.group && !panel.mark.name?.endsWith("cell")) panel = panel.mark.group;
    return {...datum, place: [panel.mark.name, panel.x, panel.y].join()};
})"""


@pytest.fixture(scope="module")
def scripts(tmp_path_factory):
    """What the page would fetch from a CDN. Its charts are made SVG, which can be read."""
    if not (npm := shutil.which("npm")):
        pytest.skip("npm is not on the PATH")
    folder = tmp_path_factory.mktemp("vega")
    wanted = [f"{name}@{version}" for name, version in VEGA.items()]
    subprocess.run([npm, "pack", "--silent", *wanted], cwd=folder, check=True)
    for name, version in VEGA.items():
        shutil.unpack_archive(folder / f"{name}-{version}.tgz", folder / name)
    files = {name: folder / name / f"package/build/{name}.min.js" for name in VEGA}
    with files["vega-embed"].open("a") as file:
        file.write("""
            const embed = vegaEmbed, drawn = [];
            vegaEmbed = (id, spec) => drawn.push(embed(id, spec, {renderer: "svg"}));""")
    return files


@pytest.fixture
def plots(browser, scripts):
    def drawn(folder, *command):
        assert call(folder, "dvc", "plots", *command).stderr == ""
        page, faults = visit(browser, folder / "dvc_plots/index.html", scripts=scripts)
        page.evaluate("async () => { await Promise.all(drawn) }")
        assert faults == []
        return page

    return drawn


def chart(page, name):
    return page.locator(f"body > div#{name}, body > div[id$='_{name}']")


def marks(page, name, kind):
    return chart(page, name).evaluate(MARKS, kind)


def texts(page, name):
    return chart(page, name).locator("text").all_text_contents()


@pytest.fixture(scope="module")
def branches(tmp_path_factory):
    """Boston on `main`; `logged` drops the leading feature and fits the logarithm; and in the
    workspace, descent diverges, curves are off and the sweep has one alpha."""
    done = in_project(tmp_path_factory.mktemp("branches"), BOSTON, "MEDV")
    commit(done.folder)
    call(done.folder, "git", "checkout", "-qb", "logged")
    commit(done.again({"features.drop": ["LSTAT"], "features.log_target": True}).folder)
    bad = {"gd.learning_rate": 5, "curves.enabled": False, "sweep.alphas": [0.1]}
    return done.again({"features.drop": [], "features.log_target": False} | bad).folder


def test_a_diff_sets_like_beside_like(plots, branches):
    page = plots(branches, "diff", "main", "logged")
    panels = {}
    for line in marks(page, "curves", "line"):
        panels.setdefault(line["place"], []).append((line["term"], line["rev"]))
    assert len(panels) == 9
    for lines in panels.values():
        ((term, _), *_), revs = lines, ["main"]
        revs += ["logged"] * (term != "LSTAT")
        assert sorted(lines) == sorted((term, rev) for rev in revs)

    losses = marks(page, "loss_csv", "line")
    assert {(line["rev"], line["fitted"]) for line in losses} == {
        ("main", "MEDV"),
        ("logged", "log MEDV"),
    }
    assert len({line["place"] for line in losses}) == 2
    assert {"main: ols of MEDV", "logged: ols of log MEDV"} < set(texts(page, "coefficients"))
    assert "main: curves on MEDV" in texts(page, "predicted_csv")


def test_every_revision_shows_the_same_terms(plots, branches):
    page = plots(branches, "diff", "main", "logged")
    for name in ("ols_coefficients_csv", "sweep_coefficients_csv"):
        terms = {"main": set(), "logged": set()}
        for dot in marks(page, name, "symbol"):
            terms[dot["rev"]].add(dot["term"])
        # Twelve of Boston's thirteen are drawn, and the two revisions rank them differently.
        assert len(terms["main"] - {"intercept"}) == 12
        assert terms["main"] - terms["logged"] == {"LSTAT"}


def test_a_missing_model_is_said_where_its_chart_would_be(plots, branches):
    page = plots(branches, "show")
    assert "workspace: curves is switched off" in texts(page, "curves")
    assert "workspace: gd on MEDV, diverged" in texts(page, "loss_csv")
    assert "workspace: gd diverged" in texts(page, "models")
    assert len(marks(page, "sweep_scores_csv", "symbol")) == 3


def test_a_wild_score_is_drawn_at_the_edge_and_marked(plots, branches, tmp_path):
    folder = shutil.copytree(branches, tmp_path / "copy")
    rows = "fold,train_r2,valid_r2\n0,0.7,0.6\n1,0.7,-5000\n2,0.7,0.65\n"
    (folder / "reports/ols/folds.csv").write_text(rows)
    dots = marks(plots(folder, "show"), "folds_csv", "symbol")
    assert [dot["score"] for dot in dots if dot["drawn"] == "beyond the edge"] == [-5000]
    assert min(dot["shown"] for dot in dots) > -1


def test_the_page_is_short_on_ames(plots, ames):
    page = plots(ames.folder, "show")
    assert page.evaluate("document.documentElement.scrollHeight") <= 8 * 900
    assert "Neighborhood (24 of 28 levels)" in texts(page, "curves")


def test_text_stays_text(plots, odd):
    page = plots(odd.folder, "show")
    charts = page.locator("body > div[id]")
    assert charts.count() == 10
    assert page.locator("img, i, b").count() == 0
    for svg in charts.evaluate_all("divs => divs.map(div => div.innerHTML)"):
        assert "X-axis titled" in svg or "X-axis for" in svg
        assert "role-mark" in svg
    assert {"面积", "cost $ (in $)"} < set(texts(page, "curves"))


def test_a_commit_of_the_first_release_still_draws(plots, branches, tmp_path):
    if call(ROOT, "git", "cat-file", "-e", RELEASE, check=False).returncode:
        pytest.skip("this checkout lacks the history of 1.0.0")
    folder = shutil.copytree(branches, tmp_path / "copy")
    call(folder, "git", "fetch", "-q", str(ROOT), "HEAD")
    call(folder, "git", "branch", "old", RELEASE)
    page = plots(folder, "diff", "old", "main")
    for name in ("loss_csv", "ols_coefficients_csv", "folds_csv", "scores_csv", "residuals_csv"):
        assert {dot["rev"] for dot in marks(page, name, "symbol")} == {"old", "main"}, name
    assert len({line["place"] for line in marks(page, "loss_csv", "line")}) == 1


def test_a_table_too_wide_for_least_squares_says_so(plots, tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 30))).add_prefix("x")
    page = plots(in_project(tmp_path, table, "x0", {"curves.enabled": False}).folder, "show")
    said = "workspace: ols has too few rows for its terms"
    assert said in texts(page, "models")
    assert f"{said} in training" in texts(page, "coefficients")
