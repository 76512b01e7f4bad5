"""The model that users keep: saved as JSON, and loaded from any released format."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import ValidationError

from ..core.errors import UserError
from ..core.files import read_json, write_json
from ..core.schema import Schema
from .band import Band
from .clock import Clock
from .design import Basis, Design
from .features import Category, Feature, Number
from .file_format import (
    MODEL_FORMAT,
    DesignEntry,
    GridsEntry,
    ModelEntry,
    ModelFile,
    NumberEntry,
    RemainderEntry,
    from_format_1,
)
from .grids import Axis, Grids
from .model import Model, Recipe, Status
from .preprocessor import Preprocessor
from .remainder import Forest, Kernel, Remainder
from .series import Series
from .subjects import Subjects
from .target import Target


@dataclass(frozen=True)
class Claim:
    """The errors that a model had on held-out rows."""

    rmse: float
    mae: float
    # For a subject that training never saw.
    unseen_rmse: float | None = None


@dataclass(frozen=True)
class SavedModel:
    """All that it takes to read new rows and predict them."""

    name: str
    preprocessor: Preprocessor
    model: Model
    # None for a probability.
    band: Band | None
    claim: Claim | None
    subjects: Subjects | None = None

    @property
    def schema(self) -> Schema:
        return self.preprocessor.schema

    @property
    def features(self) -> list[Feature]:
        return self.preprocessor.features


def save_model(path: Path, saved: SavedModel | Status) -> None:
    """A status in place of a model says why there is none."""
    if isinstance(saved, str):
        return write_json(path, {"format": MODEL_FORMAT, "status": saved})
    content = {"format": MODEL_FORMAT, **vars(saved), **vars(saved.preprocessor)}
    del content["preprocessor"]
    return write_json(path, ModelFile.model_validate(content).model_dump(by_alias=True))


def _grids(entry: GridsEntry) -> Grids:
    return Grids([Axis(**dict(axis)) for axis in entry.axes], entry.terms)


def _recipe(entry: DesignEntry | GridsEntry) -> Recipe:
    if isinstance(entry, DesignEntry):
        return Design([Basis(**dict(basis)) for basis in entry.bases], entry.terms, entry.means)
    return _grids(entry)


def _remainder(entry: RemainderEntry) -> Remainder:
    forest = entry.forest
    return Remainder(
        _grids(entry.inputs),
        np.array(entry.input_coef),
        entry.origin,
        entry.unit,
        entry.slope,
        Forest(forest.trees, np.array(forest.inputs, np.intp), np.array(forest.values)),
        np.array(entry.centres),
        [Kernel(np.array(kernel.scales), np.array(kernel.coef)) for kernel in entry.kernels],
    )


def _model(entry: ModelEntry) -> Model:
    settings = entry.model_dump(exclude={"recipe", "weights", "variance", "remainder"})
    variance = _model(entry.variance) if entry.variance else None
    remainder = _remainder(entry.remainder) if entry.remainder else None
    recipe, coef = _recipe(entry.recipe), np.array(entry.weights)
    return Model(recipe, coef, variance=variance, remainder=remainder, **settings)


def _saved(file: ModelFile) -> SavedModel:
    features = [
        Number(**dict(entry)) if isinstance(entry, NumberEntry) else Category(**dict(entry))
        for entry in file.features
    ]
    series = subjects = None
    if file.subjects:
        subjects = Subjects(Category(**dict(file.subjects.known)), Band(**dict(file.subjects.band)))
    if file.series:
        series = Series(Clock(file.series.clock.roles), **file.series.model_dump(exclude={"clock"}))
    return SavedModel(
        file.name,
        Preprocessor(file.table_schema, features, Target(**dict(file.target)), series),
        _model(file.model),
        Band(**dict(file.band)) if file.band else None,
        Claim(**dict(file.claim)) if file.claim else None,
        subjects,
    )


def _check_expressions(saved: SavedModel, path: Path) -> None:
    if saved.schema.derived or saved.schema.where:
        # Only here, as it loads Arrow's kernels, which most stages never need.
        from ..expressions.binding import check_saved

        try:
            check_saved(saved.schema)
        except UserError as error:
            raise UserError(f"{path} holds an expression that is refused. {error}") from None


def load_model(path: Path) -> SavedModel:
    try:
        content = read_json(path)
        if content["format"] not in (1, MODEL_FORMAT):
            raise UserError(
                f"{path} has model format version {content['format']!r}; this slopewise reads "
                f"versions 1 and {MODEL_FORMAT}. Upgrade slopewise, or fit the model again."
            )
        if "status" in content:
            raise UserError(f"{path} holds no model (status: {content['status']}). Choose another.")
        current = from_format_1(content) if content["format"] == 1 else content
        saved = _saved(ModelFile.model_validate(current))
        _check_expressions(saved, path)
        return saved
    except UserError:
        raise
    except ValidationError as error:
        first = error.errors()[0]
        why = f" ({'.'.join(map(str, first['loc'][:2])) or 'the file'}: {first['msg']})"
    except (ValueError, KeyError, TypeError, RecursionError):
        why = ""
    raise UserError(
        f"{path} is not a slopewise model{why}. Use a file as the pipeline or `save` wrote it."
    )
