"""The merges behind `slopewise upgrade`."""

import random

import pytest
from dvc.utils.serialize import dumps_yaml, loads_yaml

from slopewise.cli.merging import merge_lines, merge_params, merge_requirements
from slopewise.cli.merging_yaml import merge_yaml
from slopewise.core.errors import UserError
from slopewise.core.params import SECTIONS, params_text, parse_params

OLD = """\
# Ours, old.
stages:
  fit:
    cmd: python fit.py
    deps:
      - table
      - lib/old
    params: [gd]
    outs:
      - model
      - figures: {cache: false}

  gone:
    cmd: python gone.py
"""
NEW = """\
# Ours, new.
stages:
  fit:
    cmd: python -m fit
    deps:
      - table
      - library
    params: [gd, data]
    outs:
      - model

  # It uses every row.
  refit:
    cmd: python -m refit
"""
MINE = """\

  # 我的 stage.
  # Two lines.
  mine:
    cmd: |  # a script
      echo "# no comment"

      # nor this
      echo 010
    deps: [model, 'a # b']  # both
# The end.
"""


def test_the_users_changes_and_comments_join_ours():
    user = (
        OLD.replace("[gd]", "[gd, errors]  # for the title")
        .replace("- table\n", "- table\n      # Prices.\n      - prices  # weekly\n")
        .replace("- lib/old", "- lib/old  # slow")
    )
    merged = merge_yaml(OLD, user + MINE, NEW, "dvc.yaml")
    expected = (
        NEW.replace("[gd, data]", "[gd, data, errors]  # for the title")
        .replace("- library\n", "- library\n      # Prices.\n      - prices  # weekly\n")
        .replace("    deps:\n", "    # slow\n    deps:\n")
    )
    assert merged == expected + MINE
    assert merge_yaml(OLD, merged, NEW, "dvc.yaml") == merged


@pytest.mark.parametrize(
    ("user", "place"),
    [
        (OLD.replace("fit.py", "fit.py --fast"), "stages.fit.cmd"),
        (OLD.replace("gone.py", "gone.py -v"), "stages.gone"),
        (OLD + "  refit:\n    cmd: python -m refit\n    deps: [mine]\n", "stages.refit"),
    ],
)
def test_a_conflict_is_named(user, place):
    with pytest.raises(UserError, match=f"changed {place},"):
        merge_yaml(OLD, user, NEW, "dvc.yaml")


@pytest.mark.parametrize("seed", range(10))
def test_additions_and_comments_survive_dvcs_own_layout(seed):
    chance = random.Random(seed)
    user, expected = loads_yaml(OLD), loads_yaml(NEW)
    for graph in (user, expected):
        graph["stages"]["fit"]["deps"].append("No")
        graph["stages"]["own"] = {"cmd": "echo " + "long " * 30 + "#1", "outs": ["010", {"a": {}}]}
        graph["plots"] = [{"own.csv": {"x": "y"}}]
    lines = dumps_yaml(user).splitlines()
    keyed = [n for n, line in enumerate(lines) if "long" not in line and "#" not in line]
    for n in (picked := chance.sample(keyed, 6)):
        lines[n] += f"  # note {n}."
    merged = merge_yaml(OLD, "\n".join(lines), NEW, "dvc.yaml")
    assert loads_yaml(merged) == expected
    assert [merged.count(f"# note {n}.") for n in picked] == [1] * 6


def test_a_list_that_both_added_is_joined():
    merged = merge_yaml(OLD, OLD + "plots:\n- own.csv\n", NEW + "plots: [a: {x: b}]\n", "dvc.yaml")
    assert loads_yaml(merged)["plots"] == [{"a": {"x": "b"}}, "own.csv"]


def test_lines():
    merged = merge_lines("a\nb\nc\n", "# mine\nx\na\nc", "b\nc\n\nd\n")
    assert merged == "c\n\nd\n# mine\nx\n"
    assert merge_lines("a\nb\nc\n", merged, "b\nc\n\nd\n") == merged


def test_a_users_version_of_a_package_stands():
    old, new = "numpy==1\nscipy==1\n", "numpy==2\nscikit-learn==2\nscipy==2\n"
    merged, own = merge_requirements(old, old + "Scikit_Learn==1\nseaborn\n", new)
    assert merged == "numpy==2\nscipy==2\nScikit_Learn==1\nseaborn\n"
    assert own == ["scikit-learn"]


@pytest.mark.parametrize(
    "user",
    [
        "# Mine.\ngd:\n    epochs: 7  # few\n\n# Next.\ndata:\n  missing:\n  - -200  # code",
        "data: {target: No}\ngd:\n  epochs: 7\nsweep:\n",
    ],
)
def test_params_gain_keys_and_lose_nothing(user):
    merged = merge_params(params_text(), user)
    assert parse_params(merged) == parse_params(user)
    assert [line for line in merged.splitlines() if line in user.splitlines()] == user.splitlines()
    assert set(loads_yaml(merged)["gd"]) == set(SECTIONS["gd"])
    assert "# false: descend on the raw columns" in merged
    assert merge_params(params_text(), merged) == merged
