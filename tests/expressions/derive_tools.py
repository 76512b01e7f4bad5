"""A small table of cars, and the quickest ways through the pipeline."""

import numpy as np
import pandas as pd

import slopewise
from slopewise.core.params import params_from
from slopewise.core.table import Memory
from slopewise.reading.ingest import ingest


def cars(rows=240, seed=0):
    random = np.random.default_rng(seed)
    brand = random.choice(["Maruti", "Honda", "Tata"], rows)
    table = pd.DataFrame(
        {
            "name": np.char.add(brand, random.choice([" Swift DX", " City", " Nano XT"], rows)),
            "year": random.integers(2005, 2021, rows),
            "km": np.exp(random.normal(10.5, 0.8, rows)).round(),
            "fuel": random.choice(["Petrol", "Diesel", "LPG"], rows, p=[0.5, 0.4, 0.1]),
        }
    )
    line = 900 - 12 * (2021 - table.year) - 40 * np.log(table.km) + 60 * (brand == "Honda")
    return table.assign(price=(line + random.normal(0, 10, rows)).round(2))


def nested(settings):
    params = {"curves": {"enabled": False}, "gd": {"epochs": 20}, "sweep": {"alphas": [0.1, 1]}}
    for name, value in settings.items():
        section, key = name.split(".")
        params.setdefault(section, {})[key] = value
    return params


def fit(table, target="price", settings=None):
    return slopewise.fit(table, target, nested(settings or {}))


def read(table, target="price", **data):
    """What ingest gives, and its rows as a frame. `table` is a frame or a path."""
    frame = table if isinstance(table, pd.DataFrame) else None
    given = {"path": "frame" if frame is not None else table, "target": target, **data}
    found = ingest(params_from({"data": given}).data, Memory(), frame)
    rows = pd.concat([part.read().to_pandas() for part in found.table.parts], ignore_index=True)
    return found, rows.astype(dict.fromkeys(rows.select_dtypes("category"), object))


def features(result):
    return list(dict.fromkeys(f.column for f in result._study.split.preprocessor.features))


def of_kind(result, kind):
    return [finding for finding in result.findings if finding.kind == kind]
