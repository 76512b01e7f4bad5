import numpy as np
import pandas as pd
import pytest
from conftest import BOSTON
from sklearn.model_selection import KFold, train_test_split

from slopewise.core.errors import UserError
from slopewise.core.params import MODELS, SplitParams
from slopewise.splitting import copies
from slopewise.splitting.assign import TEST_FOLD, assign

SPLIT = ["ingest", "split_scale"]


@pytest.mark.parametrize("seed", range(40))
def test_the_rows_and_folds_are_scikit_learns(seed):
    random = np.random.default_rng(seed)
    rows, size = int(random.integers(25, 400)), round(random.uniform(0.05, 0.5), 2)
    split = SplitParams(size, seed, int(random.integers(2, 11)), shuffle=seed % 4 > 0)
    train, test = train_test_split(
        np.arange(rows), test_size=size, random_state=seed, shuffle=split.shuffle
    )
    expected = np.full(rows, TEST_FOLD)
    for fold, (_, held) in enumerate(KFold(split.folds).split(train)):
        expected[train[held]] = fold
    assert list(assign(np.arange(rows), split, "row").fold) == list(expected)
    assert np.sum(expected == TEST_FOLD) == len(test)


@pytest.mark.parametrize("seed", range(20))
def test_units_stay_whole_and_no_fold_is_empty(seed, monkeypatch):
    monkeypatch.setattr(copies, "_STEP", 37)
    random = np.random.default_rng(seed)
    names = np.concatenate([random.zipf(1.3, 200), np.arange(300)]).astype(np.uint64)
    units = copies.number_alike(names)
    assert list(units) == list(pd.factorize(names)[0])
    sides = pd.DataFrame(assign(units, SplitParams(seed=seed), "group")._asdict())
    assert sides.groupby(names).nunique().eq(1).all(axis=None)
    assert set(sides.fold) == {TEST_FOLD, *range(5)}


def sides(done):
    rows = pd.concat([done.rows("train"), done.rows("test").assign(_fold=99)])
    return rows.sort_values("_row").reset_index(drop=True)


def noise(rows, columns, seed=0):
    values = np.random.default_rng(seed).normal(size=(rows, columns + 1))
    return pd.DataFrame(values).add_prefix("x").rename(columns={"x0": "y"})


def test_copies_stay_together_whatever_is_dropped_or_numbered(run, small_parts):
    table = pd.concat([noise(300, 3)] * 2, ignore_index=True)
    done = run(table, "y", {}, SPLIT)
    assert sides(done).groupby("y")._fold.nunique().eq(1).all()
    assert done.findings("duplicates")[0]["message"].startswith("The table has 300 repeated rows")
    numbered = run(table.reset_index(names="No"), "y", {"features.drop": ["x1"]}, SPLIT)
    linked = run(table.assign(url=[f"a.example/{7 * n}" for n in range(600)]), "y", {}, SPLIT)
    assert sides(linked)._fold.equals(sides(done)._fold)
    assert sides(numbered)._fold.equals(sides(done)._fold)


def test_copied_noise_is_not_learned(run):
    stages = [*SPLIT, "train_ols"]
    tables = (pd.concat([noise(20, 30, seed)] * 3) for seed in range(20))
    scores = [run(table, "y", {}, stages).csv("ols/folds.csv").valid_r2.mean() for table in tables]
    assert np.median(scores) <= 0


def test_rows_that_repeat_by_chance_are_split_one_by_one(run):
    table = pd.DataFrame(np.random.default_rng(0).integers(4, size=(500, 3)), columns=[*"aby"])
    done = run(table, "y", {}, SPLIT)
    expected = train_test_split(np.arange(500), test_size=0.2, random_state=42)[1]
    assert set(done.rows("test")._row) == set(expected)
    assert not done.findings("duplicates")


def timed(rows=400):
    random = np.random.default_rng(0)
    day = random.integers(1100, size=rows)
    when = pd.Timestamp("2020-01-01") + pd.to_timedelta(day, "D")
    shop = np.char.add("s", random.integers(30, size=rows).astype(str))
    return noise(rows, 1).assign(when=when, shop=shop, week=day // 7)


def test_groups(run, small_parts):
    done = run(timed(), "y", {"split.group": "SHOP "})
    assert sides(done).groupby("shop")._fold.nunique().eq(1).all()
    assert not done.coefficients.index.str.startswith("shop").any()


def test_time_trains_only_on_the_past(run, small_parts):
    table = timed()[["when", "x1", "y"]]
    done = run(table, "y", {"split.time": "when", "split.test_size": 0.25})
    spans = sides(done).groupby("_fold").when.agg(["min", "max"])
    assert list(spans.index) == [-1, 0, 1, 2, 3, 4, 99]
    assert (spans["max"].to_numpy()[:-1] < spans["min"].to_numpy()[1:]).all()
    train = done.rows("train")
    errors = [train.y[train._fold == k] - train.y[train._fold < k].mean() for k in range(5)]
    assert done.metrics("baseline")["cv_rmse"] == pytest.approx(
        pd.concat(errors).pow(2).mean() ** 0.5
    )


def test_time_with_groups(run):
    done = run(timed(), "y", {"split.time": "when", "split.group": "week"}, SPLIT)
    assert sides(done).groupby("week")._fold.nunique().eq(1).all()
    with pytest.raises(UserError, match="overlap"):
        run(timed(), "y", {"split.time": "when", "split.group": "shop"}, SPLIT)


def test_the_test_rows_shape_no_model(run):
    random = np.random.default_rng(0)
    table = pd.read_csv(BOSTON).assign(kind=random.choice([*"abc"], 506))
    table.loc[::9, "RM"] = np.nan
    first = run(table, "MEDV", {"curves.enabled": True})
    held = first.rows("test")._row
    table.loc[held, ["RM", "CRIM", "MEDV"]] = random.uniform(1, 900, (len(held), 3)).round(2)
    table.loc[held, "kind"] = random.choice([*"cdz"], len(held))
    table.loc[held[:5], "NOX"] = np.nan
    second = run(table, "MEDV", {"curves.enabled": True})
    for model in MODELS:
        assert first.text(path := f"data/work/fits/{model}.json") == second.text(path)
    for choice in ("best", "bands"):
        assert first.notes("errors")[choice] == second.notes("errors")[choice]
    assert first.metrics("ols")["test_r2"] != second.metrics("ols")["test_r2"]
