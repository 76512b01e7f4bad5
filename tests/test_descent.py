import numpy as np
import pandas as pd
import pytest
from conftest import BOSTON
from numpy.testing import assert_allclose
from sklearn.preprocessing import StandardScaler

from slopewise import fit, load
from slopewise.core.errors import UserError
from slopewise.factors.factor import factor_of, merge
from slopewise.linear import minibatch
from slopewise.linear.descent import descend


@pytest.mark.parametrize("seed", range(10))
def test_descent_on_the_factor_is_descent_on_the_rows(seed):
    random = np.random.default_rng(seed)
    rows = int(random.integers(5, 60))
    x, y = random.normal(5, 3, size=(rows, random.integers(1, 8))), random.normal(9, 2, size=rows)
    z = np.column_stack([np.ones(rows), StandardScaler().fit_transform(x)])
    weights, losses = np.zeros(z.shape[1]), []
    for _ in range(30):
        errors = [row @ weights - actual for row, actual in zip(z, y, strict=True)]
        losses.append(np.mean(np.square(errors)))
        weights = weights - 0.05 * sum(e * row for e, row in zip(errors, z, strict=True)) / rows

    chunks = np.array_split(np.column_stack([np.ones(rows), x, y]), random.integers(1, 5))
    ours = descend(*merge(map(factor_of, chunks)).scaled(), rows, 0.05, 30)
    assert_allclose(ours[0], weights, rtol=1e-9)
    assert_allclose(ours[1], losses, rtol=1e-9)


def sorted_table(rows=1500):
    random = np.random.default_rng(0)
    x = random.normal(size=(2, rows))
    table = pd.DataFrame({"a": 100 + 30 * x[0], "b": x[0] + x[1]})
    return table.assign(y=5 + 2 * x[0] - x[1] + random.normal(size=rows)).sort_values("y")


def test_mini_batches_reach_the_solution_on_a_sorted_table(run, small_parts, monkeypatch):
    monkeypatch.setattr(minibatch, "PART_CELLS", 1000)
    settings = {"gd.batch_size": 32, "gd.epochs": 40, "gd.learning_rate": 0.01}
    done = run(sorted_table(), "y", settings)
    for key in ("cv_rmse", "test_rmse"):
        assert done.metrics("gd")[key] == pytest.approx(done.metrics("ols")[key], rel=0.005)
    assert len(done.csv("gd/loss.csv")) == 40
    assert not (done.folder / "data/work/batches").exists()


def test_nearly_full_batches_follow_full_batch_descent_in_every_fold(run):
    settings = {"gd.epochs": 12, "split.time": "a"}
    full = run(sorted_table(), "y", settings).metrics("gd")
    batched = run(sorted_table(), "y", settings | {"gd.batch_size": 1199}).metrics("gd")
    assert batched["cv_rmse"] == pytest.approx(full["cv_rmse"], rel=0.005)


@pytest.mark.parametrize("batch_size", [None, 1])
def test_too_large_a_step_is_never_saved(run, batch_size):
    table = pd.DataFrame({"area": [1000, 1500, 2000], "price": [200, 300, 400]})
    settings = {"split.test_size": 0, "split.folds": 3, "gd.learning_rate": 3}
    done = run(table, "price", settings | {"gd.batch_size": batch_size})
    # One standardized feature beside the bias: both eigenvalues are 1.
    assert batch_size or "rate is 2:" in done.findings("diverged")[0]["message"]
    with pytest.raises(UserError, match="diverged"):
        load(done.folder, "gd")


def test_auto_slows_down_for_collinear_columns(run):
    random = np.random.default_rng(1)
    x = random.normal(size=(300, 1)) + 0.1 * random.normal(size=(300, 60))
    done = run(pd.DataFrame(x).add_prefix("x").assign(y=x[:, 0]), "y")
    assert done.notes("gd")["rate"] < 2 / 60
    assert done.csv("gd/loss.csv").mse.is_monotonic_decreasing


def test_without_scaling_descent_diverges_or_crawls_and_says_why(run):
    done = run(BOSTON, "MEDV", {"gd.scale": False, "gd.learning_rate": 0.05})
    assert done.metrics("gd") == {"status": "diverged"}
    assert "gd.scale: false" in done.findings("diverged")[0]["message"]

    done.again({"gd.learning_rate": "auto"})
    assert done.metrics("gd")["train_r2"] < 0.2 < 0.7 < done.metrics("ols")["train_r2"]
    assert "Unscaled, TAX" in done.text("reports/index.html")
    train = done.rows("train")
    x = np.column_stack([np.ones(len(train)), train.drop(columns=["MEDV", "_row", "_fold"])])
    coef, rate = np.zeros(14), 1 / np.linalg.eigvalsh(x.T @ x / len(x))[-1]
    for _ in range(499):
        coef -= rate * x.T @ (x @ coef - train.MEDV) / len(x)
    assert done.csv("gd/loss.csv").mse.iloc[-1] == pytest.approx(
        np.mean((x @ coef - train.MEDV) ** 2)
    )


def advice(table, target, **gd):
    result = fit(table, target, {"gd": gd, "curves": {"enabled": False}})
    return " ".join(f.message for f in result.findings if f.kind in ("diverged", "unconverged"))


@pytest.mark.parametrize(("rate", "remedy"), [(0.001, "Raise gd.epochs"), (3, "below that")])
def test_scaling_is_not_blamed_where_the_columns_are_scaled_already(rate, remedy):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 3)), columns=list("aby"))
    table["y"] += 5 + 3 * table.a
    settings = {"scale": False, "learning_rate": rate, "epochs": 100}
    assert remedy in (said := advice(table, "y", **settings))
    assert "gd.scale" not in said
    assert "gd.scale: false" in advice(table.assign(b=100 * table.b), "y", **settings)


def test_the_rate_advised_for_noisy_batches_converges():
    said = advice(BOSTON, "MEDV", batch_size=1, learning_rate=0.05, epochs=50)
    rate = float(said.split("lower gd.learning_rate to about ")[1].rstrip("."))
    assert not advice(BOSTON, "MEDV", batch_size=1, learning_rate=rate, epochs=50)
