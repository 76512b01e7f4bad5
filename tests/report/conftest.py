"""Chromium, and the runs that the pages' tests share."""

import shutil

import numpy as np
import pandas as pd
import pytest
from conftest import Run
from playwright.sync_api import sync_playwright

from benchmarks.projects import make_project

MARKUP = "</script><img src=x onerror=alert(1)>"
NAMES = ["面积", "cost $ (in $)", MARKUP, "=1+1", "{{ 7 * 7 }}\x1b[31m", r"_$\frac{$"]
LEVELS = ["!", "<!--<script>", "@SUM(A1)", "]]>&lt;"]


@pytest.fixture(scope="package")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


def visit(browser, file, width=1200, scripts=None, **options):
    """The page, and every complaint, dialog or request that it should not have made."""
    page, faults = browser.new_page(viewport={"width": width, "height": 900}, **options), []

    def answer(route):
        name = route.request.url.rsplit("/", 1)[-1].split("@")[0]
        if scripts and name in scripts:
            return route.fulfill(path=scripts[name], content_type="text/javascript; charset=utf-8")
        faults.append(route.request.url)
        return route.abort()

    page.route(lambda url: not url.startswith("file:"), answer)
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.goto(file.as_uri())
    return page, faults


def odd_table():
    """With markup, TeX and formulas for names and levels."""
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(300, len(NAMES))), columns=NAMES)
    level = random.integers(4, size=300)
    table["<b>kind"] = np.array(LEVELS)[level]
    table["<i>价格"] = (
        table[NAMES].sum(axis=1) + level + table["面积"] ** 2 + random.normal(size=300)
    )
    return table


def in_project(folder, table, target, settings=None):
    """A run with curves, in a folder where `dvc plots` works."""
    return Run(make_project(folder), table, target, {"curves.enabled": True} | (settings or {}))


@pytest.fixture(scope="package")
def odd(tmp_path_factory):
    return in_project(tmp_path_factory.mktemp("odd"), odd_table(), "<i>价格")


@pytest.fixture(scope="package")
def ames(tmp_path_factory, shared):
    return in_project(tmp_path_factory.mktemp("ames"), shared / "ames.txt", "SalePrice")
