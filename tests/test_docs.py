"""The manual, held against the code that it describes."""

import re

import pytest

from benchmarks.projects import ROOT
from slopewise.core.params import SECTIONS

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.is_file(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_leads_to_every_page():
    readme = prose(ROOT / "README.md")
    assert [page.name for page in PAGES[2:] if f"(docs/{page.name})" not in readme] == []


def test_every_param_is_described_and_no_other():
    page = prose(ROOT / "docs/params.md")
    for section, keys in SECTIONS.items():
        assert [key for key in keys if not re.search(rf"`({section}\.)?{key}`", page)] == []
    named = re.findall(rf"`({'|'.join(SECTIONS)})\.(\w+)[`:]", "".join(map(prose, PAGES)))
    assert [(s, key) for s, key in named if key not in (*SECTIONS[s], "svg", "csv")] == []


def test_every_kind_of_finding_is_described():
    code = "".join(file.read_text("utf-8") for file in (ROOT / "slopewise").rglob("*.py"))
    kinds = set(re.findall(r'(?:Finding|Check)\(\s*"([\w-]+)"', code))
    page = prose(ROOT / "docs/results.md")
    assert "leak" in kinds
    assert [kind for kind in kinds if f"`{kind}`" not in page] == []
