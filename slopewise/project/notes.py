"""Gather what the stages noted."""

from dataclasses import fields
from typing import get_type_hints

import yaml

from ..study import Study
from . import paths
from .project import Project


def load_study(project: Project) -> Study:
    kinds = get_type_hints(Study)
    stages = (stage.name for stage in fields(Study)[1:])
    return Study(project.params, *(project.notes(stage, kinds[stage]) for stage in stages))


def table_hash(project: Project) -> str | None:
    """The MD5 that DVC recorded for the table as it ran ingest. None outside DVC."""
    if not (file := project.root / paths.LOCK).exists():
        return None
    lock = yaml.load(file.read_bytes(), getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    deps = lock["stages"].get("ingest", {}).get("deps", [])
    code = ("stages/", "slopewise/")
    return next((dep.get("md5") for dep in deps if not dep["path"].startswith(code)), None)
