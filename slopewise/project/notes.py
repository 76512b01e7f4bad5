"""Gather what the stages noted."""

from dataclasses import fields
from pathlib import Path
from typing import get_type_hints

from ..study import Study
from .lock import read_lock
from .project import Project
from .revisions import Workspace


def load_study(project: Project) -> Study:
    kinds = get_type_hints(Study)
    stages = (stage.name for stage in fields(Study)[1:])
    return Study(project.params, *(project.notes(stage, kinds[stage]) for stage in stages))


def table_hash(project: Project) -> str | None:
    """The MD5 that DVC recorded for the table as it ran ingest. None outside DVC."""
    lock = read_lock(Workspace(project.root))
    deps = lock.stages["ingest"].deps if lock and "ingest" in lock.stages else []
    table = Path(project.params.data.path)
    return next((dep.md5 for dep in deps if Path(dep.path) == table), None)
