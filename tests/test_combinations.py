"""Settings drawn at random, so that features meet which no other test puts together."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import slopewise
from slopewise.blend import kernels

FAMILIES = ["gaussian", "poisson", "binomial", "gamma", "huber", "quantile"]
SHOPS, MONTHS = 10, 24


def shops(family, random):
    """Each shop's months, with a level for each shop, a trend, gaps and text as people write it."""
    shop, month = np.divmod(np.arange(SHOPS * MONTHS), MONTHS)
    area = random.uniform(30, 200, len(shop)).round(1)
    eta = area / 100 + random.normal(0, 0.6, SHOPS)[shop] + month / 40
    table = pd.DataFrame({"店": [f"shop {n}" for n in shop], "area": [f"{a}平米" for a in area]})
    table["when"] = pd.date_range("2020", periods=MONTHS, freq="MS")[month]
    table["kind"] = random.choice(["a", "b", "NA"], len(shop))
    table["age"] = np.where(random.random(len(shop)) < 0.1, np.nan, random.uniform(0, 9, len(shop)))
    table["weight"] = random.uniform(0, 2, len(shop)).round(1)
    table["days"] = random.uniform(0.5, 2.5, len(shop)).round(1)
    if family == "binomial":
        return table.assign(y=np.where(random.logistic(eta - 1.5) > 0, "yes", "no"))
    if family == "poisson":
        return table.assign(y=random.poisson(table.days * np.exp(eta)))
    return table.assign(y=np.exp(eta) * random.gamma(40, 1 / 40, len(shop)))


def draw(family, random):
    def maybe(value, otherwise=None):
        return value if random.random() < 0.4 else otherwise

    splits = [{"time": False}, {"time": False}, {}, {"time": "when"}, {"group": "店"}]
    split = splits[random.integers(len(splits))]
    return {
        "data": {
            "family": family,
            "weights": maybe("weight"),
            "exposure": maybe("days") if family == "poisson" else None,
            "derive": maybe({"log_area": "ln(area)", "old": "age > 5"}),
            "where": maybe("area < 195"),
        },
        "features": {
            "log_target": family == "gaussian" and maybe(True, False),
            "fixed_effects": None if "group" in split else maybe(["店"]),
            "cluster": maybe("店"),
            "interactions": maybe([["area", "kind"]]),
        },
        "split": split | {"folds": 3, "test_size": maybe(0), "train_where": maybe("age < 8.5")},
        "gd": {"epochs": 20, "batch_size": maybe(64)},
        "curves": {"blend": maybe(True)},
        "errors": {"refit": maybe(False)},
    }


@pytest.mark.parametrize("seed", range(18))
def test_every_model_saves_predicts_and_explains(seed, tmp_path, monkeypatch):
    monkeypatch.setattr(kernels, "TUNING_ROWS", 60)
    random, family = np.random.default_rng(seed), FAMILIES[seed % len(FAMILIES)]
    table = shops(family, random)
    result = slopewise.fit(table, "y", draw(family, random))
    assert np.isfinite(result.metrics.cv_rmse).all()
    assert "nan" not in repr(result).split()

    rows = table.drop(columns="y")[::7]
    for name in result.metrics.index:
        result.save(file := tmp_path / "model.json", name)
        model = slopewise.load(file)
        out, parts = model.predict(rows), model.explain(rows)
        pd.testing.assert_frame_equal(out, result.predict(rows, name))
        assert_allclose(model.predict(rows[:1]).prediction, out.prediction[:1])
        total = parts.sum(axis=1)
        ways = [total, parts.prod(axis=1), 1 / (1 + np.exp(-total.clip(-30, 30)))]
        assert any(np.allclose(way, out.prediction) for way in ways), name
        if family == "binomial":
            assert out.lower.isna().all()
        else:
            assert ((out.lower >= 0) & (out.lower <= out.upper)).all(), name
