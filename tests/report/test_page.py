"""The report, in Chromium: on a screen, on a phone and on paper."""

import csv
import hashlib
import re
import shutil
import subprocess
from xml.etree import ElementTree

import pandas as pd
import pytest
from conftest import BOSTON

from .conftest import LEVELS, NAMES, visit

pytestmark = pytest.mark.xdist_group("browser")

QUESTIONS = ["which", "how-far", "what-drives", "distrust"]
CLIPPED = """[...document.querySelectorAll("svg text")].filter(text => {
    const a = text.getBoundingClientRect(), b = text.closest("svg").getBoundingClientRect();
    return a.width && (a.left < b.left - 1 || a.right > b.right + 1 || a.bottom > b.bottom + 1
        || a.top < b.top - 1);
}).map(text => text.textContent)"""
# Lines of a label are set close, so only the middles of their boxes count.
OVERLAPPING = """[...document.querySelectorAll("svg")].flatMap(svg => {
    const texts = [...svg.querySelectorAll("text")]
        .map(t => [t.textContent, t.getBoundingClientRect()]);
    return texts.flatMap(([one, a], at) => texts.slice(0, at).filter(([, b]) =>
        Math.min(a.right, b.right) - Math.max(a.left, b.left) > 5
        && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 6).map(([two]) => [one, two]));
})"""
# By axis: its ticks' labels, each with its lines joined.
TICKS = """[...document.querySelectorAll("svg > g > g > g")].map(axis =>
    [...axis.querySelectorAll(":scope > g > g:has(> text)")].map(label => label.textContent))"""


def report(done):
    return done.folder / "reports/index.html"


def numbers(text):
    return [float(n.replace(",", "")) for n in re.findall(r"[-+]?\d[\d,]*(?:\.\d+)?", text)]


def assert_legible(page):
    assert page.evaluate(CLIPPED) == page.evaluate(OVERLAPPING) == []
    axes = [labels for labels in page.evaluate(TICKS) if labels]
    assert len(axes) >= 1.9 * page.locator("svg").count()
    assert [labels for labels in axes if len(set(labels)) < len(labels)] == []


def test_the_first_screen_answers_four_questions(browser, boston):
    page, faults = visit(browser, report(boston))
    for question in QUESTIONS:
        box = page.locator(f"#{question}").bounding_box()
        assert box["y"] + box["height"] < 900
    terms = boston.notes("curves")["terms"]
    pairs = sum(len(term["margins"]) == 2 for term in terms)
    said = page.inner_text("#which")
    assert numbers(said) == [len(terms) - pairs, pairs]
    assert ("a product of" in said) == (boston.notes("curves")["link"] == "log")
    assert "capped-target" in page.inner_text("#distrust")
    # A finding says that these two cannot be told apart.
    assert not re.search("more (RAD|TAX)", page.inner_text("#what-drives"))
    assert_legible(page)
    assert faults == []


def test_each_figure_in_a_sentence_is_the_files(browser, boston):
    page, _ = visit(browser, report(boston))
    rows, error, _, low, high, constant = numbers(page.inner_text("#how-far b"))
    errors = boston.csv("errors.csv")
    assert rows == len(errors)
    assert error == pytest.approx(boston.metrics("best")["test_mae"], rel=5e-3)
    assert constant == pytest.approx(boston.metrics("baseline")["test_mae"], rel=5e-3)
    assert high - low == pytest.approx(4 * errors.abs_error.sem(), rel=0.35)
    said = page.inner_text("#how-far")
    assert f"hold {errors.actual.between(errors.lower, errors.upper).mean():.0%}" in said
    percent = 100 * (errors.abs_error / errors.actual).median()
    assert f"within {percent:.1f}% of the truth" in said

    final = boston.csv("final/coefficients.csv").set_index("term")
    slopes = re.findall(r"One more (\w+) goes with (.*)\.", page.inner_text("#what-drives"))
    assert "RM" in dict(slopes)
    for term, rest in slopes:
        estimate, _, *interval = numbers(rest)
        expected = final.loc[term, ["estimate", "ci_low", "ci_high"]]
        assert [estimate, *interval] == pytest.approx(list(expected), rel=5e-3)
        # The same words in the feature's entry and in the table.
        cells = page.locator(f".entry:has(h3:text-is('{term}')) .interval").all_inner_texts()
        cells += page.locator(f"tr:has(td:text-is('{term}')) .interval").all_inner_texts()
        assert cells == [rest.partition("interval ")[2]] * 2


