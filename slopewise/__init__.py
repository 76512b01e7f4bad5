"""slopewise: regression that people can read and trust."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .predicting.frames import LoadedModel

__version__ = "1.1.0"


def load(path: str | PathLike[str] = ".", model: str | None = None) -> "LoadedModel":
    """A model's file, or a project's folder and a model's name, to `.predict` and `.explain`."""
    # Imported late: every stage loads this package, and none needs pandas.
    from .predicting import frames
    from .project.staleness import check_models

    loaded = frames.load(path, model)
    check_models(Path(path))
    return loaded
