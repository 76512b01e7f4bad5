"""Models as JSON: fits between stages, and the released file that users keep."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..core.errors import UserError
from ..core.files import read_json, write_json
from ..core.schema import Schema, schema_from
from ..project import paths
from .band import Band
from .design import Design, design_from
from .features import Feature, feature_from
from .grids import grids_from
from .model import Model, Recipe

FORMAT = 1


@dataclass(frozen=True)
class Fit:
    """A model of all the training rows, and for each fold one that did not see that fold."""

    model: Model
    folds: list[Model]


@dataclass(frozen=True)
class Saved:
    """All that it takes to read new rows and predict them."""

    name: str
    schema: Schema
    features: list[Feature]
    model: Model
    band: Band
    # The target's least value in the training rows.
    lowest: float


def _model_from(saved: dict[str, Any], recipe: Recipe) -> Model:
    weights = np.array(saved["weights"], float)
    return Model(recipe, weights, saved["base"], saved["log"], saved["scale"])


def save_fit(name: str, fit: Fit | str) -> None:
    """A text in place of a fit is the status that says why there is none."""
    if isinstance(fit, str):
        return write_json(paths.FITS / f"{name}.json", {"status": fit})
    # Folds may share a model.
    distinct = list(dict.fromkeys([fit.model, *fit.folds]))
    # Every linear model has the split's design, which is stored once, there.
    models = [
        {**vars(model), "recipe": None if isinstance(model.recipe, Design) else model.recipe}
        for model in distinct
    ]
    folds = list(map(distinct.index, fit.folds))
    return write_json(paths.FITS / f"{name}.json", {"models": models, "folds": folds})


def load_fits(names: Sequence[str], design: Design) -> dict[str, Fit | str]:
    fits: dict[str, Fit | str] = {}
    for name in names:
        saved = read_json(paths.FITS / f"{name}.json")
        models = [
            _model_from(each, grids_from(each["recipe"]) if each["recipe"] else design)
            for each in saved.get("models", [])
        ]
        fits[name] = saved.get("status") or Fit(models[0], [models[at] for at in saved["folds"]])
    return fits


def save_model(name: str, saved: Saved | str) -> None:
    content = {"status": saved} if isinstance(saved, str) else vars(saved)
    write_json(paths.MODELS / f"{name}.json", {"format": FORMAT, **content})


def load_model(path: Path) -> Saved:
    try:
        saved = read_json(path)
        if saved["format"] != FORMAT:
            raise UserError(
                f"{path} has model format version {saved['format']!r}; this slopewise reads "
                f"version {FORMAT}. Upgrade slopewise, or fit the model again."
            )
        if "status" in saved:
            raise UserError(f"{path} holds no model (status: {saved['status']}). Choose another.")
        recipe = saved["model"]["recipe"]
        return Saved(
            saved["name"],
            schema_from(saved["schema"]),
            [feature_from(feature) for feature in saved["features"]],
            _model_from(saved["model"], (grids_from if "axes" in recipe else design_from)(recipe)),
            Band(**saved["band"]),
            saved["lowest"],
        )
    except (json.JSONDecodeError, UnicodeDecodeError, KeyError, TypeError):
        raise UserError(
            f"{path} is not a slopewise model. Use a file from {paths.MODELS.as_posix()}."
        ) from None
