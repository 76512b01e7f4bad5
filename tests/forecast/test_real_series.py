"""Published series, beside AutoETS and beside repeating the last year."""

import json

import numpy as np
import pandas as pd
import pytest
from conftest import SHARED

from benchmarks.series import score

FOLDER = SHARED.parent / "series"
pytestmark = pytest.mark.skipif(not FOLDER.exists(), reason=f"{FOLDER} is absent")


def test_single_series_match_autoets_and_their_claims():
    entries = [e for e in json.loads((FOLDER / "index.json").read_bytes()) if "mae" in e]
    found = pd.DataFrame(
        score(pd.read_csv(FOLDER / e["file"]), e["target"], e["test_rows"]) for e in entries
    )
    assert np.log(found.mae / [e["mae"]["autoets"] for e in entries]).mean() <= 0
    assert abs(np.log(found.mae / found.claimed).mean()) <= np.log(1.3)
    assert found.coverage.mean() >= 0.85


def test_hotels_beat_each_state_s_last_year():
    table = pd.read_csv(FOLDER / "hotels.csv")
    by_state = table.pivot(index="Date", columns="State", values="Takings").to_numpy()
    repeated = np.abs(by_state[-12:] - np.tile(by_state[-16:-12], (3, 1))).mean()
    assert score(table, "Takings", 96).mae <= repeated


def test_bikes():
    found = score(pd.read_csv(FOLDER / "bikes.csv"), "cnt", 91)
    assert found.mae < 700
    assert found.coverage >= 0.8
