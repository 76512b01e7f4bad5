"""slopewise: regression that people can read and trust."""

import warnings
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .api import Result, fit
    from .estimator import CurvesRegressor
    from .predicting.frames import LoadedModel

__version__ = "1.4.0"
__all__ = ["CurvesRegressor", "Result", "fit", "load"]

# Imported when first used: every stage loads this package, and none should wait for pandas.
_MODULES = {"CurvesRegressor": "estimator", "Result": "api", "fit": "api"}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_MODULES[name]}", __name__), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


def load(path: str | PathLike[str] = ".", model: str | None = None) -> "LoadedModel":
    """Open a saved model, to `.predict` and `.explain` the rows of a frame.

    Parameters
    ----------
    path
        A model's JSON file, or a project's folder. A project's model is refused if the params
        that shaped it have changed since, and comes with a warning if only the table has.
    model
        A name such as "ols". The default is the project's `errors.model`.

    Examples
    --------
    >>> model = slopewise.load("homes", "ridge")  # doctest: +SKIP
    >>> model.predict(pandas.read_csv("new-homes.csv"))  # doctest: +SKIP
    """
    from .model.saved import load_model
    from .predicting.frames import LoadedModel
    from .project.models import check_model, find_model

    path = Path(path).expanduser()
    saved = load_model(file := find_model(path, model))
    if path.is_dir() and (note := check_model(path, file.stem)):
        warnings.warn(note, stacklevel=2)
    return LoadedModel(saved)
