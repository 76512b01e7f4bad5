"""`CurvesRegressor.fit` beside one default HistGradientBoostingRegressor fit, on the same array.

python -m benchmarks.estimator [--rows 1000000] [--repeats 3]
"""

import argparse
import time
from statistics import median

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.metrics import root_mean_squared_error

from slopewise import CurvesRegressor

COLUMNS, TEST_ROWS = 20, 50_000


def table(rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Related columns; a target of lines, a curve and a pair; and noise of 1."""
    random = np.random.default_rng(0)
    x = random.normal(size=(rows, COLUMNS))
    x[:, 1:] += 0.4 * x[:, :-1]
    y = x @ random.normal(size=COLUMNS) + x[:, 0] * x[:, 1] + np.sin(2 * x[:, 2])
    return x, 100 + y + random.normal(size=rows)


def main(rows: int, repeats: int) -> None:
    x, y = table(rows + TEST_ROWS)
    models = CurvesRegressor(), HistGradientBoostingRegressor(random_state=0)
    times: list[list[tuple[float, float]]] = [[], []]
    # In turns, so that a busy moment falls on both.
    for _ in range(repeats):
        for model, own in zip(models, times, strict=True):
            wall, cpu = time.perf_counter(), time.process_time()
            model.fit(x[:rows], y[:rows])
            own.append((time.perf_counter() - wall, time.process_time() - cpu))
    print(f"| {rows:,} × {COLUMNS} | Time | CPU time | Test RMSE (the noise is 1) |")
    print("|---|--:|--:|--:|")
    for model, own in zip(models, times, strict=True):
        wall, cpu = map(median, zip(*own, strict=True))
        rmse = root_mean_squared_error(y[rows:], model.predict(x[rows:]))
        print(f"| `{type(model).__name__}` | {wall:.1f} s | {cpu:.1f} s | {rmse:.3f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    asked = parser.parse_args()
    main(asked.rows, asked.repeats)
