"""Predict the rows of an entry in predict.files: python -m stages.predict."""

from .boot import run  # isort: skip

import os

from slopewise.core.errors import UserError
from slopewise.core.names import nearest
from slopewise.predicting.files import predict_file
from slopewise.project.models import find_model, training_tables
from slopewise.project.project import Project


def main(project: Project) -> None:
    files = project.params.predict.files
    # DVC calls the stage predict@name. Run by hand, it does every file.
    entry = os.environ.get("DVC_STAGE", "").partition("predict@")[2]
    if entry and entry not in files:
        raise UserError(f"predict.files has no entry {entry!r}. {nearest(entry, files)}")
    for name in [entry] if entry else files:
        model, out = find_model(project.root, None), project.prediction_file(name)
        predict_file(model, project.root / files[name], out, tables=training_tables(out))


if __name__ == "__main__":
    run(main)