def test_any_feature_of_ames_can_be_looked_up(browser, ames):
    page, faults = visit(browser, report(ames))
    columns = [column["name"] for column in ames.notes("ingest")["receipt"]["columns"]]
    assert sorted(page.locator(".entry h3").all_inner_texts()) == sorted(columns)
    assert page.locator(".entry:has(svg)").count() == len(columns) - 3
    assert_legible(page)
    assert report(ames).stat().st_size < 1_500_000

    page.fill("#search", "neighborh")
    (entry,) = page.locator(".entry:visible").all_inner_texts()
    assert all(part in entry for part in ("against Blmngtn", "24 of 28 levels", "NAmes"))
    page.fill("#search", "Crawfor")
    assert page.locator(".entry:visible h3").all_inner_texts() == ["Neighborhood"]
    page.fill("#search", "Gr Liv")
    assert "No coefficient for Gr Liv Area" in page.inner_text(".entry:visible")
    page.click("#what-drives a >> nth=1")
    assert page.locator(".entry:target").is_visible()

    final = ames.csv("final/coefficients.csv")
    unstable = final[(final.vif > 5) & (final.ci_low < 0) & (final.ci_high > 0)]
    assert page.locator(".scroll td:has-text('‡')").count() == len(unstable) > 20
    assert faults == []


def test_it_is_whole_without_scripts(browser, boston):
    with_scripts, without = (
        visit(browser, report(boston), java_script_enabled=on)[0] for on in (True, False)
    )
    assert not without.locator("#search").is_visible()
    assert without.inner_text("body").split() == with_scripts.inner_text("body").split()
    page = report(boston).read_text("utf-8")
    assert set(re.findall('<a href="#(.*?)"', page)) <= set(re.findall(' id="(.*?)"', page))


def test_everything_prints(browser, ames, tmp_path):
    if not shutil.which("pdftotext"):
        pytest.skip("pdftotext is not on the PATH")
    page, _ = visit(browser, report(ames))
    page.fill("#search", "Alley")
    page.pdf(path=tmp_path / "report.pdf", format="A4")
    command = ["pdftotext", "-raw", str(tmp_path / "report.pdf"), "-"]
    printed = "".join(subprocess.run(command, capture_output=True, text=True).stdout.split())
    wanted = page.locator("h2, h3, th, td:not(:first-child, .left)").all_text_contents()
    assert len(wanted) > 3000
    assert [text for text in set(wanted) if "".join(text.split()) not in printed] == []
    # Chromium would shrink a page that is too wide; other browsers cut it.
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 703, "height": 900})
    assert page.evaluate("document.documentElement.scrollWidth") == 703


@pytest.mark.parametrize(
    ("file", "target", "encoding"),
    [("cardekho.csv", "selling_price", "utf-8"), ("beijing_rent_gbk.csv", "价格(元/月)", "gbk")],
)
def test_the_report_fits_a_phone(browser, run, shared, file, target, encoding):
    done = run(shared / file, target, {"data.encoding": encoding, "curves.enabled": True})
    page, faults = visit(browser, report(done), 390)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert_legible(page)
    # A name stays beside its numbers when a table is scrolled.
    lefts = """[...document.querySelectorAll(".scroll")].map(box => {
        box.scrollLeft = 1000;
        return box.querySelector("td").getBoundingClientRect().left;
    })"""
    assert min(page.evaluate(lefts)) > 0
    assert faults == []
    assert str(shared) not in page.content()


def test_long_names_wrap_and_stay_distinct(browser, run):
    table = pd.read_csv(BOSTON).iloc[:200, -5:]
    names = [f"Satisfaction with {what} (the autumn survey of 2022)" for what in "abcd"]
    done = run(table.set_axis([*names, "y"], axis=1), "y", {"curves.enabled": True})
    page, _ = visit(browser, report(done), 390)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert_legible(page)
    drawn = {label.replace(" ", "") for labels in page.evaluate(TICKS) for label in labels}
    assert {name.replace(" ", "") for name in names} < drawn


def test_text_stays_text(browser, odd):
    page, faults = visit(browser, report(odd))
    assert page.locator("img, i").count() == 0
    assert page.locator("script").count() == 1
    text = page.inner_text("body")
    assert all(name in text for name in [*NAMES[:4], "{{ 7 * 7 }}", NAMES[5], *LEVELS])
    assert_legible(page)
    assert faults == []
    assert "\x1b" not in odd.printed + odd.text("reports/index.html")
    files = (odd.folder / "reports/figures").iterdir()
    drawn = {text for file in files for text in ElementTree.parse(file).getroot().itertext()}
    assert {"面积", "cost $ (in $)", NAMES[5], *LEVELS} < drawn
    for file in ("errors.csv", "ols/coefficients.csv", "curves/effects.csv"):
        with (odd.folder / "reports" / file).open(encoding="utf-8-sig", newline="") as lines:
            cells = {cell for row in csv.reader(lines) for cell in row}
        assert "'=1+1" in cells
        assert not [cell for cell in cells if cell.startswith(("=", "@"))]


def test_the_report_names_its_table_by_hash(repo):
    digest = hashlib.md5(BOSTON.read_bytes()).hexdigest()
    assert digest in (repo / "reports/index.html").read_text("utf-8")
