"""A target of two words."""

import pandas as pd
import pytest

from slopewise.core.errors import UserError
from slopewise.core.params import DataParams
from slopewise.core.table import Memory
from slopewise.reading.ingest import ingest


@pytest.mark.parametrize(
    ("zero", "one"),
    [
        ("No", "Yes"),
        ("否", "是"),
        ("无", "有"),
        ("✗", "✓"),
        ("✘", "✔"),
        ("错误", "正确"),
        ("输", "赢"),
        ("false", "true"),
        ("bad", "good"),
        ("not churned", "churned"),
        ("None", "Damage"),
        ("<=50K", ">50K"),
        ("B.否", "A.是"),
        ("B、不愿意", "A、愿意"),
        ("B. No", "A. Yes"),
        ("(b) not sure", "(a) sure"),
        ("B否", "A是"),
        ("2.否", "1.是"),
        ("2.不愿意", "1.愿意"),
        ("2、否", "1、是"),
        ("2. No", "1. Yes"),
        ("2否", "1是"),
        ("0=No", "1=Yes"),
        ("A.男", "B.女"),
        ("1.男", "2.女"),
    ],
)
def test_two_words_are_0_and_1(columns, zero, one):
    got = columns(
        {"x": [4, 2, 7, 1, 9, 3, 5], "y": [one, zero, one, "", f" {one.upper()}", "NA", zero]}
    )
    assert got.schema.outcomes == (zero, one)
    assert got.cells == {"x": [4, 2, 7, 9, 5], "y": [1, 0, 1, 1, 0]}
    assert got.receipt["dropped"] == {"no target": 2}


def test_the_second_word_may_come_late(read, small_blocks):
    rows = [f"{'No' if n < 900 else 'Yes'},{n % 7},a\n" for n in range(903)]
    got = read("y,x,z\n" + "".join(rows[:5]) + "y,x,z\n" + "".join(rows[5:]) + "Source: us,,\n")
    assert got.cells["y"] == [0] * 900 + [1] * 3


def test_booleans():
    frame = pd.DataFrame({"x": [4, 2, 7], "y": pd.array([True, None, False], "boolean")})
    found = ingest(DataParams(target="y"), Memory(), frame)
    assert found.schema.outcomes == ("false", "true")
    assert found.table.parts[0].read().to_pydict() == {"x": [4, 7], "y": [1, 0]}


def test_a_third_word_is_named_with_its_row(columns):
    cells = {"x": [n % 7 for n in range(41)], "y": ["Yes", "No"] * 15 + ["Maybe"] + ["No"] * 10}
    with pytest.raises(UserError, match=r"line 32 has 'Maybe'"):
        columns(cells)
    assert len(columns(cells, missing=("maybe",)).cells["y"]) == 40
    with pytest.raises(UserError, match="holds text"):
        columns({"x": range(30), "y": ["red", "green", "blue"] * 10})


@pytest.mark.parametrize("cells", [["1 t", "2 t"], ["3N", "5N"], ["1.5万", "2.万"], ["1年", "3年"]])
def test_two_amounts_are_no_answers(columns, cells):
    assert columns({"x": [4, 2, 7, 1], "y": cells * 2}).schema.outcomes is None


def test_numbers_have_no_outcomes(columns):
    assert columns({"x": [4, 2, 7], "y": [0, 1, 1]}).schema.outcomes is None


def test_measurements_that_are_mostly_one_word_stay_measurements(columns):
    cells = ["<0.1"] * 90 + [f"0.{n}" for n in range(2, 9)]
    got = columns({"x": [n % 7 for n in range(97)], "y": cells})
    assert got.cells["y"] == [float(cell.lstrip("<")) for cell in cells]
