"""A model's JSON file, as released. Names here are the format: working classes may change."""

import math
from typing import Any, Literal, Self

import numpy as np
from pydantic import AliasChoices, BaseModel, ConfigDict, Field, NonNegativeInt, model_validator

from ..core.schema import Schema
from ..families import FamilyName, LinkName
from .clock import Role

MODEL_FORMAT = 2


def _require(condition: object, problem: str) -> None:
    if not condition:
        raise ValueError(problem)


def _rising(values: list[float]) -> bool:
    return values == sorted(values)


class Entry(BaseModel):
    model_config = ConfigDict(
        extra="forbid", allow_inf_nan=False, from_attributes=True, defer_build=True
    )


class NumberEntry(Entry):
    name: str
    column: str
    part: str
    mean: float
    low: float
    high: float
    missing: NonNegativeInt
    rows: NonNegativeInt = 0


class CategoryEntry(Entry):
    name: str
    column: str
    part: str
    levels: list[str] = Field(min_length=1)
    counts: list[NonNegativeInt]
    gap: str | None = None
    fixed_effect: bool = False

    @model_validator(mode="after")
    def _lengths(self) -> Self:
        _require(len(self.levels) == len(self.counts), "each level needs a count")
        return self


class BasisEntry(Entry):
    feature: str
    kind: Literal["value", "gap", "levels"]
    fill: list[float]
    labels: list[str]
    slots: list[int]

    @model_validator(mode="after")
    def _lengths(self) -> Self:
        width = len(self.labels) - 1 if self.kind == "levels" else 1
        _require(len(self.fill) == width, "each column needs a fill value")
        _require(all(-2 <= slot < width for slot in self.slots), "a slot is out of range")
        return self


class AxisEntry(Entry):
    feature: str
    knots: list[float]
    slots: list[NonNegativeInt]

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        _require(bool(self.knots) != bool(self.slots), "an axis has either knots or slots")
        _require(_rising(self.knots), "knots must rise")
        return self


def _width(terms: list[list[int]], sizes: list[int]) -> int:
    _require(all(term and max(term) < len(sizes) for term in terms), "a term is out of range")
    return sum(math.prod(sizes[index] for index in term) for term in terms)


class DesignEntry(Entry):
    bases: list[BasisEntry]
    terms: list[list[NonNegativeInt]] = Field(min_length=1)
    means: list[float]

    @property
    def width(self) -> int:
        return _width(self.terms, [len(basis.fill) for basis in self.bases])

    @model_validator(mode="after")
    def _lengths(self) -> Self:
        _require(len(self.means) == self.width, "each column needs a mean")
        alone = [[basis] for basis in range(len(self.bases))]
        _require(self.terms[: len(alone)] == alone, "each basis must first be a term, in order")
        return self


class GridsEntry(Entry):
    axes: list[AxisEntry]
    terms: list[list[NonNegativeInt]] = Field(min_length=1)

    @property
    def width(self) -> int:
        return _width(self.terms, [max(a.slots, default=len(a.knots)) + 1 for a in self.axes])

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        sizes = list(map(len, self.terms))
        _require(sizes == sorted(sizes) and sizes[-1] <= 2, "single terms must come before pairs")
        return self


class ForestEntry(Entry):
    trees: NonNegativeInt
    inputs: list[int]
    values: list[float]

    @model_validator(mode="after")
    def _shape(self) -> Self:
        splits = np.flatnonzero(np.array(self.inputs) != -1)
        nodes = self.trees + 2 * len(splits)
        _require(len(self.inputs) == len(self.values) == nodes, "each split needs two children")
        children = self.trees + 2 * np.arange(len(splits))
        _require(np.all(children > splits), "children must come after their split")
        return self


class KernelEntry(Entry):
    scales: list[float]
    coef: list[float]


