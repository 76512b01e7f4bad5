import contextlib
import importlib
import io
import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from benchmarks.projects import ROOT, STAGES, set_params

SHARED = ROOT.parent / "shared" / "data"
BOSTON = ROOT / "data" / "boston.csv"


class Run:
    """The stages, run in this process in a scratch folder, and readers for what they wrote."""

    def __init__(self, folder, table, target, settings=None, stages=STAGES):
        """`table` is a path or a frame. Curves are off unless `settings` turn them on."""
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        if isinstance(table, pd.DataFrame):
            table.to_csv(self.folder / "table.csv", index=False)
            table = "table.csv"
        given = {"data.path": table, "data.target": target, "curves.enabled": False}
        self.again(given | (settings or {}), stages)

    def again(self, settings, stages=STAGES):
        set_params(self.folder, settings)
        if "ingest" in stages:
            for made in ("data/work", "reports"):
                shutil.rmtree(self.folder / made, ignore_errors=True)
        with contextlib.chdir(self.folder), contextlib.redirect_stdout(io.StringIO()) as out:
            for stage in stages:
                importlib.import_module(f"stages.{stage}").main()
        self.printed = out.getvalue()
        return self

    def text(self, path):
        return (self.folder / path).read_text(encoding="utf-8")

    def json(self, path):
        return json.loads(self.text(path))

    def csv(self, path):
        return pd.read_csv(self.folder / "reports" / path, float_precision="round_trip")

    def rows(self, side):
        """`table`, `train` or `test`."""
        return pd.read_parquet(self.folder / "data/work" / side)

    def metrics(self, model):
        return self.json(f"reports/metrics/{model}.json")

    def notes(self, stage):
        return self.json(f"data/work/notes/{stage}.json")

    def findings(self, kind):
        """From whichever stages have run."""
        stages = (file.stem for file in sorted((self.folder / "data/work/notes").iterdir()))
        return [f for stage in stages for f in self.notes(stage)["findings"] if f["kind"] == kind]

    @property
    def coefficients(self):
        return self.csv("ols/coefficients.csv").set_index("term")


@pytest.fixture
def run(tmp_path_factory):
    """run(table, target, settings, stages), each call in a new folder."""
    return lambda *args, **kwargs: Run(tmp_path_factory.mktemp("run"), *args, **kwargs)


@pytest.fixture(scope="session")
def boston(tmp_path_factory):
    """A finished default run, to read and not to change."""
    return Run(tmp_path_factory.mktemp("boston"), BOSTON, "MEDV", {"curves.enabled": True})


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("the real tables in ../shared/data are absent")
    return SHARED
