"""slopewise: regression that people can read and trust."""

import warnings
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .predicting.frames import LoadedModel

__version__ = "1.1.0"


def load(path: str | PathLike[str] = ".", model: str | None = None) -> "LoadedModel":
    """A model's file, or a project's folder and a model's name, to `.predict` and `.explain`."""
    # Imported late: every stage loads this package, and none needs pandas.
    from .model.saved import load_model
    from .predicting.frames import LoadedModel
    from .project.models import check_model, find_model

    saved = load_model(file := find_model(Path(path), model))
    if Path(path).is_dir() and (note := check_model(Path(path), file.stem)):
        warnings.warn(note, stacklevel=2)
    return LoadedModel(saved)
