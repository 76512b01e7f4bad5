"""What `fit` accepts, the other calls accept too."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import slopewise

X = np.random.default_rng(0).normal(size=(60, 2))
TWICE = pd.DataFrame(np.c_[X, X @ [2, -3]], columns=["a", "a", "y"])


@pytest.fixture(scope="module")
def result():
    return slopewise.fit(TWICE, "y", {"curves": {"enabled": False}})


def test_a_name_that_training_had_twice_may_come_twice(result):
    assert_allclose(result.predict(TWICE, "ols").prediction, TWICE.y, atol=1e-9)


def test_a_tilde_is_the_home_folder(result, tmp_path, monkeypatch):
    (home := tmp_path / "home").mkdir()
    monkeypatch.chdir(tmp_path)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(home))
    result.report("~/r.html")
    result.save("~/m.json", "ols")
    assert sorted(path.name for path in home.iterdir()) == ["m.json", "r.html"]
    assert repr(slopewise.load("~/m.json")) == "<slopewise ols model of y>"
