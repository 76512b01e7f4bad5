"""Where stages hand files to each other, relative to the project's root."""

from pathlib import Path

PARAMS = Path("params.yaml")
LOCK = Path("dvc.lock")
RAW = Path("data/raw")
WORK = Path("data/work")
TABLE = WORK / "table"
SCHEMA = WORK / "schema.json"
SPLIT = WORK / "split"
DATASET = SPLIT / "dataset.json"
FACTORS = SPLIT / "factors.npy"
FITS = WORK / "fits"
SAVED_MODELS = WORK / "models"
NOTES = WORK / "notes"
PREDICTIONS = Path("data/predictions")
REPORTS = Path("reports")
FIGURES = REPORTS / "figures"
PAGE = REPORTS / "index.html"
COMPARE = REPORTS / "compare.json"
