"""The report and DVC's plots page, in Chromium."""

import csv
import json
import re
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

from benchmarks.projects import call, make_project

pytestmark = pytest.mark.xdist_group("browser")

VEGA = {"vega": "5.20.2", "vega-lite": "5.2.0", "vega-embed": "6.18.2"}
MARKUP = "</script><img src=x onerror=alert(1)>"
NAMES = ["面积", "cost $ (in $)", MARKUP, "=1+1", "{{ 7 * 7 }}\x1b[31m"]


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="module")
def scripts(tmp_path_factory):
    """What the plots page would fetch from a CDN."""
    if not (npm := shutil.which("npm")):
        pytest.skip("npm is not on the PATH")
    folder = tmp_path_factory.mktemp("vega")
    wanted = [f"{name}@{version}" for name, version in VEGA.items()]
    subprocess.run([npm, "pack", "--silent", *wanted], cwd=folder, check=True)
    for name, version in VEGA.items():
        shutil.unpack_archive(folder / f"{name}-{version}.tgz", folder / name)
    return {name: folder / name / f"package/build/{name}.min.js" for name in VEGA}


@pytest.fixture(scope="module")
def odd(tmp_path_factory):
    """A run under DVC, with markup and formulas for names and levels. And what it printed."""
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(300, 5)), columns=NAMES)
    level = random.integers(4, size=300)
    table["<b>kind"] = np.array(["!", "<!--<script>", "@SUM(A1)", "]]>&lt;"])[level]
    table["<i>价格"] = (
        table[NAMES].sum(axis=1) + level + table["面积"] ** 2 + random.normal(size=300)
    )
    settings = {"data.path": "data/odd.csv", "data.target": "<i>价格"}
    folder = make_project(tmp_path_factory.mktemp("odd"), settings)
    table.to_csv(folder / "data/odd.csv", index=False)
    return folder, call(folder, "dvc", "repro").stdout


def visit(browser, file, width=1200, scripts=None):
    """The page, and every complaint, dialog or request that it should not have made."""
    page, faults = browser.new_page(viewport={"width": width, "height": 900}), []

    def answer(route):
        name = route.request.url.rsplit("/", 1)[-1].split("@")[0]
        if scripts and name in scripts:
            return route.fulfill(path=scripts[name])
        faults.append(route.request.url)
        return route.abort()

    page.route(lambda url: not url.startswith("file:"), answer)
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.goto(file.as_uri())
    return page, faults


CLIPPED = """[...document.querySelectorAll("svg text")].filter(text => {
    const a = text.getBoundingClientRect(), b = text.closest("svg").getBoundingClientRect();
    return a.width && (a.left < b.left - 1 || a.right > b.right + 1 || a.bottom > b.bottom + 1);
}).map(text => text.textContent)"""


def test_the_report_leads_with_its_conclusion(browser, boston):
    page, faults = visit(browser, boston.folder / "reports/index.html")
    text = page.inner_text("body")
    assert text.index("one more RM goes with +4.44 MEDV, 95% interval") < text.index(
        "rows were read"
    )
    assert page.locator("svg").count() == len(list(boston.folder.glob("reports/figures/*/*.svg")))
    assert page.evaluate(CLIPPED) == faults == []


@pytest.mark.parametrize(
    ("file", "target", "encoding"),
    [("ames.txt", "SalePrice", "utf-8"), ("beijing_rent_gbk.csv", "价格(元/月)", "gbk")],
)
def test_the_report_fits_a_phone(browser, run, shared, file, target, encoding):
    done = run(shared / file, target, {"data.encoding": encoding, "curves.enabled": True})
    page, faults = visit(browser, done.folder / "reports/index.html", 360)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.evaluate(CLIPPED) == faults == []
    assert str(shared) not in page.content()


def test_text_stays_text(browser, odd):
    folder, printed = odd
    page, faults = visit(browser, folder / "reports/index.html")
    assert page.locator("img, script, i").count() == 0
    assert all(
        name in page.inner_text("body") for name in [*NAMES[:4], "{{ 7 * 7 }}", "<!--<script>"]
    )
    md5 = call(
        folder,
        "python",
        "-c",
        "import hashlib; print(hashlib.md5(open('data/odd.csv', 'rb').read()).hexdigest())",
    )
    assert md5.stdout.strip() in page.inner_text("body")
    assert faults == []
    assert "\x1b" not in printed
    drawn = {
        text
        for f in folder.glob("reports/**/*.svg")
        for text in ElementTree.parse(f).getroot().itertext()
    }
    assert {"面积", "cost $ (in $)"} < drawn
    for file in ("errors.csv", "ols/coefficients.csv"):
        with (folder / "reports" / file).open(encoding="utf-8-sig", newline="") as lines:
            cells = {cell for row in csv.reader(lines) for cell in row}
        assert "'=1+1" in cells
        assert not [cell for cell in cells if cell.startswith(("=", "@"))]


def test_dvc_draws_every_plot(browser, scripts, odd):
    call(odd[0], "dvc", "plots", "show")
    page, faults = visit(browser, odd[0] / "dvc_plots/index.html", scripts=scripts)
    page.wait_for_function("document.querySelectorAll('.vega-embed .marks').length == 6")
    figures = len(list(odd[0].glob("reports/figures/*/*.svg")))
    assert page.evaluate("[...document.images].map(i => i.naturalWidth > 0)") == [True] * figures
    html = (odd[0] / "dvc_plots/index.html").read_text("utf-8")
    draw = "async spec => (await vegaEmbed(document.createElement('div'), spec)).view.toSVG()"
    specs = re.findall(r"var spec = (.*);\s+vegaEmbed\('#\w+_(\w+)_csv'", html)
    charts = {name: page.evaluate(draw, json.loads(spec)) for spec, name in specs}
    for chart in charts.values():
        assert "X-axis titled" in chart
        assert "Y-axis titled" in chart
        assert "role-mark" in chart
    assert "X-axis titled 'alpha' for a log scale" in charts["scores"]
    assert "mark-line" in charts["predicted"]
    assert faults == []
