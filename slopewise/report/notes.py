"""Gather what the stages handed to the report."""

from typing import Any

import yaml

from ..core.files import read_json
from ..core.findings import Finding, ranked
from ..project import paths

STAGES = ("ingest", "eda", "split", "gd", "ols", "sweep", "curves", "errors")
Notes = dict[str, dict[str, Any]]


def load_notes() -> Notes:
    return {stage: read_json(paths.NOTES / f"{stage}.json") for stage in STAGES}


def merged_findings(notes: Notes) -> list[Finding]:
    return ranked(Finding(**found) for stage in STAGES for found in notes[stage]["findings"])


def params_used(notes: Notes) -> dict[str, dict[str, Any]]:
    """By section, as each stage recorded them."""
    used = {name: keys for stage in STAGES for name, keys in notes[stage].get("params", {}).items()}
    return used | {"curves": {"enabled": notes["curves"]["status"] == "fitted"}}


def load_figures(notes: Notes) -> dict[str, dict[str, str]]:
    """The SVG text by stage and stem."""
    return {
        stage: {
            stem: (paths.FIGURES / stage / f"{stem}.svg").read_text(encoding="utf-8")
            for stem in notes[stage].get("figures", {})
        }
        for stage in STAGES
    }


def data_hash() -> str | None:
    """The MD5 that DVC recorded for the table as it ran ingest. None outside DVC."""
    if not paths.LOCK.exists():
        return None
    lock = yaml.load(paths.LOCK.read_bytes(), getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    deps = lock["stages"].get("ingest", {}).get("deps", [])
    return next(
        (dep.get("md5") for dep in deps if not dep["path"].startswith(("stages/", "slopewise/"))),
        None,
    )
