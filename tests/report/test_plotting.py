"""Figures in files, on the user's own axes, and in a notebook."""

import io
import sys
import warnings

import matplotlib
import nbformat
import numpy as np
import pytest
from conftest import BOSTON
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from nbclient import NotebookClient

import slopewise
from benchmarks.projects import ROOT, call
from slopewise.core.errors import UserError
from slopewise.plotting.notebook import CHINESE_FONTS
from slopewise.plotting.text import labels, width, wrapped

from .conftest import NAMES, odd_table


@pytest.fixture(scope="module")
def result():
    table = odd_table().iloc[:150, [0, 1, 5, 6, 7]]
    return slopewise.fit(table, "<i>价格", {"split": {"folds": 2}})


def test_a_few_figures_are_named_by_subject(boston):
    names = {file.name for file in (boston.folder / "reports/figures").iterdir()}
    subjects = ["checks", "curves", "eda", "errors", "gd", "ols", "pairs", "sweep"]
    assert names == {f"{subject}.svg" for subject in subjects}
    assert ">RM (r = 0.70)</text>" in boston.text("reports/figures/eda.svg")


def test_a_report_neither_takes_nor_changes_the_users_style(result, tmp_path):
    result.report(tmp_path / "plain.html")
    style = {"font.size": 30, "svg.fonttype": "path", "text.usetex": True, "axes.grid": True}
    with matplotlib.rc_context(style), warnings.catch_warnings():
        warnings.simplefilter("error")
        before = dict.copy(matplotlib.rcParams)
        result.report(tmp_path / "styled.html")
        assert dict.copy(matplotlib.rcParams) == before
    assert (tmp_path / "plain.html").read_bytes() == (tmp_path / "styled.html").read_bytes()


def test_the_stage_needs_no_pyplot_or_backend(boston, tmp_path):
    code = (
        "import sys; from pathlib import Path; from slopewise.project.project import Project;"
        "from slopewise.project.notes import load_study;"
        "from slopewise.report.page import make_report;"
        "page = make_report(load_study(Project(Path(sys.argv[1])))).page;"
        "Path(sys.argv[2]).write_bytes(page.encode());"
        "print({'matplotlib.pyplot', 'pandas', 'sklearn'} & set(sys.modules))"
    )
    arguments = str(boston.folder), str(tmp_path / "again.html")
    assert call(ROOT, sys.executable, "-c", code, *arguments).stdout == "set()\n"
    assert (tmp_path / "again.html").read_text("utf-8") == boston.text("reports/index.html")


def test_a_plot_goes_on_the_given_ax(result):
    ax = Figure().add_subplot()
    assert result.plot("residuals", ax) is ax
    (residuals,) = (line.get_ydata() for line in ax.lines if line.get_marker() == "o")
    assert np.abs(residuals).mean() == pytest.approx(result.metrics.loc["best", "test_mae"])

    x, effect = result.plot("面积", Figure().add_subplot()).lines[-1].get_data()
    # The table was made with x + x².
    assert np.corrcoef(effect, x + x**2)[0, 1] > 0.9


def test_every_plot_draws_users_text_without_a_warning(result):
    if not {font.name for font in fontManager.ttflist} & set(CHINESE_FONTS):
        pytest.skip("no Chinese font is installed")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        for name in ("importance", "lasso paths", "correlations", "<b>kind", NAMES[5]):
            result.plot(name, (figure := Figure(layout="tight")).add_subplot())
            figure.savefig(io.BytesIO(), format="png")


def test_an_unknown_plot_lists_the_known(result):
    with pytest.raises(UserError, match=r"no plot 'residual'. It has .*'residuals'.*'面积'"):
        result.plot("residual")


def test_a_report_never_replaces_the_table(tmp_path):
    odd_table().iloc[:40, [0, 7]].to_csv(table := tmp_path / "table.csv", index=False)
    result = slopewise.fit(table, "<i>价格", {"curves": {"enabled": False}})
    with pytest.raises(UserError, match="is the training table"):
        result.report(table)


def test_in_a_notebook(tmp_path):
    cells = [
        f"import sys; sys.path.insert(0, {str(ROOT)!r}); import slopewise",
        f"result = slopewise.fit({str(BOSTON)!r}, 'MEDV', {{'curves': {{'enabled': False}}}})",
        "result",
        "'matplotlib' in sys.modules",
        "result.plot('residuals');",
        "result.report('report.html')",
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    NotebookClient(notebook, resources={"metadata": {"path": str(tmp_path)}}).execute()
    _, _, (shown,), (imported,), (drawn,), () = (cell.outputs for cell in notebook.cells)
    for kind in ("text/html", "text/plain"):
        assert "Cross-validation chooses ols to predict MEDV" in shown.data[kind]
    assert imported.data["text/plain"] == "False"
    assert "image/png" in drawn.data
    assert "How far off?" in (tmp_path / "report.html").read_text("utf-8")


def test_labels_fit_their_room_and_differ():
    random = np.random.default_rng(0)
    for _ in range(100):
        name = "".join(random.choice(list("ab _面积W$"), random.integers(1, 200)))
        assert width(wrapped(name, 13)) <= 14.1
        if len(name) < 12:
            assert "".join(wrapped(name, 13).split()) == "".join(name.split())
        assert len(set(labels([f"{name}{end}{name}" for end in "xyz"], 13))) == 3
    assert width("面积") == 2
