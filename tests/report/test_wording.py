"""What the page says agrees with what it shows."""

import re

import numpy as np
import pandas as pd
import pytest

import slopewise
from slopewise.model.features import Category
from slopewise.model.unusual import Oddity, oddities

LINEAR = {"curves": {"enabled": False}}


@pytest.fixture
def page(tmp_path):
    def page(columns, params=None):
        slopewise.fit(pd.DataFrame(columns), "y", params).report(tmp_path / "report.html")
        return (tmp_path / "report.html").read_text("utf-8")

    return page


def test_worst_rows_show_the_digits_that_vary(page):
    rng = np.random.default_rng(0)
    sold, east = rng.choice([2012.75, 2013.25, 2013.5], 200), rng.uniform(121.47, 121.56, 200)
    y = 9 * sold + 90 * east.round(4) + rng.normal(size=200)
    text = page({"sold": sold, "east": east.round(4), "y": y}, LINEAR)
    for name, cells in {"sold": sold, "east": east.round(4)}.items():
        shown = re.findall(rf"<li>{name} = ([\d.]+):", text)
        assert shown
        assert set(map(float, shown)) <= set(cells)
    assert "out-of-fold errors, no kind of row stands out" in text


def test_a_level_is_rare_only_beside_commoner_ones():
    def rare(counts):
        feature = Category("state", "state", "", [f"s{n}" for n in range(len(counts))], counts)
        return np.flatnonzero(oddities(feature, np.arange(len(counts))) == Oddity.RARE).tolist()

    assert rare([5, 6, 7] * 16) == []
    assert rare([2, 90, 100, 8]) == [0, 3]


def test_the_overfitting_caption_allows_for_blend(page):
    x = np.random.default_rng(0).normal(size=(3, 200))
    text = page({"a": x[0], "b": x[1], "y": 3 * x[0] + x[2]}, {"curves": {"blend": True}})
    assert "No model but blend scores far better" in text


def test_counts_and_the_parts_of_a_date_are_described(page):
    days = pd.date_range("2020-01-01", periods=900)
    y = np.random.default_rng(0).poisson(5 + 5 * (days.month % 2))
    params = LINEAR | {"data": {"family": "poisson"}, "split": {"time": False}}
    text = page({"day": days, "y": y}, params)
    assert re.search(r"The counts have \d\.\d\d times the variance", text)
    assert "The month, from day." in text