class RemainderEntry(Entry):
    inputs: GridsEntry
    input_coef: list[float]
    origin: float
    unit: float = Field(gt=0)
    slope: float
    forest: ForestEntry
    centres: list[list[float]]
    kernels: list[KernelEntry]

    @model_validator(mode="after")
    def _lengths(self) -> Self:
        count, splits = len(self.inputs.terms), self.forest.inputs
        _require(len(self.input_coef) == self.inputs.width, "the inputs' grids are incomplete")
        _require(not splits or -1 <= min(splits) <= max(splits) <= count, "a split has no input")
        rows = [*self.centres, *(kernel.scales for kernel in self.kernels)]
        _require(all(len(row) == count for row in rows), "a kernel does not fit the inputs")
        _require(all(len(k.coef) == len(self.centres) for k in self.kernels), "a centre is missing")
        return self


class ModelEntry(Entry):
    recipe: DesignEntry | GridsEntry
    weights: list[float] = Field(validation_alias=AliasChoices("weights", "coef"))
    base: float
    link: LinkName
    scale: float = Field(gt=0)
    cap: float | None = None
    uses_offset: bool = False
    remainder: RemainderEntry | None = None
    variance: "ModelEntry | None" = None

    @model_validator(mode="after")
    def _lengths(self) -> Self:
        found, width = len(self.weights), self.recipe.width
        _require(found == width, f"it has {found:,} weights where its terms need {width:,}")
        return self


class BandEntry(Entry):
    coverage: float = Field(gt=0, lt=1)
    at: list[float] = Field(min_length=1)
    below: list[float]
    above: list[float]
    floor: float | None = None
    floored_up_to: float | None = None

    @model_validator(mode="after")
    def _lengths(self) -> Self:
        _require(len(self.at) == len(self.below) == len(self.above), "the band's lists differ")
        return self


class TargetEntry(Entry):
    name: str
    family_name: FamilyName = "gaussian"
    log_transform: bool = False
    low: float
    high: float
    weights: str | None = None
    mean_weight: float = 1.0
    exposure: str | None = None
    quantile: float = 0.5
    spread: float = 1.0


class ClockEntry(Entry):
    roles: dict[Role, str] = Field(min_length=1)


class SeriesEntry(Entry):
    clock: ClockEntry
    keys: list[str]
    time: str
    seasons: dict[str, str]
    key: str | None
    step: float = Field(gt=0)


class ClaimEntry(Entry):
    rmse: float
    mae: float
    unseen_rmse: float | None = None


class SubjectsEntry(Entry):
    known: CategoryEntry
    band: BandEntry


class ModelFile(Entry):
    format: Literal[2]
    name: str
    table_schema: Schema = Field(alias="schema")
    features: list[NumberEntry | CategoryEntry]
    target: TargetEntry
    series: SeriesEntry | None = None
    model: ModelEntry
    band: BandEntry | None
    claim: ClaimEntry | None = None
    subjects: SubjectsEntry | None = None

    @model_validator(mode="after")
    def _references(self) -> Self:
        columns = {column.name for column in self.table_schema.columns}
        _require(all(f.column in columns for f in self.features), "a feature has no column")
        slots = {
            feature.name: len(feature.levels) + 1 if isinstance(feature, CategoryEntry) else 0
            for feature in self.features
        }
        recipes = [model.recipe for model in (self.model, self.model.variance) if model]
        for recipe in recipes + ([self.model.remainder.inputs] if self.model.remainder else []):
            for user in recipe.bases if isinstance(recipe, DesignEntry) else recipe.axes:
                fits = slots.get(user.feature) == len(user.slots)
                _require(fits, "a term does not fit its feature")
        if series := self.series:
            read = {feature.column for feature in self.features}
            whole = series.time in slots and read >= {*series.clock.roles.values(), *series.keys}
            _require(whole, "the series lacks a feature")
        return self


def from_format_1(saved: dict[str, Any]) -> dict[str, Any]:
    """Format 1 knew only least squares, and of the target only its lowest value."""
    content, model = dict(saved), dict(saved["model"])
    model["link"] = "log" if model.pop("log") else "identity"
    lowest = content.pop("lowest")
    target = {"name": saved["schema"]["target"], "low": lowest, "high": lowest, "spread": 0.0}
    return content | {"format": 2, "model": model, "target": target}
